/* The flat profile. */
#include "src/report/gprof/entries.h"
#include "src/report/gprof/explanations.h"
#include "src/report/gprof/flat_rows.h"
#include "src/report/gprof/ranking.h"

#include <stdio.h>

enum { COLUMN_WIDTH = 8 };

struct prefix {
    char letter;
    double factor;
};

static const struct prefix prefixes[] = {
    {'T', 1e-12}, {'G', 1e-9}, {'M', 1e-6}, {'K', 1e-3}, {' ', 1},    {'m', 1e3},
    {'u', 1e6},   {'n', 1e9},  {'p', 1e12}, {'f', 1e15}, {'a', 1e18},
};

struct table {
    const struct report_context *context;
    struct output *output;
    struct entries *entries; /* if the rows cite the call graph */
    struct flat_rows rows;
    struct prefix per_call;
    int decimals, extra_width;
    double cumulative;
};

/* The one that puts the dearest call between 1 and 1000. */
static struct prefix per_call_prefix(const struct report_context *context, double dearest_ticks)
{
    if (!context->costs->rate_known || context->costs->exact)
        return (struct prefix){' ', 1};
    if (context->options->traditional)
        return (struct prefix){'m', 1e3};
    double dearest = dearest_ticks / context->costs->rate;
    size_t i = 0;
    while (dearest > 0 && i + 1 < COUNT_OF(prefixes) && prefixes[i].factor * dearest < 1)
        i++;
    return prefixes[i];
}

static void put_title(const struct table *table)
{
    const struct costs *costs = table->context->costs;
    struct output *output = table->output;
    if (table->context->options->traditional) {
        if (!table->context->options->brief)
            put_format(output, "\n\n\nflat profile:\n%s", flat_explanation);
        put_granularity(output, costs, table->rows.total);
    } else if (costs->exact) {
        put_string(output, "Flat profile:\n\nEach sample counts as 1 instruction.\n");
    } else if (costs->recording->histograms.count == 0 && costs->total_samples == 0) {
        put_string(output, "Flat profile:\n\nThe profile has no histogram.\n");
    } else {
        put_format(output, "Flat profile:\n\nEach sample counts as %g %s.\n", 1 / costs->rate,
                   costs->unit);
    }
    if (table->rows.total <= 0)
        put_string(output, " no time accumulated\n\n");
}

static void put_headings(const struct table *table)
{
    const struct costs *costs = table->context->costs;
    /* Samples would abbreviate to the letter of seconds. */
    char per_call[] = "smp/call";
    if (costs->exact)
        strcpy(per_call, "ins/call");
    else if (costs->rate_known)
        snprintf(per_call, sizeof per_call, "%c%c/call", table->per_call.letter,
                 costs->unit_letter);
    const char *unit = costs->exact ? "instrs" : costs->unit;
    int extra = table->extra_width, width = COLUMN_WIDTH + extra;
    put_format(table->output,
               "  %%   %*s %*s           %*s  %*s           \n"
               " time %*.9s  %*.8s    calls %*s %*s  name    \n",
               width + 2, "cumulative", width - 2, "self", width - 1, "self", width, "total",
               width + 1, unit, width, unit, width, per_call, width, per_call);
}

static void put_column(struct output *output, double value, int width, int decimals)
{
    put_char(output, ' ');
    put_fixed(output, value, width, decimals);
}

static void put_row(struct table *table, const struct flat_row *row)
{
    const struct report_context *context = table->context;
    struct output *output = table->output;
    double rate = context->costs->rate, total = table->rows.total;
    bool traditional = context->options->traditional;
    int width = COLUMN_WIDTH + table->extra_width;
    table->cumulative += row->self;
    put_fixed(output, total > 0 ? 100 * row->self / total : 0, traditional ? 5 : 6,
              traditional ? 1 : 2);
    put_column(output, table->cumulative / rate, width + (traditional ? 2 : 1), table->decimals);
    put_column(output, row->self / rate, width, table->decimals);
    if (row->calls > 0) {
        double factor = table->per_call.factor, calls = (double)row->calls;
        put_char(output, ' ');
        put_uint(output, row->calls, COLUMN_WIDTH);
        put_column(output, factor * row->self / rate / calls, width, 2);
        put_column(output, factor * (row->self + row->children) / rate / calls, width, 2);
    } else {
        put_spaces(output, 1 + COLUMN_WIDTH + 2 * (1 + width));
    }
    put_string(output, "  ");
    if (context->options->by_line)
        put_place(output, context, &row->place);
    else
        put_function(output, context, row->place.function);
    if (row->split)
        put_string(output, " ~");
    if (table->entries)
        put_citation_end(output, table->entries, row->place.function,
                         table->entries->citations[row->place.function].printed);
    else
        put_char(output, '\n');
}

