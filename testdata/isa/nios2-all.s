/* Every instruction of Nios II R1, and the assembler's aliases. */
	.include "expect.inc"
	.set	noat
	.set	nobreak

	function first
	.irp	op, add, and, cmpeq, cmpge, cmpgeu, cmplt, cmpltu, cmpne, div, divu, mul
	\op	r2, at, gp
	.endr
	.irp	op, mulxss, mulxsu, mulxuu, nor, or, rol, ror, sll, sra, srl, sub, xor
	\op	et, bt, r23
	.endr
	.irp	op, addi, cmpeqi, cmpgei, cmplti, cmpnei, muli, rdprs
	\op	sp, fp, -32768
	.endr
	.irp	op, andhi, andi, cmpgeui, cmpltui, orhi, ori, xorhi, xori
	\op	ea, r30, 65535
	.endr
	.irp	op, beq, bge, bgeu, blt, bltu, bne
	\op	ra, zero, first
	.endr
	.irp	op, br, call, jmpi
	\op	first
	.endr
	.irp	op, ldb, ldbio, ldbu, ldbuio, ldh, ldhio, ldhu, ldhuio, ldw, ldwio
	\op	r4, -4(r5)
	.endr
	.irp	op, stb, stbio, sth, sthio, stw, stwio
	\op	r6, 32767(r7)
	.endr
	.irp	op, flushd, flushda, initd, initda
	\op	8(r9)
	.endr
	.irp	op, roli, slli, srai, srli
	\op	r10, r11, 31
	.endr
	.irp	op, callr, flushi, initi, jmp, nextpc
	\op	r12
	.endr
	.irp	op, bret, eret, flushp, nop, ret, sync
	\op
	.endr
	.irp	op, break, trap
	\op	3
	.endr
	.irp	op, movhi, movi, movui
	\op	r13, 7
	.endr
	.irp	op, mov, wrprs
	\op	r14, r15
	.endr
	.irp	n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 31
	rdctl	r16, ctl\n
	.endr
	wrctl	status, r17
	custom	255, r18, r19, r20
	custom	1, c2, r3, c4
	custom	1, r2, c3, r4
	end_function
