/* Moves a follower from one context to another. Each function leaves it where `next` can run. */
#ifndef NIOS_GPROF_SOURCE_TRACE_CONTEXTS_H
#define NIOS_GPROF_SOURCE_TRACE_CONTEXTS_H

#include "src/source/trace/state.h"

/* The trace begins, or the program does again. */
void context_restart(struct follower *follower, uint32_t next);
/* `is_marked` if the trace says so, and does not leave it to be inferred. */
void context_interrupt(struct follower *follower, uint32_t next, bool is_marked);
/* One handler ends and another begins, with nothing in between. */
void context_chain(struct follower *follower, uint32_t next, bool is_marked);
/* The innermost interrupt ends. */
void context_resume(struct follower *follower, uint32_t next);
/* Outside interrupts, a return or a jump goes where the stack does not lead. */
void context_leave_stack(struct follower *follower, uint32_t next);

/* Goes to where the thread is, outside all interrupts. */
void context_follow_thread(struct follower *follower);
/* Counts what is left, and refuses a jump that is still in doubt. */
void context_finish(struct follower *follower);

#endif
