/* Where in its code each row of a ledger spent its time and made its calls. The analysis must have
   kept its addresses. */
#ifndef NIOS_GPROF_SPOTS_H
#define NIOS_GPROF_SPOTS_H

#include "nios-gprof/attribute/lines.h"
#include "nios-gprof/view/ledger.h"

/* The part of a bin that lies in one function and one source line. */
struct spot {
    struct place place;
    const struct sample_span *span;
    double time;
    uint32_t row;
};

/* The calls along one arc that one instruction made. */
struct call_spot {
    uint64_t pair; /* caller, then callee */
    uint64_t address, count;
};

struct spots {
    ARRAY(struct spot) times; /* row r has times.items[first[r] .. first[r + 1]), by address */
    size_t *first;
    ARRAY(struct call_spot) calls; /* by pair, then address */
};

/* Covers the first `row_count` rows, which are the hottest, and loads only their lines. */
void spots_init(struct spots *spots, const struct ledger *ledger, uint32_t row_count);
void spots_deinit(struct spots *spots);

/* The places that made an arc's calls, and their number. */
const struct call_spot *spots_of_call(const struct spots *spots, uint32_t caller, uint32_t callee,
                                      size_t *count);

#endif
