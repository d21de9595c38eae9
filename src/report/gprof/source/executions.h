/* How often code ran, by place: what the execution counts and the annotated source show. */
#ifndef NIOS_GPROF_EXECUTIONS_H
#define NIOS_GPROF_EXECUTIONS_H

#include "src/report/gprof/style.h"

enum execution_kind {
    EXECUTION_ENTRY,   /* a function's first line, with its calls */
    EXECUTION_LINE,    /* any other run of code, with no count of its own */
    EXECUTION_BLOCK,   /* a basic block */
    EXECUTION_SAMPLES, /* a line's; with a trace, also how often it ran */
};

struct execution {
    struct place place;
    uint64_t address; /* a block may start within its place */
    uint64_t count;
    double samples, ticks;
    uint64_t line_key; /* ascending by file name, then by line; 0 without a line */
    enum execution_kind kind;
    bool split; /* its samples are in part from a bin that holds other lines too */
};

struct executions {
    struct execution *items;
    size_t count, capacity;
};

enum execution_scope {
    WITH_UNCALLED = 1 << 0, /* functions that were never called, and with -l every line */
    WITH_SAMPLES = 1 << 1,
};

/* What the filter selects, by line, then by address, then by kind. */
void executions_init(struct executions *executions, struct report_context *context,
                     enum filter filter, unsigned scope);

/* The calls to a function's row from other rows. With -l its later lines are other rows, so their
   recursive calls count. */
uint64_t entry_count(const struct report_context *context, uint32_t function);

#endif
