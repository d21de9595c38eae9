/* What a debugger, an unwinder or a stack bound must know of a processor besides its instructions:
   its registers, and how it takes exceptions. */
#ifndef NIOS_GPROF_ISA_PROCESSOR_H
#define NIOS_GPROF_ISA_PROCESSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A scanner numbers the general registers from 0, and may use the last two for special ones. The
   program counter is not among them. Sets of registers are masks. */
enum { MAX_REGISTERS = 34, NO_REGISTER = MAX_REGISTERS };

#define REGISTER(number) (UINT64_C(1) << (number))
#define REGISTERS(first, last) (REGISTER((last) + 1) - REGISTER(first))

struct register_map {
    uint8_t count, bytes;
    uint8_t stack_pointer, frame_pointer;
    /* Where a call leaves its return address. If it pushes that, in so many bytes, then `link` is
       a spare number from `count` on. */
    uint8_t link, pushed_bytes;
    uint8_t return_offset; /* a return goes this far past the address in the link register */
    bool pushes_bytes;     /* of a code pointer, so that the highest lies first */
    uint32_t stack_offset; /* from the value of sp to the address of the last thing pushed */
    uint8_t spare_link;    /* where millicode, veneers and mcount keep a return address, or 0 */
    uint8_t first_argument, argument_count; /* the registers that pass words to a callee */
    /* What mcount pops, where it also gives the link register its value from before the call. */
    uint8_t hook_popped_bytes;
    uint64_t preserved; /* by a call */
    /* GDB's names, `count` of them, with spaces between and any other name after a slash. */
    const char *names;
    /* Per register, or NULL where the numbers are ours. GDB's is the place in the reply to `g`
       of a server that describes no registers. */
    const uint8_t *dwarf_numbers, *gdb_numbers;
    uint8_t gdb_pc_number;
    /* Not 0 where these two, which come last, are wider than the rest. GDB then reads no
       description, so a server's may be wrong. */
    uint8_t gdb_sp_bytes, gdb_pc_bytes;
    const char *pc_name;
};

/* What the processor stored on taking an exception. The offset counts from the stack pointer that
   the handler began with, or from the tasks' one. */
struct exception_frame {
    bool on_task_stack; /* see `task_stack_pointer_name` */
    uint32_t pc_offset;
};

/* Any member may be 0 or NULL. */
struct exception_model {
    /* Where handlers return as functions do: whether the return address says that this is one. */
    bool (*is_return)(uint64_t address);
    /* For such an address. False if it has no frame, as after a reset. */
    bool (*frame)(uint64_t exception_return, struct exception_frame *frame);

    /* GDB's names. The status register's `number_mask` bits are the exception in progress, or 0. */
    const char *status_name, *task_stack_pointer_name;
    uint32_t number_mask;
    const char *cause_name; /* a register that has the number, but keeps it after the handler */
    uint32_t fault_numbers; /* a bit for each number that means a crash */
    /* Where an exception leaves the interrupted pc, if not in a frame: GDB's name, and how far
       past the interrupted instruction it points. */
    const char *resume_name;
    uint8_t resume_offset;

    /* The vector table is an array of code pointers by exception number, after the first value of
       sp. Vendors keep other things in the reserved ones, which have a bit each. */
    uint16_t max_vectors, first_interrupt, vector_alignment;
    uint32_t reserved_vectors;
    uint32_t vector_base_address; /* of the register that says where the table is */
    /* Or else it is a row of jumps, from that of the reset on, which has this name. */
    const char *jump_vectors_symbol;
    /* With no table: shell patterns for handlers that need not return, ending with NULL. */
    const char *const *handler_names;

    /* The most that the hardware pushes for one exception, without and with the state of the
       floating-point unit, once it has aligned the stack to `frame_alignment`. */
    uint16_t frame_bytes, float_frame_bytes, frame_alignment;
    /* What it pushes besides, likewise, to hide secure code's registers from a handler. */
    uint16_t secure_bytes, secure_float_bytes;
    /* Where handlers have a stack of their own: what a kernel saves on a task's, below that frame.
     */
    uint16_t switch_bytes, float_switch_bytes;

    /* A register that gives the pc of the running core, and the bit that turns it on. */
    uint64_t pc_sample_address, pc_sample_enable_address;
    uint32_t pc_sample_enable_bit;
    /* Whether the architecture keeps this address for devices, where a read may do something. */
    bool (*is_device)(uint64_t address);
};

#endif
