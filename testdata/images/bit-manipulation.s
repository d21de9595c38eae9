# Instructions that a disassembler knows only from the file's attributes.
	.globl	_start
	.type	_start, @function
_start:
	.irp	name, sh1add, sh2add, andn, orn, xnor, min, max, rol, bset, bext
	\name	a0, a0, a1
	.endr
	clz	a1, a0
	ret
	.size	_start, . - _start
