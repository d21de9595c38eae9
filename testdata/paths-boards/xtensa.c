/* Xtensa on qemu-system-xtensa -M sim: the call0 ABI on -cpu lx106, under a timer, and the windowed
   one on -cpu sample_controller, whose only exceptions are those of the windows. */
#include "plain.h"

static void ask_simulator(u32 request, u32 first, const void *second, u32 third)
{
    register u32 a2 __asm__("a2") = request, a3 __asm__("a3") = first, a5 __asm__("a5") = third;
    register const void *a4 __asm__("a4") = second;
    __asm__ volatile("simcall" : "+r"(a2), "+r"(a3) : "r"(a4), "r"(a5) : "memory");
}

static void put(char c)
{
    ask_simulator(4, 1, &c, 1);
}

void reset(void)
{
    main();
    ask_simulator(1, 0, 0, 0);
}

/* Debian's compiler comes with no division. */
u32 __udivsi3(u32 left, u32 right)
{
    u32 quotient = 0;
    for (int bit = 31; bit >= 0; bit--)
        if (left >> bit >= right)
            left -= right << bit, quotient |= 1U << bit;
    return quotient;
}
u32 __umodsi3(u32 left, u32 right)
{
    return left - __udivsi3(left, right) * right;
}

#define ROUTINE(name, code) \
    ".globl " name "; .type " name ", @function; " name ": " code "; .size " name ", . - " name "\n"

__asm__(".section .reset, \"ax\"\n" ROUTINE("_start", "j start") ".text");

#ifdef __XTENSA_WINDOWED_ABI__
static void start_timer(void)
{
}
static void stop_timer(void)
{
}

__asm__(".section .vectors, \"ax\"; vectors:\n"
        ".org 0x80\n" ROUTINE("overflow",
                              "s32e 0, 9, -16; l32e 0, 1, -12; s32e 1, 9, -12; s32e 2, 9, -8;"
                              "s32e 3, 9, -4; s32e 4, 0, -32; s32e 5, 0, -28; s32e 6, 0, -24;"
                              "s32e 7, 0, -20; rfwo")
        ".org 0xc0\n" ROUTINE("underflow",
                              "l32e 0, 9, -16; l32e 1, 9, -12; l32e 2, 9, -8; l32e 7, 1, -12;"
                              "l32e 3, 9, -4; l32e 4, 7, -32; l32e 5, 7, -28; l32e 6, 7, -24;"
                              "l32e 7, 7, -20; rfwu")
        /* MOVSP faults if its caller has been spilled, until that is read back. */
        ".org 0x300\n" ROUTINE("alloca_fault",
                               "wsr.excsave1 a0; rsr_windowbase 0; rotw -1; rsr.ps a2;"
                               "extui a3, a2, 8, 4; xor a3, a3, a4; rsr.excsave1 a4;"
                               "slli a3, a3, 8; xor a2, a2, a3; wsr.ps a2; rsync; rotw -1;"
                               "j underflow")
        ".text; .literal_position; .balign 4\n" ROUTINE(
            "start", "movi sp, 0x601fffc0; addi a2, sp, 48; addi a3, sp, -12; s32i a2, a3, 0;"
                      "movi a2, 1; three 0x134920;" /* WSR.WINDOWSTART */
                      "movi a2, vectors; wsr.vecbase a2; movi a2, 0x40000; wsr.ps a2; rsync;"
                      "call8 reset"));
#else
void next_tick(void)
{
    u32 now;
    __asm__ volatile("rsr.ccount %0; add %0, %0, %1; wsr.ccompare0 %0" : "=&r"(now) : "r"(40000));
}
static void start_timer(void)
{
    next_tick();
    __asm__ volatile("wsr.intenable %0; wsr.ps %1; rsync" ::"r"(1 << 6), "r"(0));
}
static void stop_timer(void)
{
    __asm__ volatile("wsr.intenable %0" ::"r"(0));
}

#define EACH_SAVED(op) ".irp n, 0, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11\n" op " a\\n, sp, 4 * \\n\n.endr\n"
__asm__(".section .vectors, \"ax\"; vectors:\n"
        ".org 0x30\n" ROUTINE("trap", "addi sp, sp, -48\n" EACH_SAVED("s32i")
                              "rsr.sar a2; s32i a2, sp, 4; call0 next_tick; call0 on_tick;"
                              "l32i a2, sp, 4; wsr.sar a2\n" EACH_SAVED("l32i")
                              "addi sp, sp, 48; rfe")
        ".text; .literal_position; .balign 4\n" ROUTINE(
            "start", "movi sp, 0x60200000; movi a2, vectors; wsr.vecbase a2; call0 reset"));
#endif
