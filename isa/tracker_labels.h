/* The tracker's memory of branches: for each target, what the registers hold on the way there. */
#ifndef NIOS_GPROF_ISA_TRACKER_LABELS_H
#define NIOS_GPROF_ISA_TRACKER_LABELS_H

#include "isa/tracker.h"

/* Not yet reached. Branches beyond this many carry no values. */
enum { MAX_LABELS = 256 };

struct label {
    uint64_t address;
    struct registers *registers;
};

struct labels {
    /* By address. Those before `next` lie behind the walk, and wait for its next pass. */
    struct label items[MAX_LABELS];
    size_t count, next;
    uint64_t next_address; /* UINT64_MAX if there is none */
    /* Items from `count` to `pool_used` keep their registers, for reuse. */
    struct registers pool[MAX_LABELS];
    size_t pool_used;
};

void registers_copy(struct registers *to, const struct registers *from);
/* Keeps only what both agree on. */
void registers_merge(struct registers *to, const struct registers *from);

void labels_init(struct labels *labels);
void labels_rewind(struct labels *labels);
void labels_leave(struct labels *labels, uint64_t address, bool behind,
                  const struct registers *registers);

static inline bool labels_are_due(const struct labels *labels, uint64_t address)
{
    return labels->next_address <= address && labels->next < labels->count;
}

/* Its registers last until the next label is left. */
struct label labels_take_next(struct labels *labels);

#endif
