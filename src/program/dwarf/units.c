#include "src/program/dwarf/units.h"

#include "src/program/dwarf/discarded_code.h"
#include "src/program/elf_file.h"
#include "src/program/lines/source_files.h"

#include "nios-gprof/base/sort.h"

#include <dwarf.h>

struct unit_range {
    uint64_t start, end;
    uint32_t unit;
};

struct units {
    Dwarf *dwarf;
    ARRAY(struct unit) all;          /* without items until listed */
    ARRAY(struct unit_range) ranges; /* by start, not overlapping */
};

Elf *image_elf(const struct image *image)
{
    return elf_file_handle(image);
}

Dwarf *image_dwarf(const struct image *image)
{
    if (!image->state->units) {
        Elf *elf = elf_file_with_dwarf(image);
        image->state->units = NEW_ZEROED(struct units, 1);
        image->state->units->dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    }
    return image->state->units->dwarf;
}

void units_destroy(struct units *units)
{
    if (!units)
        return;
    dwarf_end(units->dwarf);
    free(units->all.items);
    free(units->ranges.items);
    free(units);
}

struct new_unit {
    const struct image *image;
    Dwarf_Die *die;
    struct zero_ranges zero;
};

/* `die` is the unit's own or a function's. */
static int add_ranges(Dwarf_Die *die, void *argument)
{
    struct new_unit *unit = argument;
    struct units *units = unit->image->state->units;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (is_zero_range(start))
            zero_ranges_add(&unit->zero, unit->image, unit->die, (struct range){start, end});
        else if (start < end && image_section_at(unit->image, start))
            *ARRAY_PUSH(&units->ranges) = (struct unit_range){start, end, units->all.count};
    return DWARF_CB_OK;
}

/* Every unit that used an inline function claims the one copy that the linker kept. */
static void remove_overlaps(struct units *units)
{
    struct unit_range *ranges = units->ranges.items;
    size_t kept = 0;
    SORT_BY(ranges, units->ranges.count, start);
    for (size_t i = 0; i < units->ranges.count; i++) {
        if (kept > 0)
            ranges[i].start = MAX(ranges[i].start, ranges[kept - 1].end);
        if (ranges[i].start < ranges[i].end)
            ranges[kept++] = ranges[i];
    }
    units->ranges.count = kept;
}

static void list_units(const struct image *image, struct units *units)
{
    Elf *elf = dwarf_getelf(units->dwarf);
    struct writable_bytes line_tables = elf_file_debug_section(elf, "line");
    bool has_aranges = elf_file_debug_section(elf, "aranges").size > 0;
    Dwarf_Die die, split;
    Dwarf_Half version;
    uint8_t type;
    for (Dwarf_CU *at = NULL;
         dwarf_get_units(units->dwarf, at, &at, &version, &type, &die, &split) == 0;) {
        if (type != DW_UT_compile && type != DW_UT_skeleton)
            continue;
        size_t earlier = units->ranges.count;
        struct new_unit unit = {image, &die, {.real = NO_INDEX}};
        /* Arm's linker zeroes the range of a discarded function, which before DWARF 5 ends the
           unit's list too early. It is known by writing no .debug_aranges. */
        if (!has_aranges && version < 5 && type == DW_UT_compile &&
            !dwarf_hasattr(&die, DW_AT_high_pc))
            dwarf_getfuncs(&die, add_ranges, &unit, 0);
        if (units->ranges.count == earlier) {
            unit.zero = (struct zero_ranges){.real = NO_INDEX};
            add_ranges(&die, &unit);
        }
        if (unit.zero.real != NO_INDEX)
            *ARRAY_PUSH(&units->ranges) =
                (struct unit_range){0, unit.zero.real_end, units->all.count};
        if (units->ranges.count == earlier)
            continue;
        zero_ranges_hide_rows(&unit.zero, image, &die, line_tables);
        *ARRAY_PUSH(&units->all) = (struct unit){die, split.addr ? split : die};
    }
    remove_overlaps(units);
}

struct unit *units_list(const struct image *image, uint32_t *count)
{
    bool has_dwarf = image_dwarf(image);
    struct units *units = image->state->units;
    if (has_dwarf && !units->all.items) {
        ARRAY_RESERVE(&units->all, 1);
        list_units(image, units);
    }
    *count = units->all.count;
    return units->all.items;
}

uint32_t unit_at(const struct image *image, uint64_t address, uint64_t *end)
{
    uint32_t count;
    units_list(image, &count);
    const struct units *units = image->state->units;
    size_t index = LOWER_BOUND(units->ranges.items, units->ranges.count, end, address + 1);
    if (index == units->ranges.count || address == UINT64_MAX) {
        *end = UINT64_MAX;
        return NO_INDEX;
    }
    const struct unit_range *range = &units->ranges.items[index];
    *end = range->start > address ? range->start : range->end;
    return range->start > address ? NO_INDEX : range->unit;
}

const struct source_file *unit_file(const struct image *image, Dwarf_CU *unit, uint64_t index)
{
    Dwarf_Die die;
    Dwarf_Half version;
    Dwarf_Files *files;
    Dwarf_Attribute attribute;
    size_t count;
    if (!dwarf_cu_die(unit, &die, &version, NULL, NULL, NULL, NULL, NULL) ||
        (index == 0 && version < 5) || dwarf_getsrcfiles(&die, &files, &count) != 0 ||
        index >= count)
        return NULL;
    const char *directory =
        dwarf_formstring(dwarf_attr_integrate(&die, DW_AT_comp_dir, &attribute));
    return source_file_intern(image, directory, dwarf_filesrc(files, index, NULL, NULL));
}

/* With link-time optimisation, the attribute may be another unit's than its entry. */
const struct source_file *attribute_file(const struct image *image, Dwarf_Attribute *attribute)
{
    Dwarf_Word index;
    return attribute && dwarf_formudata(attribute, &index) == 0
               ? unit_file(image, attribute->cu, index)
               : NULL;
}
