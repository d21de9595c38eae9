/* MSP430 and MSP430X. The large code model has 20-bit code pointers, and its calls push 4 bytes. */
#include "isa/tracker.h"

#include <elf.h>
#include <string.h>

enum { PC = 0, SP = 1, SR = 2, CONSTANTS = 3, R4 = 4, R10 = 10, R11 = 11, R12 = 12, LINK = 16 };
enum mode { DIRECT, INDEXED, INDIRECT, INCREMENTED };
enum { BYTE = 1, WORD = 2, ADDRESS = 4, CPU_OFF = 0x10, LARGEST_MEMBER_OFFSET = 0xff };

struct operand {
    unsigned number, mode, width;
    uint64_t field;      /* the word that follows, if it has one, with any upper bits */
    uint64_t field_at;   /* where that word is */
    unsigned field_bits; /* 16 or 20 */
};

static bool has_field(const struct operand *operand)
{
    return operand->mode == INDEXED ? operand->number != CONSTANTS
                                    : operand->mode == INCREMENTED && operand->number == PC;
}

static bool is_immediate(const struct operand *operand)
{
    return operand->number == PC && operand->mode == INCREMENTED;
}

/* Makes the instruction longer by the operand's word. `upper` is negative if it has 16 bits. */
static bool fetch_field(struct tracker *tracker, struct operand *operand, int upper)
{
    unsigned at = tracker->size;
    if (!has_field(operand))
        return true;
    if (!tracker_take(tracker, at + 2))
        return false;
    operand->field = load_uint(tracker->bytes + at, 2, false) | (upper < 0 ? 0 : upper << 16);
    operand->field_at = tracker->address + at;
    operand->field_bits = upper < 0 ? 16 : 20;
    return true;
}

static uint64_t signed_field(const struct operand *operand)
{
    return sign_extend(operand->field, operand->field_bits);
}

/* Code in the first 64 KiB reaches all of them with a 16-bit distance. */
static uint64_t symbolic_address(const struct operand *operand)
{
    bool wraps = operand->field_bits == 16 && operand->field_at <= UINT16_MAX;
    return (operand->field_at + signed_field(operand)) & (wraps ? 0xffff : 0xfffff);
}

static struct value load(struct tracker *tracker, const struct operand *operand, struct value base,
                         uint64_t offset)
{
    if (is_on_stack(base) || operand->width == tracker_pointer_bytes(tracker))
        return operand->width == BYTE ? unknown() : tracker_load(tracker, base, offset);
    return operand->width == WORD && tracker->follows_stack ? fetched() : unknown();
}

static struct value load_indexed(struct tracker *tracker, const struct operand *operand)
{
    if (operand->number == PC || operand->number == SR)
        return load(tracker, operand,
                    constant(operand->number == PC ? symbolic_address(operand) : operand->field),
                    0);
    struct value base = tracker_get(tracker, operand->number);
    if (is_on_stack(base) || operand->field <= LARGEST_MEMBER_OFFSET)
        return load(tracker, operand, base, signed_field(operand));
    return load(tracker, operand, tracker_sum(tracker, base, constant(operand->field)), 0);
}

static struct value read_operand(struct tracker *tracker, const struct operand *operand)
{
    unsigned number = operand->number, mode = operand->mode;
    if (number == CONSTANTS)
        return constant(mode == INCREMENTED ? 0xfffff : mode);
    if (number == SR && mode >= INDIRECT)
        return constant(mode == INDIRECT ? 4 : 8);
    if (is_immediate(operand))
        return constant(operand->field);
    if (mode == INDEXED)
        return load_indexed(tracker, operand);

    struct value held = number == PC   ? constant(tracker->address + 2)
                        : number == SR ? unknown()
                                       : tracker_get(tracker, number);
    if (mode == DIRECT)
        return held;
    struct value loaded = load(tracker, operand, held, 0);
    if (mode == INCREMENTED)
        tracker_add(tracker, number, operand->width + (number == SP && operand->width == BYTE));
    return loaded;
}

static unsigned width_in_bits(unsigned width)
{
    return width == ADDRESS ? 20 : 8 * width;
}

