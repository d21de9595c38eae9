#include "src/attribute/repair/flow.h"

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

static void replace_in_sums(struct flow *flow, const struct flow_edge *edge, struct bounds old)
{
    struct bounds change = {edge->taken.least - old.least, edge->taken.most - old.most};
    flow->nodes.items[edge->to].in.least += change.least;
    flow->nodes.items[edge->to].in.most += change.most;
    if (edge->from != FLOW_OUTSIDE) {
        flow->nodes.items[edge->from].out.least += change.least;
        flow->nodes.items[edge->from].out.most += change.most;
    }
}

static bool tighten_edge(struct flow *flow, struct flow_edge *edge)
{
    struct bounds old = edge->taken;
    const struct flow_node *to = &flow->nodes.items[edge->to];
    narrow(&edge->taken, old, to->in, to->entries, true);
    if (edge->from != FLOW_OUTSIDE) {
        const struct flow_node *from = &flow->nodes.items[edge->from];
        narrow(&edge->taken, old, from->out, from->entries, from->passes_all_on);
    }
    bool changed = settle(&edge->taken, old);
    replace_in_sums(flow, edge, old);
    return changed;
}

static bool tighten_node(struct flow_node *node)
{
    struct bounds old = node->entries;
    node->entries.least = MAX(old.least, MAX(node->in.least, node->out.least));
    node->entries.most = MIN(old.most, node->in.most);
    if (node->passes_all_on)
        node->entries.most = MIN(node->entries.most, node->out.most);
    return settle(&node->entries, old);
}

void flow_tighten(struct flow *flow)
{
    for (size_t i = 0; i < flow->nodes.count; i++)
        flow->nodes.items[i].in = flow->nodes.items[i].out = (struct bounds){0};
    for (size_t i = 0; i < flow->edges.count; i++)
        replace_in_sums(flow, &flow->edges.items[i], (struct bounds){0});

    bool changed = true;
    for (unsigned sweep = 0; changed && sweep < MAX_SWEEPS; sweep++) {
        changed = false;
        /* Alternating directions carries a bound along a chain in one sweep, either way. */
        for (size_t i = 0, count = flow->edges.count; i < count; i++)
            changed |= tighten_edge(flow, &flow->edges.items[sweep % 2 ? count - 1 - i : i]);
        for (size_t i = 0; i < flow->nodes.count; i++)
            changed |= tighten_node(&flow->nodes.items[i]);
    }
}
