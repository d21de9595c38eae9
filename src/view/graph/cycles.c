/* Tarjan's strongly connected components, with a stack of our own since calls nest a million deep.

   Cycle numbers and the order of tied members depend on the walk, and are GNU gprof's if it starts
   from each function by address and follows the last call first. */
#include "src/view/graph/graph_private.h"

#include "nios-gprof/base/sort.h"

enum { UNSEEN = 0 };
#define FINISHED UINT32_MAX

struct visit {
    uint32_t node;
    uint32_t calls_left;
    uint32_t reach; /* the lowest position that anything called from here leads back to */
};

struct component {
    uint32_t root, first_member, member_count;
};

struct walk {
    struct graph *graph;
    uint32_t *callees;  /* of `arcs_out`; far kinder to the cache than the arcs themselves */
    uint32_t *position; /* per node: in `open` and from 1, or UNSEEN or FINISHED */
    ARRAY(uint32_t) open;
    ARRAY(struct visit) path;
    ARRAY(uint32_t) members;
    ARRAY(struct component) cycles;
    uint32_t finished_count;
};

static void enter(struct walk *walk, uint32_t node)
{
    const uint32_t *first_out = walk->graph->first_out;
    *ARRAY_PUSH(&walk->open) = node;
    walk->position[node] = walk->open.count;
    *ARRAY_PUSH(&walk->path) =
        (struct visit){node, first_out[node + 1] - first_out[node], walk->open.count};
}

static void finish_component(struct walk *walk, uint32_t root)
{
    uint32_t first = walk->position[root] - 1, count = walk->open.count - first;
    uint32_t *finished = walk->graph->bottom_up + walk->finished_count;
    for (uint32_t i = 0; i < count; i++) {
        finished[i] = walk->open.items[first + i];
        walk->position[finished[i]] = FINISHED;
    }
    walk->open.count = first;
    walk->finished_count += count;
    if (count == 1)
        return;
    *ARRAY_PUSH(&walk->cycles) = (struct component){root, walk->members.count, count};
    for (uint32_t i = 0; i < count; i++)
        *ARRAY_PUSH(&walk->members) = finished[i];
    sort_by_key(finished, count, sizeof *finished, 0, sizeof *finished);
}

static void walk_from(struct walk *walk, uint32_t start)
{
    const struct graph *graph = walk->graph;
    enter(walk, start);
    while (walk->path.count > 0) {
        struct visit *visit = &walk->path.items[walk->path.count - 1];
        if (visit->calls_left > 0) {
            uint32_t callee = walk->callees[graph->first_out[visit->node] + --visit->calls_left];
            if (walk->position[callee] == UNSEEN)
                enter(walk, callee);
            else
                visit->reach = MIN(visit->reach, walk->position[callee]);
            continue;
        }
        walk->path.count--;
        if (visit->reach == walk->position[visit->node])
            finish_component(walk, visit->node);
        else
            visit[-1].reach = MIN(visit[-1].reach, visit->reach);
    }
}

static void number_cycles(struct walk *walk)
{
    struct graph *graph = walk->graph;
    SORT_BY(walk->cycles.items, walk->cycles.count, root);
    graph->cycle_members = walk->members.items;
    graph->cycle_count = walk->cycles.count;
    graph->cycles = NEW_ZEROED(struct graph_cycle, graph->cycle_count);
    for (uint32_t node = 0; node < graph->node_count; node++)
        graph->nodes[node].cycle = NO_INDEX;
    for (uint32_t i = 0; i < graph->cycle_count; i++) {
        struct graph_cycle *cycle = &graph->cycles[i];
        cycle->members = graph->cycle_members + walk->cycles.items[i].first_member;
        cycle->member_count = walk->cycles.items[i].member_count;
        for (uint32_t member = 0; member < cycle->member_count; member++)
            graph->nodes[cycle->members[member]].cycle = i;
    }
}

void graph_find_cycles(struct graph *graph)
{
    struct walk walk = {.graph = graph, .position = NEW_ZEROED(uint32_t, graph->node_count)};
    walk.callees = NEW_ARRAY(uint32_t, graph->arc_count);
    for (size_t i = 0; i < graph->arc_count; i++)
        walk.callees[i] = graph->arcs[graph->arcs_out[i]].callee;
    graph->bottom_up = NEW_ARRAY(uint32_t, graph->node_count);
    for (uint32_t node = 0; node < graph->node_count; node++)
        if (walk.position[node] == UNSEEN)
            walk_from(&walk, node);
    number_cycles(&walk);
    free(walk.callees);
    free(walk.position);
    free(walk.open.items);
    free(walk.path.items);
    free(walk.cycles.items);
}
