	.include "expect.inc"

	function first
	blr
	end_function
	function second
	rfi
	end_function

	function direct
	bl	first
	calls_to first
	bnel	second
	calls_to second
	bla	first
	calls_to first
	bcl	20, 31, 1f
1:	beq	second
	tail_calls second
	bl	far
	calls_to far
	b	first
	tail_calls first
	end_function
	never_returns direct

	function through_constants
	lis	31, first@ha
	addi	31, 31, first@l
	lis	9, second@h
	ori	9, 9, second@l
	mtctr	9
	bctrl
	calls_to second
	bctrl
	calls_unknown
	mtlr	31
	blrl
	calls_to first
	beqlr
	mr	9, 31
	mtctr	9
	bctr
	tail_calls first
	end_function

	function switch
	lis	9, cases@ha
	addi	9, 9, cases@l
	lwzx	9, 9, 3
	mtctr	9
	bctr
.Lcase:	lwz	9, 0(3)
	mtctr	9
	bctr
	tail_calls_unknown
	end_function
	never_returns switch

	.section .far, "ax"
	function far
	blr
	end_function

	.section .rodata
cases:	.long	.Lcase
