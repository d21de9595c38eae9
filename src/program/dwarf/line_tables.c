#include "src/program/dwarf/line_tables.h"

#include "src/program/dwarf/row_reader.h"
#include "src/program/dwarf/units.h"

struct line_tables {
    struct source_lines *of_unit; /* with items once decoded */
    uint32_t count;
};

static void decode(const struct image *image, Dwarf_Die *unit, struct source_lines *lines)
{
    const struct row_reader *reader = unit_rows(image, unit);
    const struct source_file **files = NEW_ZEROED(const struct source_file *, reader->file_count);
    ARRAY_RESERVE(lines, 1);

    /* Of several rows at one address, the last describes the instruction there. */
    Dwarf_Addr start = 0, end = 0;
    Dwarf_Line *row = NULL;
    for (size_t i = 0; i < reader->row_count; i++, start = end) {
        Dwarf_Line *previous = row;
        row = dwarf_onesrcline(reader->rows, i);
        dwarf_lineaddr(row, &end);
        bool ends_sequence;
        int line;
        Dwarf_Files *paths;
        size_t file;
        if (!previous || end <= start || dwarf_lineendsequence(previous, &ends_sequence) != 0 ||
            ends_sequence || dwarf_lineno(previous, &line) != 0 || line <= 0 ||
            dwarf_line_file(previous, &paths, &file) != 0 || file >= reader->file_count)
            continue;
        if (!files[file])
            files[file] = unit_file(image, unit, dwarf_filesrc(paths, file, NULL, NULL));
        source_lines_append(lines, (struct source_line){start, end, files[file], line});
    }
    free(files);
}

const struct source_lines *line_tables_near(const struct image *image, uint64_t address,
                                            uint64_t *end)
{
    uint32_t count, unit = unit_at(image, address, end);
    if (unit == NO_INDEX)
        return NULL;
    struct unit *units = units_list(image, &count);
    struct line_tables *tables = image->state->line_tables;
    if (!tables) {
        tables = image->state->line_tables = NEW_ARRAY(struct line_tables, 1);
        *tables = (struct line_tables){NEW_ZEROED(struct source_lines, count), count};
    }
    if (!tables->of_unit[unit].items)
        decode(image, &units[unit].die, &tables->of_unit[unit]);
    return &tables->of_unit[unit];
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
