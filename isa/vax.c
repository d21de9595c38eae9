/* VAX. An instruction is an opcode and up to six operands, each with its own addressing mode. */
#include "isa/tracker.h"

#include <elf.h>

enum { AP = 12, FP = 13, SP = 14, PC = 15, RETURN_ADDRESS = 16, MAX_OPERANDS = 6 };

/* A procedure starts with the mask of registers that CALLS saves, and a jump to it skips that. */
enum { ENTRY_MASK_BYTES = 2, ENTRY_MASK_ZERO_BITS = 0x3000 };

enum opcode {
    REI = 0x02,
    RET = 0x04,
    RSB = 0x05,
    BSBB = 0x10,
    BRB = 0x11,
    JSB = 0x16,
    JMP = 0x17,
    BSBW = 0x30,
    BRW = 0x31,
    PUSHAW = 0x3f,
    PUSHAQ = 0x7f,
    CASEB = 0x8f,
    MOVAB = 0x9e,
    PUSHAB = 0x9f,
    CASEW = 0xaf,
    POPR = 0xba,
    PUSHR = 0xbb,
    ADDL2 = 0xc0,
    SUBL2 = 0xc2,
    CASEL = 0xcf,
    MOVL = 0xd0,
    PUSHL = 0xdd,
    MOVAL = 0xde,
    PUSHAL = 0xdf,
    CALLG = 0xfa,
    CALLS = 0xfb,
    ESCAPE = 0xfd,
};

/* The size in bytes of each operand, as a digit, with `o` for 16. B and W are branch displacements
   of a byte and a word. Eight opcodes to a row. */
/* clang-format off */
static const char operand_sizes[256][MAX_OPERANDS + 1] = {
    "",     "",       "",     "",       "",      "",       "",       "",       /* 00 halt */
    "2121", "2121",   "444444", "1421", "121",   "121",    "11",     "14",     /* 08 cvtps */
    "B",    "B",      "B",    "B",      "B",     "B",      "1",      "1",      /* 10 bsbb */
    "B",    "B",      "B",    "B",      "B",     "B",      "B",      "B",      /* 18 bgeq */
    "2121", "212121", "2121", "212121", "21121", "212121", "21121",  "212121", /* 20 addp4 */
    "211",  "211",    "2111", "2111",   "21121", "21121",  "211121", "211121", /* 28 movc3 */
    "W",    "W",      "24",   "21",     "211",   "211",    "214",    "2121",   /* 30 bsbw */
    "2111", "2121",   "121",  "121",    "24",    "222W",   "24",     "2",      /* 38 editpc */
    "44",   "444",    "44",   "444",    "44",    "444",    "44",     "444",    /* 40 addf2 */
    "41",   "42",     "44",   "44",     "14",    "24",     "44",     "444W",   /* 48 cvtfb */
    "44",   "44",     "44",   "4",      "41444", "421",    "48",     "",       /* 50 movf */
    "22",   "",       "",     "",       "18",    "18",     "84",     "84",     /* 58 adawi */
    "88",   "888",    "88",   "888",    "88",    "888",    "88",     "888",    /* 60 addd2 */
    "81",   "82",     "84",   "84",     "18",    "28",     "48",     "888W",   /* 68 cvtdb */
    "88",   "88",     "88",   "8",      "81848", "821",    "84",     "",       /* 70 movd */
    "144",  "188",    "4448", "4844",   "8",     "88",     "84",     "8",      /* 78 ashl */
    "11",   "111",    "11",   "111",    "11",    "111",    "11",     "111",    /* 80 addb2 */
    "11",   "111",    "11",   "111",    "11",    "111",    "11",     "111",    /* 88 bisb2 */
    "11",   "11",     "11",   "11",     "1",     "1",      "1",      "1",      /* 90 movb */
    "14",   "12",     "14",   "12",     "144",   "111W",   "14",     "1",      /* 98 cvtbl */
    "22",   "222",    "22",   "222",    "22",    "222",    "22",     "222",    /* a0 addw2 */
    "22",   "222",    "22",   "222",    "22",    "222",    "22",     "222",    /* a8 bisw2 */
    "22",   "22",     "22",   "22",     "2",     "2",      "2",      "2",      /* b0 movw */
    "2",    "2",      "2",    "2",      "2",     "2",      "2",      "2",      /* b8 bispsw */
    "44",   "444",    "44",   "444",    "44",    "444",    "44",     "444",    /* c0 addl2 */
    "44",   "444",    "44",   "444",    "44",    "444",    "44",     "444",    /* c8 bisl2 */
    "44",   "44",     "44",   "44",     "4",     "4",      "4",      "4",      /* d0 movl */
    "44",   "44",     "44",   "44",     "4",     "4",      "44",     "4",      /* d8 adwc */
    "41B",  "41B",    "41B",  "41B",    "41B",   "41B",    "41B",    "41B",    /* e0 bbs */
    "4B",   "4B",     "4114", "4114",   "4114",  "4114",   "4114",   "4114",   /* e8 blbs */
    "4411", "444W",   "44B",  "44B",    "4B",    "4B",     "41",     "42",     /* f0 insv */
    "121121", "421",  "11",   "41",     "",      "",       "",       "",       /* f8 ashp */
};

