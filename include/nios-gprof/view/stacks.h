/* Estimated call stacks, as a tree. A profile has none, so a function's time is shared among its
   callers by call count, as in the call graph, and a cycle is one frame above its members.

   Paths can be exponentially many, so only the heaviest are spelled out. The rest of a function's
   time is one leaf under <other paths>, below the deepest frame that all of it went through. So
   every function keeps exactly its own time, and the tree is linear in their number. */
#ifndef NIOS_GPROF_STACKS_H
#define NIOS_GPROF_STACKS_H

#include "nios-gprof/view/ledger.h"

enum {
    STACK_ROOT = 0,         /* the node above all stacks; it has no frame */
    STACK_MAX_PATHS = 8192, /* spelled out */
    STACK_MAX_DEPTH = 256,
};

struct stack_node {
    double self_time, total_time;
    uint64_t ticks; /* its part of its row's */
    uint32_t parent;
    uint32_t frame; /* a row of the ledger, or past them <other paths> and then each cycle */
};

struct stack_tree {
    ARRAY(struct stack_node) nodes; /* parents first */
    char **labels;                  /* per frame, each different */
    uint32_t frame_count;
    double elided_time; /* under <other paths> */

    /* Row r has self time in the nodes leaves[first_leaf[r] .. first_leaf[r + 1]). */
    uint32_t *leaves, *first_leaf;
};

void stack_tree_init(struct stack_tree *tree, const struct ledger *ledger);
void stack_tree_deinit(struct stack_tree *tree);

/* Lists a node's frames from itself outwards, and returns their number. */
size_t stack_tree_frames(const struct stack_tree *tree, uint32_t node,
                         uint32_t frames[STACK_MAX_DEPTH]);

#endif
