/* A recording laid over its image: whose samples they are, and who called whom. Every view starts
   from here. Functions are indices into `image->functions`.

   Time is counted in ticks, which are periods of the highest sampling rate. So ticks are samples,
   unless runs of different rates were summed. Only what is printed goes through costs_time(). */
#ifndef NIOS_GPROF_COSTS_H
#define NIOS_GPROF_COSTS_H

#include "nios-gprof/attribute/arcs.h"

/* The main program, a task or an interrupt. */
struct context {
    enum context_kind kind;
    char *name;     /* printable */
    char *label;    /* "[task logger]" */
    uint32_t entry; /* the function that it starts in, or NO_INDEX */
    double samples, ticks;
    bool selected; /* by --task, or for want of it. Nothing else here counts the others. */
};

/* Self time: the part of a bin that lies in one function, or one sampled address. */
struct span {
    uint64_t start, end;
    double samples, ticks;
    uint32_t function, context;
    bool split; /* another function has part of the bin, so this part is a guess */
};

/* A function as one chain of calls reached it. A context's root has no parent, and as its function
   <interrupt> or NO_INDEX. Inlined functions are found from the addresses. */
struct stack_node {
    uint64_t site;  /* within the parent's call or tail jump, or NO_ADDRESS */
    uint64_t calls; /* if the source counted them by stack */
    double self;
    uint32_t parent, function, context;
    double idle; /* the part of `self` that is no work; set by the views */
};

/* The part of a node's self time that was spent at one address. */
struct stack_leaf {
    uint64_t address;
    double ticks;
    uint32_t node;
    bool split; /* from a bin that holds other lines too */
    bool idle;
};

struct stacks {
    ARRAY(struct stack_node) nodes; /* parents first */
    ARRAY(struct stack_leaf) leaves;
};

struct costs {
    const struct image *image;
    const struct recording *recording;
    struct call_index *calls;

    bool measured;      /* there are stacks; else callers' times are estimated from the arcs */
    bool exact;         /* a trace: a sample is one instruction, and none is missing */
    bool has_addresses; /* by `keep_addresses` */
    bool counts_calls;  /* so an arc's count means something */

    const char *unit; /* of time: "seconds", "instructions", "samples" or the profile's own */
    char unit_letter;
    bool rate_known, mixed_rates;
    double rate;      /* ticks per unit; 1 if unknown */
    double bin_bytes; /* the widest bin; 0 without a histogram */

    /* Over all spans, those of the profiler's own routines and <unknown> included. */
    uint64_t total_samples;
    double total_ticks;

    ARRAY(struct context) contexts; /* at least one */
    ARRAY(struct span) spans;       /* by function, then start */
    uint32_t *first_span;           /* per function, and one more */
    struct arcs arcs;
    struct site_arcs sites; /* by caller, callee and address; only with `keep_addresses` */
    uint32_t *first_site;   /* per caller, and one more */
    struct stacks stacks;   /* if measured; the leaves only with `keep_addresses` */
};

struct costs_options {
    bool static_arcs; /* -c */
    bool as_recorded;
    bool keep_addresses;
    const char *task; /* the name of the only contexts to count, or NULL */
};

/* The costs borrow the index and its image. The recording is finished, but for its stacks, which
   may grow afterwards. */
void costs_init(struct costs *costs, const struct image *image, struct call_index *calls,
                const struct recording *recording, const struct costs_options *options);
void costs_deinit(struct costs *costs);

/* Fails, naming those that there are, if the task that was asked for is not among the contexts. */
MUST_CHECK struct error *costs_check_task(const struct costs *costs, const char *task);
/* Says why the profile is empty or weak, and nothing when all is well. */
void costs_assess(const struct costs *costs, struct notices *notices);

/* The instructions that made an arc's calls, by address. */
const struct site_arc *costs_sites(const struct costs *costs, const struct arc *arc, size_t *count);

static inline const struct span *costs_spans(const struct costs *costs, uint32_t function,
                                             size_t *count)
{
    *count = costs->first_span[function + 1] - costs->first_span[function];
    return costs->spans.items + costs->first_span[function];
}

/* By stacks or by arcs. */
static inline bool costs_know_callers(const struct costs *costs)
{
    return costs->measured || costs->arcs.count > 0;
}

static inline double costs_time(const struct costs *costs, double ticks)
{
    return ticks / costs->rate;
}

/* Of the whole run, the profiler's own routines included. */
static inline double costs_percent(const struct costs *costs, double ticks)
{
    return costs->total_ticks > 0 ? 100 * ticks / costs->total_ticks : 0;
}

/* One standard deviation of ticks that were measured with so many samples; 0 for a trace. */
double costs_error(const struct costs *costs, double ticks, double samples);

const char *context_kind_name(enum context_kind kind);

#endif
