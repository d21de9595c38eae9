/* Strings. A copy is the caller's to free. */
#ifndef NIOS_GPROF_TEXT_H
#define NIOS_GPROF_TEXT_H

#include "nios-gprof/base/error.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

char *text_copy(const char *text) __attribute__((returns_nonnull));
PRINTF_LIKE(1) char *text_format(const char *format, ...) __attribute__((returns_nonnull));
__attribute__((format(printf, 1, 0), returns_nonnull)) char *text_format_list(const char *format,
                                                                              va_list arguments);

/* Printable text is valid UTF-8 without control characters, so it is safe on a terminal, on one
   line and in one tab-separated field. */
bool text_is_printable(const char *text);
/* A printable copy, with each offending byte spelled \xNN. */
char *text_printable(const char *text) __attribute__((returns_nonnull));

/* Cuts the next line, with any line ending, out of `*rest` and trims its blanks. NULL at the end.
   The result points into the text. */
char *text_take_line(char **rest);

/* What follows the last / or \ of a path. */
const char *text_base_name(const char *path);

static inline bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
