/* --top: the run, its contexts and its hottest rows on one screen. */
#include "nios-gprof/base/text.h"
#include "nios-gprof/view/frame_names.h"
#include "nios-gprof/view/load.h"
#include "src/report/text/table.h"

#include <math.h>

enum { MOST_CONTEXTS = 8 };

struct top {
    const struct report_options *options;
    const struct costs *costs;
    struct function_table functions;
    struct call_tree tree;
    struct load load;
    bool has_estimate, has_split, has_source; /* among the rows */
};

struct top_row {
    const struct frame *frame;
    double busy;
    uint64_t calls;
};

static double percent(const struct top *top, double ticks)
{
    return graph_percent(top->functions.graph, ticks);
}

static void add_time(struct table *table, const struct top *top, const char *mark, double ticks)
{
    if (ticks > 0)
        table_add(table, INK_PLAIN, "%s%s", mark,
                  format_time(costs_time(top->costs, ticks), top->costs->unit).text);
    else
        table_skip(table, 1);
}

/* A share is surer than a time, since the whole varies with its parts. */
static void add_error(struct table *table, const struct top *top, double ticks, double samples)
{
    double others = fmax(1 - percent(top, ticks) / 100, 0);
    double error = percent(top, costs_error(top->costs, ticks, samples)) * sqrt(others);
    if (error > 1e-6)
        table_add(table, INK_DIM, "±%.*f", error < 0.05 ? 2 : 1, fmax(error, 0.01));
    else
        table_skip(table, 1);
}

static void add_busy(struct table *table, const struct top *top, double busy)
{
    table_add_percent(table, "", top->load.idle > 0 ? load_busy_percent(&top->load, busy) : 0);
}

static void put_amount(struct output *text, const struct costs *costs)
{
    struct number time = format_time(costs_time(costs, costs->total_ticks), costs->unit);
    struct number samples = format_count(costs->total_samples);
    if (costs->exact)
        put_format(text, "%s instruction%s", samples.text, plural(costs->total_samples));
    else if (!costs->rate_known || costs->total_samples == 0)
        put_format(text, "%s sample%s", samples.text, plural(costs->total_samples));
    else if (strcmp(costs->unit, "seconds") != 0)
        put_format(text, "%s %s in %s samples", time.text, costs->unit, samples.text);
    else if (costs->mixed_rates)
        put_format(text, "%s in %s samples at several rates", time.text, samples.text);
    else
        put_format(text, "%s in %s sample%s at %s Hz", time.text, samples.text,
                   plural(costs->total_samples), format_time(costs->rate, "Hz").text);
}

static void put_run(struct output *output, const struct top *top)
{
    const struct costs *costs = top->costs;
    const struct graph *graph = top->functions.graph;
    char *image = text_printable(text_base_name(costs->image->path));
    struct output text;
    output_init_memory(&text);
    put_string(&text, image);
    double run_ticks = 0;
    for (const struct context *context = costs->contexts.items;
         context < costs->contexts.items + costs->contexts.count; context++) {
        run_ticks += context->ticks;
        if (top->options->task && context->selected)
            put_format(&text, " %s", context->label);
    }
    put_string(&text, ": ");
    put_amount(&text, costs);
    if (top->options->task && run_ticks > 0)
        put_format(&text, ", %.1f%% of the run", 100 * costs->total_ticks / run_ticks);
    else if (top->load.idle > 0 && !top->functions.filtered)
        put_format(&text, ", CPU load %.1f%%", percent(top, top->load.busy));
    double counted = graph->total < costs->total_ticks * (1 - 1e-9)
                         ? 100 * graph->total / costs->total_ticks
                         : 100;
    if (counted < 100 && top->functions.filtered)
        put_format(&text, "; shares are of the %.1f%% that is selected", counted);
    else if (counted < 100)
        put_format(&text, "; the profiler's %.1f%% is left out", 100 - counted);
    put_paragraph(output, top->options, INK_BOLD, "%.*s", (int)text.used, text.buffer);
    output_discard(&text);
    free(image);
}

static void add_share(struct table *table, const struct top *top, double ticks, double busy)
{
    double samples = ticks * (double)top->costs->total_samples / top->costs->total_ticks;
    table_add_percent(table, "", percent(top, ticks));
    add_error(table, top, ticks, samples);
    add_busy(table, top, busy);
    add_time(table, top, "", ticks);
}

