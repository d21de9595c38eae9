#include "src/source/trace/stacks/tasks.h"

/* These keep memory, and the time of one switch, from following the length of the trace. */
enum { MOST_WAITING = 1024, MOST_UNCOUNTED = 1 << 22, DEEPEST_SEARCH = 64 };

static void count_blocks(struct tasks *tasks, struct thread *thread, struct position position)
{
    struct steps *steps = tasks->steps;
    for (size_t i = 0; i < thread->uncounted.count; i++) {
        uint32_t block = thread->uncounted.items[i], step = steps_find(steps, position, block);
        if (step == NO_STEP) { /* an orphan has returned */
            uint32_t first = steps->shadow->code->blocks.items[block].first;
            step = steps_find(steps, shadow_root(steps->shadow, ACTIVATION_ORPHAN, first), block);
        }
        steps->all.items[step].count += step != NO_STEP;
        position = step != NO_STEP ? steps->all.items[step].to : position;
    }
    tasks->uncounted -= thread->uncounted.count;
    free(thread->uncounted.items);
    thread->uncounted = (__typeof__(thread->uncounted)){0};
    for (size_t i = 0; i < thread->candidates.count; i++)
        thread->candidates.items[i].start = thread->candidates.items[i].now;
    thread->interrupted = NO_INDEX;
    thread->is_presumed = false;
}

static const struct candidate *candidate_of(const struct thread *thread, uint32_t task)
{
    for (size_t i = 0; i < thread->candidates.count; i++)
        if (thread->candidates.items[i].task == task)
            return &thread->candidates.items[i];
    return NULL;
}

/* Counts the blocks for the likely task if there is one, and else for none. */
static void stop_looking(struct tasks *tasks, struct thread *thread)
{
    if (thread->uncounted.count == 0 || thread->candidates.count == 0)
        return;
    const struct candidate *likely = thread_is_decided(thread) ? thread->candidates.items
                                     : thread->is_presumed
                                         ? candidate_of(thread, thread->interrupted)
                                         : NULL;
    struct position start = (likely ? likely : thread->candidates.items)->start;
    if (!likely)
        start.activation =
            shadow_root(tasks->steps->shadow, ACTIVATION_ORPHAN, start.instruction).activation;
    count_blocks(tasks, thread, start);
}

void tasks_begin(struct tasks *tasks, struct thread *thread, struct position position)
{
    *thread = (struct thread){.interrupted = NO_INDEX};
    *ARRAY_PUSH(&thread->candidates) = (struct candidate){tasks->count++, position, position};
}

void tasks_end(struct tasks *tasks, struct thread *thread)
{
    stop_looking(tasks, thread);
    free(thread->candidates.items);
    *thread = (struct thread){.interrupted = NO_INDEX};
}

void tasks_end_waiting(struct tasks *tasks)
{
    for (size_t i = 0; i < tasks->waiting.count; i++)
        tasks_end(tasks, &tasks->waiting.items[i]);
    free(tasks->waiting.items);
    tasks->waiting = (__typeof__(tasks->waiting)){0};
}

static void drop_empty_threads(struct tasks *tasks)
{
    size_t kept = 0;
    for (size_t i = 0; i < tasks->waiting.count; i++) {
        if (tasks->waiting.items[i].candidates.count > 0)
            tasks->waiting.items[kept++] = tasks->waiting.items[i];
        else
            tasks_end(tasks, &tasks->waiting.items[i]);
    }
    tasks->waiting.count = kept;
}

static void drop_candidate(struct tasks *tasks, struct thread *thread, size_t index)
{
    if (thread->candidates.count == 1)
        stop_looking(tasks, thread);
    thread->candidates.items[index] = thread->candidates.items[--thread->candidates.count];
}

static struct route *route_of(struct tasks *tasks, uint32_t hash)
{
    struct route *route = &tasks->routes[hash_pair(hash, 0) % ROUTES_REMEMBERED];
    if (route->hash != hash)
        *route = (struct route){.hash = hash};
    return route;
}

/* The task is known to be here, and so it is nowhere else. */
static void decide(struct tasks *tasks, struct thread *thread, struct candidate winner)
{
    thread->candidates.items[0] = winner;
    thread->candidates.count = 1;
    count_blocks(tasks, thread, winner.start);
    for (size_t i = 0; i < tasks->waiting.count; i++) {
        struct thread *other = &tasks->waiting.items[i];
        for (size_t k = other->candidates.count; k-- > 0;)
            if (other->candidates.items[k].task == winner.task)
                drop_candidate(tasks, other, k);
    }
    drop_empty_threads(tasks);
}

/* Tasks that have one entry function and one stack need not be told apart. */
static void decide_if_clear(struct tasks *tasks, struct thread *thread)
{
    const struct candidate *candidates = thread->candidates.items;
    for (size_t i = 1; i < thread->candidates.count; i++)
        if (!position_equals(candidates[i].now, candidates[0].now))
            return;
    const struct candidate *same = candidate_of(thread, thread->interrupted);
    if (thread->interrupted != NO_INDEX && (!same || thread_is_decided(thread))) {
        struct route *route = route_of(tasks, thread->route);
        *(same ? &route->stays : &route->switches) = true;
    }
    if (!same && tasks->count > 1 && thread->interrupted != NO_INDEX)
        shadow_detach_task(tasks->steps->shadow, candidates[0].now.activation, NO_INDEX,
                           &(struct position){0});
    decide(tasks, thread, same ? *same : candidates[0]);
}

