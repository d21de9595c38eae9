AM_CPPFLAGS = -include config.h -I$(srcdir)/include -I$(srcdir)
AM_CFLAGS = -std=c11 -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	-Wwrite-strings -Wvla $(WERROR)
# For src/image/objalloc_guard.c.
AM_LDFLAGS = -Wl,--wrap=objalloc_free,--undefined=__wrap_objalloc_free
ARFLAGS = cr

## The program: a thin main() on a library that the tests link too.

bin_PROGRAMS = nios-gprof
nios_gprof_SOURCES = src/cli/main.c
nios_gprof_LDADD = libnios-gprof.a
# So that it is linked again when configure chooses other libraries.
EXTRA_nios_gprof_DEPENDENCIES = Makefile

noinst_LIBRARIES = libnios-gprof.a
nodist_libnios_gprof_a_SOURCES = $(BUILT_SOURCES)
libnios_gprof_a_SOURCES = \
	include/nios-gprof/analysis.h \
	include/nios-gprof/attributes.h \
	include/nios-gprof/bytes.h \
	include/nios-gprof/calls.h \
	include/nios-gprof/comparison.h \
	include/nios-gprof/error.h \
	include/nios-gprof/graph.h \
	include/nios-gprof/image.h \
	include/nios-gprof/input.h \
	include/nios-gprof/isa.h \
	include/nios-gprof/ledger.h \
	include/nios-gprof/lines.h \
	include/nios-gprof/look_ahead.h \
	include/nios-gprof/memory.h \
	include/nios-gprof/outline.h \
	include/nios-gprof/output.h \
	include/nios-gprof/profile.h \
	include/nios-gprof/read.h \
	include/nios-gprof/report.h \
	include/nios-gprof/sampling.h \
	include/nios-gprof/selection.h \
	include/nios-gprof/sort.h \
	include/nios-gprof/spots.h \
	include/nios-gprof/stacks.h \
	include/nios-gprof/target.h \
	include/nios-gprof/text.h \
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
	src/analysis/analysis.c \
	src/analysis/arcs.c \
	src/analysis/calls.c \
	src/analysis/comparison.c \
	src/analysis/cycles.c \
	src/analysis/displacement.c \
	src/analysis/evidence.c \
	src/analysis/evidence.h \
	src/analysis/fit.c \
	src/analysis/flow.c \
	src/analysis/flow.h \
	src/analysis/graph.c \
	src/analysis/graph_private.h \
	src/analysis/hooks.c \
	src/analysis/hooks.h \
	src/analysis/ledger.c \
	src/analysis/outline.c \
	src/analysis/pattern.c \
	src/analysis/pattern.h \
	src/analysis/pattern_advice.c \
	src/analysis/places.c \
	src/analysis/pointer_targets.c \
	src/analysis/pointer_targets.h \
	src/analysis/propagate.c \
	src/analysis/quality.c \
	src/analysis/route_graph.c \
	src/analysis/route_pointers.c \
	src/analysis/routes.c \
	src/analysis/routes.h \
	src/analysis/samples.c \
	src/analysis/sampling.c \
	src/analysis/selection.c \
	src/analysis/sites.c \
	src/analysis/sites.h \
	src/analysis/source_text.c \
	src/analysis/spots.c \
	src/analysis/stacks.c \
	src/analysis/stages.h \
	src/analysis/time_flow.c \
	src/analysis/time_flow.h \
	src/base/error.c \
	src/base/format.c \
	src/base/input.c \
	src/base/memory.c \
	src/base/output.c \
	src/base/sort.c \
	src/base/text.c \
	src/cli/arguments.c \
	src/cli/cli.h \
	src/cli/completion.c \
	src/cli/help.c \
	src/cli/load.c \
	src/cli/option_table.c \
	src/cli/options.c \
	src/cli/options.h \
	src/cli/plan.c \
	src/cli/progress.c \
	src/cli/progress.h \
	src/cli/run.c \
	src/cli/run.h \
	src/cli/write.c \
	src/image/code.c \
	src/image/cold_parts.c \
	src/image/discarded_code.c \
	src/image/discarded_code.h \
	src/image/dwarf_lines.c \
	src/image/elf_file.c \
	src/image/functions.c \
	src/image/image.c \
	src/image/lines.c \
	src/image/lookup.c \
	src/image/names.c \
	src/image/objalloc_guard.c \
	src/image/object_file.c \
	src/image/state.h \
	src/image/symbol_file.c \
	src/image/symbols.c \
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
	src/read/runtime_dump.c \
	src/read/runtime_dump.h \
	src/read/runtime_dump_identity.c \
	src/read/runtime_dump_lines.c \
	src/read/target_memory.h \
	src/report/arcs.c \
	src/report/disassembly/disassembly.c \
	src/report/disassembly/function_listing.c \
	src/report/disassembly/function_listing.h \
	src/report/disassembly/printer.c \
	src/report/disassembly/printer.h \
	src/report/disassembly/rows.c \
	src/report/disassembly/rows.h \
	src/report/export/baseline.c \
	src/report/export/callgrind.c \
	src/report/export/csv.c \
	src/report/export/dot.c \
	src/report/export/folded.c \
	src/report/export/html.c \
	src/report/export/html_spots.c \
	src/report/export/html_spots.h \
	src/report/export/json.c \
	src/report/export/json_format.h \
	src/report/export/json_reader.c \
	src/report/export/json_reader.h \
	src/report/export/json_writer.c \
	src/report/export/json_writer.h \
	src/report/export/pprof.c \
	src/report/export/pprof_writer.c \
	src/report/export/pprof_writer.h \
	src/report/export/shorten.h \
	src/report/info.c \
	src/report/registry.c \
	src/report/text/annotation.c \
	src/report/text/annotation.h \
	src/report/text/call_graph.c \
	src/report/text/counts.c \
	src/report/text/executions.c \
	src/report/text/executions.h \
	src/report/text/explanations.c \
	src/report/text/explanations.h \
	src/report/text/file_order.c \
	src/report/text/flat.c \
	src/report/text/flat_rows.c \
	src/report/text/flat_rows.h \
	src/report/text/function_order.c \
	src/report/text/index.c \
	src/report/text/listing.c \
	src/report/text/listing.h \
	src/report/text/object_map.c \
	src/report/text/object_map.h \
	src/report/text/placement.c \
	src/report/text/placement.h \
	src/report/text/ranking.c \
	src/report/text/ranking.h \
	src/report/text/relatives.c \
	src/report/text/relatives.h \
	src/report/text/source.c \
	src/report/text/style.c \
	src/report/text/style.h

