/* SPARC V8 and V9. Instructions are big-endian whatever the order of data. */
#include "isa/tracker.h"

#include <elf.h>

enum { ZERO = 0, SP = 14, O7 = 15, L7 = 23, FP = 30, I7 = 31 };
enum format { BRANCH_OR_SETHI, CALL, ARITHMETIC, MEMORY };
enum { SETHI = 4 };
enum operation {
    ADD = 0x00,
    OR = 0x02,
    XOR = 0x03,
    SUB = 0x04,
    SLL = 0x25,
    FLOATING_POINT = 0x34,
    LAST_COPROCESSOR = 0x37,
    JMPL = 0x38,
    RETURN = 0x39,
    TRAP = 0x3a,
    SAVE = 0x3c,
    RESTORE = 0x3d,
};

/* A call is a jump if its delay slot pops the window or puts the caller's return address back. */
static bool delay_slot_unlinks(const struct tracker *tracker)
{
    if (tracker->left < 8)
        return false;
    uint32_t slot = (uint32_t)load_uint(tracker->bytes + 4, 4, true);
    return bits(slot, 31, 30) == ARITHMETIC &&
           (bits(slot, 24, 19) == RESTORE ||
            (bits(slot, 24, 19) == OR && bits(slot, 29, 25) == O7));
}

static void step_branch_or_sethi(struct tracker *tracker, uint32_t word)
{
    enum { NEVER = 0, ALWAYS = 8, ON_REGISTER = 3 };
    static const uint8_t displacement_bits[8] = {0, 19, 22, 16, 0, 19, 22, 22};
    unsigned kind = bits(word, 24, 22), condition = bits(word, 28, 25);
    bool annuls = bit(word, 29);

    if (kind == SETHI)
        tracker_set(tracker, bits(word, 29, 25), constant(bits(word, 21, 0) << 10));
    if (!displacement_bits[kind] || condition == NEVER)
        return;
    uint32_t field = kind == ON_REGISTER ? bits(word, 21, 20) << 14 | bits(word, 13, 0) : word;
    uint64_t target = tracker->address + 4 * sign_extend(field, displacement_bits[kind]);
    if (condition == ALWAYS) {
        tracker->no_delay_slot = annuls;
        tracker_jump(tracker, target);
    } else {
        tracker->carried = annuls; /* the delay slot runs only if the branch is taken */
        tracker_branch(tracker, target);
    }
}

static struct value second_operand(const struct tracker *tracker, uint32_t word)
{
    return bit(word, 13) ? constant(sign_extend(word, 13)) : tracker_get(tracker, bits(word, 4, 0));
}

static struct value sum_of_operands(const struct tracker *tracker, uint32_t word)
{
    struct value first = tracker_get(tracker, bits(word, 18, 14));
    if (bit(word, 13))
        return tracker_offset(tracker, first, sign_extend(word, 13));
    return tracker_sum(tracker, first, second_operand(tracker, word));
}

static void step_jump_and_link(struct tracker *tracker, uint32_t word)
{
    unsigned link = bits(word, 29, 25), base = bits(word, 18, 14);
    struct value pointer = sum_of_operands(tracker, word);
    if (link != ZERO && !delay_slot_unlinks(tracker))
        tracker_call_through(tracker, pointer, NO_REGISTER);
    else if (link == ZERO && bit(word, 13) && bits(word, 12, 0) && (base == O7 || base == I7))
        tracker_return_to(tracker, tracker_get(tracker, base));
    else
        tracker_jump_through(tracker, pointer);
}

static struct value logical_result(const struct tracker *tracker, uint32_t word)
{
    enum operation operation = bits(word, 24, 19);
    struct value first = tracker_get(tracker, bits(word, 18, 14));
    uint64_t left, right;

    if (operation == OR && bits(word, 18, 14) == ZERO)
        return second_operand(tracker, word);
    if (!tracker_evaluate(tracker, second_operand(tracker, word), &right))
        return unknown();
    if (operation != SLL)
        tracker_note_bits(tracker, operation == OR ? ~right : UINT64_MAX, right);
    if (!tracker_evaluate(tracker, first, &left))
        return unknown();
    return constant(operation == OR    ? left | right
                    : operation == XOR ? left ^ right
                                       : left << (right & 63));
}

/* It also adds, which may complete an address that is returned or passed on. */
static void step_window(struct tracker *tracker, uint32_t word)
{
    struct value sum = sum_of_operands(tracker, word);
    tracker_move_window(tracker, bits(word, 24, 19) == SAVE);
    tracker_set(tracker, bits(word, 29, 25), sum);
}

