/* The calls that the code can make: scanner output resolved to functions, through veneers, stubs
   and the PLT. Each part of a function is scanned at most once, on first use. */
#ifndef NIOS_GPROF_CALLS_H
#define NIOS_GPROF_CALLS_H

#include "nios-gprof/program/image.h"

/* A jump within a function, between its body and its .cold part included, is not listed; a jump
   back to its own entry is not either. A stub makes no calls: they are its callers'. */
struct static_call {
    uint64_t address, return_address;
    struct code_pointer pointer;
    /* The function behind any stubs; `image->indirect_child` for the indirect kinds, and
       `image->unknown` for a direct call to where no function is. */
    uint32_t callee;
    uint8_t kind; /* enum call_kind */
    bool guessed; /* made through a register or a slot, whose value the scanner worked out */
};

struct static_calls {
    const struct static_call *items; /* by address; valid until call_index_destroy */
    size_t count;
    /* False only if every pass through the code must end in a listed call, or in a jump to another
     * part of the function. */
    bool may_return;
    uint32_t popped_bytes; /* the arguments that its returns take off the stack */
};

struct call_index;

/* Without a scanner, every function has no calls. */
struct call_index *call_index_create(const struct image *image);
void call_index_destroy(struct call_index *index);
struct static_calls call_index_of_extent(struct call_index *index, uint32_t extent);
/* The last that starts at or before `address`, in the same part of a function, or NULL. */
const struct static_call *call_index_last_up_to(struct call_index *index, uint64_t address);
/* Whether a symbol fits one of an instruction set's lists of patterns, which may be NULL. */
bool symbol_fits(const char *const *patterns, const char *symbol);
/* The function that a direct call or jump to `address` reaches, through any stubs, or NO_INDEX. */
uint32_t call_index_destination(struct call_index *index, uint64_t address);

#endif