/* After ESCAPE: G and H floating point. */
static const char escaped_sizes[256][MAX_OPERANDS + 1] = {
    [0x32] = "8o", "84",
    [0x40] = "88", "888", "88", "888", "88",    "888", "88", "888",
             "81", "82",  "84", "84",  "18",    "28",  "48", "888W",
             "88", "88",  "88", "8",   "82848", "821", "8o",
    [0x60] = "oo", "ooo", "oo", "ooo", "oo",    "ooo", "oo", "ooo",
             "o1", "o2",  "o4", "o4",  "1o",    "2o",  "4o", "oooW",
             "oo", "oo",  "oo", "o",   "o2o4o", "o21", "o8",
    [0x7c] = "o",  "oo",  "o4", "o",
    [0x98] = "4o", "48",
    [0xf6] = "o4", "o8",
};
/* clang-format on */

struct operand {
    struct value address, value;
    unsigned number; /* of the register that it is, or NO_REGISTER */
    bool is_stated;  /* its address is in the instruction */
};

struct vax_instruction {
    struct cursor cursor;
    struct operand operands[MAX_OPERANDS];
    unsigned count;
    uint64_t named;      /* the registers that it may change */
    uint64_t stack_step; /* by operands that push or pop */
};

static uint64_t take_signed(struct cursor *cursor, unsigned width)
{
    return sign_extend(cursor_uint(cursor, width), 8 * width);
}

static struct operand stated(uint64_t address)
{
    return (struct operand){constant(address), {address, VALUE_LOADED}, NO_REGISTER, true};
}

static struct operand with_displacement(const struct tracker *tracker, struct cursor *cursor,
                                        unsigned mode, unsigned base)
{
    uint64_t displacement = take_signed(cursor, 1U << (mode - 0xa) / 2);
    struct operand operand = stated(tracker->address + cursor->offset + displacement);
    bool is_deferred = mode & 1;

    if (base != PC)
        operand.address = tracker_offset(tracker, tracker_get(tracker, base), displacement);
    if (is_deferred)
        operand.address = tracker_load(tracker, operand.address, 0);
    operand.value = tracker_load(tracker, operand.address, 0);
    operand.is_stated = base == PC && !is_deferred;
    return operand;
}

static struct operand take_operand(const struct tracker *tracker,
                                   struct vax_instruction *instruction, unsigned size)
{
    enum { INDEXED = 4, REGISTER_ITSELF, DEFERRED, DECREMENT, INCREMENT, INCREMENT_DEFERRED };
    struct cursor *cursor = &instruction->cursor;
    unsigned specifier = (unsigned)cursor_uint(cursor, 1);
    bool is_indexed = specifier >> 4 == INDEXED;
    if (is_indexed)
        specifier = (unsigned)cursor_uint(cursor, 1);
    unsigned mode = specifier >> 4, number = specifier & 15;
    struct operand operand = {.number = NO_REGISTER};

