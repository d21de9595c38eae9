#include "src/program/dwarf/line_tables.h"

#include "src/program/dwarf/units.h"

enum { RECENT_FILES = 64 };

struct line_tables {
    struct source_lines *of_unit; /* with items once decoded */
    uint32_t count;
};

static void decode(const struct image *image, Dwarf_Die *unit, struct source_lines *lines)
{
    Dwarf_Lines *rows;
    Dwarf_Files *files;
    size_t row_count;
    ARRAY_RESERVE(lines, 1);
    if (!unit_decode_rows(image, unit, &rows, &row_count, &files))
        return;
    struct {
        size_t index;
        const struct source_file *file;
    } recent[RECENT_FILES] = {0}, *slot;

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
            dwarf_line_file(previous, &files, &file) != 0)
            continue;
        slot = &recent[file % RECENT_FILES];
        if (!slot->file || slot->index != file) {
            slot->index = file;
            slot->file = unit_file(image, unit, files, file);
        }
        if (slot->file)
            source_lines_append(lines, (struct source_line){start, end, slot->file, line});
    }
    lines->capacity = MAX(lines->count, 1);
    lines->items = memory_resize(lines->items, lines->capacity, sizeof *lines->items);
}

const struct source_lines *line_tables_near(const struct image *image, uint64_t address,
                                            uint64_t *end)
{
    uint32_t index = unit_at(image, address, end), count;
    if (index == NO_INDEX)
        return NULL;
    struct unit *units = units_list(image, &count);
    struct line_tables *tables = image->state->line_tables;
    if (!tables) {
        tables = image->state->line_tables = NEW_ARRAY(struct line_tables, 1);
        *tables = (struct line_tables){NEW_ZEROED(struct source_lines, count), count};
    }
    if (!tables->of_unit[index].items)
        decode(image, &units[index].die, &tables->of_unit[index]);
    return &tables->of_unit[index];
}

void line_tables_destroy(struct line_tables *tables)
{
    if (!tables)
        return;
    for (uint32_t i = 0; i < tables->count; i++)
        free(tables->of_unit[i].items);
    free(tables->of_unit);
    free(tables);
}
