#include "src/source/trace/follower.h"

#include "nios-gprof/base/text.h"

#include <inttypes.h>

/* Processors that compute a handler's address space their vectors at least this far apart, unless
   each is a single jump. */
enum { VECTOR_ALIGNMENT = 32 };

static const char other_image_hint[] =
    "give the executable that was traced, and a trace of every instruction with no line lost; "
    "--force reads on, and marks the stacks that it loses <incomplete>";

void trace_fail(struct trace *trace, const char *hint, const char *format, ...)
{
    if (trace->error || trace->is_cut)
        return;
    va_list arguments;
    va_start(arguments, format);
    char *message = text_format_list(format, arguments);
    va_end(arguments);
    trace->error =
        error_create("%s:%" PRIu32 ": %s", trace->reading->stream->name, trace->line, message);
    if (hint)
        trace->error = error_with_hint(trace->error, "%s", hint);
    free(message);
}

static struct traced_instruction *instruction_of(const struct trace *trace, uint32_t index)
{
    return &trace->code.instructions.items[index];
}

static char *describe(const struct trace *trace, uint32_t instruction)
{
    uint64_t address = instruction_of(trace, instruction)->decoded.address;
    const struct image *image = trace->code.image;
    return text_format("0x%" PRIx64 " in %s",
                       (address + trace->code.load_offset) & trace->code.address_mask,
                       image_name(image, image_function_at(image, address)));
}

static bool passes_over_contradiction(struct trace *trace)
{
    trace->contradictions++;
    return trace->reading->options->force || trace->reading->options->salvage;
}

void trace_check_opcode(struct trace *trace, uint32_t instruction, unsigned offset, uint64_t value,
                        unsigned bytes)
{
    if (trace_code_agrees(&trace->code, instruction, offset, value, bytes) || trace->is_cut ||
        passes_over_contradiction(trace))
        return;
    char *place = describe(trace, instruction);
    trace_fail(trace, other_image_hint, "the trace has opcode %0*" PRIx64 " at %s, and %s has not",
               (int)(2 * bytes), value, place, trace->code.image->path);
    free(place);
}

static void contradict(struct trace *trace, uint32_t line, uint32_t from, uint32_t to)
{
    if (passes_over_contradiction(trace))
        return;
    char *origin = describe(trace, from), *target = describe(trace, to);
    trace->line = line;
    trace->is_cut = false;
    trace_fail(trace, other_image_hint,
               "the trace goes from %s to %s, which the code of %s cannot do", origin, target,
               trace->code.image->path);
    free(origin);
    free(target);
}

static void refuse_interruption(struct trace *trace, const struct interruption *interruption)
{
    contradict(trace, interruption->line, interruption->stopped.instruction, interruption->handler);
}

static bool is_undecided(const struct follower *follower)
{
    return follower->depth == 0 && !thread_is_decided(&follower->thread);
}

struct position follower_position(const struct follower *follower)
{
    return follower->step != NO_STEP ? follower->trace->steps.all.items[follower->step].to
                                     : follower->position;
}

static void place(struct follower *follower, struct position position)
{
    follower->position = position;
    follower->step = NO_STEP;
}

static void place_on_thread(struct follower *follower)
{
    follower->depth = 0;
    place(follower, follower->thread.candidates.items[0].now);
}

/* The hot loop does not keep the thread up to date. */
static void update_thread(struct follower *follower, struct position position)
{
    if (follower->thread.candidates.count == 1 && follower->thread.uncounted.count == 0)
        follower->thread.candidates.items[0].now = position;
}

static void begin_thread(struct follower *follower, struct position position)
{
    tasks_end(&follower->trace->tasks, &follower->thread);
    tasks_begin(&follower->trace->tasks, &follower->thread, position);
    place_on_thread(follower);
}

/* Counts the block if the code and the stack lead there. */
static bool go_on(struct follower *follower, uint32_t block)
{
    struct trace *trace = follower->trace;
    if (is_undecided(follower)) {
        if (!tasks_advance(&trace->tasks, &follower->thread, block))
            return false;
        place_on_thread(follower);
        return true;
    }
    uint32_t step = steps_find(&trace->steps, follower_position(follower), block);
    if (step == NO_STEP)
        return false;
    struct step *last = &trace->steps.all.items[follower->step];
    if (follower->step != NO_STEP) {
        last->followers[1] = last->followers[0];
        last->followers[0].block = block;
        last->followers[0].step = step;
    }
    trace->steps.all.items[follower->step = step].count++;
    return true;
}

static bool may_be_vector(const struct traced_instruction *first)
{
    return first->is_entry || first->is_outside || first->decoded.control == CONTROL_JUMP ||
           first->decoded.address % VECTOR_ALIGNMENT == 0;
}

