/* What changed between two runs, which may be of different builds and sampled at different rates.
 */
#ifndef NIOS_GPROF_COMPARISON_H
#define NIOS_GPROF_COMPARISON_H

#include "nios-gprof/view/function_table.h"

/* A change is beyond noise from this many standard deviations. A function matters to a budget from
   this share of the later run's time. */
enum { NOISE_DEVIATIONS = 3, MATTERING_PERCENT = 1 };

/* The strings are printable, and the run's own. */
struct run_function {
    char *symbol, *name;
    char *file; /* the base name, or NULL */
    double time;
    uint64_t calls;
    bool excluded; /* by a symspec, or as the profiler's own */
};

struct run {
    ARRAY(struct run_function) functions;
    char *unit;
    double rate;   /* samples per unit, on average; 0 without samples */
    bool filtered; /* by symspecs */
    bool narrowed; /* to the functions that symspecs name, so no vanished one is among them */
    bool calls_incomplete;
};

void run_init(struct run *run, const struct function_table *table);
void run_deinit(struct run *run);

enum side { BEFORE, AFTER };

/* A function with all its clones. */
struct change {
    const struct run_function *function; /* one of them, for its name; NULL for the total */
    bool by_file;                        /* it has a namesake in another file */
    bool present[2];
    double time[2];
    uint64_t calls[2];
    bool beyond_noise, over_budget;
};

struct comparison {
    struct change total;
    ARRAY(struct change) changes; /* those beyond noise first, then by size */
    size_t unchanged;
};

/* The runs must have one unit, unless one has no samples; then only calls are compared. `budget`
   is the growth that is allowed, in percent, or negative for any. The result borrows the runs. */
void comparison_init(struct comparison *comparison, const struct run *before,
                     const struct run *after, double budget);
void comparison_deinit(struct comparison *comparison);

#endif
