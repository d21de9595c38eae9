#include "nios-gprof/view/load.h"

#include "nios-gprof/view/trees.h"

#include <string.h>

static int compare_contexts(const void *first, const void *second)
{
    const struct context_load *a = first, *b = second;
    int order = COMPARE(b->busy, a->busy);
    order = order ? order : COMPARE(b->ticks, a->ticks);
    return order ? order : strcmp(a->context->label, b->context->label);
}

static void sum_contexts(struct load *load, const struct call_tree *tree)
{
    const struct graph *graph = tree->table->graph;
    const struct costs *costs = graph->costs;
    struct context_load *sums = load->by_context =
        NEW_ZEROED(struct context_load, costs->contexts.count);
    for (size_t i = TREE_ROOT + 1; i < tree->nodes.count; i++) {
        const struct tree_node *node = &tree->nodes.items[i];
        if (node->self > 0 && !graph->nodes[node->function].overhead) {
            sums[node->context].ticks += node->self;
            sums[node->context].busy += busy_ticks(node->self, node->idle);
            load->idle += node->idle;
        }
    }
    load->busy = busy_ticks(graph->total, load->idle);
    ARRAY_RESERVE(&load->contexts, costs->contexts.count);
    for (size_t i = 0; i < costs->contexts.count; i++) {
        sums[i].context = &costs->contexts.items[i];
        if (sums[i].ticks > 0)
            *ARRAY_PUSH(&load->contexts) = sums[i];
    }
    qsort(load->contexts.items, load->contexts.count, sizeof *sums, compare_contexts);
}

static void sum_idle_totals(struct load *load, const struct call_tree *tree)
{
    for (size_t i = tree->nodes.count; i-- > 0;) {
        load->idle_below[i] += tree->nodes.items[i].idle;
        if (i != TREE_ROOT)
            load->idle_below[tree->nodes.items[i].parent] += load->idle_below[i];
    }
    uint32_t *outermost =
        OUTERMOST_WITH(tree->nodes.items, tree->nodes.count, frame, tree->frames.count);
    for (size_t i = TREE_ROOT + 1; i < tree->nodes.count; i++)
        if (outermost[i] == i)
            load->idle_totals[tree->nodes.items[i].frame] += load->idle_below[i];
    free(outermost);
}

void load_init(struct load *load, const struct call_tree *tree)
{
    *load = (struct load){.idle_below = NEW_ZEROED(double, tree->nodes.count),
                          .idle_totals = NEW_ZEROED(double, tree->frames.count)};
    sum_contexts(load, tree);
    if (load->idle > 0)
        sum_idle_totals(load, tree);
}

void load_deinit(struct load *load)
{
    free(load->by_context);
    free(load->contexts.items);
    free(load->idle_below);
    free(load->idle_totals);
}
