/* Indexing the arcs by caller and by callee. */
#include "src/view/graph/graph_private.h"

#include "nios-gprof/base/sort.h"

bool graph_keeps_arc(const struct graph *graph, const struct arc *arc)
{
    const struct function *functions = graph->analysis->image->functions;
    if (arc->count == 0 &&
        (functions[arc->caller].flags | functions[arc->callee].flags) & FUNCTION_PROFILER)
        return false;
    return selection_has_arc(graph->selection, arc->caller, arc->callee);
}

/* The arcs are copied only if some have to go. */
static void select_arcs(struct graph *graph)
{
    const struct arc *all = graph->arcs = graph->analysis->arcs.items;
    size_t count = graph->analysis->arcs.count, kept = 0;
    while (kept < count && graph_keeps_arc(graph, &all[kept]))
        kept++;
    if (kept < count) {
        graph->arcs = graph->filtered_arcs = NEW_ARRAY(struct arc, count);
        memcpy(graph->filtered_arcs, all, kept * sizeof *all);
        for (size_t i = kept; i < count; i++)
            if (graph_keeps_arc(graph, &all[i]))
                graph->filtered_arcs[kept++] = all[i];
    }
    graph->arc_count = kept;
}

static void index_arcs(struct graph *graph)
{
    /* Counts go two places up, so that filling `arcs_in` leaves each start where it belongs. */
    uint32_t *first_in = graph->first_in = NEW_ZEROED(uint32_t, (size_t)graph->node_count + 2);
    uint32_t *first_out = graph->first_out = NEW_ZEROED(uint32_t, (size_t)graph->node_count + 1);
    for (size_t i = 0; i < graph->arc_count; i++) {
        const struct arc *arc = &graph->arcs[i];
        struct graph_node *callee = &graph->nodes[arc->callee];
        first_out[arc->caller + 1]++;
        first_in[arc->callee + 2]++;
        *(arc->caller == arc->callee ? &callee->self_calls : &callee->calls) += arc->count;
    }
    for (uint32_t node = 0; node < graph->node_count; node++) {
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
    for (uint32_t node = 0; node < graph->node_count; node++) {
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

void graph_init(struct graph *graph, const struct analysis *analysis,
                const struct selection *selection)
{
    *graph = (struct graph){.analysis = analysis,
                            .selection = selection,
                            .node_count = analysis->image->function_count};
    graph->nodes = NEW_ZEROED(struct graph_node, graph->node_count);
    select_arcs(graph);
    index_arcs(graph);
    rank_calls(graph);
    graph_find_cycles(graph);
    graph_propagate(graph);
}

void graph_deinit(struct graph *graph)
{
    free(graph->nodes);
    free(graph->cycles);
    free(graph->first_out);
    free(graph->first_in);
    free(graph->arcs_in);
    free(graph->bottom_up);
    free(graph->arcs_out);
    free(graph->tallies);
    free(graph->cycle_members);
    free(graph->filtered_arcs);
}
