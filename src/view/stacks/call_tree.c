#include "nios-gprof/view/call_tree.h"

#include "nios-gprof/view/trees.h"

/* The frames of one address, outermost first. */
struct chain {
    uint64_t address;
    uint32_t function, first, count;
};

struct tree_builder {
    struct call_tree *tree;
    enum grouping grouping;
    struct index_table node_index, frame_index, chain_index;
    ARRAY(struct chain) chains;
    ARRAY(uint32_t) chain_frames;
    struct source_frames found;
};

static uint32_t frame_index(struct tree_builder *builder, struct frame frame)
{
    struct call_tree *tree = builder->tree;
    uint64_t owner = frame.inlined ? frame.inlined->index : frame.function;
    uint64_t place = (uint64_t)(frame.file ? frame.file->index : NO_INDEX) << 32 | frame.line;
    struct index_probe probe =
        index_table_probe(&builder->frame_index, hash_pair(owner << 32 | frame.number, place));
    for (uint32_t i; (i = index_probe_next(&probe)) != NO_INDEX;) {
        const struct frame *known = &tree->frames.items[i];
        if (known->kind == frame.kind && known->function == frame.function &&
            known->inlined == frame.inlined && known->file == frame.file &&
            known->line == frame.line && known->number == frame.number)
            return i;
    }
    index_probe_add(&probe, tree->frames.count);
    *ARRAY_PUSH(&tree->frames) = frame;
    return tree->frames.count - 1;
}

static uint32_t frame_of_source(struct tree_builder *builder, const struct source_frame *source)
{
    const struct inlined_function *inlined = source->inlined;
    if (builder->grouping == BY_FILE)
        return frame_index(builder, (struct frame){FRAME_FILE, NO_INDEX, .file = source->file});
    if (builder->grouping == BY_LINE)
        return frame_index(builder,
                           (struct frame){FRAME_LINE, inlined ? NO_INDEX : source->function,
                                          inlined, source->file, .line = source->line});
    uint32_t function = inlined ? inlined->function : source->function;
    uint32_t row = function == NO_INDEX ? NO_INDEX : builder->tree->table->row_of[function];
    return row != NO_INDEX
               ? row
               : frame_index(builder, (struct frame){FRAME_INLINED, NO_INDEX, .inlined = inlined});
}

static const struct chain *chain_at(struct tree_builder *builder, uint32_t function,
                                    uint64_t address)
{
    struct index_probe probe =
        index_table_probe(&builder->chain_index, hash_pair(address, function));
    for (uint32_t i; (i = index_probe_next(&probe)) != NO_INDEX;)
        if (builder->chains.items[i].address == address &&
            builder->chains.items[i].function == function)
            return &builder->chains.items[i];
    index_probe_add(&probe, builder->chains.count);

    stack_frames_at(builder->tree->table->image, function, address, &builder->found);
    struct chain chain = {address, function, builder->chain_frames.count, builder->found.count};
    for (size_t i = chain.count; i-- > 0;) {
        uint32_t frame = frame_of_source(builder, &builder->found.items[i]);
        *ARRAY_PUSH(&builder->chain_frames) = frame;
    }
    struct chain *added = ARRAY_PUSH(&builder->chains);
    *added = chain;
    return added;
}

static uint32_t child(struct tree_builder *builder, uint32_t parent, uint32_t frame,
                      uint32_t context, uint32_t function)
{
    struct call_tree *tree = builder->tree;
    struct index_probe probe = index_table_probe(&builder->node_index, hash_pair(parent, frame));
    for (uint32_t i; (i = index_probe_next(&probe)) != NO_INDEX;)
        if (tree->nodes.items[i].parent == parent && tree->nodes.items[i].frame == frame)
            return i;
    index_probe_add(&probe, tree->nodes.count);
    *ARRAY_PUSH(&tree->nodes) = (struct tree_node){
        .parent = parent, .frame = frame, .context = context, .function = function};
    return tree->nodes.count - 1;
}

static uint32_t labelled_child(struct tree_builder *builder, uint32_t parent,
                               const struct stack_node *node)
{
    const struct graph *graph = builder->tree->table->graph;
    struct frame frame = {FRAME_OTHER_PATHS, .function = NO_INDEX};
    if (node->parent == NO_INDEX)
        frame = (struct frame){FRAME_CONTEXT, NO_INDEX, .number = node->context};
    else if (node->function != OTHER_PATHS)
        frame =
            (struct frame){FRAME_CYCLE, NO_INDEX, .number = node->function - graph->function_count};
    uint32_t index = frame_index(builder, frame);
    if (!builder->tree->frames.items[index].label)
        builder->tree->frames.items[index].label = stack_node_label(graph, node);
    return child(builder, parent, index, node->context, NO_INDEX);
}

/* Follows the frames that a stack node has at an address, from the tree node of its caller. */
static uint32_t descend(struct tree_builder *builder, uint32_t from, const struct stack_node *node,
                        uint64_t address)
{
    const struct function_table *table = builder->tree->table;
    if (node->parent == NO_INDEX)
        return table->costs->contexts.count > 1 || builder->grouping == BY_TASK
                   ? labelled_child(builder, from, node)
                   : from;
    if (builder->grouping == BY_TASK)
        return from;
    if (node->function >= table->graph->function_count)
        return labelled_child(builder, from, node);
    if (builder->grouping == BY_FUNCTION ||
        (builder->grouping == BY_INLINE && address == NO_ADDRESS))
        return child(builder, from, table->row_of[node->function], node->context, node->function);
    const struct chain *chain = chain_at(builder, node->function, address);
    for (uint32_t i = 0; i < chain->count; i++)
        from = child(builder, from, builder->chain_frames.items[chain->first + i], node->context,
                     node->function);
    return from;
}

