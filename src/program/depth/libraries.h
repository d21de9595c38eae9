/* What is known of the C libraries' own calls, which their users could not be expected to list. */
#ifndef NIOS_GPROF_DEPTH_LIBRARIES_H
#define NIOS_GPROF_DEPTH_LIBRARIES_H

#include "src/program/depth/call_graph.h"

/* Marks the targets that it adds in `is_explained`, which is per function. */
void add_library_calls(struct call_graph *graph, bool *is_explained);

#endif
