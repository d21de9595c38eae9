/* How busy the processor was, and with what. All is in ticks. */
#ifndef NIOS_GPROF_LOAD_H
#define NIOS_GPROF_LOAD_H

#include "nios-gprof/view/call_tree.h"

struct context_load {
    const struct context *context;
    double ticks, busy;
};

struct load {
    double busy, idle;                   /* of the graph's total */
    struct context_load *by_context;     /* per context of the costs */
    ARRAY(struct context_load) contexts; /* that have time; the busiest first, then the longest */
    double *idle_below;                  /* per node of the tree: the idle part of its total */
    double *idle_totals;                 /* per frame: the same */
};

void load_init(struct load *load, const struct call_tree *tree);
void load_deinit(struct load *load);

/* What is left of some time without its idle part, which may be all of it but for rounding. */
static inline double busy_ticks(double ticks, double idle)
{
    return idle < ticks * (1 - 1e-12) ? ticks - idle : 0;
}

static inline double load_busy_percent(const struct load *load, double busy)
{
    return load->busy > 0 ? 100 * busy / load->busy : 0;
}

#endif
