/* One step from a place in the call tree, or in the call graph, to its callees or its callers. */
#ifndef NIOS_GPROF_STEPS_H
#define NIOS_GPROF_STEPS_H

#include "nios-gprof/view/branches.h"

/* Some time, on its way through one node. The steps of one key make up a branch. */
struct step {
    uint32_t key; /* a frame of the tree, or past them a cycle */
    uint32_t node;
    double total, self, busy;
    uint64_t calls;
};

struct steps {
    struct step *items;
    size_t count, capacity;
};

struct tree_walk {
    const struct call_tree *tree;
    const struct load *load;
    bool upwards;
    /* An estimated tree spells out only the heaviest paths of the whole run, so the paths of one
       function may have to come from the graph. Nodes are then the graph's. */
    bool in_graph;
    uint32_t *first_child, *next_sibling; /* per node of the tree */
};

/* Appends the first steps. */
void tree_walk_init(struct tree_walk *walk, const struct call_tree *tree, const struct load *load,
                    enum filter filter, struct steps *steps);
void tree_walk_deinit(struct tree_walk *walk);

/* Appends the steps that follow one. */
void walk_on(const struct tree_walk *walk, const struct step *from, struct steps *steps);
/* The function of the image that a step is in, or NO_INDEX. */
uint32_t walk_function(const struct tree_walk *walk, const struct step *step);

#endif
