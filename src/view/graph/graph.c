/* What measured and estimated graphs have in common: the functions' own time, and the arcs. */
#include "src/view/graph/steps.h"

#include "nios-gprof/base/sort.h"

/* False for an arc that -k discards, and for one of the profiler's that has no calls: those would
   tie unrelated functions into a cycle through mcount. */
static bool keeps_arc(const struct graph *graph, const struct arc *arc)
{
    const struct function *functions = graph->costs->image->functions;
    if (arc->count == 0 &&
        (functions[arc->caller].flags | functions[arc->callee].flags) & FUNCTION_PROFILER)
        return false;
    return selection_has_arc(graph->selection, arc->caller, arc->callee);
}

bool graph_saw_run(const struct graph *graph, uint32_t function)
{
    const struct graph_node *node = &graph->nodes[function];
    for (uint32_t i = graph->first_out[function]; i < graph->first_out[function + 1]; i++)
        if (graph->arcs[i].origin != ORIGIN_STATIC)
            return true;
    return node->samples > 0 || node->calls > 0;
}

static void add_functions(struct graph *graph)
{
    const struct costs *costs = graph->costs;
    graph->nodes = NEW_ARRAY(struct graph_node, graph->function_count);
    for (uint32_t function = 0; function < graph->function_count; function++) {
        struct graph_node node = {.share = 1, .cycle = NO_INDEX};
        for (uint32_t i = costs->first_span[function]; i < costs->first_span[function + 1]; i++) {
            if (graph->context != NO_INDEX && costs->spans.items[i].context != graph->context)
                continue;
            node.samples += costs->spans.items[i].samples;
            node.ticks += costs->spans.items[i].ticks;
        }
        node.shown = selection_has(graph->selection, FILTER_FLAT, function);
        node.self = node.shown ? node.ticks : 0;
        node.overhead = costs->image->functions[function].flags & FUNCTION_PROFILER &&
                        !(selection_marks(graph->selection, FILTER_FLAT, function) & MARK_INCLUDED);
        graph->nodes[function] = node;
    }
}

/* They are borrowed unless some must go, or a context is to change their counts. */
static void select_arcs(struct graph *graph)
{
    const struct arcs *all = &graph->costs->arcs;
    graph->arcs = all->items;
    while (graph->arc_count < all->count && keeps_arc(graph, &all->items[graph->arc_count]))
        graph->arc_count++;
    if (graph->arc_count == all->count && graph->context == NO_INDEX)
        return;
    graph->arcs = NEW_ARRAY(struct arc, all->count);
    graph->arc_count = 0;
    for (size_t i = 0; i < all->count; i++)
        if (keeps_arc(graph, &all->items[i]))
            graph->arcs[graph->arc_count++] = all->items[i];
}

static void index_arcs(struct graph *graph)
{
    /* Counts go two places up, so that filling `arcs_in` leaves each start where it belongs. */
    uint32_t *first_in = graph->first_in = NEW_ZEROED(uint32_t, (size_t)graph->function_count + 2);
    uint32_t *first_out = graph->first_out =
        NEW_ZEROED(uint32_t, (size_t)graph->function_count + 1);
    for (size_t i = 0; i < graph->arc_count; i++) {
        const struct arc *arc = &graph->arcs[i];
        struct graph_node *callee = &graph->nodes[arc->callee];
        first_out[arc->caller + 1]++;
        first_in[arc->callee + 2]++;
        *(arc->caller == arc->callee ? &callee->self_calls : &callee->calls) += arc->count;
    }
    for (uint32_t node = 0; node < graph->function_count; node++) {
        first_out[node + 1] += first_out[node];
        first_in[node + 2] += first_in[node + 1];
    }
    graph->arcs_in = NEW_ARRAY(uint32_t, graph->arc_count);
    for (size_t i = 0; i < graph->arc_count; i++)
        graph->arcs_in[first_in[graph->arcs[i].callee + 1]++] = i;
}

struct ranked_arc {
    uint32_t rank, arc;
};

