libnios_gprof_a_SOURCES += \
	include/nios-gprof/comparison.h \
	include/nios-gprof/outline.h \
	include/nios-gprof/sampling.h \
	include/nios-gprof/spots.h \
	include/nios-gprof/stacks.h \
	include/nios-gprof/ledger.h \
	src/analysis/comparison.c \
	src/analysis/outline.c \
	src/analysis/sampling.c \
	src/analysis/spots.c \
	src/analysis/stacks.c \
	src/analysis/ledger.c \
	src/analysis/time_flow.c \
	src/analysis/time_flow.h \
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
	src/report/export/shorten.h

# The HTML export's page, as a list of bytes.
PAGE_FILES = \
	src/report/export/page/details.js \
	src/report/export/page/embed \
	src/report/export/page/icicle.js \
	src/report/export/page/main.js \
	src/report/export/page/model.js \
	src/report/export/page/page.css \
	src/report/export/page/page.html \
	src/report/export/page/table.js \
	src/report/export/page/view.js

src/report/export/page.inc: $(PAGE_FILES)
	$(AM_V_GEN)$(MKDIR_P) src/report/export && \
	$(SHELL) $(srcdir)/src/report/export/page/embed $(srcdir)/src/report/export/page >$@.tmp && \
	mv $@.tmp $@

src/report/export/pprof.pb-c.c: src/report/export/pprof.proto
	$(AM_V_GEN)$(PROTOC_C) --proto_path=$(srcdir) --c_out=. $(srcdir)/src/report/export/pprof.proto
src/report/export/pprof.pb-c.h: src/report/export/pprof.pb-c.c ;

GENERATED_FOR_EXPORTS = \
	src/report/export/page.inc \
	src/report/export/pprof.pb-c.c \
	src/report/export/pprof.pb-c.h
nodist_libnios_gprof_a_SOURCES += $(GENERATED_FOR_EXPORTS)
BUILT_SOURCES += $(GENERATED_FOR_EXPORTS)
CLEANFILES += $(GENERATED_FOR_EXPORTS)

EXTRA_DIST += \
	$(PAGE_FILES) \
	src/report/export/page/eslint.json \
	src/report/export/page/lint \
	src/report/export/page/tsconfig.json \
	src/report/export/pprof.proto

check_PROGRAMS += tests/analysis/sampling_test
END_TO_END_TESTS += \
	tests/e2e/baseline_test.py \
	tests/e2e/export_consumer_test.py \
	tests/e2e/export_page_test.py \
	tests/e2e/export_test.py \
	tests/property/export_totals_test.py
EXTRA_DIST += \
	testdata/exports/lines.elf \
	testdata/exports/lines.s \
	testdata/exports/make \
	testdata/exports/version1.json \
	tests/e2e/browser.py \
	tests/e2e/export_support.py
dist_doc_DATA += \
	docs/export-graph.png \
	docs/export-page.png \
	docs/exports.md
