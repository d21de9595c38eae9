#include "src/report/gprof/relatives.h"

#include "src/report/gprof/ranking.h"

static uint64_t cost_key(const struct graph *graph, const struct arc *arc, struct arc_time time)
{
    if (time.self + time.children == 0 &&
        graph_group(graph, arc->caller) == graph_group(graph, arc->callee))
        return arc->caller == arc->callee ? SELF_CALL : WITHIN_CYCLE;
    return CARRIES_TIME + time_key(time.self + time.children);
}

static bool is_shown(const struct graph *graph, const struct arc *arc)
{
    return arc->caller != arc->callee || !shows_samples_for_calls(graph->costs);
}

static void add_arc(struct relatives *relatives, const struct graph *graph, uint32_t index,
                    uint32_t function)
{
    const struct arc *arc = &graph->arcs[index];
    struct arc_time time = graph->arc_times[index];
    if (is_shown(graph, arc))
        *ARRAY_PUSH(relatives) =
            (struct relative){cost_key(graph, arc, time), arc->count, time, function, NO_INDEX};
}

static void add_calling_lines(struct relatives *relatives, const struct graph *graph,
                              const struct arc *arc)
{
    size_t count, first = relatives->count;
    const struct site_arc *sites = costs_sites(graph->costs, arc, &count);
    for (const struct site_arc *site = sites; site < sites + count; site++) {
        struct place place = place_at(graph->costs->image, arc->caller, site->address, NULL);
        uint32_t index = site - graph->costs->sites.items;
        *ARRAY_PUSH(relatives) = (struct relative){place_line_key(&place), site->arc.count,
                                                   graph->site_times[index], arc->caller, index};
    }
    struct relative *lines = relatives->items + first;
    SORT_BY(lines, count, key);
    relatives->count = first;
    for (size_t next = 0; next < count;) {
        struct relative line = lines[next++];
        for (; next < count && lines[next].key == line.key; next++) {
            line.count += lines[next].count;
            line.time.self += lines[next].time.self;
            line.time.children += lines[next].time.children;
        }
        line.key = cost_key(graph, arc, line.time);
        relatives->items[relatives->count++] = line;
    }
}

/* In a large graph each relative is far from the last in memory, so all are fetched at once. */
static void sort_cheapest_first(struct relatives *relatives, const struct entries *entries)
{
    for (size_t i = 0; i < relatives->count; i++) {
        uint32_t function = relatives->items[i].function;
        __builtin_prefetch(&entries->context->graph->nodes[function].calls);
        __builtin_prefetch(entries->text.buffer + entries->citations[function].start);
    }
    SORT_BY(relatives->items, relatives->count, count);
    SORT_BY(relatives->items, relatives->count, key);
}

void relatives_above(struct relatives *relatives, const struct entries *entries, uint32_t function)
{
    const struct graph *graph = entries->context->graph;
    relatives->count = 0;
    for (uint32_t in = graph->first_in[function]; in < graph->first_in[function + 1]; in++) {
        const struct arc *arc = &graph->arcs[graph->arcs_in[in]];
        if (entries->context->options->by_line && is_shown(graph, arc))
            add_calling_lines(relatives, graph, arc);
        else
            add_arc(relatives, graph, graph->arcs_in[in], arc->caller);
    }
    sort_cheapest_first(relatives, entries);
}

/* Gathered backwards and reversed after sorting, so that ties keep their first order. */
void relatives_below(struct relatives *relatives, const struct entries *entries, uint32_t entry)
{
    const struct graph *graph = entries->context->graph;
    relatives->count = 0;
    if (entry < graph->function_count) {
        for (uint32_t out = graph->first_out[entry + 1]; out-- > graph->first_out[entry];)
            add_arc(relatives, graph, graph->arcs_out[out],
                    graph->arcs[graph->arcs_out[out]].callee);
    } else {
        const uint32_t *first = &graph->first_member[entry - graph->function_count];
        for (uint32_t i = first[1]; i-- > first[0];) {
            uint32_t member = graph->members[i];
            const struct graph_node *node = &graph->nodes[member];
            *ARRAY_PUSH(relatives) =
                (struct relative){.key = time_key(entry_total(entries, member)),
                                  .count = node->calls + node->self_calls,
                                  .function = member};
        }
    }
    sort_cheapest_first(relatives, entries);
    struct relative *list = relatives->items;
    for (size_t low = 0, high = relatives->count; low + 1 < high; low++) {
        struct relative held = list[low];
        list[low] = list[--high];
        list[high] = held;
    }
}