static void start_handler(struct follower *follower, uint32_t next, bool is_marked)
{
    struct trace *trace = follower->trace;
    struct interruption *interruption = &follower->interruptions[follower->depth - 1];
    struct traced_instruction *first = instruction_of(trace, next);
    first->is_handler |= is_marked;
    interruption->handler = next;
    interruption->line = trace->line;
    interruption->is_in_doubt = !first->is_handler;
    place(follower, shadow_root(&trace->shadow, ACTIVATION_INTERRUPT, next));
    trace->shadow.activations.items[follower->position.activation].interrupts++;
}

static void lose_track(struct follower *follower, uint32_t next)
{
    begin_thread(follower, shadow_orphan(&follower->trace->shadow, next));
}

static void interrupt(struct follower *follower, uint32_t next, bool is_marked)
{
    struct trace *trace = follower->trace;
    struct position stopped = follower_position(follower);
    const struct traced_instruction *first = instruction_of(trace, next);
    if (!is_marked && !first->is_handler && !may_be_vector(first)) {
        contradict(trace, trace->line, stopped.instruction, next);
        lose_track(follower, next);
        return;
    }
    if (follower->depth == DEEPEST_NESTING) { /* so not all of these will return */
        for (size_t i = 0; i < DEEPEST_NESTING; i++)
            if (follower->interruptions[i].is_in_doubt)
                refuse_interruption(trace, &follower->interruptions[i]);
        follower->depth = 1;
    }
    if (follower->depth == 0) {
        update_thread(follower, stopped);
        follower->route = 0;
    }
    follower->interruptions[follower->depth++] =
        (struct interruption){.stopped = stopped, .cut_step = follower->cut_step};
    start_handler(follower, next, is_marked);
}

/* Takes back the instructions from `next` on, which a fault kept from running. */
static void cut_short(struct trace *trace, struct interruption *interruption, uint32_t next)
{
    struct step whole = trace->steps.all.items[interruption->cut_step];
    uint32_t block = trace_code_cut(&trace->code, whole.block, next, false);
    uint32_t part = block == NO_INDEX ? NO_STEP : steps_find(&trace->steps, whole.from, block);
    if (part == NO_STEP)
        return;
    trace->steps.all.items[interruption->cut_step].count--;
    trace->steps.all.items[part].count++;
    interruption->stopped = trace->steps.all.items[part].to;
}

/* A true handler returns to what it stopped, or else uses an instruction that is made for it. */
static bool settle_doubt(struct follower *follower, uint32_t next)
{
    struct trace *trace = follower->trace;
    const struct interruption *interruption = &follower->interruptions[follower->depth - 1];
    const struct traced_instruction *last =
        shadow_decider(&trace->shadow, follower_position(follower));
    struct move move;
    bool is_handler =
        !interruption->is_in_doubt || instruction_of(trace, next)->is_entry ||
        (last && (last->decoded.control == CONTROL_EXCEPTION_RETURN || last->is_outside)) ||
        shadow_move(&trace->shadow, interruption->stopped, next, &move) ||
        tasks_can_resume(&trace->tasks, next);
    instruction_of(trace, interruption->handler)->is_handler |= is_handler;
    if (!is_handler)
        refuse_interruption(trace, interruption);
    return is_handler;
}

static void resume(struct follower *follower, uint32_t next)
{
    struct trace *trace = follower->trace;
    struct interruption *innermost = &follower->interruptions[follower->depth - 1];
    if (innermost->cut_step != NO_STEP && !can_resume(&trace->shadow, innermost->stopped, next))
        cut_short(trace, innermost, next);
    if (!settle_doubt(follower, next)) {
        lose_track(follower, next);
        return;
    }
    while (--follower->depth > 0) {
        struct position stopped = follower->interruptions[follower->depth].stopped;
        if (can_resume(&trace->shadow, stopped, next) ||
            shadow_unwind(&trace->shadow, &stopped, next, UNWIND_TO_FUNCTION, 1)) {
            place(follower, stopped);
            return;
        }
    }
    update_thread(follower, follower->interruptions[0].stopped);
    tasks_resume(&trace->tasks, &follower->thread, next, follower->route);
    place_on_thread(follower);
}

/* Whether what the innermost interrupt stopped had nowhere to go but `next`. */
static bool is_awaited(struct follower *follower, uint32_t next)
{
    struct shadow *shadow = &follower->trace->shadow;
    struct position stopped = follower->interruptions[follower->depth - 1].stopped;
    struct move move;
    return shadow_move(shadow, stopped, next, &move) &&
           (!shadow_goes_anywhere(shadow, stopped) || move.is_return);
}

