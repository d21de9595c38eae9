#include "nios-gprof/view/stacks.h"

#include "nios-gprof/attribute/sampling.h"
#include "nios-gprof/base/text.h"
#include "src/view/time_flow.h"

/* Each sampled function may cost a whole stack, so the more there are, the shorter stacks get. */
enum { FRAME_BUDGET = 1 << 22, MIN_DEPTH = 8, ELISION_FRAMES = 2 };

struct path {
    double share; /* of its vertex's time */
    uint32_t parent, vertex, depth;
    uint32_t edges_followed; /* its vertex's heaviest */
};

struct unfolding {
    const struct ledger *ledger;
    struct time_flow flow;
    struct path *paths; /* parents first; they become the tree's first nodes */
    uint32_t path_count, depth_limit;
};

static uint32_t depth_limit(const struct ledger *ledger)
{
    uint32_t sampled = 0;
    while (sampled < ledger->row_count && ledger->rows[sampled].self_time > 0)
        sampled++;
    return MIN(MAX(FRAME_BUDGET / (sampled + 1), MIN_DEPTH), STACK_MAX_DEPTH - ELISION_FRAMES);
}

/* Lists the paths that carry more than `least_time`; false if they are too many. */
static bool list_paths(struct unfolding *unfolding, double least_time)
{
    const struct time_flow *flow = &unfolding->flow;
    unfolding->paths[STACK_ROOT] = (struct path){1, NO_INDEX, flow->source, 0, 0};
    unfolding->path_count = 1;
    for (uint32_t index = 0; index < unfolding->path_count; index++) {
        struct path *path = &unfolding->paths[index];
        if (path->depth == unfolding->depth_limit)
            break;
        for (uint32_t i = flow->first[path->vertex]; i < flow->first[path->vertex + 1]; i++) {
            const struct time_edge *edge = &flow->edges.items[i];
            double share = path->share * edge->share;
            if (share * flow->time[edge->to] <= least_time)
                break;
            if (unfolding->path_count == STACK_MAX_PATHS)
                return false;
            unfolding->paths[unfolding->path_count++] =
                (struct path){share, index, edge->to, path->depth + 1, 0};
            path->edges_followed++;
        }
    }
    return true;
}

static void list_heaviest_paths(struct unfolding *unfolding)
{
    double least_time = 0;
    while (!list_paths(unfolding, least_time))
        least_time = least_time > 0 ? least_time * 1.5 : unfolding->ledger->time * 0x1p-20;
}

/* Either may be NO_INDEX, for none. */
static uint32_t common_ancestor(const struct path *paths, uint32_t a, uint32_t b)
{
    if (a == NO_INDEX || b == NO_INDEX || a == STACK_ROOT || b == STACK_ROOT)
        return MIN(a, b);
    while (a != b) {
        if (a > b)
            a = paths[a].parent;
        else
            b = paths[b].parent;
    }
    return a;
}

/* Per vertex, the time that reaches it by paths that are not listed. */
struct leftover {
    double share;
    uint32_t anchor; /* the longest listed path that all of it took, or NO_INDEX */
};

static void merge_leftover(const struct path *paths, struct leftover *into, uint32_t anchor,
                           double share)
{
    into->anchor = common_ancestor(paths, into->anchor, anchor);
    into->share += share;
}

static struct leftover *new_leftovers(size_t count)
{
    struct leftover *leftovers = NEW_ARRAY(struct leftover, count);
    for (size_t i = 0; i < count; i++)
        leftovers[i] = (struct leftover){0, NO_INDEX};
    return leftovers;
}

static struct leftover *find_leftovers(const struct unfolding *unfolding)
{
    const struct time_flow *flow = &unfolding->flow;
    const struct path *paths = unfolding->paths;

    /* A path that skips an edge skips all lighter ones too, so it is noted at the first only. */
    struct leftover *skipping = new_leftovers(flow->edges.count);
    for (uint32_t i = 0; i < unfolding->path_count; i++) {
        uint32_t edge = flow->first[paths[i].vertex] + paths[i].edges_followed;
        if (edge < flow->first[paths[i].vertex + 1])
            merge_leftover(paths, &skipping[edge], i, paths[i].share);
    }

    struct leftover *leftovers = new_leftovers(flow->vertex_count);
    for (uint32_t i = 0; i < flow->top_down_count; i++) {
        uint32_t vertex = flow->top_down[i];
        struct leftover passing = leftovers[vertex];
        for (uint32_t j = flow->first[vertex]; j < flow->first[vertex + 1]; j++) {
            const struct time_edge *edge = &flow->edges.items[j];
            merge_leftover(paths, &passing, skipping[j].anchor, skipping[j].share);
            merge_leftover(paths, &leftovers[edge->to], passing.anchor,
                           passing.share * edge->share);
        }
    }
    free(skipping);
    return leftovers;
}

