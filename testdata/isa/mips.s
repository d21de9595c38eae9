	.include "expect.inc"
	.set	noreorder
	.set	noat

	function first
	jr	$ra
	nop
	end_function
	function second
	eret
	end_function

	.option	pic0
	function direct
	jal	first
	nop
	calls_to first
	bal	second
	nop
	calls_to second
	bnez	$4, second
	nop
	tail_calls second
	j	first
	nop
	tail_calls first
	end_function
	never_returns direct

/* The delay slot runs after the target is read, and before a branch arrives. */
	function delay_slots
	lui	$25, %hi(first)
	addiu	$25, %lo(first)
	jalr	$25
	move	$25, $4
	calls_to first
	lui	$25, %hi(second)
	b	1f
	addiu	$25, %lo(second)
1:	jr	$25
	nop
	tail_calls second
	end_function
	never_returns delay_slots

	.option	pic2
	function through_the_got
	.cpload	$25
	lw	$25, %call16(first)($gp)
	jalr	$25
	nop
	calls_to first
	lw	$gp, 16($sp)
	lw	$25, %call16(second)($gp)
	jalr	$25
	nop
	calls_to second
	jalr	$25
	nop
	calls_unknown
	bal	1f
	nop
1:	lw	$2, 0($4)
	addu	$2, $2, $gp
	jr	$2
	nop
	lw	$25, 0($4)
	jr	$25
	nop
	tail_calls_unknown
	end_function
	never_returns through_the_got

	.ifdef	R6
	function compact
	balc	first
	calls_to first
	lui	$2, %hi(second)
	jialc	$2, %lo(second)
	calls_to second
	beqzc	$4, first
	tail_calls first
	nop
	bc	second
	tail_calls second
	end_function
	never_returns compact
	.endif
