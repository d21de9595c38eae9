#include "src/source/trace/contexts.h"

/* Processors that compute a handler's address space their vectors at least this far apart, unless
   each is a single jump. */
enum { VECTOR_ALIGNMENT = 32 };

void context_follow_thread(struct follower *follower)
{
    follower->depth = 0;
    follower_place(follower, follower->thread.candidates.items[0].now);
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
    context_follow_thread(follower);
}

static void lose_track(struct follower *follower, uint32_t next)
{
    begin_thread(follower, shadow_orphan(&follower->trace->shadow, next));
}

void context_restart(struct follower *follower, uint32_t next)
{
    struct trace *trace = follower->trace;
    const struct traced_instruction *first = trace_instruction(trace, next);
    bool is_whole = trace->code.image->isa && (first->is_start || first->is_outside);
    trace->tasks.began_in_mid_run |= !is_whole;
    if (follower->has_begun && !trace->cores[1])
        tasks_end_waiting(&trace->tasks);
    follower->has_begun = true;
    if (is_whole)
        begin_thread(follower, shadow_root(&trace->shadow, ACTIVATION_MAIN, next));
    else
        lose_track(follower, next);
}

static void refuse(struct trace *trace, const struct interruption *interruption)
{
    trace_contradict(trace, interruption->line, interruption->stopped.instruction,
                     interruption->handler);
}

static void start_handler(struct follower *follower, uint32_t next, bool is_marked)
{
    struct trace *trace = follower->trace;
    struct interruption *interruption = &follower->interruptions[follower->depth - 1];
    if (is_marked)
        trace_code_learn_handler(&trace->code, next);
    interruption->handler = next;
    interruption->line = trace->line;
    interruption->is_in_doubt = !trace_instruction(trace, next)->is_handler;
    follower_place(follower, shadow_root(&trace->shadow, ACTIVATION_INTERRUPT, next));
    trace->shadow.activations.items[follower->position.activation].interrupts++;
}

static bool may_be_vector(const struct traced_instruction *first)
{
    return first->is_handler || first->is_entry || first->is_outside ||
           first->decoded.control == CONTROL_JUMP || first->decoded.address % VECTOR_ALIGNMENT == 0;
}

void context_interrupt(struct follower *follower, uint32_t next, bool is_marked)
{
    struct trace *trace = follower->trace;
    struct position stopped = follower_position(follower);
    if (!is_marked && !may_be_vector(trace_instruction(trace, next))) {
        /* An earlier jump that was in doubt is the likelier fault. */
        if (follower->depth > 0 && follower->interruptions[0].is_in_doubt)
            refuse(trace, &follower->interruptions[0]);
        trace_contradict(trace, trace->line, stopped.instruction, next);
        lose_track(follower, next);
        return;
    }
    if (follower->depth == DEEPEST_NESTING) { /* so not all of these will return */
        for (size_t i = 0; i < DEEPEST_NESTING; i++)
            if (follower->interruptions[i].is_in_doubt)
                refuse(trace, &follower->interruptions[i]);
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

/* A true handler returns to what it stopped or to a task, or else uses an instruction that is made
   for the purpose. */
static bool settle_doubt(struct follower *follower, uint32_t next)
{
    struct trace *trace = follower->trace;
    const struct interruption *interruption = &follower->interruptions[follower->depth - 1];
    if (!interruption->is_in_doubt)
        return true;
    const struct traced_instruction *last =
        shadow_decider(&trace->shadow, follower_position(follower));
    if ((last && (last->decoded.control == CONTROL_EXCEPTION_RETURN || last->is_outside)) ||
        trace_instruction(trace, next)->is_entry ||
        shadow_move(&trace->shadow, interruption->stopped, next, &(struct move){0}) ||
        tasks_can_resume(&trace->tasks, next)) {
        trace_code_learn_handler(&trace->code, interruption->handler);
        return true;
    }
    refuse(trace, interruption);
    lose_track(follower, next);
    return false;
}

void context_chain(struct follower *follower, uint32_t next, bool is_marked)
{
    if (settle_doubt(follower, next))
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

void context_resume(struct follower *follower, uint32_t next)
{
    struct trace *trace = follower->trace;
    if (follower->depth > 0) {
        struct interruption *innermost = &follower->interruptions[follower->depth - 1];
        if (innermost->cut_step != NO_STEP &&
            !shadow_can_resume(&trace->shadow, innermost->stopped, next))
            cut_short(trace, innermost, next);
        if (!settle_doubt(follower, next))
            return;
        update_thread(follower, follower->interruptions[0].stopped);
    }
    for (; follower->depth > 1; follower->depth--) {
        struct position stopped = follower->interruptions[follower->depth - 1].stopped;
        if (shadow_can_resume(&trace->shadow, stopped, next) ||
            shadow_unwind(&trace->shadow, &stopped, next, UNWIND_TO_FUNCTION, 1)) {
            follower->depth--;
            follower_place(follower, stopped);
            return;
        }
    }
    tasks_resume(&trace->tasks, &follower->thread, next, follower->route);
    context_follow_thread(follower);
}

void context_leave_stack(struct follower *follower, uint32_t next)
{
    update_thread(follower, follower_position(follower));
    tasks_leave(&follower->trace->tasks, &follower->thread, next);
    context_follow_thread(follower);
}

void context_finish(struct follower *follower)
{
    for (size_t i = 0; i < follower->depth; i++) {
        const struct interruption *interruption = &follower->interruptions[i];
        const struct traced_instruction *first =
            trace_instruction(follower->trace, interruption->handler);
        /* A run may well end in a handler, but hardly in several that were never seen before. */
        if (interruption->is_in_doubt &&
            (i + 1 < follower->depth || !(first->is_entry || first->is_outside)))
            refuse(follower->trace, interruption);
    }
    tasks_end(&follower->trace->tasks, &follower->thread);
}
