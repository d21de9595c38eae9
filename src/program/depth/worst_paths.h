/* The deepest path from each function. */
#ifndef NIOS_GPROF_DEPTH_WORST_PATHS_H
#define NIOS_GPROF_DEPTH_WORST_PATHS_H

#include "src/program/depth/call_graph.h"

/* Each function comes with its own frame, and with whether that has a bound. This adds what it
   calls, and a gap for each recursive call. */
void find_worst_paths(struct stack_usage *usage);

#endif
