/* A console and an exit for Cortex-M firmware that has no board around it. */
#ifndef SEMIHOSTED_H
#define SEMIHOSTED_H

#include "board.h"
#include "nios_gprof_semihosting.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))

UNPROFILED void board_put(char character)
{
    nios_gprof_semihosting_put(character);
}

UNPROFILED void board_exit(void)
{
    for (;;)
        __asm__ volatile("movs r0, #0x18; ldr r1, =0x20026; bkpt 0xab");
}

UNPROFILED static void fault(void)
{
    print("fault\n");
    board_exit();
}

#endif
