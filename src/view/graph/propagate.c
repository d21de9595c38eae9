/* Symspecs flow down the graph, then time flows up it. A cycle acts as one function.

   Rounding decides the order of entries whose times are all but equal, so each sum takes its terms
   in the order that gives GNU gprof's result: last caller first, last call first. */
#include "src/view/graph/graph_private.h"

#include "nios-gprof/view/look_ahead.h"

#include <math.h>

double graph_ticks(const struct analysis *analysis, double samples, double time)
{
    double ticks = time * analysis->rate;
    return fabs(ticks - samples) <= 1e-9 * samples ? samples : ticks;
}

static bool is_profiler(const struct graph *graph, uint32_t node)
{
    return graph->analysis->image->functions[node].flags & FUNCTION_PROFILER;
}

static void start_tallies(struct graph *graph)
{
    const struct selection *selection = graph->selection;
    const struct analysis *analysis = graph->analysis;
    graph->tallies = NEW_ZEROED(struct graph_tally, (size_t)graph->node_count + graph->cycle_count);
    for (uint32_t node = 0; node < graph->node_count; node++) {
        struct graph_tally *tally = &graph->tallies[node];
        uint32_t cycle = graph->nodes[node].cycle;
        tally->group = cycle == NO_INDEX ? node : graph->node_count + cycle;
        tally->calls = graph->nodes[node].calls;
        if (is_profiler(graph, node) ? selection_marks(selection, FILTER_FLAT, node) & MARK_INCLUDED
                                     : selection_has(selection, FILTER_FLAT, node))
            tally->self = graph_ticks(analysis, analysis->samples[node], analysis->time[node]);
    }
}

static void count_cycle_calls(struct graph *graph)
{
    for (uint32_t node = 0; node < graph->node_count; node++) {
        uint32_t index = graph->nodes[node].cycle;
        if (index == NO_INDEX)
            continue;
        struct graph_cycle *cycle = &graph->cycles[index];
        cycle->calls += graph->nodes[node].calls;
        for (uint32_t out = graph->first_out[node]; out < graph->first_out[node + 1]; out++) {
            const struct arc *arc = &graph->arcs[out];
            bool internal = arc->callee != node && graph->nodes[arc->callee].cycle == index;
            cycle->internal_calls += internal * arc->count;
        }
    }
    for (uint32_t index = 0; index < graph->cycle_count; index++) {
        struct graph_cycle *cycle = &graph->cycles[index];
        uint32_t group = graph->node_count + index;
        cycle->calls -= cycle->internal_calls;
        graph->tallies[group] = (struct graph_tally){.calls = cycle->calls, .group = group};
    }
}

/* The filters, as bits, for which -e or -E has cut a function off. */
typedef uint8_t cuts;

/* What a function or a cycle gets from its callers outside it. */
struct heritage {
    double share;
    bool listed, has_caller;
    cuts common_cuts;
};

static void inherit(const struct graph *graph, const cuts *cut, uint32_t node,
                    struct heritage *heritage)
{
    uint32_t group = graph->tallies[node].group;
    uint64_t calls = graph->tallies[group].calls;
    for (uint32_t in = graph->first_in[node + 1]; in-- > graph->first_in[node];) {
        const struct arc *arc = &graph->arcs[graph->arcs_in[in]];
        const struct graph_tally *caller = &graph->tallies[arc->caller];
        if (caller->group == group)
            continue;
        heritage->has_caller = true;
        heritage->listed |= caller->listed;
        heritage->common_cuts &= cut[arc->caller];
        if (calls > 0)
            heritage->share += caller->share * ((double)arc->count / (double)calls);
    }
}

static void inherit_as_cycle(const struct graph *graph, const cuts *cut,
                             const struct graph_cycle *cycle, struct heritage *heritage)
{
    for (uint32_t i = 0; i < cycle->member_count; i++) {
        look_ahead(graph, &cycle->members[i], cycle->member_count - 1 - i, 1, TO_CALLERS, NULL,
                   NULL);
        inherit(graph, cut, cycle->members[i], heritage);
    }
}

static struct heritage heritage_of(const struct graph *graph, const cuts *cut, uint32_t node)
{
    struct heritage heritage = {.common_cuts = UINT8_MAX};
    uint32_t cycle = graph->nodes[node].cycle;
    if (cycle == NO_INDEX)
        inherit(graph, cut, node, &heritage);
    else
        inherit_as_cycle(graph, cut, &graph->cycles[cycle], &heritage);
    if (!heritage.has_caller)
        heritage.common_cuts = 0;
    return heritage;
}

/* Whether a filter keeps a function, given whether it keeps any of its callers. */
static bool keeps(const struct selection *selection, enum filter filter, uint32_t node,
                  bool keeps_caller, cuts *cut)
{
    unsigned marks = selection_marks(selection, filter, node), bit = 1U << filter;
    if (marks & MARK_INCLUDED) {
        *cut &= ~bit;
        return true;
    }
    if (marks & MARK_WITH_CALLEES)
        *cut |= bit;
    if (marks & MARK_EXCLUDED || *cut & bit)
        return false;
    return keeps_caller || !selection_is_narrowed(selection, filter);
}

