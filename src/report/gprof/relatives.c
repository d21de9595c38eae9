#include "src/report/gprof/relatives.h"

#include "nios-gprof/view/look_ahead.h"
#include "src/report/gprof/ranking.h"

enum { FEW_RELATIVES = 24 };

static void index_sites(struct relatives *relatives, const struct report_context *context)
{
    const struct analysis *analysis = context->analysis;
    relatives->first_site = NEW_ZEROED(uint32_t, (size_t)context->graph->node_count + 1);
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const struct arc *arc = &analysis->sites.items[i].arc;
        if (graph_keeps_arc(context->graph, arc)) {
            *ARRAY_PUSH(&relatives->sites) = (struct callee_site){arc->callee, i};
            relatives->first_site[arc->callee + 1]++;
        }
    }
    SORT_BY(relatives->sites.items, relatives->sites.count, callee);
    for (uint32_t node = 0; node < context->graph->node_count; node++)
        relatives->first_site[node + 1] += relatives->first_site[node];
}

void relatives_init(struct relatives *relatives, const struct listing *listing)
{
    *relatives = (struct relatives){.listing = listing, .graph = listing->context->graph};
    if (listing->context->options->by_line)
        index_sites(relatives, listing->context);
}

void relatives_deinit(struct relatives *relatives)
{
    free(relatives->list.items);
    free(relatives->calling_lines.items);
    free(relatives->sites.items);
    free(relatives->first_site);
}

static uint64_t cost_key(const struct graph *graph, const struct arc *arc)
{
    if (graph->tallies[arc->caller].group == graph->tallies[arc->callee].group)
        return arc->caller == arc->callee ? SELF_CALL : WITHIN_CYCLE;
    struct arc_time ticks = graph_arc_ticks(graph, arc);
    return CARRIES_TIME + time_key(ticks.self + ticks.children);
}

static void add(struct relatives *relatives, const struct arc *arc, uint32_t function,
                uint32_t calling_line)
{
    *ARRAY_PUSH(&relatives->list) =
        (struct relative){cost_key(relatives->graph, arc), arc->count, function, calling_line};
}

/* With -l, each source line that calls a function is a caller of its own. */
static void add_calling_lines(struct relatives *relatives, uint32_t callee)
{
    const struct analysis *analysis = relatives->graph->analysis;
    relatives->calling_lines.count = 0;
    for (uint32_t i = relatives->first_site[callee]; i < relatives->first_site[callee + 1]; i++) {
        const struct site_arc *site = &analysis->sites.items[relatives->sites.items[i].site];
        struct place place = place_at(analysis->image, site->arc.caller, site->address, NULL);
        *ARRAY_PUSH(&relatives->calling_lines) =
            (struct calling_line){place_line_key(&place), site->arc.count, place};
    }
    struct calling_line *lines = relatives->calling_lines.items;
    size_t count = relatives->calling_lines.count;
    SORT_BY(lines, count, line_key);
    SORT_BY(lines, count, place.function);
    for (size_t first = 0, next = 0; first < count; first = next) {
        struct arc arc = {.caller = lines[first].place.function, .callee = callee};
        while (next < count && lines[next].place.function == arc.caller &&
               lines[next].line_key == lines[first].line_key)
            arc.count += lines[next++].count;
        add(relatives, &arc, arc.caller, first);
    }
}

static bool is_cheaper(const struct relative *a, const struct relative *b)
{
    return a->key < b->key || (a->key == b->key && a->count < b->count);
}

/* Nearly every list is short, and then one pass on both keys beats a sort on each. */
static void sort_cheapest_first(struct relatives *relatives)
{
    struct relative *list = relatives->list.items;
    if (relatives->list.count > FEW_RELATIVES) {
        SORT_BY(list, relatives->list.count, count);
        SORT_BY(list, relatives->list.count, key);
        return;
    }
    for (size_t i = 1; i < relatives->list.count; i++) {
        struct relative held = list[i];
        size_t slot = i;
        for (; slot > 0 && is_cheaper(&held, &list[slot - 1]); slot--)
            list[slot] = list[slot - 1];
        list[slot] = held;
    }
}

void relatives_above(struct relatives *relatives, uint32_t function)
{
    const struct graph *graph = relatives->graph;
    relatives->list.count = 0;
    if (relatives->first_site) {
        add_calling_lines(relatives, function);
    } else {
        for (uint32_t in = graph->first_in[function]; in < graph->first_in[function + 1]; in++) {
            const struct arc *arc = &graph->arcs[graph->arcs_in[in]];
            add(relatives, arc, arc->caller, NO_INDEX);
        }
    }
    sort_cheapest_first(relatives);
}

static void add_callees_backwards(struct relatives *relatives, uint32_t function)
{
    const struct graph *graph = relatives->graph;
    for (uint32_t out = graph->first_out[function + 1]; out-- > graph->first_out[function];) {
        const struct arc *arc = &graph->arcs[graph->arcs_out[out]];
        add(relatives, arc, arc->callee, NO_INDEX);
    }
}

static void add_members_backwards(struct relatives *relatives, const struct graph_cycle *cycle)
{
    const struct graph *graph = relatives->graph;
    for (uint32_t i = cycle->member_count; i-- > 0;) {
        uint32_t member = cycle->members[i];
        const struct graph_node *node = &graph->nodes[member];
        *ARRAY_PUSH(&relatives->list) =
            (struct relative){time_key(tally_total(&graph->tallies[member])),
                              node->calls + node->self_calls, member, NO_INDEX};
    }
}

/* Gathered backwards and reversed after sorting, so that ties keep their first order. */
void relatives_below(struct relatives *relatives, uint32_t entry)
{
    const struct graph *graph = relatives->graph;
    relatives->list.count = 0;
    if (entry < graph->node_count)
        add_callees_backwards(relatives, entry);
    else
        add_members_backwards(relatives, &graph->cycles[entry - graph->node_count]);
    sort_cheapest_first(relatives);
    struct relative *list = relatives->list.items;
    for (size_t low = 0, high = relatives->list.count; low + 1 < high; low++) {
        struct relative held = list[low];
        list[low] = list[--high];
        list[high] = held;
    }
}

static void load_citation(const void *context, uint32_t entry, enum lead lead)
{
    const struct listing *listing = context;
    const struct citation *citation = &listing->citations[entry];
    if (lead == LEAD_NEIGHBOURS)
        PREFETCH(citation);
    else
        prefetch_bytes(listing->text.buffer + citation->start, citation->size);
}

void relatives_look_ahead(const struct relatives *relatives, size_t position)
{
    const struct listing *listing = relatives->listing;
    const uint32_t *entry = &listing->by_number.items[position];
    size_t left = listing->by_number.count - 1 - position;
    look_ahead(relatives->graph, entry, left, 1, TO_CALLERS, load_citation, listing);
    look_ahead(relatives->graph, entry, left, 1, TO_CALLEES, load_citation, listing);
    for (size_t lead = LEAD_NEIGHBOUR_DATA; lead <= LEAD_NEIGHBOURS && lead <= left; lead++)
        load_citation(listing, entry[lead], lead);
}
