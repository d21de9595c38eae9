AM_CPPFLAGS = -include config.h -I$(srcdir)/include -I$(srcdir)
AM_CFLAGS = -std=c11 -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	-Wwrite-strings -Wvla $(WERROR)

# Where the disassembly looks for libopcodes; configure.ac says why it is not linked.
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

ARFLAGS = cr
noinst_LIBRARIES = libnios-gprof.a
libnios_gprof_a_SOURCES =
nodist_libnios_gprof_a_SOURCES =
LDADD = libnios-gprof.a -lcmocka
check_PROGRAMS =
END_TO_END_TESTS =
BUILT_SOURCES =
CLEANFILES = $(opcodes_module) $(check_DATA)
EXTRA_DIST =
dist_man_MANS =
dist_doc_DATA =

TESTS = $(check_PROGRAMS) $(END_TO_END_TESTS)
TEST_EXTENSIONS = .py
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(srcdir)/build-aux/tap-driver.sh
LOG_COMPILER = $(SHELL) $(srcdir)/tests/support/run-cmocka
PY_LOG_DRIVER = $(LOG_DRIVER)
PY_LOG_COMPILER = $(PYTHON) -B
AM_TESTS_ENVIRONMENT = export TESTDATA='$(abs_srcdir)/testdata' \
	NIOS_GPROF='$(abs_builddir)/nios-gprof$(EXEEXT)' PYTHONPATH='$(abs_srcdir)/tests/e2e';

include core.mk
include scanners.mk
include readers.mk
include reports.mk
include exports.mk
include runtime.mk
