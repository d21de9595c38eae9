/* Cortex-M on qemu-system-arm -M mps2-an385 or an386. With -DTASKS, two tasks on the process stack
   share the time 3 to 1, and the running one is found where FreeRTOS keeps it. */
#include "plain.h"
#define REG(a) (*(volatile u32 *)(a))

static void put(char c)
{
    while (REG(0x40004004) & 1) {
    }
    REG(0x40004000) = c;
}
static void start_timer(void)
{
    REG(0xe000e014) = 25000 - 1, REG(0xe000e010) = 7;
}
static void stop_timer(void)
{
    REG(0xe000e010) = 0;
}

#ifdef TASKS
struct tskTaskControlBlock {
    u32 *pxTopOfStack;
    u32 lists[11];
    u32 *pxStack;
    char pcTaskName[16];
};
static struct tskTaskControlBlock tasks[2] = {{.pcTaskName = "control"}, {.pcTaskName = "logger"}};
struct tskTaskControlBlock *volatile pxCurrentTCB;
static u32 stacks[2][2048] __attribute__((aligned(8)));

__attribute__((noinline)) void control_task(void)
{
    for (;;)
        paths_round();
}
__attribute__((noinline)) void logger_task(void)
{
    for (;;)
        burn(1000);
}
void task_returned(void)
{
    for (;;) {
    }
}

__attribute__((used, noinline)) u32 *next_task(u32 *stack)
{
    if (pxCurrentTCB)
        pxCurrentTCB->pxTopOfStack = stack;
    pxCurrentTCB = &tasks[ticks % 4 == 3];
    return pxCurrentTCB->pxTopOfStack;
}

__attribute__((naked)) void PendSV_Handler(void)
{
    __asm__("mrs r0, psp; stmdb r0!, {r4-r11}; bl next_task; ldmia r0!, {r4-r11}; msr psp, r0;"
            "mvn lr, #2; bx lr");
}

static void run(void)
{
    static u32 scratch[8];
    void (*const entries[])(void) = {control_task, logger_task};
    for (int i = 0; i < 2; i++) {
        u32 *top = stacks[i] + 2048;
        top[-1] = 1 << 24, top[-2] = (u32)entries[i] & ~1, top[-3] = (u32)task_returned;
        tasks[i].pxStack = stacks[i], tasks[i].pxTopOfStack = top - 16;
    }
    __asm__ volatile("msr psp, %0" ::"r"(scratch + 8));
    REG(0xe000ed20) = 0xffff0000;
    start_timer();
    for (;;) {
    }
}

void SysTick_Handler(void)
{
    on_tick();
    REG(0xe000ed04) = 1 << 28;
}
#else
#define PendSV_Handler 0
#define run main
void SysTick_Handler(void)
{
    on_tick();
    __asm__ volatile("");
}
#endif

void reset(void)
{
    REG(0x40004010) = 16, REG(0x40004008) = 1;
#ifdef __ARM_FP
    REG(0xe000ed88) = 15 << 20; /* and one use, so that every exception frame is the long one */
    __asm__ volatile("dsb; isb; vmov s0, r0");
#endif
    run();
    REG(0xe000ed0c) = 0x05fa0004;
    for (;;) {
    }
}

__attribute__((section(".vectors"), used)) static void *const vectors[16] = {
    (void *)0x20100000, reset, [14] = PendSV_Handler, [15] = SysTick_Handler};
