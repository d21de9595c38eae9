#include "src/attribute/repair/route_graph.h"

#include "nios-gprof/base/sort.h"

#include <string.h>

/* Far above any real chain; they keep the work per record bounded. */
enum { MAX_PLAIN_STOPS = 256, MAX_POINTER_WORK = 1 << 16, ALWAYS_FOLLOWED_POINTERS = 2 };

void route_graph_init(struct route_graph *graph, const struct image *image,
                      struct call_index *calls, const bool *recorded, bool counts_complete)
{
    *graph = (struct route_graph){.counts_complete = counts_complete,
                                  .stop_of = NEW_ARRAY(uint32_t, image->function_count)};
    memset(graph->stop_of, 0xff, image->function_count * sizeof *graph->stop_of);
    tail_call_index_init(&graph->tail_calls, image, calls, recorded);
}

void route_graph_deinit(struct route_graph *graph)
{
    tail_call_index_deinit(&graph->tail_calls);
    free(graph->stop_of);
    free(graph->pointer_targets);
    free(graph->stops.items);
    free(graph->hops.items);
}

/* Stops */

static uint32_t add_stop(struct route_graph *graph, uint32_t function, uint32_t rank, uint64_t most)
{
    *ARRAY_PUSH(&graph->stops) = (struct stop){function, rank, .last_in = NO_INDEX,
                                               .first_hop = NO_INDEX, .entries.most = most};
    return graph->stop_of[function] = graph->stops.count - 1;
}

static void add_callees(struct route_graph *graph, const struct record_group *group)
{
    for (size_t i = 0; i < group->count; i++) {
        const struct call_record *record = &group->records[i];
        uint32_t stop = graph->stop_of[record->callee];
        if (stop == NO_INDEX)
            stop = add_stop(graph, record->callee, record->rank, 0);
        struct bounds *entries = &graph->stops.items[stop].entries;
        entries->least = entries->most += record->count;
        graph->total_calls += record->count;
    }
    graph->callee_count = graph->stops.count;
}

/* NO_INDEX for a function that would have left a record if the chain had passed through it. */
static uint32_t stop_for(struct route_graph *graph, uint32_t function)
{
    if (graph->stop_of[function] != NO_INDEX || leaves_a_record(&graph->tail_calls, function))
        return graph->stop_of[function];
    if (graph->stops.count - graph->callee_count == MAX_PLAIN_STOPS) {
        graph->too_large = true;
        return NO_INDEX;
    }
    /* It may be entered more often than the group's total, but no more than that can matter. */
    return add_stop(graph, function, graph->stops.items[0].rank, graph->total_calls);
}

/* Hops */

static void add_hop(struct route_graph *graph, struct hop hop)
{
    if (hop.to == NO_INDEX)
        return;
    struct stop *to = &graph->stops.items[hop.to];
    hop.taken = (struct bounds){0, to->entries.most};
    hop.previous_in = to->last_in;
    to->last_in = graph->hops.count;
    *ARRAY_PUSH(&graph->hops) = hop;
}

/* Counts cannot tell apart two instructions of one caller, so they share a hop. */
static void add_call(struct route_graph *graph, const struct site *site, uint32_t to,
                     enum arc_kind kind)
{
    uint32_t last = to == NO_INDEX ? NO_INDEX : graph->stops.items[to].last_in;
    if (last == NO_INDEX || graph->hops.items[last].caller != site->caller)
        add_hop(graph,
                (struct hop){CHAIN_START, to, .address = site->address, .caller = site->caller,
                             .kind = kind, .through_pointer = kind == ARC_INDIRECT});
}

/* `sites` are one caller's. Its direct calls come first, and so name the hops that they share. */
static void add_calls_of(struct route_graph *graph, const struct site *sites, size_t count)
{
    uint32_t indirect = graph->tail_calls.image->indirect_child;
    for (size_t i = 0; i < count; i++)
        if (sites[i].callee != indirect)
            add_call(graph, &sites[i], stop_for(graph, sites[i].callee), ARC_CALL);
    for (size_t i = 0; i < count; i++)
        for (uint32_t to = 0; sites[i].callee == indirect && to < graph->callee_count; to++)
            add_call(graph, &sites[i], to, ARC_INDIRECT);
}

