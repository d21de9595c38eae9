/* Follows a trace through the image. A format says what ran, and which exceptions it knows of;
   calls, returns, the other exceptions and tasks are worked out here. */
#ifndef NIOS_GPROF_SOURCE_TRACE_FOLLOWER_H
#define NIOS_GPROF_SOURCE_TRACE_FOLLOWER_H

#include "src/source/stream_source.h"
#include "src/source/trace/tasks.h"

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

/* Keeps "FILE:LINE: message" as the trace's error, unless it has one. */
PRINTF_LIKE(3) void trace_fail(struct trace *trace, const char *hint, const char *format, ...);

/* Refuses the trace unless trace_code_agrees. */
void trace_check_opcode(struct trace *trace, uint32_t instruction, unsigned offset, uint64_t value,
                        unsigned bytes);

/* For a block that has not lately followed the last step. */
void follower_work_out(struct follower *follower, uint32_t block);

static inline void follower_run_block(struct follower *follower, uint32_t block)
{
    struct step *steps = follower->trace->steps.all.items, *last = &steps[follower->step];
    unsigned way = last->followers[1].block == block;
    follower->route = (follower->route + block) * 0x9e3779b1U;
    if (last->followers[way].block == block)
        steps[follower->step = last->followers[way].step].count++;
    else
        follower_work_out(follower, block);
}

/* `opcode_bytes` is 0 if the trace shows none. */
static inline void follower_run(struct follower *follower, uint64_t address, uint64_t opcode,
                                unsigned opcode_bytes)
{
    struct trace_code *code = &follower->trace->code;
    uint32_t index = trace_code_at(code, address);
    struct traced_instruction *instruction = &code->instructions.items[index];
    if (opcode_bytes && (instruction->opcode != opcode || instruction->block == NO_INDEX))
        trace_check_opcode(follower->trace, index, 0, instruction->opcode = opcode, opcode_bytes);
    if (instruction->block == NO_INDEX)
        instruction->block = trace_code_block(code, &index, 1);
    follower_run_block(follower, instruction->block);
}

/* The instruction at `address` is the next to run, though an exception may come first. */
void follower_reach(struct follower *follower, uint64_t address);
/* What runs next is a handler. If the exception may have come within the last block, the place
   where the handler returns to says how much of that had run. */
void follower_take_exception(struct follower *follower, bool may_be_within_block);
/* The last instruction ended a handler. */
void follower_end_exception(struct follower *follower);

/* Counts what is left, and refuses a jump that is still in doubt. */
void follower_finish(struct follower *follower);

/* Where the follower is; `shadow.activations` lead from there to the root. */
struct position follower_position(const struct follower *follower);

#endif
