/* The stacks of stacks.h as one tree of frames, with the self and total time of each frame. */
#ifndef NIOS_GPROF_CALL_TREE_H
#define NIOS_GPROF_CALL_TREE_H

#include "nios-gprof/view/stacks.h"

enum frame_kind {
    FRAME_FUNCTION, /* <incomplete>, <sleep> and <unknown> are functions too */
    FRAME_INLINED,  /* one that also has a row in the table is that function */
    FRAME_LINE,     /* of one function or inlined function; line 0 is its code without lines */
    FRAME_FILE,     /* NULL for all the code without one */
    FRAME_CONTEXT,
    FRAME_CYCLE,
    FRAME_OTHER_PATHS,
};

struct frame {
    enum frame_kind kind;
    uint32_t function; /* for a function, and a line that was not inlined; else NO_INDEX */
    const struct inlined_function *inlined;
    const struct source_file *file; /* of a line or a file */
    uint32_t line;
    uint32_t number; /* the index of a context or a cycle */
    char *label;     /* of a context, a cycle and <other paths> */

    /* In ticks. A total counts a stack once, however often the frame recurs in it. A function's is
       the call graph's and that of its inlined copies; any other lacks what <other paths> hides. */
    double self, total;
    double idle;    /* the part of `self` that is no work */
    double samples; /* behind `self` */
    bool split;     /* some of `self` is from a bin that holds other lines or functions too */
};

enum { TREE_ROOT = 0 }; /* above all stacks; it has no frame and no parent */

struct tree_node {
    double self, total;
    double idle;    /* the part of `self` that is no work */
    uint64_t calls; /* if the source counted them by stack */
    uint32_t parent, frame, context;
    uint32_t function; /* that holds the code, or NO_INDEX; by file, one of them */
};

struct call_tree {
    const struct function_table *table;
    /* Parents first. A context has a node if there are several, or by task; <interrupt> has none
       unless arcs name it. Nodes of one parent have different frames, and all have time. */
    ARRAY(struct tree_node) nodes;
    /* First one for each row of the table, used or not, then the others as they were met. */
    ARRAY(struct frame) frames;
    double elided_ticks; /* under <other paths> */
};

/* The tree borrows the table. By inline, a function's self time leaves out what was inlined. */
void call_tree_init(struct call_tree *tree, const struct function_table *table,
                    enum grouping grouping);
void call_tree_deinit(struct call_tree *tree);

static inline bool node_is_inlined(const struct call_tree *tree, const struct tree_node *node)
{
    const struct frame *frame = &tree->frames.items[node->frame];
    return frame->inlined || (frame->kind == FRAME_FUNCTION && frame->function != node->function);
}

/* Its label, its file's path, or the name of its function or inlined function. */
const char *frame_name(const struct call_tree *tree, const struct frame *frame);

#endif
