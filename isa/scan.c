/* The walk over code in address order, which lists its instructions, its calls or its numbers.

   A branch leaves the registers as they stand at a label, and the walk merges them in when it gets
   there: a value survives only if every path agrees on it. Backward branches come too late for
   that, so from the first call whose target rests on such a value, a second pass takes over. */
#include "isa/labels.h"

/* A switch's first cases may all lie in a .cold part, so several are tried. */
enum { TABLE_ENTRIES_TRIED = 4 };

/* What a transfer does to the registers, which happens after its delay slot. */
struct delayed_effect {
    bool pending;
    bool ends_path, is_switch, has_label;
    uint64_t label, return_address, clobbered;
    unsigned link;
};

struct scan {
    struct tracker tracker;
    struct machine_state state;
    const struct call_sink *calls; /* either may be NULL */
    const struct instruction_sink *instructions;
    bool stopped;
    bool is_last_pass;
    bool waiting; /* for the next pass, which emits the sites from `emit_from` on */
    uint64_t emit_from;
    struct delayed_effect effect;
    uint64_t last_call_returns_to;
    uint64_t loop_start, loop_end;

    uint64_t table; /* of the latest switch; it may lie among the instructions */
    bool has_switch;
    struct register_values at_switch; /* what its cases start with */
    struct labels labels;
};

static void reach_label(struct scan *scan)
{
    struct tracker *tracker = &scan->tracker;
    struct label label = labels_take_next(&scan->labels);
    if (label.address != tracker->address)
        return;
    if (tracker->may_be_padding)
        registers_copy(&scan->state.registers, label.registers);
    else
        registers_merge(&scan->state.registers, label.registers);
    tracker->may_be_padding = false;
    tracker->conditional_write.condition = 0;
}

static void apply_effect(struct scan *scan, const struct delayed_effect *effect)
{
    struct tracker *tracker = &scan->tracker;
    struct register_values *registers = &scan->state.registers;
    tracker_forget_all(tracker, effect->clobbered | REGISTER(effect->link));
    if (effect->link != NO_REGISTER)
        state_set(&scan->state, effect->link,
                  constant(effect->return_address >> tracker->isa->code_pointer_shift));
    bool behind = effect->label <= tracker->address;
    if (effect->has_label && !(behind && scan->is_last_pass))
        labels_leave(&scan->labels, effect->label, behind, registers);
    if (effect->is_switch) {
        registers_copy(&scan->at_switch, registers);
        scan->has_switch = true;
    }
    if (effect->ends_path) {
        /* Unless a label says better, what follows is a case, a loop's body or a landing pad. */
        if (scan->has_switch)
            registers_copy(registers, &scan->at_switch);
        else
            tracker_forget_all(tracker, tracker->decoder->call_clobbered);
        tracker->conditional_write.condition = 0;
    }
    tracker->may_be_padding = effect->ends_path;
}

static uint64_t return_address(const struct tracker *tracker)
{
    return tracker->address + tracker->size +
           (tracker->no_delay_slot ? 0 : tracker->decoder->delay_slot_bytes);
}

static bool is_within(const struct code *code, uint64_t address)
{
    return address > code->start && address < code->end;
}

static bool points_to_case(const struct tracker *tracker, uint64_t slot)
{
    uint64_t entry;
    return tracker_evaluate(tracker, (struct value){slot, VALUE_LOADED}, &entry) &&
           is_within(tracker->code, (entry << tracker->isa->code_pointer_shift) & ~UINT64_C(1));
}

/* Tells a switch's table from an array of function pointers. */
static bool is_table_of_cases(struct scan *scan, uint64_t table)
{
    for (uint64_t i = 0; i < TABLE_ENTRIES_TRIED; i++)
        if (points_to_case(&scan->tracker, table + i * tracker_pointer_bytes(&scan->tracker))) {
            scan->table = table;
            return true;
        }
    return false;
}

