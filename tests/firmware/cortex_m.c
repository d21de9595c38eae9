/* QEMU's microbit (ARMv6-M) and its mps2 boards (ARMv7-M). */
#include "board.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define SYSTICK_CONTROL REGISTER(0xe000e010)
#define SYSTICK_RELOAD REGISTER(0xe000e014)
#define SYSTICK_VALUE REGISTER(0xe000e018)
#define NVIC_ENABLE REGISTER(0xe000e100)
#define NVIC_PEND REGISTER(0xe000e200)
#define NVIC_PRIORITY REGISTER(0xe000e400)
#define ICSR REGISTER(0xe000ed04)
#define AIRCR REGISTER(0xe000ed0c)
#define SHPR3 REGISTER(0xe000ed20)

#if __ARM_ARCH == 6
enum { CLOCK = 16000000 };

UNPROFILED static void open_uart(void)
{
    REGISTER(0x40002500) = 4;
    REGISTER(0x40002008) = 1;
}

UNPROFILED void board_put(char character)
{
    REGISTER(0x4000211c) = 0;
    REGISTER(0x4000251c) = (uint8_t)character;
    while (!REGISTER(0x4000211c))
        continue;
}
#else
enum { CLOCK = 25000000 };

UNPROFILED static void open_uart(void)
{
    REGISTER(0x40004010) = 16;
    REGISTER(0x40004008) = 1;
}

UNPROFILED void board_put(char character)
{
    while (REGISTER(0x40004004) & 1)
        continue;
    REGISTER(0x40004000) = (uint8_t)character;
}
#endif

static uint32_t period;

UNPROFILED void board_timer(uint32_t rate)
{
    enum { UNPEND_SYSTICK = 1 << 25 };
    SYSTICK_CONTROL = 0;
    ICSR = UNPEND_SYSTICK;
    if (rate) {
        SYSTICK_RELOAD = period = CLOCK / rate - 1;
        SYSTICK_VALUE = 0;
        SYSTICK_CONTROL = 7;
    }
}

UNPROFILED void board_request(void)
{
    enum { ACTIVE_MASK = 0x1ff, PEND_PENDSV = 1 << 28 };
    if (ICSR & ACTIVE_MASK)
        NVIC_PEND = 1;
    else
        ICSR = PEND_PENDSV;
    __asm__ volatile("dsb; isb" ::: "memory");
}

UNPROFILED void board_enter(void *stack_end, void (*task)(void))
{
    __asm__ volatile("mov sp, %0; mov lr, %1; bx %2" ::"r"(stack_end), "r"(board_exit), "r"(task)
                     : "lr");
    __builtin_unreachable();
}

UNPROFILED void board_exit(void)
{
    AIRCR = 0x05fa0004;
    for (;;)
        continue;
}

static void timer_handler(void)
{
    volatile uint32_t frame[3]; /* so that sp is no longer what it was on entry */
    TAKE_SAMPLE();
    SYSTICK_RELOAD = NEXT_PERIOD(period);
    on_tick();
    frame[0] = 0;
    (void)frame[0];
}

#ifdef STACKS
NIOS_GPROF_HANDLER(timer_entry, timer_handler)
#else
#define timer_entry timer_handler
#endif

AS_WRITTEN static void nested_handler(void)
{
    on_request();
    __asm__ volatile("");
}

AS_WRITTEN static void request_handler(void)
{
    on_request();
    __asm__ volatile("");
}

__attribute__((used)) void run(void)
{
    SHPR3 = 0xc0 << 16; /* PendSV below interrupt 0, and that below SysTick */
    NVIC_PRIORITY = 0x80;
    NVIC_ENABLE = 1;
    open_uart();
#if defined(__ARM_FP) && defined(STACKS)
    __asm__ volatile("vmov s0, r0" ::: "s0"); /* so that exception frames are the long ones */
#endif
    boot();
    board_exit();
}

UNPROFILED __attribute__((naked)) void _start(void)
{
#ifdef __ARM_FP
    __asm__("ldr r0, =0xe000ed88; mov r1, #0xf00000; str r1, [r0]; isb");
#endif
#ifdef PROCESS_STACK
    __asm__("ldr r0, =process_stack; msr psp, r0; movs r0, #2; msr control, r0; isb");
#endif
    __asm__("bl run; .ltorg");
}

__attribute__((section(".vectors"), used)) static const void *const vectors[17] = {
    stacks_end, _start, [14] = request_handler, timer_entry, nested_handler};
