#include "src/view/time_flow.h"

#include "nios-gprof/attribute/sampling.h"
#include "nios-gprof/base/sort.h"

/* The vertex at which calls of a function arrive, or NO_INDEX. */
static uint32_t entrance(const struct time_flow *flow, const struct ledger *ledger,
                         uint32_t function)
{
    uint32_t cycle = ledger->graph->nodes[function].cycle;
    return cycle == NO_INDEX ? ledger->row_of[function] : flow->source + 1 + cycle;
}

static void add_edge(struct time_flow *flow, uint32_t from, uint32_t to, double share)
{
    double time = share * flow->time[to];
    if (time <= 0)
        return;
    *ARRAY_PUSH(&flow->edges) = (struct time_edge){falling_key(time), share, from, to};
    flow->time[from] += time;
}

/* Adds the edges into functions that are entered together: a cycle, or one alone. The share of
   callers that have no row or inherit nothing, or all if none called, comes from the source. */
static void add_callers(struct time_flow *flow, const struct ledger *ledger, uint32_t vertex,
                        const uint32_t *functions, uint32_t count)
{
    const struct graph *graph = ledger->graph;
    double calls = 0, hidden_calls = 0;
    for (int adding = 0; adding <= 1; adding++) {
        for (uint32_t i = 0; i < count; i++) {
            uint32_t callee = functions[i];
            for (uint32_t j = graph->first_in[callee]; j < graph->first_in[callee + 1]; j++) {
                const struct arc *arc = &graph->arcs[graph->arcs_in[j]];
                uint32_t caller = ledger->row_of[arc->caller];
                if (arc->count == 0 || entrance(flow, ledger, arc->caller) == vertex)
                    continue;
                if (!adding)
                    calls += (double)arc->count;
                else if (caller == NO_INDEX || ledger_arc_time(ledger, arc) == 0)
                    hidden_calls += (double)arc->count;
                else
                    add_edge(flow, caller, vertex, (double)arc->count / calls);
            }
        }
    }
    add_edge(flow, flow->source, vertex, calls > 0 ? hidden_calls / calls : 1);
}

/* Visits callees first, so a vertex's time is complete before its callers take their shares. */
static void add_edges(struct time_flow *flow, const struct ledger *ledger)
{
    const struct graph *graph = ledger->graph;
    for (uint32_t i = 0, count; i < graph->node_count; i += count) {
        const uint32_t *functions = &graph->bottom_up[i];
        uint32_t cycle = graph->nodes[*functions].cycle;
        uint32_t vertex = entrance(flow, ledger, *functions);
        count = cycle == NO_INDEX ? 1 : graph->cycles[cycle].member_count;
        for (uint32_t j = 0; cycle != NO_INDEX && j < count; j++) {
            uint32_t member = ledger->row_of[functions[j]];
            if (member != NO_INDEX && flow->time[member] > 0) {
                add_edge(flow, vertex, member, 1);
                flow->top_down[flow->top_down_count++] = member;
            }
        }
        if (vertex != NO_INDEX && flow->time[vertex] > 0) {
            add_callers(flow, ledger, vertex, functions, count);
            flow->top_down[flow->top_down_count++] = vertex;
        }
    }
    flow->top_down[flow->top_down_count++] = flow->source;
    for (uint32_t low = 0, high = flow->top_down_count - 1; low < high; low++, high--) {
        uint32_t vertex = flow->top_down[low];
        flow->top_down[low] = flow->top_down[high];
        flow->top_down[high] = vertex;
    }
}

void time_flow_init(struct time_flow *flow, const struct ledger *ledger)
{
    uint32_t count = ledger->row_count + 1 + ledger->graph->cycle_count;
    *flow = (struct time_flow){.vertex_count = count,
                               .source = ledger->row_count,
                               .time = NEW_ZEROED(double, count),
                               .top_down = NEW_ARRAY(uint32_t, count),
                               .first = NEW_ZEROED(uint32_t, count + 1)};
    for (uint32_t row = 0; row < ledger->row_count; row++)
        flow->time[row] = ledger->rows[row].self_time;
    add_edges(flow, ledger);

    SORT_BY(flow->edges.items, flow->edges.count, key);
    SORT_BY(flow->edges.items, flow->edges.count, from);
    for (size_t i = 0; i < flow->edges.count; i++)
        flow->first[flow->edges.items[i].from + 1]++;
    for (uint32_t vertex = 0; vertex < count; vertex++)
        flow->first[vertex + 1] += flow->first[vertex];
}

void time_flow_deinit(struct time_flow *flow)
{
    free(flow->time);
    free(flow->top_down);
    free(flow->edges.items);
    free(flow->first);
}
