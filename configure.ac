AC_INIT([nios-gprof], [1.0])
AC_CONFIG_SRCDIR([include/nios-gprof/isa.h])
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

dnl NG_LIBRARY(HEADER, FUNCTION, LIBRARIES, DEBIAN-PACKAGE): links the first of LIBRARIES that works.
AC_DEFUN([NG_LIBRARY], [
  AC_CHECK_HEADER([$1], [], [NG_MISSING([$1], [$4])])
  AC_SEARCH_LIBS([$2], [$3], [], [NG_MISSING([the library with $2], [$4])])])

AC_SEARCH_LIBS([sqrt], [m])
AC_SEARCH_LIBS([pthread_create], [pthread])
NG_LIBRARY([zlib.h], [deflate], [z], [zlib1g-dev])
NG_LIBRARY([gelf.h], [elf_begin], [elf], [libelf-dev])
NG_LIBRARY([elfutils/libdw.h], [dwarf_begin_elf], [dw], [libdw-dev])
NG_LIBRARY([Zydis/Zydis.h], [ZydisDecoderInit], [Zydis], [libzydis-dev])
NG_LIBRARY([jansson.h], [json_object], [jansson], [libjansson-dev])
NG_LIBRARY([protobuf-c/protobuf-c.h], [protobuf_c_message_pack], [protobuf-c], [libprotobuf-c-dev])
AC_CHECK_PROGS([PROTOC_C], [protoc-c])
AS_IF([test -z "$PROTOC_C"], [NG_MISSING([protoc-c], [protobuf-c-compiler])])
NG_LIBRARY([libiberty/demangle.h], [cplus_demangle], [iberty], [libiberty-dev])

AC_ARG_WITH([static-binutils],
  [AS_HELP_STRING([--with-static-binutils=PREFIX],
    [link the static libbfd and libopcodes in PREFIX/lib])])
AS_IF([test "${with_static_binutils:-no}" != no], [
  binutils_lib=$with_static_binutils/lib
  CPPFLAGS="-isystem $with_static_binutils/include $CPPFLAGS"
  dnl libbfd needs these two or not, depending on its version and how it was configured.
  AC_SEARCH_LIBS([ZSTD_decompress], [zstd])
  AS_IF([test -f "$binutils_lib/libsframe.a"], [LIBS="$binutils_lib/libsframe.a $LIBS"])
  LIBS="$binutils_lib/libopcodes.a $binutils_lib/libbfd.a $LIBS"
  AC_CHECK_FUNC([bfd_openr], [], [AC_MSG_ERROR([cannot link the libraries in $binutils_lib])])
], [
  NG_LIBRARY([bfd.h], [bfd_openr], [bfd-multiarch bfd], [binutils-multiarch-dev])
  NG_LIBRARY([dis-asm.h], [disassembler], [opcodes-multiarch opcodes], [binutils-multiarch-dev])
])

AC_CHECK_LIB([cmocka], [_cmocka_run_group_tests], [have_cmocka=yes], [have_cmocka=no])
AC_CHECK_PROGS([PYTHON], [python3])
AM_CONDITIONAL([CAN_TEST], [test "$have_cmocka" = yes && test -n "$PYTHON"])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
