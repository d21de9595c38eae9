/* A scan's memory of branches: for each target, what the registers hold on the way there. */
#ifndef NIOS_GPROF_ISA_LABELS_H
#define NIOS_GPROF_ISA_LABELS_H

#include "isa/tracker.h"

/* Not yet reached. Branches beyond this many carry no values. */
enum { MAX_LABELS = 256 };

struct label {
    uint64_t address;
    struct register_values *registers;
};

struct labels {
    /* By address. Those before `next` lie behind the walk, and wait for its next pass. */
    struct label items[MAX_LABELS];
    size_t count, next;
    uint64_t next_address; /* UINT64_MAX if there is none */
    /* Items from `count` to `pool_used` keep their registers, for reuse. */
    struct register_values pool[MAX_LABELS];
    size_t pool_used;
};

void labels_init(struct labels *labels);
void labels_rewind(struct labels *labels);
void labels_leave(struct labels *labels, uint64_t address, bool behind,
                  const struct register_values *registers);

static inline bool labels_are_due(const struct labels *labels, uint64_t address)
{
    return labels->next_address <= address && labels->next < labels->count;
}

/* Its registers last until the next label is left. */
struct label labels_take_next(struct labels *labels);

#endif
