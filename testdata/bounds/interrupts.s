/* `reset` needs 8 bytes and `tick` 16. Each option adds one thing that bears on interrupts. */
	.syntax	unified
	.arch	armv8.1-m.main
	.arch_extension mve
	.thumb

	.macro	function name
	.globl	\name
	.type	\name, %function
\name:
	.endm

	.section .vectors, "a"
vectors: .word	0x20001000, reset, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, tick

	.text
	function reset
	push	{r4, lr}
	ldr	r0, =0xe000ed00
	.ifdef	MOVED
	ldr	r1, =ram_vectors
	ldr	r2, =installed
	str	r2, [r1, #60]
	.else
	ldr	r1, =vectors
	.endif
	str	r1, [r0, #8]
	.ifdef	HELIUM
	vadd.i32 q0, q1, q2
	.endif
1:	b	1b
	.ltorg

	function tick
	push	{r4, r5, r6, lr}
	pop	{r4, r5, r6, pc}

	function installed
	sub	sp, #400
	add	sp, #400
	.ifdef	SECURE
	bxns	lr
	.else
	bx	lr
	.endif

	.bss
ram_vectors: .space 64
