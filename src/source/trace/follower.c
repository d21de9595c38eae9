/* What explains the way from one block to the next. */
#include "src/source/trace/follower.h"

#include "src/source/trace/contexts.h"

/* These are copies, since the originals move as more code is reached. */
struct passage {
    struct position from;
    uint32_t next;
    struct traced_instruction last; /* that decides where `from` goes; zeroed if none has run */
    struct traced_instruction target;
    bool goes_anywhere;
    bool is_marked_entry, is_marked_end; /* of an exception, by the trace */
};

static bool is_undecided(const struct follower *follower)
{
    return follower->depth == 0 && !thread_is_decided(&follower->thread);
}

/* Counts the block if the code and the stack lead there. */
static bool go_on(struct follower *follower, uint32_t block)
{
    struct trace *trace = follower->trace;
    if (is_undecided(follower)) {
        if (!tasks_advance(&trace->tasks, &follower->thread, block))
            return false;
        context_follow_thread(follower);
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

static bool is_taken(const struct passage *passage, enum control control)
{
    const struct instruction *last = &passage->last.decoded;
    return passage->goes_anywhere && last->control == control &&
           (!last->condition || passage->target.decoded.address != instruction_end(last));
}

static bool leaves_root(const struct follower *follower, const struct passage *passage)
{
    return shadow_base(&follower->trace->shadow, passage->from.activation)->parent == NO_INDEX;
}

/* Whether what the innermost interrupt stopped had nowhere to go but there. */
static bool is_awaited(struct follower *follower, uint32_t next)
{
    struct shadow *shadow = &follower->trace->shadow;
    struct position stopped = follower->interruptions[follower->depth - 1].stopped;
    struct move move;
    return shadow_move(shadow, stopped, next, &move) &&
           (!shadow_goes_anywhere(shadow, stopped) || move.is_return);
}

/* A signal handler returns to a few instructions that ask the system to go back. */
static bool is_signal_trampoline(const struct trace *trace, const struct traced_instruction *first)
{
    return first->is_outside || trace_code_is_named(&trace->code, first->function, "sa_restorer") ||
           trace_code_is_named(&trace->code, first->function, "__restore") ||
           trace_code_is_named(&trace->code, first->function, "sigreturn");
}

/* Where handlers return as functions do, the last jump of one looks like any other. */
static bool ends_handler(struct follower *follower, const struct passage *passage)
{
    struct trace *trace = follower->trace;
    const struct traced_instruction *target = &passage->target;
    if (passage->is_marked_end || is_taken(passage, CONTROL_EXCEPTION_RETURN))
        return true;
    if (!leaves_root(follower, passage))
        return false;
    if (passage->last.is_outside || passage->last.decoded.control == CONTROL_TRAP)
        return is_awaited(follower, passage->next);
    if (is_taken(passage, CONTROL_RETURN))
        return !is_signal_trampoline(trace, target) ||
               shadow_can_resume(&trace->shadow,
                                 follower->interruptions[follower->depth - 1].stopped,
                                 passage->next);
    return is_taken(passage, CONTROL_JUMP) &&
           (is_awaited(follower, passage->next) ||
            (target->is_entry &&
             (target->is_handler || trace_code_never_returns(&trace->code, target->function))));
}

/* If an orphan ends as a handler does, that is what it was. */
static bool ends_orphan_handler(struct follower *follower, const struct passage *passage)
{
    struct trace *trace = follower->trace;
    const struct image *image = trace->code.image;
    if (!passage->goes_anywhere || is_undecided(follower))
        return false;
    struct activation *base = shadow_base(&trace->shadow, passage->from.activation);
    if (base->kind != ACTIVATION_ORPHAN || !base->is_private || base->function == image->unknown)
        return false;
    uint64_t address = image->functions[base->function].address;
    uint32_t entry = trace_code_at(&trace->code, address + trace->code.load_offset);
    struct instruction call;
    bool was_called = trace_code_follows_call(&trace->code, passage->next, &call);
    bool returns =
        is_taken(passage, CONTROL_RETURN) ||
        (is_taken(passage, CONTROL_JUMP) && passage->target.function != passage->last.function);
    if (!passage->is_marked_end && !is_taken(passage, CONTROL_EXCEPTION_RETURN) &&
        !(returns && trace_instruction(trace, entry)->is_handler &&
          !(was_called && call.target == address)))
        return false;
    base->kind = ACTIVATION_ORPHAN_INTERRUPT;
    base->entry = entry;
    tasks_end(&trace->tasks, &follower->thread);
    return true;
}

/* Whether an exception is the best explanation, even if the code could have gone there. */
static bool enters_handler(struct follower *follower, const struct passage *passage)
{
    struct trace *trace = follower->trace;
    const struct traced_instruction *target = &passage->target;
    if (target->is_start ||
        (!passage->is_marked_entry && !(target->is_handler && passage->goes_anywhere)))
        return false;
    /* Outside the image, nothing would show where the handler ends. */
    if (target->is_outside && trace_instruction(trace, passage->from.instruction)->is_outside)
        return false;
    struct move move;
    if (!shadow_move(&trace->shadow, passage->from, passage->next, &move))
        return true;
    /* An emulator may serve a trap itself, and then the code simply goes on. */
    return passage->goes_anywhere && !move.is_return &&
           (passage->is_marked_entry || !(trace->marks_exceptions || target->is_outside));
}

/* False if the passage begins and ends no exception. */
static bool pass_exception(struct follower *follower, const struct passage *passage)
{
    bool enters = passage->is_marked_entry;
    bool may_enter = passage->target.is_handler && !passage->target.is_outside;
    if (follower->depth > 0 && ends_handler(follower, passage)) {
        if (enters || (may_enter && !is_awaited(follower, passage->next)))
            context_chain(follower, passage->next, enters);
        else
            context_resume(follower, passage->next);
    } else if (follower->depth == 0 && ends_orphan_handler(follower, passage)) {
        if (enters || may_enter)
            context_interrupt(follower, passage->next, enters);
        else
            context_resume(follower, passage->next);
    } else if (enters_handler(follower, passage)) {
        context_interrupt(follower, passage->next, enters);
    } else {
        return false;
    }
    return true;
}

/* For a passage that the code and the stack do not explain. */
static void pass_irregularly(struct follower *follower, const struct passage *passage)
{
    struct shadow *shadow = &follower->trace->shadow;
    struct position position = passage->from;
    uint32_t next = passage->next;
    if (passage->target.is_start)
        context_restart(follower, next);
    else if (!passage->goes_anywhere ||
             (passage->target.is_outside && is_taken(passage, CONTROL_RETURN) &&
              !leaves_root(follower, passage)))
        context_interrupt(follower, next, false);
    else if (follower->depth == 0)
        context_leave_stack(follower, next);
    else if (leaves_root(follower, passage) &&
             is_signal_trampoline(follower->trace, &passage->target))
        follower_place(follower, shadow_jump(shadow, position, next).to);
    else if (!is_awaited(follower, next) &&
             (shadow_unwind(shadow, &position, next, UNWIND_TO_CALL, SIZE_MAX) ||
              shadow_unwind(shadow, &position, next, UNWIND_TO_FUNCTION, SIZE_MAX)))
        follower_place(follower, position);
    else
        context_resume(follower, next);
}

/* False if the block's own instructions do not lead to one another. */
static bool follow(struct follower *follower, uint32_t block)
{
    struct trace *trace = follower->trace;
    uint32_t next = trace->code.blocks.items[block].first;
    if (!follower->has_begun) {
        context_restart(follower, next);
        if (follower->takes_exception)
            context_interrupt(follower, next, true);
        follower->takes_exception = follower->ends_exception = false;
    }
    struct position from = follower_position(follower);
    const struct traced_instruction *last = shadow_decider(&trace->shadow, from);
    struct passage passage = {
        .from = from,
        .next = next,

        .target = *trace_instruction(trace, next),
        .goes_anywhere = shadow_goes_anywhere(&trace->shadow, from),
        .is_marked_entry = follower->takes_exception,
        .is_marked_end = follower->ends_exception,
    };
    if (last)
        passage.last = *last;
    follower->takes_exception = follower->ends_exception = false;

    if (passage.target.is_start && passage.last.is_outside) { /* a boot ROM or a loader */
        context_restart(follower, next);
    } else if (!pass_exception(follower, &passage)) {
        if (go_on(follower, block) || trace->is_cut)
            return true;
        if (shadow_move(&trace->shadow, from, next, &(struct move){0}))
            return false;
        pass_irregularly(follower, &passage);
    }
    return go_on(follower, block);
}

void follower_work_out(struct follower *follower, uint32_t block)
{
    struct trace_code *code = &follower->trace->code;
    struct block run = code->blocks.items[block];
    if (!follow(follower, block)) {
        /* One at a time, they show where they part. */
        for (uint32_t i = 0; i < run.count; i++) {
            uint32_t instruction = code->members.items[run.members + i];
            follow(follower, trace_code_block(code, &instruction, 1));
        }
    }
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
    follower_place(follower, follower_position(follower));
    follower->takes_exception = follower->trace->marks_exceptions = true;
}

void follower_end_exception(struct follower *follower)
{
    follower_place(follower, follower_position(follower));
    follower->ends_exception = true;
}
