/* Follows a trace through the image. A format says what ran, and which exceptions it knows of;
   calls, returns, the other exceptions and tasks are worked out here. */
#ifndef NIOS_GPROF_SOURCE_TRACE_FOLLOWER_H
#define NIOS_GPROF_SOURCE_TRACE_FOLLOWER_H

#include "src/source/trace/state.h"

/* For a block that has not lately followed the last step. */
void follower_work_out(struct follower *follower, uint32_t block);

static inline void follower_run_block(struct follower *follower, uint32_t block)
{
    struct step *steps = follower->trace->steps.all.items, *last = &steps[follower->step];
    unsigned way = last->followers[1].block == block;
    if (last->followers[way].block == block)
        steps[follower->step = last->followers[way].step].count++;
    else
        follower_work_out(follower, block);
    follower->route = (follower->route + block + 1) * 0x9e3779b1U;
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

#endif
