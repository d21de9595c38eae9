/* Greedy chaining, after Pettis and Hansen, "Profile guided code positioning" (1990), in the form
   that gives GNU gprof's order: a chain grows by one lone thing at a time, at its nearer end. */
#include "src/report/gprof/order/placement.h"

#include "nios-gprof/base/sort.h"

/* Links beyond this share of the calls must not disturb the chains of the others. */
#define HOT_SHARE 0.99

struct bead {
    uint32_t chain; /* NO_INDEX while alone */
    uint32_t next;
    int32_t position; /* ascending along the chain, from wherever */
};

struct chain {
    uint32_t first, last;
};

struct chains {
    struct bead *beads;
    ARRAY(struct chain) chains;
};

void placement_init(struct placement *placement, uint32_t count)
{
    *placement = (struct placement){.taken = NEW_ZEROED(bool, count), .count = count};
}

void placement_deinit(struct placement *placement)
{
    free(placement->links.items);
    free(placement->order.items);
    free(placement->taken);
}

static void invert_counts(struct placement *placement)
{
    for (size_t i = 0; i < placement->links.count; i++)
        placement->links.items[i].count = ~placement->links.items[i].count;
}

void placement_sort_links(struct placement *placement)
{
    invert_counts(placement);
    SORT_BY(placement->links.items, placement->links.count, count);
    invert_counts(placement);
}

size_t placement_links_within(const struct placement *placement, double share)
{
    double total = 0, sum = 0;
    for (size_t i = 0; i < placement->links.count; i++)
        total += (double)placement->links.items[i].count;
    for (size_t i = 0; i < placement->links.count && total > 0; i++) {
        sum += (double)placement->links.items[i].count;
        if (sum / total > share)
            return i;
    }
    return placement->links.count;
}

void placement_add(struct placement *placement, uint32_t thing)
{
    if (!placement->taken[thing])
        *ARRAY_PUSH(&placement->order) = thing;
    placement->taken[thing] = true;
}

/* Where both ends are as near, a caller goes before its callee. */
static void join(struct chains *chains, uint32_t lone, uint32_t anchor, bool lone_calls)
{
    struct bead *beads = chains->beads;
    if (beads[anchor].chain == NO_INDEX) {
        beads[anchor] = (struct bead){chains->chains.count, NO_INDEX, 0};
        *ARRAY_PUSH(&chains->chains) = (struct chain){anchor, anchor};
    }
    struct chain *chain = &chains->chains.items[beads[anchor].chain];
    int32_t first = beads[chain->first].position, last = beads[chain->last].position;
    int32_t before = beads[anchor].position - first, after = last - beads[anchor].position;
    if (before == after ? lone_calls : before < after) {
        beads[lone] = (struct bead){beads[anchor].chain, chain->first, first - 1};
        chain->first = lone;
    } else {
        beads[lone] = (struct bead){beads[anchor].chain, NO_INDEX, last + 1};
        beads[chain->last].next = lone;
        chain->last = lone;
    }
}

static bool is_open(const struct placement *placement, const struct link *link)
{
    return !placement->taken[link->caller] && !placement->taken[link->callee];
}

static void add_chains_along(struct placement *placement, struct chains *chains, size_t link_count)
{
    const struct link *links = placement->links.items;
    for (size_t i = 0; i < link_count; i++) {
        if (!is_open(placement, &links[i]))
            continue;
        if (chains->beads[links[i].caller].chain == NO_INDEX)
            join(chains, links[i].caller, links[i].callee, true);
        else if (chains->beads[links[i].callee].chain == NO_INDEX)
            join(chains, links[i].callee, links[i].caller, false);
    }
    for (size_t i = 0; i < chains->chains.count; i++)
        for (uint32_t thing = chains->chains.items[i].first; thing != NO_INDEX;
             thing = chains->beads[thing].next)
            placement_add(placement, thing);
    chains->chains.count = 0;
}

void placement_add_chains(struct placement *placement)
{
    struct chains chains = {.beads = NEW_ARRAY(struct bead, placement->count)};
    for (uint32_t thing = 0; thing < placement->count; thing++)
        chains.beads[thing] = (struct bead){NO_INDEX, NO_INDEX, 0};
    add_chains_along(placement, &chains, placement_links_within(placement, HOT_SHARE));
    add_chains_along(placement, &chains, placement->links.count);
    free(chains.beads);
    free(chains.chains.items);
}
