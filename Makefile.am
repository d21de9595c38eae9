AM_CPPFLAGS = -include config.h -I$(srcdir)/include -I$(srcdir)
AM_CFLAGS = -std=c11 -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	-Wwrite-strings -Wvla $(WERROR)
AM_LDFLAGS = $(OBJALLOC_GUARD)
ARFLAGS = cr

include $(srcdir)/sources.am

## The program: a thin main() on a library that the tests link too.

bin_PROGRAMS = nios-gprof
nios_gprof_SOURCES = src/cli/main.c
nios_gprof_LDADD = libnios-gprof.a
# So that it is linked again when configure chooses other libraries.
EXTRA_nios_gprof_DEPENDENCIES = Makefile

noinst_LIBRARIES = libnios-gprof.a
nodist_libnios_gprof_a_SOURCES = $(BUILT_SOURCES)

## Generated sources: the HTML export's page as a list of bytes, and protocol buffers.

BUILT_SOURCES = \
	src/report/page/page.inc \
	src/report/export/pprof.pb-c.c \
	src/report/export/pprof.pb-c.h \
	src/source/saved/saved.pb-c.c \
	src/source/saved/saved.pb-c.h
CLEANFILES = $(BUILT_SOURCES) $(EXTRA_PROGRAMS)

src/report/page/page.inc: $(page_files)
	$(AM_V_GEN)$(MKDIR_P) src/report/page && \
	$(SHELL) $(srcdir)/src/report/page/web/embed $(srcdir)/src/report/page/web >$@.tmp && \
	mv $@.tmp $@

SUFFIXES = .proto .pb-c.c
.proto.pb-c.c:
	$(AM_V_GEN)$(PROTOC_C) --proto_path=$(srcdir) --c_out=. $(srcdir)/$*.proto
src/report/export/pprof.pb-c.h: src/report/export/pprof.pb-c.c ;
src/source/saved/saved.pb-c.h: src/source/saved/saved.pb-c.c ;

## What else is installed.

dist_man_MANS = man/nios-gprof.1 man/nios-gprof-formats.5
dist_doc_DATA = \
	NEWS \
	README
pagesdir = $(docdir)/docs

runtimedir = $(pkgdatadir)/runtime

# Completions come from the program's own option table, and follow --program-prefix.
installed_name = `echo nios-gprof | sed '$(transform)'`
bash_completions = $(DESTDIR)$(datadir)/bash-completion/completions
zsh_completions = $(DESTDIR)$(datadir)/zsh/vendor-completions
sample = $(DESTDIR)$(pkgdatadir)/sample

install-data-local: nios-gprof$(EXEEXT)
	$(MKDIR_P) "$(bash_completions)" "$(zsh_completions)" "$(sample)"
	name=$(installed_name); for shell in bash zsh; do \
		./nios-gprof --completion=$$shell >completion.tmp && \
		sed "s/ nios-gprof\$$/ $$name/" completion.tmp >completion.$$shell || exit; done
	$(INSTALL_DATA) completion.bash "$(bash_completions)/$(installed_name)"
	$(INSTALL_DATA) completion.zsh "$(zsh_completions)/_$(installed_name)"
	rm -f completion.tmp completion.bash completion.zsh
	$(INSTALL_DATA) $(srcdir)/testdata/runtime/stacks-1/program "$(sample)/firmware.elf"
	$(INSTALL_DATA) $(srcdir)/testdata/runtime/stacks-1/console.log "$(sample)/uart.log"
	$(INSTALL_DATA) $(srcdir)/testdata/runtime/stacks-1/firmware.c "$(sample)/firmware.c"

uninstall-local:
	rm -f "$(bash_completions)/$(installed_name)" "$(zsh_completions)/_$(installed_name)" \
		"$(sample)/firmware.elf" "$(sample)/uart.log" "$(sample)/firmware.c"

## Tests. A unit test NAME is built from NAME.c.

