/* The call graph: each function's own time, its callees' and the time that each arc carries, as far
   as the symspecs count them. Every report takes its times from here. All are in ticks.

   With measured stacks, a total is the time of the stacks that hold the function, and goes to the
   call that first entered it there. Without, a callee's time is shared among its callers by their
   calls, and a cycle is one callee. */
#ifndef NIOS_GPROF_GRAPH_H
#define NIOS_GPROF_GRAPH_H

#include "nios-gprof/attribute/costs.h"
#include "nios-gprof/view/selection.h"

/* A function or a cycle. */
struct graph_node {
    double samples, ticks; /* the sums of its spans, whatever the symspecs */
    double share;          /* of those, the part that -n and -N count */
    double self;           /* that part, or nothing if -p or -P leaves the function out */
    double children;       /* from callees outside its own cycle */
    uint64_t calls;        /* from other functions, or from outside the cycle */
    uint64_t self_calls;   /* from itself, or from one member to another */
    uint32_t cycle;        /* the one that it is a member of, or NO_INDEX */
    uint32_t component;    /* equal for functions that reach each other, even in measured stacks */
    bool listed;           /* by the graph symspecs */
    bool shown;            /* by the flat symspecs too */
    bool overhead; /* the profiler's own, and not asked for: in no caller's time nor in `total` */
};

/* What the callee spent itself, and in its own callees, for the calls of an arc or a site. */
struct arc_time {
    double self, children;
};

struct graph {
    const struct costs *costs;
    const struct selection *selection;
    struct graph_node *nodes; /* the image's functions, then the cycles */
    uint32_t function_count, cycle_count;
    uint32_t context; /* the only one that it holds, or NO_INDEX */
    bool as_recorded;
    double total;            /* of the functions' self times: 100% */
    double unfiltered_total; /* the same, whatever the symspecs */

    /* Cycle c is printed as <cycle c+1>, and has members[first_member[c] .. first_member[c + 1]).
     */
    uint32_t *members, *first_member;

    /* Those of the costs, but for those that -k discards. Function f's calls are
       arcs[first_out[f] .. first_out[f + 1]); the arcs into it are those whose indices stand in
       arcs_in[first_in[f] .. first_in[f + 1]). */
    struct arc *arcs;
    struct arc_time *arc_times;
    size_t arc_count;
    uint32_t *first_out, *first_in, *arcs_in;
    uint32_t *arcs_out; /* like `arcs_in`, with each function's calls in order of rank */
    /* Every function, callees before their callers, with those of a component side by side. */
    uint32_t *bottom_up;

    struct arc_time *site_times; /* per site of the costs */
    /* Per node of the measured stacks. One whose caller is not to have its time hangs from the
       root, and one that does not count has no self time. */
    struct stack_node *stack_nodes;
};

/* The graph borrows the costs and the selection. `as_recorded` shares a cycle's time among its
   callers by their calls alone, as GNU gprof does. */
void graph_init(struct graph *graph, const struct costs *costs, const struct selection *selection,
                bool as_recorded);
void graph_deinit(struct graph *graph);

/* An interrupt's time belongs to no other context, so without stacks each is estimated by itself.
 */
static inline bool graph_is_estimated_by_context(const struct graph *graph)
{
    return !graph->costs->measured && graph->costs->contexts.count > 1 && graph->arc_count > 0;
}

/* One context's part of such a graph: its times, with the same indices. */
void graph_init_context(struct graph *part, const struct graph *whole, uint32_t context);

/* The one percentage of every table. */
static inline double graph_percent(const struct graph *graph, double ticks)
{
    return graph->total > 0 ? 100 * ticks / graph->total : 0;
}

static inline double node_total(const struct graph_node *node)
{
    return node->self + node->children;
}

/* The sampling error of a function's self time. */
static inline double node_error(const struct graph *graph, const struct graph_node *node)
{
    return costs_error(graph->costs, node->self, node->samples);
}

/* The node that a function's callers draw on: its cycle, or itself. */
static inline uint32_t graph_group(const struct graph *graph, uint32_t function)
{
    uint32_t cycle = graph->nodes[function].cycle;
    return cycle == NO_INDEX ? function : graph->function_count + cycle;
}

static inline uint32_t graph_member_count(const struct graph *graph, uint32_t cycle)
{
    return graph->first_member[cycle + 1] - graph->first_member[cycle];
}

static inline bool graph_has_arcs(const struct graph *graph, uint32_t function)
{
    return graph->first_in[function] < graph->first_in[function + 1] ||
           graph->first_out[function] < graph->first_out[function + 1];
}

/* Whether the recording shows that a function ran: by a sample, a call or a stack. */
bool graph_saw_run(const struct graph *graph, uint32_t function);

/* All the time that one of `graph->arcs`, or one of the costs' sites, carries to the caller. */
static inline double graph_arc_total(const struct graph *graph, const struct arc *arc)
{
    const struct arc_time *time = &graph->arc_times[arc - graph->arcs];
    return time->self + time->children;
}

static inline double graph_site_total(const struct graph *graph, const struct site_arc *site)
{
    const struct arc_time *time = &graph->site_times[site - graph->costs->sites.items];
    return time->self + time->children;
}

#endif
