/* The part of the call tree that is worth reading, from its roots down, or down or up from the
   frames that a symspec names. A function that calls itself is one branch. Times are in ticks. */
#ifndef NIOS_GPROF_BRANCHES_H
#define NIOS_GPROF_BRANCHES_H

#include "nios-gprof/view/load.h"

struct branch {
    /* Upwards, these are the parts of the named frame's figures that came this way. */
    double total, self, busy; /* `busy` is of `total` */
    uint64_t calls;           /* 0 if not known */

    uint32_t frame; /* of the tree, or NO_INDEX for a cycle or the rest */
    uint32_t cycle; /* as printed, or 0 */
    uint32_t rest;  /* if not 0, this stands for so many light branches */
    uint32_t depth; /* from 0 */
    bool is_last;   /* of its parent's */
    bool is_inlined, is_recursive, has_estimated_calls;
};

struct branches {
    ARRAY(struct branch) list; /* each before those under it; the busiest first */
    double threshold;          /* in percent of `whole`: "run", "busy time" or "root" */
    const char *whole;
    bool is_pruned;
    bool is_cut; /* there were too many paths, so the later branches end early */
    bool knows_idle;
};

/* `filter` is FILTER_TREE or FILTER_CALLERS. With a negative threshold, branches are left out that
   are a small part of the busy time, or of the named frame above them. */
void branches_init(struct branches *branches, const struct call_tree *tree, const struct load *load,
                   enum filter filter, double threshold);
void branches_deinit(struct branches *branches);

#endif
