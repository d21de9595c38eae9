/* From an address to its section, extent or function. */
#include "src/program/lookup.h"

#include "nios-gprof/base/bytes.h"
#include "src/program/state.h"

#include "nios-gprof/base/sort.h"

/* Divides a section into about as many equal slices as it has extents, so that a look-up touches
   a few cache lines however large the image is. */
struct extent_directory {
    uint32_t *first; /* per slice, and one more: the first extent that ends after its start */
    unsigned slice_bits;
};

static uint32_t first_ending_after(const struct image *image, uint32_t low, uint32_t high,
                                   uint64_t address)
{
    return address == UINT64_MAX
               ? high
               : low + LOWER_BOUND(image->extents + low, high - low, end, address + 1);
}

static void directory_init(struct extent_directory *directory, const struct image *image,
                           const struct section *section)
{
    uint32_t all = image->extent_count;
    uint32_t extent = first_ending_after(image, 0, all, section->address);
    uint32_t count = first_ending_after(image, 0, all, section->address + section->size) - extent;
    while (directory->slice_bits < 63 && section->size >> directory->slice_bits > count)
        directory->slice_bits++;
    size_t slices = (section->size >> directory->slice_bits) + 1;
    directory->first = NEW_ARRAY(uint32_t, slices + 1);
    for (size_t slice = 0; slice <= slices; slice++) {
        uint64_t offset = slice < slices ? (uint64_t)slice << directory->slice_bits : section->size;
        while (extent < all && image->extents[extent].end <= section->address + offset)
            extent++;
        directory->first[slice] = extent;
    }
}

void lookup_init(struct image *image)
{
    image->state->directories = NEW_ZEROED(struct extent_directory, image->section_count);
    for (size_t i = 0; i < image->section_count; i++)
        directory_init(&image->state->directories[i], image, &image->sections[i]);
}

void lookup_deinit(struct image *image)
{
    for (size_t i = 0; image->state->directories && i < image->section_count; i++)
        free(image->state->directories[i].first);
    free(image->state->directories);
    image->state->directories = NULL;
}

const struct section *image_section_at(const struct image *image, uint64_t address)
{
    const struct section *section = image->state->largest_code;
    if (section && address - section->address < section->size)
        return section;
    size_t after = LOWER_BOUND(image->sections, image->section_count, address, address + 1);
    section = after ? &image->sections[after - 1] : NULL;
    return section && address - section->address < section->size ? section : NULL;
}

/* NULL outside every section, and until the extents are known. */
static const uint32_t *slice_at(const struct image *image, uint64_t address)
{
    const struct section *section = image_section_at(image, address);
    if (!section || !image->state->directories)
        return NULL;
    const struct extent_directory *directory =
        &image->state->directories[section - image->sections];
    return &directory->first[(address - section->address) >> directory->slice_bits];
}

uint32_t image_extent_from(const struct image *image, uint64_t address)
{
    const uint32_t *first = slice_at(image, address);
    return first ? first_ending_after(image, first[0], first[1], address)
                 : first_ending_after(image, 0, image->extent_count, address);
}

uint32_t image_extent_at(const struct image *image, uint64_t address)
{
    uint32_t extent = image_extent_from(image, address);
    return extent < image->extent_count && image->extents[extent].start <= address ? extent
                                                                                   : NO_INDEX;
}

uint32_t image_function_at(const struct image *image, uint64_t address)
{
    uint32_t extent = image_extent_at(image, address);
    return extent == NO_INDEX ? image->unknown : image->extents[extent].function;
}

uint32_t image_function_entered_at(const struct image *image, uint64_t address)
{
    uint32_t index = image_extent_at(image, address);
    if (index != NO_INDEX) {
        const struct extent *extent = &image->extents[index];
        return extent->start == address && extent->is_entry ? extent->function : NO_INDEX;
    }
    index = LOWER_BOUND(image->functions, image->unknown, address, address);
    return index < image->unknown && image->functions[index].address == address ? index : NO_INDEX;
}

bool image_word_at(const struct image *image, uint64_t address, unsigned width, uint64_t *value)
{
    const struct section *section = image_section_at(image, address);
    if (!section || !section->bytes || section->address + section->size - address < width)
        return false;
    *value =
        load_uint(section->bytes + (address - section->address), width, image->target.big_endian);
    return true;
}
