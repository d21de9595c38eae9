#include "src/view/summary/steps.h"

#include "nios-gprof/view/trees.h"

static struct step tree_step(const struct tree_walk *walk, uint32_t index)
{
    const struct tree_node *node = &walk->tree->nodes.items[index];
    return (struct step){node->frame,
                         index,
                         node->total,
                         node->self,
                         busy_ticks(node->total, walk->load->idle_below[index]),
                         node->calls};
}

static void walk_tree(const struct tree_walk *walk, const struct step *from, struct steps *steps)
{
    const struct tree_node *nodes = walk->tree->nodes.items;
    if (!walk->upwards) {
        for (uint32_t i = walk->first_child[from->node]; i != TREE_ROOT; i = walk->next_sibling[i])
            *ARRAY_PUSH(steps) = tree_step(walk, i);
    } else if (nodes[from->node].parent != TREE_ROOT) {
        struct step step = *from;
        step.node = nodes[from->node].parent;
        step.key = nodes[step.node].frame;
        *ARRAY_PUSH(steps) = step;
    }
}

static void add_graph_step(const struct tree_walk *walk, struct steps *steps, uint32_t node,
                           double total, double self)
{
    const struct function_table *table = walk->tree->table;
    uint32_t functions = table->graph->function_count;
    uint32_t key =
        node < functions ? table->row_of[node] : walk->tree->frames.count + node - functions;
    if (key != NO_INDEX)
        *ARRAY_PUSH(steps) = (struct step){key, node, total, self, total, 0};
}

/* `part` of the time that the function's arcs carry comes this way. */
static void follow_arcs(const struct tree_walk *walk, uint32_t function, const struct step *from,
                        double part, struct steps *steps)
{
    const struct graph *graph = walk->tree->table->graph;
    const uint32_t *first = walk->upwards ? graph->first_in : graph->first_out;
    for (uint32_t i = first[function]; i < first[function + 1]; i++) {
        const struct arc *arc = &graph->arcs[walk->upwards ? graph->arcs_in[i] : i];
        bool stays = graph_group(graph, arc->caller) == graph_group(graph, arc->callee);
        double total = part * graph_arc_total(graph, arc);
        if (walk->upwards && (from->node == function || !stays))
            add_graph_step(walk, steps, arc->caller, total,
                           total > 0 ? from->self * total / from->total : 0);
        else if (!walk->upwards && !stays && graph->nodes[arc->callee].cycle != NO_INDEX)
            add_graph_step(walk, steps, graph_group(graph, arc->callee), total, 0);
        else if (!walk->upwards)
            add_graph_step(walk, steps, arc->callee, total,
                           part * graph->arc_times[arc - graph->arcs].self);
    }
}

/* A cycle stands between its members and their callers. */
static void walk_graph(const struct tree_walk *walk, const struct step *from, struct steps *steps)
{
    const struct graph *graph = walk->tree->table->graph;
    const struct graph_node *node = &graph->nodes[from->node];
    double part = from->total > 0 ? from->total / node_total(node) : 0;
    if (from->node < graph->function_count) {
        bool via_cycle = walk->upwards && node->cycle != NO_INDEX;
        if (via_cycle)
            add_graph_step(walk, steps, graph_group(graph, from->node), from->total, from->self);
        follow_arcs(walk, from->node, from, via_cycle ? 0 : part, steps);
        return;
    }
    const uint32_t *first = &graph->first_member[from->node - graph->function_count];
    for (uint32_t i = first[0]; i < first[1]; i++) {
        const struct graph_node *member = &graph->nodes[graph->members[i]];
        if (walk->upwards)
            follow_arcs(walk, graph->members[i], from, part, steps);
        else
            add_graph_step(walk, steps, graph->members[i], part * node_total(member),
                           part * member->self);
    }
}

void walk_on(const struct tree_walk *walk, const struct step *from, struct steps *steps)
{
    (walk->in_graph ? walk_graph : walk_tree)(walk, from, steps);
}

uint32_t walk_function(const struct tree_walk *walk, const struct step *step)
{
    if (!walk->in_graph)
        return walk->tree->nodes.items[step->node].function;
    return step->node < walk->tree->table->graph->function_count ? step->node : NO_INDEX;
}

static bool is_named(const struct call_tree *tree, enum filter filter, const struct frame *frame)
{
    const struct selection *selection = tree->table->graph->selection;
    if (frame->kind == FRAME_INLINED)
        return selection_has_inlined(selection, filter, frame->inlined);
    return frame->kind == FRAME_FUNCTION && selection_has(selection, filter, frame->function);
}

/* Returns whether the tree is the place to go on in. */
static bool start_in_tree(const struct tree_walk *walk, enum filter filter, struct steps *steps)
{
    const struct call_tree *tree = walk->tree;
    uint32_t *outermost =
        OUTERMOST_WITH(tree->nodes.items, tree->nodes.count, frame, tree->frames.count);
    bool has_inlined = false;
    for (uint32_t i = TREE_ROOT + 1; i < tree->nodes.count; i++) {
        const struct tree_node *node = &tree->nodes.items[i];
        const struct frame *frame = &tree->frames.items[node->frame];
        if (outermost[i] == i && is_named(tree, filter, frame)) {
            *ARRAY_PUSH(steps) = tree_step(walk, i);
            has_inlined |= node_is_inlined(tree, node);
        }
    }
    free(outermost);
    return tree->table->costs->measured || has_inlined ||
           (!walk->upwards && steps->count > 0 && tree->elided_ticks == 0);
}

void tree_walk_init(struct tree_walk *walk, const struct call_tree *tree, const struct load *load,
                    enum filter filter, struct steps *steps)
{
    const struct function_table *table = tree->table;
    *walk = (struct tree_walk){tree, load, .upwards = filter == FILTER_CALLERS,
                               .first_child = NEW_ZEROED(uint32_t, tree->nodes.count),
                               .next_sibling = NEW_ARRAY(uint32_t, tree->nodes.count)};
    for (uint32_t i = TREE_ROOT + 1; i < tree->nodes.count; i++) {
        walk->next_sibling[i] = walk->first_child[tree->nodes.items[i].parent];
        walk->first_child[tree->nodes.items[i].parent] = i;
    }
    if (!walk->upwards && !selection_is_narrowed(table->graph->selection, filter)) {
        walk_tree(walk, &(struct step){.node = TREE_ROOT}, steps);
    } else if (!start_in_tree(walk, filter, steps)) {
        walk->in_graph = true;
        steps->count = 0;
        for (const struct function_row *row = table->rows; row < table->rows + table->row_count;
             row++)
            if (selection_has(table->graph->selection, filter, row->function))
                add_graph_step(walk, steps, row->function, node_total(row->node), row->node->self);
    }
}

void tree_walk_deinit(struct tree_walk *walk)
{
    free(walk->first_child);
    free(walk->next_sibling);
}
