/* The tracker's walk over the code.

   There are up to three passes. Each emits sites until it meets one that it cannot settle, and most
   functions need only the first.

   SKIM looks at transfers alone, and gives up at one that goes through a register.
   FORWARD tracks values. A branch leaves the registers as they stand at a label, and the walk
   merges them in when it gets there: a value survives only if every path agrees on it. Backward
   branches come too late for that, so a guessed target has to wait. FINAL knows the labels of the
   backward branches as well. */
#include "isa/tracker.h"
#include "isa/tracker_labels.h"

enum {
    /* A switch's first cases may all lie in a .cold part, so several are tried. */
    TABLE_ENTRIES_TRIED = 4,
    /* Only a real step can tell the padding at the end of a span from code. */
    UNSKIPPED_BYTES = 16,
};

enum pass { SKIM, FORWARD, FINAL };

/* What a transfer does to the registers, which happens after its delay slot. */
struct transfer {
    bool pending;
    bool ends_path, is_switch, has_label;
    uint64_t label, return_address, clobbered;
    unsigned link;
};

struct flow {
    const struct call_sink *sink;
    bool stopped;
    enum pass pass;
    bool waiting; /* for the next pass, which emits the sites from `emit_from` on */
    uint64_t emit_from;
    struct transfer transfer;
    uint64_t last_call_returns_to;

    uint64_t table; /* of the latest switch; it may lie among the instructions */
    bool has_switch;
    struct registers at_switch; /* what its cases start with */
    struct labels labels;
};

static void reach_label(struct tracker *tracker)
{
    struct label label = labels_take_next(&tracker->flow->labels);
    if (label.address != tracker->address)
        return;
    if (tracker->adrift)
        registers_copy(&tracker->registers, label.registers);
    else
        registers_merge(&tracker->registers, label.registers);
    tracker->adrift = false;
    tracker->conditional_write.condition = 0;
}

/* A return address is no pointer to the function that may happen to start there. */
static void set_link(struct tracker *tracker, const struct transfer *transfer)
{
    const struct number_sink *numbers = tracker->numbers;
    tracker->numbers = NULL;
    tracker_set(tracker, transfer->link,
                constant(transfer->return_address >> tracker->machine->code_shift));
    tracker->numbers = numbers;
}

static void complete_transfer(struct tracker *tracker, const struct transfer *transfer)
{
    struct flow *flow = tracker->flow;
    tracker->condition = 0;
    tracker->adrift = false;
    tracker_forget_all(tracker, transfer->clobbered);
    if (transfer->link != NO_REGISTER)
        set_link(tracker, transfer);
    if (flow->pass == SKIM) {
        tracker->adrift = transfer->ends_path;
        return;
    }
    bool behind = transfer->label <= tracker->address;
    if (transfer->has_label && !(behind && flow->pass == FINAL))
        labels_leave(&flow->labels, transfer->label, behind, &tracker->registers);
    if (transfer->is_switch) {
        registers_copy(&flow->at_switch, &tracker->registers);
        flow->has_switch = true;
    }
    if (!transfer->ends_path)
        return;
    /* Unless a label says better, what follows is a case, a loop's body or a landing pad. */
    if (flow->has_switch)
        registers_copy(&tracker->registers, &flow->at_switch);
    else
        tracker_forget_all(tracker, tracker->machine->call_clobbered);
    tracker->conditional_write.condition = 0;
    tracker->adrift = true;
}

static uint64_t return_address(const struct tracker *tracker)
{
    return tracker->address + tracker->size +
           (tracker->no_delay_slot ? 0 : tracker->machine->delay_slot_bytes);
}

static struct transfer *begin_transfer(struct tracker *tracker)
{
    tracker->flow->transfer = (struct transfer){
        .pending = true, .return_address = return_address(tracker), .link = NO_REGISTER};
    return &tracker->flow->transfer;
}

