/* i386 and x86-64. */
#include "isa/tracker.h"
#include "isa/x86_decode.h"

#include <elf.h>

/* STACK_TOP stands in for a link register, so that a call and a pop yield the program counter. */
enum { AX, CX, DX, BX, SP, BP, SI, DI, STACK_TOP = 16 };
enum { LEA = 0x8d, CALL_RELATIVE = 0xe8, JUMP_RELATIVE = 0xe9, CALL_BYTES = 5 };

static bool is_long_mode(const struct target *target)
{
    return target->machine == EM_X86_64 || target->pointer_bytes == 8;
}

static unsigned extended(const struct x86_instruction *decoded, unsigned field, unsigned rex_bit)
{
    return (field & 7) | (decoded->rex & rex_bit ? 8 : 0);
}

static unsigned reg_field(const struct x86_instruction *decoded)
{
    return extended(decoded, decoded->modrm >> 3, REX_R);
}

static unsigned rm_field(const struct x86_instruction *decoded)
{
    return extended(decoded, decoded->modrm, REX_B);
}

static bool rm_is_register(const struct x86_instruction *decoded)
{
    return decoded->modrm >> 6 == 3;
}

static uint64_t signed_field(const uint8_t *end, unsigned size)
{
    if (size == 1)
        return sign_extend(end[-1], 8);
    if (size == 4)
        return sign_extend(load_uint(end - 4, 4, false), 32);
    return size ? sign_extend(load_uint(end - size, size, false), 8 * size) : 0;
}

static uint64_t immediate(const struct tracker *tracker, const struct x86_instruction *decoded)
{
    return signed_field(tracker->bytes + decoded->length, decoded->immediate_size);
}

/* Of the memory operand. Sets `tracker->exact` if no register goes into it. */
static struct value effective_address(struct tracker *tracker,
                                      const struct x86_instruction *decoded)
{
    uint64_t displacement = signed_field(tracker->bytes + decoded->length - decoded->immediate_size,
                                         decoded->displacement_size);
    bool has_sib = decoded->has_modrm && (decoded->modrm & 7) == SP;
    unsigned base = extended(decoded, has_sib ? decoded->sib : decoded->modrm, REX_B);
    unsigned index = has_sib ? extended(decoded, decoded->sib >> 3, REX_X) : SP;
    bool has_base = decoded->has_modrm && (decoded->modrm >> 6 != 0 || (base & 7) != BP);

    if (decoded->prefixes & (PREFIX_FS_OR_GS | PREFIX_ADDRESS_SIZE | PREFIX_APX))
        return unknown();
    if (decoded->has_modrm && !has_base && !has_sib && is_long_mode(tracker->code->target))
        displacement += tracker->address + decoded->length;
    tracker->exact = !has_base && index == SP;

    struct value sum = has_base ? tracker_offset(tracker, tracker_get(tracker, base), displacement)
                                : constant(displacement);
    if (index == SP)
        return sum;
    return tracker_sum(tracker, sum, decoded->sib >> 6 ? unknown() : tracker_get(tracker, index));
}

static struct value rm_operand(struct tracker *tracker, const struct x86_instruction *decoded)
{
    if (decoded->has_modrm && rm_is_register(decoded))
        return tracker_get(tracker, rm_field(decoded));
    return tracker_load(tracker, effective_address(tracker, decoded), 0);
}

/* i386 code learns its address from a function that copies the return address to a register. */
static void call_relative(struct tracker *tracker, uint64_t target)
{
    uint64_t code;
    if (!is_long_mode(tracker->code->target) &&
        tracker_evaluate(tracker, (struct value){target, VALUE_LOADED}, &code) &&
        (code & 0xffffc7ff) == 0xc324048b) { /* mov (%esp),REGISTER; ret */
        tracker->preserved = UINT64_MAX;
        tracker_call(tracker, target, bits((uint32_t)code, 13, 11));
    } else {
        tracker_call(tracker, target, STACK_TOP);
    }
}

