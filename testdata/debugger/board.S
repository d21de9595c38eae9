/* Cortex-M code for a scripted server to show. It never runs: the tests put its labels in the
   registers and on the stack. Only `opaque` has CFI. */
        .syntax unified
        .thumb
        .cfi_sections .debug_frame
#define FUNCTION(name) .global name; .type name, %function; name
#define END(name) .size name, . - name

        .text
vectors:
        .word 0x20002000, reset, 0, HardFault_Handler, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0
        .word PendSV_Handler, SysTick_Handler, shared_handler, shared_handler

        .data
        .word worker, task_exit, z_thread_entry, callback

/* Some vendors' linker scripts give the devices a section. */
        .section .devices, "aw", %nobits
        .space 0x5000

        .text
FUNCTION(reset):
        bl main
after_main:
        b .
END(reset)

FUNCTION(main):
        push {r4, lr}
        bl outer
after_outer:
        bl fork
after_fork:
        blx r4
after_pointer:
        bl opaque
after_opaque:
        bl idle
after_idle:
        cbz r0, 1f
        bl panic
1:      cbz r1, 2f
        bl panic
2:      bl give_up
        pop {r4, pc}
END(main)

FUNCTION(outer):
        push {r4, r7, lr}
outer_pushed:
        sub sp, #500
        bl relay
after_relay:
        add sp, #500
outer_leaving:
        pop {r4, r7, pc}
END(outer)

FUNCTION(relay):
        b.w leaf
END(relay)

FUNCTION(fork):
        cmp r0, #0
        beq.w left
        b.w right
END(fork)

FUNCTION(left):
        b.w leaf
END(left)

FUNCTION(right):
        b.w leaf
END(right)

FUNCTION(leaf):
        adds r0, #1
in_leaf:
        bx lr
END(leaf)

FUNCTION(callback):
        b.w deep
END(callback)

FUNCTION(deep):
        bx lr
END(deep)

/* Only its author knows that r0 is 16. */
FUNCTION(opaque):
        .cfi_startproc
        push {r4, lr}
        sub sp, sp, r0
        .cfi_def_cfa_offset 24
        .cfi_offset lr, -4
in_opaque:
        add sp, sp, r0
        pop {r4, pc}
        .cfi_endproc
END(opaque)

FUNCTION(idle):
        wfi
after_wfi:
        bx lr
END(idle)

/* Keeps no return address, as clang has it for a function that never returns. */
FUNCTION(give_up):
        bl leaf
after_giving_up:
        bkpt
        b give_up
END(give_up)

FUNCTION(panic):
        bl leaf
after_panic:
        b panic
END(panic)

FUNCTION(worker):
        push {r3, lr}
1:      bl leaf
after_work:
        b 1b
END(worker)

FUNCTION(task_exit):
        b .
END(task_exit)

FUNCTION(z_thread_entry):
        push {r3, lr}
        blx r0
after_entry:
        b .
END(z_thread_entry)

FUNCTION(SysTick_Handler):
        b.w tick
END(SysTick_Handler)

FUNCTION(tick):
        push {r3, lr}
        bl leaf
after_tick:
        pop {r3, pc}
END(tick)

FUNCTION(PendSV_Handler):
        bl leaf
after_switch:
        mvn lr, #2
        bx lr
END(PendSV_Handler)

FUNCTION(shared_handler):
        bx lr
END(shared_handler)

FUNCTION(HardFault_Handler):
        b .
END(HardFault_Handler)

FUNCTION(bulk):
        .rept 3000
        adds r0, #1
        .endr
end_of_bulk:
        bx lr
END(bulk)
