/* What the lines of a dump say, as a recording. */
#ifndef NIOS_GPROF_SOURCE_DUMP_RECORDS_H
#define NIOS_GPROF_SOURCE_DUMP_RECORDS_H

#include "src/source/runtime/build_identity.h"
#include "src/source/runtime/dump_lines.h"

enum { DUMP_VERSION = 1 };

/* What the runtime could not record. */
struct dump_losses {
    uint64_t samples; /* all that it did record */
    uint64_t outside_samples, saturated_samples, calls;
    bool arc_saturated;
};

/* For a dump that has its header. Fills the empty `recording`, replaces `identity`, and adds to
   `losses`. `name` is the file's. */
MUST_CHECK struct error *dump_decode(const struct dump *dump, const char *name,
                                     struct recording *recording, struct build_identity *identity,
                                     struct dump_losses *losses);

#endif
