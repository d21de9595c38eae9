	.include "expect.inc"

	function first
	ret
	end_function
	function second
	repz	ret
	end_function

	function direct
	call	first
	calls_to first
	.byte	0x67
	call	second
	calls_to second
	jne	second
	tail_calls second
	{disp32} jb first
	tail_calls first
	bnd	jmp second
	tail_calls second
	end_function
	never_returns direct

/* Each of these holds the byte E8, which begins a call. */
	function not_calls
	movl	$0xe8, %eax
	movabs	$0xe800000000e8, %rdx
	testw	$0xe8, -24(%rbp)
	shr	$3, %eax
	vpaddd	%zmm0, %zmm1, %zmm5
	vpalignr $0xe8, -24(%rax,%rbx), %ymm1, %ymm2
	pshufb	%xmm0, %xmm5
	movabs	0xe8e8e8e8e8e8, %al
	call	first
	calls_to first
	ret
	end_function

	function through_constants
	lea	first(%rip), %rbx
	movabs	$second, %r10
	cmp	%rbx, %r10
	call	*%r10
	calls_to second
	call	*%r10
	calls_unknown
	call	*%rbx
	calls_to first
	call	*handlers + 8(%rip)
	calls_to second
	call	*variable(%rip)
	calls_unknown
	call	*%fs:handlers
	calls_unknown
	mov	%rbx, %rax
	mov	$1, %bh
	call	*%rbx
	calls_unknown
	mov	handlers(%rip), %rax
	jmp	*%rax
	tail_calls first
	end_function
	never_returns through_constants

	function switches
	jmp	*cases(,%rdi,8)
	lea	cases(%rip), %rdx
	movslq	(%rdx,%rdi,4), %rax
	add	%rdx, %rax
	jmp	*%rax
	notrack	jmp *%rsi
.Lcase:	jmp	*handlers(,%rdi,8)
	tail_calls_unknown
	end_function
	never_returns switches

	function split
	jne	split.cold
.Lback:	ret
	end_function
	.type	split.cold, @function
split.cold:	call	first
	calls_to first
	je	.Lback
	ret
	.size	split.cold, . - split.cold

	function runs_off_its_end
	je	first
	tail_calls first
.Lmiddle:	inc	%eax
	end_function

	function enters_in_the_middle
	jmp	.Lmiddle
	tail_calls runs_off_its_end
	end_function
	never_returns enters_in_the_middle

	.section .rodata
cases:	.quad	.Lcase
handlers:	.quad	first, second
	.data
variable:	.quad	first
