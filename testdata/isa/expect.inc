/* Each fixture carries its own answers, in the section .expected. A record is three addresses:
   where a call returns to, its kind, and its callee or 0. Code that has no record makes no call. */

	.macro	record kind, callee
9:	.pushsection .expected, "a"
	.ifdef	NARROW /* the machine's addresses are shorter than ELF's */
	.long	9b, \kind, \callee
	.else
	.dc.a	9b, \kind, \callee
	.endif
	.popsection
	.endm

/* These follow the instruction and its delay slot. The numbers are those of enum call_kind. */
	.macro	calls_to callee
	record	0, \callee
	.endm
	.macro	tail_calls callee
	record	1, \callee
	.endm
	.macro	calls_unknown
	record	2, 0
	.endm
	.macro	tail_calls_unknown
	record	3, 0
	.endm

/* Every way out of the function is a tail call. Any function not so marked may return. */
	.macro	never_returns function
	record	4, \function
	.endm

	.macro	function name
	.globl	\name
	.type	\name, %function
\name:
	.macro	end_function
	.size	\name, . - \name
	.purgem	end_function
	.endm
	.endm

	.text
