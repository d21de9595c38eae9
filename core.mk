libnios_gprof_a_SOURCES += \
	src/base/error.c \
	src/base/format.c \
	src/base/input.c \
	src/base/memory.c \
	src/base/output.c \
	src/base/sort.c \
	src/base/text.c
