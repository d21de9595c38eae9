/* The tracker's arithmetic on partly known values. */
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
    if (value.kind == VALUE_UNKNOWN)
        return value.number != on_the_stack().number;
    return value.kind != VALUE_CONSTANT || value.number != 0;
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
        return value_of_kind(VALUE_COMPUTED);
    struct value other = left_known ? right : left;
    uint64_t base = left_known ? left_number : right_number;
    if (base == 0)
        return other;
    return (struct value){base + (other.kind == VALUE_INDEXED ? other.number : 0), VALUE_INDEXED};
}

struct value tracker_offset(const struct tracker *tracker, struct value base, uint64_t offset)
{
    uint64_t number;
    if (may_be_part_of_pointer(base))
        tracker_note_addend(tracker, offset);
    if (offset == 0 || base.kind == VALUE_COMPUTED || base.kind == VALUE_RETURN_ADDRESS)
        return base;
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
    if (base.kind == VALUE_UNKNOWN)
        return unknown();
    if (base.kind == VALUE_INDEXED)
        return (struct value){base.number + offset, VALUE_TABLE_ENTRY};
    if (tracker_evaluate(tracker, base, &number))
        return (struct value){number + offset, VALUE_LOADED};
    return unknown();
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