## Generated sources: the HTML export's page as a list of bytes, and pprof's messages.

BUILT_SOURCES = \
	src/report/export/page.inc \
	src/report/export/pprof.pb-c.c \
	src/report/export/pprof.pb-c.h
CLEANFILES = $(BUILT_SOURCES) $(opcodes_module) $(check_DATA) $(EXTRA_PROGRAMS)

page_files = \
	src/report/export/page/details.js \
	src/report/export/page/embed \
	src/report/export/page/icicle.js \
	src/report/export/page/main.js \
	src/report/export/page/model.js \
	src/report/export/page/page.css \
	src/report/export/page/page.html \
	src/report/export/page/table.js \
	src/report/export/page/view.js

src/report/export/page.inc: $(page_files)
	$(AM_V_GEN)$(MKDIR_P) src/report/export && \
	$(SHELL) $(srcdir)/src/report/export/page/embed $(srcdir)/src/report/export/page >$@.tmp && \
	mv $@.tmp $@

src/report/export/pprof.pb-c.c: src/report/export/pprof.proto
	$(AM_V_GEN)$(PROTOC_C) --proto_path=$(srcdir) --c_out=. $(srcdir)/src/report/export/pprof.proto
src/report/export/pprof.pb-c.h: src/report/export/pprof.pb-c.c ;

## Where the disassembly looks for libopcodes; configure.ac says why it is not linked.

if OPCODES_MODULE
opcodes_module = nios-gprof-opcodes.so
AM_CPPFLAGS += -DOPCODES_LIBRARIES='"$$ORIGIN/$(opcodes_module)", "$(pkglibdir)/$(opcodes_module)"'
moduledir = $(pkglibdir)
module_DATA = $(opcodes_module)
$(opcodes_module): Makefile
	$(AM_V_GEN)$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-Bsymbolic -o $@ \
		-Wl,-u,disassembler,-u,init_disassemble_info,-u,bfd_scan_arch \
		$(OPCODES_LIBS) $(BFD_LIBS) -liberty -lz

check_DATA = tests/property/$(opcodes_module)
$(check_DATA): $(opcodes_module)
	$(AM_V_at)$(MKDIR_P) $(@D) && ln -f $(opcodes_module) $@
else
AM_CPPFLAGS += -DOPCODES_LIBRARIES='"$(OPCODES_SONAME)"'
endif

## What else is installed.

dist_man_MANS = man/nios-gprof.1 man/nios-gprof-formats.5
dist_doc_DATA = \
	NEWS \
	README
pagesdir = $(docdir)/docs
dist_pages_DATA = \
	docs/architecture.md \
	docs/differences.md \
	docs/export-graph.png \
	docs/export-page.png \
	docs/exports.md \
	docs/performance.md \
	docs/runtime.md \
	docs/scanners.md \
	docs/targets.md

