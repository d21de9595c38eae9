#ifndef NIOS_GPROF_CLOCK_H
#define NIOS_GPROF_CLOCK_H

#include <time.h>

/* From an arbitrary start, and never set back. */
static inline double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

#endif
