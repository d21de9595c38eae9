/* --size: what fills the flash and the RAM, and with a profile, what is worth moving or removing.
 */
#include "src/report/text/table.h"

#include "nios-gprof/base/text.h"
#include "nios-gprof/program/sizes.h"
#include "nios-gprof/view/names.h"

#include <inttypes.h>

enum { ROWS_ON_A_TERMINAL = 20, ADVICE_ROWS = 10 };
#define HOT_PERCENT 1.0

struct size_report {
    const struct graph *graph;
    const struct report_options *options;
    struct output *output;
    struct sizes sizes;
    char **names; /* per symbol */
    double *symbol_ticks, *file_ticks, *section_ticks;
};

static void add_bytes(struct table *table, enum ink ink, uint64_t bytes)
{
    table_add(table, ink, "%s", bytes ? format_count(bytes).text : "");
}

/* One row of a list, but for its name. */
static void add_figures(struct table *table, const struct size_report *report, enum ink ink,
                        const struct byte_counts *bytes, double ticks)
{
    add_bytes(table, ink, bytes->code);
    add_bytes(table, ink, bytes->constants);
    add_bytes(table, ink, bytes->data);
    add_bytes(table, ink, bytes->zeroed);
    table_add_percent(table, "", graph_percent(report->graph, ticks));
}

/* Rows come largest first. Those that are left out are summed, so that each list adds up. */
struct list {
    struct column columns[6];
    struct table table;
    struct byte_counts rest;
    double rest_ticks, ticks;
    size_t shown, left_out;
};

static void list_init(struct list *list, const char *title)
{
    *list = (struct list){
        .columns =
            {{"code", 0}, {"constants", 0}, {"data", 0}, {"zeroed", 0}, {"time", 0}, {title, 0}},
        .table = {.columns = list->columns, .column_count = COUNT_OF(list->columns)}};
}

static void list_add(struct list *list, const struct size_report *report,
                     const struct byte_counts *bytes, double ticks, const char *name)
{
    const struct report_options *options = report->options;
    double percent =
        100.0 * (double)bytes_in_all(bytes) / (double)bytes_in_all(&report->sizes.total);
    list->ticks += ticks;
    if (options->threshold >= 0 ? percent >= options->threshold
                                : !options->rows || list->shown < ROWS_ON_A_TERMINAL) {
        add_figures(&list->table, report, INK_PLAIN, bytes, ticks);
        table_add(&list->table, INK_PLAIN, "%s", name);
        list->shown++;
        return;
    }
    list->rest.code += bytes->code;
    list->rest.constants += bytes->constants;
    list->rest.data += bytes->data;
    list->rest.zeroed += bytes->zeroed;
    list->rest_ticks += ticks;
    list->left_out++;
}

static void list_write(struct list *list, const struct size_report *report)
{
    if (list->left_out > 0) {
        add_figures(&list->table, report, INK_DIM, &list->rest, list->rest_ticks);
        table_add(&list->table, INK_DIM, "(%s more; --threshold=0 lists them)",
                  format_count(list->left_out).text);
    }
    add_figures(&list->table, report, INK_BOLD, &report->sizes.total, list->ticks);
    table_add(&list->table, INK_BOLD, "total");
    put_char(report->output, '\n');
    table_write(&list->table, report->output, report->options);
}

/* A file goes by its own name unless another has that too. The caller frees the array. */
static const char **name_files(const struct sizes *sizes, bool full_paths)
{
    const struct size_group *files = sizes->files.items;
    const char **names = NEW_ARRAY(const char *, sizes->files.count);
    struct index_table seen = {0};
    for (uint32_t i = 0; i < sizes->files.count; i++) {
        const char *base = text_base_name(files[i].name);
        struct index_probe probe = index_table_probe(&seen, hash_bytes(base, strlen(base)));
        uint32_t other;
        while ((other = index_probe_next(&probe)) != NO_INDEX &&
               strcmp(text_base_name(files[other].name), base) != 0)
            continue;
        names[i] = full_paths || other != NO_INDEX ? files[i].name : base;
        if (other == NO_INDEX)
            index_probe_add(&probe, i);
        else
            names[other] = files[other].name;
    }
    index_table_deinit(&seen);
    return names;
}

