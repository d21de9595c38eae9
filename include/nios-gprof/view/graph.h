/* The call graph with its cycles found and time propagated from callees to callers. A gmon file has
   no stacks, so a callee's time is shared among its callers by call count: an estimate. */
#ifndef NIOS_GPROF_GRAPH_H
#define NIOS_GPROF_GRAPH_H

#include "nios-gprof/attribute/analysis.h"
#include "nios-gprof/view/selection.h"

/* Times are in the analysis's unit, less what the flat and the time symspecs leave out. The time
   of the profiler's own routines is not passed to their callers. */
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

/* What propagation works on. It counts in ticks of the analysis's rate, which are whole numbers
   as a rule, so that equal times compare equal. */
struct graph_tally {
    double self, children;
    double share;            /* the part of them that -n and -N count; otherwise 1 */
    double counted_children; /* `children` by that share */
    uint64_t calls;          /* that share them; a cycle's come from outside it */
    uint32_t group;          /* the tally that callers draw on: its cycle's, or this one */
    bool listed;             /* by the graph symspecs */
};

struct graph {
    const struct analysis *analysis;
    const struct selection *selection;
    struct graph_node *nodes; /* one per function of the image */
    uint32_t node_count;
    struct graph_cycle *cycles; /* cycle i is printed as <cycle i+1> */
    uint32_t cycle_count;

    /* The analysis's arcs, as far as graph_keeps_arc. Node n's calls are
       arcs[first_out[n] .. first_out[n + 1]); the arcs into it are those whose indices stand in
       arcs_in[first_in[n] .. first_in[n + 1]). */
    const struct arc *arcs;
    size_t arc_count;
    uint32_t *first_out, *first_in, *arcs_in;
    /* Every node, callees before their callers, with the members of a cycle side by side. */
    uint32_t *bottom_up;

    uint32_t *arcs_out;          /* like `arcs_in`, with each node's calls in order of rank */
    struct graph_tally *tallies; /* of the nodes, then of the cycles */
    double counted_ticks;        /* of all nodes, by their shares */
    uint32_t *cycle_members;
    struct arc *filtered_arcs; /* `arcs`, if they are not the analysis's */
};

/* The graph borrows the analysis and the selection. */
void graph_init(struct graph *graph, const struct analysis *analysis,
                const struct selection *selection);
void graph_deinit(struct graph *graph);

static inline bool graph_has_arcs(const struct graph *graph, uint32_t node)
{
    return graph->first_in[node] < graph->first_in[node + 1] ||
           graph->first_out[node] < graph->first_out[node + 1];
}

/* False for an arc that -k discards, and for one of the profiler's that was only seen in the code:
   those would tie unrelated functions into a cycle through mcount. */
bool graph_keeps_arc(const struct graph *graph, const struct arc *arc);

/* The callee's own and inherited time (its whole cycle's, if it is in one) that an arc carries to
   the caller; nothing within a cycle or from a function to itself. */
struct arc_time {
    double self, children;
};
struct arc_time graph_arc_time(const struct graph *graph, const struct arc *arc);
/* The same in ticks. */
struct arc_time graph_arc_ticks(const struct graph *graph, const struct arc *arc);

/* Ticks for some samples and their time, which differ only where profiles of several rates met. */
double graph_ticks(const struct analysis *analysis, double samples, double time);

#endif
