/* The rows of the flat profile, by function or with -l by source line. */
#ifndef NIOS_GPROF_FLAT_ROWS_H
#define NIOS_GPROF_FLAT_ROWS_H

#include "src/report/gprof/style.h"

struct flat_row {
    struct place place;    /* without -l, only its function */
    double self, children; /* in ticks */
    uint64_t calls;
    bool split; /* a line that shares a bin */
};

struct flat_rows {
    struct flat_row *items; /* the selected ones, by address */
    size_t count, capacity;
    double total;    /* of their self ticks */
    double split;    /* in rows that are */
    double left_out; /* by symspecs */
    double dearest_call;
};

void flat_rows_init(struct flat_rows *rows, const struct report_context *context);

#endif
