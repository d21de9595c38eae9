#include "nios-gprof/isa/machine.h"

#include "nios-gprof/base/memory.h"

#include <elf.h>
#include <stdio.h>

static const struct {
    uint16_t number;
    const char *name;
} machines[] = {
    {EM_NONE, "an unnamed machine"},
    {EM_68K, "68000"},
    {EM_PARISC, "PA-RISC"},
    {EM_PPC64, "64-bit PowerPC"},
    {EM_S390, "s390"},
    {EM_V800, "RH850"},
    {EM_SH, "SuperH"},
    {EM_TRICORE, "TriCore"},
    {EM_H8_300, "H8/300"},
    {EM_IA_64, "Itanium"},
    {EM_COLDFIRE, "ColdFire"},
    {EM_68HC12, "68HC12"},
    {EM_68HC11, "68HC11"},
    {EM_68HC08, "68HC08"},
    {EM_AVR, "AVR"},
    {EM_V850, "V850"},
    {EM_M32R, "M32R"},
    {EM_OPENRISC, "OpenRISC"},
    {EM_ARC_COMPACT, "ARCompact"},
    {EM_XTENSA, "Xtensa"},
    {EM_MSP430, "MSP430"},
    {EM_BLACKFIN, "Blackfin"},
    {EM_C166, "C166"},
    {EM_M16C, "M16C"},
    {EM_DSPIC30F, "PIC24 and dsPIC"},
    {EM_M32C, "M32C"},
    {EM_LATTICEMICO32, "LatticeMico32"},
    {EM_TI_C6000, "C6000"},
    {EM_TI_C2000, "C2000"},
    {EM_TI_C5500, "C5500"},
    {EM_TI_PRU, "PRU"},
    {EM_8051, "8051"},
    {EM_NDS32, "Andes NDS32"},
    {EM_RX, "Renesas RX"},
    {EM_STM8, "STM8"},
    {EM_MICROBLAZE, "MicroBlaze"},
    {EM_ARCV2, "ARCv2"},
    {EM_RL78, "RL78"},
    {EM_XCORE, "xCORE"},
    {EM_MCHP_PIC, "8-bit PIC"},
    {EM_Z80, "Z80"},
    {EM_FT32, "FT32"},
    {EM_CSKY, "C-SKY"},
    {258, "LoongArch"}, /* which older C libraries have no name for */
};

struct machine_name machine_name(const struct target *target)
{
    struct machine_name name;
    snprintf(name.text, sizeof name.text, "ELF machine %u", target->machine);
    for (size_t i = 0; i < COUNT_OF(machines); i++)
        if (machines[i].number == target->machine)
            snprintf(name.text, sizeof name.text, "%s", machines[i].name);
    return name;
}
