AC_INIT([nios-gprof], [2.0])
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

dnl NG_LIBRARY(HEADER, FUNCTION, LIBRARY, DEBIAN-PACKAGE)
AC_DEFUN([NG_LIBRARY], [
  AC_CHECK_HEADER([$1], [], [NG_MISSING([$1], [$4])])
  AC_SEARCH_LIBS([$2], [$3], [], [NG_MISSING([the library with $2], [$4])])])

AC_SEARCH_LIBS([sqrt], [m])
AC_SEARCH_LIBS([pthread_create], [pthread])
NG_LIBRARY([zlib.h], [deflate], [z], [zlib1g-dev])
NG_LIBRARY([gelf.h], [elf_begin], [elf], [libelf-dev])
NG_LIBRARY([elfutils/libdw.h], [dwarf_begin_elf], [dw], [libdw-dev])
NG_LIBRARY([expat.h], [XML_Parse], [expat], [libexpat1-dev])
NG_LIBRARY([jansson.h], [json_object], [jansson], [libjansson-dev])
NG_LIBRARY([protobuf-c/protobuf-c.h], [protobuf_c_message_pack], [protobuf-c], [libprotobuf-c-dev])
AC_CHECK_PROGS([PROTOC_C], [protoc-c])
AS_IF([test -z "$PROTOC_C"], [NG_MISSING([protoc-c], [protobuf-c-compiler])])
AC_CHECK_HEADERS([libiberty/demangle.h demangle.h], [have_demangle=yes; break])
AS_IF([test -z "$have_demangle"], [NG_MISSING([demangle.h], [libiberty-dev])])
AC_SEARCH_LIBS([cplus_demangle], [iberty], [], [NG_MISSING([libiberty], [libiberty-dev])])

AC_ARG_WITH([static-binutils],
  [AS_HELP_STRING([--with-static-binutils=PREFIX],
    [link the static libbfd and libopcodes in PREFIX/lib])])
AS_IF([test "${with_static_binutils:-no}" != no], [
  CPPFLAGS="-I$with_static_binutils/include $CPPFLAGS"
  LDFLAGS="-L$with_static_binutils/lib $LDFLAGS"
  choices=':lib@.a'
], [
  choices='@-multiarch @'
])

dnl bfd.h refuses to compile unless PACKAGE is defined, which AM_INIT_AUTOMAKE has seen to.
AC_CHECK_HEADER([dis-asm.h], [], [NG_MISSING([dis-asm.h], [binutils-multiarch-dev])])
other_libs=$LIBS
AC_MSG_CHECKING([how to link libopcodes and libbfd])
for choice in $choices; do
  libraries="-l${choice%@*}opcodes${choice#*@} -l${choice%@*}bfd${choice#*@}"
  dnl Static ones need more, depending on their version and how they were configured.
  for extras in '' -ldl '-l:libsframe.a -ldl' '-l:libsframe.a -lzstd -ldl'; do
    LIBS="$libraries $extras $other_libs"
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <dis-asm.h>]],
                     [[return !disassembler(bfd_arch_i386, 0, 0, bfd_openr("", 0));]])],
      [binutils="$libraries $extras"; break 2])
  done
done
AC_MSG_RESULT([${binutils:-no}])
AS_IF([test -z "$binutils"],
  [NG_MISSING([libopcodes or libbfd], [binutils-multiarch-dev, or libzstd-dev for static ones])])
AC_CHECK_DECL([disassemble_free_target], [],
  [AC_MSG_ERROR([libopcodes is too old; binutils 2.38 or later is needed])], [[#include <dis-asm.h>]])
AC_CHECK_TYPE([enum disassembler_style], [],
  [AC_DEFINE([OPCODES_WITHOUT_STYLES], [1], [Define if libopcodes prints no styles.])],
  [[#include <dis-asm.h>]])

dnl See src/program/objalloc_guard.c. Where the test cannot run, the guard does no harm.
AC_MSG_CHECKING([whether libbfd can close a file with this libiberty])
AC_RUN_IFELSE([AC_LANG_PROGRAM([[#include <bfd.h>]], [[
    bfd_init();
    bfd *file = bfd_openr("conftest$EXEEXT", 0);
    return !file || !bfd_check_format(file, bfd_object) || !bfd_close(file);]])],
  [closes=yes], [closes=no], [closes=unknown])
AC_MSG_RESULT([$closes])
AS_IF([test $closes != yes],
  [AC_SUBST([OBJALLOC_GUARD], ['-Wl,--wrap=objalloc_free,--undefined=__wrap_objalloc_free'])])

AC_CHECK_LIB([cmocka], [_cmocka_run_group_tests], [have_cmocka=yes], [have_cmocka=no])
AC_CHECK_PROGS([PYTHON], [python3])
AM_CONDITIONAL([CAN_TEST], [test "$have_cmocka" = yes && test -n "$PYTHON"])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
