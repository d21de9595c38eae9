/* RV32 on qemu-system-riscv32 -M virt -bios none. */
#include "plain.h"
#define UART ((volatile unsigned char *)0x10000000)
#define REG(a) (*(volatile u32 *)(a))

static void put(char c)
{
    while (!(UART[5] & 0x20)) {
    }
    UART[0] = c;
}

static void next_tick(void)
{
    unsigned long long due = ((unsigned long long)REG(0x200bffc) << 32 | REG(0x200bff8)) + 10000;
    REG(0x2004004) = -1, REG(0x2004000) = due, REG(0x2004004) = due >> 32;
}

__attribute__((interrupt, aligned(4))) void trap(void)
{
    next_tick();
    on_tick();
}

static void stop_timer(void)
{
    __asm__ volatile("csrci mstatus, 8");
}
static void start_timer(void)
{
    next_tick();
    __asm__ volatile("csrw mtvec, %0; csrw mie, %1; csrsi mstatus, 8" ::"r"(trap), "r"(1 << 7));
}

void reset(void)
{
    main();
    REG(0x100000) = 0x5555;
    for (;;) {
    }
}

__attribute__((naked, section(".vectors"))) void _start(void)
{
    __asm__("li sp, 0x80200000; call reset");
}