static void pass_symspecs_down(struct graph *graph)
{
    const struct selection *selection = graph->selection;
    cuts *cut = NEW_ZEROED(cuts, graph->node_count);
    struct heritage heritage = {0};
    uint32_t group = NO_INDEX;
    for (uint32_t i = graph->node_count; i-- > 0;) {
        uint32_t node = graph->bottom_up[i];
        struct graph_tally *tally = &graph->tallies[node];
        if (tally->group != group) {
            look_ahead(graph, &graph->bottom_up[i], i, -1, TO_CALLERS, NULL, NULL);
            group = tally->group;
            heritage = heritage_of(graph, cut, node);
            graph->tallies[group].share = heritage.share;
            graph->tallies[group].listed = heritage.listed;
        }
        cut[node] = heritage.common_cuts;
        tally->listed = keeps(selection, FILTER_GRAPH, node, heritage.listed, &cut[node]);
        bool timed = keeps(selection, FILTER_TIME, node, heritage.share > 0, &cut[node]);
        tally->share = !timed ? 0 : heritage.share > 0 ? heritage.share : 1;
        graph->counted_ticks += tally->self * tally->share;
    }
    free(cut);
}

/* What an arc would carry if all of its caller's time were counted. */
static struct arc_time carried_ticks(const struct graph *graph, const struct arc *arc)
{
    const struct graph_tally *callee = &graph->tallies[arc->callee];
    const struct graph_tally *source = &graph->tallies[callee->group];
    if (graph->tallies[arc->caller].group == callee->group || callee->share == 0 ||
        source->calls == 0)
        return (struct arc_time){0, 0};
    double part = (double)arc->count / (double)source->calls;
    return (struct arc_time){source->self * part, source->children * part};
}

struct arc_time graph_arc_ticks(const struct graph *graph, const struct arc *arc)
{
    struct arc_time ticks = carried_ticks(graph, arc);
    double share = graph->tallies[arc->caller].share;
    return (struct arc_time){ticks.self * share, ticks.children * share};
}

struct arc_time graph_arc_time(const struct graph *graph, const struct arc *arc)
{
    struct arc_time ticks = graph_arc_ticks(graph, arc);
    double rate = graph->analysis->rate;
    return (struct arc_time){ticks.self / rate, ticks.children / rate};
}

static void gather_from_callees(struct graph *graph, uint32_t node)
{
    struct graph_tally *tally = &graph->tallies[node], *group = &graph->tallies[tally->group];
    for (uint32_t out = graph->first_out[node + 1]; out-- > graph->first_out[node];) {
        struct arc_time ticks = carried_ticks(graph, &graph->arcs[graph->arcs_out[out]]);
        double carried = ticks.self + ticks.children, counted = tally->share * carried;
        tally->children += carried;
        tally->counted_children += counted;
        if (group != tally) {
            group->children += carried;
            group->counted_children += counted;
        }
    }
}

static void pass_time_up(struct graph *graph)
{
    for (uint32_t i = 0; i < graph->cycle_count; i++) {
        const struct graph_cycle *cycle = &graph->cycles[i];
        for (uint32_t member = 0; member < cycle->member_count; member++) {
            const struct graph_tally *tally = &graph->tallies[cycle->members[member]];
            if (tally->share > 0)
                graph->tallies[tally->group].self += tally->self;
        }
    }
    for (uint32_t i = 0; i < graph->node_count; i++) {
        look_ahead(graph, &graph->bottom_up[i], graph->node_count - 1 - i, 1, TO_CALLEES, NULL,
                   NULL);
        if (graph->tallies[graph->bottom_up[i]].share > 0)
            gather_from_callees(graph, graph->bottom_up[i]);
    }
}

static void convert_to_time(struct graph *graph)
{
    const struct selection *selection = graph->selection;
    const struct analysis *analysis = graph->analysis;
    for (uint32_t index = 0; index < graph->node_count; index++) {
        struct graph_node *node = &graph->nodes[index];
        const struct graph_tally *tally = &graph->tallies[index];
        bool in_flat = selection_has(selection, FILTER_FLAT, index);
        node->self_time = in_flat ? analysis->time[index] * tally->share : 0;
        node->child_time = tally->counted_children / analysis->rate;
        node->shown = in_flat && tally->listed;
        if (node->cycle != NO_INDEX) {
            graph->cycles[node->cycle].self_time += node->self_time;
            graph->cycles[node->cycle].child_time += node->child_time;
        }
    }
}

void graph_propagate(struct graph *graph)
{
    start_tallies(graph);
    count_cycle_calls(graph);
    pass_symspecs_down(graph);
    pass_time_up(graph);
    convert_to_time(graph);
}
