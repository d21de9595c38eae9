/* Instruction sets. A scanner finds the calls in one function's code. It does not allocate, print,
   or know of symbols, profiles or graphs. */
#ifndef NIOS_GPROF_ISA_H
#define NIOS_GPROF_ISA_H

#include "nios-gprof/base/error.h"
#include "nios-gprof/base/target.h"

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

enum call_kind {
    CALL_DIRECT,
    CALL_TAIL,          /* a jump to a known address outside the code */
    CALL_INDIRECT,      /* a call to an unknown address */
    CALL_INDIRECT_TAIL, /* a jump to one, unless it is seen to be a return or a switch */
    CALL_RETURN /* from scanners only: a return, or where the code runs off its end or is not
                   understood */
};

struct call_site {
    uint64_t address;        /* of the call instruction */
    uint64_t return_address; /* past any delay slot */
    uint64_t target;         /* unless indirect; without any mode bit */
    uint64_t global_pointer; /* what a stub at the target would find in that register, or 0 */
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
    /* Emits sites in address order. */
    void (*find_call)(const struct code *code, const struct call_sink *sink);

    /* The rest is optional. */

    /* Where bit 0 of a code address selects a mode and is no part of the address: that mode. */
    char odd_address_mode;
    const char *global_pointer_symbol;
    /* How far past a function's entry a call may land, and still enter it. */
    unsigned entry_slack;
    /* A code pointer is the address shifted right by this much, in so many bytes if not the
       target's. */
    uint8_t code_pointer_shift, code_pointer_bytes;
    /* Must miss no pointer to a function that the code builds, as an address or as an offset from
       the global pointer. Without it, any function may be called through a pointer. */
    void (*find_numbers)(const struct code *code, const struct number_sink *sink);
    /* Shell patterns for the symbols that linkers give their stubs, ending with NULL. */
    const char *const *stub_names;
    /* A shortcut that saves scanning a function: true if the instruction that returns to
       `return_address` is a direct call, which is then described in `site`. */
    bool (*direct_call_before)(const struct target *target, const struct code_span *span,
                               uint64_t return_address, struct call_site *site);

    /* For the disassembly. `print` describes the instruction at `offset` and returns its size, or 0
       if the span ends within it. It is used unless `opcodes` names an architecture. */
    struct opcodes_setup (*opcodes)(const struct target *target, char mode);
    size_t (*print)(const struct target *target, const struct code_span *span, size_t offset,
                    struct instruction_text *text);
};

/* NULL when there is no such scanner. */
const struct isa *isa_for_target(const struct target *target);
const struct isa *isa_named(const char *name);
const struct isa *isa_at(size_t index);

#endif