static void step_group_ff(struct tracker *tracker, const struct x86_instruction *decoded)
{
    enum { CALL = 2, CALL_FAR, JMP, JMP_FAR, PUSH };
    unsigned operation = bits(decoded->modrm, 5, 3);
    bool is_far = operation == CALL_FAR || operation == JMP_FAR;

    if (operation == CALL || operation == CALL_FAR)
        tracker_call_through(tracker, is_far ? unknown() : rm_operand(tracker, decoded), STACK_TOP);
    else if (operation == JMP && decoded->prefixes & PREFIX_NOTRACK)
        tracker_switch(tracker);
    else if (operation == JMP || operation == JMP_FAR)
        tracker_jump_through(tracker, is_far ? unknown() : rm_operand(tracker, decoded));
    else if (operation != PUSH && rm_is_register(decoded))
        tracker_forget(tracker, rm_field(decoded));
}

static bool is_branch(unsigned opcode)
{
    return opcode >> 4 == 0x07 || opcode >> 4 == 0x18 || opcode >> 2 == 0xe0 >> 2;
}

static bool step_transfer(struct tracker *tracker, const struct x86_instruction *decoded)
{
    unsigned opcode = decoded->opcode;
    uint64_t next = tracker->address + decoded->length;

    if (is_branch(opcode))
        tracker_branch(tracker, next + immediate(tracker, decoded));
    else if (opcode == CALL_RELATIVE)
        call_relative(tracker, next + immediate(tracker, decoded));
    else if (opcode == JUMP_RELATIVE || opcode == 0xeb)
        tracker_jump(tracker, next + immediate(tracker, decoded));
    else if ((opcode & ~9U) == 0xc2 || opcode == 0xcf)
        tracker_return(tracker);
    else if (opcode == 0xff)
        step_group_ff(tracker, decoded);
    else
        return false;
    return true;
}

static void add(struct tracker *tracker, unsigned number, struct value addend)
{
    tracker_set(tracker, number, tracker_sum(tracker, tracker_get(tracker, number), addend));
}

static void add_immediate(struct tracker *tracker, unsigned number, uint64_t addend)
{
    tracker_set(tracker, number, tracker_offset(tracker, tracker_get(tracker, number), addend));
}

/* The instructions that can leave an address in a register. */
static bool step_move(struct tracker *tracker, const struct x86_instruction *decoded)
{
    unsigned opcode = decoded->opcode, reg = reg_field(decoded), rm = rm_field(decoded);
    unsigned embedded = extended(decoded, opcode, REX_B);
    bool is_wide = decoded->rex & REX_W, to_register = rm_is_register(decoded);

    if (decoded->prefixes & PREFIX_OPERAND_SIZE)
        return false;
    if (opcode >> 3 == 0xb8 >> 3) {
        uint64_t number = immediate(tracker, decoded);
        tracker_set(tracker, embedded, constant(is_wide ? number : (uint32_t)number));
        return true;
    }
    if (!is_wide && tracker->code->target->pointer_bytes == 8)
        return false;

    if (opcode == 0x8b || opcode == 0xa1)
        tracker_set(tracker, opcode == 0xa1 ? AX : reg, rm_operand(tracker, decoded));
    else if (opcode == LEA)
        tracker_set(tracker, reg, effective_address(tracker, decoded));
    else if (opcode == 0x89 && to_register)
        tracker_copy(tracker, rm, reg);
    else if (opcode == 0xc7 && to_register)
        tracker_set(tracker, rm, constant(immediate(tracker, decoded)));
    else if (opcode == 0x01 && to_register)
        add(tracker, rm, tracker_get(tracker, reg));
    else if (opcode == 0x03)
        add(tracker, reg, rm_operand(tracker, decoded));
    else if (opcode == 0x05 || ((opcode | 2) == 0x83 && decoded->modrm >> 3 == 0xc0 >> 3))
        add_immediate(tracker, opcode == 0x05 ? AX : rm, immediate(tracker, decoded));
    else if (opcode >> 3 == 0x58 >> 3) {
        struct value top = tracker_get(tracker, STACK_TOP);
        bool follows_call = top.kind == VALUE_CONSTANT && top.number == tracker->address;
        tracker_set(tracker, embedded, follows_call ? top : unknown());
    } else
        return false;
    return true;
}

