/* Ordering rows without comparing them pair by pair. Every sort is stable, so apply the least
   significant key first. */
#ifndef NIOS_GPROF_RANKING_H
#define NIOS_GPROF_RANKING_H

#include "nios-gprof/base/sort.h"

struct ranked {
    uint64_t key;
    const char *name;
    uint32_t item;
};

/* As strcmp orders the names. Overwrites the keys. */
void rank_by_name(struct ranked *items, size_t count);

/* A key that orders times, which are never negative, as their values. */
static inline uint64_t time_key(double time)
{
    uint64_t key;
    memcpy(&key, &time, sizeof key);
    return key;
}

#endif
