/* i386 and x86-64. Zydis finds the instructions and their fields; its minimal mode, several times
   faster than a full decode, does not say which operands are written, so any may be. */
#include "isa/tracker.h"

#include <Zydis/Zydis.h>
#include <elf.h>

/* STACK_TOP stands in for a link register, so that a call and a pop yield the program counter. */
enum { AX, CX, DX, BX, SP, BP, SI, DI, STACK_TOP = 16 };
enum { CALL_RELATIVE = 0xe8, CALL_BYTES = 5, NOTRACK_PREFIX = 0x3e };

typedef ZydisDecodedInstruction instruction;

static bool is_long_mode(const struct target *target)
{
    return target->machine == EM_X86_64 || target->pointer_bytes == 8;
}

static unsigned reg_field(const instruction *decoded)
{
    return decoded->raw.modrm.reg | decoded->raw.rex.R << 3;
}

static unsigned rm_field(const instruction *decoded)
{
    return decoded->raw.modrm.rm | decoded->raw.rex.B << 3;
}

static bool has_register_operand(const instruction *decoded)
{
    return decoded->raw.modrm.mod == 3;
}

/* Of the memory operand. Sets `tracker->exact` if no register goes into it. */
static struct value effective_address(struct tracker *tracker, const instruction *decoded)
{
    const ZydisDecodedInstructionRaw *raw = &decoded->raw;
    uint64_t displacement = (uint64_t)raw->disp.value;
    bool has_sib = raw->modrm.rm == SP;
    unsigned base = has_sib ? raw->sib.base : raw->modrm.rm;
    unsigned index = has_sib ? raw->sib.index | raw->rex.X << 3 : SP;
    bool has_base = raw->modrm.mod != 0 || base != BP;

    for (unsigned i = 0; i < raw->prefix_count; i++)
        if ((raw->prefixes[i].value & 0xfc) == 0x64) /* fs, gs, or an unusual size */
            return unknown();
    if (!has_base && !has_sib && decoded->stack_width == 64)
        displacement += tracker->address + decoded->length;
    tracker->exact = !has_base && index == SP;

    struct value sum = constant(displacement);
    if (has_base)
        sum = tracker_offset(tracker, tracker_get(tracker, base | raw->rex.B << 3), displacement);
    if (index == SP)
        return sum;
    return tracker_sum(tracker, sum, raw->sib.scale ? unknown() : tracker_get(tracker, index));
}

static struct value rm_operand(struct tracker *tracker, const instruction *decoded)
{
    if (has_register_operand(decoded))
        return tracker_get(tracker, rm_field(decoded));
    return tracker_load(tracker, effective_address(tracker, decoded), 0);
}

/* i386 code learns its address from a function that copies the return address to a register. */
static bool is_pc_thunk(const struct tracker *tracker, uint64_t target, unsigned *number)
{
    uint64_t code;
    if (!tracker_evaluate(tracker, (struct value){target, VALUE_LOADED}, &code))
        return false;
    *number = bits((uint32_t)code, 13, 11);
    return (code & 0xffffc7ff) == 0xc324048b; /* mov (%esp),REGISTER; ret */
}

static void call_relative(struct tracker *tracker, const instruction *decoded, uint64_t target)
{
    unsigned link;
    if (decoded->stack_width == 32 && is_pc_thunk(tracker, target, &link))
        tracker->preserved = UINT64_MAX;
    else
        link = STACK_TOP;
    tracker_call(tracker, target, link);
}

static void step_group_ff(struct tracker *tracker, const instruction *decoded)
{
    enum { CALL = 2, CALL_FAR, JMP, JMP_FAR, PUSH };
    unsigned operation = decoded->raw.modrm.reg;
    bool is_far = operation == CALL_FAR || operation == JMP_FAR;

    if (operation == CALL || operation == CALL_FAR)
        tracker_call_through(tracker, is_far ? unknown() : rm_operand(tracker, decoded), STACK_TOP);
    else if (operation == JMP && tracker->bytes[0] == NOTRACK_PREFIX)
        tracker_switch(tracker);
    else if (operation == JMP || operation == JMP_FAR)
        tracker_jump_through(tracker, is_far ? unknown() : rm_operand(tracker, decoded));
    else if (operation != PUSH && has_register_operand(decoded))
        tracker_forget(tracker, rm_field(decoded));
}

