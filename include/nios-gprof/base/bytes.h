/* Integers in either byte order, and a bounds-checked cursor over borrowed bytes. */
#ifndef NIOS_GPROF_BYTES_H
#define NIOS_GPROF_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* The `width` bytes (1 to 8) at `bytes`. A constant width compiles to a plain load. */
static inline uint64_t load_uint(const uint8_t *bytes, unsigned width, bool big_endian)
{
    uint64_t value = 0;
    if (width == 8)
        memcpy(&value, bytes, 8);
    else if (width == 4)
        memcpy(&value, bytes, 4);
    else
        memcpy(&value, bytes, width);
    if (big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
        value = __builtin_bswap64(value);
    return big_endian ? value >> (64 - 8 * width) : value;
}

static inline void store_uint(uint8_t *bytes, unsigned width, bool big_endian, uint64_t value)
{
    for (unsigned i = 0; i < width; i++)
        bytes[big_endian ? width - 1 - i : i] = (uint8_t)(value >> 8 * i);
}

/* A read past the end yields nothing and leaves `offset` where parsing failed, so a parser may
   read a whole record and test `overrun` once. */
struct cursor {
    const uint8_t *bytes;
    size_t size, offset;
    bool big_endian, overrun;
};

static inline size_t cursor_left(const struct cursor *cursor)
{
    return cursor->size - cursor->offset;
}

/* The next `size` bytes, or NULL. */
static inline const uint8_t *cursor_take(struct cursor *cursor, uint64_t size)
{
    if (cursor->overrun || size > cursor_left(cursor)) {
        cursor->overrun = true;
        return NULL;
    }
    const uint8_t *start = cursor->bytes + cursor->offset;
    cursor->offset += size;
    return start;
}

/* The next integer, or 0. */
static inline uint64_t cursor_uint(struct cursor *cursor, unsigned width)
{
    const uint8_t *bytes = cursor_take(cursor, width);
    return bytes ? load_uint(bytes, width, cursor->big_endian) : 0;
}

#endif
