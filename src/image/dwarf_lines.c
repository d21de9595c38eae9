/* The adapter for libdw: line tables, a compilation unit at a time. */
#include "state.h"

#include "nios-gprof/sort.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

struct unit {
    Dwarf_Die die;
    struct source_lines lines;
    bool loaded;
};

struct unit_range {
    uint64_t start, end;
    uint32_t unit;
};

struct dwarf_lines {
    const struct image *image;
    Dwarf *handle;
    ARRAY(struct unit) units;
    ARRAY(struct unit_range) ranges; /* by start, not overlapping */
};

/* Linkers move the ranges of discarded code to address 0 or 1, where firmware may have real code.
 */
static bool was_discarded(const struct image *image, uint64_t start, uint64_t end)
{
    if (start > 1)
        return !image_section_at(image, start);
    uint32_t last = image_extent_from(image, end - 1);
    return image_function_entered_at(image, start) == NO_INDEX || last == image->extent_count ||
           image->extents[last].end != end;
}

static void add_unit(struct dwarf_lines *dwarf, Dwarf_Die *die)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (start < end && !was_discarded(dwarf->image, start, end))
            *ARRAY_PUSH(&dwarf->ranges) = (struct unit_range){start, end, dwarf->units.count};
    *ARRAY_PUSH(&dwarf->units) = (struct unit){.die = *die};
}

/* Every unit that used an inline function claims the one copy that the linker kept. */
static void remove_overlaps(struct dwarf_lines *dwarf)
{
    struct unit_range *ranges = dwarf->ranges.items;
    size_t kept = 0;
    SORT_BY(ranges, dwarf->ranges.count, start);
    for (size_t i = 0; i < dwarf->ranges.count; i++) {
        if (kept > 0)
            ranges[i].start = MAX(ranges[i].start, ranges[kept - 1].end);
        if (ranges[i].start < ranges[i].end)
            ranges[kept++] = ranges[i];
    }
    dwarf->ranges.count = kept;
}

struct dwarf_lines *dwarf_lines_create(const struct image *image)
{
    struct dwarf_lines *dwarf = NEW_ZEROED(struct dwarf_lines, 1);
    Elf *elf = elf_file_with_dwarf(image);
    dwarf->image = image;
    dwarf->handle = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    Dwarf_Die die;
    uint8_t type;
    for (Dwarf_CU *unit = NULL; dwarf->handle && dwarf_get_units(dwarf->handle, unit, &unit, NULL,
                                                                 &type, &die, NULL) == 0;)
        if (type == DW_UT_compile || type == DW_UT_skeleton)
            add_unit(dwarf, &die);
    remove_overlaps(dwarf);
    return dwarf;
}

void dwarf_lines_destroy(struct dwarf_lines *dwarf)
{
    for (size_t i = 0; i < dwarf->units.count; i++)
        free(dwarf->units.items[i].lines.items);
    free(dwarf->units.items);
    free(dwarf->ranges.items);
    dwarf_end(dwarf->handle);
    free(dwarf);
}

static void load_unit(const struct image *image, struct unit *unit)
{
    Dwarf_Lines *rows;
    Dwarf_Files *files;
    size_t row_count, file_count;
    unit->loaded = true;
    if (dwarf_getsrclines(&unit->die, &rows, &row_count) != 0 ||
        dwarf_getsrcfiles(&unit->die, &files, &file_count) != 0)
        return;
    Dwarf_Attribute attribute;
    const char *directory = dwarf_formstring(dwarf_attr(&unit->die, DW_AT_comp_dir, &attribute));
    const struct source_file **interned = NEW_ZEROED(const struct source_file *, file_count);

    /* Of several rows at one address, the last describes the instruction there. */
    Dwarf_Addr start = 0, end = 0;
    Dwarf_Line *row = NULL;
    for (size_t i = 0; i < row_count; i++, start = end) {
        Dwarf_Line *previous = row;
        dwarf_lineaddr(row = dwarf_onesrcline(rows, i), &end);
        bool ends_sequence;
        int line;
        size_t file;
        if (!previous || end <= start || dwarf_lineendsequence(previous, &ends_sequence) != 0 ||
            ends_sequence || dwarf_lineno(previous, &line) != 0 || line <= 0 ||
            dwarf_line_file(previous, &files, &file) != 0 || file >= file_count)
            continue;
        if (!interned[file])
            interned[file] =
                source_file_intern(image, directory, dwarf_linesrc(previous, NULL, NULL));
        source_lines_append(&unit->lines, (struct source_line){start, end, interned[file], line});
    }
    free(interned);
}

const struct source_lines *dwarf_lines_near(struct dwarf_lines *dwarf, uint64_t address,
                                            uint64_t *end)
{
    size_t index = LOWER_BOUND(dwarf->ranges.items, dwarf->ranges.count, end, address + 1);
    if (index == dwarf->ranges.count || address == UINT64_MAX) {
        *end = UINT64_MAX;
        return NULL;
    }
    const struct unit_range *range = &dwarf->ranges.items[index];
    if (range->start > address) {
        *end = range->start;
        return NULL;
    }
    struct unit *unit = &dwarf->units.items[range->unit];
    if (!unit->loaded)
        load_unit(dwarf->image, unit);
    *end = range->end;
    return &unit->lines;
}
