/* MIPS, 32 and 64 bits, up to release 6. */
#include "isa/tracker.h"

#include <elf.h>

enum { ZERO = 0, T9 = 25, GP = 28, SP = 29, FP = 30, RA = 31 };
enum { ARCHITECTURE_32R6 = 9 };
/* MIPS16 and microMIPS are other encodings, which would read as false calls. */
enum { FLAGS_COMPRESSED = 0x06000000 };

enum opcode {
    SPECIAL = 0x00,
    REGIMM = 0x01,
    J = 0x02,
    JAL = 0x03,
    BEQ = 0x04,
    BLEZ = 0x06,
    BGTZ = 0x07,
    ADDI = 0x08,
    ADDIU = 0x09,
    ORI = 0x0d,
    LUI = 0x0f,
    COP0 = 0x10,
    COP2 = 0x12,
    BEQL = 0x14,
    BLEZL = 0x16,
    BGTZL = 0x17,
    DADDI = 0x18,
    DADDIU = 0x19,
    SPECIAL2 = 0x1c,
    JALX = 0x1d,
    SPECIAL3 = 0x1f,
    LW = 0x23,
    SW = 0x2b,
    BC = 0x32,
    BEQZC = 0x36,
    LD = 0x37,
    BALC = 0x3a,
    BNEZC = 0x3e,
    SD = 0x3f,
};

/* By opcode: operations on an immediate, loads, and conditional stores. */
static const uint64_t writes_rt = REGISTERS(0x08, 0x0e) | REGISTERS(0x18, 0x1b) |
                                  REGISTERS(0x20, 0x27) | REGISTER(0x30) | REGISTER(0x34) |
                                  REGISTERS(0x37, 0x38) | REGISTER(0x3c);

static bool is_release_6(const struct target *target)
{
    return target->flags >> 28 >= ARCHITECTURE_32R6;
}

static void jump_register(struct tracker *tracker, unsigned base, uint64_t offset, unsigned link)
{
    struct value pointer = tracker_offset(tracker, tracker_get(tracker, base), offset);
    if (link != ZERO)
        tracker_call_through(tracker, pointer, link);
    else if (base == RA)
        tracker_return(tracker);
    else
        tracker_jump_through(tracker, pointer);
}

static void step_special(struct tracker *tracker, uint32_t word)
{
    enum { JR = 0x08, JALR = 0x09, SYSCALL = 0x0c, BREAK = 0x0d, ADDU = 0x21 };
    enum { SUBU = 0x23, AND = 0x24, OR = 0x25, DSUBU = 0x2f };
    enum { DADDU = 0x2d, FIRST_TRAP = 0x30, LAST_TRAP = 0x36, DSLL = 0x38, DSLL32 = 0x3c };
    unsigned function = bits(word, 5, 0), rd = bits(word, 15, 11);
    unsigned rs = bits(word, 25, 21), rt = bits(word, 20, 16);
    if (function == JR || function == JALR)
        jump_register(tracker, rs, 0, function == JR ? ZERO : rd);
    else if (function == OR && rt == ZERO)
        tracker_copy(tracker, rd, rs);
    else if (function == ADDU || function == DADDU)
        tracker_set(tracker, rd,
                    tracker_sum(tracker, tracker_get(tracker, rs), tracker_get(tracker, rt)));
    else if (function == SUBU || function == DSUBU || function == AND)
        tracker_set(tracker, rd,
                    (function == AND ? tracker_align : tracker_difference)(
                        tracker, tracker_get(tracker, rs), tracker_get(tracker, rt)));
    else if (function == SYSCALL)
        tracker_system_call(tracker);
    else if (function == BREAK)
        tracker_breakpoint(tracker);
    else if (function == DSLL || function == DSLL32)
        tracker_set(tracker, rd,
                    tracker_shift(tracker, tracker_get(tracker, rt),
                                  bits(word, 10, 6) + (function == DSLL ? 0 : 32)));
    else if (function < FIRST_TRAP || function > LAST_TRAP)
        tracker_forget(tracker, rd);
}

