/* The tracker's registers, and its arithmetic on partly known values. */
#include "isa/tracker.h"

bool tracker_evaluate(const struct tracker *tracker, struct value value, uint64_t *number)
{
    const struct target *target = tracker->code->target;
    const struct code_memory *memory = tracker->code->memory;
    *number = target->pointer_bytes == 8 ? value.number : (uint32_t)value.number;
    if (value.kind == VALUE_LOADED)
        return memory && memory->read_constant(memory->context, *number,
                                               tracker_pointer_bytes(tracker), number);
    return value.kind == VALUE_CONSTANT;
}

void tracker_note_whole(const struct tracker *tracker, struct value value)
{
    uint64_t number;
    if (tracker->numbers && tracker_evaluate(tracker, value, &number))
        tracker->numbers->whole(tracker->numbers->context, number);
}

/* What starts from zero is a whole number already. */
static bool may_be_part_of_pointer(struct value value)
{
    return value.kind != VALUE_STACK && (value.kind != VALUE_CONSTANT || value.number != 0);
}

static bool moves_with_stack(struct value value)
{
    return is_on_stack(value) || value.kind == VALUE_ALIGNED_STACK;
}

static bool is_first_word(struct value value)
{
    return value.kind == VALUE_FIRST_WORD || values_equal(value, value_of_kind(VALUE_MEMBER));
}

/* No frame is as large as 2 GiB, so offsets are signed 32-bit numbers on every machine. */
static struct value stack_offset(struct value base, uint64_t offset)
{
    return (struct value){sign_extend(base.number + offset, 32), base.kind};
}

static struct value cursor_offset(struct value base, uint64_t offset)
{
    return (struct value){base.number >> 32 << 32 | (uint32_t)(base.number + offset), VALUE_CURSOR};
}

struct value tracker_sum(const struct tracker *tracker, struct value left, struct value right)
{
    uint64_t left_number, right_number;
    bool left_known = tracker_evaluate(tracker, left, &left_number);
    bool right_known = tracker_evaluate(tracker, right, &right_number);

    if (left_known && may_be_part_of_pointer(right))
        tracker_note_addend(tracker, left_number);
    if (right_known && may_be_part_of_pointer(left))
        tracker_note_addend(tracker, right_number);
    if (left_known && right_known)
        return constant(left_number + right_number);
    if (!left_known && !right_known)
        return moves_with_stack(left) || moves_with_stack(right) ? unknown()
                                                                 : value_of_kind(VALUE_COMPUTED);
    struct value other = left_known ? right : left;
    uint64_t base = left_known ? left_number : right_number;
    if (base == 0)
        return other;
    if (moves_with_stack(other))
        return stack_offset(other, base);
    if (other.kind == VALUE_CURSOR)
        return cursor_offset(other, base);
    return (struct value){base + (other.kind == VALUE_INDEXED ? other.number : 0), VALUE_INDEXED};
}

struct value tracker_difference(const struct tracker *tracker, struct value left,
                                struct value right)
{
    uint64_t number;
    return tracker_evaluate(tracker, right, &number) ? tracker_offset(tracker, left, -number)
                                                     : unknown();
}

struct value tracker_offset(const struct tracker *tracker, struct value base, uint64_t offset)
{
    uint64_t number;
    if (may_be_part_of_pointer(base))
        tracker_note_addend(tracker, offset);
    if (offset == 0 || base.kind == VALUE_COMPUTED || is_return_address(tracker, base))
        return base;
    if (moves_with_stack(base))
        return stack_offset(base, offset);
    if (base.kind == VALUE_CURSOR)
        return cursor_offset(base, offset);
    if (is_first_word(base))
        return (struct value){base.number + offset, VALUE_FIRST_WORD};
    if (base.kind == VALUE_INDEXED)
        return (struct value){base.number + offset, VALUE_INDEXED};
    return tracker_evaluate(tracker, base, &number) ? constant(number + offset) : unknown();
}

struct value tracker_shift(const struct tracker *tracker, struct value value, unsigned left)
{
    uint64_t number;
    return tracker_evaluate(tracker, value, &number) ? constant(number << left) : unknown();
}

