/* What decoders are written against. A decoder looks at one instruction and tells the tracker what
   it does to registers, to the stack and to control. The tracker works out the values. */
#ifndef NIOS_GPROF_ISA_TRACKER_H
#define NIOS_GPROF_ISA_TRACKER_H

#include "nios-gprof/base/bytes.h"
#include "nios-gprof/isa/machine_state.h"

struct tracker;

struct decoder {
    /* Describes the instruction at `tracker->bytes`. It begins with tracker_fetch or tracker_take,
       and does nothing if that fails. */
    void (*step)(struct tracker *tracker);
    /* Optional: sets the addresses that registers hold at the start of the code. */
    void (*enter)(struct tracker *tracker);
    uint64_t call_clobbered;
    uint64_t zero;           /* the register that always reads 0, if any */
    uint64_t other_links;    /* through which some routines return, besides the usual one */
    uint64_t global_pointer; /* the register through which stubs find the GOT, if any */
    uint8_t delay_slot_bytes;
};

/* What an instruction does to control. */
struct transfer {
    enum control control;
    bool is_indirect;
    uint64_t target;      /* with any mode bit */
    struct value pointer; /* if indirect, or a return */
    unsigned link;
};

struct tracker {
    const struct isa *isa;
    const struct decoder *decoder;
    const struct register_map *map;
    const struct code *code;

    /* The instruction in hand. */
    const uint8_t *bytes;
    size_t left; /* in its span */
    uint64_t address;
    char mode;
    unsigned size;
    /* The decoder sets these before it describes the instruction. They last for that one only. */
    unsigned condition; /* see struct instruction, as for the next four */
    bool sleeps, uses_float;
    uint8_t window, bytes_below_stack;
    uint64_t loop_end; /* the hardware repeats what follows, up to there */
    bool no_delay_slot;
    bool may_be_data;
    bool exact;            /* its pointer depends on no register, so no other path can change it */
    uint64_t preserved;    /* call-clobbered registers that this call leaves alone */
    unsigned popped_bytes; /* the arguments that this return, or this call's, takes off the stack */
    /* For the decoder to tell the next instruction something; 0 at the start of a span. */
    uint32_t carried;
    /* Nothing leads here, and no register has changed since the last jump. */
    bool may_be_padding;

    /* The rest is private. */
    struct transfer transfer;
    struct execution execution; /* in part, and only if it `follows_stack` */
    struct machine_state *state;
    /* Then the caller deals with conditions. Otherwise sp is only known to be on the stack. */
    bool follows_stack;
    struct {
        unsigned condition, number;
        struct value value;
    } conditional_write; /* the latest, which holds for instructions under the same condition */
    const struct number_sink *numbers; /* NULL unless they are being sought */
};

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

/* Values. */

static inline struct value value_of_kind(enum value_kind kind)
{
    return (struct value){0, kind};
}

static inline struct value unknown(void)
{
    return value_of_kind(VALUE_UNKNOWN);
}

static inline struct value fetched(void)
{
    return value_of_kind(VALUE_FETCHED);
}

static inline struct value special(void)
{
    return value_of_kind(VALUE_SPECIAL);
}

static inline struct value at_entry(unsigned number)
{
    return (struct value){number, VALUE_AT_ENTRY};
}

static inline bool is_on_stack(struct value value)
{
    return value.kind == VALUE_STACK || value.kind == VALUE_MOVED_STACK;
}

static inline bool is_return_address(const struct tracker *tracker, struct value value)
{
    return value.kind == VALUE_AT_ENTRY &&
           (REGISTER(tracker->map->link) | tracker->decoder->other_links) & REGISTER(value.number);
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
    unsigned width = tracker->isa->code_pointer_bytes;
    return width ? width : tracker->code->target->pointer_bytes;
}

/* True if the value is a constant, or was loaded from memory that cannot change. */
bool tracker_evaluate(const struct tracker *tracker, struct value value, uint64_t *number);
struct value tracker_sum(const struct tracker *tracker, struct value left, struct value right);
struct value tracker_difference(const struct tracker *tracker, struct value left,
                                struct value right);
struct value tracker_offset(const struct tracker *tracker, struct value base, uint64_t offset);
struct value tracker_shift(const struct tracker *tracker, struct value value, unsigned left);
/* The pointer-sized word at `base + offset`. */
struct value tracker_load(const struct tracker *tracker, struct value base, uint64_t offset);
/* `(value & keep) | insert`, for instructions that build a constant piece by piece. */
struct value tracker_insert(const struct tracker *tracker, struct value value, uint64_t keep,
                            uint64_t insert);

