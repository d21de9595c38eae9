# reports
libnios_gprof_a_SOURCES += \
	include/nios-gprof/graph.h \
	include/nios-gprof/lines.h \
	include/nios-gprof/look_ahead.h \
	include/nios-gprof/selection.h \
	src/analysis/cycles.c \
	src/analysis/graph.c \
	src/analysis/graph_private.h \
	src/analysis/pattern.c \
	src/analysis/pattern.h \
	src/analysis/pattern_advice.c \
	src/analysis/places.c \
	src/analysis/propagate.c \
	src/analysis/selection.c \
	src/analysis/source_text.c \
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

check_PROGRAMS += \
	tests/analysis/graph_test \
	tests/report/ranking_test

END_TO_END_TESTS += \
	tests/e2e/annotated_source_test.py \
	tests/e2e/differential_test.py \
	tests/e2e/gprof2dot_test.py \
	tests/e2e/link_order_test.py \
	tests/e2e/symspec_test.py \
	tests/e2e/text_reports_test.py

EXTRA_DIST += \
	testdata/programs/calculator.c \
	testdata/programs/shapes.cc \
	testdata/programs/tokens.c \
	tests/e2e/programs.py