static void add_calls(struct route_graph *graph, const struct record_group *group)
{
    for (size_t first = 0, end = 0; first < group->site_count; first = end) {
        while (end < group->site_count && group->sites[end].caller == group->sites[first].caller)
            end++;
        add_calls_of(graph, group->sites + first, end - first);
    }
}

static void add_jump(struct route_graph *graph, uint32_t from, struct tail_call jump)
{
    uint32_t to = stop_for(graph, jump.callee);
    add_hop(graph, (struct hop){from, to, .address = jump.address,
                                .caller = graph->stops.items[from].function, .kind = ARC_TAIL});
}

/* Of its instrumented targets only the group's callees count, so the shorter list is walked. */
static void add_jumps_to_callees(struct route_graph *graph, uint32_t from,
                                 const struct tail_call *jumps, size_t count)
{
    if (count <= graph->callee_count) {
        for (size_t i = 0; i < count; i++)
            add_jump(graph, from, jumps[i]);
        return;
    }
    for (uint32_t to = 0; to < graph->callee_count; to++) {
        uint32_t callee = graph->stops.items[to].function;
        size_t i = LOWER_BOUND(jumps, count, callee, callee);
        if (i < count && jumps[i].callee == callee)
            add_jump(graph, from, jumps[i]);
    }
}

static void add_jumps(struct route_graph *graph, uint32_t from)
{
    const struct tail_calls *made =
        tail_calls_of(&graph->tail_calls, graph->stops.items[from].function);
    uint32_t first_out = graph->hops.count;
    add_jumps_to_callees(graph, from, made->to_instrumented.items, made->to_instrumented.count);
    for (size_t i = 0; i < made->to_plain.count && !graph->too_large; i++)
        add_jump(graph, from, made->to_plain.items[i]);

    struct stop *stop = &graph->stops.items[from];
    stop->first_out = first_out;
    stop->end_out = graph->hops.count;
    stop->has_pointer_jump = made->has_pointer_jump;
    stop->passes_all_on = made->always_jumps && graph->counts_complete && !graph->too_large;
}

/* Per stop, for the caller to free: whether it is `last` or leads there by direct tail calls. */
static bool *find_upstream(const struct route_graph *graph, uint32_t last)
{
    bool *upstream = NEW_ZEROED(bool, graph->stops.count);
    ARRAY(uint32_t) pending = {0};
    upstream[last] = true;
    *ARRAY_PUSH(&pending) = last;
    while (pending.count > 0) {
        const struct stop *stop = &graph->stops.items[pending.items[--pending.count]];
        for (uint32_t in = stop->last_in; in != NO_INDEX; in = graph->hops.items[in].previous_in) {
            const struct hop *hop = &graph->hops.items[in];
            if (hop->from == CHAIN_START || hop->through_pointer || upstream[hop->from])
                continue;
            upstream[hop->from] = true;
            *ARRAY_PUSH(&pending) = hop->from;
        }
    }
    free(pending.items);
    return upstream;
}

/* A jump through a pointer may reach any callee of the group. It is not taken to lead back up its
   own chain: a switch that the scanner cannot tell from such a jump would then hide every hop. */
static void add_pointer_jump(struct route_graph *graph, uint32_t from)
{
    const struct stop *stop = &graph->stops.items[from];
    uint64_t address = tail_calls_of(&graph->tail_calls, stop->function)->pointer_jump;
    bool *left_out = find_upstream(graph, from);
    for (uint32_t out = stop->first_out; out < stop->end_out; out++)
        left_out[graph->hops.items[out].to] = true; /* it has a hop from here already */
    for (uint32_t to = 0; to < graph->callee_count; to++)
        if (!left_out[to])
            add_hop(graph, (struct hop){from, to, .address = address, .caller = stop->function,
                                        .kind = ARC_TAIL, .through_pointer = true});
    free(left_out);
}