static struct call_site site_for(const struct tracker *tracker, enum call_kind kind,
                                 uint64_t target)
{
    struct call_site site = {
        .address = tracker->address,
        .return_address = return_address(tracker),
        .target = tracker->code->target->pointer_bytes == 8 ? target : (uint32_t)target,
        .kind = kind,
        .may_be_data = tracker->may_be_data,
    };
    if (tracker->machine->odd_address_mode && target & 1) {
        site.target--;
        site.target_mode = tracker->machine->odd_address_mode;
    }
    return site;
}

static struct call_site site_through(const struct tracker *tracker, struct value pointer,
                                     enum call_kind if_known, enum call_kind if_unknown)
{
    uint64_t target;
    /* A null pointer is a weak reference that is tested first, even if code lies at address 0. */
    if (!tracker_evaluate(tracker, pointer, &target) || target == 0)
        return site_for(tracker, if_unknown, 0);
    struct call_site site = site_for(tracker, if_known, target << tracker->machine->code_shift);
    site.guessed = true;
    return site;
}

static void leave_to_next_pass(struct tracker *tracker)
{
    tracker->flow->waiting = true;
    tracker->flow->emit_from = tracker->address;
}

/* Ends a skim that has come to a pointer whose value depends on what it skipped. */
static bool ends_skim(struct tracker *tracker)
{
    if (tracker->flow->pass != SKIM || tracker->exact)
        return false;
    leave_to_next_pass(tracker);
    tracker->flow->stopped = true;
    return true;
}

static void emit(struct tracker *tracker, struct call_site *site)
{
    struct flow *flow = tracker->flow;
    if (flow->waiting || site->address < flow->emit_from)
        return;
    if (site->guessed && flow->pass == FORWARD && !tracker->code->is_stub && !tracker->exact) {
        leave_to_next_pass(tracker);
        return;
    }
    uint64_t pointer = tracker->machine->global_pointer;
    if (pointer && !tracker_evaluate(tracker, tracker_get(tracker, __builtin_ctzll(pointer)),
                                     &site->global_pointer))
        site->global_pointer = 0;
    flow->sink->emit(flow->sink->context, site);
}

static bool is_within(const struct code *code, uint64_t address)
{
    return address > code->start && address < code->end;
}

static void call(struct tracker *tracker, struct call_site site, unsigned link)
{
    struct transfer *transfer = begin_transfer(tracker);
    transfer->link = link;
    if (site.kind == CALL_DIRECT && !site.guessed && is_within(tracker->code, site.target)) {
        /* A way to read the program counter, a far jump, or a local subroutine. */
        transfer->has_label = site.target != site.return_address;
        transfer->label = site.target;
        if (transfer->has_label && !tracker->code->is_stub)
            emit(tracker, &site);
        return;
    }
    tracker->flow->last_call_returns_to = site.return_address;
    transfer->clobbered = tracker->machine->call_clobbered & ~tracker->preserved;
    if (tracker->code->is_stub)
        tracker->flow->stopped = true;
    else
        emit(tracker, &site);
}

void tracker_call(struct tracker *tracker, uint64_t target, unsigned link)
{
    call(tracker, site_for(tracker, CALL_DIRECT, target), link);
}

void tracker_call_through(struct tracker *tracker, struct value pointer, unsigned link)
{
    if (!ends_skim(tracker))
        call(tracker, site_through(tracker, pointer, CALL_DIRECT, CALL_INDIRECT), link);
}

static struct transfer *begin_jump(struct tracker *tracker)
{
    struct transfer *transfer = begin_transfer(tracker);
    transfer->ends_path = !tracker->condition;
    tracker->flow->stopped = tracker->code->is_stub;
    return transfer;
}

static void jump(struct tracker *tracker, struct call_site site)
{
    const struct code *code = tracker->code;
    struct transfer *transfer = begin_jump(tracker);
    if (code->is_stub) {
        if (transfer->ends_path && site.kind != CALL_RETURN)
            emit(tracker, &site);
    } else if (site.kind == CALL_TAIL && site.target >= code->start && site.target < code->end) {
        transfer->has_label = true;
        transfer->label = site.target;
    } else {
        emit(tracker, &site);
    }
}

