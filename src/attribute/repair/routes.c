/* Turns what the counts prove about a group's routes into arcs. */
#include "src/attribute/repair/routes.h"

#include <string.h>

void router_init(struct router *router, const struct image *image, struct call_index *calls,
                 const bool *recorded, bool counts_complete)
{
    *router = (struct router){
        .image = image, .calls = calls, .recorded = recorded, .counts_complete = counts_complete};
    router->stop_of = NEW_ARRAY(uint32_t, image->function_count);
    memset(router->stop_of, 0xff, image->function_count * sizeof *router->stop_of);
}

void router_deinit(struct router *router)
{
    free(router->stop_of);
    free(router->pointer_targets);
    free(router->flow.nodes.items);
    free(router->flow.edges.items);
    free(router->stops.items);
    free(router->hops.items);
    free(router->queue.items);
    free(router->arcs.items);
}

static void emit(struct router *router, const struct hop *hop, uint32_t to, uint64_t count)
{
    const struct stop *stop = &router->stops.items[to];
    bool was_recorded = to < router->callee_count && hop->kind != ARC_TAIL;
    *ARRAY_PUSH(&router->arcs) = (struct site_arc){
        hop->address,
        {
            .count = count,
            .caller = hop->caller,
            .callee = stop->function,
            .rank = stop->rank,
            .kind = hop->kind,
            .origin = was_recorded ? ORIGIN_PROFILE : ORIGIN_INFERRED,
        },
    };
}

/* A step without mcount has no count of its own. It is owed the calls that it passed on, so that
   their time reaches the first caller. */
static void owe(struct router *router, uint32_t index, uint64_t count)
{
    struct stop *stop = &router->stops.items[index];
    if (stop->owed == 0)
        *ARRAY_PUSH(&router->queue) = index;
    stop->owed += count;
}

static void pay(struct router *router, uint32_t index, bool follow_hops)
{
    struct stop *stop = &router->stops.items[index];
    uint64_t owed = stop->owed;
    bool paid = false;
    stop->owed = 0;
    for (uint32_t in = stop->last_in; follow_hops && in != NO_INDEX && owed > 0;
         in = router->hops.items[in].previous_in) {
        struct flow_edge *edge = &router->flow.edges.items[in];
        uint64_t count = MIN(owed, edge->taken.least);
        if (count == 0)
            continue;
        edge->taken.least -= count;
        owed -= count;
        paid = true;
        emit(router, &router->hops.items[in], index, count);
        if (edge->from != FLOW_OUTSIDE && edge->from >= router->callee_count)
            owe(router, edge->from, count);
    }
    if (owed > 0 || !paid)
        emit(router, &router->hops.items[stop->first_hop], index, owed);
}

void router_route(struct router *router, const struct record_group *group)
{
    router_map(router, group);
    flow_tighten(&router->flow);
    if (!router_rule_out_pointers(router)) {
        router_map(router, group);
        flow_tighten(&router->flow);
    }

    router->arcs.count = router->queue.count = 0;
    for (uint32_t i = 0; i < router->callee_count; i++)
        owe(router, i, router->flow.nodes.items[i].entries.least);
    /* Debts could otherwise go round a cycle of such steps for as long as the counts last. */
    size_t patience = router->stops.count + 4 * router->hops.count;
    for (size_t next = 0; next < router->queue.count; next++)
        pay(router, router->queue.items[next], next < patience);
}
