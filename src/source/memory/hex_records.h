/* What S-records or Intel hex hold of the target's memory. */
#ifndef NIOS_GPROF_SOURCE_HEX_RECORDS_H
#define NIOS_GPROF_SOURCE_HEX_RECORDS_H

#include "src/source/envelope.h"

struct memory_region {
    uint64_t address, size;
    const uint8_t *bytes;
};

struct target_memory {
    ARRAY(struct memory_region) regions; /* by address, and apart */
    uint8_t *storage;                    /* of their bytes, where it is not the input */
};

/* Whether the file is in Motorola S-records or Intel hex, and what it holds. */
bool hex_records_claim(const struct reading *reading);
MUST_CHECK struct error *hex_records_load(struct target_memory *memory, struct reading *reading);

#endif
