/* The further tests of a pairing. Those that give a reason give NULL, or text to be freed that
   shows the recording to be another build's. */
#ifndef NIOS_GPROF_PROOFS_H
#define NIOS_GPROF_PROOFS_H

#include "src/attribute/fit/findings.h"

/* displacement.c: the load offset, if the addresses prove one. */
bool prove_load_offset(const struct pairing *pairing, uint64_t *offset);

/* call_sites.c */
char *reason_from_call_sites(const struct pairing *pairing);

/* range.c: for a producer whose own symbol for the end is not known. */
char *reason_from_range(const struct pairing *pairing, const struct findings *findings);

/* strays.c: each mends callee addresses that do not show another build, and says how many arcs it
   changed. The recording is the pairing's. */
size_t restore_cut_addresses(const struct pairing *pairing, struct recording *recording);
size_t set_strays_aside(const struct pairing *pairing, const struct findings *findings,
                        struct recording *recording);

#endif
