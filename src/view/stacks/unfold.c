/* From the call graph to its heaviest paths. */
#include "src/view/stacks/estimates.h"
#include "src/view/stacks/time_graph.h"

enum { ROOT_PATH = 0, MOST_PATHS = 8192 };
/* Each sampled function may cost a whole stack, so the more there are, the shorter stacks get. */
enum { FRAME_BUDGET = 1 << 22, LEAST_DEPTH = 8, MOST_DEPTH = 254 };

struct path {
    double share; /* of its vertex's time */
    uint64_t site;
    uint32_t parent, vertex, depth;
    uint32_t edges_followed; /* its vertex's heaviest */
};

struct unfolding {
    struct time_graph times;
    struct path *paths; /* parents first; they become the first nodes */
    uint32_t path_count, depth_limit;
};

/* Lists the paths that carry more than `least_time`; false if they are too many. */
static bool list_paths(struct unfolding *unfolding, double least_time)
{
    const struct time_graph *times = &unfolding->times;
    unfolding->paths[ROOT_PATH] = (struct path){1, NO_ADDRESS, NO_INDEX, times->source, 0, 0};
    unfolding->path_count = 1;
    for (uint32_t index = 0; index < unfolding->path_count; index++) {
        struct path *path = &unfolding->paths[index];
        if (path->depth == unfolding->depth_limit)
            break;
        for (uint32_t i = times->first[path->vertex]; i < times->first[path->vertex + 1]; i++) {
            const struct time_edge *edge = &times->edges.items[i];
            double share = path->share * edge->share;
            if (share * times->time[edge->to] <= least_time)
                break;
            if (unfolding->path_count == MOST_PATHS)
                return false;
            unfolding->paths[unfolding->path_count++] =
                (struct path){share, edge->site, index, edge->to, path->depth + 1, 0};
            path->edges_followed++;
        }
    }
    return true;
}

static void list_heaviest_paths(struct unfolding *unfolding)
{
    double least_time = 0;
    while (!list_paths(unfolding, least_time))
        least_time = least_time > 0 ? least_time * 1.5
                                    : unfolding->times.time[unfolding->times.source] * 0x1p-20;
}

/* Either may be NO_INDEX, for none. */
static uint32_t common_ancestor(const struct path *paths, uint32_t a, uint32_t b)
{
    if (a == NO_INDEX || b == NO_INDEX || a == ROOT_PATH || b == ROOT_PATH)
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
    const struct time_graph *times = &unfolding->times;
    const struct path *paths = unfolding->paths;

    /* A path that skips an edge skips all lighter ones too, so it is noted at the first only. */
    struct leftover *skipping = new_leftovers(times->edges.count);
    for (uint32_t i = 0; i < unfolding->path_count; i++) {
        uint32_t edge = times->first[paths[i].vertex] + paths[i].edges_followed;
        if (edge < times->first[paths[i].vertex + 1])
            merge_leftover(paths, &skipping[edge], i, paths[i].share);
    }

    struct leftover *leftovers = new_leftovers(times->vertex_count);
    for (size_t i = times->bottom_up.count; i-- > 0;) {
        uint32_t vertex = times->bottom_up.items[i];
        struct leftover passing = leftovers[vertex];
        for (uint32_t j = times->first[vertex]; j < times->first[vertex + 1]; j++) {
            const struct time_edge *edge = &times->edges.items[j];
            merge_leftover(paths, &passing, skipping[j].anchor, skipping[j].share);
            merge_leftover(paths, &leftovers[edge->to], passing.anchor,
                           passing.share * edge->share);
        }
    }
    free(skipping);
    return leftovers;
}

static uint32_t add_node(struct stacks *stacks, struct stack_node node)
{
    *ARRAY_PUSH(&stacks->nodes) = node;
    return stacks->nodes.count - 1;
}

static void add_nodes(struct stacks *stacks, const struct unfolding *unfolding, uint32_t context,
                      const double *self, uint32_t function_count)
{
    uint32_t root = add_node(stacks, (struct stack_node){.site = NO_ADDRESS,
                                                         .parent = NO_INDEX,
                                                         .function = NO_INDEX,
                                                         .context = context});
    for (const struct path *path = unfolding->paths + 1;
         path < unfolding->paths + unfolding->path_count; path++) {
        double time = path->vertex < function_count ? path->share * self[path->vertex] : 0;
        add_node(stacks, (struct stack_node){.site = path->site,
                                             .self = time,
                                             .parent = root + path->parent,
                                             .function = path->vertex,
                                             .context = context});
    }

    struct leftover *leftovers = find_leftovers(unfolding);
    uint32_t *elisions = NEW_ZEROED(uint32_t, unfolding->path_count); /* the node under each path */
    for (uint32_t function = 0; function < function_count; function++) {
        uint32_t anchor = leftovers[function].anchor;
        double time = leftovers[function].share * self[function];
        if (time <= 0)
            continue;
        if (!elisions[anchor])
            elisions[anchor] = add_node(stacks, (struct stack_node){.site = NO_ADDRESS,
                                                                    .parent = root + anchor,
                                                                    .function = OTHER_PATHS,
                                                                    .context = context});
        add_node(stacks, (struct stack_node){.site = NO_ADDRESS,
                                             .self = time,
                                             .parent = elisions[anchor],
                                             .function = function,
                                             .context = context});
    }
    free(elisions);
    free(leftovers);
}

void unfold_stacks(struct stacks *stacks, const struct graph *graph, uint32_t context,
                   const double *self, enum grouping grouping)
{
    uint32_t sampled = 0;
    for (uint32_t function = 0; function < graph->function_count; function++)
        sampled += self[function] > 0;
    struct unfolding unfolding = {
        .paths = NEW_ARRAY(struct path, MOST_PATHS),
        .depth_limit = MIN(MAX(FRAME_BUDGET / (sampled + 1), LEAST_DEPTH), MOST_DEPTH)};
    time_graph_init(&unfolding.times, graph, self, grouping);
    list_heaviest_paths(&unfolding);
    add_nodes(stacks, &unfolding, context, self, graph->function_count);
    time_graph_deinit(&unfolding.times);
    free(unfolding.paths);
}
