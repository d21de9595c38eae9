/* QEMU's virt board, in machine mode. */
#include "board.h"

#define UART ((volatile uint8_t *)0x10000000)
#define SOFTWARE_PENDING (*(volatile uint32_t *)0x2000000)
#define COMPARE (*(volatile uint32_t *)0x2004000)
#define TIME (*(volatile uint32_t *)0x200bff8)
#define POWER (*(volatile uint32_t *)0x100000)
#define READ_CSR(name, value) __asm__ volatile("csrr %0, " #name : "=r"(value))
#define CHANGE_CSR(operation, name, value) \
    __asm__ volatile(#operation " " #name ", %0" ::"r"(value) : "memory")

enum { CLOCK = 10000000, TIMER_CAUSE = 7, TIMER_ENABLE = 1 << 7, SOFTWARE_ENABLE = 1 << 3 };
enum { MSTATUS_MIE = 1 << 3, MSTATUS_FPU_ON = 1 << 13 };

static uint32_t period;

UNPROFILED void board_put(char character)
{
    while (!(UART[5] & 0x20))
        continue;
    UART[0] = (uint8_t)character;
}

UNPROFILED void board_timer(uint32_t rate)
{
    CHANGE_CSR(csrc, mie, TIMER_ENABLE);
    if (rate) {
        period = CLOCK / rate;
        COMPARE = TIME + period;
        CHANGE_CSR(csrs, mie, TIMER_ENABLE);
    }
}

UNPROFILED void board_request(void)
{
    SOFTWARE_PENDING = 1;
    while (SOFTWARE_PENDING)
        continue;
}

UNPROFILED void board_enter(void *stack_end, void (*task)(void))
{
    __asm__ volatile("mv sp, %0; li ra, 0; jr %1" ::"r"(stack_end), "r"(task) : "ra");
    __builtin_unreachable();
}

UNPROFILED void board_exit(void)
{
    for (;;)
        POWER = 0x5555;
}

AS_WRITTEN static void timer_handler(void)
{
    COMPARE += NEXT_PERIOD(period);
    TAKE_SAMPLE();
    on_tick();
}

AS_WRITTEN static void request_handler(void)
{
    uint32_t pc, status;
    READ_CSR(mepc, pc);
    READ_CSR(mstatus, status);
    SOFTWARE_PENDING = 0;
    CHANGE_CSR(csrs, mstatus, MSTATUS_MIE);
    on_request();
    CHANGE_CSR(csrw, mstatus, status);
    CHANGE_CSR(csrw, mepc, pc);
}

/* Here ra is whatever the interrupted code had in it, so this one must not be profiled. */
UNPROFILED __attribute__((interrupt, aligned(4))) static void trap(void)
{
    uint32_t cause;
    READ_CSR(mcause, cause);
    if ((cause & 31) == TIMER_CAUSE)
        timer_handler();
    else
        request_handler();
}

#ifdef STACKS
NIOS_GPROF_HANDLER(trap_entry, trap)
#else
#define trap_entry trap
#endif

UNPROFILED __attribute__((used)) void run(void)
{
    CHANGE_CSR(csrw, mtvec, trap_entry);
    CHANGE_CSR(csrw, mie, SOFTWARE_ENABLE);
    CHANGE_CSR(csrs, mstatus, MSTATUS_MIE | MSTATUS_FPU_ON);
    boot();
    board_exit();
}

UNPROFILED __attribute__((naked, section(".vectors"))) void _start(void)
{
    __asm__("lla sp, stacks_end; call run; j .");
}
