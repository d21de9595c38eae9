/* The arithmetic of sample counts. */
#ifndef NIOS_GPROF_SAMPLING_H
#define NIOS_GPROF_SAMPLING_H

#include <stddef.h>
#include <stdint.h>

/* One standard deviation of a time that was measured with so many samples. */
double sampling_error(double time, double samples);

/* The nearest count, saturating at both ends. */
uint64_t nearest_count(double value);

/* Divides `total` into whole shares, in proportion to the weights, that add up to exactly `total`.
   The largest remainders are rounded up, and a weight of zero gets nothing. */
void apportion(uint64_t total, const double *weights, size_t count, uint64_t *shares);

/* A key for sort.h that puts greater values first. No value may be negative. */
uint64_t falling_key(double value);

#endif