/* By time, then by calls, then by name. */
static void put_rows(struct table *table)
{
    const struct function *functions = table->context->image->functions;
    const struct flat_row *rows = table->rows.items;
    size_t count = table->rows.count;
    struct ranked *order = NEW_ARRAY(struct ranked, count);
    for (size_t i = 0; i < count; i++)
        order[i] = (struct ranked){0, functions[rows[i].place.function].symbol, i};
    rank_by_name(order, count);
    for (size_t i = 0; i < count; i++)
        order[i].key = ~rows[order[i].item].calls;
    SORT_BY(order, count, key);
    for (size_t i = 0; i < count; i++)
        order[i].key = ~time_key(rows[order[i].item].self);
    SORT_BY(order, count, key);
    for (size_t i = 0; i < count; i++)
        put_row(table, &rows[order[i].item]);
    free(order);
}

/* Code that has several names, by weak aliasing or by folding, has one row. */
static void put_aliases(const struct table *table)
{
    const struct image *image = table->context->image;
    bool *has_row = NEW_ZEROED(bool, image->function_count), any = false;
    for (size_t i = 0; i < table->rows.count; i++)
        has_row[table->rows.items[i].place.function] = true;
    uint32_t previous = NO_INDEX;
    for (size_t i = 0; i < image->alias_count; i++) {
        uint32_t function = image->aliases[i].function;
        char *name = has_row[function] ? image_alias_name(image, &image->aliases[i]) : NULL;
        if (name && strcmp(name, image_name(image, function)) != 0) {
            if (!any)
                put_string(table->output, "\nRows whose code has other names too:");
            if (function == previous)
                put_format(table->output, ", %s", name);
            else
                put_format(table->output, "\n  %s is also %s", image_name(image, function), name);
            previous = function;
            any = true;
        }
        free(name);
    }
    if (any)
        put_char(table->output, '\n');
    free(has_row);
}

static void write_table(struct report_context *context, struct output *output,
                        struct entries *entries)
{
    struct table table = {.context = context, .output = output, .entries = entries};
    flat_rows_init(&table.rows, context);
    table.per_call = per_call_prefix(context, table.rows.dearest_call);
    table.decimals = time_decimals(context->costs, COLUMN_WIDTH);
    table.extra_width = extra_time_width(context->costs, COLUMN_WIDTH);
    put_title(&table);
    put_headings(&table);
    put_rows(&table);
    if (!context->options->brief && !context->options->traditional) {
        put_string(output, flat_explanation);
        put_aliases(&table);
    }
    if (table.rows.left_out > 0 && table.rows.total > 0)
        notice_add(context->notices,
                   "the percentages are of the selection, which has %.1f%% of the run's time",
                   100 * table.rows.total / (table.rows.total + table.rows.left_out));
    if (table.rows.split > 0)
        notice_split_lines(context, 100 * table.rows.split / table.rows.total);
    free(table.rows.items);
}

/* The traditional layout puts the call graph first and cites it, so that is written from here. */
static struct error *write_flat(struct report_context *context, struct output *output)
{
    if (context->follows_report)
        put_string(output, PAGE_BREAK);
    bool has_graph = context->with_graph || context->costs->arcs.count > 0;
    if (!context->options->traditional || !has_graph) {
        write_table(context, output, NULL);
        return NULL;
    }
    struct entries entries;
    entries_init(&entries, context);
    if (context->with_graph) {
        write_call_graph(output, &entries);
        put_string(output, PAGE_BREAK);
    }
    write_table(context, output, &entries);
    entries_deinit(&entries);
    return NULL;
}

const struct report report_flat = {.name = "flat", .needs = NEEDS_GRAPH, .write = write_flat};
