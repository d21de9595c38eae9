/* SPDX-License-Identifier: MIT */
/* Samples call stacks and tasks of firmware on one core, compiled as it is. Link
   nios_gprof_stacks.c, call nios_gprof_stacks_tick from a timer and nios_gprof_stacks_send when
   there is time, and give the console log to nios-gprof. It never masks interrupts. Threads and
   interrupts may call any function at any time, except that init must not interrupt another, and
   nothing may call send or init while send is under way. */
#ifndef NIOS_GPROF_STACKS_H
#define NIOS_GPROF_STACKS_H

#include "nios_gprof.h"

#ifdef __cplusplus
#define NIOS_GPROF_C_LINKAGE extern "C"
extern "C" {
#else
#define NIOS_GPROF_C_LINKAGE
#endif

struct nios_gprof_stacks_config {
    /* For samples that wait to be sent: at least 1024 bytes, of which one sample may take a
       quarter. */
    char *buffer;
    size_t buffer_bytes;
    struct nios_gprof_range code[2]; /* the second may be left empty */
    /* Memory that holds the main stack, and ends where that does. Beyond this and the running
       task's own, no stack is read. */
    struct nios_gprof_range stack;
    uint32_t rate;     /* ticks per second */
    void (*put)(char); /* writes a character; NULL if the buffer is to be read from a RAM dump */

    /* Optional, and called by the tick. Fills in the running task's stack, if it knows that, and
       returns the task's name or NULL. The header for each kernel has one. */
    const char *(*task)(struct nios_gprof_range *stack);
};

/* Begins a run, stopped and empty. `config` must last. False if the buffer is too small; the other
   functions then do nothing. */
bool nios_gprof_stacks_init(const struct nios_gprof_stacks_config *config);

void nios_gprof_stacks_start(void);
void nios_gprof_stacks_stop(void);

/* Passes what is waiting to `put`, but at most so many characters, and returns how many. After
   a stop, all has been sent once it returns 0. */
size_t nios_gprof_stacks_send(size_t most);
#define NIOS_GPROF_ALL ((size_t)-1)

/* Code that was interrupted. */
struct nios_gprof_registers {
    uint32_t pc, sp;
    uint32_t words[3];  /* Cortex-M: lr, r7, ip. RV32: ra, s0, t0. Nios II: ra, fp, r8. */
    uint32_t exception; /* on Cortex-M, the one that it was handling, or 0 */
};

void nios_gprof_stacks_sample(const struct nios_gprof_registers *registers);

/* As NIOS_GPROF_HANDLER last saw them. On RV32 and Nios II each trap changes them, so a handler
   that lets interrupts in copies them first, and samples the copy. */
extern struct nios_gprof_registers nios_gprof_interrupted;

/* Call it in the timer's handler, or in anything that the handler calls. */
#define nios_gprof_stacks_tick() nios_gprof_stacks_sample(&nios_gprof_interrupted)

/* NIOS_GPROF_HANDLER(name, handler) defines the function `name`, which notes the interrupted
   registers and goes on to `handler`. */
#define NIOS_GPROF_NAKED(name) \
    NIOS_GPROF_C_LINKAGE void name(void); \
    __attribute__((naked, no_instrument_function, used)) void name(void)

#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
/* `name` is the timer's entry in the vector table, and `handler` is a plain function. It ends by
   wiping the frames that the tick used: a program that runs on the same stack would inherit their
   words in its buffers, and every later sample would carry them. */
#define NIOS_GPROF_HANDLER(name, handler) \
    NIOS_GPROF_NAKED(name) \
    { \
        __asm__ volatile("mov r0, lr\n mov r1, sp\n mov r2, r7\n push {r0, lr}\n" \
                         "bl %c0\n bl %c1\n" \
                         "movs r0, #0\n movs r1, #0\n movs r2, #0\n movs r3, #0\n" \
                         ".rept 7\n push {r0-r3}\n .endr\n add sp, #112\n pop {r0, pc}" ::"i"( \
                             nios_gprof_stacks_note), \
                         "i"(handler)); \
    }
void nios_gprof_stacks_note(uint32_t exception_return, uint32_t main_stack, uint32_t frame);

#elif defined(__riscv)
/* `name` goes into mtvec or the vector table in place of `handler`, which ends with mret. The
   .insn reads mepc, and does not need Zicsr in -march. */
#define NIOS_GPROF_HANDLER(name, handler) \
    NIOS_GPROF_C_LINKAGE void name(void) __attribute__((aligned(64))); \
    NIOS_GPROF_NAKED(name) \
    { \
        __asm__ volatile("addi sp, sp, -16\n sw t1, 0(sp)\n lla t1, %0\n" \
                         "sw ra, 8(t1)\n sw s0, 12(t1)\n sw t0, 16(t1)\n" \
                         ".insn i SYSTEM, 2, t0, zero, 0x341\n sw t0, 0(t1)\n" \
                         "addi t0, sp, 16\n sw t0, 4(t1)\n" \
                         "lw t0, 16(t1)\n lw t1, 0(sp)\n addi sp, sp, 16\n" \
                         "j %1" ::"i"(&nios_gprof_interrupted), \
                         "i"(handler)); \
    }

/* Nios II needs no macro. The code is in the section .exceptions.entry.user, which the HAL's linker
   script puts at the start of the exception entry. */
#endif

#ifdef __cplusplus
}
#endif

#endif
