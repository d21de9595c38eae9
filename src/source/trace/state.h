/* What is known while a trace is read, and how it is refused. */
#ifndef NIOS_GPROF_SOURCE_TRACE_STATE_H
#define NIOS_GPROF_SOURCE_TRACE_STATE_H

#include "src/source/stream_source.h"
#include "src/source/trace/stacks/tasks.h"

/* A jump that only an exception explains is in doubt until its handler ends as handlers do. */
struct interruption {
    struct position stopped;
    uint32_t cut_step; /* one whose block may not have run to its end, or NO_STEP */
    uint32_t handler;
    uint32_t line;
    bool is_in_doubt;
};

enum { DEEPEST_NESTING = 32, MOST_CORES = 1024 };

/* One processor. */
struct follower {
    struct trace *trace;
    uint32_t step;            /* the last, or NO_STEP if the next needs more than a count */
    uint32_t route;           /* a hash of the blocks since the outermost interrupt began */
    struct position position; /* while there is no step */
    uint32_t cut_step;        /* for the exception that it is about to take */
    bool has_begun, takes_exception, ends_exception;
    struct thread thread;
    struct interruption interruptions[DEEPEST_NESTING];
    uint32_t depth;
};

struct trace {
    const struct stream_reading *reading;
    uint32_t line;       /* for messages; the format keeps it up to date */
    struct error *error; /* the first; the format stops at it */
    bool is_cut;         /* the input ends within this line, so nonsense in it is no error */
    bool marks_exceptions;
    uint64_t contradictions; /* that --force or --salvage passed over */

    struct trace_code code;
    struct shadow shadow;
    struct steps steps;
    struct tasks tasks;
    struct follower *cores[MOST_CORES];
};

static inline struct traced_instruction *trace_instruction(const struct trace *trace,
                                                           uint32_t index)
{
    return &trace->code.instructions.items[index];
}

/* `trace->shadow.activations` lead from there to the root. */
static inline struct position follower_position(const struct follower *follower)
{
    return follower->step != NO_STEP ? follower->trace->steps.all.items[follower->step].to
                                     : follower->position;
}

static inline void follower_place(struct follower *follower, struct position position)
{
    follower->position = position;
    follower->step = NO_STEP;
}

/* Keeps "FILE:LINE: message" as the trace's error, unless it has one. */
PRINTF_LIKE(3) void trace_fail(struct trace *trace, const char *hint, const char *format, ...);

/* Refuses the trace unless trace_code_agrees. */
void trace_check_opcode(struct trace *trace, uint32_t instruction, unsigned offset, uint64_t value,
                        unsigned bytes);

/* Refuses the trace, unless the options say to read on, for going from one instruction to another.
 */
void trace_contradict(struct trace *trace, uint32_t line, uint32_t from, uint32_t to);

#endif
