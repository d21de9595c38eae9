/* Xtensa, with the windowed ABI of the ESP32 and the call0 ABI of the ESP8266. Each call says which
   it follows. The ESP32-S3's vector instructions are passed over. FLIX bundles are not known. */
#include "isa/tracker.h"

#include <elf.h>
#include <string.h>

enum { A0 = 0, SP = 1, A2 = 2, A3 = 3, A12 = 12, A15 = 15 };
enum op0 { QRST, L32R, LSAI, LSCI, MAC16, CALLN, SI, B, L32I_N, S32I_N, ADD_N, ADDI_N, ST2, ST3 };
enum { JUMP = 0, ZERO_TEST = 1, ENTRY_OR_LOOP = 3, ENTRY_BYTE = 0x36, BIG_ENTRY_BYTE = 0x6c };
/* What one instruction tells the next: the register that L32R loaded, or that there is no way on.
 */
enum { AFTER_LITERAL = 0x10, AFTER_JUMP = 0x20, AFTER_CALL0 };
/* A caller's a0 to a3 are spilled to just below its callee's sp. */
enum { BASE_SAVE_AREA = 16 };

/* The widths of the fields of a big-endian instruction, from its top bit down. */
static const char *field_widths(uint32_t word, unsigned size)
{
    enum { RSR = 0x30, WSR = 0x31, XSR = 0x16, WUR = 0x3f };
    unsigned op0 = bits(word, 23, 20), n = bits(word, 19, 18), ops = bits(word, 7, 0);
    if (size == 2)
        return "\4\4\4\4";
    if (op0 == L32R)
        return "\4\4\20";
    if (op0 == CALLN || (op0 == SI && n == JUMP))
        return "\4\2\22";
    if (op0 == SI)
        return n == ZERO_TEST || (n == ENTRY_OR_LOOP && bits(word, 17, 16) == 0) ? "\4\2\2\4\14"
                                                                                 : "\4\2\2\4\4\10";
    if (op0 == LSAI || op0 == LSCI || op0 == B)
        return "\4\4\4\4\10";
    if (op0 == QRST && (ops == RSR || ops == WSR || ops == XSR || ops == WUR))
        return "\4\4\10\4\4";
    return op0 == QRST && bits(word, 11, 0) == 0 ? "\4\2\2\4\4\4\4" : "\4\4\4\4\4\4";
}

/* The two byte orders have the same fields, in opposite order. */
static uint32_t load_as_little_endian(const struct target *target, const uint8_t *bytes,
                                      unsigned size)
{
    uint32_t word = (uint32_t)load_uint(bytes, size, target->big_endian), mirrored = 0;
    if (!target->big_endian)
        return word;
    unsigned done = 0;
    for (const char *width = field_widths(word, size); *width; done += (unsigned)*width++)
        mirrored |= bits(word, 8 * size - done - 1, 8 * size - done - (unsigned)*width) << done;
    return mirrored;
}

struct fields {
    uint32_t word;
    unsigned t, s, r;
};

/* The callee's window begins at a0, a4, a8 or a12. */
static void call(struct tracker *tracker, unsigned window, bool is_direct, struct value target)
{
    unsigned link = window ? NO_REGISTER : A0;
    tracker->window = 4 * window;
    tracker->preserved = window ? REGISTER(4 * window) - 1 : REGISTERS(A12, A15);
    if (is_direct)
        tracker_call(tracker, target.number, link);
    else
        tracker_call_through(tracker, target, link);
}

/* The assembler makes a far call of an L32R and the CALLX right after it. */
static void call_through(struct tracker *tracker, unsigned window, unsigned number)
{
    struct value pointer = tracker_get(tracker, number);
    uint64_t target;
    bool is_direct = tracker->carried == (AFTER_LITERAL | number) &&
                     tracker_evaluate(tracker, pointer, &target) && target != 0;
    call(tracker, window, is_direct, is_direct ? constant(target) : pointer);
}

/* A function with a window cannot make a tail call. ESP-IDF marks its tables as writable, so
   nothing else would show a switch. */
static void jump_through(struct tracker *tracker, struct value pointer)
{
    const struct code *code = tracker->code;
    bool has_window =
        code->span_count > 0 && code->spans[0].size > 0 &&
        code->spans[0].bytes[0] == (code->target->big_endian ? BIG_ENTRY_BYTE : ENTRY_BYTE);
    if (has_window && pointer.kind == VALUE_TABLE_ENTRY)
        tracker_switch(tracker);
    else
        tracker_jump_through(tracker, pointer);
}

