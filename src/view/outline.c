#include "nios-gprof/view/outline.h"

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
static double time_through(const struct ledger *ledger, const struct ledger_row *row)
{
    const struct graph *graph = ledger->graph;
    if (row->cycle == NO_INDEX)
        return row->total_time;
    const struct graph_cycle *cycle = &graph->cycles[row->cycle];
    if (cycle->member_count <= SMALL_CYCLE)
        return MAX(row->total_time, cycle->self_time + cycle->child_time);
    double entering = 0;
    for (uint32_t i = graph->first_in[row->function]; i < graph->first_in[row->function + 1]; i++)
        entering += ledger_arc_time(ledger, &graph->arcs[graph->arcs_in[i]]);
    return MAX(row->total_time, entering);
}

/* Every profiled function calls the hook, which says nothing about the program. */
static bool is_of_interest(const struct ledger *ledger, const struct arc *arc)
{
    return ledger_has_arc(ledger, arc) &&
           (arc->count > 0 || !(ledger->image->functions[arc->callee].flags & FUNCTION_HOOK));
}

/* Calls that never ran carry no time, but whoever asked for them wants to see them. */
static size_t add_static_callees(const struct ledger *ledger, struct ranked *chosen, size_t count,
                                 size_t limit, bool *kept)
{
    const struct graph *graph = ledger->graph;
    for (size_t i = 0, timed = count; i < timed; i++) {
        uint32_t caller = ledger->rows[chosen[i].index].function;
        for (uint32_t j = graph->first_out[caller]; j < graph->first_out[caller + 1]; j++) {
            const struct arc *arc = &graph->arcs[j];
            uint32_t row = ledger->row_of[arc->callee];
            if (arc->count == 0 && is_of_interest(ledger, arc) && !kept[row] && count < limit) {
                kept[row] = true;
                chosen[count++] = (struct ranked){.index = row, .cycle = ledger->rows[row].cycle};
            }
        }
    }
    return count;
}

static void choose_rows(struct outline *outline, const struct ledger *ledger,
                        const struct outline_limits *limits)
{
    struct ranked *chosen = NEW_ARRAY(struct ranked, ledger->row_count);
    double least_time = ledger->time * limits->threshold / 100 * (1 - 1e-12);
    size_t count = 0;
    for (uint32_t i = 0; i < ledger->row_count; i++) {
        const struct ledger_row *row = &ledger->rows[i];
        double time = time_through(ledger, row);
        if (time >= least_time)
            chosen[count++] = (struct ranked){falling_key(time + SELF_TIME_WEIGHT * row->self_time),
                                              ~row->calls, i, row->cycle};
    }
    rank(chosen, count);
    count = MIN(count, limits->rows);
    for (size_t i = 0; i < count; i++)
        outline->kept[chosen[i].index] = true;
    count = add_static_callees(ledger, chosen, count, limits->rows, outline->kept);

    SORT_BY(chosen, count, cycle);
    for (size_t i = 0; i < count; i++)
        *ARRAY_PUSH(&outline->rows) = chosen[i].index;
    free(chosen);
}

/* Past the limit a function still gets its heaviest caller, so that it does not float free. */
static void choose_arcs(struct outline *outline, const struct ledger *ledger, size_t limit)
{
    const bool *kept = outline->kept;
    const struct graph *graph = ledger->graph;
    ARRAY(struct ranked) between = {0};
    for (size_t i = 0; i < graph->arc_count; i++) {
        const struct arc *arc = &graph->arcs[i];
        if (!is_of_interest(ledger, arc))
            continue;
        if (!kept[ledger->row_of[arc->caller]] || !kept[ledger->row_of[arc->callee]])
            outline->arcs_left_out++;
        else
            *ARRAY_PUSH(&between) =
                (struct ranked){.time_key = falling_key(ledger_arc_time(ledger, arc)),
                                .calls_key = ~arc->count,
                                .index = i};
    }
    rank(between.items, between.count);

    bool *called = NEW_ZEROED(bool, graph->node_count);
    for (size_t i = 0; i < between.count; i++) {
        const struct arc *arc = &graph->arcs[between.items[i].index];
        bool first_caller = arc->caller != arc->callee && !called[arc->callee];
        called[arc->callee] |= first_caller;
        if (i < limit || first_caller)
            *ARRAY_PUSH(&outline->arcs) = arc;
    }
    outline->arcs_left_out += between.count - outline->arcs.count;
    free(called);
    free(between.items);
}

void outline_init(struct outline *outline, const struct ledger *ledger,
                  const struct outline_limits *limits)
{
    *outline = (struct outline){.kept = NEW_ZEROED(bool, ledger->row_count)};
    choose_rows(outline, ledger, limits);
    choose_arcs(outline, ledger, limits->arcs);
}

void outline_deinit(struct outline *outline)
{
    free(outline->kept);
    free(outline->rows.items);
    free(outline->arcs.items);
}