static uint64_t written_without_modrm(const struct x86_instruction *decoded)
{
    enum { PUSH_IMMEDIATE = 0x68, NOP = 0x90, INT3 = 0xcc, CPUID = 0x1a2 };
    unsigned opcode = decoded->opcode, row = opcode >> 3;
    uint64_t embedded = REGISTER(extended(decoded, opcode, REX_B));

    if (row == 0x50 >> 3 || (opcode & ~2U) == PUSH_IMMEDIATE || opcode == INT3 ||
        (opcode == NOP && !decoded->rex))
        return 0;
    if (opcode >> 5 == 0x40 >> 5 || row == 0xb8 >> 3 || row == 0x1c8 >> 3)
        return embedded;
    if (row == 0x90 >> 3 || row == 0xb0 >> 3) /* XCHG; and bytes, where 4 to 7 may be ah to bh */
        return embedded | embedded >> 4 | REGISTER(AX);
    if (opcode >> 4 == 0xa && opcode >= 0xa4 && opcode >> 1 != 0xa8 >> 1) /* strings */
        return REGISTERS(AX, CX) | REGISTERS(SI, DI);
    return REGISTERS(AX, DX) | (opcode == CPUID ? REGISTER(BX) : 0);
}

/* Every register that an instruction may write, and for rare ones some more. */
static uint64_t registers_written(const struct x86_instruction *decoded)
{
    enum { CMP = 7 };
    unsigned opcode = decoded->opcode, operation = bits(decoded->modrm, 5, 3);
    if (!decoded->has_modrm)
        return written_without_modrm(decoded);

    uint64_t reg = REGISTER(reg_field(decoded));
    uint64_t rm = rm_is_register(decoded) ? REGISTER(rm_field(decoded)) : 0;
    if (!decoded->rex && (opcode > 0xff ? opcode >> 4 == 0x19 : !(opcode & 1))) {
        reg |= reg >> 4; /* ah to bh */
        rm |= rm >> 4;
    }
    if (opcode >> 3 == 0x38 >> 3 || opcode >> 1 == 0x84 >> 1 || opcode >> 3 == 0x118 >> 3 ||
        (opcode >> 2 == 0x80 >> 2 && operation == CMP))
        return 0; /* CMP, TEST, and hints such as the long NOP */
    if (opcode < 0x40 || opcode >> 2 == 0x88 >> 2)
        return opcode & 2 ? reg : rm;
    if (opcode >> 1 == 0xf6 >> 1)
        return operation < 2 ? 0 : rm | REGISTER(AX) | REGISTER(DX);
    if (opcode >> 2 == 0x80 >> 2 || opcode >> 6 == 0xc0 >> 6 || opcode >> 4 == 0x19)
        return rm; /* reg is part of the opcode */
    return reg | rm | (opcode >> 1 == 0x1b0 >> 1 ? REGISTER(AX) : 0); /* CMPXCHG */
}

static void step(struct tracker *tracker)
{
    struct x86_instruction decoded;
    bool is_valid =
        x86_decode(tracker->bytes, tracker->left, is_long_mode(tracker->code->target), &decoded);
    if (!tracker_take(tracker, is_valid ? decoded.length : 1))
        return;
    if (!is_valid || decoded.prefixes & PREFIX_VECTOR) {
        /* Vector instructions name their registers differently, and few write an integer one. */
        tracker_forget_all(tracker, tracker->machine->call_clobbered);
    } else if (decoded.prefixes & PREFIX_APX) {
        /* The upper registers are not followed, and must not pass for the lower ones. */
        tracker_forget_all(tracker, REGISTERS(AX, 15));
        step_transfer(tracker, &decoded);
    } else if (!step_transfer(tracker, &decoded) && !step_move(tracker, &decoded)) {
        tracker_forget_all(tracker, registers_written(&decoded));
    }
}

