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

/* An arc record with its callee looked up. */
struct call_record {
    uint64_t self, count;
    uint32_t extent, callee; /* that hold `self` */
    uint32_t rank;
};

/* The records that share a caller address. */
struct record_group {
    uint64_t from; /* as recorded */
    const struct call_record *records;
    size_t count;
    /* Filled by site_finder_search, and valid until its next call. */
    const struct site *sites; /* by address */
    size_t site_count;
    struct site unseen_caller; /* who gets the calls that no site explains */
};

struct site_finder {
    const struct image *image;
    struct call_index *calls;
    uint64_t bucket_base;  /* rounding counts from here, or from 0 */
    unsigned bucket_bytes; /* what `from` was rounded down to a multiple of */
    bool own_address;      /* `from` derives from the call, not from where it returns to */
    bool entries_only;     /* every record holds two function entries, as in GNU's gmon.sum */
    bool follows_code;     /* some record stands for a direct call, as few generated ones do */

    ARRAY(struct site) found; /* the last answer, by address */
};

void site_finder_init(struct site_finder *finder, const struct image *image,
                      struct call_index *calls, const struct recording *recording);
void site_finder_deinit(struct site_finder *finder);

/* Whether a record was made by a direct call that can be told without a scan. */
bool site_finder_peek(const struct site_finder *finder, uint64_t from,
                      const struct call_record *record, struct site *site);
void site_finder_search(struct site_finder *finder, struct record_group *group);
/* Fills `found` with the calls that lie in, or else return into, so many bytes from `start`. */
void site_finder_scan(struct site_finder *finder, uint64_t start, unsigned bytes, bool own_address);
/* The most that one address may have been rounded by. Summed profiles may come from runtimes that
   differ, so one that rounds hides among others. */
unsigned site_finder_widest_bucket(const struct site_finder *finder, uint64_t from);
bool site_finder_found_call_to(const struct site_finder *finder, uint32_t callee);

/* The function that holds a caller address as recorded, or <interrupt>. */
uint32_t recorded_caller(const struct image *image, uint64_t from);
/* The call to mcount that a callee address stands for, or NULL. */
const struct static_call *hook_call_at(const struct image *image, struct call_index *calls,
                                       uint64_t self);

#endif
