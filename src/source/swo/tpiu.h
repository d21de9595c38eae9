/* The frames in which a TPIU's formatter weaves several streams into one. */
#ifndef NIOS_GPROF_SOURCE_SWO_TPIU_H
#define NIOS_GPROF_SOURCE_SWO_TPIU_H

#include "nios-gprof/base/memory.h"

#include <stdbool.h>
#include <stdint.h>

enum { TPIU_FRAME_BYTES = 16, TPIU_STREAMS = 128, TPIU_PADDING = 0 };

/* Starts zeroed but for the first two. The caller takes from `bytes`. */
struct tpiu {
    uint8_t wanted, current; /* streams */
    ARRAY(uint8_t) bytes;    /* of the wanted one */
    uint64_t seen[2];        /* a bit for each stream that was named */
};

static inline bool tpiu_has_seen(const struct tpiu *tpiu, unsigned stream)
{
    return tpiu->seen[stream / 64] >> stream % 64 & 1;
}

/* `bytes` begin with a frame. Returns how many it took: all but a last frame that is not whole. */
size_t tpiu_decode(struct tpiu *tpiu, const uint8_t *bytes, size_t size);

#endif
