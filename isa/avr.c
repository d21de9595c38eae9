/* AVR. Registers are bytes, and a pair of them holds a pointer. To the tracker an even register has
   the value of which it is the low byte, and an odd one that of which it is the high byte. The
   tracker's sp is the last byte pushed, which is one above the hardware's. */
#include "isa/tracker.h"

#include <elf.h>

enum {
    ZERO = 1,
    R16 = 16,
    TINY_ZERO = 17,
    R18 = 18,
    R24 = 24,
    X = 26,
    Y = 28,
    Z = 30,
    SP = 32,
    LINK = 33
};
enum { SP_LOW = 0x3d, SP_HIGH = 0x3e, DATA_SPACE = 0x800000 };

/* By their first six bits, and those with an immediate by their first four. */
enum { CPC = 1, SBC, ADD, CPSE, CP, SUB, ADC, EOR = 9, MOV = 11 };
enum { CPI = 3, SBCI, SUBI, RJMP = 12, RCALL, LDI };

static unsigned family(const struct target *target)
{
    return target->flags & 0x7f;
}

/* The cut-down core has a 16-bit LDS and STS where the others have LDD and STD. */
static bool is_tiny(const struct target *target)
{
    return family(target) == 100;
}

static bool is_long(const struct tracker *tracker, uint32_t word)
{
    return (word & 0xfe0c) == 0x940c ||
           ((word & 0xfc0f) == 0x9000 && !is_tiny(tracker->code->target));
}

static unsigned destination(uint32_t word)
{
    return bits(word, 8, 4);
}

static unsigned source(uint32_t word)
{
    return bit(word, 9) << 4 | bits(word, 3, 0);
}

static unsigned upper_destination(uint32_t word)
{
    return R16 + bits(word, 7, 4);
}

static unsigned immediate(uint32_t word)
{
    return bits(word, 11, 8) << 4 | bits(word, 3, 0);
}

static bool is_constant(struct value value)
{
    return value.kind == VALUE_CONSTANT;
}

/* A constant is kept as the register's own byte. */
static struct value get_pair(const struct tracker *tracker, unsigned number)
{
    struct value low = tracker_get(tracker, number), high = tracker_get(tracker, number + 1);
    if (is_constant(low) && is_constant(high))
        return constant(high.number << 8 | low.number);
    return values_equal(low, high) && low.kind != VALUE_AT_ENTRY ? low : unknown();
}

static void set_pair(struct tracker *tracker, unsigned number, struct value value)
{
    if (value.kind == VALUE_INDEXED)
        value.number &= 0xffff;
    tracker_set(tracker, number, is_constant(value) ? constant(value.number & 0xff) : value);
    tracker_set(tracker, number + 1,
                is_constant(value) ? constant(value.number >> 8 & 0xff) : value);
}

/* Compilers load the low byte of a pointer first. */
static void set_byte(struct tracker *tracker, unsigned number, struct value value)
{
    tracker_set(tracker, number, value);
    if (number & 1 && is_constant(value))
        tracker_note_whole(tracker, get_pair(tracker, number - 1));
}

static void move(struct tracker *tracker, unsigned to, unsigned from)
{
    struct value value = tracker_get(tracker, from);
    bool fits = is_constant(value) || value.kind == VALUE_AT_ENTRY || !((to ^ from) & 1);
    set_byte(tracker, to, fits ? value : unknown());
}

/* Parts with 256 bytes of data have only the low byte of sp. */
static void add_to_low(struct tracker *tracker, unsigned number, uint64_t addend)
{
    struct value value = tracker_get(tracker, number);
    bool is_followed = is_on_stack(value) && !(number & 1);
    tracker_set(tracker, number, is_followed ? tracker_offset(tracker, value, addend) : unknown());
}

/* The 16-bit operand of the instruction before and of this one, if they are the two halves of one
   sum or difference. `high` is this one's immediate, or else its register. */
static bool wide_operand(const struct tracker *tracker, unsigned number, unsigned operation,
                         unsigned high, struct value *operand)
{
    uint32_t before = tracker->carried;
    bool is_immediate = operation == SBCI;
    unsigned zero = is_tiny(tracker->code->target) ? TINY_ZERO : ZERO;
    if (before >> 12 == SUBI && operation != ADC) {
        *operand = is_immediate   ? constant(high << 8 | immediate(before))
                   : high == zero ? constant(immediate(before))
                                  : unknown();
        return upper_destination(before) + 1 == number;
    }
    unsigned low = source(before);
    *operand = unknown();
    if (!is_immediate && high == low + 1 && high & 1)
        *operand = get_pair(tracker, low);
    else if (!is_immediate && high == zero && is_constant(tracker_get(tracker, low)))
        *operand = tracker_get(tracker, low);
    return before >> 10 == (operation == ADC ? ADD : SUB) && destination(before) + 1 == number;
}

