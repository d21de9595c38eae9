	.include "expect.inc"
	.set	noat

	function first
	ldgp	$29, 0($27)
	ret
	end_function
	function second
	ret
	end_function

	function direct
	bsr	$26, second
	calls_to second
	bsr	$26, first + 8
	calls_to first
	beq	$16, second
	tail_calls second
	br	first + 8
	tail_calls first
	end_function
	never_returns direct

	function through_the_got
	ldgp	$29, 0($27)
	ldq	$9, second($29) !literal
	ldq	$27, first($29) !literal
	jsr	$26, ($27)
	calls_to first
	ldgp	$29, 0($26)
	jsr	$26, ($27)
	calls_unknown
	ldgp	$29, 0($26)
	ldah	$27, first($29) !gprelhigh
	lda	$27, first($27) !gprellow
	jsr_coroutine $26, ($27)
	calls_to first
	mov	$9, $27
	jmp	($27)
	tail_calls second
	unop
	end_function
	never_returns through_the_got

	function finds_its_own_address
	br	$29, 1f
1:	ldgp	$29, 0($29)
	ldq	$27, second($29) !literal
	jsr	$23, ($27)
	calls_to second
	ret	$31, ($23)
	end_function

	function switch
	ldgp	$29, 0($27)
	ldl	$1, 0($16)
	addq	$29, $1, $1
	jmp	($1)
	ldq	$27, 0($16)
	jmp	($27)
	tail_calls_unknown
	end_function
	never_returns switch
