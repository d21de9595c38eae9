/* The calls that count towards the stack, each with the depth at which it is made. */
#ifndef NIOS_GPROF_DEPTH_CALL_GRAPH_H
#define NIOS_GPROF_DEPTH_CALL_GRAPH_H

#include "nios-gprof/program/depth.h"
#include "nios-gprof/program/frames.h"

struct call_edge {
    uint64_t address;
    uint32_t caller, callee, depth;
    bool is_tail;
};

struct pointer_call {
    const struct static_call *call;
    uint32_t caller, depth;
    bool is_settled; /* all its targets are among the edges */
};

struct call_graph {
    const struct image *image;
    struct call_index *calls;
    struct frame_index *frames;
    ARRAY(struct call_edge) edges;            /* by caller, once indexed */
    ARRAY(struct pointer_call) pointer_calls; /* by caller */
    /* Per function. The first two have one more entry, which ends the last function's. */
    uint32_t *first_edge, *first_pointer_call;
    bool *is_taken; /* its address is */
};

/* With the direct calls. */
void call_graph_init(struct call_graph *graph, const struct image *image, struct call_index *calls);
void call_graph_deinit(struct call_graph *graph);
void call_graph_add_target(struct call_graph *graph, const struct pointer_call *call,
                           uint32_t callee);
/* Needed after adding edges. */
void call_graph_index(struct call_graph *graph);
/* Extends the set, which is per function, to all that it can reach. */
void call_graph_reach(const struct call_graph *graph, bool *set);
/* The function that a code pointer leads to, or NO_INDEX. */
uint32_t call_graph_pointee(const struct call_graph *graph, uint64_t pointer);

#endif
