/* SPDX-License-Identifier: MIT */
/* The port for RV32I and RV32E in machine mode, Nios V included. */
#ifdef __riscv
#include "nios_gprof_port.h"

/* Spelled with .insn, so that -march need not name Zicsr, which older tools do not know. */
#define MSTATUS 0x300
#define MEPC 0x341
#define CSRW(csr, source) .insn i SYSTEM, 1, zero, source, csr
#define CSRR(result, csr) .insn i SYSTEM, 2, result, zero, csr
#define MASK(before) .insn i SYSTEM, 7, before, x8, MSTATUS /* csrrci of bit 3, MIE */

.macro each_argument operation
    \operation ra, 0(sp)
    \operation a1, 8(sp)
    \operation a2, 12(sp)
    \operation a3, 16(sp)
    \operation a4, 20(sp)
    \operation a5, 24(sp)
#ifndef __riscv_32e
    \operation a6, 28(sp)
    \operation a7, 32(sp)
#endif
.endm

/* gcc calls this after the prologue, having moved the first argument out of a0 to pass the
   function's return address there. Nothing in the runtime touches a floating-point register, so
   it also works with the FPU off.

   clang passes no such address before version 20, and every caller would be wrong. There, -pg is
   left to fail at the link, and the hooks of -finstrument-functions-after-inlining serve. */
#if defined(__clang__) && __clang_major__ < 20
#define HOOK nios_gprof_mcount
#else
#define HOOK _mcount
#endif
begin_function HOOK, HOOK_ALIGNMENT
    lla t1, nios_gprof_state + STATE_RUNNING_MARK
    lw t2, STATE_RUNNING - STATE_RUNNING_MARK(t1)
    bne t2, t1, .Lreturn
    lw t2, STATE_SLOT_MASK - STATE_RUNNING_MARK(t1)
    lw t1, STATE_TABLE - STATE_RUNNING_MARK(t1)
    add t0, a0, ra
    and t0, t0, t2
    add t1, t1, t0
    MASK(t0)
.Lcompare:
    lw t2, ENTRY_FROM(t1)
    bne t2, a0, .Lnext
    lw t2, ENTRY_SELF(t1)
    bne t2, ra, .Lnext
    lw t2, ENTRY_COUNT(t1)
    addi t2, t2, 1
    beqz t2, .Lunmask
    sw t2, ENTRY_COUNT(t1)
.Lunmask:
    CSRW(MSTATUS, t0)
.Lreturn:
    ret
.Lnext:
    lw t1, ENTRY_NEXT(t1)
    bnez t1, .Lcompare

    CSRW(MSTATUS, t0)
    addi sp, sp, -48
    each_argument sw
    mv a1, ra
    li a2, 1
    call nios_gprof_record
    each_argument lw
    addi sp, sp, 48
    ret
end_function HOOK, HOOK_ALIGNMENT

#ifdef __clang__
begin_function __cyg_profile_func_enter, HOOK_ALIGNMENT, weak
    mv a0, a1
    tail HOOK
end_function __cyg_profile_func_enter

begin_function __cyg_profile_func_exit, 4, weak
    ret
end_function __cyg_profile_func_exit, HOOK_ALIGNMENT
#endif

begin_function nios_gprof_mask
    MASK(a0)
    ret
end_function nios_gprof_mask

begin_function nios_gprof_unmask
    CSRW(MSTATUS, a0)
    ret
end_function nios_gprof_unmask

begin_function nios_gprof_tick
    CSRR(a0, MEPC)
    tail nios_gprof_count_tick
end_function nios_gprof_tick

#endif
