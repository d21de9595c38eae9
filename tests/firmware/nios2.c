/* QEMU's 10m50-ghrd board. */
#include "board.h"

#define UART ((volatile uint32_t *)0xf8001600)
#define TIMER ((volatile uint32_t *)0xf8001440)
#define SET_CONTROL(name, value) __asm__ volatile("wrctl " #name ", %0" ::"r"(value) : "memory")

enum { CLOCK = 75000000 };

/* A trap resumes at ea, and an interrupt one instruction before. */
__asm__(".macro each_register operation\n"
        ".set offset, 0\n"
        ".irp name, at,r2,r3,r4,r5,r6,r7,r8,r9,r10,r11,r12,r13,r14,r15,ra,ea,et\n"
        "\\operation \\name, offset(sp)\n"
        ".set offset, offset + 4\n"
        ".endr\n"
        ".endm\n"
        ".pushsection .vectors, \"ax\"\n"
        ".set noat\n"
        ".type exception, @function\n"
        "exception: addi sp, sp, -72; rdctl et, estatus\n"
        "each_register stw\n"
        "call dispatch; ldw r3, 64(sp); sub r3, r3, r2; stw r3, 64(sp)\n"
        "each_register ldw\n"
        "wrctl estatus, et; addi sp, sp, 72; eret\n"
        ".size exception, . - exception\n"
        ".globl _start; .type _start, @function\n"
        "_start: movia sp, stacks_end; call run\n"
        ".size _start, . - _start\n"
        ".set at\n"
        ".popsection");

UNPROFILED void board_put(char character)
{
    while (!(UART[5] & 0x20))
        continue;
    UART[0] = (uint8_t)character;
}

static uint32_t period;

UNPROFILED static void start_timer(uint32_t cycles)
{
    TIMER[2] = cycles & 0xffff;
    TIMER[3] = cycles >> 16;
    TIMER[1] = 7;
}

UNPROFILED void board_timer(uint32_t rate)
{
    TIMER[1] = 8;
    TIMER[0] = 0;
    if (rate)
        start_timer(period = CLOCK / rate - 1);
}

UNPROFILED void board_enter(void *stack_end, void (*task)(void))
{
    __asm__ volatile("mov sp, %0; mov ra, zero; jmp %1" ::"r"(stack_end), "r"(task));
    __builtin_unreachable();
}

UNPROFILED void board_exit(void)
{
    for (;;)
        __asm__ volatile("movi r4, 0; movi r5, 0; break 1"); /* semihosting's exit */
}

UNPROFILED void board_request(void)
{
    __asm__ volatile("trap" ::: "memory");
}

AS_WRITTEN static void timer_handler(void)
{
    TIMER[0] = 0;
#ifdef STACKS
    start_timer(NEXT_PERIOD(period));
#endif
    TAKE_SAMPLE();
    on_tick();
}

AS_WRITTEN static void request_handler(void)
{
    SET_CONTROL(status, 1);
    on_request();
    SET_CONTROL(status, 0);
}

/* Returns how far to step back. */
UNPROFILED __attribute__((used)) uint32_t dispatch(void)
{
    enum { TRAP = 3 };
    uint32_t exception;
    __asm__ volatile("rdctl %0, exception" : "=r"(exception));
    if ((exception >> 2 & 31) == TRAP) {
        request_handler();
        return 0;
    }
    timer_handler();
    return 4;
}

UNPROFILED __attribute__((used)) void run(void)
{
    SET_CONTROL(ienable, 1);
    SET_CONTROL(status, 1);
    boot();
    board_exit();
}
