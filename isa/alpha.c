/* Alpha. */
#include "isa/tracker.h"

enum { EM_ALPHA_OFFICIAL = 41, EM_ALPHA_IN_USE = 0x9026 };
enum { FP = 15, RA = 26, PV = 27, GP = 29, SP = 30, ZERO = 31 };

/* The linker may aim a BSR past the two instructions that load the global pointer. */
enum { GP_SETUP_BYTES = 8 };
/* The global pointer is in the middle of the 64 KiB that a displacement reaches. */
enum { GP_FROM_GOT = 0x8000 };

enum opcode {
    CALL_PAL = 0x00,
    LDA = 0x08,
    LDAH = 0x09,
    ARITHMETIC = 0x10,
    LOGICAL = 0x11,
    JUMP = 0x1a,
    LDQ = 0x29,
    STQ = 0x2d,
    BR = 0x30,
    BSR = 0x34,
};
enum { ADDQ = 0x20, SUBQ = 0x29, S8ADDQ = 0x32, BIS = 0x20 };
enum jump_hint { JMP, JSR, RET, JSR_COROUTINE };

/* By opcode: the integer loads, conditional stores and counter reads; then the operate formats. */
static const uint64_t writes_ra =
    REGISTERS(0x0a, 0x0c) | REGISTER(0x18) | REGISTERS(0x28, 0x2b) | REGISTERS(0x2e, 0x2f);
static const uint64_t writes_rc = REGISTERS(0x10, 0x13) | REGISTER(0x1c);

static void step_operate(struct tracker *tracker, uint32_t word, enum opcode opcode)
{
    unsigned ra = bits(word, 25, 21), rc = bits(word, 4, 0), function = bits(word, 11, 5);
    struct value second =
        bit(word, 12) ? constant(bits(word, 20, 13)) : tracker_get(tracker, bits(word, 20, 16));

    if (opcode == LOGICAL && function == BIS && ra == ZERO)
        tracker_set(tracker, rc, second);
    else if (opcode == LOGICAL && function == BIS && ra == bits(word, 20, 16) && !bit(word, 12))
        tracker_copy(tracker, rc, ra);
    else if (opcode == ARITHMETIC && function == ADDQ)
        tracker_set(tracker, rc, tracker_sum(tracker, tracker_get(tracker, ra), second));
    else if (opcode == ARITHMETIC && function == SUBQ)
        tracker_set(tracker, rc, tracker_difference(tracker, tracker_get(tracker, ra), second));
    else if (opcode == ARITHMETIC && function == S8ADDQ)
        tracker_set(tracker, rc, tracker_sum(tracker, unknown(), second));
    else
        tracker_forget(tracker, rc);
}

/* The profiler's hook and the division routines link through another register, and keep the rest.
 */
static void note_link(struct tracker *tracker, unsigned link)
{
    if (link != RA)
        tracker->preserved = ~(REGISTERS(23, 25) | REGISTERS(PV, 28));
}

static void step_jump(struct tracker *tracker, uint32_t word)
{
    unsigned link = bits(word, 25, 21), base = bits(word, 20, 16);
    struct value pointer = tracker_get(tracker, base);
    enum jump_hint hint = bits(word, 15, 14);

    note_link(tracker, link);
    if (link != ZERO || hint == JSR_COROUTINE)
        tracker_call_through(tracker, pointer, link);
    else if (hint == RET || base == RA)
        tracker_return_to(tracker, pointer);
    else
        tracker_jump_through(tracker, pointer);
}

static void step(struct tracker *tracker)
{
    uint32_t word;
    if (!tracker_fetch(tracker, 4, false, &word))
        return;
    enum opcode opcode = bits(word, 31, 26);
    unsigned ra = bits(word, 25, 21), rb = bits(word, 20, 16);
    uint64_t offset = sign_extend(word, 16);
    uint64_t target = tracker->address + 4 + 4 * sign_extend(word, 21);

    if (opcode == LDA || opcode == LDAH) {
        offset <<= opcode == LDAH ? 16 : 0;
        tracker_set(tracker, ra, tracker_offset(tracker, tracker_get(tracker, rb), offset));
    } else if (opcode == LDQ) {
        if (ra != GP) /* which is only ever restored to what it was */
            tracker_set(tracker, ra, tracker_load(tracker, tracker_get(tracker, rb), offset));
    } else if (opcode == STQ) {
        tracker_store(tracker, tracker_get(tracker, ra), tracker_get(tracker, rb), offset);
    } else if (opcode == JUMP) {
        step_jump(tracker, word);
    } else if ((opcode == BR || opcode == BSR) && ra != ZERO) {
        note_link(tracker, ra);
        tracker_call(tracker, target, ra);
    } else if (opcode == BR || opcode == BSR) {
        tracker_jump(tracker, target);
    } else if (opcode > BR) {
        tracker_branch(tracker, target);
    } else if (writes_rc >> opcode & 1) {
        step_operate(tracker, word, opcode);
    } else if (writes_ra >> opcode & 1) {
        tracker_forget(tracker, ra);
    } else if (opcode == CALL_PAL) {
        tracker_forget(tracker, 0);
        tracker_system_call(tracker);
    }
}

static void enter(struct tracker *tracker)
{
    tracker_set_global_pointer(tracker, GP);
    tracker_set(tracker, GP, tracker_offset(tracker, tracker_get(tracker, GP), GP_FROM_GOT));
    tracker_set(tracker, PV, constant(tracker->code->start));
}

static const struct decoder decoder = {
    .step = step,
    .enter = enter,
    .call_clobbered = ~(REGISTERS(9, 15) | REGISTERS(GP, SP)),
    .zero = REGISTER(ZERO),
    .other_links = REGISTER(23) | REGISTER(28),
};

static const struct register_map *registers(const struct target *target)
{
    static const struct register_map map = {
        .count = 32,
        .bytes = 8,
        .stack_pointer = SP,
        .frame_pointer = FP,
        .link = RA,
        .preserved = REGISTERS(9, FP),
        .names = "v0 t0 t1 t2 t3 t4 t5 t6 t7 s0 s1 s2 s3 s4 s5 fp a0 a1 a2 a3 a4 a5 t8 "
                 "t9 t10 t11 ra t12 at gp sp zero",
        .gdb_pc_number = 64,
        .pc_name = "pc",
    };
    (void)target;
    return &map;
}

static bool matches(const struct target *target)
{
    return target->machine == EM_ALPHA_IN_USE || target->machine == EM_ALPHA_OFFICIAL;
}

static struct opcodes_setup opcodes(const struct target *target, char mode)
{
    (void)target, (void)mode;
    return (struct opcodes_setup){"alpha:ev6", NULL, false};
}

const struct isa isa_alpha = {
    .name = "alpha",
    .description = "Alpha",
    .matches = matches,
    .decoder = &decoder,
    .registers = registers,
    .global_pointer_symbol = "_GLOBAL_OFFSET_TABLE_",
    .entry_slack = GP_SETUP_BYTES,
    .opcodes = opcodes,
};
