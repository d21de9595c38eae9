/* The call graph without loops, for unfolding into stacks. Its vertices are the graph's nodes, and
   after them the source of all time. */
#ifndef NIOS_GPROF_TIME_GRAPH_H
#define NIOS_GPROF_TIME_GRAPH_H

#include "nios-gprof/view/stacks.h"

struct time_edge {
    uint64_t key;
    uint64_t site; /* the busiest of those that the grouping does not tell apart, or NO_ADDRESS */
    double share;  /* of the time of `to` */
    uint32_t from, to;
};

struct time_graph {
    uint32_t vertex_count, source;
    double *time;              /* per vertex: its own and its share of all below it */
    ARRAY(uint32_t) bottom_up; /* the vertices that have time, each after those that it leads to */
    /* Those from v are edges.items[first[v] .. first[v + 1]), heaviest first; all carry time. */
    ARRAY(struct time_edge) edges;
    uint32_t *first;
};

/* `self` has the time of each function that is to be unfolded. */
void time_graph_init(struct time_graph *times, const struct graph *graph, const double *self,
                     enum grouping grouping);
void time_graph_deinit(struct time_graph *times);

#endif