/* The caller's sp comes back with its window, whatever the code did to this one. */
static void leave(struct tracker *tracker, bool has_window)
{
    tracker_return(tracker);
    if (has_window)
        tracker_set(tracker, SP, special());
}

static void step_control(struct tracker *tracker, struct fields f)
{
    enum { TRANSFER, MOVSP, RETURN_FROM = 3, BREAK, SYSCALL, RSIL, WAITI };
    enum { ILL = 0, RET = 8, RETW, JX, CALLX = 12 };
    if (f.r == TRANSFER && f.t >= CALLX)
        call_through(tracker, f.t - CALLX, f.s);
    else if (f.r == TRANSFER && f.t == JX)
        jump_through(tracker, tracker_get(tracker, f.s));
    else if (f.r == TRANSFER && (f.t == RET || f.t == RETW))
        leave(tracker, f.t == RETW);
    else if (f.r == TRANSFER || f.r == BREAK)
        tracker_breakpoint(tracker);
    else if (f.r == MOVSP)
        tracker_copy(tracker, f.t, f.s);
    else if (f.r == RETURN_FROM)
        tracker_return_from_exception(tracker);
    else if (f.r == SYSCALL)
        tracker_system_call(tracker);
    else if (f.r == RSIL)
        tracker_forget(tracker, f.t);
    tracker->sleeps = f.r == WAITI;
    tracker->bytes_below_stack = f.r == MOVSP ? BASE_SAVE_AREA : 0;
}

static void step_arithmetic(struct tracker *tracker, struct fields f, unsigned op2)
{
    enum { CONTROL, AND, OR, SHIFT_AMOUNT = 4, TLB, ADD = 8, ADDX8 = 11, SUB, RER = 6, ROTW = 8 };
    struct value first = tracker_get(tracker, f.s), second = tracker_get(tracker, f.t);
    if (op2 == CONTROL)
        step_control(tracker, f);
    else if (op2 == SHIFT_AMOUNT && f.r == ROTW)
        tracker_forget_all(tracker, REGISTERS(A0, A15) & ~REGISTER(SP));
    else if (op2 == SHIFT_AMOUNT || op2 == TLB)
        tracker_forget_all(tracker, f.t != SP && (op2 == TLB || f.r >= RER) ? REGISTER(f.t) : 0);
    else if (op2 == OR && f.s == f.t)
        tracker_copy(tracker, f.r, f.s);
    else if (op2 == AND)
        tracker_set(tracker, f.r,
                    is_on_stack(second) ? tracker_align(tracker, second, first)
                                        : tracker_align(tracker, first, second));
    else if (op2 >= ADD && op2 <= ADDX8)
        tracker_set(tracker, f.r, tracker_sum(tracker, op2 == ADD ? first : unknown(), second));
    else
        tracker_set(tracker, f.r,
                    op2 == SUB ? tracker_difference(tracker, first, second) : unknown());
}

static void step_registers(struct tracker *tracker, struct fields f)
{
    enum { RST0, RST1, RST2, RST3, EXTUI, LSCX = 8, LSC4, FP0, FP1 };
    enum {
        RSR = 0,
        WSR = 1,
        XSR = 6,
        WUR = 15,
        LAST_BOOLEAN = 4,
        UTRUNC = 14,
        OTHER = 15,
        RFR = 4
    };
    unsigned op1 = bits(f.word, 19, 16), op2 = bits(f.word, 23, 20);
    bool leaves_float =
        op1 == FP0 && ((op2 >= 8 && op2 <= 11) || op2 == UTRUNC || (op2 == OTHER && f.t == RFR));
    if (op1 == RST0)
        step_arithmetic(tracker, f, op2);
    else if ((op1 == RST3 && op2 == RSR) || (op1 == RST1 && op2 == XSR) || (op1 == LSC4 && !op2))
        tracker_set(tracker, f.t, special());
    else if (op1 == RST1 && op2 <= 1) /* SLLI, with which a constant may be built */
        tracker_set(tracker, f.r,
                    tracker_shift(tracker, tracker_get(tracker, f.s), 32 - (op2 << 4 | f.t)));
    else if (op1 == LSCX && op2 & 1)
        tracker_forget(tracker, f.s);
    else if (op1 == RST3   ? op2 != WSR && op2 != WUR
             : op1 == RST2 ? op2 > LAST_BOOLEAN
                           : op1 <= EXTUI + 1 || leaves_float)
        tracker_forget(tracker, f.r);
}

static void load(struct tracker *tracker, struct fields f, uint64_t offset)
{
    tracker_set(tracker, f.t, tracker_load(tracker, tracker_get(tracker, f.s), offset));
}

