	.include "expect.inc"

	function first
	retl
	nop
	end_function
	function second
	save	%sp, -96, %sp
	ret
	restore
	end_function

	function direct
	save	%sp, -96, %sp
	call	first
	nop
	calls_to first
	call	1f
	nop
1:	be,a	second
	nop
	tail_calls second
	call	second
	restore
	tail_calls second
	end_function
	never_returns direct

	function leaf_tail_calls
	mov	%o7, %g1
	call	first
	mov	%g1, %o7
	tail_calls first
	ba,a	second
	tail_calls second
	end_function
	never_returns leaf_tail_calls

	function through_constants
	save	%sp, -96, %sp
	set	first, %l0
	sethi	%hi(second), %g1
	call	%g1 + %lo(second)
	nop
	calls_to second
	call	%g1
	nop
	calls_unknown
	call	%l0
	nop
	calls_to first
	bne,a	1f
	mov	%i0, %l0
1:	jmp	%l0
	restore
	tail_calls_unknown
	end_function
	never_returns through_constants

	function switch
	set	cases, %g2
	ld	[%g2 + %o0], %g1
	jmp	%g1
	nop
.Lcase:	retl
	nop
	end_function

	.section .rodata
cases:	.word	.Lcase
