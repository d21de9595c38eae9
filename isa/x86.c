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
    else if (operation == PUSH)
        tracker_push(tracker, rm_operand(tracker, decoded), tracker->map->bytes);
    else if (rm_is_register(decoded))
        tracker_forget(tracker, rm_field(decoded));
}

/* An address is never split: it is one immediate, or the displacement of one LEA. */
static void note_numbers(struct tracker *tracker, const struct x86_instruction *decoded)
{
    if (decoded->opcode == LEA && decoded->displacement_size == 4)
        tracker_note_whole(tracker, constant(signed_field(tracker->bytes + decoded->length, 4)));
    else if (decoded->immediate_size >= 4)
        tracker_note_whole(tracker, constant(immediate(tracker, decoded)));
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
    else if ((opcode & ~9U) == 0xc2) {
        tracker->popped_bytes = (uint16_t)immediate(tracker, decoded);
        tracker_return(tracker);
    } else if (opcode == 0xcf)
        tracker_return_from_exception(tracker);
    else if (opcode == 0xcc || opcode == 0x10b) /* INT3 and UD2 */
        tracker_breakpoint(tracker);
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

static bool step_stack(struct tracker *tracker, const struct x86_instruction *decoded)
{
    enum { PUSHA = 0x60, POPA, PUSHF = 0x9c, POPF, LEAVE = 0xc9, POP_OPERAND = 0x8f };
    unsigned opcode = decoded->opcode, embedded = extended(decoded, opcode, REX_B);
    uint64_t bytes = tracker->map->bytes;

    if (opcode >> 3 == 0x50 >> 3) {
        tracker_push(tracker, tracker_get(tracker, embedded), bytes);
    } else if (opcode >> 3 == 0x58 >> 3) {
        struct value top = tracker_get(tracker, STACK_TOP), popped = tracker_pop(tracker, bytes);
        tracker_set(tracker, embedded,
                    values_equal(top, constant(tracker->address)) ? top : popped);
    } else if ((opcode & ~2U) == 0x68 || opcode == PUSHF || opcode == PUSHA) {
        tracker_push(tracker, unknown(), opcode == PUSHA ? 8 * bytes : bytes);
    } else if (opcode == POPF || opcode == POP_OPERAND || opcode == POPA) {
        tracker_pop(tracker, opcode == POPA ? 8 * bytes : bytes);
        tracker_forget_all(tracker, opcode == POPA ? REGISTERS(AX, DI) & ~REGISTER(SP) : 0);
    } else if (opcode == LEAVE) {
        tracker_copy(tracker, SP, BP);
        tracker_set(tracker, BP, tracker_pop(tracker, bytes));
    } else {
        return false;
    }
    return true;
}

static void step_immediate(struct tracker *tracker, unsigned operation, unsigned number,
                           uint64_t operand)
{
    enum { ADD = 0, AND = 4, SUB = 5, CMP = 7 };
    if (operation == ADD || operation == SUB)
        tracker_add(tracker, number, operation == ADD ? operand : -operand);
    else if (operation == AND)
        tracker_set(tracker, number,
                    tracker_align(tracker, tracker_get(tracker, number), constant(operand)));
    else if (operation != CMP)
        tracker_forget(tracker, number);
}

/* Assemblers pad 32-bit code with this. */
static bool loads_own_address(const struct tracker *tracker, const struct x86_instruction *decoded)
{
    bool has_sib = (decoded->modrm & 7) == SP;
    return decoded->opcode == LEA && !decoded->rex && reg_field(decoded) == SI &&
           (has_sib ? decoded->sib == (SP << 3 | SI) : rm_field(decoded) == SI) &&
           signed_field(tracker->bytes + decoded->length, decoded->displacement_size) == 0;
}

/* The instructions that can leave an address in a register. */
static bool step_move(struct tracker *tracker, const struct x86_instruction *decoded)
{
    unsigned opcode = decoded->opcode, reg = reg_field(decoded), rm = rm_field(decoded);
    unsigned embedded = extended(decoded, opcode, REX_B);
    bool is_wide = decoded->rex & REX_W, to_register = rm_is_register(decoded);

    if (decoded->prefixes & PREFIX_OPERAND_SIZE)
        return false;
    if (loads_own_address(tracker, decoded))
        return true;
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
    else if (opcode == 0x89)
        tracker_store(tracker, tracker_get(tracker, reg), effective_address(tracker, decoded), 0);
    else if (opcode == 0xc7 && to_register)
        tracker_set(tracker, rm, constant(immediate(tracker, decoded)));
    else if (opcode == 0x01 && to_register)
        add(tracker, rm, tracker_get(tracker, reg));
    else if (opcode == 0x03)
        add(tracker, reg, rm_operand(tracker, decoded));
    else if (opcode == 0x29 && to_register)
        tracker_set(
            tracker, rm,
            tracker_difference(tracker, tracker_get(tracker, rm), tracker_get(tracker, reg)));
    else if (opcode == 0x05)
        tracker_add(tracker, AX, immediate(tracker, decoded));
    else if ((opcode | 2) == 0x83 && to_register)
        step_immediate(tracker, bits(decoded->modrm, 5, 3), rm, immediate(tracker, decoded));
    else
        return false;
    return true;
}

/* Without REX, 4 to 7 are ah to bh. */
static uint64_t byte_register(const struct x86_instruction *decoded, uint64_t named)
{
    return !decoded->rex && named >> 4 ? named >> 4 : named;
}

/* Most of the two-byte map works on vector registers, and the x87 has its own. */
static bool writes_no_integer(const struct x86_instruction *decoded)
{
    unsigned opcode = decoded->opcode, row = opcode >> 4;
    return opcode >> 3 == 0xd8 >> 3 || row == 0x11 || row == 0x12 || (row >= 0x15 && row <= 0x17) ||
           row >= 0x1d || opcode == 0x1c2 || opcode == 0x1c4 || opcode == 0x1c6 ||
           opcode == 0x1ae || opcode == 0x1a3 || opcode == 0x10d;
}

static uint64_t written_by_vector(const struct x86_instruction *decoded, uint64_t reg, uint64_t rm)
{
    unsigned opcode = decoded->opcode;
    if (opcode >> 1 == 0x12c >> 1 || opcode == 0x150 || opcode == 0x1d7 || opcode >> 4 == 0x2f)
        return reg & ~REGISTER(SP);
    return (opcode == 0x17e && !(decoded->prefixes & PREFIX_REPEAT)) || opcode >> 2 == 0x314 >> 2
               ? rm
               : 0;
}

static uint64_t written_without_modrm(const struct x86_instruction *decoded)
{
    enum { NOP = 0x90, CPUID = 0x1a2 };
    unsigned opcode = decoded->opcode, row = opcode >> 3;
    uint64_t embedded = REGISTER(extended(decoded, opcode, REX_B));

    if (opcode == NOP && !decoded->rex)
        return 0;
    if (opcode >> 5 == 0x40 >> 5 || row == 0xb8 >> 3 || row == 0x1c8 >> 3)
        return embedded;
    if (row == 0x90 >> 3) /* XCHG */
        return embedded | REGISTER(AX);
    if (row == 0xb0 >> 3)
        return byte_register(decoded, embedded);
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
        reg = byte_register(decoded, reg);
        rm = byte_register(decoded, rm);
    }
    if (writes_no_integer(decoded))
        return written_by_vector(decoded, reg, rm);
    if (opcode >> 3 == 0x38 >> 3 || opcode >> 1 == 0x84 >> 1 || opcode >> 3 == 0x118 >> 3 ||
        (opcode >> 2 == 0x80 >> 2 && operation == CMP))
        return 0; /* CMP, TEST, and hints such as the long NOP */
    if (opcode < 0x40 || opcode >> 2 == 0x88 >> 2)
        return opcode & 2 ? reg : rm;
    if (opcode >> 1 == 0xf6 >> 1)
        return operation < 2 ? 0 : rm | REGISTER(AX) | REGISTER(DX);
    if (opcode >> 2 == 0x80 >> 2 || opcode >> 6 == 0xc0 >> 6 || opcode >> 4 == 0x19)
        return rm; /* reg is part of the opcode */
    if (opcode == 0x1ba || opcode == 0x1c7 || opcode >> 1 == 0x100 >> 1)
        return rm & ~REGISTER(SP);
    bool exchanges = opcode >> 1 == 0x86 >> 1 || opcode >> 1 == 0x1c0 >> 1;
    bool writes_rm =
        opcode >> 4 == 0x1a ? opcode != 0x1af : opcode >> 2 == 0x1b0 >> 2 || opcode == 0x1bb;
    if (writes_rm)
        return rm | (opcode >> 1 == 0x1b0 >> 1 ? REGISTER(AX) : 0); /* CMPXCHG */
    return reg | (exchanges ? rm : 0);
}

