/* The constant tracker, which all scanners share. A scanner decodes one instruction at a time and
   tells the tracker what it does to registers and to the flow of control. The tracker walks the
   spans, carries register values along branches, and turns transfers into call sites. */
#ifndef NIOS_GPROF_ISA_TRACKER_H
#define NIOS_GPROF_ISA_TRACKER_H

#include "nios-gprof/base/bytes.h"
#include "nios-gprof/isa/isa.h"

/* A scanner numbers its registers from 0, and may use the last two for special ones. */
enum { TRACKED_REGISTERS = 34, NO_REGISTER = TRACKED_REGISTERS };

#define REGISTER(number) (UINT64_C(1) << (number))
#define REGISTERS(first, last) (REGISTER((last) + 1) - REGISTER(first))

enum value_kind {
    VALUE_UNKNOWN,
    VALUE_CONSTANT,
    VALUE_LOADED,        /* the pointer stored at `number`, which is read only if it matters */
    VALUE_INDEXED,       /* `number` plus something unknown */
    VALUE_TABLE_ENTRY,   /* a pointer loaded from the table at `number` */
    VALUE_COMPUTED,      /* a sum of unknowns: as a jump's target, a case of a switch */
    VALUE_RETURN_ADDRESS /* the function's own */
};

struct value {
    uint64_t number;
    enum value_kind kind;
};

struct registers {
    uint64_t known; /* the rest are unknown, whatever the arrays hold */
    uint64_t number[TRACKED_REGISTERS];
    uint8_t kind[TRACKED_REGISTERS];
};

struct tracker;

/* What the tracker must know of an instruction set. Sets of registers are masks. */
struct machine {
    /* Describes the instruction at `tracker->bytes`. It begins with tracker_fetch or tracker_take,
       and does nothing if that fails. */
    void (*step)(struct tracker *tracker);
    /* Optional, for speed: the size of the instructions at `tracker->bytes` that cannot transfer
       control, up to about `limit` bytes. Code that only calls directly needs no more than that. */
    size_t (*skip)(const struct tracker *tracker, size_t limit);
    /* Optional: sets what registers hold at the start of the code. */
    void (*enter)(struct tracker *tracker);
    uint64_t call_clobbered;
    uint64_t zero;           /* the register that always reads 0, if any */
    uint64_t stack_pointer;  /* optional: what is added to it is no piece of a function's address */
    uint64_t global_pointer; /* the register through which stubs find the GOT, if any */
    uint8_t call_bytes;      /* the size of the usual direct call */
    uint8_t delay_slot_bytes;
    uint8_t pointer_bytes; /* if not the target's */
    uint8_t code_shift;    /* a code pointer is the address shifted right by this much */
    char odd_address_mode;
};

struct tracker {
    const struct machine *machine;
    const struct code *code;

    /* The instruction in hand. */
    const uint8_t *bytes;
    size_t left; /* in its span */
    uint64_t address;
    char mode;
    unsigned size;
    /* The scanner sets these before it describes the instruction. They last for that one only. */
    unsigned condition; /* not 0 if it may be skipped; equal numbers are the same condition */
    bool no_delay_slot;
    bool may_be_data;
    bool exact;         /* its pointer depends on no register, so no other path can change it */
    uint64_t preserved; /* call-clobbered registers that this call leaves alone */
    /* For the scanner to tell the next instruction something; 0 at the start of a span. */
    uint64_t carried;
    /* Nothing leads here, and nothing has happened since the last jump: probably padding. */
    bool adrift;

    /* The rest is private. */
    struct registers registers;
    struct {
        unsigned condition, number;
        struct value value;
    } conditional_write; /* the latest, which holds for instructions under the same condition */
    struct flow *flow;
    const struct number_sink *numbers; /* NULL in a search for calls */
};

void tracker_scan(const struct machine *machine, const struct code *code,
                  const struct call_sink *sink);