static enum control classify_jump(struct scan *scan, struct value pointer)
{
    if (is_return_address(&scan->tracker, pointer))
        return CONTROL_RETURN;
    if (pointer.kind == VALUE_COMPUTED || pointer.kind == VALUE_INDEXED ||
        (pointer.kind == VALUE_TABLE_ENTRY && is_table_of_cases(scan, pointer.number)))
        return CONTROL_SWITCH;
    return CONTROL_JUMP;
}

static uint64_t as_address(const struct tracker *tracker, uint64_t number)
{
    return tracker->code->target->pointer_bytes == 8 ? number : (uint32_t)number;
}

static struct code_pointer origin_of(const struct tracker *tracker, struct value pointer)
{
    uint64_t target;
    enum pointer_origin origin = tracker_evaluate(tracker, pointer, &target) ? POINTER_NULL
                                 : pointer.kind == VALUE_TABLE_ENTRY         ? POINTER_FROM_ARRAY
                                 : pointer.kind == VALUE_MEMBER              ? POINTER_FROM_OBJECT
                                                                             : POINTER_UNKNOWN;
    return (struct code_pointer){as_address(tracker, pointer.number), origin};
}

static struct call_site site_of(const struct tracker *tracker)
{
    const struct transfer *transfer = &tracker->transfer;
    bool is_call = transfer->control == CONTROL_CALL;
    struct call_site site = {.address = tracker->address,
                             .return_address = return_address(tracker),
                             .target = transfer->target,
                             .popped_bytes = is_call ? 0 : tracker->popped_bytes,
                             .kind = is_call ? CALL_DIRECT : CALL_TAIL,
                             .may_be_data = tracker->may_be_data};
    if (!is_call && transfer->control != CONTROL_JUMP) {
        site.kind = CALL_RETURN;
    } else if (transfer->is_indirect) {
        /* A null pointer is a weak reference that is tested first, even if code lies at 0. */
        site.guessed = tracker_evaluate(tracker, transfer->pointer, &site.target) && site.target;
        site.target = site.guessed ? site.target << tracker->isa->code_pointer_shift : 0;
        if (!site.guessed) {
            site.kind = is_call ? CALL_INDIRECT : CALL_INDIRECT_TAIL;
            site.pointer = origin_of(tracker, transfer->pointer);
        }
    }
    site.target = as_address(tracker, site.target);
    if (tracker->isa->odd_address_mode && site.target & 1) {
        site.target--;
        site.target_mode = tracker->isa->odd_address_mode;
    }
    return site;
}

static void emit(struct scan *scan, struct call_site *site)
{
    const struct tracker *tracker = &scan->tracker;
    if (!scan->calls || scan->waiting || site->address < scan->emit_from)
        return;
    if ((site->guessed || site->pointer.origin) && !scan->is_last_pass && !tracker->exact) {
        scan->waiting = true;
        scan->emit_from = site->address;
        return;
    }
    uint64_t pointer = tracker->decoder->global_pointer;
    if (pointer && !tracker_evaluate(tracker, tracker_get(tracker, __builtin_ctzll(pointer)),
                                     &site->global_pointer))
        site->global_pointer = 0;
    scan->calls->emit(scan->calls->context, site);
}

static void take_call(struct scan *scan, struct call_site *site)
{
    const struct tracker *tracker = &scan->tracker;
    struct delayed_effect *effect = &scan->effect;
    effect->link = tracker->transfer.link;
    if (site->kind == CALL_DIRECT && !site->guessed && is_within(tracker->code, site->target)) {
        /* A way to read the program counter, a far jump, or a local subroutine. */
        effect->has_label = site->target != site->return_address;
        effect->label = site->target;
        scan->stopped = effect->has_label && tracker->code->is_stub;
        if (effect->has_label && !scan->stopped)
            emit(scan, site);
        return;
    }
    scan->last_call_returns_to = site->return_address;
    effect->clobbered = tracker->decoder->call_clobbered & ~tracker->preserved;
    scan->stopped = tracker->code->is_stub;
    if (!scan->stopped)
        emit(scan, site);
}

