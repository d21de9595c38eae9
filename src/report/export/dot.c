/* The call graph for Graphviz, coloured by time. */
#include "nios-gprof/base/text.h"
#include "nios-gprof/report/report.h"
#include "nios-gprof/view/pruned_graph.h"
#include "src/report/export/shorten.h"

#include <inttypes.h>
#include <math.h>

/* In bytes. Graphviz refuses a string of over 16 KB, and escapes may be five times as long. */
enum { LINE_BYTES = 36, LABEL_BYTES = 3 * LINE_BYTES, TOOLTIP_BYTES = 2000 };

enum { LOOSE_COLUMNS = 4 };

struct dot {
    struct output *output;
    struct function_table table;
    struct graph_limits limits;
    struct pruned_graph pruned;
};

/* Graphviz reads both backslash escapes and HTML entities in a label. */
static void put_escaped(struct output *output, const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '"' || text[i] == '\\')
            put_char(output, '\\');
        put_char(output, text[i]);
        if (text[i] == '&')
            put_string(output, "amp;");
    }
}

static void put_text(struct output *output, const char *text)
{
    put_escaped(output, text, fitting_length(text, TOOLTIP_BYTES));
}

/* A copy in which the insides of templates and parameter lists have shrunk to an ellipsis. */
static char *abbreviated(const char *name)
{
    char *copy = NEW_ARRAY(char, strlen(name) * sizeof "…" + 1), *end = copy;
    size_t depth = 0;
    for (const char *at = name; *at; at++) {
        bool in_operator = end - copy >= 8 && memmem(end - 8, 8, "erator", 6) && depth == 0;
        if (depth > 0 && strchr(")>", *at))
            depth--;
        if (depth == 0)
            *end++ = *at;
        if (strchr("(<", *at) && !(in_operator && *at == '<') && depth++ == 0 && at[1] != ')')
            end = stpcpy(end, "…");
    }
    *end = '\0';
    return copy;
}

/* After a word or a scope, or before parameters. */
static bool may_break_at(const char *at)
{
    return strchr(" _", at[-1]) || (at[-1] == ':' && *at != ':') || *at == '(';
}

static void put_name(struct output *output, const char *name)
{
    char *shorter = strlen(name) > LINE_BYTES ? abbreviated(name) : text_copy(name);
    const char *rest = shorter;
    while (*rest && rest - shorter < LABEL_BYTES) {
        size_t length = fitting_length(rest, LINE_BYTES), cut = length;
        while (rest[length] && cut > 0 && !may_break_at(rest + cut))
            cut--;
        length = cut > LINE_BYTES / 4 ? cut : length;
        if (rest > shorter)
            put_string(output, "\\n");
        put_escaped(output, rest, length);
        rest += length;
    }
    if (*rest)
        put_string(output, "…");
    free(shorter);
}

/* From 0 to 1, with the small shares spread out. */
static double heat(double time, double whole)
{
    return whole > 0 ? sqrt(MIN(time / whole, 1)) : 0;
}

static void put_colour(struct output *output, const char *attribute, const uint8_t ramp[3][3],
                       double level)
{
    const uint8_t *from = ramp[level > 0.5], *to = ramp[1 + (level > 0.5)];
    double mix = 2 * level - (level > 0.5);
    put_format(output, ", %s=\"#", attribute);
    for (int i = 0; i < 3; i++)
        put_format(output, "%02x", (unsigned)(from[i] + mix * (to[i] - from[i])));
    put_char(output, '"');
}

static const uint8_t fill_ramp[3][3] = {{246, 247, 249}, {254, 215, 150}, {246, 125, 95}};
static const uint8_t line_ramp[3][3] = {{140, 148, 160}, {217, 130, 30}, {190, 40, 30}};

