/* From registers and stack memory to the call stack. Frames come from the code and from CFI. Every
   return address is checked against the call before it, and none is guessed. */
#ifndef NIOS_GPROF_UNWIND_H
#define NIOS_GPROF_UNWIND_H

#include "nios-gprof/program/calls.h"

/* A processor that is about to execute the instruction at `pc`. */
struct core_state {
    uint64_t pc;
    uint64_t registers[MAX_REGISTERS]; /* numbered as in struct register_map */
    uint64_t known;                    /* a bit for each; the others are never used */
    uint64_t load_offset; /* what `pc` and return addresses exceed the image's addresses by */
    uint32_t exception;   /* the active one's place in the vector table; 0 if none or not known */
};

static inline void core_state_set(struct core_state *core, unsigned number, uint64_t value)
{
    core->registers[number] = value;
    core->known |= REGISTER(number);
}

/* The target's memory, which may have holes. Only slots that hold a saved register are asked for,
   and only once the register is needed. */
struct target_reader {
    void *context;
    /* `width` bytes in the target's byte order; false if they are not to be had. */
    bool (*read)(void *context, uint64_t address, unsigned width, uint64_t *value);
};

enum stack_root {
    ROOT_UNKNOWN, /* the stack is incomplete: the outermost frame has callers that are not known */
    ROOT_RESET,   /* it goes back to where the program starts */
    ROOT_TASK,    /* to a function that nothing called: a kernel started it */
    ROOT_INTERRUPT, /* to a handler; what that interrupted is no part of the stack */
};

/* Innermost first, as stack_table_add takes them: the PC, then an address within each call and
   within each tail jump that was put back. ADDRESS_INCOMPLETE is not among them. */
struct call_stack {
    const uint64_t *addresses; /* valid until the unwinder's next use */
    size_t depth;              /* at least 1 */
    enum stack_root root;
    uint64_t entry; /* of the task's own function or the handler, unless the root is unknown */
    bool is_asleep; /* the PC follows an instruction that waits, which takes its place here */
};

struct unwinder;

/* Borrows both. What it learns of the code is kept, so use one for a whole run. */
struct unwinder *unwinder_create(const struct image *image, struct call_index *calls);
void unwinder_destroy(struct unwinder *unwinder);

struct call_stack unwind(struct unwinder *unwinder, const struct core_state *core,
                         const struct target_reader *memory);

/* After unwind() has reached a handler: the PC that it interrupted, from the frame which the
   processor stored. `task_stack` is the value of `task_stack_pointer_name`, or 0 if it is not
   known. */
bool unwind_interrupted(struct unwinder *unwinder, uint64_t task_stack,
                        const struct target_reader *memory, uint64_t *pc);

/* For a stack that the target walked itself: a PC, then return addresses as they were stored. They
   get the same checks and tail jumps, and the stack ends before the first that fails. The first
   may be the link register, and is passed over where the code shows it to be stale. */
struct call_stack unwind_listed(struct unwinder *unwinder, uint64_t pc,
                                const uint64_t *return_addresses, size_t count);

#endif
