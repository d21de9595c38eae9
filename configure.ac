AC_INIT([nios-gprof], [1.0])
AC_CONFIG_SRCDIR([include/nios-gprof/isa/isa.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_AWK

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

dnl NG_MISSING(WHAT, DEBIAN-PACKAGE)
AC_DEFUN([NG_MISSING], [AC_MSG_ERROR([$1 is missing; install the package $2])])

dnl Loading a dozen shared libraries is half of a small run.
AC_ARG_ENABLE([fast-start],
  [AS_HELP_STRING([--enable-fast-start], [link the libraries statically, apart from libc])])

dnl NG_LIBRARY(HEADER, FUNCTION, LIBRARY, DEBIAN-PACKAGE)
AC_DEFUN([NG_LIBRARY], [
  AC_CHECK_HEADER([$1], [], [NG_MISSING([$1], [$4])])
  AS_IF([test "$enable_fast_start" = yes], [library=:lib$3.a], [library=$3])
  AC_SEARCH_LIBS([$2], [$library], [], [NG_MISSING([the library with $2], [$4])])])

AC_SEARCH_LIBS([sqrt], [m])
AC_SEARCH_LIBS([pthread_create], [pthread])
NG_LIBRARY([zlib.h], [deflate], [z], [zlib1g-dev])
AS_IF([test "$enable_fast_start" = yes], [NG_LIBRARY([zstd.h], [ZSTD_decompress], [zstd], [libzstd-dev])])
NG_LIBRARY([gelf.h], [elf_begin], [elf], [libelf-dev])
NG_LIBRARY([elfutils/libdw.h], [dwarf_begin_elf], [dw], [libdw-dev])
NG_LIBRARY([jansson.h], [json_object], [jansson], [libjansson-dev])
NG_LIBRARY([protobuf-c/protobuf-c.h], [protobuf_c_message_pack], [protobuf-c], [libprotobuf-c-dev])
AC_CHECK_PROGS([PROTOC_C], [protoc-c])
AS_IF([test -z "$PROTOC_C"], [NG_MISSING([protoc-c], [protobuf-c-compiler])])
NG_LIBRARY([libiberty/demangle.h], [cplus_demangle], [iberty], [libiberty-dev])

AC_SEARCH_LIBS([dlopen], [dl])

AC_ARG_WITH([static-binutils],
  [AS_HELP_STRING([--with-static-binutils=PREFIX],
    [link the static libbfd and libopcodes in PREFIX/lib])])
AS_IF([test "${with_static_binutils:-no}" != no], [
  CPPFLAGS="-I$with_static_binutils/include $CPPFLAGS"
  LDFLAGS="-L$with_static_binutils/lib $LDFLAGS"
  bfd_choices=-l:libbfd.a
  opcodes_choices=-l:libopcodes.a
], [
  bfd_choices='-lbfd-multiarch -lbfd'
  AS_IF([test "$enable_fast_start" = yes], [bfd_choices=-l:libbfd.a])
  opcodes_choices='-lopcodes-multiarch -lopcodes'
])

dnl bfd.h refuses to compile unless PACKAGE is defined, which AM_INIT_AUTOMAKE has seen to.
AC_CHECK_HEADER([dis-asm.h], [], [NG_MISSING([dis-asm.h], [binutils-multiarch-dev])])
other_libs=$LIBS
AC_MSG_CHECKING([how to link libbfd])
for bfd in $bfd_choices; do
  dnl A static one needs more, depending on its version and how it was configured.
  for extras in '' '-l:libsframe.a' '-l:libsframe.a -lzstd'; do
    LIBS="$bfd $extras $other_libs"
    AC_LINK_IFELSE([AC_LANG_CALL([], [bfd_openr])], [BFD_LIBS="$bfd $extras"; break 2])
  done
done
AC_MSG_RESULT([${BFD_LIBS:-no}])
AS_IF([test -z "$BFD_LIBS"], [NG_MISSING([libbfd], [binutils-multiarch-dev, or libzstd-dev for a static one])])

dnl Relocating libopcodes takes longer than a whole small run, so only the disassembly loads it: the
dnl shared library by its soname, or a module of ours that is made of the static one.
AC_CHECK_TOOL([OBJDUMP], [objdump])
AC_MSG_CHECKING([how to load libopcodes])
for opcodes in $opcodes_choices; do
  LIBS="$opcodes $BFD_LIBS $other_libs"
  AC_LINK_IFELSE([AC_LANG_CALL([], [disassembler])], [
    OPCODES_LIBS=$opcodes
    OPCODES_SONAME=$($OBJDUMP -p conftest$EXEEXT | $AWK '/NEEDED.*libopcodes/ { print $NF }')
    break])
done
AC_MSG_RESULT([${OPCODES_SONAME:-${OPCODES_LIBS:-no}}])
AS_IF([test -z "$OPCODES_LIBS"], [NG_MISSING([libopcodes], [binutils-multiarch-dev])])
LIBS="$BFD_LIBS $other_libs"
AC_SUBST([BFD_LIBS])
AC_SUBST([OPCODES_LIBS])
AC_SUBST([OPCODES_SONAME])
AM_CONDITIONAL([OPCODES_MODULE], [test -z "$OPCODES_SONAME"])

AC_CHECK_LIB([cmocka], [_cmocka_run_group_tests], [have_cmocka=yes], [have_cmocka=no])
AC_CHECK_PROGS([PYTHON], [python3])
AM_CONDITIONAL([CAN_TEST], [test "$have_cmocka" = yes && test -n "$PYTHON"])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
