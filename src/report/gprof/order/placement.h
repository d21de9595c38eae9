/* A link order that puts callers beside their callees, for functions or for object files. */
#ifndef NIOS_GPROF_PLACEMENT_H
#define NIOS_GPROF_PLACEMENT_H

#include "nios-gprof/view/graph.h"

/* Calls between two different things to be placed. */
struct link {
    uint64_t count;
    uint32_t caller, callee;
};

struct placement {
    ARRAY(struct link) links;
    ARRAY(uint32_t) order;
    bool *taken; /* per thing: it is in `order`, or is being held back from it */
    uint32_t count;
};

void placement_init(struct placement *placement, uint32_t count);
void placement_deinit(struct placement *placement);

/* Puts the busiest links first, leaving ties as they were. */
void placement_sort_links(struct placement *placement);
/* How many of the sorted links it takes to stay within a share of all their calls. */
size_t placement_links_within(const struct placement *placement, double share);
/* Appends a thing to the order unless it is taken. */
void placement_add(struct placement *placement, uint32_t thing);
/* Strings what is not taken into chains along the sorted links, and appends those. */
void placement_add_chains(struct placement *placement);

#endif
