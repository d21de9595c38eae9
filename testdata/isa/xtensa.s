	.include "expect.inc"

	.balign	4
to_first:
	.long	first
to_second:
	.long	second
to_cases:
	.long	cases

	.begin	no-transform
	function first
	ret.n
	end_function
	.balign	4
	function second
	entry	sp, 32
	retw.n
	end_function

	.balign	4
	function direct
	call0	first
	calls_to first
	call4	second
	calls_to second
	nop.n
	call8	second
	calls_to second
	call12	second
	calls_to second
	beqz	a2, first
	tail_calls first
	bbci	a2, 17, first
	tail_calls first
	bltui	a2, 4, first
	tail_calls first
	j	first
	tail_calls first
	end_function
	never_returns direct

/* A call keeps the registers below its window. */
	.balign	4
	function windowed
	entry	sp, 48
	l32r	a8, to_second
	callx8	a8
	calls_to second
	callx8	a8
	calls_unknown
	l32r	a5, to_second
	mov.n	a6, a5
	callx8	a5
	calls_to second
	callx4	a6
	calls_to second
	callx8	a6
	calls_unknown
	l32r	a3, to_cases
	addx4	a2, a2, a3
	l32i.n	a2, a2, 0
	jx	a2
1:	retw
	end_function

	.balign	4
	function without_window
	l32r	a12, to_first
	or	a2, a12, a12
	callx0	a2
	calls_to first
	callx0	a2
	calls_unknown
	callx0	a12
	calls_to first
	rsr.sar	a12
	callx0	a12
	calls_unknown
	jx	a2
	tail_calls_unknown
	end_function
	never_returns without_window

/* Read as an instruction, the padding would swallow the call. The SLLI begins with a zero too. */
	.balign	4
	function padded
	beqz.n	a2, 2f
	bnez.n	a3, 3f
	ret.n
	.byte	0, 0
2:	call0	first
	calls_to first
	ret.n
3:	slli	a5, a5, 16
	call0	first
	calls_to first
	ret
	end_function

	.balign	4
	function calls_as_jumps
	call0	first
	calls_to first
	.byte	0
	call0	second
	calls_to second
	slli	a2, a2, 16
	ret
	end_function

/* With a window, 16 bytes below the last frame may take its caller's registers. */
	.balign	4
	function framed /* stack: 2048 */
	entry	sp, 1000
	movi	a8, 1000
	sub	a8, sp, a8
	movsp	sp, a8
	l32r	a3, to_cases
	addx4	a2, a2, a3
	l32i.n	a2, a2, 0
	jx	a2
	call8	second
	calls_to second
	retw.n
	end_function

	.balign	4
	function framed_without_window /* stack: 544 */
	addi	sp, sp, -32
	s32i.n	a0, sp, 12
	addmi	sp, sp, -512
	call0	first
	calls_to first
	movi	a9, 512
	add.n	sp, sp, a9
	l32i.n	a0, sp, 12
	addi	sp, sp, 32
	ret.n
	end_function

	.balign	4
	function variable /* stack: null */
	entry	sp, 32
	sub	a2, sp, a2
	movsp	sp, a2
	retw.n
	end_function
	.end	no-transform

	.data
cases:	.long	1b
