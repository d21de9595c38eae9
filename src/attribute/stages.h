/* The stages of costs_init. */
#ifndef NIOS_GPROF_STAGES_H
#define NIOS_GPROF_STAGES_H

#include "nios-gprof/attribute/costs.h"

/* Lists the contexts that have samples. Returns, to be freed, the one that each recorded context
   is part of, or NO_INDEX if it is not to be counted; after them, that of the histograms. */
uint32_t *list_contexts(struct costs *costs, const char *task);
/* Adds the spans of the histograms. Needs the recorded arcs. */
void attribute_bins(struct costs *costs, uint32_t context);
/* Adds the spans of the stack table, and if the costs are measured, the stacks and their arcs. Any
   earlier span gets a stack that is incomplete. */
void attribute_stacks(struct costs *costs, const uint32_t *contexts, bool keep_addresses);

/* What one sample at `rate` weighs. */
static inline double ticks_per_sample(const struct costs *costs, double rate)
{
    return costs->mixed_rates ? costs->rate / rate : 1;
}

#endif
