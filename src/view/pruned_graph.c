#include "nios-gprof/view/pruned_graph.h"

#include "nios-gprof/attribute/sampling.h"
#include "nios-gprof/base/sort.h"

enum {
    SMALL_CYCLE = 8,      /* is drawn whole */
    SELF_TIME_WEIGHT = 4, /* keeps a hot function ahead of the long chain that leads to it */
};

struct ranked {
    uint64_t time_key, calls_key;
    uint32_t index, cycle;
};

static void rank(struct ranked *items, size_t count)
{
    SORT_BY(items, count, calls_key);
    SORT_BY(items, count, time_key);
}

/* The time that passes through a function. In a cycle that is more than its own total. */
static double time_through(const struct graph *graph, uint32_t function)
{
    const struct graph_node *node = &graph->nodes[function];
    if (node->cycle == NO_INDEX || graph_member_count(graph, node->cycle) <= SMALL_CYCLE)
        return MAX(node_total(node), node_total(&graph->nodes[graph_group(graph, function)]));
    double entering = 0;
    for (uint32_t i = graph->first_in[function]; i < graph->first_in[function + 1]; i++)
        entering += graph_arc_total(graph, &graph->arcs[graph->arcs_in[i]]);
    return MAX(node_total(node), entering);
}

/* Every profiled function calls the hook, which says nothing about the program. */
static bool is_of_interest(const struct function_table *table, const struct arc *arc)
{
    return function_table_has_arc(table, arc) &&
           (arc->count > 0 || !(table->image->functions[arc->callee].flags & FUNCTION_HOOK));
}

/* Calls that never ran carry no time, but whoever asked for them wants to see them. */
static size_t add_static_callees(const struct function_table *table, struct ranked *chosen,
                                 size_t count, size_t limit, bool *kept)
{
    const struct graph *graph = table->graph;
    for (size_t i = 0, timed = count; i < timed; i++) {
        uint32_t caller = table->rows[chosen[i].index].function;
        for (uint32_t j = graph->first_out[caller]; j < graph->first_out[caller + 1]; j++) {
            const struct arc *arc = &graph->arcs[j];
            uint32_t row = table->row_of[arc->callee];
            if (arc->origin == ORIGIN_STATIC && is_of_interest(table, arc) && !kept[row] &&
                count < limit) {
                kept[row] = true;
                chosen[count++] =
                    (struct ranked){.index = row, .cycle = table->rows[row].node->cycle};
            }
        }
    }
    return count;
}

static void choose_rows(struct pruned_graph *pruned, const struct function_table *table,
                        const struct graph_limits *limits)
{
    struct ranked *chosen = NEW_ARRAY(struct ranked, table->row_count);
    double least_time = (double)table->ticks * limits->threshold / 100 * (1 - 1e-12);
    size_t count = 0;
    for (uint32_t i = 0; i < table->row_count; i++) {
        const struct function_row *row = &table->rows[i];
        double time = time_through(table->graph, row->function);
        if (time >= least_time)
            chosen[count++] =
                (struct ranked){falling_key(time + SELF_TIME_WEIGHT * row->node->self),
                                ~row->node->calls, i, row->node->cycle};
    }
    rank(chosen, count);
    count = MIN(count, limits->rows);
    for (size_t i = 0; i < count; i++)
        pruned->kept[chosen[i].index] = true;
    count = add_static_callees(table, chosen, count, limits->rows, pruned->kept);

    SORT_BY(chosen, count, cycle);
    for (size_t i = 0; i < count; i++)
        *ARRAY_PUSH(&pruned->rows) = chosen[i].index;
    free(chosen);
}

/* Past the limit a function still gets its heaviest caller, so that it does not float free. */
static void choose_arcs(struct pruned_graph *pruned, const struct function_table *table,
                        size_t limit)
{
    const bool *kept = pruned->kept;
    const struct graph *graph = table->graph;
    ARRAY(struct ranked) between = {0};
    for (size_t i = 0; i < graph->arc_count; i++) {
        const struct arc *arc = &graph->arcs[i];
        if (!is_of_interest(table, arc))
            continue;
        if (!kept[table->row_of[arc->caller]] || !kept[table->row_of[arc->callee]])
            pruned->arcs_left_out++;
        else
            *ARRAY_PUSH(&between) =
                (struct ranked){.time_key = falling_key(graph_arc_total(graph, arc)),
                                .calls_key = ~arc->count,
                                .index = i};
    }
    rank(between.items, between.count);

    bool *called = NEW_ZEROED(bool, graph->function_count);
    for (size_t i = 0; i < between.count; i++) {
        const struct arc *arc = &graph->arcs[between.items[i].index];
        bool first_caller = arc->caller != arc->callee && !called[arc->callee];
        called[arc->callee] |= first_caller;
        if (i < limit || first_caller)
            *ARRAY_PUSH(&pruned->arcs) = arc;
    }
    pruned->arcs_left_out += between.count - pruned->arcs.count;
    free(called);
    free(between.items);
}

void pruned_graph_init(struct pruned_graph *pruned, const struct function_table *table,
                       const struct graph_limits *limits)
{
    *pruned = (struct pruned_graph){.kept = NEW_ZEROED(bool, table->row_count)};
    choose_rows(pruned, table, limits);
    choose_arcs(pruned, table, limits->arcs);
}

void pruned_graph_deinit(struct pruned_graph *pruned)
{
    free(pruned->kept);
    free(pruned->rows.items);
    free(pruned->arcs.items);
}