static void add_self(struct tree_builder *builder, uint32_t from, const struct stack_node *node,
                     struct stack_leaf leaf, double idle)
{
    struct call_tree *tree = builder->tree;
    const struct graph_node *function = &tree->table->graph->nodes[node->function];
    uint32_t index = descend(builder, from, node, leaf.address);
    tree->nodes.items[index].self += leaf.ticks;
    tree->nodes.items[index].idle += idle;
    struct frame *frame = &tree->frames.items[tree->nodes.items[index].frame];
    frame->self += leaf.ticks;
    frame->idle += idle;
    frame->samples += leaf.ticks * (function->samples / function->ticks);
    frame->split |= leaf.split;
}

static void add_stacks(struct tree_builder *builder, const struct stacks *stacks)
{
    struct call_tree *tree = builder->tree;
    const struct stack_node *nodes = stacks->nodes.items;
    uint32_t *callers = NEW_ARRAY(uint32_t, stacks->nodes.count);
    for (size_t i = 0; i < stacks->nodes.count; i++) {
        const struct stack_node *node = &nodes[i];
        uint32_t parent = node->parent;
        callers[i] = parent == NO_INDEX
                         ? TREE_ROOT
                         : descend(builder, callers[parent], &nodes[parent], node->site);
        if (node->calls > 0 &&
            (builder->grouping == BY_FUNCTION || builder->grouping == BY_INLINE)) {
            uint32_t entered = descend(builder, callers[i], node, NO_ADDRESS);
            tree->nodes.items[entered].calls += node->calls;
        }
        if (node->self > 0 && !grouping_needs_addresses(builder->grouping))
            add_self(builder, callers[i], node,
                     (struct stack_leaf){.address = NO_ADDRESS, .ticks = node->self}, node->idle);
        if (parent != NO_INDEX && nodes[parent].function == OTHER_PATHS)
            tree->elided_ticks += node->self;
    }
    for (size_t i = 0; grouping_needs_addresses(builder->grouping) && i < stacks->leaves.count;
         i++) {
        const struct stack_leaf *leaf = &stacks->leaves.items[i];
        add_self(builder, callers[leaf->node], &nodes[leaf->node], *leaf,
                 leaf->idle ? leaf->ticks : 0);
    }
    free(callers);
}

/* An estimated function starts from the graph's total, as <other paths> hides some of its nodes. */
static void add_up_totals(struct call_tree *tree, enum grouping grouping)
{
    struct tree_node *nodes = tree->nodes.items;
    bool from_graph =
        grouping == BY_FUNCTION || (grouping == BY_INLINE && !tree->table->costs->measured);
    for (uint32_t row = 0; from_graph && row < tree->table->row_count; row++)
        tree->frames.items[row].total = node_total(tree->table->rows[row].node);
    uint32_t *outermost = OUTERMOST_WITH(nodes, tree->nodes.count, frame, tree->frames.count);
    for (size_t i = tree->nodes.count; i-- > TREE_ROOT + 1;) {
        struct frame *frame = &tree->frames.items[nodes[i].frame];
        nodes[i].total += nodes[i].self;
        nodes[nodes[i].parent].total += nodes[i].total;
        if (outermost[i] == i &&
            !(from_graph && frame->kind == FRAME_FUNCTION && frame->function == nodes[i].function))
            frame->total += nodes[i].total;
    }
    free(outermost);
}

void call_tree_init(struct call_tree *tree, const struct function_table *table,
                    enum grouping grouping)
{
    *tree = (struct call_tree){.table = table};
    *ARRAY_PUSH(&tree->nodes) =
        (struct tree_node){.parent = NO_INDEX, .frame = NO_INDEX, .function = NO_INDEX};
    for (uint32_t row = 0; row < table->row_count; row++)
        *ARRAY_PUSH(&tree->frames) =
            (struct frame){FRAME_FUNCTION, .function = table->rows[row].function};

    struct stacks stacks;
    struct tree_builder builder = {.tree = tree, .grouping = grouping};
    stacks_init(&stacks, table, grouping);
    add_stacks(&builder, &stacks);
    stacks_deinit(&stacks);
    index_table_deinit(&builder.node_index);
    index_table_deinit(&builder.frame_index);
    index_table_deinit(&builder.chain_index);
    free(builder.chains.items);
    free(builder.chain_frames.items);
    free(builder.found.items);
    add_up_totals(tree, grouping);
}

void call_tree_deinit(struct call_tree *tree)
{
    for (size_t i = 0; i < tree->frames.count; i++)
        free(tree->frames.items[i].label);
    free(tree->frames.items);
    free(tree->nodes.items);
}

const char *frame_name(const struct call_tree *tree, const struct frame *frame)
{
    const struct image *image = tree->table->image;
    if (frame->kind == FRAME_FILE)
        return frame->file ? frame->file->name : image_name(image, image->unknown);
    return frame->label     ? frame->label
           : frame->inlined ? frame->inlined->name
                            : image_name(image, frame->function);
}
