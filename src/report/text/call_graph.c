/* The call graph: each function between its callers and its callees. */
#include "src/report/text/explanations.h"
#include "src/report/text/listing.h"
#include "src/report/text/ranking.h"

enum { NUMBER_WIDTH = 6, PERCENT_WIDTH = 5, COLUMN_WIDTH = 7, DESCENDANTS_WIDTH = 11 };
enum { MARGIN = NUMBER_WIDTH + 1 + PERCENT_WIDTH, RELATIVE_INDENT = 5 };

/* Keys for the arcs that carry no time, below that of any time. */
enum { SELF_CALL, WITHIN_CYCLE, CARRIES_TIME };

/* A line above or below an entry's own. */
struct relative {
    uint64_t key, count;
    uint32_t function;
    uint32_t caller_line; /* with -l, index into `caller_lines`; otherwise NO_INDEX */
};

struct caller_line {
    uint64_t line_key, count;
    struct place place;
};

struct callee_site {
    uint32_t callee, site;
};

struct printer {
    const struct report_context *context;
    const struct graph *graph;
    struct listing *listing;
    struct output *output;
    double rate, total;
    int decimals, children_width;
    ARRAY(struct relative) relatives;

    ARRAY(struct callee_site) sites; /* with -l, by callee and then address */
    uint32_t *first_site;            /* per function */
    ARRAY(struct caller_line) caller_lines;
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

/* The profiler's routines are cited only where calls would otherwise go missing. */
static bool is_shown(const struct printer *printer, const struct arc *arc)
{
    if (arc->count > 0)
        return true;
    const struct function *functions = printer->context->image->functions;
    const struct citation *citations = printer->listing->citations;
    return (citations[arc->caller].printed ||
            !(functions[arc->caller].flags & FUNCTION_PROFILER)) &&
           (citations[arc->callee].printed || !(functions[arc->callee].flags & FUNCTION_PROFILER));
}

static uint64_t cost_key(const struct graph *graph, const struct arc *arc)
{
    if (graph->tallies[arc->caller].group == graph->tallies[arc->callee].group)
        return arc->caller == arc->callee ? SELF_CALL : WITHIN_CYCLE;
    struct arc_time ticks = graph_arc_ticks(graph, arc);
    return CARRIES_TIME + time_key(ticks.self + ticks.children);
}

static void add_relative(struct printer *printer, const struct arc *arc, uint32_t function,
                         uint32_t caller_line)
{
    if (is_shown(printer, arc))
        *ARRAY_PUSH(&printer->relatives) =
            (struct relative){cost_key(printer->graph, arc), arc->count, function, caller_line};
}

static void sort_relatives(struct printer *printer)
{
    SORT_BY(printer->relatives.items, printer->relatives.count, count);
    SORT_BY(printer->relatives.items, printer->relatives.count, key);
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
    if (relative->caller_line == NO_INDEX) {
        put_citation(printer, relative->function);
    } else {
        put_place(output, printer->context,
                  &printer->caller_lines.items[relative->caller_line].place);
        put_citation_end(output, printer->listing, caller);
    }
}

static void index_sites(struct printer *printer)
{
    const struct analysis *analysis = printer->context->analysis;
    printer->first_site = NEW_ZEROED(uint32_t, (size_t)printer->graph->node_count + 1);
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const struct arc *arc = &analysis->sites.items[i].arc;
        if (selection_has_arc(printer->context->selection, arc->caller, arc->callee)) {
            *ARRAY_PUSH(&printer->sites) = (struct callee_site){arc->callee, i};
            printer->first_site[arc->callee + 1]++;
        }
    }
    SORT_BY(printer->sites.items, printer->sites.count, callee);
    for (uint32_t node = 0; node < printer->graph->node_count; node++)
        printer->first_site[node + 1] += printer->first_site[node];
}

