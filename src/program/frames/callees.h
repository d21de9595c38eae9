/* What a call does to its caller's path, beyond what the ABI promises. */
#ifndef NIOS_GPROF_FRAMES_CALLEES_H
#define NIOS_GPROF_FRAMES_CALLEES_H

#include "nios-gprof/isa/machine_state.h"
#include "nios-gprof/program/calls.h"
#include "nios-gprof/program/instructions.h"

struct callee {
    bool is_known;
    bool may_return;
    bool is_frame_helper; /* see struct isa */
    uint32_t popped_bytes;
};

struct callees {
    const struct image *image;
    struct call_index *calls;
    struct instruction_index *instructions;
    struct machine machine;
    struct callee *functions;
};

void callees_init(struct callees *callees, const struct image *image, struct call_index *calls);
void callees_deinit(struct callees *callees);
struct callee callee_of(struct callees *callees, uint32_t function);

struct straight_run {
    struct value destination; /* of the return or the jump through a register that ended it */
    int64_t deepest;
    bool returned;
    bool made_calls, skipped_stack_change;
};

/* Runs the code at `address` on `state`, skipping whatever has a condition, across any functions.
   False if it soon comes to no such end. */
bool run_straight(struct callees *callees, uint64_t address, struct machine_state *state,
                  struct straight_run *run);

#endif
