/* RV32 with memory at 0x80000000 and a CLINT at 0x2000000. The vectors are jumps. */
#include "board.h"
#define REG(address) (*(volatile unsigned *)(address))
#define NAKED __attribute__((naked, used))
#define HANDLER __attribute__((interrupt, used))
#define EACH(op) op " ra,0(a0);" op " sp,4(a0);" op " s0,8(a0);" op " s1,12(a0);" op " s2,16(a0);"

NAKED int board_setjmp(jump_buffer buffer) { __asm__(EACH("sw") "li a0,0; ret"); }
NAKED void board_longjmp(jump_buffer buffer) { __asm__(EACH("lw") "li a0,1; ret"); }

enum { SOFTWARE = 1 << 3, SUPERVISOR_SOFTWARE = 1 << 1, SUPERVISOR_TIMER = 1 << 5 };
#define SET(csr, bits) __asm__ volatile("csrs " #csr ",%0" ::"r"(bits))
#define CLEAR(csr, bits) __asm__ volatile("csrc " #csr ",%0" ::"r"(bits))

void raise_first(void) { REG(0x2000000) = 1; while (REG(0x2000000)) {} }
void raise_late(void) { SET(mip, SUPERVISOR_TIMER); }
void yield(void) { __asm__ volatile("ecall" ::: "a0", "a1", "a2", "a3", "a4", "a5", "memory"); }

void raise_urgent(void)
{
    unsigned pc, status;
    __asm__ volatile("csrr %0,mepc; csrr %1,mstatus" : "=r"(pc), "=r"(status));
    SET(mip, SUPERVISOR_SOFTWARE);
    __asm__ volatile("csrsi mstatus,8; nop; csrw mstatus,%1; csrw mepc,%0" ::"r"(pc), "r"(status));
}

HANDLER void first_handler(void) { REG(0x2000000) = 0, on_first(); }
HANDLER void urgent_handler(void) { CLEAR(mip, SUPERVISOR_SOFTWARE); on_urgent(); }
HANDLER void late_handler(void) { CLEAR(mip, SUPERVISOR_TIMER); on_late(); }

static unsigned stacks[TASKS][128] __attribute__((aligned(16))), saved[TASKS + 1][6];
static volatile unsigned running;
__attribute__((used)) static unsigned *volatile current;

__attribute__((used)) unsigned *next_task(void)
{
    return current = saved[running = running < TASKS - 1 ? running + 1 : 0];
}

NAKED void switch_handler(void)
{
    __asm__("lw a0,current;" EACH("sw") "csrr a1,mepc; addi a1,a1,4; sw a1,20(a0); call next_task;"
            EACH("lw") "lw a1,20(a0); csrw mepc,a1; mret");
}

void start_tasks(void (*const *entries)(void))
{
    for (int i = 0; i < TASKS; i++)
        saved[i][1] = (unsigned)(stacks[i] + 128), saved[i][5] = (unsigned)entries[i];
    current = saved[running = TASKS];
    for (;;)
        yield();
}

/* QEMU's test device. */
void finish(void) { for (;;) REG(0x100000) = 0x5555; }

NAKED __attribute__((aligned(64))) void vectors(void)
{
    __asm__(".option push; .option norvc; j switch_handler; j urgent_handler; nop; j first_handler;"
            "nop; j late_handler; .option pop");
}

void reset(void)
{
    __asm__ volatile("csrw mtvec,%0" ::"r"((unsigned)vectors + 1));
    SET(mie, SOFTWARE | SUPERVISOR_SOFTWARE | SUPERVISOR_TIMER);
    SET(mstatus, 8);
    main();
    __asm__ volatile("");
}

NAKED __attribute__((section(".vectors"))) void _start(void)
{
    __asm__("li sp,0x80104000; call reset");
}
