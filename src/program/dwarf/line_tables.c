#include "src/program/dwarf/line_tables.h"

#include "src/program/dwarf/row_reader.h"
#include "src/program/dwarf/units.h"

#include "nios-gprof/base/text.h"

#include <sched.h>

enum { MOST_THREADS = 4, UNITS_PER_THREAD = 16 };

struct line_run {
    uint64_t start, end;
    uint32_t file, line;
};

/* Any thread can decode a table. Its files get their indices when it is first used, so that those
   do not depend on the threads' timing. */
struct line_table {
    ARRAY(struct line_run) runs;
    char **paths; /* per file: NULL if no run is in it. All is NULL unless just decoded. */
    size_t path_count;
    struct source_lines lines; /* with items once used */
};

struct line_tables {
    struct unit *units;
    struct line_table *of_unit;
    uint32_t count;
    struct row_reader reader;
    _Atomic uint32_t next; /* for the threads to take */
};

static void decode(struct line_tables *tables, uint32_t unit, struct row_reader *reader)
{
    struct line_table *table = &tables->of_unit[unit];
    if (table->paths || table->lines.items)
        return;
    row_reader_read(reader, dwarf_dieoffset(&tables->units[unit].die));
    table->path_count = reader->file_count;
    table->paths = NEW_ZEROED(char *, table->path_count);

    /* Of several rows at one address, the last describes the instruction there. */
    Dwarf_Addr start = 0, end = 0;
    Dwarf_Line *row = NULL;
    for (size_t i = 0; i < reader->row_count; i++, start = end) {
        Dwarf_Line *previous = row;
        row = dwarf_onesrcline(reader->rows, i);
        dwarf_lineaddr(row, &end);
        bool ends_sequence;
        int line;
        Dwarf_Files *files;
        size_t file;
        if (!previous || end <= start || dwarf_lineendsequence(previous, &ends_sequence) != 0 ||
            ends_sequence || dwarf_lineno(previous, &line) != 0 || line <= 0 ||
            dwarf_line_file(previous, &files, &file) != 0 || file >= table->path_count)
            continue;
        if (!table->paths[file])
            table->paths[file] = text_copy(dwarf_filesrc(files, file, NULL, NULL));
        *ARRAY_PUSH(&table->runs) = (struct line_run){start, end, file, line};
    }
}

static void drop_runs(struct line_table *table)
{
    for (size_t i = 0; i < table->path_count; i++)
        free(table->paths[i]);
    free(table->paths);
    free(table->runs.items);
    *table = (struct line_table){.lines = table->lines};
}

static void make_lines(const struct image *image, Dwarf_Die *unit, struct line_table *table)
{
    const struct source_file **files = NEW_ZEROED(const struct source_file *, table->path_count);
    table->lines.capacity = table->runs.count + 1;
    table->lines.items = NEW_ARRAY(struct source_line, table->lines.capacity);
    for (size_t i = 0; i < table->runs.count; i++) {
        struct line_run run = table->runs.items[i];
        if (!files[run.file])
            files[run.file] = unit_file(image, unit, table->paths[run.file]);
        source_lines_append(&table->lines,
                            (struct source_line){run.start, run.end, files[run.file], run.line});
    }
    free(files);
    drop_runs(table);
}

static struct line_tables *tables_of(const struct image *image)
{
    struct line_tables *tables = image->state->line_tables;
    if (!tables) {
        tables = image->state->line_tables = NEW_ZEROED(struct line_tables, 1);
        tables->units = units_list(image, &tables->count);
        tables->of_unit = NEW_ZEROED(struct line_table, tables->count);
        tables->reader.elf = dwarf_getelf(image_dwarf(image));
        tables->reader.unit_count = tables->count;
    }
    return tables;
}

const struct source_lines *line_tables_near(const struct image *image, uint64_t address,
                                            uint64_t *end)
{
    uint32_t unit = unit_at(image, address, end);
    if (unit == NO_INDEX)
        return NULL;
    struct line_tables *tables = tables_of(image);
    struct line_table *table = &tables->of_unit[unit];
    if (!table->lines.items) {
        decode(tables, unit, &tables->reader);
        make_lines(image, &tables->units[unit].die, table);
    }
    return &table->lines;
}

static void *decode_units(void *argument)
{
    struct line_tables *tables = argument;
    struct row_reader reader = {tables->reader.elf, tables->count, tables->reader.elf_lock,
                                .handle = NULL};
    for (uint32_t unit; (unit = tables->next++) < tables->count;)
        decode(tables, unit, &reader);
    row_reader_deinit(&reader);
    return NULL;
}

void image_read_all_lines(const struct image *image)
{
    struct line_tables *tables = tables_of(image);
    cpu_set_t processors;
    size_t wanted = MIN(tables->count / UNITS_PER_THREAD, MOST_THREADS), started = 0;
    if (wanted < 2 || sched_getaffinity(0, sizeof processors, &processors) != 0)
        return;
    pthread_mutex_t elf_lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_t threads[MOST_THREADS];
    tables->reader.elf_lock = &elf_lock;
    while (started + 1 < MIN(wanted, (size_t)CPU_COUNT(&processors)) &&
           pthread_create(&threads[started], NULL, decode_units, tables) == 0)
        started++;
    if (started > 0)
        decode_units(tables);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    tables->reader.elf_lock = NULL;
}

void line_tables_destroy(struct line_tables *tables)
{
    if (!tables)
        return;
    for (uint32_t i = 0; i < tables->count; i++) {
        drop_runs(&tables->of_unit[i]);
        free(tables->of_unit[i].lines.items);
    }
    row_reader_deinit(&tables->reader);
    free(tables->of_unit);
    free(tables);
}
