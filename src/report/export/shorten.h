/* Cutting text between characters. */
#ifndef NIOS_GPROF_SHORTEN_H
#define NIOS_GPROF_SHORTEN_H

#include <string.h>

/* The length of the longest start of `text` that has whole UTF-8 characters and at most `limit`
   bytes. */
static inline size_t fitting_length(const char *text, size_t limit)
{
    size_t length = strnlen(text, limit);
    while (length > 0 && (text[length] & 0xc0) == 0x80)
        length--;
    return length;
}

#endif
