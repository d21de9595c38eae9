/* The steps of estimating one context's stacks. */
#ifndef NIOS_GPROF_ESTIMATES_H
#define NIOS_GPROF_ESTIMATES_H

#include "nios-gprof/view/stacks.h"

/* Appends a root and the nodes below it, for functions that have these self times. */
void unfold_stacks(struct stacks *stacks, const struct graph *graph, uint32_t context,
                   const double *self, enum grouping grouping);
/* Appends the leaves of the nodes from `root` on. */
void spread_over_code(struct stacks *stacks, const struct costs *costs, uint32_t root,
                      enum grouping grouping);

#endif
