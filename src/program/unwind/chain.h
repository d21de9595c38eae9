/* A call stack as it grows outwards, one checked return address at a time. */
#ifndef NIOS_GPROF_UNWIND_CHAIN_H
#define NIOS_GPROF_UNWIND_CHAIN_H

#include "nios-gprof/program/instructions.h"
#include "src/program/unwind/roots.h"

struct chain {
    ARRAY(uint64_t) addresses; /* as in struct call_stack */
    uint64_t address;          /* of the PC, or the last byte of the outermost call */
    struct stack_end end;
    uint64_t last_link; /* the value that `end.link` describes */
    uint64_t load_offset, address_mask;

    /* Private. */
    const struct image *image;
    struct call_index *calls;
    struct instruction_index *instructions;
    struct routes *routes;
    struct roots *roots;
    uint32_t main; /* or NO_INDEX */
};

void chain_init(struct chain *chain, const struct image *image, struct call_index *calls,
                struct frame_index *frames);
void chain_deinit(struct chain *chain);

/* Uses only the core's PC, exception and load offset. */
void chain_start(struct chain *chain, const struct core_state *core);
/* True where what seems a return address can only be stale. */
bool chain_is_at_root(struct chain *chain);
/* Goes on to the caller if the code bears the address out, and else notes in `end` what it is. */
bool chain_follow(struct chain *chain, uint64_t return_address);
/* Goes on if the whole image has just one call that leads to the outermost function. */
bool chain_follow_only_call(struct chain *chain);
struct call_stack chain_finish(struct chain *chain);

/* The call that returns to an address as it was stored, or NULL. */
const struct static_call *chain_call_before(const struct chain *chain, uint64_t return_address);
/* The instruction that holds `address`, or NULL. */
const struct instruction *chain_instruction_at(const struct chain *chain, uint64_t address);

#endif
