/* Only a branch that is kept is followed further, so the work goes by what is shown. */
#include "nios-gprof/attribute/sampling.h"
#include "nios-gprof/base/sort.h"
#include "src/view/summary/steps.h"

/* An estimate can have exponentially many paths, and a wildcard can walk one path many times. */
enum { MOST_STEPS = 300000, MOST_STEPS_PER_NODE = 20 };
enum { READABLE_BRANCHES = 80 };

struct bud {
    struct branch branch;
    struct steps steps;
};

struct growth {
    struct branches *branches;
    struct tree_walk walk;
    double least;
    ARRAY(struct bud) buds; /* the next to grow is last */
};

static const struct arc *arc_between(const struct tree_walk *walk, const struct step *from,
                                     const struct step *to)
{
    const struct graph *graph = walk->tree->table->graph;
    uint32_t caller = walk_function(walk, walk->upwards ? to : from);
    uint32_t callee = walk_function(walk, walk->upwards ? from : to);
    if (caller == NO_INDEX || callee == NO_INDEX || caller == callee)
        return NULL;
    for (uint32_t low = graph->first_out[caller], high = graph->first_out[caller + 1];
         low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (graph->arcs[middle].callee == callee)
            return &graph->arcs[middle];
        if (graph->arcs[middle].callee < callee)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

/* For a source that counts calls by arc. A branch with part of an arc's time has that part of its
   calls by the estimate's own rule, which measured stacks do not follow. */
static void count_calls(const struct tree_walk *walk, const struct bud *parent, struct bud *bud)
{
    const struct function_table *table = walk->tree->table;
    struct branch *branch = &bud->branch;
    if (!parent) {
        branch->calls =
            branch->frame < table->row_count ? table->rows[branch->frame].node->calls : 0;
        return;
    }
    const struct arc *arc = arc_between(walk, parent->steps.items, bud->steps.items);
    if (!arc || (walk->upwards && branch->depth > 1))
        return;
    double whole = graph_arc_total(table->graph, arc);
    branch->has_estimated_calls = branch->total < whole * (1 - 1e-9);
    if (!branch->has_estimated_calls)
        branch->calls = arc->count;
    else if (!table->costs->measured)
        branch->calls = nearest_count((double)arc->count * branch->total / whole);
}

static struct bud bud_of(const struct tree_walk *walk, const struct bud *parent,
                         const struct step *steps, size_t count)
{
    const struct call_tree *tree = walk->tree;
    bool is_cycle = steps->key >= tree->frames.count;
    struct bud bud = {.branch = {.frame = is_cycle ? NO_INDEX : steps->key,
                                 .cycle = is_cycle ? steps->key - tree->frames.count + 1 : 0,
                                 .depth = parent ? parent->branch.depth + 1 : 0},
                      .steps = {NEW_ARRAY(struct step, count), count, count}};
    memcpy(bud.steps.items, steps, count * sizeof *steps);
    bud.branch.is_inlined = !walk->in_graph;
    for (size_t i = 0; i < count; i++) {
        bud.branch.is_inlined =
            bud.branch.is_inlined && node_is_inlined(tree, &tree->nodes.items[steps[i].node]);
        bud.branch.total += steps[i].total;
        bud.branch.self += steps[i].self;
        bud.branch.busy += steps[i].busy;
        bud.branch.calls += steps[i].calls;
    }
    if (!tree->table->costs->exact)
        count_calls(walk, parent, &bud);
    return bud;
}

static int compare_buds(const void *first, const void *second)
{
    const struct branch *a = &((const struct bud *)first)->branch;
    const struct branch *b = &((const struct bud *)second)->branch;
    int order = COMPARE(a->busy, b->busy);
    order = order ? order : COMPARE(a->total, b->total);
    order = order ? order : COMPARE(a->calls, b->calls);
    order = order ? order : COMPARE(b->frame, a->frame);
    return order ? order : COMPARE(b->cycle, a->cycle);
}

/* In the graph, the first callers or callees are worth their calls even without time. */
static bool is_worth_showing(const struct growth *growth, const struct branch *branch)
{
    if (branch->total == 0)
        return growth->walk.in_graph && branch->depth <= 1;
    return branch->total >= growth->least;
}

/* Groups the steps into buds, of which the light ones become one. */
static void add_buds(struct growth *growth, const struct bud *parent, struct steps *steps)
{
    size_t first = growth->buds.count;
    struct branch rest = {.frame = NO_INDEX};
    SORT_BY(steps->items, steps->count, key);
    for (size_t start = 0, end = 0; start < steps->count; start = end) {
        while (end < steps->count && steps->items[end].key == steps->items[start].key)
            end++;
        struct bud bud = bud_of(&growth->walk, parent, steps->items + start, end - start);
        if (is_worth_showing(growth, &bud.branch)) {
            *ARRAY_PUSH(&growth->buds) = bud;
            continue;
        }
        rest.rest += bud.branch.total > 0;
        rest.total += bud.branch.total;
        rest.busy += bud.branch.busy;
        rest.depth = bud.branch.depth;
        free(bud.steps.items);
    }
    growth->branches->is_pruned |= rest.rest > 0;
    size_t count = growth->buds.count - first;
    ARRAY_RESERVE(&growth->buds, growth->buds.count + 1);
    struct bud *buds = growth->buds.items + first;
    qsort(buds, count, sizeof *buds, compare_buds);
    if (rest.rest > 0 && rest.total >= growth->least) {
        memmove(buds + 1, buds, count++ * sizeof *buds);
        buds[0] = (struct bud){.branch = rest};
        growth->buds.count++;
    }
    if (count > 0)
        buds[0].branch.is_last = true;
}

/* Steps that stay in the bud's own frame join it. */
static void grow(struct growth *growth, struct bud *bud, struct steps *next)
{
    const struct tree_walk *walk = &growth->walk;
    for (size_t i = 0; i < bud->steps.count; i++) {
        size_t kept = next->count;
        walk_on(walk, &bud->steps.items[i], next);
        for (size_t n = kept; n < next->count; n++) {
            struct step step = next->items[n];
            if (step.key != bud->steps.items->key) {
                next->items[kept++] = step;
                continue;
            }
            bud->branch.is_recursive = true;
            bud->branch.self += walk->upwards ? 0 : step.self;
            if (!walk->in_graph)
                *ARRAY_PUSH(&bud->steps) = step;
        }
        next->count = kept;
    }
}

/* `is_given` means that the threshold is the user's, and so is of the whole run. */
static void grow_all(struct branches *branches, const struct call_tree *tree,
                     const struct load *load, enum filter filter, double threshold, bool is_given)
{
    const struct graph *graph = tree->table->graph;
    struct growth growth = {.branches = branches};
    struct steps steps = {0};
    tree_walk_init(&growth.walk, tree, load, filter, &steps);
    bool is_named = filter == FILTER_CALLERS || selection_is_narrowed(graph->selection, filter);
    bool by_root = !is_given && is_named;
    bool skips_idle = !is_given && !is_named && load->idle > 0 && load->busy > 0;
    *branches = (struct branches){.threshold = threshold,
                                  .whole = by_root      ? "root"
                                           : skips_idle ? "busy time"
                                                        : "run",
                                  .knows_idle = !growth.walk.in_graph};
    double part = branches->threshold / 100 * (1 - 1e-9);
    growth.least = by_root ? 0 : part * (skips_idle ? load->busy : graph->total);

    size_t steps_taken = 0,
           most_steps =
               MOST_STEPS +
               (growth.walk.in_graph ? graph->arc_count : MOST_STEPS_PER_NODE * tree->nodes.count);
    add_buds(&growth, NULL, &steps);
    while (growth.buds.count > 0) {
        struct bud bud = growth.buds.items[--growth.buds.count];
        if (by_root && bud.branch.depth == 0)
            growth.least = part * bud.branch.total;
        steps.count = 0;
        branches->is_cut = steps_taken > most_steps;
        if (!branches->is_cut)
            grow(&growth, &bud, &steps);
        steps_taken += bud.steps.count + steps.count +
                       (bud.branch.cycle ? graph_member_count(graph, bud.branch.cycle - 1) : 0);
        *ARRAY_PUSH(&branches->list) = bud.branch;
        if (!skips_idle || bud.branch.busy > 0)
            add_buds(&growth, &bud, &steps);
        free(bud.steps.items);
    }
    free(growth.buds.items);
    free(steps.items);
    tree_walk_deinit(&growth.walk);
}

void branches_init(struct branches *branches, const struct call_tree *tree, const struct load *load,
                   enum filter filter, double threshold)
{
    static const double defaults[] = {0.5, 1, 2, 5};
    grow_all(branches, tree, load, filter, threshold < 0 ? defaults[0] : threshold, threshold >= 0);
    for (size_t i = 1;
         threshold < 0 && i < COUNT_OF(defaults) && branches->list.count > READABLE_BRANCHES; i++) {
        branches_deinit(branches);
        grow_all(branches, tree, load, filter, defaults[i], false);
    }
}

void branches_deinit(struct branches *branches)
{
    free(branches->list.items);
}
