/* The functions that took part in the run and that the symspecs let through, hottest first. */
#ifndef NIOS_GPROF_FUNCTION_TABLE_H
#define NIOS_GPROF_FUNCTION_TABLE_H

#include "nios-gprof/view/graph.h"

struct function_row {
    const struct graph_node *node;
    uint64_t samples, ticks; /* its self time in whole numbers, rounded so that no sum changes */
    uint32_t function;
};

struct function_table {
    const struct image *image;
    const struct costs *costs;
    const struct graph *graph;

    struct function_row *rows; /* by falling self time, then falling calls, then address */
    uint32_t row_count;
    uint32_t *row_of; /* per function of the image; NO_INDEX if it has no row */

    uint64_t samples, ticks; /* over the rows */
    bool filtered;           /* a symspec hides some function, or some of its time */
};

enum table_scope {
    WITH_UNUSED = 1 << 0,      /* -z: every function that has code */
    WITHOUT_OVERHEAD = 1 << 1, /* so that the rows add up to the graph's total */
};

void function_table_init(struct function_table *table, const struct graph *graph, unsigned scope);
void function_table_deinit(struct function_table *table);

static inline bool function_table_has_arc(const struct function_table *table, const struct arc *arc)
{
    return table->row_of[arc->caller] != NO_INDEX && table->row_of[arc->callee] != NO_INDEX;
}

/* As it is printed; 0 outside a cycle. */
static inline uint32_t row_cycle_number(const struct function_row *row)
{
    return row->node->cycle == NO_INDEX ? 0 : row->node->cycle + 1;
}

/* Where a row's function is written: no file if that is unknown, line 0 if only the file is known.
 */
struct source_line row_source(const struct function_table *table, const struct function_row *row);

struct time_part {
    double ticks;
    uint32_t function;
};

/* Divides each row's samples, or its ticks times `scale` if that is not 0, into whole numbers for
   the parts of its self time. The result is per part, and to be freed. */
uint64_t *row_amounts_by_part(const struct function_table *table, const struct time_part *parts,
                              size_t count, double scale);

/* Per row, for formats that know a function only by its name: that name, followed by the file or
   the address if another row has it too. */
char **row_labels_create(const struct function_table *table);
void row_labels_destroy(char **labels, size_t count);

#endif
