/* Instruction sets. Each has one decoder, which says what an instruction does to control, to the
   registers and to the stack. It does not allocate, print, or know of symbols or profiles. */
#ifndef NIOS_GPROF_ISA_H
#define NIOS_GPROF_ISA_H

#include "nios-gprof/base/error.h"
#include "nios-gprof/base/target.h"
#include "nios-gprof/isa/processor.h"

#include <stdarg.h>
#include <stddef.h>

/* Instructions with no data among them. */
struct code_span {
    const uint8_t *bytes;
    size_t size;
    uint64_t address;
    /* The letter of the governing mapping symbol ('a' for $a), the instruction set's
       `odd_address_mode` in a function whose symbol is odd, or 0. */
    char mode;
};

/* A checked view of the rest of the image. */
struct code_memory {
    const void *context;
    /* Reads `width` bytes that cannot change at run time (code, literal pools, read-only data, the
       GOT), in the target's byte order and with dynamic relocations applied. A slot that is bound
       to another module's function reads as the address that stands for that import. */
    bool (*read_constant)(const void *context, uint64_t address, unsigned width, uint64_t *value);
    uint64_t global_pointer; /* the value of `isa.global_pointer_symbol`, or 0 */
    uint64_t jump_table;     /* the value of `isa.jump_table_symbol`, or 0 */
};

/* One contiguous part of a function, or a stub: its spans, in address order. */
struct code {
    const struct target *target;
    const struct code_memory *memory;
    uint64_t start, end;
    const struct code_span *spans;
    size_t span_count;
    /* The code may be a veneer, linker stub or PLT entry, and `end` is only a limit. The scan stops
       at the first transfer of control, and emits it if it is an unconditional jump. Running off
       the end counts as a jump from there to there. */
    bool is_stub;
};

enum control {
    CONTROL_NONE,
    CONTROL_CALL,
    CONTROL_JUMP,   /* within the function or out of it */
    CONTROL_SWITCH, /* a jump through a register that is seen to stay within the function */
    CONTROL_RETURN,
    /* By an instruction made for that. Where handlers return as functions do, see
       `exception_model.is_return`. */
    CONTROL_EXCEPTION_RETURN,
    CONTROL_TRAP,      /* a system call */
    CONTROL_BREAKPOINT /* or an instruction that is undefined on purpose */
};

/* Traps go on with the next instruction, if at all. */
static inline bool control_transfers(enum control control)
{
    return control != CONTROL_NONE && control < CONTROL_TRAP;
}

struct instruction {
    uint64_t address;
    const uint8_t *bytes;
    /* Of a call or jump that is not indirect, without any mode bit; see also `ends_loop`. */
    uint64_t target;
    /* Not 0 if it may do nothing. Neighbours with the same number have the same condition. */
    uint32_t condition;
    uint32_t carried; /* what the instruction before it told the decoder */
    uint32_t size;
    /* What follows and runs before control passes. A call returns to the end of that. If the
       instruction there has a condition, it runs only when the jump is taken. */
    uint8_t delay_slot_bytes;
    uint8_t control; /* enum control */
    uint8_t link;    /* the register in which a call leaves its return address, or NO_REGISTER */
    uint8_t window;  /* the callee's register 0 is the caller's with this number */
    uint8_t bytes_below_stack; /* that the processor may write from then on, below sp */
    char mode, target_mode;    /* see struct code_span and struct call_site */
    bool is_indirect;          /* a call or jump through a register or memory */
    bool ends_loop;            /* after it, the hardware may go back to `target` with no jump */
    bool sleeps;               /* waits for an interrupt or an event */
    bool uses_float;           /* which makes the hardware's exception frame larger */
    bool may_be_padding;       /* follows a jump or a return, and changes no register */
};

/* Where a call returns to, and where a branch that is not taken goes on. */
static inline uint64_t instruction_end(const struct instruction *instruction)
{
    return instruction->address + instruction->size + instruction->delay_slot_bytes;
}

struct instruction_sink {
    void *context;
    void (*emit)(void *context, const struct instruction *instruction);
};

enum call_kind {
    CALL_DIRECT,
    CALL_TAIL,          /* a jump to a known address outside the code */
    CALL_INDIRECT,      /* a call to an unknown address */
    CALL_INDIRECT_TAIL, /* a jump to one, unless it is seen to be a return or a switch */
    CALL_RETURN /* from scanners only: a return, or where the code runs off its end or is not
                   understood */
};

enum pointer_origin {
    POINTER_UNKNOWN,
    POINTER_NULL,       /* a weak reference that nothing defines */
    POINTER_FROM_ARRAY, /* the one at `number`, by an unknown index */
    POINTER_FROM_OBJECT /* at offset `number` in what the first word of some object points to */
};

/* Where the pointer of an indirect call or jump comes from. */
struct code_pointer {
    uint64_t number;
    enum pointer_origin origin;
};

struct call_site {
    uint64_t address;        /* of the call instruction */
    uint64_t return_address; /* past any delay slot */
    uint64_t target;         /* unless indirect; without any mode bit */
    uint64_t global_pointer; /* what a stub at the target would find in that register, or 0 */
    struct code_pointer pointer;
    uint32_t popped_bytes; /* by a return, of its arguments */
    enum call_kind kind;
    char target_mode; /* `odd_address_mode` if the target had that bit, or 0 */
    bool guessed;     /* from tracked constants: indirect unless the target is a function's entry */
    bool may_be_data; /* no call at all unless the target is a function's entry */
};