bool tasks_advance(struct tasks *tasks, struct thread *thread, uint32_t block)
{
    size_t kept = 0;
    for (size_t i = 0; i < thread->candidates.count; i++) {
        struct candidate candidate = thread->candidates.items[i];
        uint32_t step = steps_find(tasks->steps, candidate.now, block);
        candidate.now = tasks->steps->all.items[step].to;
        if (step != NO_STEP)
            thread->candidates.items[kept++] = candidate;
    }
    if (kept == 0)
        return false;
    thread->candidates.count = kept;
    *ARRAY_PUSH(&thread->uncounted) = block;
    tasks->uncounted++;
    decide_if_clear(tasks, thread);
    if (tasks->uncounted >= MOST_UNCOUNTED) {
        stop_looking(tasks, thread);
        for (size_t i = 0; i < tasks->waiting.count; i++)
            stop_looking(tasks, &tasks->waiting.items[i]);
    }
    return true;
}

static bool thread_can_resume(struct tasks *tasks, const struct thread *thread, uint32_t next)
{
    for (size_t i = 0; i < thread->candidates.count; i++)
        if (shadow_can_resume(tasks->steps->shadow, thread->candidates.items[i].now, next))
            return true;
    return false;
}

bool tasks_can_resume(struct tasks *tasks, uint32_t next)
{
    for (size_t i = 0; i < tasks->waiting.count; i++)
        if (thread_can_resume(tasks, &tasks->waiting.items[i], next))
            return true;
    return false;
}

static void park(struct tasks *tasks, struct thread *thread)
{
    const struct candidate *likely =
        thread->is_presumed ? candidate_of(thread, thread->interrupted) : NULL;
    if (likely)
        decide(tasks, thread, *likely);
    *ARRAY_PUSH(&tasks->waiting) = *thread;
    if (tasks->waiting.count > MOST_WAITING)
        tasks_end(tasks, &tasks->waiting.items[0]);
    *thread = (struct thread){.interrupted = NO_INDEX};
    drop_empty_threads(tasks);
}

enum search { SEARCH_RESUMING, SEARCH_CALLS, SEARCH_FUNCTIONS };

static bool leads_to(struct shadow *shadow, struct position *position, uint32_t next,
                     enum search search, size_t depth)
{
    if (search == SEARCH_RESUMING)
        return shadow_can_resume(shadow, *position, next);
    return shadow_unwind(shadow, position, next,
                         search == SEARCH_CALLS ? UNWIND_TO_CALL : UNWIND_TO_FUNCTION, depth);
}

static bool has_candidate(const struct thread *thread, struct candidate wanted)
{
    for (size_t i = 0; i < thread->candidates.count; i++)
        if (thread->candidates.items[i].task == wanted.task &&
            position_equals(thread->candidates.items[i].now, wanted.now))
            return true;
    return false;
}

/* Gives the empty `thread` every waiting task that can go on at `next`. They keep their places
   among the waiting until it is decided. */
static bool gather(struct tasks *tasks, struct thread *thread, uint32_t next, enum search search)
{
    for (size_t i = 0; i < tasks->waiting.count; i++) {
        struct thread *other = &tasks->waiting.items[i];
        for (size_t k = other->candidates.count; k-- > 0;) {
            struct candidate candidate = other->candidates.items[k];
            if (!leads_to(tasks->steps->shadow, &candidate.now, next, search, DEEPEST_SEARCH))
                continue;
            stop_looking(tasks, other);
            candidate.start = candidate.now;
            if (has_candidate(thread, candidate))
                drop_candidate(tasks, other, k);
            else
                *ARRAY_PUSH(&thread->candidates) = candidate;
        }
    }
    drop_empty_threads(tasks);
    return thread->candidates.count > 0;
}

/* If only one thread waits at `next`, it goes on as it was. */
static bool wake(struct tasks *tasks, struct thread *thread, uint32_t next)
{
    struct thread *only = NULL;
    for (size_t i = 0; i < tasks->waiting.count; i++) {
        if (!thread_can_resume(tasks, &tasks->waiting.items[i], next))
            continue;
        if (only)
            return gather(tasks, thread, next, SEARCH_RESUMING);
        only = &tasks->waiting.items[i];
    }
    if (!only)
        return false;
    *thread = *only;
    *only = (struct thread){0};
    drop_empty_threads(tasks);
    return true;
}

/* Drops activations from the thread's own stack, if that gets it to `next`. */
static bool unwind(struct tasks *tasks, struct thread *thread, uint32_t next, enum search search)
{
    size_t kept = 0;
    for (size_t i = 0; i < thread->candidates.count; i++) {
        struct candidate candidate = thread->candidates.items[i];
        if (!leads_to(tasks->steps->shadow, &candidate.now, next, search, SIZE_MAX))
            continue;
        stop_looking(tasks, thread);
        candidate.start = candidate.now;
        thread->candidates.items[kept++] = candidate;
    }
    thread->candidates.count = kept ? kept : thread->candidates.count;
    return kept > 0;
}

