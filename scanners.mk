# scanners
libnios_gprof_a_SOURCES += \
	isa/alpha.c \
	isa/registry.c \
	isa/tracker.c \
	isa/tracker.h \
	isa/tracker_values.c \
	src/analysis/calls.c

EXTRA_DIST += \
	testdata/zoo