static void add_to_high(struct tracker *tracker, unsigned number, unsigned operation, unsigned high)
{
    struct value operand, value = tracker_get(tracker, number);
    if (!(number & 1) || !wide_operand(tracker, number, operation, high, &operand)) {
        tracker_forget(tracker, number);
        return;
    }
    if (is_constant(value) || value.kind == VALUE_AT_ENTRY)
        value = unknown();
    if (is_constant(operand))
        operand.number = sign_extend(operation == ADC ? operand.number : -operand.number, 16);
    else if (operation != ADC)
        value = unknown();
    set_pair(tracker, number - 1,
             value.kind == VALUE_FIRST_WORD || value.kind == VALUE_MEMBER
                 ? is_constant(operand) ? tracker_offset(tracker, value, operand.number) : unknown()
                 : tracker_sum(tracker, value, operand));
}

static void add_to_pair(struct tracker *tracker, unsigned number, uint64_t addend)
{
    set_pair(tracker, number, tracker_offset(tracker, get_pair(tracker, number), addend));
}

/* The next instruction is both jumped over and conditional, since some traces list it anyway. */
static void skip(struct tracker *tracker)
{
    uint32_t next = tracker->left >= 4 ? (uint32_t)load_uint(tracker->bytes + 2, 2, false) : 0;
    tracker_branch(tracker, tracker->address + (is_long(tracker, next) ? 6 : 4));
}

static bool is_skip(uint32_t word)
{
    return word >> 10 == CPSE || (word & 0xfd00) == 0x9900 || (word & 0xfc08) == 0xfc00;
}

static void step_two_registers(struct tracker *tracker, uint32_t word)
{
    enum { MOVW = 1 };
    unsigned operation = word >> 10, rd = destination(word), rr = source(word);
    if (word >> 8 == MOVW) {
        move(tracker, 2 * bits(word, 7, 4), 2 * bits(word, 3, 0));
        move(tracker, 2 * bits(word, 7, 4) + 1, 2 * bits(word, 3, 0) + 1);
    } else if (operation == 0) {
        tracker_forget_all(tracker, word >> 8 ? REGISTERS(0, 1) : 0);
    } else if (operation == MOV) {
        move(tracker, rd, rr);
    } else if (operation == SBC || operation == ADC) {
        add_to_high(tracker, rd, operation, rr);
    } else if (operation != CP && operation != CPC) {
        tracker_set(tracker, rd, operation == EOR && rd == rr ? constant(0) : unknown());
    }
}

static void step_immediate(struct tracker *tracker, uint32_t word)
{
    unsigned operation = word >> 12, rd = upper_destination(word);
    if (operation == LDI)
        set_byte(tracker, rd, constant(immediate(word)));
    else if (operation == SUBI)
        add_to_low(tracker, rd, sign_extend(-immediate(word), 8));
    else if (operation == SBCI)
        add_to_high(tracker, rd, SBCI, immediate(word));
    else if (operation != CPI)
        tracker_forget(tracker, rd);
}

/* `space` is what the image adds to addresses of that kind. */
static void load(struct tracker *tracker, unsigned rd, struct value base, uint64_t offset,
                 uint64_t space)
{
    if (is_constant(base) || base.kind == VALUE_INDEXED)
        base.number += space;
    tracker_set(tracker, rd, tracker_load(tracker, base, offset - (rd & 1 && !is_on_stack(base))));
}

static void step_displaced(struct tracker *tracker, uint32_t word)
{
    uint64_t offset = bit(word, 13) << 5 | bits(word, 11, 10) << 3 | bits(word, 2, 0);
    struct value base = get_pair(tracker, bit(word, 3) ? Y : Z);
    if (is_tiny(tracker->code->target) && bit(word, 13))
        tracker_forget_all(tracker, bit(word, 11) ? 0 : REGISTER(upper_destination(word)));
    else if (bit(word, 9))
        tracker_store(tracker, tracker_get(tracker, destination(word)), base, offset);
    else
        load(tracker, destination(word), base, offset, DATA_SPACE);
}

