/* The steps of graph_init, in order. */
#ifndef NIOS_GPROF_GRAPH_PRIVATE_H
#define NIOS_GPROF_GRAPH_PRIVATE_H

#include "nios-gprof/view/graph.h"

/* Sets `bottom_up`, the cycles and their members, and each node's cycle. */
void graph_find_cycles(struct graph *graph);
/* Sets the tallies, and from them every time and the cycles' calls. */
void graph_propagate(struct graph *graph);

#endif
