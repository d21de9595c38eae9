/* The part of a call graph that is worth showing. */
#ifndef NIOS_GPROF_OUTLINE_H
#define NIOS_GPROF_OUTLINE_H

#include "nios-gprof/view/ledger.h"

struct outline_limits {
    double threshold; /* the least time that passes through a function, in percent */
    size_t rows, arcs;
};

struct outline {
    bool *kept;                     /* per row of the ledger */
    ARRAY(uint32_t) rows;           /* those kept, by cycle, with the others last */
    ARRAY(const struct arc *) arcs; /* between them, heaviest first */
    size_t arcs_left_out;           /* of the ledger's */
};

void outline_init(struct outline *outline, const struct ledger *ledger,
                  const struct outline_limits *limits);
void outline_deinit(struct outline *outline);

#endif
