/* The limits that nios-gprof-formats(5) states. */
#ifndef NIOS_GPROF_SOURCE_LIMITS_H
#define NIOS_GPROF_SOURCE_LIMITS_H

#include <stdint.h>

#define MEBIBYTE (UINT64_C(1) << 20)
#define MAX_FILE_BYTES (2048 * MEBIBYTE)
#define MAX_LINE_BYTES (128 * MEBIBYTE)
#define MAX_DECODED_BYTES (256 * MEBIBYTE) /* of one dump in a text form */
#define MAX_BINS (UINT64_C(1) << 27)       /* in one dump, as are the arcs */
#define MAX_ARCS UINT64_C(50000000)

/* How much of a file may stay in memory behind a reader that passes over it. */
#define RELEASE_STEP (4 * MEBIBYTE)

#endif
