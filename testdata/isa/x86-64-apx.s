	.include "expect.inc"

	function first
	ret
	end_function
	function second
	ret
	end_function

/* APX, as the bytes that binutils 2.46 assembles. r19 and r20 share their low bits with rbx and rsp. */
	function upper_registers
	.byte	0xd5, 0x18, 0xb8, 0xe8, 0, 0, 0, 0, 0xe8, 0, 0		/* movabs $..., %r16 */
	.byte	0x62, 0xfc, 0x64, 0x18, 0x81, 0xc1, 0xe8, 0xe8, 0, 0	/* add $..., %r17d, %ebx */
	.byte	0x62, 0xfc, 0x65, 0x18, 0x81, 0xc1, 0xe8, 0x70		/* add $..., %r17w, %bx */
	.byte	0x62, 0xec, 0xe4, 0x10, 0x24, 0xca, 0xe8		/* shld $..., %r17, %r18, %r19 */
	.byte	0x62, 0xfc, 0x74, 0x10, 0xff, 0xf0			/* push2 %r16, %r17 */
	lea	first(%rip), %rbx
	.byte	0xd5, 0x10, 0xff, 0xd3					/* call *%r19 */
	calls_unknown
	.byte	0xd5, 0x20, 0xff, 0x14, 0xe5				/* call *handlers(,%r20,8) */
	.long	handlers
	calls_unknown
	call	second
	calls_to second
	ret
	end_function

	.section .rodata
handlers:	.quad	first
