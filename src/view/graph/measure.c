/* Times from measured stacks. */
#include "src/view/graph/steps.h"

#include "nios-gprof/base/sort.h"
#include "nios-gprof/view/trees.h"

/* -n counts a stack from the function that it names, and -N stops counting there. */
static bool is_timed(const struct selection *selection, uint32_t function, bool caller_is_timed)
{
    unsigned marks = selection_marks(selection, FILTER_TIME, function);
    return marks & MARK_INCLUDED || (caller_is_timed && !(marks & MARK_EXCLUDED));
}

/* Returns, per node, the arc by which its parent has its time, or NO_INDEX. */
static uint32_t *filter_stacks(struct graph *graph)
{
    const struct stacks *stacks = &graph->costs->stacks;
    struct stack_node *nodes = NEW_ARRAY(struct stack_node, stacks->nodes.count);
    uint32_t *arcs = NEW_ARRAY(uint32_t, stacks->nodes.count);
    uint32_t *roots = NEW_ARRAY(uint32_t, graph->costs->contexts.count);
    bool *timed = NEW_ARRAY(bool, stacks->nodes.count);
    for (size_t i = 0; i < stacks->nodes.count; i++) {
        struct stack_node *node = &nodes[i];
        *node = stacks->nodes.items[i];
        arcs[i] = NO_INDEX;
        if (node->parent == NO_INDEX) {
            roots[node->context] = i;
            timed[i] = !selection_is_narrowed(graph->selection, FILTER_TIME);
            continue;
        }
        const struct graph_node *function = &graph->nodes[node->function];
        uint32_t caller = nodes[node->parent].function;
        timed[i] = is_timed(graph->selection, node->function, timed[node->parent]);
        if (!timed[i] || function->self == 0)
            node->self = 0;
        if (caller != NO_INDEX && timed[node->parent] && !function->overhead)
            arcs[i] = find_arc(graph, caller, node->function);
        if (arcs[i] == NO_INDEX) {
            node->parent = roots[node->context];
            node->site = NO_ADDRESS;
        }
    }
    free(roots);
    free(timed);
    graph->stack_nodes = nodes;
    return arcs;
}

/* The site at or before a node's address, or NULL if there are no sites. */
static struct arc_time *site_time(const struct graph *graph, uint32_t arc, uint64_t address)
{
    size_t count;
    const struct site_arc *sites = costs_sites(graph->costs, &graph->arcs[arc], &count);
    if (count == 0)
        return NULL;
    size_t after = address == NO_ADDRESS ? count : LOWER_BOUND(sites, count, address, address + 1);
    return &graph->site_times[sites - graph->costs->sites.items + MAX(after, 1) - 1];
}

static void add_time(struct arc_time *sum, struct arc_time time)
{
    if (sum)
        *sum = (struct arc_time){sum->self + time.self, sum->children + time.children};
}

void graph_measure(struct graph *graph)
{
    graph_pass_symspecs_down(graph, NULL);
    uint32_t *arcs = filter_stacks(graph);
    const struct stack_node *nodes = graph->stack_nodes;
    size_t count = graph->costs->stacks.nodes.count;
    uint32_t *outermost = OUTERMOST_WITH(nodes, count, function, graph->function_count);

    /* Per outermost node: its function's own time below it, and all the time below it. */
    double *selves = NEW_ZEROED(double, count), *totals = NEW_ZEROED(double, count);
    double *left_out = NEW_ZEROED(double, graph->function_count);
    for (size_t i = count; i-- > 0;) {
        const struct stack_node *node = &nodes[i];
        selves[outermost[i]] += node->self;
        totals[i] += node->self;
        if (node->parent != NO_INDEX && !graph->nodes[node->function].overhead)
            totals[node->parent] += totals[i];
        if (node->function == NO_INDEX)
            continue;
        left_out[node->function] += graph->costs->stacks.nodes.items[i].self - node->self;
        if (outermost[i] != i)
            continue;
        struct arc_time time = {selves[i], MAX(totals[i] - selves[i], 0)};
        graph->nodes[node->function].children += time.children;
        if (arcs[i] != NO_INDEX) {
            add_time(&graph->arc_times[arcs[i]], time);
            add_time(site_time(graph, arcs[i], node->site), time);
        }
    }
    for (uint32_t function = 0; function < graph->function_count; function++) {
        struct graph_node *node = &graph->nodes[function];
        node->share = 1;
        if (node->self > 0) {
            node->self = left_out[function] < node->ticks * (1 - 1e-12)
                             ? node->ticks - left_out[function]
                             : 0;
            node->share = node->self / node->ticks;
        }
    }
    free(left_out);
    free(selves);
    free(totals);
    free(outermost);
    free(arcs);
}
