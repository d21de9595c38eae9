/* QEMU's microbit (ARMv6-M) and its mps2 boards (ARMv7-M). */
#include "board.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define SYSTICK_CONTROL REGISTER(0xe000e010)
#define SYSTICK_RELOAD REGISTER(0xe000e014)
#define SYSTICK_VALUE REGISTER(0xe000e018)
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

UNPROFILED void board_timer(uint32_t rate)
{
    SYSTICK_CONTROL = 0;
    if (rate) {
        SYSTICK_RELOAD = CLOCK / rate - 1;
        SYSTICK_VALUE = 0;
        SYSTICK_CONTROL = 7;
    }
}

UNPROFILED void board_request(void)
{
    ICSR = 1 << 28;
    __asm__ volatile("dsb; isb" ::: "memory");
}

static void timer_handler(void)
{
    volatile uint32_t frame[3]; /* so that sp is no longer what it was on entry */
    nios_gprof_tick();
    on_tick();
    frame[0] = 0;
    (void)frame[0];
}

static void request_handler(void)
{
    on_request();
    __asm__ volatile("");
}

__attribute__((used)) static void run(void)
{
    SHPR3 = 0xc0 << 16; /* PendSV below SysTick */
    open_uart();
    boot();
    AIRCR = 0x05fa0004;
    for (;;)
        continue;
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

extern void main_stack(void);

__attribute__((section(".vectors"), used)) static void (*const vectors[16])(void) = {
    main_stack, _start, [14] = request_handler, [15] = timer_handler};
