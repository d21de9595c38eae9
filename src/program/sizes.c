/* Each section is gone through from end to end, so that no byte is missed or counted twice. */
#include "nios-gprof/program/sizes.h"

#include "src/program/dwarf/scopes/definitions.h"
#include "src/program/object_file.h"

#include "nios-gprof/base/sort.h"
#include "nios-gprof/base/text.h"

struct census {
    const struct image *image;
    struct sizes *sizes;
    struct definitions variables;
    uint32_t *function_rows; /* per function: its row plus one, or 0 */
    struct index_table files;
};

uint64_t image_code_bytes(const struct image *image, uint32_t function)
{
    uint64_t bytes = 0;
    if (image->functions[function].flags & FUNCTION_ROM)
        return 0;
    for (uint32_t i = image->functions[function].extent; i != NO_INDEX; i = image->extents[i].next)
        bytes += image->extents[i].end - image->extents[i].start;
    return bytes;
}

static uint32_t file_row(struct census *census, const char *name)
{
    struct sizes *sizes = census->sizes;
    struct index_probe probe = index_table_probe(&census->files, hash_bytes(name, strlen(name)));
    for (uint32_t i; (i = index_probe_next(&probe)) != NO_INDEX;)
        if (strcmp(sizes->files.items[i].name, name) == 0)
            return i;
    index_probe_add(&probe, sizes->files.count);
    *ARRAY_PUSH(&sizes->files) = (struct size_group){.name = text_printable(name)};
    return sizes->files.count - 1;
}

static const char *file_of(const struct census *census, const struct size_symbol *row,
                           const char *symbol_file)
{
    const struct definitions *all = &census->variables;
    size_t index = LOWER_BOUND(all->items, all->count, address, row->address);
    struct source_line line;
    if (row->kind == SIZE_OBJECT && index < all->count && all->items[index].address == row->address)
        return all->items[index].file->name;
    if (row->kind == SIZE_FUNCTION &&
        ((line.file = image_function_file(census->image, row->function)) ||
         image_function_source(census->image, row->function, &line)))
        return line.file->name;
    return symbol_file ? symbol_file : "<unknown>";
}

static uint32_t add_row(struct census *census, struct size_symbol row, const char *symbol_file)
{
    row.section = census->sizes->sections.count - 1;
    row.file = file_row(census, file_of(census, &row, symbol_file));
    *ARRAY_PUSH(&census->sizes->symbols) = row;
    return census->sizes->symbols.count - 1;
}

static void count_bytes(struct census *census, const struct section *section, uint32_t index,
                        uint64_t bytes)
{
    struct sizes *sizes = census->sizes;
    struct size_symbol *row = &sizes->symbols.items[index];
    struct byte_counts *counts[] = {&row->bytes, &sizes->files.items[row->file].bytes,
                                    &sizes->sections.items[sizes->sections.count - 1].bytes,
                                    &sizes->total};
    row->is_in_ram |= section->writable || section->is_copied;
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        if (section->writable && !section->executable)
            *(section->bytes ? &counts[i]->data : &counts[i]->zeroed) += bytes;
        else if (row->kind == SIZE_FUNCTION || (row->kind == SIZE_UNNAMED && section->executable))
            counts[i]->code += bytes;
        else
            counts[i]->constants += bytes;
    }
}

static uint32_t function_row(struct census *census, uint32_t function)
{
    const struct image *image = census->image;
    if (!census->function_rows[function]) {
        struct size_symbol row = {.name = text_copy(image_name(image, function)),
                                  .kind = SIZE_FUNCTION,
                                  .function = function,
                                  .address = image->functions[function].address};
        census->function_rows[function] = add_row(census, row, NULL) + 1;
    }
    return census->function_rows[function] - 1;
}

static uint32_t object_row(struct census *census, const struct data_object *object)
{
    struct size_symbol row = {.name = image_symbol_name(census->image, object->symbol),
                              .kind = SIZE_OBJECT,
                              .function = NO_INDEX,
                              .address = object->address};
    return add_row(census, row, object->file);
}