static void store(struct tracker *tracker, struct fields f, uint64_t offset)
{
    tracker_store(tracker, tracker_get(tracker, f.t), tracker_get(tracker, f.s), offset);
}

static void add(struct tracker *tracker, unsigned to, unsigned from, uint64_t addend)
{
    tracker_set(tracker, to, tracker_offset(tracker, tracker_get(tracker, from), addend));
}

static void step_immediate(struct tracker *tracker, struct fields f)
{
    enum { L32I = 2, S8I = 4, S32I = 6, CACHE, MOVI = 10, ADDI = 12, ADDMI, S32RI = 15 };
    uint64_t immediate = bits(f.word, 23, 16);
    if (f.r == L32I)
        load(tracker, f, 4 * immediate);
    else if (f.r == S32I)
        store(tracker, f, 4 * immediate);
    else if (f.r == MOVI)
        tracker_set(tracker, f.t, constant(sign_extend(f.s << 8 | immediate, 12)));
    else if (f.r == ADDI || f.r == ADDMI)
        add(tracker, f.t, f.s, sign_extend(immediate, 8) << (f.r == ADDMI ? 8 : 0));
    else if (f.r < S8I || (f.r > CACHE && f.r != S32RI))
        tracker_forget(tracker, f.t);
}

/* The return address stays in a0, and the rest of the window is new. */
static void enter_window(struct tracker *tracker, struct fields f)
{
    add(tracker, SP, f.s, -(uint64_t)(8 * bits(f.word, 23, 12)));
    tracker_forget_all(tracker, REGISTERS(A2, A15));
    tracker->bytes_below_stack = BASE_SAVE_AREA;
}

static void step_branch(struct tracker *tracker, struct fields f)
{
    enum { ENTRY, BOOLEAN_OR_LOOP, LOOP = 8 };
    unsigned n = f.t & 3, m = f.t >> 2;
    uint64_t base = tracker->address + 4, distance = bits(f.word, 23, 16);
    if (n == JUMP) {
        tracker_jump(tracker, base + sign_extend(f.word >> 6, 18));
    } else if (n == ZERO_TEST) {
        tracker_branch(tracker, base + sign_extend(f.word >> 12, 12));
    } else if (n == ENTRY_OR_LOOP && m == ENTRY) {
        enter_window(tracker, f);
    } else if (n == ENTRY_OR_LOOP && m == BOOLEAN_OR_LOOP && f.r >= LOOP) {
        tracker->loop_end = base + distance;
        if (f.r != LOOP)
            tracker_branch(tracker, tracker->loop_end);
    } else {
        tracker_branch(tracker, base + sign_extend(distance, 8));
    }
}

static void step_narrow(struct tracker *tracker, struct fields f, unsigned op0)
{
    enum { MOV_N = 0, OTHERS = 15, RETW_N = 1, BREAK_N, ILL_N = 6 };
    uint64_t immediate = (f.t & 7) << 4 | f.r;
    if (op0 == L32I_N || op0 == S32I_N)
        (op0 == L32I_N ? load : store)(tracker, f, UINT64_C(4) * f.r);
    else if (op0 == ADD_N)
        tracker_set(tracker, f.r,
                    tracker_sum(tracker, tracker_get(tracker, f.s), tracker_get(tracker, f.t)));
    else if (op0 == ADDI_N)
        add(tracker, f.r, f.s, f.t ? f.t : UINT64_MAX);
    else if (op0 == ST2 && bit(f.t, 3))
        tracker_branch(tracker, tracker->address + 4 + (immediate & 63));
    else if (op0 == ST2)
        tracker_set(tracker, f.s, constant(immediate < 96 ? immediate : immediate - 128));
    else if (f.r == MOV_N)
        tracker_copy(tracker, f.t, f.s);
    else if (f.r == OTHERS && f.t <= RETW_N)
        leave(tracker, f.t == RETW_N);
    else if (f.r == OTHERS && (f.t == BREAK_N || f.t == ILL_N))
        tracker_breakpoint(tracker);
}

