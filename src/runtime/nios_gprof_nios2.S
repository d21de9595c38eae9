/* SPDX-License-Identifier: MIT */
/* The port for Nios II. */
#ifdef __nios2__
#include "nios_gprof_port.h"

#define STATUS_PIE 1

.macro mask before, scratch
    rdctl \before, status
    movi \scratch, ~STATUS_PIE
    and \scratch, \scratch, \before
    wrctl status, \scratch
.endm

/* r12 is a nested function's static chain. */
.macro each_argument operation
    \operation ra, 0(sp)
    \operation r4, 4(sp)
    \operation r5, 8(sp)
    \operation r6, 12(sp)
    \operation r7, 16(sp)
    \operation r8, 20(sp)
    \operation r12, 24(sp)
.endm

/* gcc calls this before the prologue, with the function's return address in r8. */
begin_function _mcount, HOOK_ALIGNMENT
    movia r2, nios_gprof_state + STATE_RUNNING_MARK
    ldw r3, STATE_RUNNING - STATE_RUNNING_MARK(r2)
    bne r3, r2, .Lreturn
    ldw r3, STATE_SLOT_MASK - STATE_RUNNING_MARK(r2)
    ldw r2, STATE_TABLE - STATE_RUNNING_MARK(r2)
    add r9, r8, ra
    and r9, r9, r3
    add r2, r2, r9
    mask r9, r3
.Lcompare:
    ldw r3, ENTRY_FROM(r2)
    bne r3, r8, .Lnext
    ldw r3, ENTRY_SELF(r2)
    bne r3, ra, .Lnext
    ldw r3, ENTRY_COUNT(r2)
    addi r3, r3, 1
    beq r3, zero, .Lunmask
    stw r3, ENTRY_COUNT(r2)
.Lunmask:
    wrctl status, r9
.Lreturn:
    ret
.Lnext:
    ldw r2, ENTRY_NEXT(r2)
    bne r2, zero, .Lcompare

    wrctl status, r9
    addi sp, sp, -28
    each_argument stw
    mov r4, r8
    mov r5, ra
    movi r6, 1
    call nios_gprof_record
    each_argument ldw
    addi sp, sp, 28
    ret
end_function _mcount, HOOK_ALIGNMENT

/* The name that older compilers call. */
    .weak mcount
    .set mcount, _mcount

begin_function nios_gprof_mask
    mask r2, r3
    ret
end_function nios_gprof_mask

begin_function nios_gprof_unmask
    wrctl status, r4
    ret
end_function nios_gprof_unmask

/* ea is one past the instruction that the interrupt kept from running. */
begin_function nios_gprof_tick
    addi r4, ea, -4
    jmpi nios_gprof_count_tick
end_function nios_gprof_tick

#endif
