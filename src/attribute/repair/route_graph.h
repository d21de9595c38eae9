/* The routes by which the calls from one caller address can have reached their callees.

   A stop is a function on such a route. A hop enters a stop: by the call that began the chain, or
   by a tail call from another stop. */
#ifndef NIOS_GPROF_ROUTE_GRAPH_H
#define NIOS_GPROF_ROUTE_GRAPH_H

#include "nios-gprof/attribute/arcs.h"
#include "src/attribute/repair/sites.h"
#include "src/attribute/repair/tail_calls.h"

#define CHAIN_START NO_INDEX

struct bounds {
    uint64_t least, most;
};

struct stop {
    uint32_t function;
    uint32_t rank;               /* for its arcs */
    uint32_t last_in;            /* its newest incoming hop; the rest follow `hop.previous_in` */
    uint32_t first_out, end_out; /* its direct tail calls, among the hops */
    uint32_t first_hop;          /* the call that most simply leads here, or NO_INDEX */
    bool has_pointer_jump;
    bool passes_all_on; /* every entry leaves by a hop */
    struct bounds entries;
    struct bounds in, out; /* sums over its hops, kept by route_graph_tighten */
    uint64_t unassigned;   /* entries that are still to be given a caller */
};

struct hop {
    uint32_t from, to; /* stops; `from` may be CHAIN_START */
    struct bounds taken;
    uint64_t address;
    uint32_t caller;
    uint32_t previous_in;
    uint8_t kind; /* enum arc_kind */
    bool through_pointer;
};

struct route_graph {
    ARRAY(struct stop) stops; /* the group's callees first */
    ARRAY(struct hop) hops;   /* those from CHAIN_START first, but for unseen ones */
    uint32_t callee_count;
    uint64_t total_calls;
    bool too_large;       /* to follow every route, so nothing follows from their absence */
    bool has_unseen_hops; /* some callee came by a way that the code does not show */

    struct tail_call_index tail_calls;
    bool counts_complete;
    uint32_t *stop_of;     /* per function, or NO_INDEX */
    bool *pointer_targets; /* per function; NULL until a group needs it */
};

/* `recorded` says of each function whether it is some record's callee. */
void route_graph_init(struct route_graph *graph, const struct image *image,
                      struct call_index *calls, const bool *recorded, bool counts_complete);
void route_graph_deinit(struct route_graph *graph);
/* Replaces the stops and hops with those of a group. */
void route_graph_build(struct route_graph *graph, const struct record_group *group);

/* route_counts.c: narrows how often each hop was taken. A stop is entered as often as its incoming
   hops were taken, and each entry leaves by at most one hop. Only those two rules are used, so the
   bounds hold for every way in which the counts could have come about. Where the counts contradict
   the graph, the upper bounds win. */
void route_graph_tighten(struct route_graph *graph);

/* route_pointers.c: narrows further, by closing the hops that no pointer can have taken. False if
   the counts then contradict the graph, which must be built again. */
bool route_graph_rule_out_pointers(struct route_graph *graph);

#endif
