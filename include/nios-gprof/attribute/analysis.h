/* A profile laid over its image: whose samples they are, and who called whom. Functions are
   indices into `image->functions`. */
#ifndef NIOS_GPROF_ANALYSIS_H
#define NIOS_GPROF_ANALYSIS_H

#include "nios-gprof/attribute/arcs.h"

/* The part of one non-empty bin that went to one function. */
struct sample_span {
    uint64_t start, end;
    uint64_t bin_start, bin_end;
    double samples, time;
    uint32_t function;
};

struct analysis {
    const struct image *image;
    const struct recording *recording;
    struct call_index *calls;

    /* Time is in `unit`: the profile's own, or "samples" when a rate is unknown. */
    const char *unit;
    char unit_letter;
    bool rate_known;
    double rate;      /* samples per unit: the highest if they differ, 1 if unknown */
    double bin_bytes; /* the widest bin; 0 without a histogram */

    /* Per function. Over all of them, the profiler's own and <unknown> included, these add up to
       the totals. */
    double *samples, *time;
    uint64_t total_samples;
    double total_time;
    /* Samples in bins so wide that they cannot tell the functions in them apart. */
    uint64_t blurred_samples;
    uint64_t busiest_unknown_address; /* the start of the fullest bin that no function touches */

    struct arcs arcs;                /* by caller, then callee, each pair once */
    struct site_arcs sites;          /* by address; only with `keep_addresses` */
    ARRAY(struct sample_span) spans; /* by start; only with `keep_addresses` */
};

struct analysis_options {
    bool static_arcs; /* -c */
    bool as_recorded;
    bool keep_addresses;
};

/* The analysis borrows the index, its image and the finished profile. */
void analysis_init(struct analysis *analysis, const struct image *image, struct call_index *calls,
                   const struct recording *recording, const struct analysis_options *options);
void analysis_deinit(struct analysis *analysis);

/* Says why the profile is empty or weak, and nothing when all is well. */
void analysis_assess(const struct analysis *analysis, struct notices *notices);

#endif