static void rank_calls(struct graph *graph)
{
    ARRAY(struct ranked_arc) calls = {0};
    graph->arcs_out = NEW_ARRAY(uint32_t, graph->arc_count);
    for (uint32_t node = 0; node < graph->function_count; node++) {
        uint32_t first = graph->first_out[node], count = graph->first_out[node + 1] - first;
        ARRAY_RESERVE(&calls, count);
        for (uint32_t i = 0; i < count; i++)
            calls.items[i] = (struct ranked_arc){graph->arcs[first + i].rank, first + i};
        SORT_BY(calls.items, count, rank);
        for (uint32_t i = 0; i < count; i++)
            graph->arcs_out[first + i] = calls.items[i].arc;
    }
    free(calls.items);
}

static void add_structure(struct graph *graph)
{
    add_functions(graph);
    select_arcs(graph);
    index_arcs(graph);
    rank_calls(graph);
    graph_find_cycles(graph);
    graph->arc_times = NEW_ZEROED(struct arc_time, graph->arc_count);
    graph->site_times = NEW_ZEROED(struct arc_time, graph->costs->sites.count);
}

void graph_init_context(struct graph *part, const struct graph *whole, uint32_t context)
{
    *part = (struct graph){.costs = whole->costs,
                           .selection = whole->selection,
                           .function_count = whole->function_count,
                           .as_recorded = whole->as_recorded,
                           .context = context};
    add_structure(part);
    graph_keep_calls_of_context(part);
    graph_estimate(part);
    graph_time_sites(part, whole->arcs);
}

static void add_up_contexts(struct graph *graph)
{
    size_t node_count = (size_t)graph->function_count + graph->cycle_count;
    for (size_t i = 0; i < node_count; i++)
        graph->nodes[i].self = graph->nodes[i].children = 0;
    memset(graph->arc_times, 0, graph->arc_count * sizeof *graph->arc_times);
    for (uint32_t context = 0; context < graph->costs->contexts.count; context++) {
        struct graph part;
        graph_init_context(&part, graph, context);
        for (size_t i = 0; i < node_count; i++) {
            graph->nodes[i].self += part.nodes[i].self;
            graph->nodes[i].children += part.nodes[i].children;
        }
        for (size_t i = 0; i < graph->arc_count; i++) {
            graph->arc_times[i].self += part.arc_times[i].self;
            graph->arc_times[i].children += part.arc_times[i].children;
        }
        graph_deinit(&part);
    }
    for (struct graph_node *node = graph->nodes; node < graph->nodes + node_count; node++)
        if (node->ticks > 0 && node->shown)
            node->share = node->self / node->ticks;
}

void graph_init(struct graph *graph, const struct costs *costs, const struct selection *selection,
                bool as_recorded)
{
    *graph = (struct graph){.costs = costs,
                            .selection = selection,
                            .function_count = costs->image->function_count,
                            .as_recorded = as_recorded,
                            .context = NO_INDEX};
    add_structure(graph);
    if (costs->measured) {
        graph_measure(graph);
    } else {
        graph_estimate(graph);
        if (graph_is_estimated_by_context(graph))
            add_up_contexts(graph);
        graph_time_sites(graph, graph->arcs);
    }
    for (struct graph_node *node = graph->nodes; node < graph->nodes + graph->function_count;
         node++) {
        node->shown &= node->listed;
        graph->total += node->overhead ? 0 : node->self;
        graph->unfiltered_total += node->overhead ? 0 : node->ticks;
    }
}

void graph_deinit(struct graph *graph)
{
    free(graph->nodes);
    free(graph->members);
    free(graph->first_member);
    if (graph->arcs != graph->costs->arcs.items)
        free(graph->arcs);
    free(graph->arc_times);
    free(graph->first_out);
    free(graph->first_in);
    free(graph->arcs_in);
    free(graph->arcs_out);
    free(graph->bottom_up);
    free(graph->site_times);
    free(graph->stack_nodes);
}