static void write_lists(const struct size_report *report)
{
    const struct sizes *sizes = &report->sizes;
    struct list list;
    list_init(&list, "section");
    for (size_t i = 0; i < sizes->sections.count; i++)
        list_add(&list, report, &sizes->sections.items[i].bytes, report->section_ticks[i],
                 sizes->sections.items[i].name);
    list_write(&list, report);

    const char **files = name_files(sizes, report->options->full_paths);
    list_init(&list, "file");
    for (size_t i = 0; i < sizes->files.count; i++)
        list_add(&list, report, &sizes->files.items[i].bytes, report->file_ticks[i], files[i]);
    list_write(&list, report);
    free(files);

    list_init(&list, "function or object");
    for (size_t i = 0; i < sizes->symbols.count; i++)
        list_add(&list, report, &sizes->symbols.items[i].bytes, report->symbol_ticks[i],
                 report->names[i]);
    list_write(&list, report);
}

static int densest_first(const void *a, const void *b, void *context)
{
    const struct size_report *report = context;
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    const struct size_symbol *symbols = report->sizes.symbols.items;
    int order = COMPARE(report->symbol_ticks[right] * (double)bytes_in_all(&symbols[left].bytes),
                        report->symbol_ticks[left] * (double)bytes_in_all(&symbols[right].bytes));
    return order ? order : COMPARE(left, right);
}

static void write_advice(struct table *table, const struct size_report *report, const char *heading)
{
    if (table->cells.count == 0)
        return;
    put_char(report->output, '\n');
    put_paragraph(report->output, report->options, INK_PLAIN, "%s", heading);
    table_write(table, report->output, report->options);
}

static void write_hot_and_small(struct size_report *report)
{
    static const struct column columns[] = {
        {"bytes", 0}, {"time", 0}, {"bytes so far", 0}, {"time so far", 0}, {"function", 0}};
    const struct size_symbol *symbols = report->sizes.symbols.items;
    ARRAY(uint32_t) hot = {0};
    ARRAY_RESERVE(&hot, ADVICE_ROWS);
    for (uint32_t i = 0; i < report->sizes.symbols.count; i++)
        if (!symbols[i].is_in_ram &&
            graph_percent(report->graph, report->symbol_ticks[i]) >= HOT_PERCENT)
            *ARRAY_PUSH(&hot) = i;
    qsort_r(hot.items, hot.count, sizeof *hot.items, densest_first, report);

    struct table table = {.columns = columns, .column_count = COUNT_OF(columns)};
    uint64_t bytes_so_far = 0;
    double percent_so_far = 0;
    for (size_t i = 0; i < MIN(hot.count, ADVICE_ROWS); i++) {
        uint64_t bytes = bytes_in_all(&symbols[hot.items[i]].bytes);
        double percent = graph_percent(report->graph, report->symbol_ticks[hot.items[i]]);
        add_bytes(&table, INK_PLAIN, bytes);
        table_add_percent(&table, "", percent);
        add_bytes(&table, INK_PLAIN, bytes_so_far += bytes);
        table_add_percent(&table, "", percent_so_far += percent);
        table_add(&table, INK_PLAIN, "%s", report->names[hot.items[i]]);
    }
    write_advice(&table, report, "Hot and small, so the first to move to RAM or faster memory:");
    free(hot.items);
}

