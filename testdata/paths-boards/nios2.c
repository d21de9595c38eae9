/* Nios II on qemu-system-nios2 -M 10m50-ghrd. Like the HAL's, the exception entry has no CFI. */
#include "plain.h"
#define UART ((volatile u32 *)0xf8001600)
#define TIMER ((volatile u32 *)0xf8001440)
#define EACH(op) \
    op " r2,0(sp);" op " r3,4(sp);" op " r4,8(sp);" op " r5,12(sp);" op " r6,16(sp);" op \
       " r7,20(sp);" op " r8,24(sp);" op " r9,28(sp);" op " r10,32(sp);" op " r11,36(sp);" op \
       " r12,40(sp);" op " r13,44(sp);" op " r14,48(sp);" op " r15,52(sp);" op " ra,56(sp);" op \
       " ea,60(sp);"
#define FUNCTION(name, body) \
    ".globl " name "; .type " name ",@function;" name ":" body ".size " name ",.-" name ";"

/* clang-format off */
__asm__(".section .exceptions,\"ax\";"
        FUNCTION("exception", "addi sp,sp,-64; addi ea,ea,-4;" EACH("stw") "call timer_handler;"
                 EACH("ldw") "addi sp,sp,64; eret;")
        ".text;" FUNCTION("_start", "movia sp,0xc8400000; call reset;"));
/* clang-format on */

static void put(char c)
{
    while (!(UART[5] & 0x20)) {
    }
    UART[0] = c;
}
static void stop_timer(void)
{
    __builtin_wrctl(0, 0);
}
static void start_timer(void)
{
    TIMER[2] = 75000 & 0xffff, TIMER[3] = 75000 >> 16, TIMER[1] = 7;
    __builtin_wrctl(3, 1), __builtin_wrctl(0, 1);
}

void timer_handler(void)
{
    TIMER[0] = 0;
    on_tick();
    __asm__ volatile("");
}

void reset(void)
{
    main();
    __asm__("movi r4,0; movi r5,0; break 1");
}