LDADD = libnios-gprof.a -lcmocka
runtime_on_host = src/runtime/nios_gprof.c tests/runtime/host_port.c tests/runtime/host_port.h
tests_property_runtime_test_SOURCES = tests/property/runtime_test.c $(runtime_on_host)
tests_property_runtime_stacks_test_SOURCES = tests/property/runtime_stacks_test.c \
	src/runtime/nios_gprof_stacks.c
tests_runtime_runtime_test_SOURCES = tests/runtime/runtime_test.c $(runtime_on_host)

tests_fuzz_replay_test_SOURCES = tests/fuzz/replay_test.c $(fuzz_targets)
EXTRA_PROGRAMS = tests/fuzz/fuzzer
tests_fuzz_fuzzer_SOURCES = tests/fuzz/libfuzzer.c $(fuzz_targets)
tests_fuzz_fuzzer_LDFLAGS = $(AM_LDFLAGS) -fsanitize=fuzzer

if CAN_TEST
check_PROGRAMS = $(unit_tests)
TESTS = $(unit_tests) $(end_to_end_tests)
else
check-local:
	@echo "The tests need the packages libcmocka-dev and python3; install them and configure again." >&2
	@exit 1
endif

TEST_EXTENSIONS = .py
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(srcdir)/build-aux/tap-driver.sh
LOG_COMPILER = $(SHELL) $(srcdir)/tests/support/run-cmocka
PY_LOG_DRIVER = $(LOG_DRIVER)
PY_LOG_COMPILER = $(PYTHON) -B
AM_TESTS_ENVIRONMENT = export TESTDATA='$(abs_srcdir)/testdata' \
	NIOS_GPROF='$(abs_builddir)/nios-gprof$(EXEEXT)' PYTHONPATH='$(abs_srcdir)/tests/e2e' \
	INTERNAL_COMPILE='$(CC) -I. $(AM_CPPFLAGS) $(CPPFLAGS) $(CFLAGS)' \
	INTERNAL_LIBS='$(AM_LDFLAGS) $(LDFLAGS) libnios-gprof.a $(LIBS)';

# Needs cross compilers and QEMU, so it is no part of `make check`. CHECKS=trace picks those files
# of tests/firmware whose names start so. The logs there have the figures that they measured.
check-firmware: all
	$(MAKE) $(AM_MAKEFLAGS) check TEST_SUITE_LOG=firmware-suite.log \
		TESTS="$$(cd $(srcdir) && echo tests/firmware/$(CHECKS)*_check.py)"

# BENCHMARKS picks among the files of tests/bench, and ROWS=tiny those rows of bench.py whose names
# start so. The last three measure how often we are right, and take over ten minutes.
BENCHMARKS = bench reports sources stacks streams runtime attach stack_usage scanners \
	callgrind_arcs stale_images unwinder
bench: all tests/isa/frames_test$(EXEEXT)
	$(AM_TESTS_ENVIRONMENT) status=0; for name in $(BENCHMARKS); do \
		case $$name in \
		bench) set bench-inputs $(ROWS);; \
		scanners|stale_images) set "$$NIOS_GPROF";; \
		stack_usage) set bench-inputs tests/isa/frames_test$(EXEEXT);; \
		*) set bench-inputs;; \
		esac; \
		echo "== $$name"; $(PYTHON) -B $(abs_srcdir)/tests/bench/$$name.py "$$@" || status=1; \
	done; exit $$status

clean-local:
	rm -rf bench-inputs

.PHONY: check-firmware bench

EXTRA_DIST = \
	$(end_to_end_tests) \
	$(page_files) \
	.ci/install-packages \
	debian/build-binutils \
	quickstart \
	src/report/page/web/eslint.json \
	src/report/page/web/lint \
	src/report/page/web/tsconfig.json \
	src/report/export/pprof.proto \
	src/source/saved/saved.proto \
	testdata \
	tests/bench \
	tests/firmware \
	tests/program/stepping \
	tests/support \
	$(test_modules) \
	tests/fuzz/run \
	tests/fuzz/seeds.py