static size_t skip(const struct tracker *tracker, size_t limit)
{
    return x86_skip(tracker->bytes, tracker->left, limit, is_long_mode(tracker->code->target));
}

/* A position-independent PLT entry expects the address of the GOT in ebx. */
static void enter(struct tracker *tracker)
{
    if (tracker->code->is_stub && !is_long_mode(tracker->code->target))
        tracker_set_global_pointer(tracker, BX);
}

static const struct machine machine = {
    .step = step,
    .skip = skip,
    .enter = enter,
    /* Under both System V's convention and Microsoft's. No code relies on the others where a call
       clobbers them. */
    .call_clobbered = REGISTERS(AX, DX) | REGISTERS(8, 11),
};

static void find_call(const struct code *code, const struct call_sink *sink)
{
    tracker_scan(&machine, code, sink);
}

/* An address is never split: it is one immediate, or the displacement of one LEA. */
static void report_numbers(const struct x86_instruction *decoded, const uint8_t *end,
                           uint64_t program_counter, const struct number_sink *sink)
{
    unsigned opcode = decoded->opcode;
    if (opcode == LEA && decoded->displacement_size == 4) {
        bool has_no_register = (decoded->modrm & 0xc7) == BP;
        sink->whole(sink->context, signed_field(end, 4) + (has_no_register ? program_counter : 0));
    } else if (decoded->immediate_size >= 4 && !is_branch(opcode) && opcode != CALL_RELATIVE &&
               opcode != JUMP_RELATIVE) {
        sink->whole(sink->context, signed_field(end, decoded->immediate_size));
    }
}

static void find_numbers(const struct code *code, const struct number_sink *sink)
{
    bool long_mode = is_long_mode(code->target);
    for (size_t i = 0; i < code->span_count; i++) {
        const struct code_span *span = &code->spans[i];
        for (size_t at = 0; at < span->size;) {
            struct x86_instruction decoded;
            bool is_valid = x86_decode(span->bytes + at, span->size - at, long_mode, &decoded);
            at += is_valid ? decoded.length : 1;
            if (is_valid)
                report_numbers(&decoded, span->bytes + at, long_mode ? span->address + at : 0,
                               sink);
        }
    }
}

/* The byte may be the end of a longer instruction, but then hardly with the expected target. */
static bool direct_call_before(const struct target *target, const struct code_span *span,
                               uint64_t return_address, struct call_site *site)
{
    uint64_t offset = return_address - span->address;
    if (offset < CALL_BYTES || offset > span->size ||
        span->bytes[offset - CALL_BYTES] != CALL_RELATIVE)
        return false;
    uint64_t callee = return_address + signed_field(span->bytes + offset, 4);
    *site = (struct call_site){.address = return_address - CALL_BYTES,
                               .return_address = return_address,
                               .target = target->pointer_bytes == 8 ? callee : (uint32_t)callee,
                               .kind = CALL_DIRECT};
    return true;
}

static bool matches(const struct target *target)
{
    return target->machine == EM_386 || target->machine == EM_IAMCU || target->machine == EM_X86_64;
}

static struct opcodes_setup opcodes(const struct target *target, char mode)
{
    (void)mode;
    return (struct opcodes_setup){is_long_mode(target) ? "i386:x86-64" : "i386", NULL, false};
}

const struct isa isa_x86 = {
    .name = "x86",
    .description = "i386 and x86-64",
    .matches = matches,
    .find_call = find_call,
    .find_numbers = find_numbers,
    .global_pointer_symbol = "_GLOBAL_OFFSET_TABLE_",
    .direct_call_before = direct_call_before,
    .opcodes = opcodes,
};
