/* Code by source line. */
#include "nios-gprof/attribute/lines.h"

struct place place_of_entry(const struct image *image, uint32_t function)
{
    const struct function *entered = &image->functions[function];
    struct place place = {.address = entered->address, .function = function};
    struct source_line line;
    if (entered->extent != NO_INDEX && image_function_source(image, function, &line) && line.line) {
        place.file = line.file;
        place.line = line.line;
    }
    return place;
}

static struct place place_in_extent(const struct image *image, const struct extent *extent,
                                    uint64_t address, uint64_t *end)
{
    struct place place = {.address = extent->start, .function = extent->function};
    struct source_line line = {0};
    if (image_line_at(image, address, &line) && line.line) {
        place.address = MAX(line.start, extent->start);
        place.file = line.file;
        place.line = line.line;
    }
    *end = line.end > address ? MIN(line.end, extent->end) : extent->end;
    return place;
}

struct place place_at(const struct image *image, uint32_t function, uint64_t address, uint64_t *end)
{
    uint32_t extent = image_extent_at(image, address);
    uint64_t run_end = UINT64_MAX;
    struct place place = extent != NO_INDEX && image->extents[extent].function == function
                             ? place_in_extent(image, &image->extents[extent], address, &run_end)
                             : place_of_entry(image, function);
    if (end)
        *end = run_end;
    return place;
}

void places_of_function(const struct image *image, uint32_t function, struct places *places)
{
    struct place entry = place_of_entry(image, function);
    *ARRAY_PUSH(places) = entry;
    for (uint32_t part = image->functions[function].extent; part != NO_INDEX;
         part = image->extents[part].next) {
        const struct extent *extent = &image->extents[part];
        for (uint64_t address = extent->start; address < extent->end;) {
            struct place place = place_in_extent(image, extent, address, &address);
            if (place.file && place.address != entry.address)
                *ARRAY_PUSH(places) = place;
        }
    }
}