void tracker_jump(struct tracker *tracker, uint64_t target)
{
    jump(tracker, site_for(tracker, CALL_TAIL, target));
}

static bool points_to_case(const struct tracker *tracker, uint64_t slot)
{
    uint64_t entry;
    return tracker_evaluate(tracker, (struct value){slot, VALUE_LOADED}, &entry) &&
           is_within(tracker->code, (entry << tracker->machine->code_shift) & ~UINT64_C(1));
}

/* Tells a switch's table from an array of function pointers. */
static bool is_table_of_cases(struct tracker *tracker, uint64_t table)
{
    for (uint64_t i = 0; i < TABLE_ENTRIES_TRIED; i++)
        if (points_to_case(tracker, table + i * tracker_pointer_bytes(tracker))) {
            tracker->flow->table = table;
            return true;
        }
    return false;
}

void tracker_return(struct tracker *tracker)
{
    jump(tracker, site_for(tracker, CALL_RETURN, 0));
}

void tracker_switch(struct tracker *tracker)
{
    begin_jump(tracker)->is_switch = true;
}

void tracker_jump_through(struct tracker *tracker, struct value pointer)
{
    if (ends_skim(tracker))
        return;
    if (pointer.kind == VALUE_RETURN_ADDRESS)
        tracker_return(tracker);
    else if (pointer.kind == VALUE_COMPUTED || pointer.kind == VALUE_INDEXED ||
             (pointer.kind == VALUE_TABLE_ENTRY && is_table_of_cases(tracker, pointer.number)))
        tracker_switch(tracker);
    else
        jump(tracker, site_through(tracker, pointer, CALL_TAIL, CALL_INDIRECT_TAIL));
}

static void step(struct tracker *tracker)
{
    tracker->size = 0;
    tracker->condition = 0;
    tracker->no_delay_slot = tracker->may_be_data = tracker->exact = false;
    tracker->preserved = 0;
    tracker->machine->step(tracker);
}

static void start_span(struct tracker *tracker, const struct code_span *span, size_t offset)
{
    tracker->bytes = span->bytes + offset;
    tracker->left = span->size - offset;
    tracker->address = span->address + offset;
    tracker->mode = span->mode;
    tracker->carried = 0;
    tracker->flow->transfer.pending = false;
}

/* The walk cannot go on from here. */
static void leave_code(struct tracker *tracker, bool at_end)
{
    tracker->size = 0;
    tracker->condition = 0;
    tracker->no_delay_slot = true;
    tracker->may_be_data = false;
    if (!tracker->code->is_stub)
        tracker_return(tracker);
    else if (at_end)
        tracker_jump(tracker, tracker->address);
    tracker->flow->stopped = tracker->code->is_stub;
}

static void advance(struct tracker *tracker, size_t size)
{
    tracker->bytes += size;
    tracker->left -= size;
    tracker->address += size;
}

static void skip(struct tracker *tracker)
{
    if (tracker->left <= UNSKIPPED_BYTES || tracker->carried || tracker->flow->transfer.pending)
        return;
    size_t size = tracker->machine->skip(tracker, tracker->left - UNSKIPPED_BYTES);
    tracker->adrift &= size == 0;
    advance(tracker, size);
}

/* Older compilers put a table right after its jump, and mark it in no way. */
static void skip_table(struct tracker *tracker)
{
    unsigned width = tracker_pointer_bytes(tracker);
    while (tracker->left >= width && points_to_case(tracker, tracker->address))
        advance(tracker, width);
}

