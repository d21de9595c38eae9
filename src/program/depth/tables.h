/* Calls through pointers whose targets the image shows: constant arrays, the lists of constructors,
   and virtual tables. */
#ifndef NIOS_GPROF_DEPTH_TABLES_H
#define NIOS_GPROF_DEPTH_TABLES_H

#include "src/program/depth/call_graph.h"

/* `is_root` is per function: the hardware or a kernel calls it, and no code does by a pointer. */
void add_calls_through_tables(struct call_graph *graph, const bool *is_root);

#endif