runtimedir = $(pkgdatadir)/runtime
dist_runtime_DATA = \
	src/runtime/LICENSE \
	src/runtime/nios_gprof.c \
	src/runtime/nios_gprof.h \
	src/runtime/nios_gprof_cortex_m.S \
	src/runtime/nios_gprof_nios2.S \
	src/runtime/nios_gprof_port.h \
	src/runtime/nios_gprof_rv32.S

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
	$(INSTALL_DATA) $(srcdir)/testdata/zoo/nios2-O2/program "$(sample)/firmware.elf"
	$(INSTALL_DATA) $(srcdir)/testdata/zoo/nios2-O2/console.log "$(sample)/uart.log"
	$(INSTALL_DATA) $(srcdir)/testdata/zoo/zoo.c "$(sample)/zoo.c"

uninstall-local:
	rm -f "$(bash_completions)/$(installed_name)" "$(zsh_completions)/_$(installed_name)" \
		"$(sample)/firmware.elf" "$(sample)/uart.log" "$(sample)/zoo.c"

## Tests. A unit test NAME is built from NAME.c.

unit_tests = \
	tests/analysis/flow_test \
	tests/analysis/graph_test \
	tests/analysis/sampling_test \
	tests/base/format_test \
	tests/base/sort_test \
	tests/base/text_test \
	tests/fuzz/replay_test \
	tests/image/image_test \
	tests/isa/fixtures_test \
	tests/isa/nios_test \
	tests/isa/registry_test \
	tests/profile/profile_test \
	tests/property/isa_test \
	tests/property/runtime_test \
	tests/read/lines_test \
	tests/report/ranking_test \
	tests/runtime/runtime_test

end_to_end_tests = \
	tests/e2e/annotated_source_test.py \
	tests/e2e/baseline_test.py \
	tests/e2e/cli_test.py \
	tests/e2e/differential_test.py \
	tests/e2e/disassembly_test.py \
	tests/e2e/envelopes_test.py \
	tests/e2e/export_consumer_test.py \
	tests/e2e/export_page_test.py \
	tests/e2e/export_test.py \
	tests/e2e/fit_test.py \
	tests/e2e/gprof2dot_test.py \
	tests/e2e/images_test.py \
	tests/e2e/layouts_test.py \
	tests/e2e/link_order_test.py \
	tests/e2e/manual_test.py \
	tests/e2e/memory_dump_test.py \
	tests/e2e/producers_test.py \
	tests/e2e/repair_test.py \
	tests/e2e/runtime_dump_test.py \
	tests/e2e/samples_test.py \
	tests/e2e/structure_test.py \
	tests/e2e/sum_test.py \
	tests/e2e/symbols_test.py \
	tests/e2e/symspec_test.py \
	tests/e2e/text_reports_test.py \
	tests/e2e/zoo_test.py \
	tests/property/conservation_test.py \
	tests/property/export_totals_test.py

LDADD = libnios-gprof.a -lcmocka
runtime_on_host = src/runtime/nios_gprof.c tests/runtime/host_port.c tests/runtime/host_port.h
tests_property_runtime_test_SOURCES = tests/property/runtime_test.c $(runtime_on_host)
tests_runtime_runtime_test_SOURCES = tests/runtime/runtime_test.c $(runtime_on_host)

fuzz_targets = tests/fuzz/targets.c tests/fuzz/targets.h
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
	NIOS_GPROF='$(abs_builddir)/nios-gprof$(EXEEXT)' PYTHONPATH='$(abs_srcdir)/tests/e2e';

# Needs cross compilers and QEMU, so it is no part of `make check`. PORTS=riscv picks one port.
check-firmware: all
	$(PYTHON) -B $(srcdir)/tests/firmware/check.py ./nios-gprof$(EXEEXT) $(PORTS)

# ROWS=tiny picks the rows whose names start so.
bench: all
	$(AM_TESTS_ENVIRONMENT) $(PYTHON) -B $(srcdir)/tests/bench/bench.py bench-inputs $(ROWS)

clean-local:
	rm -rf bench-inputs

.PHONY: check-firmware bench

EXTRA_DIST = \
	$(end_to_end_tests) \
	$(page_files) \
	.ci/install-packages \
	debian/build-binutils \
	quickstart \
	src/report/export/page/eslint.json \
	src/report/export/page/lint \
	src/report/export/page/tsconfig.json \
	src/report/export/pprof.proto \
	testdata \
	tests/bench \
	tests/firmware \
	tests/support \
	tests/e2e/browser.py \
	tests/e2e/export_support.py \
	tests/e2e/firmware.py \
	tests/e2e/harness.py \
	tests/e2e/profile_forms.py \
	tests/e2e/programs.py \
	tests/e2e/reading.py \
	tests/fuzz/run \
	tests/fuzz/seeds.py