/* Returns the bytes that symbols cover. A table within a function counts as the function's. */
static uint64_t count_symbols(struct census *census, const struct section *section)
{
    const struct image *image = census->image;
    size_t object_count;
    const struct data_object *objects = image_objects(image, &object_count);
    size_t next_object = LOWER_BOUND(objects, object_count, address, section->address);
    uint32_t next_extent = image_extent_from(image, section->address);
    uint64_t at = section->address, limit = section->address + section->size, covered = 0;
    for (;;) {
        const struct extent *extent =
            next_extent < image->extent_count ? &image->extents[next_extent] : NULL;
        const struct data_object *object =
            next_object < object_count ? &objects[next_object] : NULL;
        bool is_code = extent && (!object || extent->start <= object->address);
        uint64_t start = is_code ? extent->start : object ? object->address : limit;
        if (start >= limit)
            return covered;
        uint64_t end = MIN(is_code ? extent->end : object->address + object->size, limit);
        next_extent += is_code;
        next_object += !is_code;
        if (end <= at || (is_code && extent->function == image->unknown))
            continue;
        uint64_t bytes = end - MAX(start, at);
        count_bytes(census, section,
                    is_code ? function_row(census, extent->function) : object_row(census, object),
                    bytes);
        covered += bytes;
        at = end;
    }
}

static void count_section(struct census *census, const struct section *section, bool has_symbols)
{
    char *name = text_printable(section->name);
    *ARRAY_PUSH(&census->sizes->sections) = (struct size_group){.name = name};
    uint64_t rest = section->size - (has_symbols ? count_symbols(census, section) : 0);
    if (rest == 0)
        return;
    struct size_symbol row = {.name = text_format("<no symbol in %s>", name),
                              .kind = SIZE_UNNAMED,
                              .function = NO_INDEX,
                              .address = section->address};
    count_bytes(census, section, add_row(census, row, NULL), rest);
}

/* Sorts rows that start with their byte counts, and returns the new index of each. */
static uint32_t *sort_largest_first(void *rows, size_t count, size_t row_size)
{
    struct {
        uint64_t shortfall;
        uint32_t index;
    } *order = memory_allocate(count, sizeof *order);
    char *copy = memory_allocate(count, row_size);
    for (size_t i = 0; i < count; i++) {
        order[i].shortfall =
            ~bytes_in_all(memcpy(copy + i * row_size, (char *)rows + i * row_size, row_size));
        order[i].index = i;
    }
    SORT_BY(order, count, shortfall);
    uint32_t *moved_to = NEW_ARRAY(uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        memcpy((char *)rows + i * row_size, copy + order[i].index * row_size, row_size);
        moved_to[order[i].index] = i;
    }
    free(copy);
    free(order);
    return moved_to;
}

#define SORT_LARGEST_FIRST(array) \
    sort_largest_first((array).items, (array).count, sizeof *(array).items)

void sizes_init(struct sizes *sizes, const struct image *image)
{
    *sizes = (struct sizes){0};
    struct census census = {.image = image,
                            .sizes = sizes,
                            .variables = definitions_of_variables(image),
                            .function_rows = NEW_ZEROED(uint32_t, image->function_count)};
    /* Symbols are known by address, so those of overlays go to the first section there. */
    uint64_t reached = 0;
    for (size_t i = 0; i < image->section_count; i++) {
        const struct section *section = &image->sections[i];
        count_section(&census, section, section->address >= reached);
        reached = MAX(reached, section->address + section->size);
    }
    struct section per_thread = object_file_zeroed_per_thread(image);
    if (per_thread.size > 0)
        count_section(&census, &per_thread, false);

    uint32_t *files = SORT_LARGEST_FIRST(sizes->files);
    uint32_t *sections = SORT_LARGEST_FIRST(sizes->sections);
    free(SORT_LARGEST_FIRST(sizes->symbols));
    for (size_t i = 0; i < sizes->symbols.count; i++) {
        struct size_symbol *row = &sizes->symbols.items[i];
        row->file = files[row->file];
        row->section = sections[row->section];
    }
    free(files);
    free(sections);
    free(census.variables.items);
    free(census.function_rows);
    index_table_deinit(&census.files);
}

void sizes_deinit(struct sizes *sizes)
{
    for (size_t i = 0; i < sizes->symbols.count; i++)
        free(sizes->symbols.items[i].name);
    for (size_t i = 0; i < sizes->files.count; i++)
        free(sizes->files.items[i].name);
    for (size_t i = 0; i < sizes->sections.count; i++)
        free(sizes->sections.items[i].name);
    free(sizes->symbols.items);
    free(sizes->files.items);
    free(sizes->sections.items);
}