static bool step_transfer(struct tracker *tracker, const instruction *decoded)
{
    unsigned opcode = decoded->opcode;
    uint64_t target = tracker->address + decoded->length + decoded->raw.imm[0].value.u;

    if (decoded->opcode_map != ZYDIS_OPCODE_MAP_DEFAULT) {
        if (decoded->opcode_map != ZYDIS_OPCODE_MAP_0F || opcode >> 4 != 8)
            return false;
        tracker_branch(tracker, target);
    } else if (opcode >> 4 == 7 || opcode >> 2 == 0xe0 >> 2)
        tracker_branch(tracker, target);
    else if (opcode == CALL_RELATIVE)
        call_relative(tracker, decoded, target);
    else if (opcode == 0xe9 || opcode == 0xeb)
        tracker_jump(tracker, target);
    else if ((opcode & 0xf6) == 0xc2 || opcode == 0xcf)
        tracker_return(tracker);
    else if (opcode == 0xff)
        step_group_ff(tracker, decoded);
    else
        return false;
    return true;
}

/* The instructions that can leave an address in a register. */
static bool step_move(struct tracker *tracker, const instruction *decoded)
{
    unsigned opcode = decoded->opcode, reg = reg_field(decoded), rm = rm_field(decoded);
    unsigned embedded = (opcode & 7) | decoded->raw.rex.B << 3;
    bool is_pointer_wide = decoded->operand_width >= 8 * tracker->code->target->pointer_bytes;
    bool to_register = has_register_operand(decoded);
    uint64_t immediate = decoded->raw.imm[0].value.u;

    if (opcode >> 3 == 0xb8 >> 3 && decoded->operand_width >= 32)
        tracker_set(tracker, embedded, constant(is_pointer_wide ? immediate : (uint32_t)immediate));
    else if (!is_pointer_wide)
        return false;
    else if (opcode == 0x8b)
        tracker_set(tracker, reg, rm_operand(tracker, decoded));
    else if (opcode == 0x8d)
        tracker_set(tracker, reg, effective_address(tracker, decoded));
    else if (opcode == 0x89 && to_register)
        tracker_copy(tracker, rm, reg);
    else if (opcode == 0xc7 && to_register)
        tracker_set(tracker, rm, constant(immediate));
    else if (opcode == 0xa1)
        tracker_set(tracker, AX,
                    decoded->raw.prefix_count > decoded->raw.rex.W
                        ? unknown()
                        : tracker_load(tracker, constant(decoded->raw.disp.value), 0));
    else if (opcode == 0x01 && to_register)
        tracker_set(tracker, rm,
                    tracker_sum(tracker, tracker_get(tracker, rm), tracker_get(tracker, reg)));
    else if (opcode == 0x03)
        tracker_set(tracker, reg,
                    tracker_sum(tracker, tracker_get(tracker, reg), rm_operand(tracker, decoded)));
    else if (opcode == 0x05 ||
             ((opcode | 2) == 0x83 && to_register && decoded->raw.modrm.reg == 0)) {
        unsigned number = opcode == 0x05 ? AX : rm;
        tracker_set(tracker, number,
                    tracker_offset(tracker, tracker_get(tracker, number), immediate));
    } else if (opcode >> 3 == 0x58 >> 3) {
        struct value top = tracker_get(tracker, STACK_TOP);
        bool follows_call = top.kind == VALUE_CONSTANT && top.number == tracker->address;
        tracker_set(tracker, embedded, follows_call ? top : unknown());
    } else
        return false;
    return true;
}

