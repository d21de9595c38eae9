/* The call graph: each function between its callers and its callees. */
#include "nios-gprof/attribute/sampling.h"
#include "src/report/gprof/explanations.h"
#include "src/report/gprof/relatives.h"

enum { NUMBER_WIDTH = 6, PERCENT_WIDTH = 5, COLUMN_WIDTH = 7, DESCENDANTS_WIDTH = 11 };
enum { MARGIN = NUMBER_WIDTH + 1 + PERCENT_WIDTH, RELATIVE_INDENT = 5 };

struct graph_writer {
    const struct report_context *context;
    const struct graph *graph;
    struct entries *entries;
    struct output *output;
    int decimals, self_width, children_width;
    struct relatives relatives;
};

static void put_times(const struct graph_writer *writer, double self, double children)
{
    struct output *output = writer->output;
    put_char(output, ' ');
    put_fixed(output, costs_time(writer->graph->costs, self), writer->self_width, writer->decimals);
    put_char(output, ' ');
    put_fixed(output, costs_time(writer->graph->costs, children), writer->children_width,
              writer->decimals);
}

static int times_width(const struct graph_writer *writer)
{
    return 1 + writer->self_width + 1 + writer->children_width;
}

/* "calls", or with a sign "calls/more" or "calls+more". */
static void put_calls(struct output *output, uint64_t calls, char sign, uint64_t more)
{
    put_char(output, ' ');
    put_uint(output, calls, COLUMN_WIDTH);
    if (sign) {
        put_char(output, sign);
        put_uint(output, more, -COLUMN_WIDTH);
    } else {
        put_spaces(output, 1 + COLUMN_WIDTH);
    }
}

static void put_citation(const struct graph_writer *writer, uint32_t function)
{
    const struct citation *citation = entries_cite(writer->entries, function);
    put_bytes(writer->output, writer->entries->text.buffer + citation->start, citation->size);
}

static void put_arc_figures(const struct graph_writer *writer, const struct relative *relative,
                            uint32_t callee)
{
    const struct graph *graph = writer->graph;
    struct output *output = writer->output;
    const struct graph_node *group = &graph->nodes[graph_group(graph, callee)];
    if (relative->key < CARRIES_TIME) {
        put_spaces(output, MARGIN + times_width(writer));
        put_calls(output, relative->count, 0, 0);
    } else {
        put_spaces(output, MARGIN);
        put_times(writer, relative->time.self, relative->time.children);
        if (shows_samples_for_calls(graph->costs))
            put_calls(output, nearest_count(relative->time.self + relative->time.children), '/',
                      nearest_count(node_total(group)));
        else
            put_calls(output, relative->count, '/', group->calls);
    }
    put_spaces(output, RELATIVE_INDENT);
}

static void put_callers(struct graph_writer *writer, uint32_t function)
{
    struct output *output = writer->output;
    relatives_above(&writer->relatives, writer->entries, function);
    for (size_t i = 0; i < writer->relatives.count; i++) {
        const struct relative *relative = &writer->relatives.items[i];
        uint32_t caller = relative->function;
        put_arc_figures(writer, relative, function);
        if (writer->context->options->by_line) {
            const struct costs *costs = writer->graph->costs;
            struct place place =
                place_at(costs->image, caller, costs->sites.items[relative->site].address, NULL);
            put_place(output, writer->context, &place);
            put_citation_end(output, writer->entries, caller,
                             writer->entries->citations[caller].printed);
        } else {
            put_citation(writer, caller);
        }
    }
    if (writer->relatives.count == 0) {
        put_spaces(output, MARGIN + times_width(writer) + 2 * (1 + COLUMN_WIDTH) + RELATIVE_INDENT);
        put_string(output, "<spontaneous>\n");
    }
}

/* Measured stacks have no cycles, and gprof2dot would follow their loops for ever. It passes over a
   number in parentheses, so each call that leads back up a loop gets those. */
static bool leads_back(const struct graph_writer *writer, uint32_t caller, uint32_t callee)
{
    const struct graph *graph = writer->graph;
    const struct citation *citations = writer->entries->citations;
    return graph->costs->measured &&
           graph->nodes[caller].component == graph->nodes[callee].component &&
           citations[callee].number < citations[caller].number;
}

static void put_callees(struct graph_writer *writer, uint32_t function)
{
    relatives_below(&writer->relatives, writer->entries, function);
    for (size_t i = 0; i < writer->relatives.count; i++) {
        uint32_t callee = writer->relatives.items[i].function;
        put_arc_figures(writer, &writer->relatives.items[i], callee);
        if (leads_back(writer, function, callee)) {
            put_function(writer->output, writer->context, callee);
            put_citation_end(writer->output, writer->entries, callee, false);
        } else {
            put_citation(writer, callee);
        }
    }
}

static void put_entry_start(const struct graph_writer *writer, uint32_t entry)
{
    const struct entries *entries = writer->entries;
    char number[ENTRY_NUMBER_SIZE];
    int length = format_entry_number(number, entries->citations[entry].number, true);
    put_padded(writer->output, number, -NUMBER_WIDTH);
    put_char(writer->output, ' ');
    /* A long number takes its room from the percentage, which keeps the columns. */
    put_fixed(writer->output,
              entries->total > 0 ? 100 * entry_total(entries, entry) / entries->total : 0,
              MAX(PERCENT_WIDTH - MAX(length - NUMBER_WIDTH, 0), 0), 1);
    put_times(writer, entries->citations[entry].self, writer->graph->nodes[entry].children);
}