static void take_jump(struct scan *scan, struct call_site *site)
{
    const struct code *code = scan->tracker.code;
    struct delayed_effect *effect = &scan->effect;
    effect->ends_path = !scan->tracker.condition;
    effect->is_switch = scan->tracker.transfer.control == CONTROL_SWITCH;
    scan->stopped = code->is_stub;
    if (code->is_stub) {
        if (effect->ends_path && site->kind != CALL_RETURN)
            emit(scan, site);
    } else if (site->kind == CALL_TAIL && site->target >= code->start && site->target < code->end) {
        effect->has_label = true;
        effect->label = site->target;
    } else if (!effect->is_switch) {
        emit(scan, site);
    }
}

static struct call_site take_transfer(struct scan *scan)
{
    struct transfer *transfer = &scan->tracker.transfer;
    if (transfer->control == CONTROL_JUMP && transfer->is_indirect)
        transfer->control = classify_jump(scan, transfer->pointer);
    struct call_site site = site_of(&scan->tracker);
    scan->effect = (struct delayed_effect){
        .pending = true, .return_address = site.return_address, .link = NO_REGISTER};
    if (transfer->control == CONTROL_CALL)
        take_call(scan, &site);
    else
        take_jump(scan, &site);
    return site;
}

static void list_instruction(const struct scan *scan, const struct call_site *site,
                             uint32_t carried)
{
    const struct tracker *tracker = &scan->tracker;
    const struct transfer *transfer = &tracker->transfer;
    uint64_t slot = site ? site->return_address - tracker->address - tracker->size : 0;
    bool is_direct = site && !transfer->is_indirect;
    bool ends_loop = !site && tracker->address + tracker->size == scan->loop_end;
    struct instruction instruction = {
        .address = tracker->address,
        .bytes = tracker->bytes,
        .target = is_direct   ? site->target
                  : ends_loop ? scan->loop_start
                              : 0,
        .condition = tracker->condition,
        .carried = carried,
        .size = tracker->size,
        .delay_slot_bytes = slot <= tracker->left - tracker->size ? (uint8_t)slot : 0,
        .control = (uint8_t)transfer->control,
        .link = (uint8_t)(transfer->control == CONTROL_CALL ? transfer->link : NO_REGISTER),
        .window = tracker->window,
        .bytes_below_stack = tracker->bytes_below_stack,
        .mode = tracker->mode,
        .target_mode = (char)(is_direct ? site->target_mode : 0),
        .is_indirect = transfer->is_indirect && transfer->control != CONTROL_RETURN,
        .ends_loop = ends_loop,
        .sleeps = tracker->sleeps,
        .uses_float = tracker->uses_float,
        .may_be_padding = tracker->may_be_padding && transfer->control == CONTROL_NONE,
    };
    scan->instructions->emit(scan->instructions->context, &instruction);
}

static void start_instruction(struct tracker *tracker)
{
    tracker->size = tracker->condition = tracker->popped_bytes = 0;
    tracker->no_delay_slot = tracker->may_be_data = tracker->exact = false;
    tracker->sleeps = tracker->uses_float = false;
    tracker->preserved = tracker->loop_end = tracker->window = tracker->bytes_below_stack = 0;
    tracker->transfer.control = CONTROL_NONE;
    tracker->transfer.is_indirect = false;
}

/* False if the span ends within the instruction. */
static bool step(struct scan *scan)
{
    struct tracker *tracker = &scan->tracker;
    uint32_t carried = tracker->carried;
    start_instruction(tracker);
    tracker->decoder->step(tracker);
    if (tracker->size == 0)
        return false;

    struct call_site site;
    bool transfers = control_transfers(tracker->transfer.control);
    if (transfers)
        site = take_transfer(scan);
    if (scan->instructions)
        list_instruction(scan, transfers ? &site : NULL, carried);
    if (tracker->loop_end) {
        scan->loop_start = tracker->address + tracker->size;
        scan->loop_end = tracker->loop_end;
    }
    if (scan->effect.pending && tracker->address + tracker->size >= scan->effect.return_address) {
        scan->effect.pending = false;
        apply_effect(scan, &scan->effect);
    }
    return true;
}

