/* SPDX-License-Identifier: MIT */
/* What the portable file and a port expect of each other.

   A port supplies nios_gprof_mask, nios_gprof_unmask, the tick that fetches the interrupted PC,
   and the hook that -pg code calls. A hook need only pass its two return addresses and 1
   to nios_gprof_record. For speed, ours count a known arc themselves:

       unless running, return
       entry = table + ((from + self) & slot_mask)
       with interrupts masked, follow `next` to the entry that has this from and self,
       and add one to its count unless that would wrap */
#ifndef NIOS_GPROF_PORT_H
#define NIOS_GPROF_PORT_H

/* Offsets in nios_gprof_state. While recording, RUNNING holds the address of RUNNING_MARK. Mere
   truth would not do: -pg code may run at boot, before anything has cleared the memory. */
#define STATE_TABLE 0
#define STATE_SLOT_MASK 4
#define STATE_RUNNING 8
#define STATE_RUNNING_MARK 12

#define ENTRY_FROM 0
#define ENTRY_SELF 4
#define ENTRY_COUNT 8
#define ENTRY_NEXT 12
#define ENTRY_BYTES 16

#ifdef __ASSEMBLER__

/* clang-format off */
.macro begin_function name
    .section .text.\name, "ax", %progbits
    .balign 4
    .globl \name
    .type \name, %function
\name:
.endm

.macro end_function name
    .size \name, . - \name
.endm
/* clang-format on */

#else

#include <stdint.h>

/* Masks interrupts, and returns what nios_gprof_unmask needs to put them back as they were. */
uint32_t nios_gprof_mask(void);
void nios_gprof_unmask(uint32_t before);

void nios_gprof_record(uint32_t from, uint32_t self, uint32_t amount);
void nios_gprof_count_tick(const void *interrupted);

#endif
#endif
