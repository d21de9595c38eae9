	.include "expect.inc"

	function first
	ret	$4
	end_function
	function thunk
	mov	(%esp), %ebx
	ret
	end_function

	function through_the_got
	call	thunk
	calls_to thunk
	add	$_GLOBAL_OFFSET_TABLE_, %ebx
	call	*handlers@GOTOFF(%ebx)
	calls_to first
	call	*12(%eax)
	calls_unknown
	ret
	end_function

	function finds_its_own_address
	call	1f
1:	pop	%esi
	lea	first - 1b(%esi), %eax
	call	*%eax
	calls_to first
	ret
	end_function

	function other_sizes
	movw	$0xe8, (%bx,%si)
	mov	0xe8e8(%bp), %eax
	les	(%eax), %eax
	vmovdqa	%xmm0, %xmm5
	mov	handlers, %eax
	jmp	*%eax
	tail_calls first
	end_function
	never_returns other_sizes

	.section .rodata
handlers:	.long	first
