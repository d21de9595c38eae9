/* The tail-call repair.

   mcount records a tail-called function under the call that began the chain, so the records of one
   caller address list every instrumented function along it, each with its count. The tail calls in
   the code give the routes between them; flow.h gives what the counts prove about those routes.
   Where they leave open whether a pointer or a tail call led to a function, pointer_targets.h may
   rule the pointer out. What is not proved stays with the function that made the first call. */
#ifndef NIOS_GPROF_ROUTES_H
#define NIOS_GPROF_ROUTES_H

#include "nios-gprof/attribute/arcs.h"
#include "src/attribute/repair/flow.h"
#include "src/attribute/repair/sites.h"

/* The records that share a caller address. */
struct record_group {
    const struct recorded_arc *records;
    const uint32_t *callees;
    size_t count;
    uint32_t first_index; /* in the profile */
    const struct site *sites;
    size_t site_count;
};

/* Parallel to the flow's nodes. */
struct stop {
    uint32_t function;
    uint32_t rank;
    uint32_t last_in;            /* its newest incoming edge; the rest follow `hop.previous_in` */
    uint32_t first_out, end_out; /* its direct tail calls */
    uint32_t first_hop;          /* the edge from outside that leads here, or NO_INDEX */
    uint32_t mark;
    uint64_t pointer_jump; /* the address of a tail call through a pointer */
    bool has_pointer_jump;
    uint64_t owed; /* entries that are still to be given a caller */
};

/* Parallel to the flow's edges. */
struct hop {
    uint64_t address;
    uint32_t caller;
    uint32_t previous_in;
    uint8_t kind; /* enum arc_kind */
    bool through_pointer;
};

struct router {
    const struct image *image;
    struct call_index *calls;
    const bool *recorded; /* per function: it is some record's callee */
    bool counts_complete;
    uint32_t *stop_of;     /* per function, or NO_INDEX */
    bool *pointer_targets; /* per function; NULL until a group needs it */

    struct flow flow;
    ARRAY(struct stop) stops; /* the group's callees first */
    ARRAY(struct hop) hops;
    ARRAY(uint32_t) queue;
    uint32_t callee_count, last_mark;
    uint64_t total_calls;
    bool too_large; /* to follow every route, so nothing may be concluded from their absence */
    bool has_unseen_hops;

    ARRAY(struct site_arc) arcs; /* the last answer */
};

void router_init(struct router *router, const struct image *image, struct call_index *calls,
                 const bool *recorded, bool counts_complete);
void router_deinit(struct router *router);

/* route_graph.c: builds the stops and hops of a group. */
void router_map(struct router *router, const struct record_group *group);
/* route_pointers.c: tightens the flow further, by closing the hops that no pointer can have taken.
   False if the counts then contradict it, which leaves the flow useless. */
bool router_rule_out_pointers(struct router *router);
/* routes.c: fills `arcs`. Each callee of the group keeps its count. */
void router_route(struct router *router, const struct record_group *group);

#endif
