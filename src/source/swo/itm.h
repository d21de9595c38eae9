/* The packets of Arm's ITM and DWT. There may be no synchronisation packet, and a UART may lose
   bytes, so samples that lie in the image's code are what shows where packets begin. */
#ifndef NIOS_GPROF_SOURCE_SWO_ITM_H
#define NIOS_GPROF_SOURCE_SWO_ITM_H

#include "nios-gprof/source/source.h"

enum itm_kind { ITM_SAMPLE, ITM_ASLEEP, ITM_ENTER, ITM_EXIT, ITM_RESUME, ITM_LOSS };

struct itm_event {
    uint32_t value; /* a PC, or the number of an exception */
    uint32_t kind;
};

struct itm_tally {
    uint64_t samples, in_code, asleep, exceptions;
    uint64_t overflows; /* that the target reported */
    uint64_t damaged;   /* bytes that are no packet */
};

/* Starts zeroed but for `options`. The caller empties `events`. */
struct itm_decoder {
    const struct read_options *options;
    ARRAY(struct itm_event) events;
    struct itm_tally tally;
    uint32_t in_code[1024]; /* recent PCs that proved to be, with bit 0 set */
};

/* Returns how many bytes it took: all but a last packet that is not whole. */
size_t itm_decode(struct itm_decoder *decoder, const uint8_t *bytes, size_t size);

/* Higher for the more likely of two ways to read the same bytes. */
static inline int64_t itm_score(const struct itm_tally *tally)
{
    return (int64_t)(4 * tally->in_code + tally->samples + 2 * tally->asleep + tally->exceptions) -
           (int64_t)(2 * tally->damaged);
}

#endif