    if (mode < INDEXED) {
        operand.value = constant(specifier);
    } else if (mode == REGISTER_ITSELF) {
        operand = (struct operand){.value = tracker_get(tracker, number), .number = number};
        instruction->named |= REGISTERS(number, number + (size - 1) / 4);
    } else if (mode == DEFERRED) {
        operand.address = tracker_get(tracker, number);
        operand.value = tracker_load(tracker, operand.address, 0);
    } else if (mode > INCREMENT_DEFERRED) {
        operand = with_displacement(tracker, cursor, mode, number);
    } else if (mode == INCREMENT && number == PC) {
        const uint8_t *immediate = cursor_take(cursor, size);
        if (immediate && size <= 4)
            operand.value = constant(load_uint(immediate, size, false));
    } else if (mode == INCREMENT_DEFERRED && number == PC) {
        operand = stated(cursor_uint(cursor, 4));
    } else if (number == SP) {
        instruction->stack_step += mode == DECREMENT   ? -(uint64_t)size
                                   : mode == INCREMENT ? size
                                                       : 4;
    } else {
        instruction->named |= REGISTER(number);
    }
    return is_indexed ? (struct operand){.number = NO_REGISTER} : operand;
}

static void take_operands(const struct tracker *tracker, struct vax_instruction *instruction,
                          const char *sizes)
{
    struct cursor *cursor = &instruction->cursor;
    for (; *sizes; sizes++) {
        struct operand *operand = &instruction->operands[instruction->count++];
        if (*sizes == 'B' || *sizes == 'W') {
            uint64_t displacement = take_signed(cursor, *sizes == 'B' ? 1 : 2);
            *operand = stated(tracker->address + cursor->offset + displacement);
        } else {
            *operand = take_operand(tracker, instruction, *sizes == 'o' ? 16 : *sizes - '0');
        }
    }
}

static void transfer(struct tracker *tracker, struct operand destination, bool is_call)
{
    if (is_call && destination.is_stated)
        tracker_call(tracker, destination.address.number, NO_REGISTER);
    else if (is_call)
        tracker_call_through(tracker, destination.address, NO_REGISTER);
    else if (destination.is_stated)
        tracker_jump(tracker, destination.address.number);
    else
        tracker_jump_through(tracker, destination.address);
}

/* The table of 16-bit displacements that follows is part of the instruction. */
static void step_case(struct tracker *tracker, struct operand limit)
{
    if (limit.value.kind == VALUE_CONSTANT && limit.value.number <= UINT16_MAX)
        tracker_take(tracker, tracker->size + 2 * (limit.value.number + 1));
    tracker->condition = 1;
    tracker_switch(tracker);
}

/* It stands for what CALLS pushes: the count of arguments, the registers, and five more words, of
   which the highest is the return address. */
static bool step_entry_mask(struct tracker *tracker)
{
    uint32_t mask;
    if (tracker->address != tracker->code->start ||
        !tracker_fetch(tracker, ENTRY_MASK_BYTES, false, &mask) || mask & ENTRY_MASK_ZERO_BITS)
        return false;
    tracker_store(tracker, unknown(), tracker_get(tracker, SP), 0);
    for (unsigned number = AP; number-- > 0;)
        if (bit(mask, number))
            tracker_push(tracker, tracker_get(tracker, number), 4);
    tracker_push(tracker, at_entry(RETURN_ADDRESS), 4);
    tracker_push(tracker, tracker_get(tracker, FP), 4);
    tracker_push(tracker, unknown(), 12);
    tracker_copy(tracker, FP, SP);
    return true;
}

