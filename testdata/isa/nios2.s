	.include "expect.inc"

	function first
	ret
	end_function
	function second
	ret
	end_function

	function direct
	call	first
	calls_to first
	call	direct
	calls_to direct
	beq	r4, zero, second
	tail_calls second
	bne	r4, r5, direct
	jmpi	first
	tail_calls first
	end_function
	never_returns direct

	function through_constants
	movia	r16, first
	movhi	r2, %hi(second)
	ori	r2, r2, %lo(second)
	callr	r2
	calls_to second
	callr	r2
	calls_unknown
	callr	r16
	calls_to first
	addi	r3, r16, 2
	callr	r3
	calls_unknown
	mov	r8, r16
	jmp	r8
	tail_calls first
	end_function
	never_returns through_constants

/* Only one of the two paths to the call changes the register. */
	function paths_disagree
	movia	r2, first
	beq	r4, zero, 1f
	movia	r2, second
1:	callr	r2
	calls_unknown
	ret
	end_function

	function changed_in_a_loop
	movia	r16, first
	movia	r17, second
1:	callr	r16
	calls_unknown
	callr	r17
	calls_to second
	ldw	r16, 0(r2)
	bne	r16, zero, 1b
	ret
	end_function

	function after_an_epilogue
	movia	r16, first
	beq	r4, zero, 1f
	ldw	r16, 0(sp)
	ret
	nop
1:	callr	r16
	calls_to first
	ret
	end_function

	function switch
	movhi	r3, %hiadj(cases)
	add	r3, r3, r4
	ldw	r3, %lo(cases)(r3)
	jmp	r3
.Lcase:	ret
	end_function

/* As an instruction, the table's entry would be a call. */
	function switch_with_its_table
	movia	r3, 1f
	add	r3, r4, r3
	ldw	r3, 0(r3)
	jmp	r3
1:	.word	2f
	.balign	64
2:	ret
	end_function

	function handler_table
	movia	r3, handlers
	add	r3, r4, r3
	ldw	r3, 0(r3)
	jmp	r3
	tail_calls_unknown
	end_function
	never_returns handler_table

	function slots
	movia	r16, handlers
	ldw	r2, 4(r16)
	callr	r2
	calls_to second
	movia	r2, variable
	ldw	r2, 0(r2)
	callr	r2
	calls_unknown
	ret
	end_function

	function returns_through_a_copy
	mov	r8, ra
	jmp	r8
	.word	0
	end_function

	.ifndef	R2
/* The linker adds nameless stubs for these, which it encodes as R1 whatever the rest is. */
	function across_segments
	call	far
	calls_to far
	jmpi	far
	tail_calls far
	end_function
	never_returns across_segments

	.else
	function narrow
	push.n	{ra, r16}, 0
	call	first
	calls_to first
	movia	r16, second
	add.n	r2, r3, r4
	stw.n	r16, 0(r2)
	mov.n	r8, r16
	callr.n	r8
	calls_to second
	beqz.n	r2, 1f
	ldw.n	r16, 0(r2)
1:	callr.n	r16
	calls_unknown
	pop.n	{r16, ra}, 0
	end_function

	function narrow_jumps
	movia	r2, first
	br.n	1f
	movi.n	r2, 1
	br.n	narrow_jumps
1:	jmpr.n	r2
	tail_calls first
	end_function
	never_returns narrow_jumps

	function narrow_return
	ret.n
	nop.n
	end_function
	.endif

	.section .far, "ax"
	function far
	ret
	end_function

	.section .rodata
cases:	.word	.Lcase
handlers:	.word	first, second
	.data
variable:	.word	first
