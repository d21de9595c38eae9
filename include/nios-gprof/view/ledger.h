/* The figures that every export starts from: a row for each function that took part in the run and
   that the symspecs let through. Unlike the text tables, it has the profiler's own routines. */
#ifndef NIOS_GPROF_LEDGER_H
#define NIOS_GPROF_LEDGER_H

#include "nios-gprof/view/graph.h"

/* Times are in the analysis's unit. A tick is one period of the analysis's rate, so ticks are
   samples unless profiles of different rates were merged. */
struct ledger_row {
    uint64_t samples, ticks; /* whole, and rounded so that no total changes */
    double self_time;
    double total_time; /* with what it inherits from its callees: an estimate */
    uint64_t calls, self_calls;
    uint32_t function;
    uint32_t cycle; /* index into the graph's cycles, or NO_INDEX */
};

struct ledger {
    const struct image *image;
    const struct analysis *analysis;
    const struct graph *graph;

    struct ledger_row *rows; /* by falling self time, then falling calls, then address */
    uint32_t row_count;
    uint32_t *row_of; /* per function of the image; NO_INDEX if it has no row */

    uint64_t samples, ticks; /* over the rows */
    double time;
    bool filtered; /* a symspec hides some function */
    bool mixed_rates;
};

void ledger_init(struct ledger *ledger, const struct graph *graph, bool with_unused);
void ledger_deinit(struct ledger *ledger);

static inline bool ledger_has_arc(const struct ledger *ledger, const struct arc *arc)
{
    return ledger->row_of[arc->caller] != NO_INDEX && ledger->row_of[arc->callee] != NO_INDEX;
}

/* As it is printed; 0 outside a cycle. */
static inline uint32_t ledger_cycle_number(const struct ledger_row *row)
{
    return row->cycle == NO_INDEX ? 0 : row->cycle + 1;
}

/* Where a row's function is written: no file if that is unknown, line 0 if only the file is known.
 */
struct source_line ledger_source(const struct ledger *ledger, const struct ledger_row *row);
/* All the time that an arc carries to its caller. */
double ledger_arc_time(const struct ledger *ledger, const struct arc *arc);
/* The sampling error of a row's self time. */
double ledger_error(const struct ledger *ledger, const struct ledger_row *row);
/* Of the whole run, whatever the symspecs hide. */
double ledger_percent(const struct ledger *ledger, double time);

/* Per row, for formats that know a function only by its name: that name, followed by the file or
   the address if another row has it too. */
char **ledger_labels_create(const struct ledger *ledger);
void ledger_labels_destroy(char **labels, size_t count);

#endif
