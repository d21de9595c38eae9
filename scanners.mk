# scanners
libnios_gprof_a_SOURCES += \
	isa/aarch64.c \
	isa/alpha.c \
	isa/arm.c \
	isa/instruction_text.c \
	isa/mips.c \
	isa/nios.c \
	isa/nios2.c \
	isa/powerpc.c \
	isa/registry.c \
	isa/riscv.c \
	isa/sparc.c \
	isa/tracker.c \
	isa/tracker.h \
	isa/tracker_labels.c \
	isa/tracker_labels.h \
	isa/tracker_values.c \
	isa/vax.c \
	isa/x86.c \
	isa/x86_decode.c \
	isa/x86_decode.h \
	src/analysis/calls.c \
	src/analysis/pointer_targets.c \
	src/analysis/pointer_targets.h \
	src/analysis/route_pointers.c \
	src/report/disassembly/disassembly.c \
	src/report/disassembly/function_listing.c \
	src/report/disassembly/function_listing.h \
	src/report/disassembly/printer.c \
	src/report/disassembly/printer.h \
	src/report/disassembly/rows.c \
	src/report/disassembly/rows.h

check_PROGRAMS += \
	tests/isa/fixtures_test \
	tests/isa/nios_test \
	tests/isa/registry_test \
	tests/property/isa_test

END_TO_END_TESTS += \
	tests/e2e/zoo_test.py \
	tests/e2e/disassembly_test.py

dist_doc_DATA += \
	docs/scanners.md

EXTRA_DIST += \
	tests/bench/scanners.py \
	testdata/zoo \
	testdata/zoo-tools \
	testdata/isa

