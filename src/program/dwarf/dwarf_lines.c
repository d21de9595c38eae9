/* The adapter for libdw: line tables, a compilation unit at a time. Decoding them is most of the
   work of a report on a large C program, so idle processors read ahead. */
#include "src/program/dwarf/discarded_code.h"

#include "nios-gprof/base/sort.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <pthread.h>
#include <sched.h>

enum { MAX_HELPERS = 3, CODE_BYTES_PER_HELPER = 256 << 10 };

enum unit_state { UNIT_UNREAD, UNIT_BEING_READ, UNIT_READ };

struct unit {
    Dwarf_Off offset;
    const char *directory;
    struct zero_ranges zero_ranges;
    struct source_lines lines;
    _Atomic enum unit_state state;
};

struct unit_range {
    uint64_t start, end;
    uint32_t unit;
};

/* One thread's own handle, as libdw has no locks. */
struct unit_reader {
    struct dwarf_lines *dwarf;
    Dwarf *handle;
    size_t rows_held;
    pthread_t thread;
};

struct dwarf_lines {
    const struct image *image;
    Elf *elf;
    Dwarf *handle; /* that listed the units, and holds their directories */
    struct writable_bytes line_tables;
    ARRAY(struct unit) units;
    ARRAY(struct unit_range) ranges; /* by start, not overlapping */

    struct unit_reader own, helpers[MAX_HELPERS];
    size_t helper_count;
    pthread_mutex_t lock; /* over changes to a unit's state, `units_ahead` and `elf` */
    pthread_cond_t unit_read;
    size_t units_ahead; /* the helpers work backwards from here */
};

