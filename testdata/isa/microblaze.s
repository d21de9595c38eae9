	.include "expect.inc"

	function first
	rtsd	r15, 8
	nop
	end_function
	function second
	rtid	r14, 0
	nop
	end_function

	function direct
	brlid	r15, first
	nop
	calls_to first
	bralid	r15, second
	nop
	calls_to second
	brlid	r15, far
	nop
	calls_to far
	brki	r16, second
	calls_to second
	brki	r14, 8
	mbar	16
	beqi	r5, second
	tail_calls second
	bneid	r5, first
	nop
	tail_calls first
	brai	far
	tail_calls far
	end_function
	never_returns direct

	function through_registers
	addik	r19, r0, first
	brald	r15, r19
	addk	r3, r19, r0
	calls_to first
	brald	r15, r3
	nop
	calls_unknown
	lwi	r3, r0, slot
	brald	r15, r3
	addik	r19, r19, 8
	calls_to second
	brald	r15, r19
	cmp	r19, r0, r19
	calls_to second
	brald	r15, r19
	nop
	calls_unknown
	bra	r5
	tail_calls_unknown
	end_function
	never_returns through_registers

	function switch
	lwi	r3, r5, cases
	brad	r3
	nop
1:	br	r6
	rtsd	r15, 8
	nop
	end_function

	function leaf /* stack: 16 */
	addik	r1, r1, -16
	rtsd	r15, 8
	addik	r1, r1, 16
	end_function

	function framed /* stack: 70024 */
	addik	r1, r1, -70000
	swi	r15, r1, 0
	brlid	r15, leaf
	addik	r1, r1, -8
	calls_to leaf
	lwi	r15, r1, 8
	addik	r1, r1, 70008
	rtsd	r15, 8
	nop
	end_function

	function variable /* stack: null */
	addk	r19, r1, r0
	rsubk	r1, r5, r1
	rtsd	r15, 8
	addk	r1, r19, r0
	end_function

	.section .rodata
slot:	.long	second
cases:	.long	1b

	.section .far, "ax"
	function far
	brid	first
	nop
	tail_calls first
	end_function
	never_returns far
