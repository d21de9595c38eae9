/* The routes by which the calls of one record group can have reached their callees. */
#include "src/attribute/repair/routes.h"

#include "nios-gprof/program/hooks.h"

/* Far above any real chain; they keep the work per record bounded. */
enum { MAX_UNRECORDED_STOPS = 256, MAX_POINTER_WORK = 1 << 16, ALWAYS_FOLLOWED_POINTERS = 2 };

static uint32_t add_stop(struct router *router, uint32_t function, uint32_t rank, uint64_t most)
{
    *ARRAY_PUSH(&router->stops) = (struct stop){
        .function = function, .rank = rank, .last_in = NO_INDEX, .first_hop = NO_INDEX};
    *ARRAY_PUSH(&router->flow.nodes) = (struct flow_node){.entries.most = most};
    return router->stop_of[function] = router->stops.count - 1;
}

static void add_callees(struct router *router, const struct record_group *group)
{
    for (size_t i = 0; i < group->count; i++) {
        uint32_t stop = router->stop_of[group->callees[i]];
        if (stop == NO_INDEX)
            stop = add_stop(router, group->callees[i], group->first_index + i, 0);
        struct bounds *entries = &router->flow.nodes.items[stop].entries;
        entries->least = entries->most += group->records[i].count;
        router->total_calls += group->records[i].count;
    }
    router->callee_count = router->stops.count;
}

/* NO_INDEX for a function that would have left a record if the chain had passed through it. */
static uint32_t stop_for(struct router *router, uint32_t function)
{
    if (router->stop_of[function] != NO_INDEX)
        return router->stop_of[function];
    if (function != router->image->unknown &&
        (router->recorded[function] || function_calls_hook(router->image, router->calls, function)))
        return NO_INDEX;
    if (router->stops.count - router->callee_count == MAX_UNRECORDED_STOPS) {
        router->too_large = true;
        return NO_INDEX;
    }
    /* It may be entered without leading to any record, so the group's total is no limit by itself;
       but no more than that can matter. */
    return add_stop(router, function, router->stops.items[0].rank, router->total_calls);
}

/* Counts cannot tell apart two instructions of one caller, so they share a hop. The stops that the
   current caller already leads to carry the current mark. */
static void add_hop(struct router *router, uint32_t from, uint32_t to, struct hop hop)
{
    if (to == NO_INDEX || router->stops.items[to].mark == router->last_mark)
        return;
    struct stop *stop = &router->stops.items[to];
    stop->mark = router->last_mark;
    hop.previous_in = stop->last_in;
    stop->last_in = router->hops.count;
    *ARRAY_PUSH(&router->hops) = hop;
    *ARRAY_PUSH(&router->flow.edges) =
        (struct flow_edge){from, to, {0, router->flow.nodes.items[to].entries.most}};
}

static void add_hops_to_all_callees(struct router *router, uint32_t from, struct hop hop)
{
    hop.through_pointer = true;
    for (uint32_t to = 0; to < router->callee_count; to++)
        add_hop(router, from, to, hop);
}

/* `sites` are one caller's. */
static void add_first_hops_of(struct router *router, const struct site *sites, size_t count)
{
    uint32_t indirect = router->image->indirect_child;
    router->last_mark++;
    for (const struct site *site = sites; site < sites + count; site++)
        if (site->callee != indirect)
            add_hop(
                router, FLOW_OUTSIDE, stop_for(router, site->callee),
                (struct hop){.address = site->address, .caller = site->caller, .kind = ARC_CALL});
    for (const struct site *site = sites; site < sites + count; site++)
        if (site->callee == indirect)
            add_hops_to_all_callees(router, FLOW_OUTSIDE,
                                    (struct hop){.address = site->address,
                                                 .caller = site->caller,
                                                 .kind = ARC_INDIRECT});
}

static void add_first_hops(struct router *router, const struct record_group *group)
{
    for (size_t first = 0, end = 0; first < group->site_count; first = end) {
        while (end < group->site_count && group->sites[end].caller == group->sites[first].caller)
            end++;
        add_first_hops_of(router, group->sites + first, end - first);
    }
}

static void add_tail_hops(struct router *router, uint32_t from)
{
    const struct image *image = router->image;
    uint32_t function = router->stops.items[from].function, first_out = router->hops.count;
    bool passes_all_on = router->counts_complete && image->functions[function].extent != NO_INDEX;
    router->last_mark++;
    for (uint32_t extent = image->functions[function].extent; extent != NO_INDEX;
         extent = image->extents[extent].next) {
        struct static_calls made = call_index_of_extent(router->calls, extent);
        passes_all_on &= !made.may_return;
        for (size_t i = 0; i < made.count; i++) {
            const struct static_call *call = &made.items[i];
            if (call->kind == CALL_TAIL) {
                add_hop(
                    router, from, stop_for(router, call->callee),
                    (struct hop){.address = call->address, .caller = function, .kind = ARC_TAIL});
            } else if (call->kind == CALL_INDIRECT_TAIL) {
                router->stops.items[from].has_pointer_jump = true;
                router->stops.items[from].pointer_jump = call->address;
            }
        }
    }
    struct stop *stop = &router->stops.items[from];
    stop->first_out = first_out;
    stop->end_out = router->hops.count;
    router->flow.nodes.items[from].passes_all_on = passes_all_on && !stop->has_pointer_jump;
}

