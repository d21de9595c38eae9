/* The lines above and below an entry of the call graph, in the order in which they are printed. */
#ifndef NIOS_GPROF_RELATIVES_H
#define NIOS_GPROF_RELATIVES_H

#include "src/report/gprof/listing.h"

/* Keys for the arcs that carry no time, below that of any time. */
enum { SELF_CALL, WITHIN_CYCLE, CARRIES_TIME };

struct relative {
    uint64_t key, count;
    uint32_t function;
    uint32_t calling_line; /* with -l, a caller's index into `calling_lines`; otherwise NO_INDEX */
};

struct calling_line {
    uint64_t line_key, count;
    struct place place;
};

struct callee_site {
    uint32_t callee, site;
};

/* The list is that of the latest call to relatives_above or relatives_below. */
struct relatives {
    const struct listing *listing;
    const struct graph *graph;
    ARRAY(struct relative) list;

    ARRAY(struct calling_line) calling_lines;
    ARRAY(struct callee_site) sites; /* with -l, by callee and then address */
    uint32_t *first_site;            /* per function */
};

void relatives_init(struct relatives *relatives, const struct listing *listing);
void relatives_deinit(struct relatives *relatives);

/* Callers, the dearest last. */
void relatives_above(struct relatives *relatives, uint32_t function);
/* Callees or a cycle's members, the dearest first. */
void relatives_below(struct relatives *relatives, uint32_t entry);

/* Starts loading what the entries after `by_number[position]` will need. */
void relatives_look_ahead(const struct relatives *relatives, size_t position);

#endif
