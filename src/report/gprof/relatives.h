/* The lines above and below an entry of the call graph, in the order in which they are printed. */
#ifndef NIOS_GPROF_RELATIVES_H
#define NIOS_GPROF_RELATIVES_H

#include "src/report/gprof/entries.h"

/* Keys for the arcs that carry no time, below that of any time. */
enum { SELF_CALL, WITHIN_CYCLE, CARRIES_TIME };

struct relative {
    uint64_t key, count;
    struct arc_time time;
    uint32_t function;
    uint32_t site; /* for a caller with -l: the first of the costs' sites in that line */
};

/* Starts zeroed and is reused from call to call. Free `items`. */
struct relatives {
    struct relative *items;
    size_t count, capacity;
};

/* gprof2dot shares time out by the counts of arcs, so where there are no calls, samples stand in. A
   function's calls of itself have none, and are left out. */
static inline bool shows_samples_for_calls(const struct costs *costs)
{
    return costs->measured && !costs->counts_calls;
}

/* Callers, the dearest last. With -l, each line that calls is one. */
void relatives_above(struct relatives *relatives, const struct entries *entries, uint32_t function);
/* Callees or a cycle's members, the dearest first. */
void relatives_below(struct relatives *relatives, const struct entries *entries, uint32_t entry);

#endif
