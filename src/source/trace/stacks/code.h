/* The code that a trace has reached. Instructions and blocks are numbered on first sight. */
#ifndef NIOS_GPROF_SOURCE_TRACE_CODE_H
#define NIOS_GPROF_SOURCE_TRACE_CODE_H

#include "nios-gprof/program/instructions.h"
#include "nios-gprof/source/source.h"

struct traced_instruction {
    struct instruction decoded; /* the address is the image's; the rest is 0 if `is_outside` */
    uint64_t opcode;            /* the last that a trace showed and the image agreed with */
    uint32_t function;          /* `image->unknown` if `is_outside` */
    uint32_t block;             /* of this instruction alone, or NO_INDEX so far */
    bool is_outside;            /* the image lacks its bytes: a ROM, a shared library */
    bool is_entry;              /* of a function */
    bool is_start;              /* of the program */
    bool is_handler;            /* the processor is known to take exceptions here */
};

/* Instructions that ran one after another. An empty block says only that `first` was next. */
struct block {
    uint32_t first;
    uint32_t members, count; /* in `trace_code.members` */
};

struct trace_code {
    const struct image *image;
    struct call_index *calls;
    struct instruction_index *decoder;
    uint64_t load_offset, address_mask;
    bool reached_image; /* some instruction lay in one of its functions */

    ARRAY(struct traced_instruction) instructions;
    ARRAY(struct block) blocks;
    ARRAY(uint32_t) members;
    struct index_table instruction_index, block_index;
};

void trace_code_init(struct trace_code *code, const struct read_options *options);
void trace_code_deinit(struct trace_code *code);

uint32_t trace_code_add(struct trace_code *code, uint64_t address, const struct index_probe *probe);

/* The instruction at an address of the running program, which may have a mode bit. */
static inline uint32_t trace_code_at(struct trace_code *code, uint64_t address)
{
    address = (address - code->load_offset) & code->address_mask;
    struct index_probe probe = index_table_probe(&code->instruction_index, hash_pair(address, 0));
    for (uint32_t i; (i = index_probe_next(&probe)) != NO_INDEX;)
        if (code->instructions.items[i].decoded.address == address)
            return i;
    return trace_code_add(code, address, &probe);
}

/* The first `count` of `instructions`, of which there is at least one. */
uint32_t trace_code_block(struct trace_code *code, const uint32_t *instructions, size_t count);
/* The part of a block before `instruction`, or through it. NO_INDEX if that is not in the block. */
uint32_t trace_code_cut(struct trace_code *code, uint32_t block, uint32_t instruction,
                        bool is_included);

/* Whether the image has `value`, of so many bytes, `offset` bytes into the instruction. Traces
   differ in how they order bytes and halfwords, so any usual order will do. */
bool trace_code_agrees(const struct trace_code *code, uint32_t instruction, unsigned offset,
                       uint64_t value, unsigned bytes);

/* The processor was seen to take an exception there. */
void trace_code_learn_handler(struct trace_code *code, uint32_t instruction);
/* Where an exception that is taken at this instruction is handled: there, unless it is one jump in
   a table of them. */
uint64_t trace_code_handler(const struct trace_code *code, uint32_t instruction);

/* A veneer or a PLT entry: what it leads to counts as called by the stub's caller. */
bool trace_code_is_stub(const struct trace_code *code, uint32_t instruction);
bool trace_code_follows_call(const struct trace_code *code, uint32_t instruction,
                             struct instruction *call);
/* True of a task's entry function. */
bool trace_code_never_returns(const struct trace_code *code, uint32_t function);
bool trace_code_is_setjmp(const struct trace_code *code, uint64_t entry);
bool trace_code_is_named(const struct trace_code *code, uint32_t function, const char *part);

#endif
