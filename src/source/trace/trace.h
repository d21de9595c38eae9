/* One trace being read: its processors, and the way from their counts to the recording. */
#ifndef NIOS_GPROF_SOURCE_TRACE_TRACE_H
#define NIOS_GPROF_SOURCE_TRACE_TRACE_H

#include "src/source/trace/follower.h"

struct trace *trace_create(const struct stream_reading *reading);
/* Completes the recording, unless there is an error, and destroys the trace. */
MUST_CHECK struct error *trace_finish(struct trace *trace);

struct follower *trace_add_core(struct trace *trace, uint64_t number);

static inline struct follower *trace_core(struct trace *trace, uint64_t number)
{
    return number < MOST_CORES && trace->cores[number] ? trace->cores[number]
                                                       : trace_add_core(trace, number);
}

#endif