static void put_node(const struct dot *dot, uint32_t index)
{
    struct output *output = dot->output;
    const struct function_table *table = &dot->table;
    const struct function_row *row = &table->rows[index];
    const struct graph_node *node = row->node;
    const char *name = image_name(table->image, row->function);
    double self_heat = heat(node->self, table->rows[0].node->self);
    double total_heat = heat(node_total(node), (double)table->ticks);
    put_format(output, "  f%" PRIu32 " [label=\"", index);
    put_name(output, name);
    if (node_total(node) > 0)
        put_format(output, "\\nself %.1f%%, total %.1f%%", costs_percent(table->costs, node->self),
                   costs_percent(table->costs, node_total(node)));
    if (node->calls > 0)
        put_format(output, "\\n%" PRIu64 " call%s", node->calls, plural(node->calls));
    put_string(output, "\", tooltip=\"");
    put_text(output, name);
    put_format(output, "\", fontsize=%.1f", 11 + 6 * self_heat);
    put_colour(output, "fillcolor", fill_ramp, self_heat);
    put_colour(output, "color", line_ramp, total_heat);
    put_format(output, ", penwidth=%.1f];\n", 1 + 1.5 * total_heat);
}

static void open_cycle(const struct dot *dot, uint32_t index, size_t drawn)
{
    const struct graph *graph = dot->table.graph;
    uint32_t members = graph_member_count(graph, index);
    put_format(
        dot->output,
        "  subgraph cluster_cycle%" PRIu32 " {\n"
        "  style=\"rounded,filled\"; color=\"#8fa8d0\"; fillcolor=\"#edf2fb\";\n"
        "  labeljust=l; label=\"cycle %" PRIu32 ": total %.1f%%",
        index + 1, index + 1,
        costs_percent(dot->table.costs, node_total(&graph->nodes[graph->function_count + index])));
    if (drawn < members)
        put_format(dot->output, "\\l%zu of %" PRIu32 " functions\\l", drawn, members);
    put_string(dot->output, "\";\n");
}

static void put_nodes(const struct dot *dot)
{
    const uint32_t *rows = dot->pruned.rows.items;
    for (size_t start = 0, end = 0; start < dot->pruned.rows.count; start = end) {
        uint32_t cycle = dot->table.rows[rows[start]].node->cycle;
        while (end < dot->pruned.rows.count && dot->table.rows[rows[end]].node->cycle == cycle)
            end++;
        if (cycle != NO_INDEX)
            open_cycle(dot, cycle, end - start);
        for (size_t i = start; i < end; i++)
            put_node(dot, rows[i]);
        if (cycle != NO_INDEX)
            put_string(dot->output, "  }\n");
    }
}

static void put_arc(const struct dot *dot, const struct arc *arc)
{
    static const char *const styles[] = {[ORIGIN_PROFILE] = "",
                                         [ORIGIN_INFERRED] = ", style=dashed",
                                         [ORIGIN_STATIC] = ", style=dotted, arrowhead=empty"};
    struct output *output = dot->output;
    double time = graph_arc_total(dot->table.graph, arc);
    put_format(output, "  f%" PRIu32 " -> f%" PRIu32 " [label=\"", dot->table.row_of[arc->caller],
               dot->table.row_of[arc->callee]);
    if (costs_percent(dot->table.costs, time) >= 0.05)
        put_format(output, " %.1f%%\\n", costs_percent(dot->table.costs, time));
    if (arc->count > 0)
        put_format(output, " %" PRIu64 "×", arc->count);
    put_format(output, "\", penwidth=%.1f", 1 + 3 * heat(time, (double)dot->table.ticks));
    put_colour(output, "color", line_ramp, heat(time, (double)dot->table.ticks));
    put_format(output, "%s];\n", styles[arc->origin]);
}

