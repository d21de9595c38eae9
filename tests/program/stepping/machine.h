/* A processor with MEMORY_BYTES of memory from address 0, that shows every instruction. */
#ifndef NIOS_GPROF_TESTS_MACHINE_H
#define NIOS_GPROF_TESTS_MACHINE_H

#include "nios-gprof/program/unwind.h"

enum { MEMORY_BYTES = 4 << 20 };

struct machine {
    uint8_t *memory;
    uint64_t start, end; /* `start` has any mode bit */
    void (*before_instruction)(void *context, const struct core_state *core);
    void *context;
};

/* Each returns whether the run reached `end`. */
bool run_nios2(const struct machine *machine);
bool run_unicorn(const struct machine *machine, bool is_arm);

#endif
