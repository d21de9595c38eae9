# Three functions whose every four bytes come from a known line. `work` has a line inlined from a
# header, and `odd` lies in a file whose name is awkward in every format. It never runs.
	.file 1 "main.c"
	.file 2 "helper.h"
	.file 3 "=</script>\"a,\nb\033[31m\377\\.c"

	.macro line file, number
	.loc \file \number
	addq $1, %rax
	.endm

	.macro function name, file, number
	.globl \name
	.type \name, @function
\name:	line \file, \number
	.endm

	.text
	function main, 1, 1	# 0x1000
	line 1, 2
	line 1, 3
	line 1, 4
	.size main, . - main

	function work, 1, 6	# 0x1010
	line 1, 7
	line 2, 2
	line 1, 8
	.size work, . - work

	function odd, 3, 5	# 0x1020
	.size odd, . - odd
