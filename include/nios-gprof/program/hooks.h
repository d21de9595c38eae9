/* What the code shows of profiling: which functions call mcount, and where. */
#ifndef NIOS_GPROF_HOOKS_H
#define NIOS_GPROF_HOOKS_H

#include "nios-gprof/program/calls.h"

bool image_has_hook(const struct image *image);
bool function_calls_hook(const struct image *image, struct call_index *calls, uint32_t function);

static inline bool call_is_to_hook(const struct image *image, const struct static_call *call)
{
    return image->functions[call->callee].flags & FUNCTION_HOOK;
}

static inline bool call_is_tail(const struct static_call *call)
{
    return call->kind == CALL_TAIL || call->kind == CALL_INDIRECT_TAIL;
}

/* Some runtimes leave a mode bit set in the addresses that they record. */
static inline uint64_t code_address(const struct image *image, uint64_t recorded)
{
    return isa_code_address(image->isa, recorded, recorded);
}

#endif
