/* The least and the most calls that can have taken each hop. */
#include "src/attribute/repair/route_graph.h"

/* Round a cycle, bounds may creep by one call a sweep. They are valid wherever they stop. */
enum { MAX_SWEEPS = 64 };

static uint64_t excess(uint64_t total, uint64_t taken)
{
    return total > taken ? total - taken : 0;
}

/* Narrows `part` by what the other parts in `sum` leave of `whole`. */
static void narrow(struct bounds *part, struct bounds old, struct bounds sum, struct bounds whole,
                   bool sum_is_whole)
{
    part->most = MIN(part->most, excess(whole.most, sum.least - old.least));
    if (sum_is_whole)
        part->least = MAX(part->least, excess(whole.least, sum.most - old.most));
}

/* Never undoes `old`, and keeps the bounds in order. */
static bool settle(struct bounds *bounds, struct bounds old)
{
    bounds->most = MAX(bounds->most, old.least);
    bounds->least = MIN(bounds->least, bounds->most);
    return bounds->least != old.least || bounds->most != old.most;
}

static void replace_in_sums(struct route_graph *graph, const struct hop *hop, struct bounds old)
{
    struct bounds change = {hop->taken.least - old.least, hop->taken.most - old.most};
    graph->stops.items[hop->to].in.least += change.least;
    graph->stops.items[hop->to].in.most += change.most;
    if (hop->from != CHAIN_START) {
        graph->stops.items[hop->from].out.least += change.least;
        graph->stops.items[hop->from].out.most += change.most;
    }
}

static bool tighten_hop(struct route_graph *graph, struct hop *hop)
{
    struct bounds old = hop->taken;
    const struct stop *to = &graph->stops.items[hop->to];
    narrow(&hop->taken, old, to->in, to->entries, true);
    if (hop->from != CHAIN_START) {
        const struct stop *from = &graph->stops.items[hop->from];
        narrow(&hop->taken, old, from->out, from->entries, from->passes_all_on);
    }
    bool changed = settle(&hop->taken, old);
    replace_in_sums(graph, hop, old);
    return changed;
}

static bool tighten_stop(struct stop *stop)
{
    struct bounds old = stop->entries;
    stop->entries.least = MAX(old.least, MAX(stop->in.least, stop->out.least));
    stop->entries.most = MIN(old.most, stop->in.most);
    if (stop->passes_all_on)
        stop->entries.most = MIN(stop->entries.most, stop->out.most);
    return settle(&stop->entries, old);
}

void route_graph_tighten(struct route_graph *graph)
{
    for (size_t i = 0; i < graph->stops.count; i++)
        graph->stops.items[i].in = graph->stops.items[i].out = (struct bounds){0};
    for (size_t i = 0; i < graph->hops.count; i++)
        replace_in_sums(graph, &graph->hops.items[i], (struct bounds){0});

    bool changed = true;
    for (unsigned sweep = 0; changed && sweep < MAX_SWEEPS; sweep++) {
        changed = false;
        /* Alternating directions carries a bound along a chain in one sweep, either way. */
        for (size_t i = 0, count = graph->hops.count; i < count; i++)
            changed |= tighten_hop(graph, &graph->hops.items[sweep % 2 ? count - 1 - i : i]);
        for (size_t i = 0; i < graph->stops.count; i++)
            changed |= tighten_stop(&graph->stops.items[i]);
    }
}
