/* The ledger's call graph without loops, for unfolding into stacks. Its vertices are numbered like
   the frames of stacks.h; the one that stands there for <other paths> is the source of all time. */
#ifndef NIOS_GPROF_TIME_FLOW_H
#define NIOS_GPROF_TIME_FLOW_H

#include "nios-gprof/view/ledger.h"

struct time_edge {
    uint64_t key;
    double share; /* of the time of `to` */
    uint32_t from, to;
};

struct time_flow {
    uint32_t vertex_count, source;
    double *time;       /* per vertex: its own and its share of all below it */
    uint32_t *top_down; /* the vertices that have time, each before those that it leads to */
    uint32_t top_down_count;
    /* Those from v are edges.items[first[v] .. first[v + 1]), heaviest first; all carry time. */
    ARRAY(struct time_edge) edges;
    uint32_t *first;
};

void time_flow_init(struct time_flow *flow, const struct ledger *ledger);
void time_flow_deinit(struct time_flow *flow);

#endif
