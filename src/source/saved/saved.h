/* A saved profile: the magic, a version, saved.proto's Profile, and the CRC-32 of all that. The two
   numbers have four bytes each, the lowest first. */
#ifndef NIOS_GPROF_SOURCE_SAVED_H
#define NIOS_GPROF_SOURCE_SAVED_H

#include "nios-gprof/base/input.h"
#include "nios-gprof/source/source.h"

#define SAVED_MAGIC "\211nios-gprof\n"
enum {
    SAVED_MAGIC_BYTES = sizeof SAVED_MAGIC - 1,
    SAVED_NUMBER_BYTES = 4,
    SAVED_HEADER_BYTES = SAVED_MAGIC_BYTES + SAVED_NUMBER_BYTES,
    SAVED_VERSION = 1,
};

enum { FRAME_ADDRESS, FRAME_SAMPLES, FRAME_CALLS, FRAME_PARENT_DISTANCE, FRAME_WORDS };

/* How many 64-bit words an array of records is. */
#define WORDS_OF(array) ((array).count * (sizeof *(array).items / sizeof(uint64_t)))

static inline bool is_saved_profile(const uint8_t *bytes, size_t size)
{
    return size >= SAVED_MAGIC_BYTES && memcmp(bytes, SAVED_MAGIC, SAVED_MAGIC_BYTES) == 0;
}

MUST_CHECK struct error *saved_read(struct recording *recording, const struct input *input,
                                    const struct read_options *options, struct notices *notices);

#endif
