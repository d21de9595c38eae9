/* Where in its code a function spent its self time. */
#ifndef NIOS_GPROF_LINE_TIMES_H
#define NIOS_GPROF_LINE_TIMES_H

#include "nios-gprof/attribute/costs.h"
#include "nios-gprof/attribute/lines.h"

struct line_time {
    struct place place;
    uint64_t line_key; /* of the place */
    uint64_t address;  /* the first that has any of this time */
    double samples, ticks;
    uint64_t
        executions; /* by line and from a trace: those of its busiest instruction, in each copy */
    bool split; /* some of it is from a bin that holds other lines too, and was shared by bytes */
};

/* Starts zeroed and is reused from call to call. Free `items`. */
struct line_times {
    struct line_time *items;
    size_t count, capacity;
};

/* One for each span and each run of a line in it, by address. */
void line_times_by_address(const struct costs *costs, uint32_t function, struct line_times *times);
/* One for each line, by file and line, with the code that has none first. */
void line_times_by_line(const struct costs *costs, uint32_t function, struct line_times *times);

#endif
