/* From the caller address in an arc record to the call instructions that it can stand for.

   Runtimes store the return address or the call's own address, and many round it down. Which of
   these a profile did is read off the profile itself. */
#ifndef NIOS_GPROF_SITES_H
#define NIOS_GPROF_SITES_H

#include "nios-gprof/program/calls.h"
#include "nios-gprof/recording/recording.h"

struct site {
    uint64_t address;
    uint32_t caller;
    uint32_t callee; /* `indirect_child` for a call through a pointer */
};

struct site_finder {
    const struct image *image;
    struct call_index *calls;
    uint64_t bucket_base;  /* rounding counts from here, or from 0 */
    unsigned bucket_bytes; /* what `from` was rounded down to a multiple of */
    bool own_address;      /* `from` derives from the call, not from where it returns to */
    bool entries_only;     /* every record holds two function entries, as in GNU's gmon.sum */

    ARRAY(struct site) found; /* the last answer, by address */
};

/* `callees` has the function of each record's `self`. */
void site_finder_init(struct site_finder *finder, const struct image *image,
                      struct call_index *calls, const struct recording *recording,
                      const uint32_t *callees);
void site_finder_deinit(struct site_finder *finder);

/* Fills `found` for records that share their `from`. */
void site_finder_search(struct site_finder *finder, const struct recorded_arc *records,
                        const uint32_t *callees, size_t count);

#endif
