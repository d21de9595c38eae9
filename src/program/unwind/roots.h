/* Whether a stack ends where it should, once no return address leads further. */
#ifndef NIOS_GPROF_UNWIND_ROOTS_H
#define NIOS_GPROF_UNWIND_ROOTS_H

#include "nios-gprof/program/unwind.h"
#include "src/program/unwind/routes.h"

/* What stands where the outermost function's return address should be. */
enum last_link {
    LINK_LOST,      /* the code keeps none, or its frame is not known */
    LINK_UNREAD,    /* the register or the memory was not to be had */
    LINK_WRONG,     /* an address that follows no call of this function */
    LINK_EMPTY,     /* all zeros or all ones */
    LINK_PLANTED,   /* the entry of a function: where a kernel catches a task that returns */
    LINK_EXCEPTION, /* the processor's mark for the end of a handler */
};

struct stack_end {
    uint32_t function;
    enum last_link link;
    uint32_t exception; /* as in struct core_state */
    bool has_main;      /* among the functions of the stack */
};

struct root {
    enum stack_root kind;
    uint32_t function; /* the outermost one, or one that left for it by tail jumps */
};

struct roots;

struct roots *roots_create(const struct image *image, struct call_index *calls,
                           struct frame_index *frames, struct routes *routes);
void roots_destroy(struct roots *roots);

/* True of a function that is entered with no return address, so that what seems one is stale. */
bool roots_has_no_caller(struct roots *roots, uint32_t function);
struct root root_of(struct roots *roots, struct stack_end end);

#endif