/* A signal handler returns to a few instructions that ask the system to go back. */
static bool is_signal_trampoline(const struct trace *trace, uint32_t instruction)
{
    const struct traced_instruction *first = instruction_of(trace, instruction);
    return first->is_outside || trace_code_is_named(&trace->code, first->function, "sa_restorer") ||
           trace_code_is_named(&trace->code, first->function, "__restore") ||
           trace_code_is_named(&trace->code, first->function, "sigreturn");
}

/* Where handlers return as functions do, the last jump of one looks like any other. */
static bool ends_handler(struct follower *follower, uint32_t next)
{
    struct trace *trace = follower->trace;
    struct position from = follower_position(follower);
    const struct traced_instruction *last = shadow_decider(&trace->shadow, from);
    const struct traced_instruction *target = instruction_of(trace, next);
    if (!last ||
        (!shadow_goes_anywhere(&trace->shadow, from) && last->decoded.control != CONTROL_TRAP))
        return false;
    if (last->decoded.control == CONTROL_EXCEPTION_RETURN)
        return !last->decoded.condition ||
               target->decoded.address != instruction_end(&last->decoded);
    if (shadow_base(&trace->shadow, from.activation)->parent != NO_INDEX)
        return false;
    if (last->is_outside || last->decoded.control == CONTROL_TRAP)
        return is_awaited(follower, next);
    if (last->decoded.control == CONTROL_RETURN)
        return (!last->decoded.condition ||
                target->decoded.address != instruction_end(&last->decoded)) &&
               (!is_signal_trampoline(trace, next) ||
                can_resume(&trace->shadow, follower->interruptions[follower->depth - 1].stopped,
                           next));
    return last->decoded.control == CONTROL_JUMP &&
           (is_awaited(follower, next) ||
            (target->is_entry &&
             (target->is_handler || trace_code_never_returns(&trace->code, target->function))));
}

/* Whether the code could go to `next`, but an exception is the better explanation. */
static bool is_handler_entry(struct follower *follower, uint32_t next, bool is_marked)
{
    struct trace *trace = follower->trace;
    struct position from = follower_position(follower);
    const struct traced_instruction *target = instruction_of(trace, next);
    bool goes_anywhere = shadow_goes_anywhere(&trace->shadow, from);
    if (!is_marked && (!target->is_handler || !goes_anywhere))
        return false;
    /* Outside the image, nothing would show where the handler ends. */
    if (target->is_outside && instruction_of(trace, from.instruction)->is_outside)
        return false;
    struct move move;
    if (!shadow_move(&trace->shadow, from, next, &move))
        return true;
    /* An emulator may serve a trap itself. */
    return goes_anywhere && !move.is_return && (is_marked || !trace->marks_exceptions) &&
           (is_marked || !target->is_outside);
}

/* The trace began within a handler, which ends here. */
static bool ends_first_handler(struct follower *follower, uint32_t next, bool is_marked)
{
    struct trace *trace = follower->trace;
    struct position from = follower_position(follower);
    const struct traced_instruction *last = shadow_decider(&trace->shadow, from);
    struct activation *base = shadow_base(&trace->shadow, from.activation);
    const struct image *image = trace->code.image;
    struct instruction call;
    if (base->kind != ACTIVATION_ORPHAN || !base->is_private || !last || is_undecided(follower) ||
        base->function == image->unknown)
        return false;
    uint32_t entry = trace_code_at(&trace->code, image->functions[base->function].address +
                                                     trace->code.load_offset);
    last = shadow_decider(&trace->shadow, from);
    bool is_return = last->decoded.control == CONTROL_RETURN &&
                     (!last->decoded.condition || instruction_of(trace, next)->decoded.address !=
                                                      instruction_end(&last->decoded));
    if (!is_marked && last->decoded.control != CONTROL_EXCEPTION_RETURN &&
        !(is_return && instruction_of(trace, entry)->is_handler &&
          !(trace_code_follows_call(&trace->code, next, &call) &&
            call.target == image->functions[base->function].address)))
        return false;
    base->kind = ACTIVATION_ORPHAN_INTERRUPT;
    base->entry = entry;
    tasks_end(&trace->tasks, &follower->thread);
    return true;
}

/* For a return or a jump through a pointer that goes where the stack does not lead. */
static void leave_stack(struct follower *follower, uint32_t next)
{
    struct trace *trace = follower->trace;
    struct position from = follower_position(follower);
    if (follower->depth == 0) {
        update_thread(follower, from);
        tasks_leave(&trace->tasks, &follower->thread, next);
        place_on_thread(follower);
    } else if (shadow_base(&trace->shadow, from.activation)->parent == NO_INDEX &&
               is_signal_trampoline(trace, next)) {
        place(follower, shadow_jump(&trace->shadow, from, next).to);
    } else if (!is_awaited(follower, next) &&
               (shadow_unwind(&trace->shadow, &from, next, UNWIND_TO_CALL, SIZE_MAX) ||
                shadow_unwind(&trace->shadow, &from, next, UNWIND_TO_FUNCTION, SIZE_MAX))) {
        place(follower, from);
    } else {
        resume(follower, next);
    }
}