/* The walk cannot go on from here. */
static void leave_code(struct scan *scan, bool at_end)
{
    struct tracker *tracker = &scan->tracker;
    start_instruction(tracker);
    tracker->no_delay_slot = true;
    if (tracker->code->is_stub && at_end)
        tracker_jump(tracker, tracker->address);
    else
        tracker_return_to(tracker, unknown());
    take_transfer(scan);
}

static void advance(struct tracker *tracker, size_t size)
{
    tracker->bytes += size;
    tracker->left -= size;
    tracker->address += size;
}

/* Older compilers put a table right after its jump, and mark it in no way. */
static void skip_table(struct tracker *tracker)
{
    unsigned width = tracker_pointer_bytes(tracker);
    while (tracker->left >= width && points_to_case(tracker, tracker->address))
        advance(tracker, width);
}

static void walk_span(struct scan *scan, const struct code_span *span)
{
    struct tracker *tracker = &scan->tracker;
    tracker->bytes = span->bytes;
    tracker->left = span->size;
    tracker->address = span->address;
    tracker->mode = span->mode;
    tracker->carried = 0;
    scan->effect.pending = false;
    while (tracker->left > 0 && !scan->stopped) {
        while (labels_are_due(&scan->labels, tracker->address))
            reach_label(scan);
        if (!step(scan)) {
            leave_code(scan, false);
            return;
        }
        advance(tracker, tracker->size);
        if (tracker->address == scan->table)
            skip_table(tracker);
    }
}

static void walk(struct scan *scan, const struct isa *isa, const struct code *code,
                 const struct number_sink *numbers)
{
    struct tracker *tracker = &scan->tracker;
    *tracker = (struct tracker){.isa = isa,
                                .decoder = isa->decoder,
                                .map = isa->registers(code->target),
                                .code = code,
                                .address = code->start,
                                .state = &scan->state};
    scan->state.registers.known = 0;
    scan->last_call_returns_to = scan->table = scan->loop_end = UINT64_MAX;
    scan->has_switch = scan->waiting = scan->stopped = false;
    labels_rewind(&scan->labels);
    for (uint64_t rest = REGISTER(tracker->map->link) | isa->decoder->other_links; rest;
         rest &= rest - 1)
        tracker_set(tracker, __builtin_ctzll(rest), at_entry(__builtin_ctzll(rest)));
    if (isa->decoder->enter)
        isa->decoder->enter(tracker);

    tracker->numbers = numbers;
    for (size_t i = 0; i < code->span_count; i++)
        walk_span(scan, &code->spans[i]);
    /* A call at the very end is to a function that does not return. */
    if (!scan->stopped && !tracker->may_be_padding && tracker->left == 0 &&
        scan->last_call_returns_to != tracker->address)
        leave_code(scan, true);
}

static void run_scan(const struct isa *isa, const struct code *code, const struct call_sink *calls,
                     const struct instruction_sink *instructions, const struct number_sink *numbers)
{
    /* Not cleared: that would cost more than scanning most functions. */
    struct scan scan;
    scan.calls = calls;
    scan.instructions = instructions;
    scan.emit_from = 0;
    scan.is_last_pass = !calls || code->is_stub;
    labels_init(&scan.labels);
    walk(&scan, isa, code, numbers);
    scan.is_last_pass = true;
    if (scan.waiting)
        walk(&scan, isa, code, numbers);
}

void isa_find_calls(const struct isa *isa, const struct code *code, const struct call_sink *sink)
{
    run_scan(isa, code, sink, NULL, NULL);
}

void isa_list_instructions(const struct isa *isa, const struct code *code,
                           const struct instruction_sink *sink)
{
    run_scan(isa, code, NULL, sink, NULL);
}

/* One pass will do: the pieces make up for any value that it loses or gets wrong. */
void isa_find_numbers(const struct isa *isa, const struct code *code,
                      const struct number_sink *sink)
{
    run_scan(isa, code, NULL, NULL, sink);
}