struct value tracker_load(const struct tracker *tracker, struct value base, uint64_t offset)
{
    uint64_t number;
    if (is_on_stack(base))
        return tracker_load_from_stack(tracker, stack_offset(base, offset));
    if (base.kind == VALUE_INDEXED)
        return (struct value){base.number + offset, VALUE_TABLE_ENTRY};
    if (base.kind == VALUE_CURSOR)
        return (struct value){(uint32_t)(base.number + offset), VALUE_CURSOR_ENTRY};
    if (tracker_evaluate(tracker, base, &number))
        return (struct value){number + offset, VALUE_LOADED};
    if (tracker->follows_stack)
        return fetched();
    if (is_first_word(base))
        return (struct value){base.number + offset, VALUE_MEMBER};
    return offset == 0 ? value_of_kind(VALUE_FIRST_WORD) : unknown();
}

struct value tracker_insert(const struct tracker *tracker, struct value value, uint64_t keep,
                            uint64_t insert)
{
    uint64_t number;
    if (may_be_part_of_pointer(value))
        tracker_note_bits(tracker, keep & ~insert, insert);
    if (tracker_evaluate(tracker, value, &number))
        return constant((number & keep) | insert);
    bool is_sum = value.kind == VALUE_INDEXED || value.kind == VALUE_COMPUTED;
    return is_sum ? value_of_kind(VALUE_COMPUTED) : unknown();
}

void tracker_set(struct tracker *tracker, unsigned number, struct value value)
{
    if (number >= MAX_REGISTERS || tracker->decoder->zero & REGISTER(number))
        return;
    if (tracker->follows_stack) {
        tracker->may_be_padding &=
            value.kind != VALUE_UNKNOWN && values_equal(value, state_get(tracker->state, number));
        state_set(tracker->state, number, value);
        return;
    }
    if (tracker->numbers && tracker->map->bytes > 1) /* a byte is no pointer */
        tracker_note_whole(tracker, value);
    tracker_forget(tracker, number);
    if (value.kind == VALUE_STACK)
        return;
    if (tracker->condition) {
        tracker->conditional_write.condition = tracker->condition;
        tracker->conditional_write.number = number;
        tracker->conditional_write.value = value;
    } else {
        state_set(tracker->state, number, value);
    }
}

void tracker_move_window(struct tracker *tracker, bool inwards)
{
    unsigned from = inwards ? 8 : 24, to = inwards ? 24 : 8;
    for (unsigned i = 0; i < 8; i++)
        tracker_set(tracker, to + i,
                    tracker->follows_stack ? tracker_get(tracker, from + i) : unknown());
    tracker_forget_all(tracker, REGISTERS(from, from + 7) | REGISTERS(16, 23));
}

void tracker_push(struct tracker *tracker, struct value value, unsigned bytes)
{
    unsigned sp = tracker->map->stack_pointer;
    tracker_add(tracker, sp, -(uint64_t)bytes);
    tracker_store(tracker, value, tracker_get(tracker, sp), 0);
}

struct value tracker_pop(struct tracker *tracker, unsigned bytes)
{
    unsigned sp = tracker->map->stack_pointer;
    struct value value = tracker_load(tracker, tracker_get(tracker, sp), 0);
    tracker_add(tracker, sp, bytes);
    return value;
}

void registers_copy(struct register_values *to, const struct register_values *from)
{
    to->known = from->known;
    for (uint64_t rest = from->known; rest; rest &= rest - 1) {
        int i = __builtin_ctzll(rest);
        to->number[i] = from->number[i];
        to->kind[i] = from->kind[i];
    }
}

void registers_merge(struct register_values *to, const struct register_values *from)
{
    to->known &= from->known;
    for (uint64_t rest = to->known; rest; rest &= rest - 1) {
        int i = __builtin_ctzll(rest);
        if (to->number[i] != from->number[i] || to->kind[i] != from->kind[i])
            to->known &= ~REGISTER(i);
    }
}