static struct value cut_to(unsigned width, struct value value)
{
    if (value.kind == VALUE_CONSTANT || value.kind == VALUE_INDEXED)
        value.number &= (UINT64_C(1) << width_in_bits(width)) - 1;
    return width == BYTE && value.kind != VALUE_CONSTANT ? unknown() : value;
}

/* So that sp moves down by a negative number. */
static struct value as_signed(unsigned width, struct value value)
{
    if (value.kind == VALUE_CONSTANT)
        value.number = sign_extend(value.number, width_in_bits(width));
    return value;
}

static void write_register(struct tracker *tracker, unsigned number, struct value value)
{
    if (number == PC)
        tracker_jump_through(tracker, value);
    else if (number != SR && number != CONSTANTS)
        tracker_set(tracker, number, value);
}

static void move_to_register(struct tracker *tracker, const struct operand *source, unsigned number)
{
    if (number == PC && source->number == SP && source->mode == INCREMENTED)
        tracker_return(tracker);
    else if (number == PC && is_immediate(source))
        tracker_jump(tracker, source->field);
    else if (source->mode != DIRECT || source->number != number)
        write_register(tracker, number, cut_to(source->width, read_operand(tracker, source)));
}

static void move_to_memory(struct tracker *tracker, struct value value, const struct operand *to)
{
    if (value.kind == VALUE_CONSTANT && to->width != BYTE)
        tracker_note_whole(tracker, value);
    if (to->number != PC && to->number != SR && to->number != CONSTANTS)
        tracker_store(tracker, to->width == BYTE ? unknown() : value,
                      tracker_get(tracker, to->number), to->mode == INDEXED ? signed_field(to) : 0);
}

enum operation { MOV = 4, ADD, SUB = 8, CMP, BIT = 11, BIC, BIS, AND = 15 };

static void operate(struct tracker *tracker, unsigned operation, const struct operand *source,
                    unsigned number)
{
    struct value right = as_signed(source->width, read_operand(tracker, source));
    struct value left = number == PC ? unknown() : tracker_get(tracker, number), result = unknown();
    if (operation == CMP || operation == BIT)
        return;
    if (operation == ADD)
        result = tracker_sum(tracker, left, right);
    else if (operation == SUB)
        result = tracker_difference(tracker, left, right);
    else if (operation == AND)
        result = tracker_align(tracker, left, right);
    else if (operation == BIC && right.kind == VALUE_CONSTANT)
        result = tracker_align(tracker, left, constant(~right.number));
    tracker->sleeps =
        operation == BIS && number == SR && right.kind == VALUE_CONSTANT && right.number & CPU_OFF;
    write_register(tracker, number, cut_to(source->width, result));
}

/* `extension` is the word before an MSP430X instruction, or 0. */
static unsigned width_of(uint32_t word, uint32_t extension)
{
    return extension && !bit(extension, 6) ? ADDRESS : bit(word, 6) ? BYTE : WORD;
}

static bool is_repeated(uint32_t extension)
{
    return bit(extension, 7) || bits(extension, 3, 0);
}

static void step_two_operands(struct tracker *tracker, uint32_t word, uint32_t extension)
{
    unsigned width = width_of(word, extension), operation = bits(word, 15, 12);
    struct operand source = {.number = bits(word, 11, 8), bits(word, 5, 4), width};
    struct operand to = {.number = bits(word, 3, 0), bit(word, 7), width};
    if (!fetch_field(tracker, &source, extension ? (int)bits(extension, 10, 7) : -1) ||
        !fetch_field(tracker, &to, extension ? (int)bits(extension, 3, 0) : -1))
        return;
    if (to.mode != DIRECT) {
        struct value value = read_operand(tracker, &source);
        move_to_memory(tracker, operation == MOV ? value : unknown(), &to);
    } else if (!has_field(&source) && is_repeated(extension)) {
        write_register(tracker, to.number, unknown());
    } else if (operation == MOV) {
        move_to_register(tracker, &source, to.number);
    } else {
        operate(tracker, operation, &source, to.number);
    }
}

static void call(struct tracker *tracker, const struct operand *operand)
{
    if (is_immediate(operand))
        tracker_call(tracker, operand->field, NO_REGISTER);
    else
        tracker_call_through(tracker, read_operand(tracker, operand), NO_REGISTER);
}

