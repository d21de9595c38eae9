/* With --gc-sections, linkers leave the debug information of discarded functions behind and point
   it at address 0, where firmware may have real code. This tells the two apart. */
#ifndef NIOS_GPROF_PROGRAM_DISCARDED_CODE_H
#define NIOS_GPROF_PROGRAM_DISCARDED_CODE_H

#include "src/program/state.h"

#include <elfutils/libdw.h>

/* The ranges of one unit that start at address 0. */
struct zero_ranges {
    uint32_t count;
    uint32_t real; /* which of them, in the unit's order, is real code; or NO_INDEX */
    uint64_t real_end;
};

/* Some linkers write 1, as 0 would end the list. */
static inline bool is_zero_range(uint64_t start)
{
    return start <= 1;
}

/* Whether `function`, which claims to start at `entry`, is in the image. */
bool function_was_kept(const struct image *image, Dwarf_Die *function, uint64_t entry);

/* Takes a unit's next such range. `ranges` starts with a `real` of NO_INDEX. */
void zero_ranges_add(struct zero_ranges *ranges, const struct image *image, Dwarf_Die *unit,
                     struct range range);

/* Moves the rows of the unit's discarded code far away, in our private copy of its line table.
   That must precede decoding, as libdw sorts all rows by address and so mixes them for good. */
void zero_ranges_hide_rows(const struct zero_ranges *ranges, Dwarf_Die *unit,
                           struct writable_bytes table);

#endif