/* `value & mask`, which matters only as a way to align the stack. */
struct value tracker_align(const struct tracker *tracker, struct value value, struct value mask);
struct value tracker_load_from_stack(const struct tracker *tracker, struct value address);
/* Report every store of a whole register that may go to the stack. */
void tracker_store(struct tracker *tracker, struct value value, struct value base, uint64_t offset);
/* For a write to a special register that says where exceptions go. */
void tracker_set_vector_base(struct tracker *tracker, struct value base);
/* For an ABI that lets a function use so many bytes below sp: any address that it works out. */
void tracker_note_red_zone(struct tracker *tracker, struct value address, unsigned bytes);

/* For isa_find_numbers. tracker_set and the arithmetic above report what they see, so a scanner
   needs these only for an instruction that may complete an address in some other way. */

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
    if (tracker->condition && tracker->condition == tracker->conditional_write.condition &&
        number == tracker->conditional_write.number)
        return tracker->conditional_write.value;
    if (tracker->decoder->zero & REGISTER(number))
        return constant(0);
    if (number == tracker->map->stack_pointer && !tracker->follows_stack)
        return value_of_kind(VALUE_STACK);
    return state_get(tracker->state, number);
}

static inline void tracker_forget_all(struct tracker *tracker, uint64_t set)
{
    set &= ~tracker->decoder->zero;
    tracker->state->registers.known &= ~set;
    tracker->may_be_padding &= set == 0;
    if (set & REGISTER(tracker->conditional_write.number))
        tracker->conditional_write.condition = 0;
}

static inline void tracker_forget(struct tracker *tracker, unsigned number)
{
    tracker_forget_all(tracker, REGISTER(number));
}

void tracker_set(struct tracker *tracker, unsigned number, struct value value);

static inline void tracker_add(struct tracker *tracker, unsigned number, uint64_t addend)
{
    tracker_set(tracker, number, tracker_offset(tracker, tracker_get(tracker, number), addend));
}

/* For register windows as SPARC has them: the caller's 8 to 15 are the callee's 24 to 31. */
void tracker_move_window(struct tracker *tracker, bool inwards);

/* For a machine whose sp points at the last thing pushed. */
void tracker_push(struct tracker *tracker, struct value value, unsigned bytes);
struct value tracker_pop(struct tracker *tracker, unsigned bytes);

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

void registers_copy(struct register_values *to, const struct register_values *from);
/* Keeps only what both agree on. */
void registers_merge(struct register_values *to, const struct register_values *from);

/* Transfers of control. Each is conditional if `tracker->condition` is set. A target has bit 0 set
   to select the `odd_address_mode`. `link` receives the return address. Where that is pushed, the
   decoder leaves sp alone in calls and returns. */

static inline void tracker_call(struct tracker *tracker, uint64_t target, unsigned link)
{
    tracker->transfer = (struct transfer){CONTROL_CALL, .target = target, .link = link};
}

static inline void tracker_call_through(struct tracker *tracker, struct value pointer,
                                        unsigned link)
{
    tracker->transfer = (struct transfer){CONTROL_CALL, true, .pointer = pointer, .link = link};
}

static inline void tracker_jump(struct tracker *tracker, uint64_t target)
{
    tracker->transfer = (struct transfer){CONTROL_JUMP, .target = target};
}

/* It may turn out to be a return or a switch. */
static inline void tracker_jump_through(struct tracker *tracker, struct value pointer)
{
    tracker->transfer = (struct transfer){CONTROL_JUMP, true, .pointer = pointer};
}

static inline void tracker_return_to(struct tracker *tracker, struct value address)
{
    tracker->transfer = (struct transfer){CONTROL_RETURN, .pointer = address};
}

/* Through the link register, or the top of the stack. */
static inline void tracker_return(struct tracker *tracker)
{
    const struct register_map *map = tracker->map;
    tracker_return_to(tracker,
                      map->pushed_bytes
                          ? tracker_load(tracker, tracker_get(tracker, map->stack_pointer), 0)
                          : tracker_get(tracker, map->link));
}

static inline void tracker_return_from_exception(struct tracker *tracker)
{
    tracker->transfer = (struct transfer){.control = CONTROL_EXCEPTION_RETURN};
}

static inline void tracker_leave_secure(struct tracker *tracker)
{
    tracker->execution.leaves_secure = true;
}

static inline void tracker_switch(struct tracker *tracker)
{
    tracker->transfer = (struct transfer){.control = CONTROL_SWITCH, .is_indirect = true};
}

static inline void tracker_system_call(struct tracker *tracker)
{
    tracker->transfer = (struct transfer){.control = CONTROL_TRAP};
}

static inline void tracker_breakpoint(struct tracker *tracker)
{
    tracker->transfer = (struct transfer){.control = CONTROL_BREAKPOINT};
}

static inline void tracker_branch(struct tracker *tracker, uint64_t target)
{
    tracker->condition = UINT32_MAX;
    tracker_jump(tracker, target);
}

#endif