static void restart(struct follower *follower, uint32_t next)
{
    struct trace *trace = follower->trace;
    const struct traced_instruction *first = instruction_of(trace, next);
    bool is_whole = trace->code.image->isa && (first->is_start || first->is_outside);
    trace->tasks.began_in_mid_run |= !is_whole;
    if (follower->has_begun && trace->cores[1] == NULL)
        tasks_end_waiting(&trace->tasks);
    follower->has_begun = true;
    begin_thread(follower, is_whole ? shadow_root(&trace->shadow, ACTIVATION_MAIN, next)
                                    : shadow_orphan(&trace->shadow, next));
}

/* Puts the follower where the block can run, and runs it. */
static bool follow(struct follower *follower, uint32_t block)
{
    struct trace *trace = follower->trace;
    uint32_t next = trace->code.blocks.items[block].first;
    bool enters = follower->takes_exception, ends = follower->ends_exception;
    follower->takes_exception = follower->ends_exception = false;
    struct position from = follower_position(follower);
    bool is_start = instruction_of(trace, next)->is_start;

    if (!follower->has_begun ||
        (is_start && from.has_run && instruction_of(trace, from.instruction)->is_outside)) {
        restart(follower, next);
        if (enters)
            interrupt(follower, next, true);
    } else if (follower->depth > 0 && (ends || ends_handler(follower, next))) {
        bool is_chained =
            enters || (instruction_of(trace, next)->is_handler && !is_awaited(follower, next) &&
                       !instruction_of(trace, next)->is_outside);
        if (is_chained && settle_doubt(follower, next))
            start_handler(follower, next, enters);
        else
            resume(follower, next);
    } else if (follower->depth == 0 && trace->tasks.began_in_mid_run &&
               ends_first_handler(follower, next, ends)) {
        if (enters || instruction_of(trace, next)->is_handler) {
            interrupt(follower, next, enters);
        } else {
            tasks_resume(&trace->tasks, &follower->thread, next, 0);
            place_on_thread(follower);
        }
    } else if (!is_start && is_handler_entry(follower, next, enters)) {
        interrupt(follower, next, enters);
    } else if (go_on(follower, block)) {
        return true;
    } else if (trace->is_cut || shadow_move(&trace->shadow, from, next, &(struct move){0})) {
        return trace->is_cut;
    } else if (is_start) {
        restart(follower, next);
    } else if (shadow_goes_anywhere(&trace->shadow, from)) {
        leave_stack(follower, next);
    } else {
        interrupt(follower, next, false);
    }
    return go_on(follower, block);
}

/* For a block whose own instructions do not lead to one another: shows where they part. */
static void run_singly(struct follower *follower, uint32_t block)
{
    struct trace *trace = follower->trace;
    struct block run = trace->code.blocks.items[block];
    for (uint32_t i = 0; i < run.count && run.count > 1 && !trace->error; i++) {
        uint32_t instruction = trace->code.members.items[run.members + i];
        follower_work_out(follower, trace_code_block(&trace->code, &instruction, 1));
    }
}

void follower_work_out(struct follower *follower, uint32_t block)
{
    if (!follow(follower, block))
        run_singly(follower, block);
    follower->cut_step = NO_STEP;
}

void follower_reach(struct follower *follower, uint64_t address)
{
    uint32_t next = trace_code_at(&follower->trace->code, address);
    follower_run_block(follower, trace_code_block(&follower->trace->code, &next, 0));
}

void follower_take_exception(struct follower *follower, bool may_be_within_block)
{
    if (may_be_within_block && follower->step != NO_STEP)
        follower->cut_step = follower->step;
    place(follower, follower_position(follower));
    follower->takes_exception = follower->trace->marks_exceptions = true;
}

void follower_end_exception(struct follower *follower)
{
    place(follower, follower_position(follower));
    follower->ends_exception = true;
}

void follower_finish(struct follower *follower)
{
    for (size_t i = 0; i < follower->depth; i++) {
        const struct interruption *interruption = &follower->interruptions[i];
        const struct traced_instruction *first =
            instruction_of(follower->trace, interruption->handler);
        /* A run may well end in a handler, but hardly in several that were never seen before. */
        if (interruption->is_in_doubt &&
            (i + 1 < follower->depth || !(first->is_entry || first->is_outside)))
            refuse_interruption(follower->trace, interruption);
    }
    tasks_end(&follower->trace->tasks, &follower->thread);
}
