/* Where stacks begin, and how much room the image gives them. */
#ifndef NIOS_GPROF_DEPTH_ROOTS_H
#define NIOS_GPROF_DEPTH_ROOTS_H

#include "src/program/depth/call_graph.h"

/* Adds the entry, the tasks and the handlers, and marks them in `is_root`, which is per function.
 */
void add_roots(struct stack_usage *usage, bool *is_root);
/* Once the graph is complete. */
void add_callback_roots(struct stack_usage *usage, const bool *is_root);

#endif
