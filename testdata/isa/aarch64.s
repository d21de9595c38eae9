	.include "expect.inc"
	.arch	armv8.3-a

	function first
	ret
	end_function
	function second
	retaa
	end_function

	function direct
	bl	first
	calls_to first
	b.ne	second
	tail_calls second
	cbz	x0, first
	tail_calls first
	tbnz	w0, #3, second
	tail_calls second
	bl	far
	calls_to far
	b	far
	tail_calls far
	end_function
	never_returns direct

	function through_constants
	adrp	x19, first
	add	x19, x19, :lo12:first
	movz	x1, #:abs_g1:second
	movk	x1, #:abs_g0_nc:second
	stp	x1, x19, [sp, #-16]!
	blr	x1
	calls_to second
	blr	x1
	calls_unknown
	blr	x19
	calls_to first
	adrp	x2, handlers
	ldr	x2, [x2, :lo12:handlers]
	blr	x2
	calls_to first
	ldr	x3, =second
	blr	x3
	calls_to second
	mov	x16, x19
	ldp	x20, x19, [sp], #16
	cbz	x0, 1f
	br	x16
	tail_calls first
1:	br	x19
	tail_calls_unknown
	.ltorg
	end_function
	never_returns through_constants

	function switch
	ldrb	w0, [x1, w0, uxtw]
	adr	x1, 1f
	add	x0, x1, w0, sxtb #2
	br	x0
1:	adr	x1, handlers
	ldr	x16, [x1, x0, lsl #3]
	br	x16
	tail_calls_unknown
	end_function
	never_returns switch

	.section .far, "ax"
	function far
	ret
	end_function

	.section .rodata
	.balign	8
handlers:	.xword	first, second