static void step_one_operand(struct tracker *tracker, uint32_t word, uint32_t extension)
{
    enum { PUSH = 4, CALL };
    unsigned operation = bits(word, 9, 7);
    struct operand operand = {
        .number = bits(word, 3, 0), bits(word, 5, 4), width_of(word, extension)};
    if (!fetch_field(tracker, &operand, extension ? (int)bits(extension, 3, 0) : -1))
        return;
    if (operation == CALL) {
        call(tracker, &operand);
        return;
    }
    struct value value = read_operand(tracker, &operand);
    if (operation == PUSH) {
        if (value.kind == VALUE_CONSTANT)
            tracker_note_whole(tracker, value);
        tracker_push(tracker, value, operand.width == ADDRESS ? ADDRESS : WORD);
    } else if (operand.mode == DIRECT) {
        write_register(tracker, operand.number, unknown());
    }
}

static void step_call_address(struct tracker *tracker, uint32_t word)
{
    struct operand operand = {.number = bits(word, 3, 0), bits(word, 5, 4), ADDRESS};
    int upper = bit(word, 7) ? (int)operand.number : -1;
    if (upper >= 0) {
        operand.number = operand.mode == DIRECT ? SR : PC;
        operand.mode = operand.mode == INCREMENTED ? INCREMENTED : INDEXED;
    }
    if (fetch_field(tracker, &operand, upper))
        call(tracker, &operand);
}

/* PUSHM names its highest register, and POPM its lowest. */
static void step_push_pop(struct tracker *tracker, uint32_t word)
{
    unsigned width = bit(word, 8) ? WORD : ADDRESS, first = bits(word, 3, 0);
    for (unsigned i = 0; i <= bits(word, 7, 4); i++) {
        if (!bit(word, 9)) {
            tracker_push(tracker, tracker_get(tracker, (first - i) & 15), width);
            continue;
        }
        struct value value = tracker_pop(tracker, width);
        if (((first + i) & 15) >= R4)
            tracker_set(tracker, (first + i) & 15, value);
    }
}

/* MOVA, CMPA, ADDA, SUBA and the shifts by several bits. */
static void step_address(struct tracker *tracker, uint32_t word)
{
    enum { LOAD_ABSOLUTE = 2, LOAD_INDEXED, SHIFT, STORE_ABSOLUTE = 6, STORE_INDEXED, IMMEDIATE };
    static const uint8_t operations[] = {MOV, CMP, ADD, SUB};
    unsigned form = bits(word, 7, 4), first = bits(word, 11, 8), second = bits(word, 3, 0);
    struct operand operand = {.number = first, DIRECT, ADDRESS};
    bool is_store = form == STORE_ABSOLUTE || form == STORE_INDEXED;
    int upper = -1;
    if (form == SHIFT || form == SHIFT + 1) {
        write_register(tracker, second, unknown());
        return;
    }
    if (form < LOAD_ABSOLUTE) {
        operand.mode = INDIRECT + form;
    } else if (form < IMMEDIATE) {
        operand.mode = INDEXED;
        operand.number = is_store ? second : first;
        upper = form & 1 ? -1 : (int)operand.number;
        operand.number = form & 1 ? operand.number : SR;
    } else if (form < IMMEDIATE + 4) {
        operand = (struct operand){.number = PC, INCREMENTED, ADDRESS};
        upper = (int)first;
    }
    if (!fetch_field(tracker, &operand, upper))
        return;
    if (is_store)
        move_to_memory(tracker, tracker_get(tracker, first), &operand);
    else if (form < IMMEDIATE || operations[form & 3] == MOV)
        move_to_register(tracker, &operand, second);
    else
        operate(tracker, operations[form & 3], &operand, second);
}