/* A function that calls none may keep its variables below sp. */
static void note_red_zone(struct tracker *tracker, const struct x86_instruction *decoded)
{
    enum { RED_ZONE_BYTES = 128 };
    if (!tracker->follows_stack || !is_long_mode(tracker->code->target) || !decoded->has_modrm ||
        rm_is_register(decoded))
        return;
    struct x86_instruction unindexed = *decoded;
    unindexed.sib = (decoded->sib & 7) | SP << 3;
    unindexed.rex &= ~REX_X;
    tracker_note_red_zone(tracker, effective_address(tracker, &unindexed), RED_ZONE_BYTES);
}

static void step(struct tracker *tracker)
{
    struct x86_instruction decoded;
    bool is_valid =
        x86_decode(tracker->bytes, tracker->left, is_long_mode(tracker->code->target), &decoded);
    if (!tracker_take(tracker, is_valid ? decoded.length : 1))
        return;
    if (is_valid)
        note_red_zone(tracker, &decoded);
    if (!is_valid || decoded.prefixes & PREFIX_VECTOR) {
        /* Vector instructions name their registers differently, and few write an integer one. */
        tracker_forget_all(tracker, tracker->decoder->call_clobbered);
    } else if (decoded.prefixes & PREFIX_APX) {
        /* The upper registers are not followed, and must not pass for the lower ones. */
        tracker_forget_all(tracker, REGISTERS(AX, 15));
        step_transfer(tracker, &decoded);
    } else if (!step_transfer(tracker, &decoded)) {
        note_numbers(tracker, &decoded);
        if (!step_stack(tracker, &decoded) && !step_move(tracker, &decoded))
            tracker_forget_all(tracker, registers_written(&decoded));
    }
}