/* Release 6 reuses opcodes for branches that have no delay slot. */
static bool step_compact_branch(struct tracker *tracker, uint32_t word, enum opcode opcode)
{
    unsigned rs = bits(word, 25, 21), rt = bits(word, 20, 16);
    uint64_t next = tracker->address + 4, near = next + 4 * sign_extend(word, 16);
    bool may_link = opcode == ADDI || opcode == DADDI || opcode == BLEZ || opcode == BGTZ;

    tracker->no_delay_slot = true;
    if (opcode == BC)
        tracker_jump(tracker, next + 4 * sign_extend(word, 26));
    else if (opcode == BALC)
        tracker_call(tracker, next + 4 * sign_extend(word, 26), RA);
    else if ((opcode == BEQZC || opcode == BNEZC) && rs == ZERO)
        jump_register(tracker, rt, sign_extend(word, 16), opcode == BNEZC ? RA : ZERO);
    else if (opcode == BEQZC || opcode == BNEZC)
        tracker_branch(tracker, next + 4 * sign_extend(word, 21));
    else if (may_link && rt != ZERO && (rs == ZERO || (rs == rt && opcode <= BGTZ)))
        tracker_call(tracker, near, RA);
    else if ((may_link && (rt != ZERO || opcode > BGTZ)) || opcode == BLEZL || opcode == BGTZL)
        tracker_branch(tracker, near);
    else
        tracker->no_delay_slot = false;
    return tracker->no_delay_slot;
}

static bool step_transfer(struct tracker *tracker, uint32_t word, enum opcode opcode)
{
    enum { BGEZ = 0x01, BLTZAL = 0x10, COPROCESSOR_BRANCH = 8, ERET = 0x42000018 };
    unsigned rs = bits(word, 25, 21), rt = bits(word, 20, 16);
    uint64_t next = tracker->address + 4, near = next + 4 * sign_extend(word, 16);
    uint64_t far = (next & ~UINT64_C(0x0fffffff)) | bits(word, 25, 0) << 2;

    if (opcode == J)
        tracker_jump(tracker, far);
    else if (opcode == JAL || (opcode == JALX && !is_release_6(tracker->code->target)))
        tracker_call(tracker, far, RA);
    else if (opcode == REGIMM && rt == BLTZAL && rs == ZERO) /* NAL, which only reads pc */
        tracker_set(tracker, RA, constant(next + 4));
    else if (opcode == REGIMM && (rt & 0x1c) == BLTZAL)
        tracker_call(tracker, near, RA);
    else if ((opcode == BEQ && rs == rt) || (opcode == REGIMM && rt == BGEZ && rs == ZERO))
        tracker_jump(tracker, near);
    else if ((opcode & ~0x13U) == BEQ || (opcode == REGIMM && rt < 4) ||
             (opcode >= COP0 && opcode <= COP2 && rs == COPROCESSOR_BRANCH)) {
        tracker_branch(tracker, near);
        tracker->carried = opcode >= BEQL; /* "likely": the delay slot runs only if it is taken */
    } else if (word == ERET) {
        tracker->no_delay_slot = true;
        tracker_return_from_exception(tracker);
    } else
        return false;
    return true;
}

