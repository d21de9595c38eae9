/* Rules out the hops through a pointer to functions whose address is never taken. */
#include "src/attribute/repair/route_graph.h"

#include "nios-gprof/program/pointer_targets.h"

static bool is_undecided(const struct route_graph *graph, uint32_t hop)
{
    return graph->hops.items[hop].taken.least < graph->hops.items[hop].taken.most;
}

/* Whether the counts leave calls that either a pointer or a direct tail call may have made. */
static bool is_ambiguous(const struct route_graph *graph)
{
    for (uint32_t callee = 0; callee < graph->callee_count; callee++) {
        bool by_pointer = false, by_jump = false;
        for (uint32_t in = graph->stops.items[callee].last_in; in != NO_INDEX;
             in = graph->hops.items[in].previous_in) {
            const struct hop *hop = &graph->hops.items[in];
            by_pointer |= hop->through_pointer && is_undecided(graph, in);
            by_jump |= !hop->through_pointer && hop->kind == ARC_TAIL && is_undecided(graph, in);
        }
        if (by_pointer && by_jump)
            return true;
    }
    return false;
}

static bool is_closed(const struct route_graph *graph, uint32_t index)
{
    const struct hop *hop = &graph->hops.items[index];
    return hop->through_pointer && !graph->pointer_targets[graph->stops.items[hop->to].function];
}

/* If some callee would be left with no route, an address was taken in a way that does not show. */
static bool open_hops_reach_all_callees(const struct route_graph *graph)
{
    const struct hop *hops = graph->hops.items;
    bool *reached = NEW_ZEROED(bool, graph->stops.count);
    ARRAY(uint32_t) pending = {0};
    for (uint32_t i = 0; i < graph->hops.count; i++)
        if ((hops[i].from == CHAIN_START || hops[i].through_pointer) && !is_closed(graph, i))
            *ARRAY_PUSH(&pending) = hops[i].to;
    uint32_t callees_reached = 0;
    while (pending.count > 0) {
        uint32_t index = pending.items[--pending.count];
        if (reached[index])
            continue;
        reached[index] = true;
        callees_reached += index < graph->callee_count;
        const struct stop *stop = &graph->stops.items[index];
        for (uint32_t out = stop->first_out; out < stop->end_out; out++)
            *ARRAY_PUSH(&pending) = hops[out].to;
    }
    free(pending.items);
    free(reached);
    return callees_reached == graph->callee_count;
}

bool route_graph_rule_out_pointers(struct route_graph *graph)
{
    /* A record that was lost may be that of the function which the pointer did reach. */
    if (!graph->counts_complete || graph->has_unseen_hops || !is_ambiguous(graph))
        return true;
    if (!graph->pointer_targets)
        graph->pointer_targets = find_pointer_targets(
            graph->tail_calls.image, graph->tail_calls.calls, graph->tail_calls.recorded);
    if (!open_hops_reach_all_callees(graph))
        return true;

    for (uint32_t hop = 0; hop < graph->hops.count; hop++)
        if (is_closed(graph, hop))
            graph->hops.items[hop].taken = (struct bounds){0};
    route_graph_tighten(graph);
    for (uint32_t callee = 0; callee < graph->callee_count; callee++) {
        const struct stop *stop = &graph->stops.items[callee];
        if (stop->in.most < stop->entries.least)
            return false;
    }
    return true;
}