/* The idle time within contexts that are otherwise busy, named after where most of it went. */
static void add_other_idle(struct table *table, const struct top *top)
{
    const struct call_tree *tree = &top->tree;
    const struct tree_node *most = NULL;
    double idle = 0;
    for (const struct tree_node *node = tree->nodes.items;
         node < tree->nodes.items + tree->nodes.count; node++) {
        if (node->idle > 0 && top->load.by_context[node->context].busy > 0) {
            idle += node->idle;
            most = !most || node->idle > most->idle ? node : most;
        }
    }
    if (!most)
        return;
    uint32_t outer = most - tree->nodes.items;
    for (uint32_t above = most->parent;
         above != TREE_ROOT &&
         busy_ticks(tree->nodes.items[above].total, top->load.idle_below[above]) == 0;
         above = tree->nodes.items[above].parent)
        outer = above;
    const struct tree_node *node = &tree->nodes.items[outer];
    add_share(table, top, idle, 0);
    table_add(table, INK_DIM, "idle, in %s%s%s",
              busy_ticks(node->total, top->load.idle_below[outer]) > 0 ? "part of " : "",
              frame_name(tree, &tree->frames.items[node->frame]),
              busy_ticks(idle, top->load.idle_below[outer]) > 0 ? " and elsewhere" : "");
}

/* Idle contexts come last, and are always shown. */
static void put_contexts(struct output *output, const struct top *top, size_t most)
{
    const struct column columns[] = {
        {"share", 0}, {"error", 2}, {"busy", 0}, {time_title(top->costs), 1}, {"context", 0}};
    struct table table = {.columns = columns, .column_count = COUNT_OF(columns)};
    const struct context_load *contexts = top->load.contexts.items;
    size_t busy_count = 0;
    while (busy_count < top->load.contexts.count && contexts[busy_count].busy > 0)
        busy_count++;
    double rest = 0;
    for (size_t i = 0; i < top->load.contexts.count; i++) {
        const struct context *context = contexts[i].context;
        if (i >= most && i < busy_count && busy_count > most + 1) {
            rest += contexts[i].busy;
            if (i + 1 == busy_count) {
                add_share(&table, top, rest, rest);
                table_add(&table, INK_DIM, "%zu more", busy_count - most);
            }
            continue;
        }
        add_share(&table, top, i < busy_count ? contexts[i].busy : contexts[i].ticks,
                  contexts[i].busy);
        table_add(&table, i < busy_count ? INK_PLAIN : INK_DIM, "%.*s%s",
                  (int)strlen(context->label) - 2, context->label + 1,
                  i < busy_count ? "" : " (idle)");
    }
    add_other_idle(&table, top);
    put_char(output, '\n');
    table_write(&table, output, top->options);
}

static int compare_rows(const void *first, const void *second)
{
    const struct top_row *a = first, *b = second;
    int order = COMPARE(b->busy, a->busy);
    order = order ? order : COMPARE(b->frame->total, a->frame->total);
    order = order ? order : COMPARE(b->calls, a->calls);
    return order ? order : COMPARE(a->frame, b->frame);
}

/* What only ever idled has no row, unless there is nothing else. */
static size_t rank_rows(const struct top *top, struct top_row *rows)
{
    size_t count = 0;
    bool of_functions = top->options->by == BY_FUNCTION || top->options->by == BY_INLINE;
    for (size_t i = 0; i < top->tree.frames.count; i++) {
        const struct frame *frame = &top->tree.frames.items[i];
        bool is_row = i < top->functions.row_count;
        bool is_root = frame->function == top->costs->image->interrupt;
        if (frame->label || is_root || (is_row && !of_functions))
            continue;
        struct top_row row = {
            frame, top->load.busy > 0 ? busy_ticks(frame->self, frame->idle) : frame->self,
            is_row ? top->functions.rows[i].node->calls : 0};
        bool only_idled = top->load.busy > 0 && frame->total > 0 && row.busy == 0 &&
                          busy_ticks(frame->total, top->load.idle_totals[i]) == 0;
        if (!only_idled && (frame->total > 0 || row.calls > 0))
            rows[count++] = row;
    }
    qsort(rows, count, sizeof *rows, compare_rows);
    return count;
}

static void add_row(struct table *table, struct top *top, const struct top_row *row,
                    const char *name)
{
    const struct frame *frame = row->frame;
    bool is_estimate = !top->costs->measured && frame->total > frame->self * (1 + 1e-9);
    const char *self_mark = frame->split ? "*" : "", *total_mark = is_estimate ? "~" : "";
    bool has_totals = costs_know_callers(top->costs) || top->options->by != BY_FUNCTION;
    top->has_estimate |= is_estimate && costs_know_callers(top->costs);
    top->has_split |= frame->split;
    top->has_source |= frame->line > 0 || (frame->kind == FRAME_FILE && frame->file);

    add_busy(table, top, busy_ticks(frame->self, frame->idle));
    table_add_percent(table, self_mark, percent(top, frame->self));
    add_error(table, top, frame->self, frame->samples);
    table_add_percent(table, costs_know_callers(top->costs) ? total_mark : "",
                      has_totals ? percent(top, frame->total) : 0);
    add_time(table, top, "", frame->self);
    table_add(table, INK_PLAIN, "%s", row->calls > 0 ? format_count(row->calls).text : "");
    double share = row->calls > 0 && top->options->by == BY_FUNCTION ? 1 / (double)row->calls : 0;
    add_time(table, top, "", frame->self * share);
    add_time(table, top, total_mark, frame->total * share);
    table_add(table, INK_PLAIN, "%s%s", name, frame->kind == FRAME_INLINED ? " (inlined)" : "");
}

