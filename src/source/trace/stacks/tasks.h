/* Tasks. No trace names them, so they are told apart by where they resume. When several wait at
   one place, all are followed until a return shows which it was, and only then is it counted. */
#ifndef NIOS_GPROF_SOURCE_TRACE_TASKS_H
#define NIOS_GPROF_SOURCE_TRACE_TASKS_H

#include "src/source/trace/stacks/steps.h"

struct candidate {
    uint32_t task;
    struct position start, now; /* before and after the thread's uncounted blocks */
};

/* A stretch of the run outside interrupts, and the tasks that it may belong to. */
struct thread {
    ARRAY(struct candidate) candidates;
    ARRAY(uint32_t) uncounted; /* blocks; none while there is one candidate */
    /* If it began where an interrupt ended: the task which that had stopped, and the route. */
    uint32_t interrupted, route;
    bool is_presumed; /* to be that task, if nothing comes to show it */
    bool has_resumed;
    struct position resumed; /* where the last interrupt seemed to come back to it */
};

/* What a route through the handlers was seen to do. */
struct route {
    uint32_t hash;
    bool stays, switches;
};

enum { ROUTES_REMEMBERED = 1024 };

struct tasks {
    struct steps *steps;
    ARRAY(struct thread) waiting; /* the latest last */
    uint32_t count;
    size_t uncounted; /* blocks, in all threads */
    bool began_in_mid_run;
    struct route routes[ROUTES_REMEMBERED];
};

static inline bool thread_is_decided(const struct thread *thread)
{
    return thread->candidates.count <= 1;
}

/* Makes an empty thread a new task's. */
void tasks_begin(struct tasks *tasks, struct thread *thread, struct position position);
/* Counts what is uncounted, and leaves the thread empty. */
void tasks_end(struct tasks *tasks, struct thread *thread);
/* The same for all that wait, which also frees all memory. */
void tasks_end_waiting(struct tasks *tasks);

/* Takes an undecided thread through a block. False, with no change, if no candidate can go there.
 */
bool tasks_advance(struct tasks *tasks, struct thread *thread, uint32_t block);

/* Whether any waiting thread would go on at `next`. */
bool tasks_can_resume(struct tasks *tasks, uint32_t next);

/* An interrupt has ended at `next`. Replaces the thread that it had stopped, which may be empty,
   with the one that goes on there. `route` is a hash of the blocks that the handlers ran. */
void tasks_resume(struct tasks *tasks, struct thread *thread, uint32_t next, uint32_t route);
/* The same for a thread that has returned or jumped to where its stack does not lead. */
void tasks_leave(struct tasks *tasks, struct thread *thread, uint32_t next);

#endif
