/* A walk of a large graph visits its nodes in an order that is random in memory, and reaches each
   neighbour through a chain of loads. Starting each load of the chain one node ahead of the next
   makes such a walk about three times as fast. Nothing here changes any result. */
#ifndef NIOS_GPROF_LOOK_AHEAD_H
#define NIOS_GPROF_LOOK_AHEAD_H

#include "nios-gprof/view/graph.h"

static inline void prefetch_bytes(const void *start, size_t size)
{
    __builtin_prefetch(start);
    __builtin_prefetch((const char *)start + (size ? size - 1 : 0));
    __asm__ volatile(""); /* GCC drops the calls of a function that only prefetches */
}
#define PREFETCH(item) prefetch_bytes((item), sizeof *(item))

enum direction { TO_CALLERS, TO_CALLEES };

/* How many nodes ahead each load is started. */
enum lead { LEAD_NEIGHBOUR_DATA = 1, LEAD_NEIGHBOURS, LEAD_ARCS, LEAD_ARC_LIST, LEAD_NODE };

/* Starts loading what the walk needs of a node besides its tally, at the last two leads. */
typedef void neighbour_loader(const void *context, uint32_t node, enum lead lead);

ALWAYS_INLINE void look_at(const struct graph *graph, uint32_t node, enum direction direction,
                           enum lead lead, neighbour_loader *load, const void *context)
{
    enum { MOST_ARCS = 32 };
    const uint32_t *first = direction == TO_CALLERS ? graph->first_in : graph->first_out;
    const uint32_t *list = direction == TO_CALLERS ? graph->arcs_in : graph->arcs_out;
    if (lead == LEAD_NODE) {
        PREFETCH(&first[node]);
        PREFETCH(&graph->tallies[node]);
        return;
    }
    uint32_t start = first[node], count = MIN(first[node + 1] - start, MOST_ARCS);
    if (lead == LEAD_ARC_LIST) {
        prefetch_bytes(&list[start], count * sizeof *list);
        return;
    }
    for (uint32_t i = start; i < start + count; i++) {
        const struct arc *arc = &graph->arcs[list[i]];
        if (lead == LEAD_ARCS) {
            PREFETCH(arc);
            continue;
        }
        uint32_t neighbour = direction == TO_CALLERS ? arc->caller : arc->callee;
        if (lead == LEAD_NEIGHBOURS)
            PREFETCH(&graph->tallies[neighbour]);
        if (load)
            load(context, neighbour, lead);
    }
}

/* For a walk that is at `*position` and has `left` nodes to go, `step` items apart. Items that are
   no nodes are passed over. `load` may be NULL. */
ALWAYS_INLINE void look_ahead(const struct graph *graph, const uint32_t *position, size_t left,
                              ptrdiff_t step, enum direction direction, neighbour_loader *load,
                              const void *context)
{
    enum { FITS_IN_CACHE = 1 << 15 };
    if (left < LEAD_NODE || graph->node_count < FITS_IN_CACHE)
        return;
#pragma GCC unroll 5
    for (int lead = load ? LEAD_NEIGHBOUR_DATA : LEAD_NEIGHBOURS; lead <= LEAD_NODE; lead++)
        if (position[lead * step] < graph->node_count)
            look_at(graph, position[lead * step], direction, lead, load, context);
}

#endif
