	.include "expect.inc"

	function first
	ret
	end_function
	function second
	reti
	end_function

	function direct
	call	first
	calls_to first
	rcall	second
	calls_to second
	rcall	.+0
	brne	first
	tail_calls first
	sbrc	r24, 0
	jmp	second
	tail_calls second
	cpse	r24, r25
	rjmp	first
	tail_calls first
	jmp	second
	tail_calls second
	end_function
	never_returns direct

/* The word after each of these would be an RCALL. */
	function not_calls
	lds	r24, 0xdff0
	sts	0xdff0, r24
	sbis	0x10, 1
	ret
	rcall	through_registers
	calls_to through_registers
	end_function

	function through_registers
	ldi	r16, pm_lo8(second)
	ldi	r17, pm_hi8(second)
	movw	r30, r16
	icall
	calls_to second
	icall
	calls_unknown
	mov	r30, r16
	mov	r31, r17
	icall
	calls_to second
	ldi	r30, lo8(slot)
	ldi	r31, hi8(slot)
	lpm	r0, Z+
	lpm	r31, Z
	mov	r30, r0
	icall
	calls_to second
/* The same address in the data space is another place. */
	lds	r30, slot
	lds	r31, slot + 1
	icall
	calls_unknown
	movw	r30, r16
	inc	r30
	icall
	calls_unknown
	movw	r30, r16
	sbrc	r24, 0
	ldi	r30, 0
	icall
	calls_unknown
	movw	r30, r24
	ijmp
	tail_calls_unknown
	end_function
	never_returns through_registers

	.type	slot, %object
slot:	.word	pm(second)
	.size	slot, 2
