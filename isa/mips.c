/* MIPS, 32 and 64 bits, up to release 6. */
#include "isa/tracker.h"

#include <elf.h>

enum { ZERO = 0, T9 = 25, GP = 28, SP = 29, RA = 31 };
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
    BC = 0x32,
    BEQZC = 0x36,
    LD = 0x37,
    BALC = 0x3a,
    BNEZC = 0x3e,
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
    enum { JR = 0x08, JALR = 0x09, SYSCALL = 0x0c, BREAK = 0x0d, ADDU = 0x21, OR = 0x25 };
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
    else if (function == DSLL || function == DSLL32)
        tracker_set(tracker, rd,
                    tracker_shift(tracker, tracker_get(tracker, rt),
                                  bits(word, 10, 6) + (function == DSLL ? 0 : 32)));
    else if (function != SYSCALL && function != BREAK &&
             (function < FIRST_TRAP || function > LAST_TRAP))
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

/* Before release 6. */
static bool may_transfer(uint32_t word)
{
    const uint64_t branches = REGISTERS(REGIMM, BGTZ) | REGISTERS(COP0, BGTZL) | REGISTER(JALX);
    return branches >> bits(word, 31, 26) & 1 || (word & 0xfc00003e) == 0x08;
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
        tracker_return(tracker);
    } else
        return false;
    return true;
}

static void step_data(struct tracker *tracker, uint32_t word, enum opcode opcode)
{
    enum { NOP = 0 };
    const uint64_t may_write = writes_rt | REGISTERS(SPECIAL, SPECIAL3);
    unsigned rt = bits(word, 20, 16), rd = bits(word, 15, 11);
    unsigned rs = bits(word, 25, 21);
    uint64_t immediate = sign_extend(word, 16);
    bool loads_pointer = opcode == (tracker->code->target->pointer_bytes == 8 ? LD : LW);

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
    else if (loads_pointer)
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
    tracker->condition = (unsigned)tracker->carried;
    tracker->carried = 0;

    if (is_release_6(target) && step_compact_branch(tracker, word, opcode))
        return;
    if (!may_transfer(word) || !step_transfer(tracker, word, opcode))
        step_data(tracker, word, opcode);
}

/* Position-independent code derives gp from its own address, which the caller leaves in t9. */
static void enter(struct tracker *tracker)
{
    tracker_set(tracker, RA, value_of_kind(VALUE_RETURN_ADDRESS));
    tracker_set(tracker, T9, constant(tracker->code->start));
    tracker_set_global_pointer(tracker, GP);
}

static size_t skip(const struct tracker *tracker, size_t limit)
{
    if (is_release_6(tracker->code->target))
        return 0;
    return skip_words(tracker, limit, tracker->code->target->big_endian, may_transfer);
}

static const struct machine machine = {
    .step = step,
    .skip = skip,
    .enter = enter,
    .call_clobbered = REGISTERS(1, 15) | REGISTERS(24, 27),
    .stack_pointer = REGISTER(SP),
    .zero = REGISTER(ZERO),
    .call_bytes = 4,
    .delay_slot_bytes = 4,
};

TRACKER_ENTRY_POINTS(machine, find_call, direct_call_before, find_numbers)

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
    .find_call = find_call,
    .find_numbers = find_numbers,
    .global_pointer_symbol = "_gp",
    .stub_names = stub_names,
    .direct_call_before = direct_call_before,
    .opcodes = opcodes,
};