static void step_memory(struct tracker *tracker, uint32_t word, uint32_t address)
{
    enum { ABSOLUTE = 0, LAST_FLASH = 7, AT_X = 12, STACK = 15, INCREMENT = 1, DECREMENT = 2 };
    unsigned rd = destination(word), form = bits(word, 3, 0);
    unsigned pointer = form >= AT_X ? X : form > LAST_FLASH ? Y : Z;
    bool is_store = bit(word, 9), is_flash = form >> 2 == 1;
    if (form == STACK && is_store) {
        tracker_push(tracker, tracker_get(tracker, rd), 1);
    } else if (form == STACK) {
        tracker_set(tracker, rd, tracker_pop(tracker, 1));
    } else if (form == ABSOLUTE) {
        if (!is_store)
            load(tracker, rd, constant(address), 0, DATA_SPACE);
    } else if (is_store && is_flash) { /* XCH and its kin */
        tracker_forget(tracker, rd);
    } else {
        if (!is_flash && form & DECREMENT)
            add_to_pair(tracker, pointer, -UINT64_C(1));
        struct value base = get_pair(tracker, pointer);
        if (form & INCREMENT)
            add_to_pair(tracker, pointer, 1);
        /* After the low byte, by way of the same pointer. */
        if (!is_store && rd & 1 && base.kind == VALUE_UNKNOWN &&
            tracker->carried == ((word - 0x10) | INCREMENT))
            tracker_copy(tracker, rd, rd - 1);
        else if (!is_store)
            load(tracker, rd, base, 0, is_flash ? 0 : DATA_SPACE);
    }
}

static void step_port(struct tracker *tracker, uint32_t word)
{
    unsigned port = bits(word, 10, 9) << 4 | bits(word, 3, 0), number = destination(word);
    bool is_sp = port == SP_LOW || port == SP_HIGH, fits = (port == SP_HIGH) == (number & 1);
    struct value value = tracker_get(tracker, bit(word, 11) ? number : SP);
    if (is_on_stack(value))
        value = fits ? tracker_offset(tracker, value, bit(word, 11) ? 1 : -UINT64_C(1)) : special();
    if (!bit(word, 11))
        tracker_set(tracker, number, is_sp ? value : unknown());
    else if (is_sp)
        tracker_set(tracker, SP, value.kind == VALUE_INDEXED ? unknown() : value);
}

static void step_one_register(struct tracker *tracker, uint32_t word, uint32_t address)
{
    enum { IJMP = 0x9409, RET = 0x9508, ICALL, RETI = 0x9518, SLEEP = 0x9588, BREAK = 0x9598 };
    enum { EXTENDED = 0x10, LPM = 0x95c8, FAR = 0x0c, NO_OPERANDS = 0x08, DES = 0x0b };
    uint64_t target = 2 * ((uint64_t)(bits(word, 8, 4) << 1 | bit(word, 0)) << 16 | address);
    if ((word & FAR) == FAR && bit(word, 1))
        tracker_call(tracker, target, NO_REGISTER);
    else if ((word & FAR) == FAR)
        tracker_jump(tracker, target);
    else if ((word & ~EXTENDED) == IJMP)
        tracker_jump_through(tracker, get_pair(tracker, Z));
    else if ((word & ~EXTENDED) == ICALL)
        tracker_call_through(tracker, get_pair(tracker, Z), NO_REGISTER);
    else if (word == RET)
        tracker_return(tracker);
    else if (word == RETI)
        tracker_return_from_exception(tracker);
    else if (word == BREAK)
        tracker_breakpoint(tracker);
    else if ((word & ~EXTENDED) == LPM)
        tracker_forget(tracker, 0);
    else if (bits(word, 3, 0) == DES)
        tracker_forget_all(tracker, REGISTERS(0, 15));
    else if (bits(word, 3, 0) != NO_OPERANDS)
        tracker_forget(tracker, destination(word));
    tracker->sleeps = word == SLEEP;
}

static void step_group_9(struct tracker *tracker, uint32_t word, uint32_t address)
{
    enum { ONE_REGISTER = 2, WORD_IMMEDIATE, MUL = 6 };
    unsigned operation = bits(word, 11, 9);
    uint64_t addend = bits(word, 7, 6) << 4 | bits(word, 3, 0);
    if (operation < ONE_REGISTER)
        step_memory(tracker, word, address);
    else if (operation == ONE_REGISTER)
        step_one_register(tracker, word, address);
    else if (operation == WORD_IMMEDIATE)
        add_to_pair(tracker, R24 + 2 * bits(word, 5, 4), bit(word, 8) ? -addend : addend);
    else if (operation >= MUL)
        tracker_forget_all(tracker, REGISTERS(0, 1));
}

