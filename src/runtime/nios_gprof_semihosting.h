/* SPDX-License-Identifier: MIT */
/* A `put` that writes to the console of a debugger or an emulator, a line at a time. Each write
   halts the core, and with no debugger attached it faults. */
#ifndef NIOS_GPROF_SEMIHOSTING_H
#define NIOS_GPROF_SEMIHOSTING_H

#include <stdint.h>

__attribute__((no_instrument_function)) static inline void
nios_gprof_semihosting_put(char character)
{
    static char line[128];
    static uint32_t length;
    line[length++] = character;
    if (character != '\n' && length < sizeof line - 1)
        return;
    line[length] = '\0';
#if defined(__nios2__)
    uint32_t arguments[3] = {1, (uint32_t)line, length}; /* to stdout */
    register uint32_t operation __asm__("r4") = 5;       /* write */
    register uint32_t *argument __asm__("r5") = arguments;
    __asm__ volatile("break 1" : "+r"(operation) : "r"(argument) : "memory");
#elif defined(__riscv)
    register uint32_t operation __asm__("a0") = 4; /* SYS_WRITE0 */
    register char *argument __asm__("a1") = line;
    __asm__ volatile(".balign 16\n .option push\n .option norvc\n"
                     "slli zero, zero, 0x1f\n ebreak\n srai zero, zero, 7\n .option pop"
                     : "+r"(operation)
                     : "r"(argument)
                     : "memory");
#else
    register uint32_t operation __asm__("r0") = 4; /* SYS_WRITE0 */
    register char *argument __asm__("r1") = line;
    __asm__ volatile("bkpt 0xab" : "+r"(operation) : "r"(argument) : "memory");
#endif
    length = 0;
}

#endif