/* Marks a stop and all that lead to it by direct tail calls. */
static void mark_upstream(struct router *router, uint32_t start)
{
    router->queue.count = 0;
    *ARRAY_PUSH(&router->queue) = start;
    router->stops.items[start].mark = router->last_mark;
    for (size_t next = 0; next < router->queue.count; next++) {
        for (uint32_t in = router->stops.items[router->queue.items[next]].last_in; in != NO_INDEX;
             in = router->hops.items[in].previous_in) {
            uint32_t from = router->flow.edges.items[in].from;
            if (from == FLOW_OUTSIDE || router->hops.items[in].through_pointer ||
                router->stops.items[from].mark == router->last_mark)
                continue;
            router->stops.items[from].mark = router->last_mark;
            *ARRAY_PUSH(&router->queue) = from;
        }
    }
}

/* A jump through a pointer may reach any callee of the group. It is not taken to lead back up its
   own chain: a switch that the scanner cannot tell from such a jump would then hide every hop. */
static void add_pointer_hops(struct router *router)
{
    size_t sources = 0;
    for (size_t i = 0; i < router->stops.count; i++)
        sources += router->stops.items[i].has_pointer_jump;
    router->too_large |= sources > ALWAYS_FOLLOWED_POINTERS &&
                         sources * (router->stops.count + router->hops.count) > MAX_POINTER_WORK;
    for (uint32_t from = 0; from < router->stops.count && !router->too_large; from++) {
        const struct stop *stop = &router->stops.items[from];
        if (!stop->has_pointer_jump)
            continue;
        router->last_mark++;
        mark_upstream(router, from);
        for (uint32_t out = stop->first_out; out < stop->end_out; out++)
            router->stops.items[router->flow.edges.items[out].to].mark = router->last_mark;
        add_hops_to_all_callees(router, from,
                                (struct hop){.address = stop->pointer_jump,
                                             .caller = stop->function,
                                             .kind = ARC_TAIL});
    }
}

static void reach(struct router *router, uint32_t stop, uint32_t first_hop)
{
    if (router->stops.items[stop].first_hop != NO_INDEX)
        return;
    router->stops.items[stop].first_hop = first_hop;
    *ARRAY_PUSH(&router->queue) = stop;
}

/* Gives each stop the call that most simply leads to it. False if none leads to some callee. */
static bool trace_first_hops(struct router *router)
{
    const struct flow_edge *edges = router->flow.edges.items;
    router->queue.count = 0;
    for (int through_pointer = 0; through_pointer <= 1; through_pointer++)
        for (uint32_t i = 0; i < router->hops.count; i++)
            if (edges[i].from == FLOW_OUTSIDE &&
                router->hops.items[i].through_pointer == through_pointer)
                reach(router, edges[i].to, i);

    bool followed_pointer = false;
    for (size_t next = 0; next < router->queue.count; next++) {
        const struct stop *stop = &router->stops.items[router->queue.items[next]];
        for (uint32_t out = stop->first_out; out < stop->end_out; out++)
            reach(router, edges[out].to, stop->first_hop);
        for (uint32_t to = 0;
             stop->has_pointer_jump && !followed_pointer && to < router->callee_count; to++)
            reach(router, to, stop->first_hop);
        followed_pointer |= stop->has_pointer_jump;
    }
    for (uint32_t i = 0; i < router->callee_count; i++)
        if (router->stops.items[i].first_hop == NO_INDEX)
            return false;
    return true;
}

/* Some callee came by a way that the code does not show, as from an interrupt or a library, so any
   of them may have. */
static void add_unseen_hops(struct router *router, const struct record_group *group)
{
    uint64_t from = code_address(router->image, group->records->from);
    struct hop hop = {
        .address = from, .caller = image_function_at(router->image, from), .kind = ARC_CALL};
    if (hop.caller == router->image->unknown && group->site_count > 0) {
        hop.address = group->sites->address;
        hop.caller = group->sites->caller;
    }
    router->last_mark++;
    add_hops_to_all_callees(router, FLOW_OUTSIDE, hop);
    trace_first_hops(router);
}

void router_map(struct router *router, const struct record_group *group)
{
    for (size_t i = 0; i < router->stops.count; i++)
        router->stop_of[router->stops.items[i].function] = NO_INDEX;
    router->stops.count = router->flow.nodes.count = 0;
    router->hops.count = router->flow.edges.count = 0;
    router->last_mark = router->total_calls = 0;
    router->too_large = false;

    add_callees(router, group);
    add_first_hops(router, group);
    size_t first_hops = router->hops.count;
    /* A lone callee's own tail calls lead to no other record. */
    for (uint32_t stop = router->callee_count == 1; stop < router->stops.count; stop++)
        add_tail_hops(router, stop);
    add_pointer_hops(router);

    router->has_unseen_hops = !trace_first_hops(router) || router->too_large;
    if (router->has_unseen_hops)
        add_unseen_hops(router, group);
    else if (first_hops == 1) /* the chain began at least once, whatever cycle it then ran in */
        router->flow.edges.items[0].taken.least = MIN(1, router->flow.edges.items[0].taken.most);
}
