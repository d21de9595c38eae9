libnios_gprof_a_SOURCES += \
	src/read/runtime_dump.c \
	src/read/runtime_dump.h \
	src/read/runtime_dump_identity.c \
	src/read/runtime_dump_lines.c

# The firmware runtime is installed as source.
runtimedir = $(pkgdatadir)/runtime
dist_runtime_DATA = \
	src/runtime/LICENSE \
	src/runtime/nios_gprof.c \
	src/runtime/nios_gprof.h \
	src/runtime/nios_gprof_cortex_m.S \
	src/runtime/nios_gprof_nios2.S \
	src/runtime/nios_gprof_port.h \
	src/runtime/nios_gprof_rv32.S

EXTRA_DIST += \
	tests/firmware/allocations.c \
	tests/firmware/board.h \
	tests/firmware/boards.py \
	tests/firmware/build-nios2-toolchain \
	tests/firmware/calls.c \
	tests/firmware/check.py \
	tests/firmware/cortex_m.c \
	tests/firmware/firmware.ld \
	tests/firmware/nios2.c \
	tests/firmware/riscv.c \
	tests/firmware/start.c \
	tests/firmware/workload.c

# Needs cross compilers and QEMU, so it is no part of `make check`. PORTS=riscv picks one port.
.PHONY: check-firmware
check-firmware: nios-gprof$(EXEEXT)
	$(PYTHON) -B $(srcdir)/tests/firmware/check.py ./nios-gprof$(EXEEXT) $(PORTS)

runtime_on_host = src/runtime/nios_gprof.c tests/runtime/host_port.c tests/runtime/host_port.h
check_PROGRAMS += \
	tests/property/runtime_test \
	tests/runtime/runtime_test
tests_property_runtime_test_SOURCES = tests/property/runtime_test.c $(runtime_on_host)
tests_runtime_runtime_test_SOURCES = tests/runtime/runtime_test.c $(runtime_on_host)

EXTRA_DIST += \
	testdata/runtime/make.sh \
	testdata/runtime/version-1/console.log \
	testdata/runtime/version-1/program

END_TO_END_TESTS += tests/e2e/runtime_dump_test.py

dist_doc_DATA += docs/runtime.md

EXTRA_DIST += debian/build-binutils
