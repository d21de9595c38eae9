	.include "expect.inc"

	.macro	call_to operand
	.ifdef	LARGE
	calla	\operand
	.else
	call	\operand
	.endif
	.endm
	.macro	load from, to
	.ifdef	LARGE
	mova	\from, \to
	.else
	mov	\from, \to
	.endif
	.endm
	.macro	return
	load	@sp+, pc
	.endm

	function first
	return
	end_function
	function second
	reti
	end_function

	function direct
	call_to	#first
	calls_to first
	jne	second
	tail_calls second
	jl	1f
	jmp	first
	tail_calls first
1:	load	#second, pc
	tail_calls second
	end_function
	never_returns direct

	function through_registers
	load	#first, r10
	call_to	r10
	calls_to first
	load	r10, r12
	call_to	r12
	calls_to first
	call_to	r12
	calls_unknown
	call_to	&slot
	calls_to second
	.ifndef	LARGE
	call	slot
	calls_to second
	.endif
	load	#slot, r13
	call_to	@r13
	calls_to second
	swpb	r10
	call_to	r10
	calls_unknown
	call_to	4(r12)
	calls_unknown
	load	r12, pc
	tail_calls_unknown
	end_function
	never_returns through_registers

/* Each operand word here would be a CALL. */
	function not_calls
	mov	#0x12b0, &0x12b0
	add.b	0x12b0(r4), 0x12b0(r5)
	push	#0x12b0
	mov	#1, 0x12b0(r6)
	mov	#8, r7
	rra	&0x12b0
	.ifdef	LARGE
	movx.a	#0x112b0, &0x112b0
	pushx.a	#0x112b0
	mova	#0x112b0, r12
	mova	r12, 0x12b0(r4)
	cmpa	#0x112b0, r12
	pushm.a	#3, r10
	popm.a	#3, r10
	.endif
	call_to	#second
	calls_to second
	return
	end_function

	function switch
	add	r12, pc
	jmp	1f
	load	cases(r12), pc
1:	return
	end_function

/* The figures are for the small code model and the large. */
	function pushes /* stack: 6 18 */
	push	r10
	push.b	r9
	.ifdef	LARGE
	pushm.a	#2, r8
	pushm.w	#1, r6
	popm.w	#1, r6
	popm.a	#2, r8
	.endif
	br	#__mspabi_func_epilog_2
	tail_calls __mspabi_func_epilog_2
	end_function
	never_returns pushes
	function __mspabi_func_epilog_2
	pop	r9
	end_function
	function __mspabi_func_epilog_1
	pop	r10
	return
	end_function

	function framed /* stack: 620 634 */
	sub	#600, sp
	add	#-4, sp
	sub	#8, sp
	call_to	#pushes
	calls_to pushes
	add	#612, sp
	return
	end_function

	function variable /* stack: null */
	mov	sp, r4
	sub	r12, sp
	mov	r4, sp
	return
	end_function

	.macro	pointer target
	.ifdef	LARGE
	.long	\target
	.else
	.word	\target
	.endif
	.endm
	.section .rodata
	.balign	2
slot:	pointer	second
cases:	pointer	1b
