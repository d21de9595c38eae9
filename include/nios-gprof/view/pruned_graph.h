/* The part of a call graph that is worth drawing. */
#ifndef NIOS_GPROF_PRUNED_GRAPH_H
#define NIOS_GPROF_PRUNED_GRAPH_H

#include "nios-gprof/view/function_table.h"

struct graph_limits {
    double threshold; /* the least time that passes through a function, in percent */
    size_t rows, arcs;
};

struct pruned_graph {
    bool *kept;                     /* per row of the table */
    ARRAY(uint32_t) rows;           /* those kept, by cycle, with the others last */
    ARRAY(const struct arc *) arcs; /* between them, heaviest first */
    size_t arcs_left_out;           /* of the table's */
};

void pruned_graph_init(struct pruned_graph *pruned, const struct function_table *table,
                       const struct graph_limits *limits);
void pruned_graph_deinit(struct pruned_graph *pruned);

#endif
