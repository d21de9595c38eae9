/* Arrays of counted records: bins, arcs and blocks. A record is one or two 64-bit keys and a
   count. The first `settled` records are in key order, each key once; the rest await sorting. */
#ifndef NIOS_GPROF_TALLY_H
#define NIOS_GPROF_TALLY_H

#include <stddef.h>
#include <stdint.h>

struct tally {
    uint64_t *words;
    size_t count, capacity, settled;
    unsigned key_words;
};

/* Puts every record in order. Counts stop at UINT64_MAX. */
void tally_settle(struct tally *tally);
/* Adds the records of `from` and frees them. */
void tally_absorb(struct tally *into, struct tally from);

#endif