static void write_large_and_unseen(const struct size_report *report)
{
    static const struct column columns[] = {{"bytes", 0}, {"function", 0}};
    const struct graph *graph = report->graph;
    struct table table = {.columns = columns, .column_count = COUNT_OF(columns)};
    uint64_t bytes = 0, count = 0;
    for (size_t i = 0; i < report->sizes.symbols.count; i++) {
        const struct size_symbol *symbol = &report->sizes.symbols.items[i];
        if (symbol->kind != SIZE_FUNCTION || graph_saw_run(graph, symbol->function) ||
            (graph->costs->image->functions[symbol->function].flags & FUNCTION_PROFILER))
            continue;
        bytes += bytes_in_all(&symbol->bytes);
        if (count++ < ADVICE_ROWS) {
            add_bytes(&table, INK_PLAIN, bytes_in_all(&symbol->bytes));
            table_add(&table, INK_PLAIN, "%s", report->names[i]);
        }
    }
    if (count > ADVICE_ROWS) {
        add_bytes(&table, INK_BOLD, bytes);
        table_add(&table, INK_BOLD, "all %s such functions", format_count(count).text);
    }
    write_advice(&table, report,
                 graph->costs->exact
                     ? "Large, and never ran in this trace:"
                     : "Large, with no sample and no recorded call (a brief run can escape both):");
}

static void write_headline(const struct size_report *report)
{
    const struct byte_counts *total = &report->sizes.total;
    uint64_t text = total->code + total->constants, text_in_ram = 0;
    for (size_t i = 0; i < report->sizes.symbols.count; i++) {
        const struct size_symbol *symbol = &report->sizes.symbols.items[i];
        text_in_ram += symbol->is_in_ram ? symbol->bytes.code + symbol->bytes.constants : 0;
    }
    put_paragraph(report->output, report->options, INK_BOLD,
                  "Size: %s bytes of flash, %s bytes of RAM",
                  format_count(bytes_in_flash(total)).text, format_count(bytes_in_ram(total)).text);
    put_paragraph(report->output, report->options, INK_PLAIN,
                  "As `size` counts: text %" PRIu64 ", data %" PRIu64 ", bss %" PRIu64 ".", text,
                  total->data, total->zeroed);
    if (text_in_ram > 0)
        put_paragraph(
            report->output, report->options, INK_PLAIN,
            "%s bytes of the text are writable or copied at start-up, so may take RAM too.",
            format_count(text_in_ram).text);
}

static struct error *write_size(struct report_context *context, struct output *output)
{
    struct size_report report = {context->graph, context->options, output, .names = NULL};
    const struct sizes *sizes = &report.sizes;
    sizes_init(&report.sizes, context->image);
    report.symbol_ticks = NEW_ZEROED(double, sizes->symbols.count);
    report.file_ticks = NEW_ZEROED(double, sizes->files.count);
    report.section_ticks = NEW_ZEROED(double, sizes->sections.count);
    const char **names = NEW_ARRAY(const char *, sizes->symbols.count);
    for (size_t i = 0; i < sizes->symbols.count; i++) {
        const struct size_symbol *symbol = &sizes->symbols.items[i];
        const struct graph_node *node =
            symbol->kind == SIZE_FUNCTION ? &context->graph->nodes[symbol->function] : NULL;
        report.symbol_ticks[i] = node && !node->overhead ? node->self : 0;
        report.file_ticks[symbol->file] += report.symbol_ticks[i];
        report.section_ticks[symbol->section] += report.symbol_ticks[i];
        names[i] = symbol->name;
    }
    report.names = short_names_create(names, sizes->symbols.count);

    if (context->follows_report)
        put_char(output, '\n');
    write_headline(&report);
    write_lists(&report);
    if (context->graph->total > 0) {
        write_hot_and_small(&report);
        write_large_and_unseen(&report);
    }

    short_names_destroy(report.names);
    free(names);
    free(report.symbol_ticks);
    free(report.file_ticks);
    free(report.section_ticks);
    sizes_deinit(&report.sizes);
    return NULL;
}

const struct report report_size = {.name = "size", .needs = NEEDS_GRAPH, .write = write_size};
