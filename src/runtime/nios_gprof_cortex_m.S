/* SPDX-License-Identifier: MIT */
/* The port for Cortex-M. Profiled code must be privileged, or it cannot mask interrupts. */
#ifdef __arm__
#include "nios_gprof_port.h"

    .syntax unified
    .thumb

/* With no constant among the code, where the core allows, since flash may be execute-only. */
.macro locate_state register
#if __ARM_ARCH_ISA_THUMB == 2 || __ARM_ARCH >= 8
    movw \register, #:lower16:nios_gprof_state
    movt \register, #:upper16:nios_gprof_state
#elif defined(NIOS_GPROF_EXECUTE_ONLY)
    movs \register, #:upper8_15:nios_gprof_state
    lsls \register, #8
    adds \register, #:upper0_7:nios_gprof_state
    lsls \register, #8
    adds \register, #:lower8_15:nios_gprof_state
    lsls \register, #8
    adds \register, #:lower0_7:nios_gprof_state
#else
    ldr \register, =nios_gprof_state
#endif
.endm

/* The compiler pushes the function's return address and calls this, which has to pop it back into
   lr. Only ip and the flags may change. */
begin_function __gnu_mcount_nc, HOOK_ALIGNMENT
#if __ARM_ARCH_ISA_THUMB == 2
    push {r0-r4, lr}
    locate_state r4
    ldm r4!, {r1-r3}                /* table, slot mask, running */
    cmp r3, r4
    bne .Lreturn
    ldr r0, [sp, #24]
    add r3, r0, lr
    ands r2, r3
    add r1, r2
    mrs ip, primask
    cpsid i
.Lcompare:
    ldm r1, {r2-r4}                 /* from, self, count */
    cmp r2, r0
    bne .Lnext
    cmp r3, lr
    bne .Lnext
    adds r4, #1
    bcs .Lunmask
    str r4, [r1, #ENTRY_COUNT]
.Lunmask:
    msr primask, ip
.Lreturn:
    pop {r0-r4, ip, lr}
    bx ip
.Lnext:
    ldr r1, [r1, #ENTRY_NEXT]
    cmp r1, #0
    bne .Lcompare
    mov r1, lr
#else
    /* Thumb-1 cannot pop into lr, so the two return addresses trade places. */
    push {r0-r5}
    ldr r0, [sp, #24]
    mov r1, lr
    str r1, [sp, #24]
    locate_state r5
    ldm r5!, {r2-r4}                /* table, slot mask, running */
    cmp r4, r5
    bne .Lreturn
    adds r4, r0, r1
    ands r3, r4
    adds r2, r3
    mrs ip, primask
    cpsid i
.Lcompare:
    ldm r2!, {r3, r4}               /* from, self; r2 is left at the count */
    cmp r3, r0
    bne .Lnext
    cmp r4, r1
    bne .Lnext
    ldr r3, [r2]
    adds r3, #1
    bcs .Lunmask
    str r3, [r2]
.Lunmask:
    msr primask, ip
.Lreturn:
    mov lr, r0
    pop {r0-r5, pc}
.Lnext:
    ldr r2, [r2, #ENTRY_NEXT - ENTRY_COUNT]
    cmp r2, #0
    bne .Lcompare
#endif

    /* A new arc. The stack may be only word-aligned here. */
    msr primask, ip
    mov r4, sp
    mov r2, sp
    lsrs r2, #3
    lsls r2, #3
    mov sp, r2
    push {r0, r1}
    movs r2, #1
    bl nios_gprof_record
    pop {r0, r1}
    mov sp, r4
    b .Lreturn
    .ltorg
end_function __gnu_mcount_nc, HOOK_ALIGNMENT

begin_function nios_gprof_mask
    mrs r0, primask
    cpsid i
    bx lr
end_function nios_gprof_mask

begin_function nios_gprof_unmask
    msr primask, r0
    bx lr
end_function nios_gprof_unmask

#endif
