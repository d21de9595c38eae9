/* Idle time: that of a kernel's idle task, of sleep, and of stacks that hold a kernel's idle
   function or one that --idle names. The rest is busy. */
#ifndef NIOS_GPROF_IDLE_H
#define NIOS_GPROF_IDLE_H

#include "nios-gprof/view/stacks.h"

/* By its name alone, wherever it is called from. */
bool function_is_idle(const struct graph *graph, uint32_t function);

/* Whether a part of a function may be idle: one that --idle names as inlined, or a kernel's loop.
 */
bool idle_needs_addresses(const struct image *image, const struct selection *selection);

/* Sets `idle` in the nodes and the leaves. */
void stacks_mark_idle(struct stacks *stacks, const struct graph *graph);

#endif