struct call_sink {
    void *context;
    void (*emit)(void *context, const struct call_site *site);
};

/* The last step in building a number: `(base & keep) ^ bits`, or `base + bits` if `is_added`. */
struct number_piece {
    uint64_t bits, keep;
    bool is_added;
};

/* Receives every number that the code may use as a pointer, and many more. */
struct number_sink {
    void *context;
    void (*whole)(void *context, uint64_t number);
    /* Its base may be any whole number of the same function: a compiler is free to keep that on the
       stack meanwhile, where no scanner follows it. */
    void (*piece)(void *context, struct number_piece piece);
};

/* One instruction, for the disassembly. Starts zeroed; what does not fit is cut off. */
struct instruction_text {
    char text[160];     /* the mnemonic, then any operands after a tab or spaces */
    uint64_t address;   /* the last one that the text mentions */
    size_t address_end; /* where in the text that ends, or 0 if there is none */
};

PRINTF_LIKE(2) void instruction_append(struct instruction_text *text, const char *format, ...);
void instruction_append_list(struct instruction_text *text, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
void instruction_append_address(struct instruction_text *text, uint64_t address);

/* How to set up libopcodes. */
struct opcodes_setup {
    const char *architecture; /* as for objdump -m */
    const char *options;      /* as for objdump -M, or NULL */
    bool big_endian;          /* of instructions */
};

/* To support an instruction set, fill one of these and list it in isa/registry.c. */
struct isa {
    const char *name;
    const char *description;
    bool (*matches)(const struct target *target);
    const struct decoder *decoder; /* see isa/tracker.h */
    const struct register_map *(*registers)(const struct target *target);

    /* The rest is optional. */

    /* Where bit 0 of a code address selects a mode and is no part of the address: that mode. */
    char odd_address_mode;
    bool has_odd_instructions; /* which may start at any byte */
    /* Its libraries leave parts of routines outside their symbols, whose sizes may overshoot. */
    bool has_loose_symbols;
    /* With those: where the linker's nameless stubs begin, which code pointers may lead to. */
    const char *nameless_stubs_symbol;
    const char *global_pointer_symbol;
    const char *jump_table_symbol; /* of a table that instructions call through by number */
    /* The address that a return address or a recorded pc stands for, where more than
       `odd_address_mode` must be undone. `near` is any address in the code that it came from. */
    uint64_t (*code_address)(uint64_t recorded, uint64_t near);
    const struct exception_model *exceptions;
    /* Whether the last of `size` bytes, which end at `return_address`, are a direct call to
       `target`, and at what `address`. This spares a scan, which matters only in large programs. */
    bool (*ends_in_call)(const uint8_t *bytes, size_t size, uint64_t return_address,
                         uint64_t target, uint64_t *address);
    /* How far past a function's entry a call may land, and still enter it. */
    unsigned entry_slack;
    /* A code pointer is the address shifted right by this much, in so many bytes if not the
       target's. */
    uint8_t code_pointer_shift, code_pointer_bytes;
    /* The decoder does not report every way to build an address, so any function may be called
       through a pointer. */
    bool misses_numbers;
    /* Shell patterns for the symbols that linkers give their stubs, ending with NULL. */
    const char *const *stub_names;
    /* The same for routines that build or take down the frame of the code that calls or jumps to
       them, in one straight run. */
    const char *const *frame_helper_names;

    /* For the disassembly. `print` describes the instruction at `offset` and returns its size, or 0
       if the span ends within it. It is used unless `opcodes` names an architecture. */
    struct opcodes_setup (*opcodes)(const struct target *target, char mode);
    /* Turns a copy of one instruction into the form that libopcodes reads. The decoder then says
       where instructions start. */
    void (*rewrite_for_opcodes)(const struct target *target, uint8_t *bytes, size_t size);
    const char *unknown_mnemonic; /* then, what libopcodes calls any instruction that it lacks */
    size_t (*print)(const struct target *target, const struct code_span *span, size_t offset,
                    struct instruction_text *text);
};

/* Each of these emits in address order. */
void isa_find_calls(const struct isa *isa, const struct code *code, const struct call_sink *sink);
void isa_list_instructions(const struct isa *isa, const struct code *code,
                           const struct instruction_sink *sink);
/* Misses no pointer to a function that the code builds, as an address or as an offset from the
   global pointer, unless `misses_numbers`. */
void isa_find_numbers(const struct isa *isa, const struct code *code,
                      const struct number_sink *sink);

/* Takes the mode and window bits off a return address, a code pointer or a recorded pc. `isa` may
   be NULL. */
static inline uint64_t isa_code_address(const struct isa *isa, uint64_t recorded, uint64_t near)
{
    if (isa && isa->code_address)
        return isa->code_address(recorded, near);
    return isa && isa->odd_address_mode ? recorded & ~UINT64_C(1) : recorded;
}

/* Whether a return address is the processor's mark for "back to what was interrupted". */
static inline bool isa_is_exception_return(const struct isa *isa, uint64_t address)
{
    return isa && isa->exceptions && isa->exceptions->is_return &&
           isa->exceptions->is_return(address);
}

/* NULL when there is no such scanner. */
const struct isa *isa_for_target(const struct target *target);
const struct isa *isa_named(const char *name);
const struct isa *isa_at(size_t index);
/* Whether no instruction starts at an odd address, as on most named machines with no scanner. */
bool isa_has_even_instructions(const struct target *target);

#endif