static void step_relative(struct tracker *tracker, uint32_t word)
{
    enum { SMALL_FLASH = 0x2000 };
    uint64_t next = tracker->address + 2, target = next + 2 * sign_extend(word, 12);
    unsigned kind = family(tracker->code->target);
    /* These have no JMP, and reach all of their flash by wrapping round. */
    if ((kind == 2 || kind == 25 || kind == 4) && next <= SMALL_FLASH)
        target %= SMALL_FLASH;
    if (word >> 12 == RJMP)
        tracker_jump(tracker, target);
    else if (target == next && next != tracker->code->end) /* a short way to make a frame */
        tracker_add(tracker, SP, -(uint64_t)tracker->map->pushed_bytes);
    else
        tracker_call(tracker, target, NO_REGISTER);
}

static void step(struct tracker *tracker)
{
    enum { DISPLACED = 8, GROUP_9, PORT = 11, BITS = 15 };
    uint32_t both;
    if (!tracker_fetch(tracker, 2, false, &both) ||
        (is_long(tracker, both) && !tracker_fetch(tracker, 4, false, &both)))
        return;
    uint32_t word = both & 0xffff, group = word >> 12;
    tracker->condition = is_skip(tracker->carried) ? (uint32_t)tracker->address | 1 : 0;

    if (is_skip(word))
        skip(tracker);
    else if (group < CPI)
        step_two_registers(tracker, word);
    else if (group < DISPLACED || group == LDI)
        step_immediate(tracker, word);
    else if (group == GROUP_9)
        step_group_9(tracker, word, both >> 16);
    else if (group < PORT)
        step_displaced(tracker, word);
    else if (group == PORT)
        step_port(tracker, word);
    else if (group < BITS)
        step_relative(tracker, word);
    else if (!bit(word, 11))
        tracker_branch(tracker, tracker->address + 2 + 2 * sign_extend(word >> 3, 7));
    else if (!bit(word, 9)) /* BLD */
        tracker_forget(tracker, destination(word));
    tracker->carried = word;
}

static const struct decoder decoder = {
    .step = step,
    .call_clobbered = REGISTERS(0, 1) | REGISTERS(R18, X + 1) | REGISTERS(Z, Z + 1),
};

/* GDB has SREG between r31 and SP. */
static const uint8_t gdb_numbers[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                      11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                      22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 33};

#define REGISTER_MAP(return_bytes) \
    { \
        .count = 33, .bytes = 1, .stack_pointer = SP, .frame_pointer = Y, .link = LINK, \
        .pushed_bytes = (return_bytes), .pushes_bytes = true, .stack_offset = DATA_SPACE + 1, \
        .preserved = REGISTERS(2, 17) | REGISTERS(Y, Y + 1), \
        .names = "r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 r11 r12 r13 r14 r15 r16 r17 r18 r19 r20 r21 " \
                 "r22 r23 r24 r25 r26 r27 r28 r29 r30 r31 SP/sp", \
        .gdb_numbers = gdb_numbers, .gdb_pc_number = 34, .gdb_sp_bytes = 2, .gdb_pc_bytes = 4, \
        .pc_name = "PC", \
    }

/* Parts with more than 128 KiB of flash push three bytes. */
static const struct register_map *registers(const struct target *target)
{
    static const struct register_map near = REGISTER_MAP(2), far = REGISTER_MAP(3);
    unsigned kind = family(target);
    return kind == 6 || kind == 106 || kind == 107 ? &far : &near;
}

static const struct exception_model exceptions = {.jump_vectors_symbol = "__vectors"};

static const char *const frame_helper_names[] = {"__prologue_saves__", "__epilogue_restores__",
                                                 "__tablejump*", NULL};

static bool matches(const struct target *target)
{
    enum { OLD_MACHINE = 0x1057 };
    return target->machine == EM_AVR || target->machine == OLD_MACHINE;
}

static struct opcodes_setup opcodes(const struct target *target, char mode)
{
    (void)mode;
    return (struct opcodes_setup){.architecture = is_tiny(target) ? "avr:100" : "avr:6"};
}

const struct isa isa_avr = {
    .name = "avr",
    .description = "8-bit AVR",
    .matches = matches,
    .decoder = &decoder,
    .registers = registers,
    .exceptions = &exceptions,
    .has_loose_symbols = true,
    .nameless_stubs_symbol = "__trampolines_start",
    .code_pointer_shift = 1,
    .code_pointer_bytes = 2,
    .misses_numbers = true, /* the bytes of a pointer need never meet in a pair */
    .frame_helper_names = frame_helper_names,
    .opcodes = opcodes,
};
