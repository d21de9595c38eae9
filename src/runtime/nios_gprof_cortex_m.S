/* SPDX-License-Identifier: MIT */
/* The port for Cortex-M. Profiled code must be privileged, or it cannot mask interrupts. */
#include "nios_gprof_port.h"

    .syntax unified
    .thumb

/* gcc pushes the function's return address and calls this, which has to pop it back into lr.
   Only ip and the flags may change. */
begin_function __gnu_mcount_nc
#if __ARM_ARCH_ISA_THUMB == 2
    push {r0-r4, lr}
    ldr r4, .Lstate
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
    ldr r5, .Lstate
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

    /* A new arc. The stack may be only word-aligned here, and C may use the FPU to move data. */
    msr primask, ip
    mov r4, sp
    mov r2, sp
    lsrs r2, #3
    lsls r2, #3
    mov sp, r2
    push {r0, r1}
#ifdef __ARM_PCS_VFP
    vpush {d0-d7}
#endif
    movs r2, #1
    bl nios_gprof_record
#ifdef __ARM_PCS_VFP
    vpop {d0-d7}
#endif
    pop {r0, r1}
    mov sp, r4
    b .Lreturn

    .balign 4
.Lstate:
    .word nios_gprof_state
end_function __gnu_mcount_nc

begin_function nios_gprof_mask
    mrs r0, primask
    cpsid i
    bx lr
end_function nios_gprof_mask

begin_function nios_gprof_unmask
    msr primask, r0
    bx lr
end_function nios_gprof_unmask

/* r0 and r1 are lr and sp as the handler received them. */
begin_function nios_gprof_tick_frame
    push {r4, lr}
    asrs r2, r0, #8
    adds r2, #1
    bne .Lnot_a_handler
    lsls r0, #29                    /* bit 2 of EXC_RETURN says which stack has the frame */
    bpl .Lfetch
    mrs r1, psp
.Lfetch:
    ldr r0, [r1, #24]
.Lcount:
    bl nios_gprof_count_tick
    pop {r4, pc}
.Lnot_a_handler:                    /* the PC is out of reach: count a sample outside the code */
    movs r0, #0
    mvns r0, r0
    b .Lcount
end_function nios_gprof_tick_frame
