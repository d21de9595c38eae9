libnios_gprof_a_SOURCES += \
	include/nios-gprof/analysis.h \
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
	src/analysis/analysis.c \
	src/analysis/arcs.c \
	src/analysis/displacement.c \
	src/analysis/evidence.c \
	src/analysis/evidence.h \
	src/analysis/fit.c \
	src/analysis/flow.c \
	src/analysis/flow.h \
	src/analysis/hooks.c \
	src/analysis/hooks.h \
	src/analysis/quality.c \
	src/analysis/route_graph.c \
	src/analysis/routes.c \
	src/analysis/routes.h \
	src/analysis/samples.c \
	src/analysis/sites.c \
	src/analysis/sites.h \
	src/analysis/stages.h \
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
	src/image/dwarf_lines.c \
	src/image/elf_file.c \
	src/image/functions.c \
	src/image/image.c \
	src/image/lines.c \
	src/image/lookup.c \
	src/image/names.c \
	src/image/object_file.c \
	src/image/state.h \
	src/image/symbol_file.c \
	src/image/symbols.c \
	src/report/arcs.c \
	src/report/info.c \
	src/report/registry.c

bin_PROGRAMS = nios-gprof
nios_gprof_SOURCES = src/cli/main.c
nios_gprof_LDADD = libnios-gprof.a

check_PROGRAMS += \
	tests/analysis/flow_test \
	tests/base/format_test \
	tests/base/sort_test \
	tests/base/text_test \
	tests/image/image_test

END_TO_END_TESTS += \
	tests/e2e/cli_test.py \
	tests/e2e/fit_test.py \
	tests/e2e/repair_test.py \
	tests/e2e/samples_test.py \
	tests/e2e/symbols_test.py \
	tests/property/conservation_test.py

EXTRA_DIST += \
	$(END_TO_END_TESTS) \
	tests/bench/bench.py \
	tests/bench/inputs.py \
	tests/e2e/firmware.py \
	tests/e2e/harness.py \
	tests/support/test.h

bench: nios-gprof$(EXEEXT)
	$(AM_TESTS_ENVIRONMENT) $(PYTHON) -B $(srcdir)/tests/bench/bench.py bench-inputs $(ROWS)
.PHONY: bench

END_TO_END_TESTS += \
	tests/e2e/images_test.py \
	tests/e2e/manual_test.py \
	tests/e2e/structure_test.py
EXTRA_DIST += quickstart .ci/install-packages testdata/images
dist_man_MANS += man/nios-gprof.1
dist_doc_DATA += README NEWS

# Completions come from the program's own option table, and follow --program-prefix.
bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/vendor-completions
sampledir = $(pkgdatadir)/sample
installed_name = `echo nios-gprof | sed '$(transform)'`

install-data-local: nios-gprof$(EXEEXT)
	$(MKDIR_P) "$(DESTDIR)$(bashcompletiondir)" "$(DESTDIR)$(zshcompletiondir)" "$(DESTDIR)$(sampledir)"
	name=$(installed_name); for shell in bash zsh; do \
		./nios-gprof --completion=$$shell >completion.tmp && \
		sed "s/ nios-gprof\$$/ $$name/" completion.tmp >completion.$$shell || exit; done
	$(INSTALL_DATA) completion.bash "$(DESTDIR)$(bashcompletiondir)/$(installed_name)"
	$(INSTALL_DATA) completion.zsh "$(DESTDIR)$(zshcompletiondir)/_$(installed_name)"
	rm -f completion.tmp completion.bash completion.zsh
	$(INSTALL_DATA) $(srcdir)/testdata/zoo/nios2-O2/program "$(DESTDIR)$(sampledir)/firmware.elf"
	$(INSTALL_DATA) $(srcdir)/testdata/zoo/nios2-O2/console.log "$(DESTDIR)$(sampledir)/uart.log"
	$(INSTALL_DATA) $(srcdir)/testdata/zoo/zoo.c "$(DESTDIR)$(sampledir)/zoo.c"

uninstall-local:
	rm -f "$(DESTDIR)$(bashcompletiondir)/$(installed_name)" \
		"$(DESTDIR)$(zshcompletiondir)/_$(installed_name)" "$(DESTDIR)$(sampledir)/firmware.elf" \
		"$(DESTDIR)$(sampledir)/uart.log" "$(DESTDIR)$(sampledir)/zoo.c"

clean-local:
	rm -rf bench-inputs
EXTRA_DIST += tests/support/run-cmocka