bool tracker_direct_call_before(const struct machine *machine, const struct target *target,
                                const struct code_span *span, uint64_t return_address,
                                struct call_site *site);
void tracker_find_numbers(const struct machine *machine, const struct code *code,
                          const struct number_sink *sink);

/* Defines the three functions of those names in struct isa. */
#define TRACKER_ENTRY_POINTS(machine, find_call, direct_call_before, find_numbers) \
    static void find_numbers(const struct code *code, const struct number_sink *sink) \
    { \
        tracker_find_numbers(&(machine), code, sink); \
    } \
    static void find_call(const struct code *code, const struct call_sink *sink) \
    { \
        tracker_scan(&(machine), code, sink); \
    } \
    static bool direct_call_before(const struct target *target, const struct code_span *span, \
                                   uint64_t return_address, struct call_site *site) \
    { \
        return tracker_direct_call_before(&(machine), target, span, return_address, site); \
    }

/* Decoding. */

static inline uint32_t bits(uint32_t word, unsigned high, unsigned low)
{
    return (word >> low) & (UINT32_MAX >> (31 - high + low));
}

static inline bool bit(uint32_t word, unsigned position)
{
    return (word >> position) & 1;
}

/* The low `width` bits as a signed number, in two's complement so that sums wrap. */
static inline uint64_t sign_extend(uint64_t field, unsigned width)
{
    uint64_t sign = UINT64_C(1) << (width - 1);
    return ((field & (2 * sign - 1)) ^ sign) - sign;
}

/* Makes the instruction `size` bytes long. False, which ends the span, if fewer are left. */
static inline bool tracker_take(struct tracker *tracker, size_t size)
{
    tracker->size = size <= tracker->left ? (unsigned)size : 0;
    return tracker->size != 0;
}

/* The same, and reads those bytes. */
static inline bool tracker_fetch(struct tracker *tracker, unsigned size, bool big_endian,
                                 uint32_t *word)
{
    if (!tracker_take(tracker, size))
        return false;
    *word = (uint32_t)load_uint(tracker->bytes, size, big_endian);
    return true;
}

/* A `skip` for instructions that are all one 32-bit word. */
static inline size_t skip_words(const struct tracker *tracker, size_t limit, bool big_endian,
                                bool (*may_transfer)(uint32_t word))
{
    size_t at = 0;
    while (at < limit && !may_transfer((uint32_t)load_uint(tracker->bytes + at, 4, big_endian)))
        at += 4;
    return at;
}

/* Values. */

static inline struct value value_of_kind(enum value_kind kind)
{
    return (struct value){0, kind};
}

static inline struct value unknown(void)
{
    return value_of_kind(VALUE_UNKNOWN);
}

/* Unknown as well, but no pointer to code. Registers do not keep the difference. */
static inline struct value on_the_stack(void)
{
    return (struct value){1, VALUE_UNKNOWN};
}

static inline struct value constant(uint64_t number)
{
    return (struct value){number, VALUE_CONSTANT};
}

/* A word too narrow to be a function's address: a jump through it is a switch. */
static inline struct value half_a_pointer(void)
{
    return value_of_kind(VALUE_COMPUTED);
}

static inline unsigned tracker_pointer_bytes(const struct tracker *tracker)
{
    unsigned width = tracker->machine->pointer_bytes;
    return width ? width : tracker->code->target->pointer_bytes;
}

/* True if the value is a constant, or was loaded from memory that cannot change. */
bool tracker_evaluate(const struct tracker *tracker, struct value value, uint64_t *number);
struct value tracker_sum(const struct tracker *tracker, struct value left, struct value right);
struct value tracker_offset(const struct tracker *tracker, struct value base, uint64_t offset);
struct value tracker_shift(const struct tracker *tracker, struct value value, unsigned left);
/* The pointer-sized word at `base + offset`. */
struct value tracker_load(const struct tracker *tracker, struct value base, uint64_t offset);
/* `(value & keep) | insert`, for instructions that build a constant piece by piece. */
struct value tracker_insert(const struct tracker *tracker, struct value value, uint64_t keep,
                            uint64_t insert);

