#include "nios-gprof/base/memory.h"
#include "nios-gprof/isa/isa.h"

#include <strings.h>

#include <elf.h>

/* One line for each descriptor, in the order of --list-isas. */
#define EACH_ISA(ISA) \
    ISA(isa_nios16) \
    ISA(isa_nios32) \
    ISA(isa_nios2) \
    ISA(isa_alpha) \
    ISA(isa_arm) \
    ISA(isa_aarch64) \
    ISA(isa_riscv) \
    ISA(isa_x86) \
    ISA(isa_mips) \
    ISA(isa_sparc) \
    ISA(isa_powerpc) \
    ISA(isa_vax) \
    ISA(isa_xtensa) \
    ISA(isa_microblaze) \
    ISA(isa_avr) \
    ISA(isa_msp430) \
    ISA(isa_msp430_large)

#define DECLARE(descriptor) extern const struct isa descriptor;
#define POINT_TO(descriptor) &(descriptor),

EACH_ISA(DECLARE)

static const struct isa *const isas[] = {EACH_ISA(POINT_TO)};

const struct isa *isa_at(size_t index)
{
    return index < COUNT_OF(isas) ? isas[index] : NULL;
}

const struct isa *isa_for_target(const struct target *target)
{
    for (size_t i = 0; i < COUNT_OF(isas); i++)
        if (isas[i]->matches(target))
            return isas[i];
    return NULL;
}

const struct isa *isa_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(isas); i++)
        if (strcasecmp(isas[i]->name, name) == 0)
            return isas[i];
    return NULL;
}

bool isa_has_even_instructions(const struct target *target)
{
    const struct isa *isa = isa_for_target(target);
    return isa ? !isa->has_odd_instructions : target->machine != EM_NONE;
}
