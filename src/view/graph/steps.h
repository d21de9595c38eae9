/* The steps of graph_init. A `parts` array has, per arc, the part of its callee's time, or of that
   callee's cycle's, that goes to its caller. */
#ifndef NIOS_GPROF_GRAPH_STEPS_H
#define NIOS_GPROF_GRAPH_STEPS_H

#include "nios-gprof/view/graph.h"

/* Sets `bottom_up` and the components, and unless the costs are measured, the cycles. */
void graph_find_cycles(struct graph *graph);
/* Sets what each node lists, and its share if there are `parts`. */
void graph_pass_symspecs_down(struct graph *graph, const double *parts);
/* Cuts each count down to the calls that `graph->context` is estimated to have made. */
void graph_keep_calls_of_context(struct graph *graph);
/* Each sets all times, given the functions' own in `self`; an estimate leaves out the sites'. */
void graph_estimate(struct graph *graph);
void graph_measure(struct graph *graph);
/* Shares each arc's time among its sites. `all_calls` are the arcs with their whole counts. */
void graph_time_sites(struct graph *graph, const struct arc *all_calls);

/* Corrects the parts of the arcs into a cycle. `totals` has each member's time, with that of its
   callees outside the cycle. `indices` is room for one number per function. */
void share_cycle_by_walk(const struct graph *graph, uint32_t cycle, const struct arc_time *totals,
                         uint32_t *indices, double *parts);

/* The index of the arc from one function to another, or NO_INDEX. */
static inline uint32_t find_arc(const struct graph *graph, uint32_t caller, uint32_t callee)
{
    uint32_t low = graph->first_out[caller], high = graph->first_out[caller + 1], end = high;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (graph->arcs[middle].callee < callee)
            low = middle + 1;
        else
            high = middle;
    }
    return low < end && graph->arcs[low].callee == callee ? low : NO_INDEX;
}

#endif
