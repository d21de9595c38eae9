/* SPDX-License-Identifier: MIT */
/* What the runtime's files expect of each other.

   A port supplies nios_gprof_mask, nios_gprof_unmask, the tick that fetches the interrupted PC,
   and the hook that -pg code calls. A hook need only pass its two return addresses and 1
   to nios_gprof_record. For speed, ours count a known arc themselves:

       unless running, return
       entry = table + ((from + self) & slot_mask)
       with interrupts masked, follow `next` to the entry that has this from and self,
       and add one to its count unless that would wrap */
#ifndef NIOS_GPROF_PORT_H
#define NIOS_GPROF_PORT_H

/* Offsets in nios_gprof_state. While recording, RUNNING holds the address of RUNNING_MARK. Mere
   truth would not do: -pg code may run at boot, before anything has cleared the memory. */
#define STATE_TABLE 0
#define STATE_SLOT_MASK 4
#define STATE_RUNNING 8
#define STATE_RUNNING_MARK 12

#define ENTRY_FROM 0
#define ENTRY_SELF 4
#define ENTRY_COUNT 8
#define ENTRY_NEXT 12
#define ENTRY_BYTES 16

/* The hook is so hot that a function which shared a bin with it would be given much of its time.
   It therefore starts and ends on the edge of a bin of the default size. */
#define HOOK_ALIGNMENT 16

#ifdef __ASSEMBLER__

/* clang-format off */
.macro begin_function name, alignment=4, binding=globl
#if defined(__arm__) && defined(NIOS_GPROF_EXECUTE_ONLY)
    .section .text.\name, "0x20000006", %progbits /* "ax" and SHF_ARM_PURECODE */
#else
    .section .text.\name, "ax", %progbits
#endif
    .balign \alignment
    .\binding \name
    .type \name, %function
\name:
.endm

.macro end_function name, alignment=2
    .balign \alignment
    .size \name, . - \name
.endm
/* clang-format on */

#else

#if defined(__GNUC__) && !defined(__clang__)
/* Small in a debug build too, and with no loop turned into a call to memset. */
#pragma GCC optimize("Os", "omit-frame-pointer", "no-tree-loop-distribute-patterns")
#if defined(__arm__) && (defined(__ARM_FP) || defined(__ARM_FEATURE_MVE)) && __GNUC__ >= 9
/* The FPU may be off, or hold arguments, and using it would enlarge every later exception frame. */
#pragma GCC target("general-regs-only")
#endif
#define SMALL
/* A tail call would cost a second epilogue. */
#define ONE_EXIT __attribute__((optimize("no-optimize-sibling-calls")))
#else
#define ONE_EXIT
#define SMALL __attribute__((minsize))
#endif

#include <stdint.h>

/* Each of these lets a file be compiled with -pg, like the rest of the firmware. */
#define FUNCTION __attribute__((no_instrument_function, noinline)) SMALL
#define INLINE __attribute__((no_instrument_function, always_inline)) static inline
/* For what only assembly refers to, which link-time optimisation cannot see. */
#define FOR_PORT __attribute__((used))

#define ADDRESS(pointer) ((uint32_t)(uintptr_t)(pointer))
#define BARRIER() __asm__ volatile("" ::: "memory")
/* Hides an address from the compiler, which would otherwise build it anew for each member. */
#define KEEP_IN_REGISTER(pointer) __asm__("" : "+r"(pointer))

#ifdef __cplusplus
extern "C" {
#endif

/* Masks interrupts, and returns what nios_gprof_unmask needs to put them back as they were. */
uint32_t nios_gprof_mask(void);
void nios_gprof_unmask(uint32_t before);

void nios_gprof_record(uint32_t from, uint32_t self, uint32_t amount);
void nios_gprof_count_tick(const void *interrupted);

#ifdef __cplusplus
}
#endif

/* Identifies the build. 0 says that the code was not read. */
INLINE uint32_t nios_gprof_hash(const uint8_t *code, uint32_t bytes)
{
    uint32_t hash = 0;
#ifndef NIOS_GPROF_EXECUTE_ONLY
    while (bytes--)
        hash += (hash << 7) + *code++;
#endif
    (void)code, (void)bytes;
    return hash;
}

#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
/* The bits of EXC_RETURN. Before ARMv8-M, those of TrustZone are always set. */
enum {
    HANDLER_SECURE = 1 << 0,
    ON_PROCESS_STACK = 1 << 2,
    FROM_THREAD = 1 << 3,
    WITHOUT_FPU = 1 << 4,
    WITHOUT_CALLEE_REGISTERS = 1 << 5,
    FRAME_SECURE = 1 << 6
};
enum { FRAME_IP = 4, FRAME_LR, FRAME_PC, FRAME_STATUS, FRAME_WORDS };

/* What the processor stacked, from lr and sp as the handler received them. NULL if that was no
   handler, or if it is Non-secure and interrupted Secure code. */
INLINE const uint32_t *nios_gprof_exception_frame(uint32_t exception_return, uint32_t main_stack)
{
    enum { CALLEE_REGISTER_BYTES = 40, CONTROL_SPSEL = 1 << 1 };
    register uint32_t stack __asm__("r0") = main_stack;
    if (~exception_return >> 8)
        return 0;
    if (!(exception_return & FRAME_SECURE) == !(exception_return & HANDLER_SECURE)) {
        if (exception_return & ON_PROCESS_STACK)
            __asm__ volatile("mrs %0, psp" : "=r"(stack));
    } else if (exception_return & FRAME_SECURE) {
        return 0;
    } else {
        /* By number, since an assembler knows these registers only for ARMv8-M. */
        __asm__ volatile(".inst.w 0xf3ef8094" : "=r"(stack)); /* mrs r0, control_ns */
        if (stack & CONTROL_SPSEL && exception_return & FROM_THREAD)
            __asm__ volatile(".inst.w 0xf3ef8089" : "=r"(stack)); /* mrs r0, psp_ns */
        else
            __asm__ volatile(".inst.w 0xf3ef8088" : "=r"(stack)); /* mrs r0, msp_ns */
    }
    if (exception_return & FRAME_SECURE && !(exception_return & WITHOUT_CALLEE_REGISTERS))
        stack += CALLEE_REGISTER_BYTES;
    return (const uint32_t *)stack;
}
#endif

#endif
#endif