static void add_pointer_jumps(struct route_graph *graph)
{
    size_t jumps = 0;
    for (size_t i = 0; i < graph->stops.count; i++)
        jumps += graph->stops.items[i].has_pointer_jump;
    graph->too_large |= jumps > ALWAYS_FOLLOWED_POINTERS &&
                        jumps * (graph->stops.count + graph->hops.count) > MAX_POINTER_WORK;
    for (uint32_t from = 0; from < graph->stops.count && !graph->too_large; from++)
        if (graph->stops.items[from].has_pointer_jump)
            add_pointer_jump(graph, from);
}

/* First hops */

struct stop_queue {
    uint32_t *items;
    size_t count, capacity;
};

static void reach(struct route_graph *graph, struct stop_queue *queue, uint32_t stop,
                  uint32_t first_hop)
{
    if (graph->stops.items[stop].first_hop != NO_INDEX)
        return;
    graph->stops.items[stop].first_hop = first_hop;
    *ARRAY_PUSH(queue) = stop;
}

static void reach_by_calls(struct route_graph *graph, struct stop_queue *queue,
                           bool through_pointer)
{
    for (uint32_t i = 0; i < graph->hops.count; i++) {
        const struct hop *hop = &graph->hops.items[i];
        if (hop->from == CHAIN_START && hop->through_pointer == through_pointer)
            reach(graph, queue, hop->to, i);
    }
}

/* Breadth first, with direct calls before those through a pointer. */
static void find_first_hops(struct route_graph *graph)
{
    struct stop_queue queue = {0};
    reach_by_calls(graph, &queue, false);
    reach_by_calls(graph, &queue, true);
    bool reached_all_callees = false;
    for (size_t next = 0; next < queue.count; next++) {
        const struct stop *stop = &graph->stops.items[queue.items[next]];
        for (uint32_t out = stop->first_out; out < stop->end_out; out++)
            reach(graph, &queue, graph->hops.items[out].to, stop->first_hop);
        if (!stop->has_pointer_jump || reached_all_callees)
            continue;
        for (uint32_t to = 0; to < graph->callee_count; to++)
            reach(graph, &queue, to, stop->first_hop);
        reached_all_callees = true;
    }
    free(queue.items);
}

static bool every_callee_has_a_route(const struct route_graph *graph)
{
    for (uint32_t i = 0; i < graph->callee_count; i++)
        if (graph->stops.items[i].first_hop == NO_INDEX)
            return false;
    return true;
}

/* If one callee came by a way that the code does not show, as through a library, any may have. */
static void add_unseen_hops(struct route_graph *graph, struct site caller)
{
    for (uint32_t to = 0; to < graph->callee_count; to++)
        add_hop(graph,
                (struct hop){CHAIN_START, to, .address = caller.address, .caller = caller.caller,
                             .kind = ARC_CALL, .through_pointer = true});
    find_first_hops(graph);
}

void route_graph_build(struct route_graph *graph, const struct record_group *group)
{
    for (size_t i = 0; i < graph->stops.count; i++)
        graph->stop_of[graph->stops.items[i].function] = NO_INDEX;
    graph->stops.count = graph->hops.count = graph->total_calls = 0;
    graph->too_large = false;

    add_callees(graph, group);
    add_calls(graph, group);
    bool has_one_start = graph->hops.count == 1;
    /* A lone callee's own tail calls lead to no other record. */
    for (uint32_t stop = graph->callee_count == 1 ? 1 : 0; stop < graph->stops.count; stop++)
        add_jumps(graph, stop);
    add_pointer_jumps(graph);
    find_first_hops(graph);

    graph->has_unseen_hops = graph->too_large || !every_callee_has_a_route(graph);
    if (graph->has_unseen_hops)
        add_unseen_hops(graph, group->unseen_caller);
    else if (has_one_start) /* the chain began at least once, whatever cycle it then ran in */
        graph->hops.items[0].taken.least = MIN(1, graph->hops.items[0].taken.most);
}
