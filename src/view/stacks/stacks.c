#include "nios-gprof/base/text.h"
#include "nios-gprof/view/idle.h"
#include "src/view/stacks/estimates.h"

static void estimate_context(struct stacks *stacks, const struct function_table *table,
                             uint32_t context, enum grouping grouping)
{
    const struct costs *costs = table->costs;
    const struct graph *graph = table->graph;
    struct graph part;
    if (graph_is_estimated_by_context(graph)) {
        graph_init_context(&part, graph, context);
        graph = &part;
    }
    double *self = NEW_ZEROED(double, graph->function_count);
    for (const struct function_row *row = table->rows; row < table->rows + table->row_count;
         row++) {
        size_t count;
        const struct span *spans = costs_spans(costs, row->function, &count);
        double ticks = 0;
        for (size_t i = 0; i < count; i++)
            ticks += spans[i].context == context ? spans[i].ticks : 0;
        const struct graph_node *node = &graph->nodes[row->function];
        self[row->function] = ticks > 0 ? node->self * (ticks / node->ticks) : 0;
    }
    uint32_t root = stacks->nodes.count;
    unfold_stacks(stacks, graph, context, self, grouping);
    if (grouping_needs_addresses(grouping))
        spread_over_code(stacks, costs, root, grouping);
    free(self);
    if (graph == &part)
        graph_deinit(&part);
}

static void copy_measured(struct stacks *stacks, const struct graph *graph, bool with_leaves)
{
    const struct stacks *all = &graph->costs->stacks;
    ARRAY_RESERVE(&stacks->nodes, all->nodes.count);
    stacks->nodes.count = all->nodes.count;
    memcpy(stacks->nodes.items, graph->stack_nodes, all->nodes.count * sizeof *all->nodes.items);
    ARRAY_RESERVE(&stacks->leaves, with_leaves ? all->leaves.count : 0);
    for (size_t i = 0; with_leaves && i < all->leaves.count; i++)
        *ARRAY_PUSH(&stacks->leaves) = all->leaves.items[i];
}

/* An interrupt's root says all that <interrupt> would. */
static bool is_hidden(const struct function_table *table, const struct stack_node *node)
{
    if (node->parent != NO_INDEX && node->function == table->image->interrupt && node->self == 0 &&
        table->costs->contexts.items[node->context].kind == CONTEXT_INTERRUPT)
        return true;
    return node->parent != NO_INDEX && node->function < table->graph->function_count &&
           table->row_of[node->function] == NO_INDEX;
}

/* Leaves them with nothing in them or below them. */
static void bypass_hidden(struct stacks *stacks, const struct function_table *table)
{
    struct stack_node *nodes = stacks->nodes.items;
    for (struct stack_node *node = nodes; node < nodes + stacks->nodes.count; node++) {
        if (is_hidden(table, node))
            node->self = node->idle = 0;
        if (node->parent != NO_INDEX && is_hidden(table, &nodes[node->parent])) {
            node->site = nodes[node->parent].site;
            node->parent = nodes[node->parent].parent;
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < stacks->leaves.count; i++)
        if (nodes[stacks->leaves.items[i].node].self > 0)
            stacks->leaves.items[kept++] = stacks->leaves.items[i];
    stacks->leaves.count = kept;
}

/* Keeps only the nodes that have time, in them or below them. */
static void drop_empty(struct stacks *stacks)
{
    struct stack_node *nodes = stacks->nodes.items;
    uint32_t *new_indices = NEW_ZEROED(uint32_t, stacks->nodes.count), kept = 0;
    for (size_t i = stacks->nodes.count; i-- > 0;) {
        new_indices[i] |= nodes[i].self > 0;
        if (nodes[i].parent != NO_INDEX)
            new_indices[nodes[i].parent] |= new_indices[i];
    }
    for (size_t i = 0; i < stacks->nodes.count; i++) {
        if (!new_indices[i])
            continue;
        if (nodes[i].parent != NO_INDEX)
            nodes[i].parent = new_indices[nodes[i].parent];
        nodes[new_indices[i] = kept++] = nodes[i];
    }
    stacks->nodes.count = kept;
    for (size_t i = 0; i < stacks->leaves.count; i++)
        stacks->leaves.items[i].node = new_indices[stacks->leaves.items[i].node];
    free(new_indices);
}

void stacks_init(struct stacks *stacks, const struct function_table *table, enum grouping grouping)
{
    const struct costs *costs = table->costs;
    *stacks = (struct stacks){0};
    if (!grouping_needs_addresses(grouping) && costs->has_addresses &&
        idle_needs_addresses(costs->image, table->graph->selection))
        grouping = BY_INLINE;
    if (costs->measured)
        copy_measured(stacks, table->graph, grouping_needs_addresses(grouping));
    for (uint32_t context = 0; !costs->measured && context < costs->contexts.count; context++)
        if (costs->contexts.items[context].selected)
            estimate_context(stacks, table, context, grouping);
    stacks_mark_idle(stacks, table->graph);
    bypass_hidden(stacks, table);
    drop_empty(stacks);
}

void stacks_deinit(struct stacks *stacks)
{
    free(stacks->nodes.items);
    free(stacks->leaves.items);
}

char *stack_node_label(const struct graph *graph, const struct stack_node *node)
{
    if (node->parent == NO_INDEX)
        return text_copy(graph->costs->contexts.items[node->context].label);
    return node->function == OTHER_PATHS
               ? text_copy("<other paths>")
               : text_format("<cycle %u>", node->function - graph->function_count + 1);
}

void stack_frames_at(const struct image *image, uint32_t function, uint64_t address,
                     struct source_frames *frames)
{
    if (address != NO_ADDRESS && image->functions[function].extent != NO_INDEX) {
        image_frames_at(image, address, frames);
        if (frames->items[0].function == function && (frames->items[0].file || frames->count > 1))
            return;
    }
    struct source_line source;
    frames->count = 0;
    *ARRAY_PUSH(frames) = (struct source_frame){
        .function = function,
        .file = image_function_source(image, function, &source) ? source.file : NULL};
}

uint64_t frames_key(const struct source_frames *frames, enum grouping grouping)
{
    uint64_t key = 0;
    for (const struct source_frame *frame = frames->items; frame < frames->items + frames->count;
         frame++) {
        uint64_t file = grouping != BY_INLINE && frame->file ? frame->file->index + 1 : 0;
        key = key * 1000003 + hash_pair(frame->inlined ? frame->inlined->index + 1 : 0,
                                        file << 32 | (grouping == BY_LINE ? frame->line : 0));
    }
    return key;
}
