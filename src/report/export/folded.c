/* Estimated stacks, one a line with its samples, for speedscope and flamegraph.pl. */
#include "nios-gprof/report/report.h"
#include "nios-gprof/view/stacks.h"

static void put_stack(struct output *output, const struct stack_tree *tree, uint32_t node)
{
    uint32_t frames[STACK_MAX_DEPTH];
    for (size_t depth = stack_tree_frames(tree, node, frames); depth-- > 0;) {
        put_string(output, tree->labels[frames[depth]]);
        put_char(output, depth > 0 ? ';' : ' ');
    }
    put_uint(output, tree->nodes.items[node].ticks, 0);
    put_char(output, '\n');
}

static struct error *write_folded(struct report_context *context, struct output *output)
{
    struct ledger ledger;
    struct stack_tree tree;
    ledger_init(&ledger, context->graph, false);
    stack_tree_init(&tree, &ledger);

    /* The format has no way to quote its separator. */
    for (uint32_t frame = 0; frame < tree.frame_count; frame++)
        for (char *at = tree.labels[frame]; (at = strchr(at, ';'));)
            *at = ':';
    for (uint32_t node = 0; node < tree.nodes.count; node++)
        if (tree.nodes.items[node].ticks > 0)
            put_stack(output, &tree, node);

    stack_tree_deinit(&tree);
    ledger_deinit(&ledger);
    return NULL;
}

const struct report report_folded = {.name = "folded",
                                     .extensions = "folded collapsed",
                                     .needs = NEEDS_GRAPH,
                                     .write = write_folded};
