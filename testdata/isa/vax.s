	.include "expect.inc"

	function first
	.word	0
	ret
	end_function
	function subroutine
	pushl	%r0
	rsb
	end_function

/* Read as an instruction, this entry mask would swallow the first call. */
	function direct
	.word	0x0fc0
	calls	$0, first
	calls_to first
	.byte	0xfa, 0x6c, 0x9f /* CALLG with an absolute address */
	.long	first
	calls_to first
	jsb	subroutine
	calls_to subroutine
	bsbb	subroutine
	calls_to subroutine
	bsbw	subroutine
	calls_to subroutine
	beql	subroutine
	tail_calls subroutine
	jmp	first + 2
	tail_calls first
	end_function
	never_returns direct

/* Each of these holds the byte FB, which is CALLS. */
	function not_calls
	.word	0
	movl	$0xfbfbfb, -5(%fp)
	movq	$0xfbfbfbfbfbfb, %r0
	addl3	-5(%r1)[%r2], *-5(%r3), (%sp)+
	movh	-5(%r1), %r2
	casel	%r0, $0, $1
	.word	0xfb, 0xfb
	calls	$0, first
	calls_to first
	ret
	end_function

	function through_constants
	.word	0x40
	movab	first, %r6
	movl	$first, %r0
	calls	$0, (%r0)
	calls_to first
	calls	$0, (%r0)
	calls_unknown
	calls	$0, (%r6)
	calls_to first
	calls	$0, *handlers
	calls_to first
	calls	$1, *4(%ap)
	calls_unknown
	incl	%r6
	jmp	(%r6)
	tail_calls_unknown
	end_function
	never_returns through_constants

	.section .rodata
handlers:	.long	first
