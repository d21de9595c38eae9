/* The least number of calls that must have taken each edge of a small graph.

   A node is entered as often as its incoming edges were taken, and each entry leaves by at most one
   outgoing edge. Bounds are tightened by those two rules alone, so what results holds for every way
   in which the counts could have come about. */
#ifndef NIOS_GPROF_FLOW_H
#define NIOS_GPROF_FLOW_H

#include "nios-gprof/base/memory.h"

#include <stdbool.h>
#include <stdint.h>

#define FLOW_OUTSIDE UINT32_MAX

struct bounds {
    uint64_t least, most;
};

struct flow_node {
    struct bounds entries;
    bool passes_all_on;    /* every entry leaves by an edge */
    struct bounds in, out; /* sums over its edges, kept by flow_tighten */
};

struct flow_edge {
    uint32_t from; /* a node, or FLOW_OUTSIDE, which has no limit */
    uint32_t to;
    struct bounds taken;
};

struct flow {
    ARRAY(struct flow_node) nodes;
    ARRAY(struct flow_edge) edges;
};

/* Where the counts contradict the graph, the upper bounds win. */
void flow_tighten(struct flow *flow);

#endif
