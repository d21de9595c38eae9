/* libiberty's headers, which Debian keeps in a folder of their own and Red Hat does not. */
#ifndef NIOS_GPROF_LIBIBERTY_H
#define NIOS_GPROF_LIBIBERTY_H

#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#include <libiberty/libiberty.h>
#else
#include <demangle.h>
#include <libiberty.h>
#endif

#endif
