/* The tail-call repair.

   mcount records a tail-called function under the call that began the chain, so the records of one
   caller address list every instrumented function along it, each with its count. The tail calls in
   the code give the routes between them, and the counts prove how often some were taken. Where
   they leave open whether a pointer or a tail call led to a function, pointer_targets.h may rule
   the pointer out. What is not proved stays with the function that made the first call. */
#ifndef NIOS_GPROF_ROUTES_H
#define NIOS_GPROF_ROUTES_H

#include "src/attribute/repair/route_graph.h"

/* Appends the arcs of a group. Each of its callees keeps its count. */
void route_group(struct route_graph *graph, const struct record_group *group,
                 struct site_arcs *arcs);

#endif