static void add_unit(struct dwarf_lines *dwarf, Dwarf_Die *die)
{
    size_t earlier = dwarf->ranges.count;
    struct zero_ranges zero = {.real = NO_INDEX};
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (is_zero_range(start))
            zero_ranges_add(&zero, dwarf->image, die, (struct range){start, end});
        else if (start < end && image_section_at(dwarf->image, start))
            *ARRAY_PUSH(&dwarf->ranges) = (struct unit_range){start, end, dwarf->units.count};
    if (zero.real != NO_INDEX)
        *ARRAY_PUSH(&dwarf->ranges) = (struct unit_range){0, zero.real_end, dwarf->units.count};
    Dwarf_Attribute attribute;
    if (dwarf->ranges.count > earlier)
        *ARRAY_PUSH(&dwarf->units) = (struct unit){
            .offset = dwarf_dieoffset(die),
            .directory = dwarf_formstring(dwarf_attr(die, DW_AT_comp_dir, &attribute)),
            .zero_ranges = zero,
        };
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

/* Returns how many rows libdw decoded. */
static size_t convert_rows(const struct image *image, Dwarf_Die *die, struct unit *unit)
{
    Dwarf_Lines *rows;
    Dwarf_Files *files;
    size_t row_count, file_count;
    if (dwarf_getsrclines(die, &rows, &row_count) != 0 ||
        dwarf_getsrcfiles(die, &files, &file_count) != 0)
        return 0;
    const struct source_file **interned = NEW_ZEROED(const struct source_file *, file_count);

    /* Of several rows at one address, the last describes the instruction there. */
    Dwarf_Addr start = 0, end = 0;
    Dwarf_Line *row = NULL;
    for (size_t i = 0; i < row_count; i++, start = end) {
        Dwarf_Line *previous = row;
        row = dwarf_onesrcline(rows, i);
        dwarf_lineaddr(row, &end);
        bool ends_sequence;
        int line;
        size_t file;
        if (!previous || end <= start || dwarf_lineendsequence(previous, &ends_sequence) != 0 ||
            ends_sequence || dwarf_lineno(previous, &line) != 0 || line <= 0 ||
            dwarf_line_file(previous, &files, &file) != 0 || file >= file_count)
            continue;
        if (!interned[file])
            interned[file] =
                source_file_intern(image, unit->directory, dwarf_linesrc(previous, NULL, NULL));
        source_lines_append(&unit->lines, (struct source_line){start, end, interned[file], line});
    }
    free(interned);
    unit->lines.capacity = unit->lines.count;
    unit->lines.items =
        memory_resize(unit->lines.items, unit->lines.count, sizeof(struct source_line));
    return row_count;
}

static void close_handle(struct unit_reader *reader)
{
    if (reader->handle != reader->dwarf->handle)
        dwarf_end(reader->handle);
}

/* Reads an unread unit. The lock is held on entry and on return, but not meanwhile. */
static void read_unit(struct unit_reader *reader, struct unit *unit)
{
    /* A handle keeps every row until it is closed, and a new one must find its units again. */
    enum { ROWS_WORTH_A_NEW_HANDLE_PER_UNIT = 128 };

    struct dwarf_lines *dwarf = reader->dwarf;
    unit->state = UNIT_BEING_READ;
    if (!reader->handle)
        reader->handle = dwarf_begin_elf(dwarf->elf, DWARF_C_READ, NULL);
    pthread_mutex_unlock(&dwarf->lock);

    Dwarf_Die die;
    if (dwarf_offdie(reader->handle, unit->offset, &die)) {
        zero_ranges_hide_rows(&unit->zero_ranges, dwarf->image, &die, dwarf->line_tables);
        reader->rows_held += convert_rows(dwarf->image, &die, unit);
    }
    if (reader->rows_held > ROWS_WORTH_A_NEW_HANDLE_PER_UNIT * dwarf->units.count) {
        close_handle(reader);
        reader->handle = NULL;
        reader->rows_held = 0;
    }

    pthread_mutex_lock(&dwarf->lock);
    unit->state = UNIT_READ;
    pthread_cond_broadcast(&dwarf->unit_read);
}

/* With the lock held. False when no unit is left. */
static bool read_ahead(struct unit_reader *reader)
{
    struct dwarf_lines *dwarf = reader->dwarf;
    if (dwarf->units_ahead == 0)
        return false;
    struct unit *unit = &dwarf->units.items[--dwarf->units_ahead];
    if (unit->state == UNIT_UNREAD)
        read_unit(reader, unit);
    return true;
}

static void *help(void *argument)
{
    struct unit_reader *reader = argument;
    pthread_mutex_lock(&reader->dwarf->lock);
    while (read_ahead(reader))
        continue;
    pthread_mutex_unlock(&reader->dwarf->lock);
    close_handle(reader);
    return NULL;
}

static void start_helpers(struct dwarf_lines *dwarf)
{
    cpu_set_t processors;
    uint64_t code_bytes = 0;
    for (size_t i = 0; i < dwarf->ranges.count; i++)
        code_bytes += dwarf->ranges.items[i].end - dwarf->ranges.items[i].start;
    size_t wanted = MIN(code_bytes / CODE_BYTES_PER_HELPER, MAX_HELPERS);
    if (wanted == 0 || sched_getaffinity(0, sizeof processors, &processors) != 0)
        return;
    dwarf->units_ahead = dwarf->units.count;
    while (dwarf->helper_count < MIN(wanted, (size_t)CPU_COUNT(&processors) - 1)) {
        struct unit_reader *helper = &dwarf->helpers[dwarf->helper_count];
        helper->dwarf = dwarf;
        if (pthread_create(&helper->thread, NULL, help, helper) != 0)
            return;
        dwarf->helper_count++;
    }
}

struct dwarf_lines *dwarf_lines_create(const struct image *image)
{
    struct dwarf_lines *dwarf = NEW_ARRAY(struct dwarf_lines, 1);
    *dwarf = (struct dwarf_lines){.image = image,
                                  .elf = elf_file_with_dwarf(image),
                                  .own.dwarf = dwarf,
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .unit_read = PTHREAD_COND_INITIALIZER};
    dwarf->handle = dwarf->elf ? dwarf_begin_elf(dwarf->elf, DWARF_C_READ, NULL) : NULL;
    Dwarf_Die die;
    uint8_t type;
    for (Dwarf_CU *unit = NULL; dwarf->handle && dwarf_get_units(dwarf->handle, unit, &unit, NULL,
                                                                 &type, &die, NULL) == 0;)
        if (type == DW_UT_compile || type == DW_UT_skeleton)
            add_unit(dwarf, &die);
    if (dwarf->handle)
        dwarf->line_tables = elf_file_line_tables(dwarf->elf);
    dwarf->own.handle = dwarf->handle; /* which has found the units already */
    remove_overlaps(dwarf);
    start_helpers(dwarf);
    return dwarf;
}

void dwarf_lines_destroy(struct dwarf_lines *dwarf)
{
    pthread_mutex_lock(&dwarf->lock);
    dwarf->units_ahead = 0;
    pthread_mutex_unlock(&dwarf->lock);
    for (size_t i = 0; i < dwarf->helper_count; i++)
        pthread_join(dwarf->helpers[i].thread, NULL);

    for (size_t i = 0; i < dwarf->units.count; i++)
        free(dwarf->units.items[i].lines.items);
    free(dwarf->units.items);
    free(dwarf->ranges.items);
    close_handle(&dwarf->own);
    dwarf_end(dwarf->handle);
    free(dwarf);
}

static void await_unit(struct dwarf_lines *dwarf, struct unit *unit)
{
    pthread_mutex_lock(&dwarf->lock);
    if (unit->state == UNIT_UNREAD)
        read_unit(&dwarf->own, unit);
    while (unit->state != UNIT_READ)
        if (!read_ahead(&dwarf->own))
            pthread_cond_wait(&dwarf->unit_read, &dwarf->lock);
    pthread_mutex_unlock(&dwarf->lock);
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
    if (unit->state != UNIT_READ)
        await_unit(dwarf, unit);
    *end = range->end;
    return &unit->lines;
}