static void step_stack(struct tracker *tracker, enum opcode opcode, struct value first)
{
    uint64_t words = first.kind == VALUE_CONSTANT ? first.number : 0;
    if (opcode == PUSHL || opcode == PUSHAB || opcode == PUSHAW || opcode == PUSHAL ||
        opcode == PUSHAQ)
        tracker_push(tracker, unknown(), 4);
    else if (opcode == PUSHR || opcode == POPR)
        tracker_add(tracker, SP,
                    (opcode == POPR ? 4 : -UINT64_C(4)) * (unsigned)__builtin_popcountll(words));
    else if (opcode == CALLS)
        tracker->popped_bytes = 4 * (uint8_t)words;
    else if (opcode == RET)
        tracker_set(tracker, SP, (struct value){-UINT64_C(4), VALUE_STACK});
}

static void step(struct tracker *tracker)
{
    if (step_entry_mask(tracker))
        return;
    struct vax_instruction instruction = {
        .cursor = {.bytes = tracker->bytes, .size = tracker->left}};
    struct cursor *cursor = &instruction.cursor;
    enum opcode opcode = (uint8_t)cursor_uint(cursor, 1);
    const char *sizes =
        opcode == ESCAPE ? escaped_sizes[(uint8_t)cursor_uint(cursor, 1)] : operand_sizes[opcode];
    take_operands(tracker, &instruction, sizes);
    if (!tracker_take(tracker, cursor->overrun ? 0 : cursor->offset))
        return;
    struct operand first = instruction.operands[0];
    struct operand last = instruction.operands[instruction.count ? instruction.count - 1 : 0];

    /* Nothing changes these two but as its last operand. */
    instruction.named &= ~(REGISTERS(FP, SP) & ~REGISTER(last.number));
    if (instruction.stack_step)
        tracker_add(tracker, SP, instruction.stack_step);
    step_stack(tracker, opcode, first.value);
    tracker_forget_all(tracker, opcode == MOVL ? instruction.named & ~REGISTER(first.number)
                                               : instruction.named);
    if (opcode == CALLS || opcode == CALLG || opcode == JSB || opcode == BSBB || opcode == BSBW)
        transfer(tracker, last, true);
    else if (opcode == JMP || opcode == BRB || opcode == BRW)
        transfer(tracker, last, false);
    else if (opcode == RET || opcode == RSB)
        tracker_return_to(tracker, at_entry(RETURN_ADDRESS));
    else if (opcode == REI)
        tracker_return_from_exception(tracker);
    else if (opcode == ADDL2 || opcode == SUBL2)
        tracker_set(
            tracker, last.number,
            (opcode == ADDL2 ? tracker_sum : tracker_difference)(tracker, last.value, first.value));
    else if (opcode == CASEB || opcode == CASEW || opcode == CASEL)
        step_case(tracker, last);
    else if (strpbrk(sizes, "BW"))
        tracker_branch(tracker, last.address.number);
    else if (opcode == MOVL || opcode == MOVAB || opcode == MOVAL)
        tracker_set(tracker, last.number, opcode == MOVL ? first.value : first.address);
    else if (opcode >> 4 == 2 || opcode >> 4 == 3) /* strings and decimals work in r0 to r5 */
        tracker_forget_all(tracker, REGISTERS(0, 5));
}

static const struct decoder decoder = {.step = step, .call_clobbered = REGISTERS(0, 5)};

static const struct register_map *registers(const struct target *target)
{
    static const struct register_map map = {
        .count = 15,
        .bytes = 4,
        .stack_pointer = SP,
        .frame_pointer = FP,
        .link = RETURN_ADDRESS,
        .pushed_bytes = 4,
        .preserved = REGISTERS(6, FP),
        .names = "r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 r11 ap fp sp",
        .gdb_pc_number = PC,
        .pc_name = "pc",
    };
    (void)target;
    return &map;
}

static bool matches(const struct target *target)
{
    return target->machine == EM_VAX;
}

static struct opcodes_setup opcodes(const struct target *target, char mode)
{
    (void)target, (void)mode;
    return (struct opcodes_setup){"vax", NULL, false};
}

const struct isa isa_vax = {
    .name = "vax",
    .description = "VAX",
    .matches = matches,
    .decoder = &decoder,
    .registers = registers,
    .has_odd_instructions = true,
    .misses_numbers = true,
    .entry_slack = ENTRY_MASK_BYTES,
    .opcodes = opcodes,
};
