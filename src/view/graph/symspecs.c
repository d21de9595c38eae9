/* The graph and the time symspecs hold for what a function calls, too. Functions that reach each
   other take them as one. */
#include "src/view/graph/steps.h"

/* The filters, as bits, for which -e or -E has cut a function off. */
typedef uint8_t cuts;

/* What a component gets from its callers outside it. */
struct from_callers {
    double share;
    bool listed, has_caller;
    cuts common_cuts;
};

static void meet_callers(const struct graph *graph, const double *parts, const cuts *cut,
                         uint32_t function, struct from_callers *from)
{
    for (uint32_t in = graph->first_in[function + 1]; in-- > graph->first_in[function];) {
        uint32_t arc = graph->arcs_in[in];
        const struct graph_node *caller = &graph->nodes[graph->arcs[arc].caller];
        if (caller->component == graph->nodes[function].component)
            continue;
        cuts callers_cuts = cut[graph->arcs[arc].caller];
        from->common_cuts = from->has_caller ? from->common_cuts & callers_cuts : callers_cuts;
        from->has_caller = true;
        from->listed |= caller->listed;
        from->share += parts ? caller->share * parts[arc] : 0;
    }
}

/* Whether a filter keeps a function, given whether it keeps any of its callers. */
static bool keeps(const struct selection *selection, enum filter filter, uint32_t function,
                  bool keeps_caller, cuts *cut)
{
    unsigned marks = selection_marks(selection, filter, function), bit = 1U << filter;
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

void graph_pass_symspecs_down(struct graph *graph, const double *parts)
{
    const struct selection *selection = graph->selection;
    cuts *cut = NEW_ZEROED(cuts, graph->function_count);
    for (uint32_t end = graph->function_count, first; end > 0; end = first) {
        const struct graph_node *last = &graph->nodes[graph->bottom_up[end - 1]];
        for (first = end - 1;
             first > 0 && graph->nodes[graph->bottom_up[first - 1]].component == last->component;)
            first--;
        const uint32_t *functions = last->cycle == NO_INDEX
                                        ? &graph->bottom_up[first]
                                        : &graph->members[graph->first_member[last->cycle]];
        struct from_callers from = {0};
        for (uint32_t i = 0; i < end - first; i++)
            meet_callers(graph, parts, cut, functions[i], &from);

        struct graph_node *group = &graph->nodes[graph_group(graph, *functions)];
        group->share = from.share;
        group->listed = from.listed;
        for (const uint32_t *function = functions; function < functions + (end - first);
             function++) {
            struct graph_node *node = &graph->nodes[*function];
            cut[*function] = from.common_cuts;
            node->listed = keeps(selection, FILTER_GRAPH, *function, from.listed, &cut[*function]);
            bool timed = keeps(selection, FILTER_TIME, *function, from.share > 0, &cut[*function]);
            node->share = !timed ? 0 : from.share > 0 ? from.share : 1;
        }
    }
    free(cut);
}
