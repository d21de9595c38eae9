/* A runtime's array of sample counters, as a histogram's bins. */
#ifndef NIOS_GPROF_SOURCE_COUNTERS_H
#define NIOS_GPROF_SOURCE_COUNTERS_H

#include "nios-gprof/recording/recording.h"

struct counter_type {
    uint8_t bytes;
    bool big_endian, is_signed;
};

/* Fills the histogram's bins from `size` bytes. */
void histogram_take_counters(struct histogram *histogram, const uint8_t *counters, size_t size,
                             struct counter_type type);

/* Warns if a 16-bit counter that wraps in silence came near to doing so. */
void warn_of_wrapping(const struct recording *dump, const char *name, struct notices *notices);

#endif
