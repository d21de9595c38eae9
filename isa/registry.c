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
    ISA(isa_vax)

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
    uint16_t machine = target->machine;
    return machine != EM_NONE && machine != EM_386 && machine != EM_X86_64 &&
           machine != EM_XTENSA && machine != EM_VAX;
}
