# scanners
libnios_gprof_a_SOURCES += \
	isa/alpha.c \
	isa/arm.c \
	isa/instruction_text.c \
	isa/nios.c \
	isa/nios2.c \
	isa/registry.c \
	isa/tracker.c \
	isa/tracker.h \
	isa/tracker_values.c \
	isa/x86.c \
	src/analysis/calls.c

EXTRA_DIST += \
	testdata/zoo

