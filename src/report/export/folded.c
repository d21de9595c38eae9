/* Stacks, one a line with its samples, for speedscope and flamegraph.pl. */
#include "nios-gprof/base/text.h"
#include "nios-gprof/report/report.h"
#include "nios-gprof/view/call_tree.h"

/* Per frame. The format has no way to quote its separator. */
static char **frame_labels(const struct call_tree *tree)
{
    char **labels =
        memory_resize(row_labels_create(tree->table), tree->frames.count, sizeof *labels);
    for (size_t i = 0; i < tree->frames.count; i++) {
        if (i >= tree->table->row_count)
            labels[i] = text_copy(frame_name(tree, &tree->frames.items[i]));
        for (char *at = labels[i]; (at = strchr(at, ';'));)
            *at = ':';
    }
    return labels;
}

static uint64_t *whole_ticks(const struct call_tree *tree)
{
    struct time_part *parts = NEW_ARRAY(struct time_part, tree->nodes.count);
    for (size_t i = 0; i < tree->nodes.count; i++)
        parts[i] = (struct time_part){tree->nodes.items[i].self, tree->nodes.items[i].function};
    uint64_t *ticks = row_amounts_by_part(tree->table, parts, tree->nodes.count, 1);
    free(parts);
    return ticks;
}

static struct error *write_folded(struct report_context *context, struct output *output)
{
    struct function_table table;
    struct call_tree tree;
    function_table_init(&table, context->graph, 0);
    call_tree_init(&tree, &table, context->options->no_inline ? BY_FUNCTION : BY_INLINE);
    char **labels = frame_labels(&tree);
    uint64_t *ticks = whole_ticks(&tree);

    ARRAY(uint32_t) frames = {0};
    for (uint32_t leaf = 0; leaf < tree.nodes.count; leaf++) {
        if (ticks[leaf] == 0)
            continue;
        for (uint32_t node = leaf; node != TREE_ROOT; node = tree.nodes.items[node].parent)
            *ARRAY_PUSH(&frames) = tree.nodes.items[node].frame;
        while (frames.count > 0) {
            put_string(output, labels[frames.items[--frames.count]]);
            put_char(output, frames.count > 0 ? ';' : ' ');
        }
        put_uint(output, ticks[leaf], 0);
        put_char(output, '\n');
    }

    free(frames.items);
    free(ticks);
    row_labels_destroy(labels, tree.frames.count);
    call_tree_deinit(&tree);
    function_table_deinit(&table);
    return NULL;
}

const struct report report_folded = {.name = "folded",
                                     .extensions = "folded collapsed",
                                     .needs = NEEDS_GRAPH | NEEDS_ADDRESSES,
                                     .write = write_folded};
