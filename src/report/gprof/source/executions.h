/* How often code ran, by place: what the execution counts and the annotated source show. */
#ifndef NIOS_GPROF_EXECUTIONS_H
#define NIOS_GPROF_EXECUTIONS_H

#include "src/report/gprof/style.h"

enum execution_kind {
    EXECUTION_ENTRY, /* a function's first line, with its calls */
    EXECUTION_LINE,  /* any other run of code, with no count of its own */
    EXECUTION_BLOCK, /* a basic block */
    EXECUTION_SAMPLES,
};

struct execution {
    struct place place;
    uint64_t address; /* a block may start within its place */
    uint64_t count;
    double samples, time;
    uint64_t line_key; /* ascending by file name, then by line; 0 without a line */
    enum execution_kind kind;
};

struct executions {
    struct execution *items;
    size_t count, capacity;
};

enum execution_scope {
    WITH_UNUSED = 1 << 0, /* functions that were never called, and with -l every line */
    WITH_SAMPLES = 1 << 1,
};

/* What the filter selects, by line, then by address, then by kind. */
void executions_init(struct executions *executions, struct report_context *context,
                     enum filter filter, unsigned scope);

/* Per function, to be freed: the calls to its row from other rows. With -l its later lines are
   other rows, so their recursive calls count. */
uint64_t *entry_counts(const struct report_context *context);

#endif