static void put_rows(struct output *output, struct top *top, size_t most)
{
    static const char *const titles[] = {[BY_FUNCTION] = "function",
                                         [BY_INLINE] = "function",
                                         [BY_LINE] = "line",
                                         [BY_FILE] = "file"};
    const struct column columns[] = {{"busy", 0},
                                     {"self", 0},
                                     {"error", 3},
                                     {"total", 0},
                                     {time_title(top->costs), 1},
                                     {"calls", 2},
                                     {"self/call", 5},
                                     {"total/call", 4},
                                     {titles[top->options->by], 0}};
    struct table table = {.columns = columns, .column_count = COUNT_OF(columns)};
    struct top_row *rows = NEW_ARRAY(struct top_row, top->tree.frames.count);
    size_t count = rank_rows(top, rows), shown = MIN(count, most);
    bool *wanted = NEW_ZEROED(bool, top->tree.frames.count);
    for (size_t i = 0; i < shown; i++)
        wanted[rows[i].frame - top->tree.frames.items] = true;
    char **names = frame_names_create(&top->tree, wanted, top->options->full_paths);
    double rest = 0, busy_rest = 0;
    for (size_t i = 0; i < count; i++) {
        if (i < shown)
            add_row(&table, top, &rows[i], names[rows[i].frame - top->tree.frames.items]);
        rest += i < shown ? 0 : rows[i].frame->self;
        busy_rest += i < shown ? 0 : rows[i].busy;
    }
    if (rest > 0) {
        add_busy(&table, top, busy_rest);
        table_add_percent(&table, "", percent(top, rest));
        table_skip(&table, 2);
        add_time(&table, top, "", rest);
        table_skip(&table, 3);
        table_add(&table, INK_DIM, "%s more", format_count(count - shown).text);
    }
    if (count > 0)
        put_char(output, '\n');
    table_write(&table, output, top->options);
    frame_names_destroy(names, &top->tree);
    free(wanted);
    free(rows);
}

static void put_legend(struct output *output, const struct top *top)
{
    const char *const parts[] = {
        top->has_estimate ? " ~ is estimated from call counts, for want of stacks." : "",
        top->has_split ? " * is partly from bins split by size." : "",
        top->load.idle > 0 && top->load.busy > 0 ? " Busy shares leave idle time out." : ""};
    char *legend = text_format("%s%s%s", parts[0], parts[1], parts[2]);
    if (*legend) {
        put_char(output, '\n');
        put_paragraph(output, top->options, INK_DIM, "%s", legend + 1);
    }
    free(legend);
}

/* A live screen has room for so many more rows, after a blank line, the titles and the rest. */
static size_t rows_left(const struct top *top, const struct output *output, size_t start)
{
    if (!top->options->is_live || top->options->rows == 0)
        return SIZE_MAX;
    size_t used = 3;
    for (size_t i = start; i < output->used; i++)
        used += output->buffer[i] == '\n';
    return MAX(top->options->rows, used + 1) - used;
}

static struct error *write_top(struct report_context *context, struct output *output)
{
    const struct report_options *options = context->options;
    struct top top = {.options = options, .costs = context->costs};
    function_table_init(&top.functions, context->graph, WITHOUT_OVERHEAD);
    call_tree_init(&top.tree, &top.functions, options->by == BY_TASK ? BY_FUNCTION : options->by);
    load_init(&top.load, &top.tree);

    size_t start = output->used;
    if (context->follows_report)
        put_char(output, '\n');
    put_run(output, &top);
    if (options->by == BY_TASK) {
        put_contexts(output, &top, MIN(options->top_rows, rows_left(&top, output, start) - 1));
    } else {
        if (top.load.contexts.count > 1 || top.load.idle > 0)
            put_contexts(output, &top, MIN(MOST_CONTEXTS, rows_left(&top, output, start) / 3));
        put_rows(output, &top, MIN(options->top_rows, rows_left(&top, output, start)));
    }
    if ((options->by == BY_LINE || options->by == BY_FILE) && !top.has_source &&
        context->graph->total > 0)
        notice_add(context->notices, "the hottest code has no source lines; build it with -g");
    if (!options->brief && !options->is_live)
        put_legend(output, &top);

    load_deinit(&top.load);
    call_tree_deinit(&top.tree);
    function_table_deinit(&top.functions);
    return NULL;
}

const struct report report_top = {
    .name = "top", .needs = NEEDS_GRAPH | NEEDS_ADDRESSES, .write = write_top};
