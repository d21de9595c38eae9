/* Targets of calls through pointers that the user lists, or that a profile shows. */
#ifndef NIOS_GPROF_DEPTH_LISTED_CALLS_H
#define NIOS_GPROF_DEPTH_LISTED_CALLS_H

#include "src/program/depth/call_graph.h"

/* The file settles every pointer call of each function for which it lists one. */
MUST_CHECK struct error *add_listed_calls(struct call_graph *graph,
                                          const struct stack_inputs *inputs);
/* Adds those that went through a pointer and that the graph lacks, and notes them in `usage`. */
void add_seen_calls(struct call_graph *graph, const struct call_pair *seen, size_t count,
                    struct stack_usage *usage);

#endif
