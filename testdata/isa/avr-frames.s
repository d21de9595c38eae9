/* The figures are for return addresses of two bytes and of three. */
	.include "expect.inc"

	.macro	set_sp
	in	r0, 0x3f
	cli
	out	0x3e, r29
	out	0x3f, r0
	out	0x3d, r28
	.endm
	.macro	get_sp
	in	r28, 0x3d
	in	r29, 0x3e
	.endm

	.section .vectors, "ax"
	.globl	first, __vectors
first:
__vectors:
	jmp	reset
	rjmp	tick
	nop
	jmp	restart
	.word	0x1234, 0xd001 /* constants, of which one looks like a call */
	.section .trampolines.own, "ax"
	jmp	behind_stub
	.text

	function reset
	ldi	r28, 0xff
	ldi	r29, 0x08
	set_sp
	end_function
	call	small
1:	rjmp	1b

	function restart
	jmp	0
	end_function
	function tick /* stack: 3 4 */
	push	r0
	pop	r0
	reti
	end_function
	function behind_stub
	ret
	end_function

	function small /* stack: 5 7 */
	push	r28
	rcall	.+0
	sbrc	r24, 0
	call	0
	.rept	RETURN_BYTES
	pop	r0
	.endr
	pop	r28
	ret
	end_function

	function large /* stack: 705 708 */
	get_sp
	subi	r28, lo8(600)
	sbci	r29, hi8(600)
	subi	r28, 66
	sbc	r29, r1
	sbiw	r28, 32
	set_sp
	call	small
	subi	r28, lo8(-698)
	sbci	r29, hi8(-698)
	set_sp
	ret
	end_function

	function variable /* stack: null */
	get_sp
	movw	r14, r28
	sub	r28, r24
	sbc	r29, r25
	set_sp
	movw	r28, r14
	set_sp
	ret
	end_function

	function helped /* stack: 309 312 */
	ldi	r26, lo8(300)
	ldi	r27, hi8(300)
	ldi	r30, pm_lo8(1f)
	ldi	r31, pm_hi8(1f)
	jmp	__prologue_saves__ + 2
1:	subi	r30, pm_lo8(-(cases))
	sbci	r31, pm_hi8(-(cases))
	jmp	__tablejump2__
2:	call	small
	subi	r28, lo8(-300)
	sbci	r29, hi8(-300)
	ldi	r30, 2
	jmp	__epilogue_restores__
	end_function

	function __prologue_saves__
	push	r17
	push	r28
	push	r29
	get_sp
	sub	r28, r26
	sbc	r29, r27
	set_sp
	ijmp
	end_function
	function __epilogue_restores__
	ldd	r26, Y+2
	ldd	r27, Y+1
	add	r28, r30
	adc	r29, r1
	set_sp
	movw	r28, r26
	ret
	end_function
	function __tablejump2__
	add	r30, r30
	adc	r31, r31
	lpm	r0, Z+
	lpm	r31, Z
	mov	r30, r0
	ijmp
	end_function

/* As in avr-libc, its size counts from the code before it, and so covers the next routine. */
3:	rjmp	small
	.globl	begins_late, second_entry
	.type	begins_late, %function
begins_late:
	brne	3b
second_entry:
	rjmp	large
	.size	begins_late, . - 3b
	function last
	ret
	end_function

	.type	cases, %object
cases:	.word	pm(2b)
	.size	cases, 2
