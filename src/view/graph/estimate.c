/* Without stacks, time flows up the arcs in proportion to their calls. A cycle acts as one
   function.

   Any order of adding would do, but rounding decides between entries whose times are all but equal,
   and this one ranks them as GNU gprof does. */
#include "src/view/graph/steps.h"

#include <math.h>
#include <string.h>

static bool is_within_group(const struct graph *graph, const struct arc *arc)
{
    return graph->nodes[arc->caller].component == graph->nodes[arc->callee].component;
}

static void count_cycle_calls(struct graph *graph)
{
    for (const struct arc *arc = graph->arcs; arc < graph->arcs + graph->arc_count; arc++) {
        struct graph_node *cycle = &graph->nodes[graph_group(graph, arc->callee)];
        if (graph->nodes[arc->callee].cycle != NO_INDEX && arc->caller != arc->callee)
            *(is_within_group(graph, arc) ? &cycle->self_calls : &cycle->calls) += arc->count;
    }
}

static double *parts_by_calls(const struct graph *graph)
{
    double *parts = NEW_ZEROED(double, graph->arc_count);
    for (size_t i = 0; i < graph->arc_count; i++) {
        const struct arc *arc = &graph->arcs[i];
        if (arc->count > 0 && !is_within_group(graph, arc))
            parts[i] =
                (double)arc->count / (double)graph->nodes[graph_group(graph, arc->callee)].calls;
    }
    return parts;
}

/* `whole` has each node's times as if its own share were all. */
static void gather_from_callees(struct graph *graph, const double *parts, struct arc_time *whole,
                                uint32_t function)
{
    struct graph_node *node = &graph->nodes[function];
    uint32_t group = graph_group(graph, function);
    for (uint32_t out = graph->first_out[function + 1]; out-- > graph->first_out[function];) {
        uint32_t arc = graph->arcs_out[out], callee = graph->arcs[arc].callee;
        double part = graph->nodes[callee].share > 0 ? parts[arc] : 0;
        const struct arc_time *source = &whole[graph_group(graph, callee)];
        double self = source->self * part, children = source->children * part;
        graph->arc_times[arc] = (struct arc_time){self * node->share, children * node->share};
        whole[function].children += self + children;
        node->children += node->share * (self + children);
        if (group != function) {
            whole[group].children += self + children;
            graph->nodes[group].children += node->share * (self + children);
        }
    }
}

/* With `indices`, corrects the parts into each cycle as soon as its members' times are known. */
static void pass_time_up(struct graph *graph, double *parts, uint32_t *indices)
{
    size_t node_count = (size_t)graph->function_count + graph->cycle_count;
    struct arc_time *whole = NEW_ZEROED(struct arc_time, node_count);
    for (size_t i = 0; i < node_count; i++) {
        struct graph_node *node = &graph->nodes[i];
        node->children = 0;
        whole[i].self = node->overhead || node->share == 0 ? 0 : node->self;
    }
    memset(graph->arc_times, 0, graph->arc_count * sizeof *graph->arc_times);
    for (uint32_t i = 0; i < graph->first_member[graph->cycle_count]; i++)
        whole[graph_group(graph, graph->members[i])].self += whole[graph->members[i]].self;

    for (uint32_t i = 0; i < graph->function_count; i++) {
        const struct graph_node *node = &graph->nodes[graph->bottom_up[i]];
        if (node->share > 0)
            gather_from_callees(graph, parts, whole, graph->bottom_up[i]);
        if (indices && node->cycle != NO_INDEX &&
            (i + 1 == graph->function_count ||
             graph->nodes[graph->bottom_up[i + 1]].cycle != node->cycle))
            share_cycle_by_walk(graph, node->cycle, whole, indices, parts);
    }
    free(whole);
}

/* A share that is a sum of parts misses 1 by their rounding. */
static void apply_shares(struct graph *graph)
{
    for (uint32_t function = 0; function < graph->function_count; function++) {
        struct graph_node *node = &graph->nodes[function];
        if (fabs(node->share - 1) > 1e-9)
            node->self *= node->share;
        if (node->cycle != NO_INDEX && !node->overhead)
            graph->nodes[graph_group(graph, function)].self += node->self;
    }
}

void graph_time_sites(struct graph *graph, const struct arc *all_calls)
{
    for (size_t i = 0; i < graph->costs->sites.count; i++) {
        const struct arc *calls = &graph->costs->sites.items[i].arc;
        uint32_t arc = find_arc(graph, calls->caller, calls->callee);
        if (arc == NO_INDEX || calls->count == 0)
            continue;
        double part = (double)calls->count / (double)all_calls[arc].count;
        graph->site_times[i] = (struct arc_time){graph->arc_times[arc].self * part,
                                                 graph->arc_times[arc].children * part};
    }
}

void graph_estimate(struct graph *graph)
{
    count_cycle_calls(graph);
    double *parts = parts_by_calls(graph);
    if (!graph->as_recorded && graph->cycle_count > 0) {
        uint32_t *indices = NEW_ARRAY(uint32_t, graph->function_count);
        pass_time_up(graph, parts, indices);
        free(indices);
    }
    graph_pass_symspecs_down(graph, parts);
    pass_time_up(graph, parts, NULL);
    free(parts);
    apply_shares(graph);
}
