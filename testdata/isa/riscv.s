	.include "expect.inc"
	.option	norelax

	function first
	ret
	end_function
	function second
	mret
	end_function
	function millicode
	jr	t0
	end_function

	function direct
	jal	first
	calls_to first
	call	second
	calls_to second
	.ifdef	RV32
	c.jal	first
	calls_to first
	.endif
	beq	a0, a1, second
	tail_calls second
	c.beqz	a0, 1f
	c.j	first
	tail_calls first
1:	tail	second
	tail_calls second
	end_function
	never_returns direct

	function through_constants
	lui	a5, %hi(second)
	addi	a5, a5, %lo(second)
	jal	t0, millicode
	calls_to millicode
	lla	s1, first
	jalr	a5
	calls_to second
	jalr	a5
	calls_unknown
	jalr	s1
	calls_to first
	mv	t1, s1
	c.and	s1, a0
	bnez	a0, 1f
	jr	t1
	tail_calls first
1:	jr	s1
	tail_calls_unknown
	end_function
	never_returns through_constants

	function through_a_slot
	lla	a4, handlers
	.ifdef	RV32
	c.lw	a5, 4(a4)
	.else
	c.ld	a5, 8(a4)
	.endif
	jr	a5
	tail_calls second
	end_function
	never_returns through_a_slot

	function switches
	lla	a4, cases
	add	a5, a0, a4
	lw	a5, 0(a5)
	beqz	a1, 1f
	jr	a5
1:	add	a5, a5, a4
	jr	a5
.Lcase:	ret
	end_function

	.section .rodata
handlers:	.dc.a	first, second
cases:	.word	.Lcase

.ifdef RV32
	.text
	function table_jumps
	.insn	2, 0xa082	/* cm.jalt 32 */
	calls_to first
	.insn	2, 0xa002	/* cm.jt 0 */
	tail_calls second
	end_function
	never_returns table_jumps

	.section .riscv.jvt, "a"
	.globl	__jvt_base$
__jvt_base$:
	.word	second
	.fill	31, 4, 0
	.word	first
.endif
