/* Turns what the counts prove about a group's routes into arcs. */
#include "src/attribute/repair/routes.h"

struct assignment {
    struct route_graph *graph;
    struct site_arcs *arcs;
    ARRAY(uint32_t) waiting; /* stops with unassigned entries */
};

static void add_arc(struct assignment *assignment, const struct hop *hop, uint32_t to,
                    uint64_t count)
{
    const struct stop *stop = &assignment->graph->stops.items[to];
    bool was_recorded = to < assignment->graph->callee_count && hop->kind != ARC_TAIL;
    *ARRAY_PUSH(assignment->arcs) =
        (struct site_arc){hop->address,
                          {.count = count,
                           .caller = hop->caller,
                           .callee = stop->function,
                           .rank = stop->rank,
                           .kind = hop->kind,
                           .origin = was_recorded ? ORIGIN_PROFILE : ORIGIN_INFERRED}};
}

static void add_entries(struct assignment *assignment, uint32_t index, uint64_t count)
{
    struct stop *stop = &assignment->graph->stops.items[index];
    if (stop->unassigned == 0)
        *ARRAY_PUSH(&assignment->waiting) = index;
    stop->unassigned += count;
}

static void assign_callers(struct assignment *assignment, uint32_t index, bool follow_hops)
{
    struct route_graph *graph = assignment->graph;
    struct stop *stop = &graph->stops.items[index];
    uint64_t entries = stop->unassigned, left = entries;
    stop->unassigned = 0;
    for (uint32_t in = stop->last_in; follow_hops && in != NO_INDEX && left > 0;
         in = graph->hops.items[in].previous_in) {
        struct hop *hop = &graph->hops.items[in];
        uint64_t count = MIN(left, hop->taken.least);
        if (count == 0)
            continue;
        hop->taken.least -= count;
        left -= count;
        add_arc(assignment, hop, index, count);
        /* A stop without mcount has no count of its own. It gets the calls that it passed on, so
           that their time reaches the first caller. */
        if (hop->from != CHAIN_START && hop->from >= graph->callee_count)
            add_entries(assignment, hop->from, count);
    }
    if (left > 0 || entries == 0)
        add_arc(assignment, &graph->hops.items[stop->first_hop], index, left);
}

void route_group(struct route_graph *graph, const struct record_group *group,
                 struct site_arcs *arcs)
{
    route_graph_build(graph, group);
    route_graph_tighten(graph);
    if (!route_graph_rule_out_pointers(graph)) {
        route_graph_build(graph, group);
        route_graph_tighten(graph);
    }

    struct assignment assignment = {graph, .arcs = arcs};
    for (uint32_t i = 0; i < graph->callee_count; i++)
        add_entries(&assignment, i, graph->stops.items[i].entries.least);
    /* Entries could otherwise go round a cycle of plain stops for as long as the counts last. */
    size_t step_limit = graph->stops.count + 4 * graph->hops.count;
    for (size_t step = 0; step < assignment.waiting.count; step++)
        assign_callers(&assignment, assignment.waiting.items[step], step < step_limit);
    free(assignment.waiting.items);
}
