/* MicroBlaze on qemu-system-microblaze -M petalogix-s3adsp1800, in either byte order. */
#include "plain.h"
#define UART ((volatile u32 *)0x84000000)
#define TIMER ((volatile u32 *)0x83c00000)
#define INTERRUPTS ((volatile u32 *)0x81800000)
enum { TIMER_RUNNING = 0xd2, TIMER_EXPIRED = 0x100 };

static void put(char c)
{
    UART[1] = c;
}

__attribute__((interrupt_handler)) void trap(void)
{
    TIMER[0] = TIMER_RUNNING | TIMER_EXPIRED;
    INTERRUPTS[3] = 1;
    on_tick();
}

static void stop_timer(void)
{
    __asm__ volatile("mts rmsr, r0");
    TIMER[0] = TIMER_EXPIRED;
}
static void start_timer(void)
{
    TIMER[1] = 60000;
    TIMER[0] = 0x20;
    TIMER[0] = TIMER_RUNNING;
    INTERRUPTS[2] = 1, INTERRUPTS[7] = 3;
    __asm__ volatile("mts rmsr, %0" ::"r"(2));
}

__asm__(".section .vectors, \"ax\"\n"
        ".org 0x10\n"
        ".globl _vector_interrupt\n"
        "_vector_interrupt: brai trap\n"
        ".text\n"
        ".globl _start\n"
        "_start: addik r1, r0, 0x90200000; brlid r15, main; nop\n"
        "1: mbar 16; bri 1b\n");