/* A position-independent PLT entry expects the address of the GOT in ebx. */
static void enter(struct tracker *tracker)
{
    if (tracker->code->is_stub && !is_long_mode(tracker->code->target))
        tracker_set_global_pointer(tracker, BX);
}

static const struct decoder decoder = {
    .step = step,
    .enter = enter,
    /* Under both System V's convention and Microsoft's. No code relies on the others where a call
       clobbers them. */
    .call_clobbered = REGISTERS(AX, DX) | REGISTERS(8, 11),
};

static const struct register_map *registers(const struct target *target)
{
    static const uint8_t dwarf[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    static const uint8_t gdb[] = {0, 2, 3, 1, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    static const struct register_map narrow = {
        .count = 8,
        .bytes = 4,
        .stack_pointer = SP,
        .frame_pointer = BP,
        .link = STACK_TOP,
        .pushed_bytes = 4,
        .preserved = REGISTER(BX) | REGISTERS(BP, DI),
        .names = "eax ecx edx ebx esp ebp esi edi",
        .gdb_pc_number = 8,
        .pc_name = "eip",
    };
    static const struct register_map wide = {
        .count = 16,
        .bytes = 8,
        .stack_pointer = SP,
        .frame_pointer = BP,
        .link = STACK_TOP,
        .pushed_bytes = 8,
        .preserved = REGISTER(BX) | REGISTER(BP) | REGISTERS(12, 15),
        .names = "rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15",
        .dwarf_numbers = dwarf,
        .gdb_numbers = gdb,
        .gdb_pc_number = 16,
        .pc_name = "rip",
    };
    return is_long_mode(target) ? &wide : &narrow;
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

static bool ends_in_call(const uint8_t *bytes, size_t size, uint64_t return_address,
                         uint64_t target, uint64_t *address)
{
    *address = return_address - CALL_BYTES;
    return size >= CALL_BYTES && bytes[size - CALL_BYTES] == CALL_RELATIVE &&
           return_address + sign_extend(load_uint(bytes + size - 4, 4, false), 32) == target;
}

const struct isa isa_x86 = {
    .name = "x86",
    .description = "i386 and x86-64",
    .matches = matches,
    .decoder = &decoder,
    .registers = registers,
    .has_odd_instructions = true,
    .global_pointer_symbol = "_GLOBAL_OFFSET_TABLE_",
    .ends_in_call = ends_in_call,
    .opcodes = opcodes,
};
