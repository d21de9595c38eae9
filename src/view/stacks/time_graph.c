#include "src/view/stacks/time_graph.h"

#include "nios-gprof/attribute/sampling.h"
#include "nios-gprof/base/sort.h"

struct edge_maker {
    struct time_graph *times;
    const struct graph *graph;
    enum grouping grouping;
    struct source_frames frames;
    ARRAY(struct time_edge) callers; /* of the vertex in hand, with times for shares */
};

static void add_edge(struct time_graph *times, struct time_edge edge)
{
    double time = edge.share * times->time[edge.to];
    if (time <= 0)
        return;
    edge.key = falling_key(time);
    *ARRAY_PUSH(&times->edges) = edge;
    times->time[edge.from] += time;
}

/* One for each place in the caller that is to be told from the others. */
static void list_sites(struct edge_maker *maker, const struct arc *arc, uint32_t vertex)
{
    const struct costs *costs = maker->graph->costs;
    size_t count = 0, first = maker->callers.count;
    const struct site_arc *sites =
        grouping_needs_addresses(maker->grouping) ? costs_sites(costs, arc, &count) : NULL;
    if (count <= 1) {
        *ARRAY_PUSH(&maker->callers) =
            (struct time_edge){0, count > 0 ? sites->address : NO_ADDRESS,
                               graph_arc_total(maker->graph, arc), arc->caller, vertex};
        return;
    }
    for (size_t i = 0; i < count; i++)
        *ARRAY_PUSH(&maker->callers) =
            (struct time_edge){~sites[i].arc.count, sites[i].address,
                               graph_site_total(maker->graph, &sites[i]), arc->caller, vertex};
    struct time_edge *edges = maker->callers.items + first;
    SORT_BY(edges, count, key);
    for (size_t i = 0; i < count; i++) {
        image_frames_at(costs->image, edges[i].site, &maker->frames);
        edges[i].key = frames_key(&maker->frames, maker->grouping);
    }
    SORT_BY(edges, count, key);
    size_t last = 0;
    for (size_t i = 1; i < count; i++) {
        if (edges[i].key == edges[last].key)
            edges[last].share += edges[i].share;
        else
            edges[++last] = edges[i];
    }
    maker->callers.count = first + last + 1;
}

/* For functions that are entered together: a cycle, or one alone. What their callers do not inherit
   comes from the source. */
static void add_callers(struct edge_maker *maker, uint32_t vertex, const uint32_t *functions,
                        uint32_t count)
{
    const struct graph *graph = maker->graph;
    maker->callers.count = 0;
    double inherited = 0, whole = node_total(&graph->nodes[vertex]);
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t in = graph->first_in[functions[i]]; in < graph->first_in[functions[i] + 1];
             in++) {
            const struct arc *arc = &graph->arcs[graph->arcs_in[in]];
            inherited += graph_arc_total(graph, arc);
            if (graph_arc_total(graph, arc) > 0)
                list_sites(maker, arc, vertex);
        }
    }
    if (inherited > whole * (1 - 1e-9))
        whole = inherited;
    for (size_t i = 0; i < maker->callers.count; i++) {
        maker->callers.items[i].share /= whole;
        add_edge(maker->times, maker->callers.items[i]);
    }
    add_edge(maker->times, (struct time_edge){0, NO_ADDRESS, whole > 0 ? 1 - inherited / whole : 1,
                                              maker->times->source, vertex});
}

/* Callees come first, so a vertex's time is complete before its callers take their shares. */
static void add_edges(struct edge_maker *maker)
{
    const struct graph *graph = maker->graph;
    struct time_graph *times = maker->times;
    for (uint32_t i = 0, count; i < graph->function_count; i += count) {
        const uint32_t *functions = &graph->bottom_up[i];
        uint32_t cycle = graph->nodes[*functions].cycle, vertex = graph_group(graph, *functions);
        count = cycle == NO_INDEX ? 1 : graph_member_count(graph, cycle);
        for (uint32_t j = 0; cycle != NO_INDEX && j < count; j++) {
            if (times->time[functions[j]] > 0) {
                add_edge(times, (struct time_edge){0, NO_ADDRESS, 1, vertex, functions[j]});
                *ARRAY_PUSH(&times->bottom_up) = functions[j];
            }
        }
        if (times->time[vertex] > 0) {
            add_callers(maker, vertex, functions, count);
            *ARRAY_PUSH(&times->bottom_up) = vertex;
        }
    }
    *ARRAY_PUSH(&times->bottom_up) = times->source;
}

void time_graph_init(struct time_graph *times, const struct graph *graph, const double *self,
                     enum grouping grouping)
{
    uint32_t count = graph->function_count + graph->cycle_count + 1;
    *times = (struct time_graph){.vertex_count = count,
                                 .source = count - 1,
                                 .time = NEW_ZEROED(double, count),
                                 .first = NEW_ZEROED(uint32_t, count + 1)};
    memcpy(times->time, self, graph->function_count * sizeof *self);
    struct edge_maker maker = {.times = times, .graph = graph, .grouping = grouping};
    add_edges(&maker);
    free(maker.frames.items);
    free(maker.callers.items);

    SORT_BY(times->edges.items, times->edges.count, key);
    SORT_BY(times->edges.items, times->edges.count, from);
    for (size_t i = 0; i < times->edges.count; i++)
        times->first[times->edges.items[i].from + 1]++;
    for (uint32_t vertex = 0; vertex < count; vertex++)
        times->first[vertex + 1] += times->first[vertex];
}

void time_graph_deinit(struct time_graph *times)
{
    free(times->time);
    free(times->bottom_up.items);
    free(times->edges.items);
    free(times->first);
}
