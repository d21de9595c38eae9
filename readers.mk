libnios_gprof_a_SOURCES += \
	src/profile/overlaps.c \
	src/profile/profile.c \
	src/profile/tally.c \
	src/profile/tally.h \
	src/read/envelope.h \
	src/read/espressif.c \
	src/read/gmon.h \
	src/read/gmon_add.c \
	src/read/gmon_file.c \
	src/read/gmon_mark.c \
	src/read/gmon_parse.c \
	src/read/gmon_recognise.c \
	src/read/gmon_write.c \
	src/read/hal_memory.c \
	src/read/hex_records.c \
	src/read/limits.h \
	src/read/lines.c \
	src/read/lines.h \
	src/read/listing.c \
	src/read/listing.h \
	src/read/listing_base64.c \
	src/read/listing_hex.c \
	src/read/listing_offsets.c \
	src/read/nios_console.c \
	src/read/nuclei_console.c \
	src/read/payload.c \
	src/read/payload.h \
	src/read/payload_checks.c \
	src/read/producers.h \
	src/read/producers/bsd.c \
	src/read/producers/debuggers.c \
	src/read/producers/glibc.c \
	src/read/producers/nios.c \
	src/read/producers/producer.h \
	src/read/producers/registry.c \
	src/read/read.c \
	src/read/target_memory.h

EXTRA_PROGRAMS = tests/fuzz/fuzzer
tests_fuzz_fuzzer_SOURCES = tests/fuzz/libfuzzer.c tests/fuzz/targets.c tests/fuzz/targets.h
tests_fuzz_fuzzer_LDFLAGS = -fsanitize=fuzzer

check_PROGRAMS += \
	tests/fuzz/replay_test \
	tests/profile/profile_test \
	tests/read/lines_test
tests_fuzz_replay_test_SOURCES = tests/fuzz/replay_test.c tests/fuzz/targets.c tests/fuzz/targets.h

END_TO_END_TESTS += \
	tests/e2e/envelopes_test.py \
	tests/e2e/layouts_test.py \
	tests/e2e/memory_dump_test.py \
	tests/e2e/producers_test.py \
	tests/e2e/sum_test.py

dist_man_MANS += man/nios-gprof-formats.5
dist_doc_DATA += docs/targets.md

EXTRA_DIST += \
	testdata/fuzz/gmon/bsd-sum-with-spare-bins \
	testdata/fuzz/gmon/cut-bsd-arc \
	testdata/fuzz/gmon/last-arc-like-padding \
	testdata/fuzz/listing/offset-below-the-first \
	testdata/logs/make \
	testdata/logs/refuse-cut-in-histogram.log \
	testdata/logs/refuse-garbled-digit.log \
	testdata/logs/refuse-lost-line.log \
	testdata/logs/refuse-no-dump.log \
	testdata/logs/same-arc-table-overflow.log \
	testdata/logs/same-banner-of-hashes.log \
	testdata/logs/same-base64.log \
	testdata/logs/same-clean.log \
	testdata/logs/same-colours.log \
	testdata/logs/same-crlf.log \
	testdata/logs/same-hexdump-C.log \
	testdata/logs/same-other-output-between.log \
	testdata/logs/same-timestamps.log \
	testdata/logs/same-upper-case.log \
	testdata/logs/same-xxd.log \
	testdata/logs/twice-two-runs.log \
	testdata/producers/hal/firmware.c \
	testdata/producers/hal/firmware.elf \
	testdata/producers/hal/firmware.ld \
	testdata/producers/hal/make \
	testdata/producers/hal/ram.bin \
	testdata/producers/hal/ram.hex \
	testdata/producers/hal/ram.srec \
	testdata/producers/mingw/make \
	testdata/producers/mingw/program.exe \
	testdata/producers/mingw/program.s \
	tests/e2e/profile_forms.py \
	tests/e2e/reading.py \
	tests/fuzz/run \
	tests/fuzz/seeds.py