static void walk_span(struct tracker *tracker, const struct code_span *span)
{
    struct flow *flow = tracker->flow;
    start_span(tracker, span, 0);
    while (tracker->left > 0 && !flow->stopped) {
        if (flow->pass == SKIM && tracker->machine->skip)
            skip(tracker);
        while (labels_are_due(&flow->labels, tracker->address))
            reach_label(tracker);
        step(tracker);
        if (tracker->size == 0) {
            leave_code(tracker, false);
            return;
        }
        if (flow->transfer.pending &&
            tracker->address + tracker->size >= flow->transfer.return_address) {
            flow->transfer.pending = false;
            complete_transfer(tracker, &flow->transfer);
        }
        advance(tracker, tracker->size);
        if (tracker->address == flow->table)
            skip_table(tracker);
    }
}

static void start_pass(struct tracker *tracker)
{
    tracker->registers.known = 0;
    tracker->condition = tracker->conditional_write.condition = 0;
    tracker->conditional_write.number = 0;
    tracker->adrift = false;
    tracker->address = tracker->code->start;
    tracker->left = 0;
    tracker->flow->last_call_returns_to = tracker->flow->table = UINT64_MAX;
    tracker->flow->has_switch = tracker->flow->waiting = tracker->flow->stopped = false;
    labels_rewind(&tracker->flow->labels);
}

static void walk(struct tracker *tracker, const struct number_sink *numbers)
{
    start_pass(tracker);
    if (tracker->machine->enter)
        tracker->machine->enter(tracker);
    tracker->numbers = numbers;
    for (size_t i = 0; i < tracker->code->span_count; i++)
        walk_span(tracker, &tracker->code->spans[i]);
    /* A call at the very end is to a function that does not return. */
    const struct flow *flow = tracker->flow;
    if (!flow->stopped && !tracker->adrift && tracker->left == 0 &&
        flow->last_call_returns_to != tracker->address)
        leave_code(tracker, true);
}

/* Leaves the arrays alone: clearing them would cost more than scanning most functions. */
static void tracker_init(struct tracker *tracker, struct flow *flow, const struct machine *machine,
                         const struct code *code, const struct call_sink *sink)
{
    tracker->machine = machine;
    tracker->code = code;
    tracker->flow = flow;
    tracker->numbers = NULL;
    flow->sink = sink;
    flow->pass = FINAL;
    flow->waiting = true;
    flow->emit_from = 0;
    labels_init(&flow->labels);
}

void tracker_scan(const struct machine *machine, const struct code *code,
                  const struct call_sink *sink)
{
    struct tracker tracker;
    struct flow flow;
    tracker_init(&tracker, &flow, machine, code, sink);
    for (flow.pass = machine->skip && !code->is_stub ? SKIM : FORWARD; flow.waiting; flow.pass++)
        walk(&tracker, NULL);
}

static void keep_site(void *context, const struct call_site *site)
{
    *(struct call_site *)context = *site;
}

/* One pass will do: the pieces make up for any value that it loses or gets wrong. */
void tracker_find_numbers(const struct machine *machine, const struct code *code,
                          const struct number_sink *sink)
{
    struct tracker tracker;
    struct flow flow;
    struct call_site ignored;
    const struct call_sink calls = {&ignored, keep_site};
    tracker_init(&tracker, &flow, machine, code, &calls);
    walk(&tracker, sink);
}

bool tracker_direct_call_before(const struct machine *machine, const struct target *target,
                                const struct code_span *span, uint64_t return_address,
                                struct call_site *site)
{
    uint64_t distance = machine->call_bytes + machine->delay_slot_bytes;
    uint64_t offset = return_address - span->address;
    if (offset < distance || offset > span->size)
        return false;

    struct tracker tracker;
    struct flow flow;
    const struct code code = {.target = target};
    const struct call_sink sink = {site, keep_site};
    site->kind = CALL_INDIRECT;
    tracker_init(&tracker, &flow, machine, &code, &sink);
    start_pass(&tracker);
    start_span(&tracker, span, offset - distance);
    step(&tracker);
    return site->kind == CALL_DIRECT && site->return_address == return_address &&
           site->target != return_address;
}
