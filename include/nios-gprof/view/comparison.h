/* What changed between two runs, which may be of different builds and sampled at different rates.
 */
#ifndef NIOS_GPROF_COMPARISON_H
#define NIOS_GPROF_COMPARISON_H

#include "nios-gprof/program/depth.h"
#include "nios-gprof/program/sizes.h"
#include "nios-gprof/view/graph.h"

/* A change is beyond noise from this many standard deviations. A time matters to a budget from
   this share of the later run's. */
enum { NOISE_DEVIATIONS = 3, MATTERING_PERCENT = 1 };

/* Times are without idle. Only measured stacks give totals. */
enum measure {
    SELF_TIME,
    CONTEXT_TIME,
    TOTAL_TIME,
    FLASH_BYTES,
    RAM_BYTES,
    STACK_BYTES,
    MEASURE_COUNT
};

/* A function, a context or an object. The strings are printable. */
struct snapshot_item {
    const char *symbol, *name;
    const char *file; /* the base name, or NULL */
    double amount;
    uint64_t calls;
    bool excluded;   /* by a symspec, as the profiler's own, or as idle */
    bool is_leaf;    /* its total is its self time */
    bool is_minimum; /* a stack depth that is no bound */
};

/* All that is compared of one build and its run. */
struct snapshot {
    ARRAY(struct snapshot_item) items[MEASURE_COUNT];
    bool has[MEASURE_COUNT];
    const char *unit, *task; /* the latter from --task, or NULL */
    double rate;             /* samples per unit, on average; 0 without samples */
    double busy, idle;
    bool exact;
    bool filtered; /* by symspecs */
    bool narrowed; /* to the functions that symspecs name, so no vanished one is among them */
    bool calls_incomplete;
    ARRAY(char *) strings;
};

/* A printable copy that lasts as long as the snapshot. NULL stays NULL. */
const char *snapshot_string(struct snapshot *snapshot, const char *text);

/* A function's figures, as both an export and the views have them. */
struct function_times {
    double self, total;
    double idle_self, idle_total; /* parts of those */
    double whole_self;            /* from whole samples, so that equal runs compare equal */
};
/* `item` has the names and the calls. */
void snapshot_add_function(struct snapshot *snapshot, struct snapshot_item item,
                           const struct function_times *times);
void snapshot_add_context(struct snapshot *snapshot, const char *kind, const char *name,
                          double busy);
/* Adds the times of a profile. Where `baseline` does not tell idle from busy, what only idled now
   is taken to have done so then. */
void snapshot_add_profile(struct snapshot *snapshot, const struct graph *graph,
                          const struct snapshot *baseline);

void snapshot_add_symbol(struct snapshot *snapshot, const char *name, const char *file,
                         struct byte_counts bytes);
void snapshot_add_sizes(struct snapshot *snapshot, const struct image *image);

/* A root's stack when all the interrupts have come on top of it. */
void snapshot_add_interrupted(struct snapshot *snapshot, const char *name,
                              struct stack_figure figure);
/* Adds the roots, or the functions that the symspecs of --stack-usage name. */
void snapshot_add_stacks(struct snapshot *snapshot, const struct graph *graph,
                         const struct stack_usage *usage);

void snapshot_deinit(struct snapshot *snapshot);

enum side { BEFORE, AFTER };

/* An item with all its clones. */
struct change {
    const struct snapshot_item *item; /* one of them, for its name; NULL for a sum */
    bool by_file;                     /* it has a namesake in another file */
    bool present[2], is_minimum[2];
    double amount[2];
    uint64_t calls[2];
    bool beyond_noise, over_budget;
};

struct comparison {
    struct change total;          /* where the measure adds up, and contexts have none */
    ARRAY(struct change) changes; /* those beyond noise first, then by size */
    struct change noise;          /* the sum of those that have only noise, if there are several */
    size_t noisy, unchanged, over_budget; /* counts of items */
};

/* The runs' times must have one unit, unless one has no samples; then only calls are compared.
   `budget` is the growth that is allowed, in percent, or negative for any. The result borrows the
   snapshots. */
void comparison_init(struct comparison *comparison, const struct snapshot *before,
                     const struct snapshot *after, enum measure measure, double budget);
void comparison_deinit(struct comparison *comparison);

static inline bool measure_is_time(enum measure measure)
{
    return measure <= TOTAL_TIME;
}

static inline bool measure_adds_up(enum measure measure)
{
    return measure == SELF_TIME || measure == FLASH_BYTES || measure == RAM_BYTES;
}

#endif
