/* One depth-first search, which finds the cycles by Tarjan's method. A function's figure leaves out
   its calls to those that are still open, so that every worst path ends. */
#include "src/program/depth/worst_paths.h"

struct node {
    uint32_t number; /* in the order of the search, from 1 */
    uint32_t lowest; /* number that it reaches */
    uint32_t next_edge;
    uint32_t cycle; /* the first of its members to be found, or NO_INDEX until that is finished */
    bool is_finished;
};

struct search {
    struct stack_usage *usage;
    const struct call_graph *graph;
    struct node *nodes;
    uint32_t count;
    ARRAY(uint32_t) open, members;
};

static void enter(struct search *search, uint32_t function)
{
    search->count++;
    search->nodes[function] = (struct node){search->count, search->count,
                                            search->graph->first_edge[function], NO_INDEX, false};
    *ARRAY_PUSH(&search->open) = function;
    *ARRAY_PUSH(&search->members) = function;
}

static void take_call(struct function_depth *functions, const struct call_edge *edge)
{
    struct function_depth *caller = &functions[edge->caller];
    const struct function_depth *callee = &functions[edge->callee];
    caller->bounded &= callee->bounded;
    if (edge->depth + callee->stack_bytes > caller->stack_bytes) {
        caller->stack_bytes = edge->depth + callee->stack_bytes;
        caller->callee = edge->callee;
        caller->bytes_at_call = edge->depth;
    }
}

/* A cycle of tail calls is only a loop: it has a bound, which is the same for all its members. */
static void finish_cycle(struct search *search, uint32_t head)
{
    const struct call_graph *graph = search->graph;
    struct function_depth *functions = search->usage->functions;
    size_t end = search->members.count;
    do
        search->nodes[search->members.items[--search->members.count]].cycle = head;
    while (search->members.items[search->members.count] != head);

    bool is_recursive = false;
    for (size_t i = search->members.count; i < end; i++) {
        uint32_t member = search->members.items[i];
        for (uint32_t j = graph->first_edge[member]; j < graph->first_edge[member + 1]; j++) {
            const struct call_edge *edge = &graph->edges.items[j];
            if (search->nodes[edge->callee].cycle == head && edge->depth > 0) {
                *ARRAY_PUSH(&search->usage->gaps) =
                    (struct stack_gap){GAP_RECURSION, member, edge->callee, edge->address};
                is_recursive = true;
                break;
            }
        }
    }
    for (size_t i = search->members.count; i < end; i++) {
        uint32_t member = search->members.items[i];
        if (is_recursive)
            functions[member].bounded = false;
        else
            take_call(functions, &(struct call_edge){.caller = member, .callee = head});
    }
}

static void search_from(struct search *search, uint32_t start)
{
    const struct call_graph *graph = search->graph;
    if (!search->nodes[start].number)
        enter(search, start);
    while (search->open.count > 0) {
        uint32_t function = search->open.items[search->open.count - 1];
        struct node *node = &search->nodes[function];
        if (node->next_edge == graph->first_edge[function + 1]) {
            search->open.count--;
            node->is_finished = true;
            if (node->lowest == node->number)
                finish_cycle(search, function);
            continue;
        }
        const struct call_edge *edge = &graph->edges.items[node->next_edge];
        const struct node *callee = &search->nodes[edge->callee];
        if (!callee->number) {
            enter(search, edge->callee);
            continue;
        }
        if (callee->cycle == NO_INDEX)
            node->lowest = MIN(node->lowest, callee->lowest);
        if (callee->is_finished)
            take_call(search->usage->functions, edge);
        node->next_edge++;
    }
}

void find_worst_paths(struct stack_usage *usage)
{
    uint32_t count = usage->graph->image->function_count;
    struct search search = {
        .usage = usage, .graph = usage->graph, .nodes = NEW_ZEROED(struct node, count)};
    /* A recursion's minimum is greatest where the search enters it, so the roots come first. */
    for (size_t i = 0; i < usage->roots.count; i++)
        search_from(&search, usage->roots.items[i].function);
    for (uint32_t i = 0; i < count; i++)
        search_from(&search, i);
    free(search.nodes);
    free(search.open.items);
    free(search.members.items);
}
