/* Call stacks by address, for every source: the measured ones, or else estimates.

   Estimates are unfolded from the call graph, where a cycle is one frame above its members. Paths
   can be exponentially many, so only the heaviest are spelled out. The rest of a function's time is
   one node under <other paths>, below the deepest frame that all of it went through. So every
   function keeps exactly its own time, and the nodes are linear in their number. */
#ifndef NIOS_GPROF_STACKS_H
#define NIOS_GPROF_STACKS_H

#include "nios-gprof/program/inlines.h"
#include "nios-gprof/view/function_table.h"

/* What tells one frame from another. */
enum grouping { BY_FUNCTION, BY_INLINE, BY_LINE, BY_FILE, BY_TASK };

static inline bool grouping_needs_addresses(enum grouping grouping)
{
    return grouping != BY_FUNCTION && grouping != BY_TASK;
}

/* In place of a node's function, which may also be the graph node of a cycle. */
#define OTHER_PATHS (NO_INDEX - 1)

/* Functions that have no row in the table are left out, so their callees hang from their callers.
   There are leaves if the grouping needs addresses, which the costs must then have kept. */
void stacks_init(struct stacks *stacks, const struct function_table *table, enum grouping grouping);
void stacks_deinit(struct stacks *stacks);

/* Like image_frames_at, for a site or a leaf in `function`. Where it has no line, or is NO_ADDRESS,
   there is one frame, with the function's file and line 0. */
void stack_frames_at(const struct image *image, uint32_t function, uint64_t address,
                     struct source_frames *frames);

/* Equal for the places in one function that the grouping does not tell apart. */
uint64_t frames_key(const struct source_frames *frames, enum grouping grouping);

/* The label of a node that stands for a context, a cycle or other paths, to be freed. */
char *stack_node_label(const struct graph *graph, const struct stack_node *node);

#endif
