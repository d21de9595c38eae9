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
    unsigned pointer_bytes;
    /* Starts far above what real code needs. Further calls stay unknown, which bounds the work. */
    size_t work_left;
};

/* With the direct calls. */
void call_graph_init(struct call_graph *graph, const struct image *image, struct call_index *calls);
void call_graph_deinit(struct call_graph *graph);
/* Both are false once `work_left` has run out. */
bool call_graph_add_target(struct call_graph *graph, const struct pointer_call *call,
                           uint32_t callee);
bool call_graph_add_stored_targets(struct call_graph *graph, const struct pointer_call *call,
                                   uint64_t start, uint64_t end);
/* Needed after adding edges. */
void call_graph_index(struct call_graph *graph);
/* Extends the set, which is per function, to all that it can reach. */
void call_graph_reach(const struct call_graph *graph, bool *set);
/* A code pointer as the program starts, or 0. */
uint64_t call_graph_word_at(const struct call_graph *graph, uint64_t address);
/* The function that a code pointer leads to, or NO_INDEX. */
uint32_t call_graph_pointee(const struct call_graph *graph, uint64_t pointer);

#endif
