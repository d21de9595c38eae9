/* A profile laid over its image: whose samples they are, and who called whom. Functions are
   indices into `image->functions`. */
#ifndef NIOS_GPROF_ANALYSIS_H
#define NIOS_GPROF_ANALYSIS_H

#include "nios-gprof/program/calls.h"
#include "nios-gprof/recording/recording.h"

enum arc_kind { ARC_CALL, ARC_TAIL, ARC_INDIRECT };
enum arc_origin { ORIGIN_PROFILE, ORIGIN_INFERRED, ORIGIN_STATIC };

struct arc {
    uint64_t count; /* 0 for an arc that was only seen in the code */
    uint32_t caller, callee;
    uint32_t rank;  /* orders one caller's arcs by where in it they were first met, to break ties */
    uint8_t kind;   /* enum arc_kind */
    uint8_t origin; /* enum arc_origin */
};

const char *arc_kind_name(const struct arc *arc);
const char *arc_origin_name(const struct arc *arc);

/* The part of an arc that one instruction made. */
struct site_arc {
    uint64_t address; /* in the caller: the call instruction where it was found */
    struct arc arc;
};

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

    ARRAY(struct arc) arcs;          /* by caller, then callee, each pair once */
    ARRAY(struct site_arc) sites;    /* by address; only with `keep_addresses` */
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

/* Refuses one file's profile if it is shown to be another image's. One that is provably only
   displaced is shifted into place, with a notice, if `may_shift`. */
MUST_CHECK struct error *recording_fit(struct recording *recording, const struct image *image,
                                       struct call_index *calls, bool may_shift,
                                       struct notices *notices);

#endif