static bool writes_no_register(const instruction *decoded)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_TEST:
    case ZYDIS_MNEMONIC_PUSH:
    case ZYDIS_MNEMONIC_NOP:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_ENDBR32:
    case ZYDIS_MNEMONIC_ENDBR64:
        return true;
    default:
        return false;
    }
}

/* Every register that an instruction may write, and then some. */
static uint64_t registers_written(const instruction *decoded)
{
    const uint64_t implicit = REGISTERS(AX, DX) | REGISTERS(SI, DI);
    unsigned opcode = decoded->opcode;
    bool is_basic = decoded->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT;

    if (writes_no_register(decoded))
        return 0;
    if (!(decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM))
        return implicit | REGISTER((opcode & 7) | decoded->raw.rex.B << 3) |
               (decoded->mnemonic == ZYDIS_MNEMONIC_CPUID ? REGISTER(BX) : 0);

    uint64_t reg = REGISTER(reg_field(decoded));
    uint64_t rm = has_register_operand(decoded) ? REGISTER(rm_field(decoded)) : 0;
    if (decoded->operand_width == 8 && !(decoded->attributes & ZYDIS_ATTRIB_HAS_REX)) {
        reg |= reg >> 4; /* ah to bh */
        rm |= rm >> 4;
    }
    if (!is_basic)
        return reg | rm | (opcode >> 1 == 0xb0 >> 1 ? REGISTER(AX) : 0); /* CMPXCHG */
    if (opcode < 0x40 || opcode >> 2 == 0x88 >> 2)
        return opcode & 2 ? reg : rm;
    if (opcode >> 2 == 0x80 >> 2 || opcode >= 0xc0) /* reg selects the operation */
        return rm | (opcode >> 1 == 0xf6 >> 1 ? REGISTER(AX) | REGISTER(DX) : 0);
    return reg | rm;
}

static void step(struct tracker *tracker)
{
    instruction decoded;
    if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(tracker->context, NULL, tracker->bytes,
                                                  tracker->left, &decoded))) {
        tracker_take(tracker, 1);
        tracker_forget_all(tracker, UINT64_MAX);
        return;
    }
    tracker_take(tracker, decoded.length);
    if (decoded.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY) {
        /* Their register fields are laid out differently, and few write an integer register. */
        tracker_forget_all(tracker, tracker->machine->call_clobbered);
    } else if (!step_transfer(tracker, &decoded) &&
               (decoded.opcode_map != ZYDIS_OPCODE_MAP_DEFAULT || !step_move(tracker, &decoded))) {
        tracker_forget_all(tracker, registers_written(&decoded));
    }
}

/* A position-independent PLT entry expects the address of the GOT in ebx. */
static void enter(struct tracker *tracker)
{
    if (tracker->code->is_stub && !is_long_mode(tracker->code->target))
        tracker_set_global_pointer(tracker, BX);
}

/* The registers that a call may clobber under every convention, System V's and Microsoft's. Code
   does not rely on the others where they are clobbered. */
static const struct machine machine = {
    .step = step,
    .enter = enter,
    .call_clobbered = REGISTERS(AX, DX) | REGISTERS(8, 11),
};

static void find_call(const struct code *code, const struct call_sink *sink)
{
    ZydisDecoder decoder;
    if (is_long_mode(code->target))
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    else
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    tracker_scan(&machine, &decoder, code, sink);
}

/* The byte may be the end of a longer instruction, but then hardly with the expected target. */
static bool direct_call_before(const struct target *target, const struct code_span *span,
                               uint64_t return_address, struct call_site *site)
{
    uint64_t offset = return_address - span->address;
    if (offset < CALL_BYTES || offset > span->size ||
        span->bytes[offset - CALL_BYTES] != CALL_RELATIVE)
        return false;
    uint64_t distance = sign_extend(load_uint(span->bytes + offset - 4, 4, false), 32);
    uint64_t callee = return_address + distance;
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
    .global_pointer_symbol = "_GLOBAL_OFFSET_TABLE_",
    .direct_call_before = direct_call_before,
    .opcodes = opcodes,
};