static void park_at(struct tasks *tasks, uint32_t task, struct position position)
{
    struct thread left = {.interrupted = NO_INDEX};
    *ARRAY_PUSH(&left.candidates) = (struct candidate){task, position, position};
    park(tasks, &left);
}

/* A return to a call that is still on the stack, past functions that never return, is a switch from
   tasks that were started above it. */
static void park_tasks_above(struct tasks *tasks, struct candidate *running, uint32_t next)
{
    struct shadow *shadow = tasks->steps->shadow;
    struct position resumed = running->now, starter;
    if (!shadow_unwind(shadow, &resumed, next, UNWIND_TO_CALL, DEEPEST_SEARCH) ||
        shadow->activations.items[resumed.activation].landing ==
            shadow->code->instructions.items[next].decoded.address)
        return;
    for (; shadow_detach_task(shadow, running->now.activation, resumed.activation, &starter);
         running->now = starter)
        park_at(tasks, tasks->count++, running->now);
}

/* From the best evidence to the weakest. */
static void find_thread(struct tasks *tasks, struct thread *thread, uint32_t next)
{
    struct shadow *shadow = tasks->steps->shadow;
    struct thread found = {.interrupted = NO_INDEX};
    struct instruction call;
    bool is_entry = shadow->code->instructions.items[next].is_entry;
    /* Tasks and calls of setjmp that were never seen may be in the same functions as others. */
    bool knows_tasks =
        !tasks->began_in_mid_run || (trace_code_follows_call(shadow->code, next, &call) &&
                                     !trace_code_is_setjmp(shadow->code, call.target));
    if (tasks_can_resume(tasks, next) || thread_can_resume(tasks, thread, next)) {
        park(tasks, thread);
        if (!wake(tasks, thread, next)) /* it had to make room */
            tasks_begin(tasks, thread, shadow_orphan(shadow, next));
        return;
    }
    if (is_entry) {
        tasks_begin(tasks, &found, shadow_root(shadow, ACTIVATION_TASK, next));
    } else if (unwind(tasks, thread, next, SEARCH_CALLS)) {
        return;
    } else if (!gather(tasks, &found, next, SEARCH_CALLS)) {
        if (knows_tasks && unwind(tasks, thread, next, SEARCH_FUNCTIONS))
            return;
        if (!knows_tasks || !gather(tasks, &found, next, SEARCH_FUNCTIONS))
            tasks_begin(tasks, &found, shadow_orphan(shadow, next));
    }
    park(tasks, thread);
    *thread = found;
}

void tasks_resume(struct tasks *tasks, struct thread *thread, uint32_t next, uint32_t route)
{
    const struct route *known = route_of(tasks, route);
    bool stays = known->stays && !known->switches;
    bool has_rival = tasks_can_resume(tasks, next);
    uint32_t interrupted = thread->candidates.count == 1 ? thread->candidates.items[0].task
                           : thread->is_presumed         ? thread->interrupted
                                                         : NO_INDEX;
    if (thread_can_resume(tasks, thread, next) &&
        (!has_rival || (stays && !thread_is_decided(thread)))) {
        route_of(tasks, route)->stays |= !has_rival;
        thread->resumed = thread->candidates.items[0].now;
        thread->has_resumed = thread_is_decided(thread);
        return;
    }
    bool was_empty = thread->candidates.count == 0;
    find_thread(tasks, thread, next);
    tasks->steps->shadow->has_tasks |= !was_empty && !candidate_of(thread, interrupted);
    if (thread->uncounted.count == 0) {
        thread->interrupted = interrupted;
        thread->route = route;
        thread->is_presumed = stays;
    }
    decide_if_clear(tasks, thread);
}

/* What a thread of one known task shows by going to `next`. True if that settles where it is. */
static bool learn_from_leaving(struct tasks *tasks, struct thread *thread, uint32_t next)
{
    struct shadow *shadow = tasks->steps->shadow;
    struct candidate *running = thread->candidates.items;
    bool is_awaited = tasks_can_resume(tasks, next);
    if (!is_awaited && shadow_return_from_orphan(shadow, &running->now, next))
        return true;
    shadow->has_tasks |= is_awaited && tasks->began_in_mid_run;
    if (is_awaited && shadow_base(shadow, running->now.activation)->kind == ACTIVATION_ORPHAN)
        tasks_end(tasks, thread); /* it was that task all along */
    else if (thread->has_resumed && tasks->began_in_mid_run)
        park_at(tasks, running->task, thread->resumed); /* an unseen task may have resumed there */
    else if (!is_awaited)
        park_tasks_above(tasks, running, next);
    thread->has_resumed = false;
    return false;
}

void tasks_leave(struct tasks *tasks, struct thread *thread, uint32_t next)
{
    if (thread->candidates.count == 1 && learn_from_leaving(tasks, thread, next))
        return;
    find_thread(tasks, thread, next);
    decide_if_clear(tasks, thread);
}