static void put_function_entry(struct graph_writer *writer, uint32_t function)
{
    const struct graph_node *node = &writer->graph->nodes[function];
    put_callers(writer, function);
    put_entry_start(writer, function);
    if (node->calls > 0 || node->self_calls > 0)
        put_calls(writer->output, node->calls, node->self_calls ? '+' : 0, node->self_calls);
    else
        put_spaces(writer->output, 2 * (1 + COLUMN_WIDTH));
    put_char(writer->output, ' ');
    put_citation(writer, function);
    put_callees(writer, function);
}

static void put_cycle_entry(struct graph_writer *writer, uint32_t entry)
{
    const struct graph_node *nodes = writer->graph->nodes, *cycle = &nodes[entry];
    const struct citation *citations = writer->entries->citations;
    struct output *output = writer->output;
    put_entry_start(writer, entry);
    put_calls(output, cycle->calls, cycle->self_calls ? '+' : 0, cycle->self_calls);
    put_format(output, " <cycle %u as a whole> [%u]\n", entry - writer->graph->function_count + 1,
               citations[entry].number);
    relatives_below(&writer->relatives, writer->entries, entry);
    for (size_t i = 0; i < writer->relatives.count; i++) {
        uint32_t member = writer->relatives.items[i].function;
        const struct graph_node *node = &nodes[member];
        put_spaces(output, MARGIN);
        put_times(writer, citations[member].self, node->children);
        put_calls(output, node->calls, node->self_calls ? '+' : 0, node->self_calls);
        put_spaces(output, RELATIVE_INDENT);
        put_citation(writer, member);
    }
}

/* Whatever another entry may cite needs one of its own, even without time or calls. */
static bool has_entry(const struct graph_writer *writer, uint32_t entry)
{
    const struct graph *graph = writer->graph;
    if (!writer->entries->citations[entry].printed)
        return false;
    return writer->context->options->show_unused || entry >= graph->function_count ||
           writer->entries->citations[entry].self > 0 || graph_has_arcs(graph, entry);
}

static void put_explanation(struct output *output, const struct costs *costs)
{
    put_string(output, graph_explanation);
    put_string(output, costs->measured ? measured_explanation : estimate_explanation);
    put_string(output, pseudo_functions_explanation);
}

static void put_headings(const struct graph_writer *writer)
{
    const struct report_context *context = writer->context;
    struct output *output = writer->output;
    bool brief = context->options->brief, traditional = context->options->traditional;
    if (!traditional) {
        put_string(output, brief ? "\t\t\tCall graph\n\n"
                                 : "\t\t     Call graph (explanation follows)\n\n");
    } else if (!brief) {
        put_string(output, "\n\n\ncall graph profile:\n");
        put_explanation(output, context->costs);
    }
    put_granularity(output, context->costs, writer->entries->total);
    if (writer->entries->total <= 0)
        put_string(output, " no time propagated\n\n");
    if (shows_samples_for_calls(context->costs))
        put_string(output, "Calls were not counted: each fraction is of the callee's samples.\n\n");
    if (!traditional) {
        put_format(output, "index %% time %*s  %*s    called     name\n", writer->self_width,
                   "self", writer->children_width + 1, "children");
        return;
    }
    /* gprof2dot knows only BSD's spelling, while -b promises GNU gprof's bytes. */
    put_format(output,
               "                                  called/total       parents \n"
               "index  %%time    self %s  called+self    name    \tindex\n"
               "                                  called/total       children\n\n",
               brief ? "descendants" : "descendents");
}

void write_call_graph(struct output *output, struct entries *entries)
{
    const struct report_context *context = entries->context;
    const struct graph *graph = context->graph;
    bool traditional = context->options->traditional;
    int extra = extra_time_width(context->costs, COLUMN_WIDTH);
    struct graph_writer writer = {.context = context,
                                  .graph = graph,
                                  .entries = entries,
                                  .output = output,
                                  .decimals = time_decimals(context->costs, COLUMN_WIDTH),
                                  .self_width = COLUMN_WIDTH + extra,
                                  .children_width =
                                      extra + (traditional ? DESCENDANTS_WIDTH : COLUMN_WIDTH)};
    /* The index will need these names anyway, and they are quickest to make in order. */
    for (uint32_t function = 0; function < graph->function_count; function++)
        if (graph->nodes[function].calls > 0)
            entries_cite(entries, function);
    put_headings(&writer);
    for (size_t i = 0; i < entries->by_number.count; i++) {
        uint32_t entry = entries->by_number.items[i];
        if (!has_entry(&writer, entry))
            continue;
        if (entry < graph->function_count)
            put_function_entry(&writer, entry);
        else
            put_cycle_entry(&writer, entry);
        put_string(output, traditional ? "\n-----------------------------------------------\n\n"
                                       : "-----------------------------------------------\n");
    }
    if (!context->options->brief && !traditional)
        put_explanation(output, context->costs);
    free(writer.relatives.items);
}

static struct error *write_graph(struct report_context *context, struct output *output)
{
    struct entries entries;
    entries_init(&entries, context);
    bool written_with_flat = context->options->traditional && context->with_flat;
    if (!written_with_flat) {
        if (context->follows_report)
            put_string(output, PAGE_BREAK);
        write_call_graph(output, &entries);
    }
    put_string(output, PAGE_BREAK);
    write_index(output, &entries);
    entries_deinit(&entries);
    return NULL;
}

const struct report report_graph = {.name = "graph", .needs = NEEDS_GRAPH, .write = write_graph};
