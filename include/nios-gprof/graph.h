/* The call graph with its cycles found and time propagated from callees to callers. A gmon file has
   no stacks, so a callee's time is shared among its callers by call count: an estimate. */
#ifndef NIOS_GPROF_GRAPH_H
#define NIOS_GPROF_GRAPH_H

#include "nios-gprof/analysis.h"
#include "nios-gprof/selection.h"

/* Times are in the analysis's unit. */
struct graph_node {
    double self_time;
    double child_time;   /* from callees outside its own cycle */
    uint64_t calls;      /* from other functions */
    uint64_t self_calls; /* from itself */
    uint32_t cycle;      /* index into `cycles`, or NO_INDEX */
    bool shown;          /* the flat and the graph symspecs both let it through; for exports */
};

struct graph_cycle {
    double self_time, child_time;
    uint64_t calls, internal_calls;
    const uint32_t *members;
    uint32_t member_count;
};

struct graph {
    const struct analysis *analysis;
    struct graph_node *nodes; /* one per function of the image */
    uint32_t node_count;
    struct graph_cycle *cycles; /* cycle i is printed as <cycle i+1> */
    uint32_t cycle_count;

    /* The analysis's arcs, less those that -k discards. Node n's calls are
       arcs[first_out[n] .. first_out[n + 1]); the arcs into it are those whose indices stand in
       arcs_in[first_in[n] .. first_in[n + 1]). */
    const struct arc *arcs;
    size_t arc_count;
    uint32_t *first_out, *first_in, *arcs_in;
    /* Every node, callees before their callers, with the members of a cycle side by side. */
    uint32_t *bottom_up;
};

void graph_init(struct graph *graph, const struct analysis *analysis,
                const struct selection *selection);
void graph_deinit(struct graph *graph);

/* The callee's own and inherited time (its whole cycle's, if it is in one) that an arc carries to
   the caller; nothing within a cycle or from a function to itself. */
struct arc_time {
    double self, children;
};
struct arc_time graph_arc_time(const struct graph *graph, const struct arc *arc);

#endif
