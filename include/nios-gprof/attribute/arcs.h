/* Who called whom: a recording's arc records as arcs between functions, with the calls that tail
   jumps erased put back. Functions are indices into `image->functions`. */
#ifndef NIOS_GPROF_ARCS_H
#define NIOS_GPROF_ARCS_H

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

enum arc_kind arc_kind_of(const struct static_call *call);
const char *arc_kind_name(const struct arc *arc);
const char *arc_origin_name(const struct arc *arc);

/* The part of an arc that one instruction made. */
struct site_arc {
    uint64_t address; /* in the caller: the call instruction where it was found */
    struct arc arc;
};

/* By caller, then callee, each pair once. */
struct arcs {
    struct arc *items;
    size_t count, capacity;
};

/* By address. */
struct site_arcs {
    struct site_arc *items;
    size_t count, capacity;
};

struct arc_options {
    bool static_arcs; /* -c */
    bool as_recorded;
};

/* Fills the empty `arcs`, and `sites` unless it is NULL, from a finished recording. The caller
   frees their items. */
void arcs_from_recording(const struct image *image, struct call_index *calls,
                         const struct recording *recording, struct arc_options options,
                         struct arcs *arcs, struct site_arcs *sites);
/* Puts arcs that were added in any order back as described. `sites` may be NULL. */
void arcs_merge(struct arcs *arcs, struct site_arcs *sites);

#endif