static void step_instruction(struct tracker *tracker, struct fields f, unsigned op0)
{
    uint64_t aligned = tracker->address & ~UINT64_C(3);
    uint64_t literal = ((tracker->address + 3) & ~UINT64_C(3)) - 4 * (0x10000 - (f.word >> 8));
    if (op0 == QRST)
        step_registers(tracker, f);
    else if (op0 == L32R)
        tracker_set(tracker, f.t, tracker_load(tracker, constant(literal), 0));
    else if (op0 == LSAI)
        step_immediate(tracker, f);
    else if (op0 == LSCI || op0 == MAC16) /* some of which step their base */
        tracker_forget_all(tracker, (op0 == MAC16 || f.r >= 8) && f.s != SP ? REGISTER(f.s) : 0);
    else if (op0 == CALLN)
        call(tracker, f.t & 3, true, constant(aligned + 4 + 4 * sign_extend(f.word >> 6, 18)));
    else if (op0 == SI)
        step_branch(tracker, f);
    else if (op0 == B)
        tracker_branch(tracker, tracker->address + 4 + sign_extend(f.word >> 16, 8));
    else
        step_narrow(tracker, f, op0);
}

/* Where no code runs, the assembler and the linker align what follows with zeros. A CALL0 may stand
   for a jump: then what seems to follow it reads a register that the call has left undefined. */
static bool is_padding(const struct tracker *tracker)
{
    if (tracker->bytes[0] != 0 || tracker->left < 3)
        return tracker->bytes[0] == 0;
    if (tracker->follows_stack) /* the size is settled */
        return false;
    unsigned s = tracker->bytes[1] >> (tracker->code->target->big_endian ? 4 : 0) & 15;
    return tracker->carried == AFTER_CALL0
               ? tracker->address % 4 == 3 && s > A3 && s < A12
               : tracker->carried == AFTER_JUMP && tracker->may_be_padding;
}

static void step(struct tracker *tracker)
{
    const struct target *target = tracker->code->target;
    if (!tracker_take(tracker, 1) || is_padding(tracker))
        return;
    unsigned op0 = target->big_endian ? tracker->bytes[0] >> 4 : tracker->bytes[0] & 15;
    tracker->carried = op0 > ST3 ? 0 : tracker->carried;
    if (!tracker_take(tracker, op0 > ST3 ? 4 : op0 >= L32I_N ? 2 : 3) || op0 > ST3)
        return;
    uint32_t word = load_as_little_endian(target, tracker->bytes, tracker->size);
    step_instruction(tracker,
                     (struct fields){word, bits(word, 7, 4), bits(word, 11, 8), bits(word, 15, 12)},
                     op0);
    enum control control = tracker->transfer.control;
    bool ends_path = control_transfers(control) && control != CONTROL_CALL && !tracker->condition;
    tracker->carried = ends_path                          ? AFTER_JUMP
                       : op0 == L32R                      ? AFTER_LITERAL | bits(word, 7, 4)
                       : op0 == CALLN && !tracker->window ? AFTER_CALL0
                                                          : 0;
}

static const struct decoder decoder = {
    .step = step,
    .call_clobbered = REGISTER(A0) | REGISTERS(A2, A15),
};

static const struct register_map *registers(const struct target *target)
{
    static const struct register_map map = {
        .count = 16,
        .bytes = 4,
        .stack_pointer = SP,
        .frame_pointer = A15,
        .link = A0,
        .first_argument = A2,
        .argument_count = 6,
        .preserved = REGISTERS(A12, A15),
        .names = "a0 a1/sp a2 a3 a4 a5 a6 a7 a8 a9 a10 a11 a12 a13 a14 a15",
        .gdb_pc_number = 16,
        .pc_name = "pc",
    };
    (void)target;
    return &map;
}

/* A windowed call keeps its window's size in the top two bits of the return address. */
static uint64_t code_address(uint64_t recorded, uint64_t near)
{
    enum { REGION = 0x3fffffff };
    return (recorded & REGION) | (near & ~(uint64_t)REGION);
}

static bool matches(const struct target *target)
{
    enum { OLD_MACHINE = 0xabc7 };
    return target->machine == EM_XTENSA || target->machine == OLD_MACHINE;
}

/* libopcodes knows one core, which is little-endian and has most of the ESP32's options. */
static struct opcodes_setup opcodes(const struct target *target, char mode)
{
    (void)target, (void)mode;
    return (struct opcodes_setup){"xtensa", NULL, false};
}

static void make_little_endian(const struct target *target, uint8_t *bytes, size_t size)
{
    if (size == 2 || size == 3)
        store_uint(bytes, (unsigned)size, false,
                   load_as_little_endian(target, bytes, (unsigned)size));
}

const struct isa isa_xtensa = {
    .name = "xtensa",
    .description = "Xtensa, with the windowed or the call0 ABI",
    .matches = matches,
    .decoder = &decoder,
    .registers = registers,
    .code_address = code_address,
    .has_odd_instructions = true,
    .opcodes = opcodes,
    .rewrite_for_opcodes = make_little_endian,
    .unknown_mnemonic = "excw",
};
