/* Any Cortex-M with memory at 0 and 0x20000000. */
#include "board.h"
#define REG(address) (*(volatile unsigned *)(address))
#define NAKED __attribute__((naked, used))
#define PEND(register, bits) REG(register) = bits; __asm__ volatile("dsb; isb" ::: "memory")

NAKED int board_setjmp(jump_buffer buffer)
{
    __asm__("stmia r0!, {r4-r7}; mov r1, sp; mov r2, lr; stmia r0!, {r1, r2}; movs r0, #0; bx lr");
}

NAKED void board_longjmp(jump_buffer buffer)
{
    __asm__("ldmia r0!, {r4-r7}; ldmia r0!, {r1, r2}; mov sp, r1; mov lr, r2; movs r0, #1; bx lr");
}

void raise_first(void) { PEND(0xe000e200, 1); }
void raise_urgent(void) { PEND(0xe000e200, 2); }
void raise_late(void) { PEND(0xe000e200, 4); }
void yield(void) { PEND(0xe000ed04, 1 << 28); }
void first_handler(void) { on_first(); __asm__ volatile(""); }
void urgent_handler(void) { on_urgent(); }
void late_handler(void) { on_late(); __asm__ volatile(""); }

static unsigned stacks[TASKS + 1][128] __attribute__((aligned(8))), *tops[TASKS + 1];
static volatile unsigned running;

__attribute__((used)) unsigned *next_task(unsigned *top)
{
    tops[running] = top;
    return tops[running = running < TASKS - 1 ? running + 1 : 0];
}

NAKED void switch_handler(void)
{
    __asm__(".syntax unified; mrs r0, psp; subs r0, #16; mov r1, r0; stmia r1!, {r4-r7};"
            "bl next_task; ldmia r0!, {r4-r7}; msr psp, r0; movs r3, #2; mvns r3, r3; bx r3");
}

void start_tasks(void (*const *entries)(void))
{
    for (int i = 0; i < TASKS; i++) {
        unsigned *top = stacks[i] + 128;
        top[-1] = 1 << 24, top[-2] = (unsigned)entries[i] & ~1, tops[i] = top - 12;
    }
    running = TASKS;
    __asm__ volatile("msr psp, %0" ::"r"(stacks[TASKS] + 128));
    for (;;)
        yield();
}

/* Semihosting's exit. */
NAKED void finish(void) { __asm__("movs r0, #0x18; ldr r1, =0x20026; bkpt 0xab; b ."); }

void reset(void)
{
    REG(0xe000e400) = 0xc04080, REG(0xe000e100) = 7;
    main();
    __asm__ volatile("");
}

__attribute__((section(".vectors"), used)) static void *const vectors[] = {
    (void *)0x20004000, reset, [14] = switch_handler, [16] = first_handler, urgent_handler,
    late_handler};