/* Graphviz would put all the functions without arcs in one long row. Invisible ones stack them. */
static void stack_loose_nodes(const struct dot *dot)
{
    bool *linked = NEW_ZEROED(bool, dot->table.row_count);
    for (size_t i = 0; i < dot->pruned.arcs.count; i++) {
        const struct arc *arc = dot->pruned.arcs.items[i];
        if (arc->caller != arc->callee)
            linked[dot->table.row_of[arc->caller]] = linked[dot->table.row_of[arc->callee]] = true;
    }
    uint32_t above[LOOSE_COLUMNS];
    for (size_t i = 0, count = 0; i < dot->pruned.rows.count; i++) {
        uint32_t row = dot->pruned.rows.items[i];
        if (linked[row])
            continue;
        if (count >= LOOSE_COLUMNS)
            put_format(dot->output, "  f%" PRIu32 " -> f%" PRIu32 " [style=invis];\n",
                       above[count % LOOSE_COLUMNS], row);
        above[count++ % LOOSE_COLUMNS] = row;
    }
    free(linked);
}

static void put_caption(const struct dot *dot)
{
    struct output *output = dot->output;
    const struct costs *costs = dot->table.costs;
    char *image = text_printable(text_base_name(dot->table.image->path));
    put_string(output, "  label=\"");
    put_text(output, image);
    put_string(output, ": ");
    if (costs->rate_known && !costs->exact && costs->total_samples > 0) {
        put_format(output, "%g ", costs_time(costs, costs->total_ticks));
        put_text(output, costs->unit);
        put_string(output, " in ");
    }
    put_format(output, "%" PRIu64 " %s. %zu of %" PRIu32 " functions and %zu of %zu arcs",
               costs->total_samples, costs->exact ? costs->unit : "samples", dot->pruned.rows.count,
               dot->table.row_count, dot->pruned.arcs.count,
               dot->pruned.arcs.count + dot->pruned.arcs_left_out);
    if (dot->limits.threshold > 0)
        put_format(output, ", with a threshold of %g%%", dot->limits.threshold);
    put_format(output,
               ".\\lFill shows self time. Totals and the shares on arcs are %s.\\lDashed: inferred "
               "from the code. Dotted: in the code, but not recorded.\\l\";\n",
               costs->measured ? "measured" : "estimated from call counts");
    free(image);
}

/* Unless the user has a threshold, the graph stays small enough to read. */
static struct graph_limits choose_limits(const struct function_table *table, double threshold)
{
    if (threshold >= 0)
        return (struct graph_limits){threshold, SIZE_MAX, SIZE_MAX};
    struct graph_limits limits = {.threshold = 0.5, .rows = 60, .arcs = 150};
    /* When that is less than a sample, a function without samples may well be above it. */
    if ((double)table->samples * limits.threshold / 100 < 1)
        limits.threshold = 0;
    return limits;
}

static struct error *write_dot(struct report_context *context, struct output *output)
{
    struct dot dot = {.output = output};
    function_table_init(&dot.table, context->graph, context->options->show_unused);
    dot.limits = choose_limits(&dot.table, context->options->threshold);
    pruned_graph_init(&dot.pruned, &dot.table, &dot.limits);

    put_string(output,
               "digraph profile {\n"
               "  graph [fontname=Helvetica, fontsize=11, labeljust=l, nodesep=0.2, ranksep=0.3];\n"
               "  node [fontname=Helvetica, shape=box, style=\"rounded,filled\"];\n"
               "  edge [fontname=Helvetica, fontsize=10, fontcolor=\"#444b55\", arrowsize=0.7];\n");
    put_nodes(&dot);
    for (size_t i = 0; i < dot.pruned.arcs.count; i++)
        put_arc(&dot, dot.pruned.arcs.items[i]);
    stack_loose_nodes(&dot);
    put_caption(&dot);
    put_string(output, "}\n");

    pruned_graph_deinit(&dot.pruned);
    function_table_deinit(&dot.table);
    return NULL;
}

const struct report report_dot = {
    .name = "dot", .extensions = "dot gv", .needs = NEEDS_GRAPH, .write = write_dot};
