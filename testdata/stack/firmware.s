/* Cortex-M code whose frames can be read off. The comments give each function's worst depth. */
	.syntax	unified
	.cpu	cortex-m4
	.fpu	fpv4-sp-d16
	.thumb

	.macro	function name, frame=0
	.globl	\name
	.type	\name, %function
\name:
	.if	\frame
	push	{r4, lr}
	sub	sp, #\frame - 8
	.endif
	.macro	end_function
	.if	\frame
	add	sp, #\frame - 8
	pop	{r4, pc}
	.endif
	.ltorg
	.size	\name, . - \name
	.purgem	end_function
	.endm
	.endm

	.macro	object name, words:vararg
	.type	\name, %object
\name:	.word	\words
	.size	\name, . - \name
	.endm

	.section .vectors, "a"
	object	vectors, __StackTop, reset, spin, spin, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, tick, uart, uart
	.equ	__StackLimit, 0x20000e80
	.equ	__StackTop, 0x20001000

	.text
	function spin			/* 0 */
	b	spin
	end_function
	function small, 16		/* 16 */
	end_function
	function large, 200		/* 200 */
	end_function
	function hidden, 400		/* 400 */
	end_function
	function tick, 24		/* 40 */
	bl	small
	end_function
	function uart, 8		/* 8 */
	.ifdef	FLOAT
	vmov	s0, r0
	.endif
	end_function

	function reset, 20		/* 220 */
	bl	tail
	ldr	r0, =task
	movs	r2, #64
	bl	xTaskCreate
	end_function
	function xTaskCreate, 8
	end_function
	function task, 56		/* 256 */
1:	bl	large
	b	1b
	end_function

	function tail			/* 200 */
	push	{r4, r5, r6, lr}
	bl	small
	pop	{r4, r5, r6, lr}
	b	large
	end_function

	function shrink_wrapped		/* 216, since the deep call is made outside the frame */
	cbnz	r0, 1f
	push	{r4, r5, r6, lr}
	bl	large
	pop	{r4, r5, r6, pc}
1:	push	{lr}
	sub	sp, #100
	bl	small
	add	sp, #100
	pop	{pc}
	end_function

	function ping			/* 200: tail calls in a ring are a loop */
	cmp	r0, #0
	beq	large
	b	pong
	end_function
	function pong			/* 200 */
	b	ping
	end_function

	function through_table, 8	/* 208 */
	ldr	r1, =table
	ldr	r1, [r1, r0, lsl #2]
	blx	r1
	end_function

	function through_ram, 8		/* unknown: that table can change */
	ldr	r1, =ram_table
	ldr	r1, [r1, r0, lsl #2]
	blx	r1
	end_function

	function through_pointer, 16	/* unknown, or 416 if it calls hidden */
	bl	small
	blx	r4
	end_function

	function recursive, 24
	bl	recursive
	end_function

	function variable
	push	{r7, lr}
	mov	r7, sp
	sub	sp, sp, r0
	bl	small
	mov	sp, r7
	pop	{r7, pc}
	end_function

	function pushes_in_loop
1:	push	{r0}
	subs	r0, #1
	bne	1b
	b	spin
	end_function

	function runs_into_data
	nop
	.word	0
	bx	lr
	end_function

	function new_stack		/* 8: the second half of the address is no frame */
	movw	r0, #0x800
	movt	r0, #0x2000
	mov	sp, r0
	bl	uart
	b	spin
	end_function

	function aborts			/* 16: paths meet at two depths, so the call cannot return */
	cbz	r0, 1f
	push	{r4, lr}
	bl	uart
1:	b	small
	end_function

	function two_switches		/* 216: the last case belongs to the switch inside the frame */
	cbz	r1, 1f
	push	{r4, r5, r6, lr}
	tbb	[r2, r0]
1:	tbb	[r2, r0]
	bl	large
	b	2f
	bl	small
2:	pop	{r4, r5, r6, pc}
	end_function

	function deep_and_shallow	/* 200: the case joins code that has no frame */
	cbz	r1, 1f
	cbz	r2, 2f
	tbb	[r2, r0]
2:	push	{r4, r5, r6, lr}
	tbb	[r2, r0]
	bl	large
	movs	r0, #1
1:	bx	lr
	end_function

	function through_veneer, 8	/* 12: the veneer borrows a register */
	bl	__spin_veneer
	end_function
	function __spin_veneer
	push	{r0}
	ldr	r0, =spin
	mov	ip, r0
	pop	{r0}
	bx	ip
	end_function

	function _printf_i, 8		/* 40, as newlib's calls only this */
	blx	r4
	end_function
	function __ssputs_r, 32
	end_function

	function calls_rom, 8
	ldr	r0, =rom_routine
	blx	r0
	end_function
	.type	rom_routine, %function
	.equ	rom_routine, 0x1fff0001

	.section .rodata
	object	table, small, large
	.data
	object	ram_table, small, hidden