/* With -l, each source line that calls a function is a caller of its own. */
static void add_calling_lines(struct printer *printer, uint32_t callee)
{
    const struct analysis *analysis = printer->context->analysis;
    printer->caller_lines.count = 0;
    for (uint32_t i = printer->first_site[callee]; i < printer->first_site[callee + 1]; i++) {
        const struct site_arc *site = &analysis->sites.items[printer->sites.items[i].site];
        struct place place = place_at(analysis->image, site->arc.caller, site->address, NULL);
        *ARRAY_PUSH(&printer->caller_lines) =
            (struct caller_line){place_line_key(&place), site->arc.count, place};
    }
    struct caller_line *lines = printer->caller_lines.items;
    size_t count = printer->caller_lines.count;
    SORT_BY(lines, count, line_key);
    SORT_BY(lines, count, place.function);
    for (size_t first = 0, next = 0; first < count; first = next) {
        struct arc arc = {.caller = lines[first].place.function, .callee = callee};
        while (next < count && lines[next].place.function == arc.caller &&
               lines[next].line_key == lines[first].line_key)
            arc.count += lines[next++].count;
        add_relative(printer, &arc, arc.caller, first);
    }
}

static void put_callers(struct printer *printer, uint32_t function)
{
    const struct graph *graph = printer->graph;
    printer->relatives.count = 0;
    if (printer->first_site) {
        add_calling_lines(printer, function);
    } else {
        for (uint32_t in = graph->first_in[function]; in < graph->first_in[function + 1]; in++) {
            const struct arc *arc = &graph->arcs[graph->arcs_in[in]];
            add_relative(printer, arc, arc->caller, NO_INDEX);
        }
    }
    sort_relatives(printer);
    for (size_t i = 0; i < printer->relatives.count; i++) {
        const struct relative *caller = &printer->relatives.items[i];
        put_relative(printer, caller, caller->function, function);
    }
    if (printer->relatives.count == 0) {
        put_spaces(printer->output,
                   MARGIN + times_width(printer) + 2 * (1 + COLUMN_WIDTH) + RELATIVE_INDENT);
        put_string(printer->output, "<spontaneous>\n");
    }
}

/* Gathered and printed backwards, so that the dearest come first and ties keep their rank. */
static void put_callees(struct printer *printer, uint32_t function)
{
    const struct graph *graph = printer->graph;
    printer->relatives.count = 0;
    for (uint32_t out = graph->first_out[function + 1]; out-- > graph->first_out[function];) {
        const struct arc *arc = &graph->arcs[graph->arcs_out[out]];
        add_relative(printer, arc, arc->callee, NO_INDEX);
    }
    sort_relatives(printer);
    for (size_t i = printer->relatives.count; i-- > 0;) {
        const struct relative *callee = &printer->relatives.items[i];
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

static void put_members(struct printer *printer, const struct graph_cycle *cycle)
{
    const struct graph *graph = printer->graph;
    printer->relatives.count = 0;
    for (uint32_t i = cycle->member_count; i-- > 0;) {
        uint32_t member = cycle->members[i];
        const struct graph_tally *tally = &graph->tallies[member];
        *ARRAY_PUSH(&printer->relatives) =
            (struct relative){.key = time_key(tally_total(tally)),
                              .count = tally->calls + graph->nodes[member].self_calls,
                              .function = member};
    }
    sort_relatives(printer);
    for (size_t i = printer->relatives.count; i-- > 0;) {
        uint32_t member = printer->relatives.items[i].function;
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
    put_members(printer, cycle);
}

/* Whatever another entry may cite needs one of its own, even without time or calls. */
static bool has_entry(const struct printer *printer, uint32_t entry)
{
    const struct graph *graph = printer->graph;
    const struct graph_tally *tally = &graph->tallies[entry];
    if (!printer->listing->citations[entry].printed)
        return false;
    if (printer->context->options->show_unused || entry >= graph->node_count || tally->calls > 0 ||
        tally->self * tally->share > 0)
        return true;
    for (uint32_t out = graph->first_out[entry]; out < graph->first_out[entry + 1]; out++)
        if (is_shown(printer, &graph->arcs[out]))
            return true;
    for (uint32_t in = graph->first_in[entry]; in < graph->first_in[entry + 1]; in++)
        if (is_shown(printer, &graph->arcs[graph->arcs_in[in]]))
            return true;
    return false;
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
    if (context->options->by_line)
        index_sites(&printer);
    put_headings(output, context);
    for (size_t i = 0; i < listing->by_number.count; i++) {
        uint32_t entry = listing->by_number.items[i];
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
    free(printer.relatives.items);
    free(printer.sites.items);
    free(printer.first_site);
    free(printer.caller_lines.items);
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