/* V9's RETURN has the encoding of V8's RETT. */
static void step_return(struct tracker *tracker)
{
    tracker_move_window(tracker, false);
    if (tracker->code->target->machine == EM_SPARC)
        tracker_return_from_exception(tracker);
    else
        tracker_return(tracker);
}

static void step_arithmetic(struct tracker *tracker, uint32_t word)
{
    enum operation operation = bits(word, 24, 19);
    unsigned rd = bits(word, 29, 25);

    if (operation == ADD)
        tracker_set(tracker, rd, sum_of_operands(tracker, word));
    else if (operation == OR || operation == XOR || operation == SLL)
        tracker_set(tracker, rd, logical_result(tracker, word));
    else if (operation == JMPL)
        step_jump_and_link(tracker, word);
    else if (operation == SUB)
        tracker_set(tracker, rd,
                    tracker_difference(tracker, tracker_get(tracker, bits(word, 18, 14)),
                                       second_operand(tracker, word)));
    else if (operation == TRAP)
        tracker_system_call(tracker);
    else if (operation == RETURN)
        step_return(tracker);
    else if (operation == SAVE || operation == RESTORE)
        step_window(tracker, word);
    else if (operation < FLOATING_POINT || operation > LAST_COPROCESSOR)
        tracker_forget(tracker, rd);
}

static void step_memory(struct tracker *tracker, uint32_t word)
{
    enum { LDUW = 0x00, LDD = 0x03, LDSW = 0x08, LDX = 0x0b, STX = 0x0e, CAS = 0x3c };
    unsigned operation = bits(word, 24, 19), rd = bits(word, 29, 25), basic = operation & 0xf;
    bool is_store = basic >> 2 == 1 || basic == STX;

    if (operation == (tracker->code->target->pointer_bytes == 8 ? LDX : LDUW))
        tracker_set(tracker, rd, tracker_load(tracker, sum_of_operands(tracker, word), 0));
    else if (operation == LDUW || operation == LDSW)
        tracker_set(tracker, rd, half_a_pointer());
    else if (operation >= CAS || (operation < 0x20 && !is_store))
        tracker_forget_all(tracker, REGISTER(rd) | (basic == LDD ? REGISTER(rd | 1) : 0));
}

static void step(struct tracker *tracker)
{
    uint32_t word;
    if (!tracker_fetch(tracker, 4, true, &word))
        return;
    enum format format = bits(word, 31, 30);
    uint64_t callee = tracker->address + 4 * sign_extend(word, 30);
    tracker->condition = tracker->carried;
    tracker->carried = 0;

    if (format == BRANCH_OR_SETHI)
        step_branch_or_sethi(tracker, word);
    else if (format == ARITHMETIC)
        step_arithmetic(tracker, word);
    else if (format == MEMORY)
        step_memory(tracker, word);
    else if (delay_slot_unlinks(tracker))
        tracker_jump(tracker, callee);
    else
        tracker_call(tracker, callee, NO_REGISTER);
}

static const struct decoder decoder = {
    .step = step,
    /* The thunk that yields the program counter adds it to %l7. */
    .call_clobbered = REGISTERS(1, O7) | REGISTER(L7),
    .zero = REGISTER(ZERO),
    .delay_slot_bytes = 4,
};

#define REGISTER_MAP(register_bytes) \
    { \
        .bytes = (register_bytes), .count = 32, .stack_pointer = SP, .frame_pointer = FP, \
        .link = O7, .preserved = REGISTERS(16, I7), \
        .names = "g0 g1 g2 g3 g4 g5 g6 g7 o0 o1 o2 o3 o4 o5 sp o7 l0 l1 l2 l3 l4 l5 l6 " \
                 "l7 i0 i1 i2 i3 i4 i5 fp i7", \
        .gdb_pc_number = (register_bytes) == 8 ? 80 : 68, .pc_name = "pc", \
    }

static const struct register_map *registers(const struct target *target)
{
    static const struct register_map narrow = REGISTER_MAP(4), wide = REGISTER_MAP(8);
    return target->pointer_bytes == 8 ? &wide : &narrow;
}

static bool matches(const struct target *target)
{
    return target->machine == EM_SPARC || target->machine == EM_SPARC32PLUS ||
           target->machine == EM_SPARCV9;
}

static struct opcodes_setup opcodes(const struct target *target, char mode)
{
    (void)mode;
    return (struct opcodes_setup){target->machine == EM_SPARC ? "sparc" : "sparc:v9b", NULL, true};
}

const struct isa isa_sparc = {
    .name = "sparc",
    .description = "SPARC V8 and V9",
    .matches = matches,
    .decoder = &decoder,
    .registers = registers,
    .global_pointer_symbol = "_GLOBAL_OFFSET_TABLE_",
    .opcodes = opcodes,
};