/* For `find_numbers`. tracker_set and the arithmetic above report what they see, so a scanner needs
   these only for an instruction that may complete an address in some other way. */

void tracker_note_whole(const struct tracker *tracker, struct value value);

static inline void tracker_note_bits(const struct tracker *tracker, uint64_t keep, uint64_t flipped)
{
    if (__builtin_expect(tracker->numbers != NULL, 0))
        tracker->numbers->piece(tracker->numbers->context,
                                (struct number_piece){.bits = flipped, .keep = keep});
}

static inline void tracker_note_addend(const struct tracker *tracker, uint64_t addend)
{
    if (__builtin_expect(tracker->numbers != NULL, 0) && addend != 0)
        tracker->numbers->piece(tracker->numbers->context,
                                (struct number_piece){.bits = addend, .is_added = true});
}

/* Registers. Every write to one must be reported, if only by forgetting it. */

static inline struct value tracker_get(const struct tracker *tracker, unsigned number)
{
    if (__builtin_expect(tracker->condition, 0) &&
        tracker->condition == tracker->conditional_write.condition &&
        number == tracker->conditional_write.number)
        return tracker->conditional_write.value;
    if (tracker->registers.known & REGISTER(number))
        return (struct value){tracker->registers.number[number], tracker->registers.kind[number]};
    if (tracker->machine->zero & REGISTER(number))
        return constant(0);
    return tracker->machine->stack_pointer & REGISTER(number) ? on_the_stack() : unknown();
}

static inline void tracker_forget_all(struct tracker *tracker, uint64_t set)
{
    set &= ~tracker->machine->zero;
    tracker->registers.known &= ~set;
    tracker->adrift &= set == 0;
    if (set & REGISTER(tracker->conditional_write.number))
        tracker->conditional_write.condition = 0;
}

static inline void tracker_forget(struct tracker *tracker, unsigned number)
{
    tracker_forget_all(tracker, REGISTER(number));
}

static inline void tracker_set(struct tracker *tracker, unsigned number, struct value value)
{
    if (number >= TRACKED_REGISTERS || tracker->machine->zero & REGISTER(number))
        return;
    if (__builtin_expect(tracker->numbers != NULL, 0))
        tracker_note_whole(tracker, value);
    tracker_forget(tracker, number);
    if (tracker->condition) {
        tracker->conditional_write.condition = tracker->condition;
        tracker->conditional_write.number = number;
        tracker->conditional_write.value = value;
    } else if (value.kind != VALUE_UNKNOWN) {
        tracker->registers.known |= REGISTER(number);
        tracker->registers.number[number] = value.number;
        tracker->registers.kind[number] = (uint8_t)value.kind;
    }
}

static inline void tracker_copy(struct tracker *tracker, unsigned to, unsigned from)
{
    if (to != from)
        tracker_set(tracker, to, tracker_get(tracker, from));
}

/* Gives a register the value of the image's global pointer, if it has one. */
static inline void tracker_set_global_pointer(struct tracker *tracker, unsigned number)
{
    if (tracker->code->memory->global_pointer)
        tracker_set(tracker, number, constant(tracker->code->memory->global_pointer));
}

/* Transfers of control. Each is conditional if `tracker->condition` is set. A target has bit 0 set
   to select the machine's odd_address_mode. `link` receives the return address. */

void tracker_call(struct tracker *tracker, uint64_t target, unsigned link);
void tracker_call_through(struct tracker *tracker, struct value pointer, unsigned link);
void tracker_jump(struct tracker *tracker, uint64_t target);
void tracker_jump_through(struct tracker *tracker, struct value pointer);
void tracker_return(struct tracker *tracker);
void tracker_switch(struct tracker *tracker);

static inline void tracker_branch(struct tracker *tracker, uint64_t target)
{
    tracker->condition = UINT32_MAX;
    tracker_jump(tracker, target);
}

#endif
