/* Arc records do not say in which context a call was made. A function that nothing calls belongs to
   the contexts that it was seen in, and any other to those of its callers, by their calls. */
#include "src/view/graph/steps.h"

#include "nios-gprof/base/text.h"

#include <math.h>

/* A handler that serves several interrupts has their numbers after its name. */
static bool is_named_after(const struct context *context, const char *handler)
{
    return context->kind == CONTEXT_INTERRUPT && text_starts_with(context->name, handler) &&
           strchr(" ", context->name[strlen(handler)]);
}

static double share_of_root(const struct graph *graph, uint32_t function, bool is_handler)
{
    const struct costs *costs = graph->costs;
    const char *name = image_name(costs->image, function);
    if (is_named_after(&costs->contexts.items[graph->context], name))
        return 1;
    for (size_t i = 0; i < costs->contexts.count; i++)
        is_handler |= is_named_after(&costs->contexts.items[i], name);
    size_t count;
    const struct span *spans = costs_spans(costs, function, &count);
    double ticks = 0;
    for (size_t i = 0; i < count; i++)
        ticks += spans[i].ticks;
    if (ticks > 0)
        return graph->nodes[function].ticks / ticks;
    return !is_handler && costs->contexts.items[graph->context].kind != CONTEXT_INTERRUPT;
}

/* Of functions that are entered together: a cycle, or one alone. */
static double share_of_group(const struct graph *graph, const double *shares,
                             const uint32_t *functions, uint32_t count)
{
    double calls = 0, own_calls = 0, as_root = 0;
    bool is_handler = false;
    for (const uint32_t *function = functions; function < functions + count; function++) {
        for (uint32_t in = graph->first_in[*function]; in < graph->first_in[*function + 1]; in++) {
            const struct arc *arc = &graph->arcs[graph->arcs_in[in]];
            if (arc->caller == graph->costs->image->interrupt) {
                is_handler = true;
            } else if (graph_group(graph, arc->caller) != graph_group(graph, *function)) {
                calls += (double)arc->count;
                own_calls += (double)arc->count * shares[arc->caller];
            }
        }
    }
    if (calls > 0 && !is_handler)
        return own_calls / calls;
    for (uint32_t i = 0; i < count; i++)
        as_root = MAX(as_root, share_of_root(graph, functions[i], is_handler));
    return as_root;
}

void graph_keep_calls_of_context(struct graph *graph)
{
    double *shares = NEW_ZEROED(double, graph->function_count);
    for (uint32_t end = graph->function_count, count; end > 0; end -= count) {
        uint32_t cycle = graph->nodes[graph->bottom_up[end - 1]].cycle;
        count = cycle == NO_INDEX ? 1 : graph_member_count(graph, cycle);
        const uint32_t *functions = graph->bottom_up + end - count;
        double share = share_of_group(graph, shares, functions, count);
        for (uint32_t i = 0; i < count; i++) {
            shares[functions[i]] = share;
            graph->nodes[functions[i]].calls = 0;
        }
    }
    shares[graph->costs->image->interrupt] =
        graph->costs->contexts.items[graph->context].kind == CONTEXT_INTERRUPT;
    for (struct arc *arc = graph->arcs; arc < graph->arcs + graph->arc_count; arc++) {
        if (shares[arc->caller] < 1)
            arc->count = (uint64_t)ceil((double)arc->count * shares[arc->caller]);
        graph->nodes[arc->callee].calls += arc->caller != arc->callee ? arc->count : 0;
    }
    free(shares);
}
