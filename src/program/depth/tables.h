/* Calls through pointers whose targets the image shows: constant arrays and virtual tables. */
#ifndef NIOS_GPROF_DEPTH_TABLES_H
#define NIOS_GPROF_DEPTH_TABLES_H

#include "src/program/depth/call_graph.h"

/* `is_explained` is per function: it is known who calls it through the address that is taken. This
   adds the virtual functions. */
void add_calls_through_tables(struct call_graph *graph, bool *is_explained);

#endif