static void step(struct tracker *tracker)
{
    enum { RETI = 0x1300, PUSHM = 0x1400, EXTENSION = 0x1800, JUMPS = 0x2000, JMP = 0x3c00 };
    uint32_t word, extension = 0;
    if (!tracker_fetch(tracker, 2, false, &word))
        return;
    if (word >= EXTENSION && word < JUMPS) {
        extension = word;
        if (!tracker_fetch(tracker, 4, false, &word))
            return;
        word >>= 16;
    }

    if (word >> 12 >= MOV)
        step_two_operands(tracker, word, extension);
    else if (word >= JUMPS)
        (word >= JMP ? tracker_jump
                     : tracker_branch)(tracker, tracker->address + 2 + 2 * sign_extend(word, 10));
    else if (word >= PUSHM)
        step_push_pop(tracker, word);
    else if (word == RETI)
        tracker_return_from_exception(tracker);
    else if (word > RETI)
        step_call_address(tracker, word);
    else if (word >= 0x1000)
        step_one_operand(tracker, word, extension);
    else if (word != 0) /* which is padding far more often than BRA @PC */
        step_address(tracker, word);
}

static const struct decoder decoder = {.step = step, .call_clobbered = REGISTERS(R11, 15)};

#define REGISTER_MAP(address_bytes) \
    { \
        .count = 16, .bytes = (address_bytes), .stack_pointer = SP, .frame_pointer = R4, \
        .link = LINK, .pushed_bytes = (address_bytes), .first_argument = R12, .argument_count = 4, \
        .preserved = REGISTERS(R4, R10), \
        .names = "r0 sp/r1 sr/r2 cg/r3 r4 r5 r6 r7 r8 r9 r10 r11 r12 r13 r14 r15", \
        .gdb_pc_number = PC, .pc_name = "pc", \
    }

static const struct register_map *small_registers(const struct target *target)
{
    static const struct register_map map = REGISTER_MAP(WORD);
    (void)target;
    return &map;
}

static const struct register_map *large_registers(const struct target *target)
{
    static const struct register_map map = REGISTER_MAP(ADDRESS);
    (void)target;
    return &map;
}

/* The ABI's attributes are pairs of small numbers, after the vendor's name and a header. */
static bool has_large_code_model(const struct target *target)
{
    enum { HEADER_BYTES = 5, CODE_MODEL = 6, LARGE = 2 };
    static const char vendor[] = "mspabi";
    const uint8_t *bytes = target->attributes;
    size_t size = target->attributes_size, at = 0;
    while (at + sizeof vendor <= size && memcmp(bytes + at, vendor, sizeof vendor) != 0)
        at++;
    for (at += sizeof vendor + HEADER_BYTES; at + 1 < size; at += 2)
        if (bytes[at] == CODE_MODEL)
            return bytes[at + 1] == LARGE;
    return false;
}

static bool is_msp430(const struct target *target)
{
    enum { OLD_MACHINE = 0x1059 };
    return target->machine == EM_MSP430 || target->machine == OLD_MACHINE;
}

static bool matches_small(const struct target *target)
{
    return is_msp430(target) && !has_large_code_model(target);
}

static bool matches_large(const struct target *target)
{
    return is_msp430(target) && has_large_code_model(target);
}

static struct opcodes_setup opcodes(const struct target *target, char mode)
{
    (void)target, (void)mode;
    return (struct opcodes_setup){.architecture = "MSP430X"};
}

static const char *const handler_names[] = {"__TI_ISR_TRAP", NULL};
/* An interrupt pushes 4 bytes, of which a handler's frame counts those of a return address. */
static const struct exception_model small_exceptions = {.frame_bytes = 2,
                                                        .handler_names = handler_names};
static const struct exception_model large_exceptions = {.handler_names = handler_names};

static const char *const frame_helper_names[] = {"__mspabi_func_epilog*", NULL};

const struct isa isa_msp430 = {
    .name = "msp430",
    .description = "MSP430, and MSP430X with the small code model",
    .matches = matches_small,
    .decoder = &decoder,
    .registers = small_registers,
    .exceptions = &small_exceptions,
    .code_pointer_bytes = WORD,
    .frame_helper_names = frame_helper_names,
    .opcodes = opcodes,
};

const struct isa isa_msp430_large = {
    .name = "msp430-large",
    .description = "MSP430X with the large code model",
    .matches = matches_large,
    .decoder = &decoder,
    .registers = large_registers,
    .exceptions = &large_exceptions,
    .code_pointer_bytes = ADDRESS,
    .misses_numbers = true, /* small data holds a code pointer as two words */
    .frame_helper_names = frame_helper_names,
    .opcodes = opcodes,
};