static void step_data(struct tracker *tracker, uint32_t word, enum opcode opcode)
{
    enum { NOP = 0, WAIT = 0x42000020 };
    const uint64_t may_write = writes_rt | REGISTERS(SPECIAL, SPECIAL3);
    unsigned rt = bits(word, 20, 16), rd = bits(word, 15, 11);
    unsigned rs = bits(word, 25, 21);
    uint64_t immediate = sign_extend(word, 16);
    bool loads_pointer = opcode == (tracker->code->target->pointer_bytes == 8 ? LD : LW);

    tracker->sleeps = word == WAIT;
    if (opcode == (tracker->map->bytes == 8 ? SD : SW))
        tracker_store(tracker, tracker_get(tracker, rt), tracker_get(tracker, rs), immediate);
    if (!(may_write >> opcode & 1) || word == NOP)
        return;
    if (opcode == SPECIAL)
        step_special(tracker, word);
    else if (opcode == ADDIU || opcode == DADDIU || opcode == LUI)
        tracker_set(tracker, rt,
                    tracker_offset(tracker, tracker_get(tracker, rs),
                                   opcode == LUI ? immediate << 16 : immediate));
    else if (opcode == ORI)
        tracker_set(
            tracker, rt,
            tracker_insert(tracker, tracker_get(tracker, rs), UINT64_MAX, bits(word, 15, 0)));
    else if ((opcode == LW || opcode == LD) && rt == GP)
        return; /* it is restored to what it was */
    else if (loads_pointer || (opcode == LD && is_on_stack(tracker_get(tracker, rs))))
        tracker_set(tracker, rt, tracker_load(tracker, tracker_get(tracker, rs), immediate));
    else if (opcode == SPECIAL2)
        tracker_forget(tracker, rd);
    else if (opcode == SPECIAL3)
        tracker_forget(tracker, (word & 0x3b) == 0x20 ? rd : rt);
    else if (writes_rt >> opcode & 1 ||
             (opcode >= COP0 && opcode <= COP2 && bits(word, 25, 23) == 0))
        tracker_forget(tracker, rt);
}

static void step(struct tracker *tracker)
{
    const struct target *target = tracker->code->target;
    uint32_t word;
    if (!tracker_fetch(tracker, 4, target->big_endian, &word))
        return;
    enum opcode opcode = bits(word, 31, 26);
    tracker->condition = tracker->carried;
    tracker->carried = 0;

    if (is_release_6(target) && step_compact_branch(tracker, word, opcode))
        return;
    if (!step_transfer(tracker, word, opcode))
        step_data(tracker, word, opcode);
}

/* Position-independent code derives gp from its own address, which the caller leaves in t9. */
static void enter(struct tracker *tracker)
{
    tracker_set(tracker, T9, constant(tracker->code->start));
    tracker_set_global_pointer(tracker, GP);
}

static const struct decoder decoder = {
    .step = step,
    .enter = enter,
    .call_clobbered = REGISTERS(1, 15) | REGISTERS(24, 27),
    .zero = REGISTER(ZERO),
    .delay_slot_bytes = 4,
};

#define REGISTER_MAP(register_bytes) \
    { \
        .bytes = (register_bytes), .count = 32, .stack_pointer = SP, .frame_pointer = FP, \
        .link = RA, .hook_popped_bytes = (register_bytes) == 4 ? 8 : 0, .first_argument = 4, \
        .argument_count = 4, .preserved = REGISTERS(16, 23) | REGISTER(FP), \
        .names = "r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 r11 r12 r13 r14 r15 r16 r17 r18 r19 " \
                 "r20 r21 r22 r23 r24 r25 r26 r27 r28 r29/sp r30/s8 r31/ra", \
        .gdb_pc_number = 37, .pc_name = "pc", \
    }

static const struct register_map *registers(const struct target *target)
{
    static const struct register_map narrow = REGISTER_MAP(4), wide = REGISTER_MAP(8);
    return target->pointer_bytes == 8 || target->flags & EF_MIPS_ABI2 ? &wide : &narrow;
}

static bool matches(const struct target *target)
{
    return (target->machine == EM_MIPS || target->machine == EM_MIPS_RS3_LE) &&
           !(target->flags & FLAGS_COMPRESSED);
}

static struct opcodes_setup opcodes(const struct target *target, char mode)
{
    (void)mode;
    bool new_abi = target->pointer_bytes == 8 || target->flags & EF_MIPS_ABI2;
    const char *architecture = is_release_6(target) ? "mips:isa64r6" : "mips:isa64r2";
    return (struct opcodes_setup){architecture, new_abi ? "gpr-names=64" : "gpr-names=32",
                                  target->big_endian};
}

/* These set t9 for a position-independent callee. */
static const char *const stub_names[] = {".pic.*", "__LA25Thunk_*", NULL};

const struct isa isa_mips = {
    .name = "mips",
    .description = "MIPS, 32 and 64 bits, in either byte order",
    .matches = matches,
    .decoder = &decoder,
    .registers = registers,
    .global_pointer_symbol = "_gp",
    .stub_names = stub_names,
    .opcodes = opcodes,
};
