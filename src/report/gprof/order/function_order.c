/* A suggested order of the functions for the linker: shared hot ones, chains, and the unused. */
#include "src/report/gprof/order/placement.h"
#include "src/report/gprof/ranking.h"
#include "src/report/gprof/style.h"

/* A function with many busy callers cannot be beside them all, so the few with the most go
   together. The figures are GNU gprof's. */
#define BUSY_SHARE 0.9
enum { MIN_BUSY_CALLERS = 6, CALLED_PER_HUB = 80 };

static void add_links(struct placement *placement, const struct graph *graph)
{
    ARRAY_RESERVE(&placement->links, graph->arc_count);
    for (size_t i = 0; i < graph->arc_count; i++) {
        const struct arc *arc = &graph->arcs[graph->arcs_out[i]];
        if (arc->caller != arc->callee)
            *ARRAY_PUSH(&placement->links) = (struct link){arc->count, arc->caller, arc->callee};
    }
    placement_sort_links(placement);
}

static void add_hubs(struct placement *placement, size_t called_count)
{
    struct ranked *functions = NEW_ARRAY(struct ranked, placement->count);
    for (uint32_t i = 0; i < placement->count; i++)
        functions[i] = (struct ranked){.key = UINT64_MAX, .item = i};
    size_t busy_count = placement_links_within(placement, BUSY_SHARE);
    for (size_t i = 0; i < busy_count; i++)
        functions[placement->links.items[i].callee].key--;
    SORT_BY(functions, placement->count, key);
    for (size_t i = 0; i < called_count / CALLED_PER_HUB && ~functions[i].key >= MIN_BUSY_CALLERS;
         i++)
        placement_add(placement, functions[i].item);
    free(functions);
}

static bool is_linked_in(const struct report_context *context, uint32_t function)
{
    return !(context->image->functions[function].flags & (FUNCTION_IMPORT | FUNCTION_PSEUDO));
}

static struct error *write_function_order(struct report_context *context, struct output *output)
{
    const struct graph *graph = context->graph;
    struct placement placement;
    placement_init(&placement, graph->function_count);
    add_links(&placement, graph);
    size_t called_count = 0;
    for (uint32_t node = 0; node < graph->function_count; node++) {
        placement.taken[node] = graph->nodes[node].calls == 0 || !is_linked_in(context, node);
        called_count += !placement.taken[node];
    }
    add_hubs(&placement, called_count);
    placement_add_chains(&placement);
    for (uint32_t node = 0; node < graph->function_count; node++)
        placement_add(&placement, node);
    for (uint32_t node = 0; node < graph->function_count; node++)
        if (graph->nodes[node].calls == 0 && is_linked_in(context, node))
            *ARRAY_PUSH(&placement.order) = node;

    for (size_t i = 0; i < placement.order.count; i++) {
        put_printable(output, context->image->functions[placement.order.items[i]].symbol);
        put_char(output, '\n');
    }
    placement_deinit(&placement);
    return NULL;
}

const struct report report_function_order = {
    .name = "function-order", .needs = NEEDS_GRAPH, .write = write_function_order};
