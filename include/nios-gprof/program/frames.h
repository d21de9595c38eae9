/* Stack frames, worked out from the code alone by following every path through a function. */
#ifndef NIOS_GPROF_FRAMES_H
#define NIOS_GPROF_FRAMES_H

#include "nios-gprof/program/calls.h"

enum location_kind {
    LOCATION_UNKNOWN,
    LOCATION_REGISTER, /* the value is `base` + `addend` */
    LOCATION_MEMORY    /* the value is the word at `base` + `offset`, plus `addend` */
};

/* `base` is a register of the frame in hand, numbered as in struct register_map. */
struct location {
    uint8_t kind, base;
    int32_t offset, addend;
};

/* How to get the caller's registers, just before an instruction runs. */
struct unwind_rule {
    /* With any mode bits. Unknown in a function that `returns_from_exception`. */
    struct location return_address;
    /* Among them the stack pointer, which is always known. A call's link register is lost. */
    struct location registers[MAX_REGISTERS];
    /* The function ends with CONTROL_EXCEPTION_RETURN: the registers are the interrupted ones. */
    bool returns_from_exception;
};

/* Depths count the bytes below the caller's stack pointer, a pushed return address included. */
struct function_frame {
    uint32_t bytes;      /* the greatest depth that the code fixes */
    uint32_t peak_bytes; /* the same, or more for a moment inside a frame helper or a veneer */
    /* The first instruction, or 0, that lowers the stack by an amount that the code does not fix;
       and the first that leads to code which could not be followed. */
    uint64_t variable_at, undecoded_at;
    /* Where it goes on if it runs off its end, or 0, and the depth then. */
    uint64_t runs_into;
    uint32_t depth_at_end;
    /* The last instruction, or 0, that says where the vector table is, and the address that it
       gives; that is UINT64_MAX unless the code fixes just one. */
    uint64_t sets_vectors_at, vector_base;
    bool leaves_secure; /* passes control to non-secure code */
    bool may_return, returns_from_exception;
    bool uses_float; /* has an instruction of the floating-point unit that an exception saves */
};

struct frame_index;

/* Borrows both. Without a scanner nothing is known. */
struct frame_index *frame_index_create(const struct image *image, struct call_index *calls);
void frame_index_destroy(struct frame_index *index);

/* For the instruction that holds `address`: give a caller's return address less one. False where
   the code does not show the caller's stack pointer. A function is analysed on first use; a later
   call costs a few microseconds, so keep the rules of hot addresses. */
bool frame_rule_at(struct frame_index *index, uint64_t address, struct unwind_rule *rule);

struct function_frame frame_of_function(struct frame_index *index, uint32_t function);
/* What the caller has on the stack while the callee runs. False if the call is never reached, or
   is to a routine that only builds the caller's frame and is counted in that. */
bool frame_depth_at_call(struct frame_index *index, const struct static_call *call,
                         uint32_t *depth);

/* Where a call through a pointer may go, by every path to it. */
struct pointer_source {
    enum { SOURCE_UNKNOWN, SOURCE_CHOICE, SOURCE_TABLE } kind;
    uint64_t numbers[2]; /* the two pointers, or first the slot at which a loop starts to read */
};

struct pointer_source frame_pointer_source(struct frame_index *index, uint64_t address);
/* False unless the code fixes that argument, counted from 0, of the call at `address`. */
bool frame_argument_at(struct frame_index *index, uint64_t address, unsigned argument,
                       uint64_t *value);

#endif
