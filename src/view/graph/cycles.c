/* Tarjan's strongly connected components, with a stack of our own since calls nest a million deep.

   Cycle numbers and the order of tied members depend on the walk, and are GNU gprof's if it starts
   from each function by address and follows the last call first. */
#include "src/view/graph/steps.h"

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
        walk->graph->nodes[finished[i]].component = root;
    }
    walk->open.count = first;
    walk->finished_count += count;
    if (count == 1 || walk->graph->costs->measured)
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
            uint32_t arc = graph->arcs_out[graph->first_out[visit->node] + --visit->calls_left];
            uint32_t callee = graph->arcs[arc].callee;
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
    graph->cycle_count = walk->cycles.count;
    graph->members = NEW_ARRAY(uint32_t, walk->members.count);
    graph->first_member = NEW_ZEROED(uint32_t, graph->cycle_count + 1);
    graph->nodes = memory_resize(graph->nodes, (size_t)graph->function_count + graph->cycle_count,
                                 sizeof *graph->nodes);
    for (uint32_t cycle = 0, next = 0; cycle < graph->cycle_count; cycle++) {
        const struct component *found = &walk->cycles.items[cycle];
        graph->nodes[graph->function_count + cycle] =
            (struct graph_node){.cycle = NO_INDEX, .component = found->root};
        for (uint32_t i = 0; i < found->member_count; i++) {
            graph->members[next] = walk->members.items[found->first_member + i];
            graph->nodes[graph->members[next++]].cycle = cycle;
        }
        graph->first_member[cycle + 1] = next;
    }
}

void graph_find_cycles(struct graph *graph)
{
    struct walk walk = {.graph = graph, .position = NEW_ZEROED(uint32_t, graph->function_count)};
    graph->bottom_up = NEW_ARRAY(uint32_t, graph->function_count);
    for (uint32_t node = 0; node < graph->function_count; node++)
        if (walk.position[node] == UNSEEN)
            walk_from(&walk, node);
    number_cycles(&walk);
    free(walk.position);
    free(walk.open.items);
    free(walk.path.items);
    free(walk.members.items);
    free(walk.cycles.items);
}
