/* Whether the ITM's packets are bare or in frames, and where those begin. Nothing in a capture need
   say so, and so each way is tried. */
#ifndef NIOS_GPROF_SOURCE_SWO_FRAMING_H
#define NIOS_GPROF_SOURCE_SWO_FRAMING_H

#include "src/source/swo/itm.h"

struct framing {
    bool has_frames;
    uint8_t offset;         /* of the first whole frame */
    uint8_t stream;         /* the ITM's */
    struct itm_tally tally; /* of the bytes, read this way */
};

struct framing framing_find(const uint8_t *bytes, size_t size, const struct read_options *options);
/* The best offset for frames, where the stream is known. */
struct framing framing_align(const uint8_t *bytes, size_t size, uint8_t stream,
                             const struct read_options *options);

#endif
