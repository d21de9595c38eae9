#include "src/program/dwarf/units.h"

#include "src/program/dwarf/discarded_code.h"
#include "src/program/dwarf/row_reader.h"
#include "src/program/elf_file.h"
#include "src/program/lines/source_files.h"

#include "nios-gprof/base/bytes.h"
#include "nios-gprof/base/sort.h"

#include <dwarf.h>

struct unit_range {
    uint64_t start, end;
    uint32_t unit;
};

struct units {
    Dwarf *dwarf;
    struct writable_bytes line_tables;
    struct row_reader reader;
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
    row_reader_deinit(&units->reader);
    free(units->all.items);
    free(units->ranges.items);
    free(units);
}

/* A unit's line table after its first field, which is its length in `*length_bytes` bytes. */
static struct writable_bytes table_of(const struct image *image, Dwarf_Die *unit,
                                      unsigned *length_bytes)
{
    enum { SHORTEST_TABLE = 16 };
    struct writable_bytes tables = image->state->units->line_tables;
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    *length_bytes = 4;
    if (dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset) != 0 ||
        offset > tables.size || tables.size - offset < SHORTEST_TABLE)
        return (struct writable_bytes){0};
    if (load_uint(tables.bytes + offset, 4, image->target.big_endian) == DWARF3_LENGTH_64_BIT) {
        offset += 4;
        *length_bytes = 8;
    }
    uint64_t size = load_uint(tables.bytes + offset, *length_bytes, image->target.big_endian);
    offset += *length_bytes;
    return (struct writable_bytes){tables.bytes + offset, MIN(size, tables.size - offset)};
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
    units->line_tables = elf_file_debug_section(elf, "line");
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
        unsigned length_bytes;
        zero_ranges_hide_rows(&unit.zero, &die, table_of(image, &die, &length_bytes));
        *ARRAY_PUSH(&units->all) = (struct unit){die, split.addr ? split : die};
    }
    remove_overlaps(units);
    units->reader = (struct row_reader){.elf = elf, .unit_count = units->all.count};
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

const struct source_file *unit_file(const struct image *image, Dwarf_Die *unit, const char *path)
{
    Dwarf_Attribute directory;
    return source_file_intern(
        image, dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &directory)), path);
}

/* libdw 0.188 decodes all a table's rows to give the files in its header, which would be most of
   the work of a default report. So for that moment the table ends with its header. */
static Dwarf_Files *files_in_header(const struct image *image, Dwarf_Die *unit)
{
    enum { VERSION_BYTES = 2, SINCE_VERSION_5_BYTES = 2 };
    bool big_endian = image->target.big_endian;
    unsigned width = 0;
    /* A unit in a .dwo or a shared debug file has its table elsewhere. */
    struct writable_bytes table = dwarf_cu_getdwarf(unit->cu) == image_dwarf(image)
                                      ? table_of(image, unit, &width)
                                      : (struct writable_bytes){0};
    bool can_cut = table.size > VERSION_BYTES + SINCE_VERSION_5_BYTES + width;
    if (can_cut) {
        bool is_new = load_uint(table.bytes, VERSION_BYTES, big_endian) >= 5;
        size_t at = VERSION_BYTES + (is_new ? SINCE_VERSION_5_BYTES : 0);
        uint64_t header = at + width + load_uint(table.bytes + at, width, big_endian);
        store_uint(table.bytes - width, width, big_endian, MIN(header, table.size));
    }
    Dwarf_Files *files;
    if (dwarf_getsrcfiles(unit, &files, NULL) != 0)
        files = NULL;
    if (can_cut)
        store_uint(table.bytes - width, width, big_endian, table.size);
    return files;
}

/* With link-time optimisation, the attribute may be another unit's than its entry. */
const struct source_file *attribute_file(const struct image *image, Dwarf_Attribute *attribute)
{
    Dwarf_Word index;
    Dwarf_Die unit;
    Dwarf_Half version;
    if (!attribute || dwarf_formudata(attribute, &index) != 0 ||
        !dwarf_cu_die(attribute->cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
        (index == 0 && version < 5))
        return NULL;
    const char *path = dwarf_filesrc(files_in_header(image, &unit), index, NULL, NULL);
    /* Some compilers define further files among the rows. */
    struct row_reader *reader = &image->state->units->reader;
    if (!path && dwarf_cu_getdwarf(unit.cu) == image_dwarf(image)) {
        row_reader_read(reader, dwarf_dieoffset(&unit));
        path = index < reader->file_count ? dwarf_filesrc(reader->files, index, NULL, NULL) : NULL;
    }
    return path ? unit_file(image, &unit, path) : NULL;
}