static uint32_t add_node(struct stack_tree *tree, uint32_t parent, uint32_t frame, double time)
{
    *ARRAY_PUSH(&tree->nodes) =
        (struct stack_node){.self_time = time, .parent = parent, .frame = frame};
    return tree->nodes.count - 1;
}

static void add_nodes(struct stack_tree *tree, const struct unfolding *unfolding)
{
    const struct ledger *ledger = unfolding->ledger;
    for (uint32_t i = 0; i < unfolding->path_count; i++) {
        const struct path *path = &unfolding->paths[i];
        double time = path->vertex < ledger->row_count ? ledger->rows[path->vertex].self_time : 0;
        add_node(tree, path->parent, path->vertex, path->share * time);
    }

    struct leftover *leftovers = find_leftovers(unfolding);
    uint32_t *elisions = NEW_ZEROED(uint32_t, unfolding->path_count); /* the node under each path */
    for (uint32_t row = 0; row < ledger->row_count; row++) {
        uint32_t anchor = leftovers[row].anchor;
        double time = leftovers[row].share * ledger->rows[row].self_time;
        if (time <= 0)
            continue;
        if (!elisions[anchor])
            elisions[anchor] = add_node(tree, anchor, ledger->row_count, 0);
        add_node(tree, elisions[anchor], row, time);
        tree->elided_time += time;
    }
    free(elisions);
    free(leftovers);
}

static void add_up_totals(struct stack_tree *tree)
{
    for (size_t i = tree->nodes.count; i-- > 0;) {
        struct stack_node *node = &tree->nodes.items[i];
        node->total_time += node->self_time;
        if (i != STACK_ROOT)
            tree->nodes.items[node->parent].total_time += node->total_time;
    }
}

static void index_leaves(struct stack_tree *tree, uint32_t row_count)
{
    const struct stack_node *nodes = tree->nodes.items;
    tree->leaves = NEW_ARRAY(uint32_t, tree->nodes.count);
    tree->first_leaf = NEW_ZEROED(uint32_t, row_count + 1);
    for (size_t i = 0; i < tree->nodes.count; i++)
        if (nodes[i].self_time > 0)
            tree->first_leaf[nodes[i].frame]++;
    for (uint32_t row = 0; row < row_count; row++)
        tree->first_leaf[row + 1] += tree->first_leaf[row];
    for (size_t i = tree->nodes.count; i-- > 0;)
        if (nodes[i].self_time > 0)
            tree->leaves[--tree->first_leaf[nodes[i].frame]] = i;
}

static void share_out_ticks(struct stack_tree *tree, const struct ledger *ledger)
{
    double *times = NEW_ARRAY(double, STACK_MAX_PATHS);
    uint64_t *ticks = NEW_ARRAY(uint64_t, STACK_MAX_PATHS);
    for (uint32_t row = 0; row < ledger->row_count; row++) {
        const uint32_t *leaves = &tree->leaves[tree->first_leaf[row]];
        uint32_t count = tree->first_leaf[row + 1] - tree->first_leaf[row];
        for (uint32_t i = 0; i < count; i++)
            times[i] = tree->nodes.items[leaves[i]].self_time;
        apportion(ledger->rows[row].ticks, times, count, ticks);
        for (uint32_t i = 0; i < count; i++)
            tree->nodes.items[leaves[i]].ticks = ticks[i];
    }
    free(times);
    free(ticks);
}

static void label_frames(struct stack_tree *tree, const struct ledger *ledger)
{
    tree->labels = memory_resize(ledger_labels_create(ledger), tree->frame_count, sizeof(char *));
    tree->labels[ledger->row_count] = text_copy("<other paths>");
    for (uint32_t number = 1; number <= ledger->graph->cycle_count; number++)
        tree->labels[ledger->row_count + number] = text_format("<cycle %u>", number);
}

void stack_tree_init(struct stack_tree *tree, const struct ledger *ledger)
{
    struct unfolding unfolding = {.ledger = ledger,
                                  .paths = NEW_ARRAY(struct path, STACK_MAX_PATHS),
                                  .depth_limit = depth_limit(ledger)};
    time_flow_init(&unfolding.flow, ledger);
    *tree = (struct stack_tree){.frame_count = unfolding.flow.vertex_count};
    list_heaviest_paths(&unfolding);
    add_nodes(tree, &unfolding);
    time_flow_deinit(&unfolding.flow);
    free(unfolding.paths);

    add_up_totals(tree);
    index_leaves(tree, ledger->row_count);
    share_out_ticks(tree, ledger);
    label_frames(tree, ledger);
}

void stack_tree_deinit(struct stack_tree *tree)
{
    free(tree->nodes.items);
    ledger_labels_destroy(tree->labels, tree->frame_count);
    free(tree->leaves);
    free(tree->first_leaf);
}

size_t stack_tree_frames(const struct stack_tree *tree, uint32_t node,
                         uint32_t frames[STACK_MAX_DEPTH])
{
    size_t count = 0;
    for (; node != STACK_ROOT; node = tree->nodes.items[node].parent)
        frames[count++] = tree->nodes.items[node].frame;
    return count;
}
