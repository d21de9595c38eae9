/* Rules out the hops through a pointer to functions whose address is never taken. */
#include "src/attribute/repair/routes.h"

#include "nios-gprof/program/pointer_targets.h"

static bool is_undecided(const struct router *router, uint32_t hop)
{
    return router->flow.edges.items[hop].taken.least < router->flow.edges.items[hop].taken.most;
}

/* Whether the counts leave calls that either a pointer or a direct tail call may have made. */
static bool is_ambiguous(const struct router *router)
{
    for (uint32_t callee = 0; callee < router->callee_count; callee++) {
        bool by_pointer = false, by_jump = false;
        for (uint32_t in = router->stops.items[callee].last_in; in != NO_INDEX;
             in = router->hops.items[in].previous_in) {
            const struct hop *hop = &router->hops.items[in];
            by_pointer |= hop->through_pointer && is_undecided(router, in);
            by_jump |= !hop->through_pointer && hop->kind == ARC_TAIL && is_undecided(router, in);
        }
        if (by_pointer && by_jump)
            return true;
    }
    return false;
}

static void visit(struct router *router, uint32_t stop)
{
    if (router->stops.items[stop].mark == router->last_mark)
        return;
    router->stops.items[stop].mark = router->last_mark;
    *ARRAY_PUSH(&router->queue) = stop;
}

static bool is_closed(const struct router *router, uint32_t hop)
{
    uint32_t function = router->stops.items[router->flow.edges.items[hop].to].function;
    return router->hops.items[hop].through_pointer && !router->pointer_targets[function];
}

/* If some callee would be left with no route, an address was taken in a way that does not show. */
static bool open_hops_reach_all_callees(struct router *router)
{
    const struct flow_edge *edges = router->flow.edges.items;
    router->last_mark++;
    router->queue.count = 0;
    for (uint32_t hop = 0; hop < router->hops.count; hop++)
        if ((edges[hop].from == FLOW_OUTSIDE || router->hops.items[hop].through_pointer) &&
            !is_closed(router, hop))
            visit(router, edges[hop].to);
    for (size_t next = 0; next < router->queue.count; next++) {
        const struct stop *stop = &router->stops.items[router->queue.items[next]];
        for (uint32_t out = stop->first_out; out < stop->end_out; out++)
            visit(router, edges[out].to);
    }
    for (uint32_t callee = 0; callee < router->callee_count; callee++)
        if (router->stops.items[callee].mark != router->last_mark)
            return false;
    return true;
}

bool router_rule_out_pointers(struct router *router)
{
    /* A record that was lost may be that of the function which the pointer did reach. */
    if (!router->counts_complete || router->has_unseen_hops || !is_ambiguous(router))
        return true;
    if (!router->pointer_targets)
        router->pointer_targets =
            find_pointer_targets(router->image, router->calls, router->recorded);
    if (!open_hops_reach_all_callees(router))
        return true;

    for (uint32_t hop = 0; hop < router->hops.count; hop++)
        if (is_closed(router, hop))
            router->flow.edges.items[hop].taken = (struct bounds){0};
    flow_tighten(&router->flow);
    for (uint32_t callee = 0; callee < router->callee_count; callee++) {
        const struct flow_node *node = &router->flow.nodes.items[callee];
        if (node->in.most < node->entries.least)
            return false;
    }
    return true;
}
