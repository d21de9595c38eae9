/* The emulator has set the stack pointer, and stops at an instruction that it cannot run. */
        .text
        .global _start
        .type _start, %function
_start:
#if defined __arm__
        bl main
        udf #0
#elif defined __riscv
        la tp, __tls_base
        call main
        unimp
#else
        call main
        break
#endif
        .size _start, . - _start

#ifdef __nios2__
        .macro each operation
        .irp number, 16, 17, 18, 19, 20, 21, 22, 23, 27, 28, 31
        \operation r\number, 4 * (\number - 16)(r4)
        .endr
        .endm
        .set noat
        .set nobreak

        .global setjmp, longjmp
        .type setjmp, %function
setjmp: each stw
        movi r2, 0
        ret
        .size setjmp, . - setjmp

        .type longjmp, %function
longjmp:
        each ldw
        mov r2, r5
        ret
        .size longjmp, . - longjmp
#endif
