/* The call graph: each function between its callers and its callees. */
#include "src/report/gprof/explanations.h"
#include "src/report/gprof/relatives.h"

enum { NUMBER_WIDTH = 6, PERCENT_WIDTH = 5, COLUMN_WIDTH = 7, DESCENDANTS_WIDTH = 11 };
enum { MARGIN = NUMBER_WIDTH + 1 + PERCENT_WIDTH, RELATIVE_INDENT = 5 };

struct printer {
    const struct report_context *context;
    const struct graph *graph;
    struct listing *listing;
    struct output *output;
    double rate, total;
    int decimals, children_width;
    struct relatives relatives;
};

static void put_times(const struct printer *printer, double self, double children)
{
    struct output *output = printer->output;
    put_char(output, ' ');
    put_fixed(output, self / printer->rate, COLUMN_WIDTH, printer->decimals);
    put_char(output, ' ');
    put_fixed(output, children / printer->rate, printer->children_width, printer->decimals);
}

static int times_width(const struct printer *printer)
{
    return 1 + COLUMN_WIDTH + 1 + printer->children_width;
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

static void put_citation(const struct printer *printer, uint32_t function)
{
    const struct citation *citation = listing_cite(printer->listing, function);
    put_bytes(printer->output, printer->listing->text.buffer + citation->start, citation->size);
}

static void put_relative(const struct printer *printer, const struct relative *relative,
                         uint32_t caller, uint32_t callee)
{
    const struct graph *graph = printer->graph;
    struct output *output = printer->output;
    if (relative->key < CARRIES_TIME) {
        put_spaces(output, MARGIN + times_width(printer));
        put_calls(output, relative->count, 0, 0);
    } else {
        struct arc arc = {.count = relative->count, .caller = caller, .callee = callee};
        struct arc_time ticks = graph_arc_ticks(graph, &arc);
        put_spaces(output, MARGIN);
        put_times(printer, ticks.self, ticks.children);
        put_calls(output, arc.count, '/', graph->tallies[graph->tallies[callee].group].calls);
    }
    put_spaces(output, RELATIVE_INDENT);
    if (relative->calling_line == NO_INDEX) {
        put_citation(printer, relative->function);
    } else {
        put_place(output, printer->context,
                  &printer->relatives.calling_lines.items[relative->calling_line].place);
        put_citation_end(output, printer->listing, caller);
    }
}

static void put_callers(struct printer *printer, uint32_t function)
{
    relatives_above(&printer->relatives, function);
    for (size_t i = 0; i < printer->relatives.list.count; i++) {
        const struct relative *caller = &printer->relatives.list.items[i];
        put_relative(printer, caller, caller->function, function);
    }
    if (printer->relatives.list.count == 0) {
        put_spaces(printer->output,
                   MARGIN + times_width(printer) + 2 * (1 + COLUMN_WIDTH) + RELATIVE_INDENT);
        put_string(printer->output, "<spontaneous>\n");
    }
}

static void put_callees(struct printer *printer, uint32_t function)
{
    relatives_below(&printer->relatives, function);
    for (size_t i = 0; i < printer->relatives.list.count; i++) {
        const struct relative *callee = &printer->relatives.list.items[i];
        put_relative(printer, callee, function, callee->function);
    }
}

static void put_entry_start(const struct printer *printer, uint32_t entry)
{
    const struct graph_tally *tally = &printer->graph->tallies[entry];
    char number[ENTRY_NUMBER_SIZE];
    int length = format_entry_number(number, &printer->listing->citations[entry]);
    put_padded(printer->output, number, -NUMBER_WIDTH);
    put_char(printer->output, ' ');
    /* A long number takes its room from the percentage, which keeps the columns. */
    put_fixed(printer->output, 100 * tally_total(tally) / printer->total,
              MAX(PERCENT_WIDTH - MAX(length - NUMBER_WIDTH, 0), 0), 1);
    put_times(printer, tally->self * tally->share, tally->counted_children);
}

static void put_function_entry(struct printer *printer, uint32_t function)
{
    const struct graph_node *node = &printer->graph->nodes[function];
    put_callers(printer, function);
    put_entry_start(printer, function);
    if (node->calls > 0 || node->self_calls > 0)
        put_calls(printer->output, node->calls, node->self_calls ? '+' : 0, node->self_calls);
    else
        put_spaces(printer->output, 2 * (1 + COLUMN_WIDTH));
    put_char(printer->output, ' ');
    put_citation(printer, function);
    put_callees(printer, function);
}

static void put_members(struct printer *printer, uint32_t entry)
{
    const struct graph *graph = printer->graph;
    relatives_below(&printer->relatives, entry);
    for (size_t i = 0; i < printer->relatives.list.count; i++) {
        uint32_t member = printer->relatives.list.items[i].function;
        const struct graph_tally *tally = &graph->tallies[member];
        uint64_t self_calls = graph->nodes[member].self_calls;
        put_spaces(printer->output, MARGIN);
        put_times(printer, tally->self * tally->share, tally->counted_children);
        put_calls(printer->output, tally->calls, self_calls ? '+' : 0, self_calls);
        put_spaces(printer->output, RELATIVE_INDENT);
        put_citation(printer, member);
    }
}

static void put_cycle_entry(struct printer *printer, uint32_t entry)
{
    uint32_t index = entry - printer->graph->node_count;
    const struct graph_cycle *cycle = &printer->graph->cycles[index];
    put_entry_start(printer, entry);
    put_calls(printer->output, cycle->calls, cycle->internal_calls ? '+' : 0,
              cycle->internal_calls);
    put_format(printer->output, " <cycle %u as a whole> [%u]\n", index + 1,
               printer->listing->citations[entry].number);
    put_members(printer, entry);
}

/* Whatever another entry may cite needs one of its own, even without time or calls. */
static bool has_entry(const struct printer *printer, uint32_t entry)
{
    const struct graph *graph = printer->graph;
    const struct graph_tally *tally = &graph->tallies[entry];
    if (!printer->listing->citations[entry].printed)
        return false;
    return printer->context->options->show_unused || entry >= graph->node_count ||
           tally->self * tally->share > 0 || graph_has_arcs(graph, entry);
}

static void put_headings(struct output *output, const struct report_context *context)
{
    bool brief = context->options->brief, traditional = context->options->traditional;
    if (!traditional)
        put_string(output, brief ? "\t\t\tCall graph\n\n"
                                 : "\t\t     Call graph (explanation follows)\n\n");
    else if (!brief)
        put_format(output, "\n\n\ncall graph profile:\n%s", graph_explanation);
    put_granularity(output, context->analysis, context->graph->counted_ticks);
    if (context->graph->counted_ticks <= 0)
        put_string(output, " no time propagated\n\n");
    if (!traditional) {
        put_string(output, "index % time    self  children    called     name\n");
        return;
    }
    /* gprof2dot knows only BSD's spelling, while -b promises GNU gprof's bytes. */
    put_format(output,
               "                                  called/total       parents \n"
               "index  %%time    self %s  called+self    name    \tindex\n"
               "                                  called/total       children\n\n",
               brief ? "descendants" : "descendents");
}

void write_call_graph(struct output *output, struct listing *listing)
{
    const struct report_context *context = listing->context;
    const struct graph *graph = context->graph;
    bool traditional = context->options->traditional;
    struct printer printer = {.context = context,
                              .graph = graph,
                              .listing = listing,
                              .output = output,
                              .rate = context->analysis->rate,
                              .total = graph->counted_ticks > 0 ? graph->counted_ticks : 1,
                              .decimals = time_decimals(context->analysis, COLUMN_WIDTH),
                              .children_width = traditional ? DESCENDANTS_WIDTH : COLUMN_WIDTH};
    relatives_init(&printer.relatives, listing);
    /* The index will need these names anyway, and they are quickest to make in order. */
    for (uint32_t node = 0; node < graph->node_count; node++)
        if (graph->tallies[node].calls > 0)
            listing_cite(listing, node);
    put_headings(output, context);
    for (size_t i = 0; i < listing->by_number.count; i++) {
        uint32_t entry = listing->by_number.items[i];
        relatives_look_ahead(&printer.relatives, i);
        if (!has_entry(&printer, entry))
            continue;
        if (entry < graph->node_count)
            put_function_entry(&printer, entry);
        else
            put_cycle_entry(&printer, entry);
        put_string(output, traditional ? "\n-----------------------------------------------\n\n"
                                       : "-----------------------------------------------\n");
    }
    if (!context->options->brief && !traditional)
        put_string(output, graph_explanation);
    relatives_deinit(&printer.relatives);
}

static struct error *write_graph(struct report_context *context, struct output *output)
{
    struct listing listing;
    listing_init(&listing, context);
    bool written_with_flat = context->options->traditional && context->with_flat;
    if (!written_with_flat) {
        if (context->follows_report)
            put_string(output, PAGE_BREAK);
        write_call_graph(output, &listing);
    }
    put_string(output, PAGE_BREAK);
    write_index(output, &listing);
    listing_deinit(&listing);
    return NULL;
}

const struct report report_graph = {.name = "graph", .needs = NEEDS_GRAPH, .write = write_graph};
