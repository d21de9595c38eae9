	.include "expect.inc"
	.syntax	unified
	.arch	armv7-a

	.arm
	function first
	bx	lr
	end_function

	function direct
	bl	first
	calls_to first
	blne	direct
	calls_to direct
	blx	thumb
	calls_to thumb
	beq	first
	tail_calls first
	b	thumb
	tail_calls thumb
	end_function
	never_returns direct

	function through_constants
	push	{r4, lr}
	ldr	r4, =first
	movw	r3, #:lower16:thumb
	movt	r3, #:upper16:thumb
	blx	r3
	calls_to thumb
	blx	r3
	calls_unknown
	blx	r4
	calls_to first
	ldrne	r2, =thumb
	blxne	r2
	calls_to thumb
	movne	r4, r0
	blx	r4
	calls_unknown
	pop	{r4, pc}
	.ltorg
/* As an instruction, this would be a BL. */
	.word	0xebfffffe
	end_function

	function without_blx
	ldr	r3, =first
	mov	lr, pc
	bx	r3
	calls_to first
	mov	lr, pc
	ldr	pc, [r0, #4]
	calls_unknown
	pop	{pc}
	.ltorg
	end_function

	function switches
	ldrls	pc, [pc, r0, lsl #2]
	b	1f
	.word	1f
1:	addls	pc, pc, r0, lsl #2
	bxeq	lr
	ldr	pc, [r0]
	tail_calls_unknown
	end_function

	function far_from_arm
	bl	far
	calls_to far
	mov	pc, lr
	end_function

	.thumb
	.thumb_func
	function thumb
	bx	lr
	end_function

/* The linker moves an instruction that an erratum affects to a veneer, which jumps back. */
	.thumb_func
	function patched
	b.w	__stm32l4xx_veneer_0
1:	bx	lr
	end_function
	.thumb_func
	function __stm32l4xx_veneer_0
	ldmia	r0!, {r1-r4}
	b.w	1b
	end_function

/* ARMv8.1-M has these where older Thumb has BLX and LDM with pc. */
	.thumb_func
	function low_overhead_loops
	.inst.w	0xf040e001	/* dls lr, r0 */
	.inst.w	0xf040c003	/* wls lr, r0, past the next */
	.inst.w	0xf00fc007	/* le lr, to the start */
	.inst.w	0xe89f900e	/* clrm {r1-r3, ip, APSR} */
	bx	lr
	end_function

	.thumb_func
	function thumb_direct
	bl	thumb
	calls_to thumb
	blx	first
	calls_to first
	it	eq
	bleq	thumb
	calls_to thumb
	beq.w	thumb
	tail_calls thumb
	cbz	r0, 1f
	b.w	first
	tail_calls first
1:	b.w	far
	tail_calls far
	nop
	end_function
	never_returns thumb_direct

	.thumb_func
	function thumb_constants
	push	{r4, r5, lr}
	ldr	r4, =thumb
	movw	r8, #:lower16:first
	movt	r8, #:upper16:first
	cbz	r0, 1f
	pop	{r4, r5, pc}
1:	blx	r4
	calls_to thumb
	blx	r8
	calls_to first
	ldr	r3, 3f
2:	add	r3, pc
	blx	r3
	calls_to thumb
	itt	eq
	moveq	r4, r0
	addeq	r0, #1
	blx	r4
	calls_unknown
	ldrd	r8, r9, [r0]
	bx	r8
	tail_calls_unknown
	.align	2
3:	.word	thumb - (2b + 4)
	.ltorg
	end_function

/* How ARMv6-M builds an address where code cannot be read. */
	.thumb_func
	function byte_by_byte
	movs	r3, #0x10
	lsls	r3, #8
	adds	r3, #0
	lsls	r3, #16
	adds	r3, #1
	bx	r3
	tail_calls far
	end_function
	never_returns byte_by_byte

	.thumb_func
	function thumb_switches
	tbb	[pc, r0]
	.byte	0xff, 0xf7, 0xfe, 0xff
	adr	r1, 1f
	ldr	pc, [r1, r0, lsl #2]
	.align	2
1:	.word	2f + 1
2:	ldr	r2, =1b
	ldr	r2, [r2, r0]
	mov	pc, r2
	pop	{r1}
	bx	r1
	.ltorg
	end_function

/* ARMv4T has no BLX. The BX is part of the call, but looks like a jump of its own as well. */
	.thumb_func
	function by_way_of_bx
	ldr	r3, =first
	bl	1f
	calls_to first
	pop	{r4, pc}
	.ltorg
1:	bx	r3
	tail_calls_unknown
	end_function

	.thumb_func
	function far_jump
	bl	1f
	nop
1:	bx	lr
	end_function

	.section .far, "ax"
	.thumb_func
	function far
	bx	lr
	end_function
