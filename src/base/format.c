/* Numbers and padding for output.h, without printf's cost. */
#include "nios-gprof/base/memory.h"
#include "nios-gprof/base/output.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

enum { NUMBER_BYTES = 32 };

void put_spaces(struct output *output, int count)
{
    if (count <= 0)
        return;
    output_make_room(output, count);
    memset(output->buffer + output->used, ' ', count);
    output->used += count;
}

static void put_field(struct output *output, const char *text, size_t length, int width)
{
    size_t size = MAX(length, (size_t)abs(width));
    if (size > output->capacity - output->used)
        output_make_room(output, size);
    char *field = output->buffer + output->used;
    if (size > length)
        memset(field, ' ', size);
    memcpy(width < 0 ? field : field + size - length, text, length);
    output->used += size;
}

void put_padded(struct output *output, const char *text, int width)
{
    put_field(output, text, strlen(text), width);
}

/* Writes backwards from `end`, and returns the first digit. */
static char *spell_decimal(char *end, uint64_t value)
{
    do
        *--end = (char)('0' + value % 10);
    while (value /= 10);
    return end;
}

void put_uint(struct output *output, uint64_t value, int width)
{
    char digits[NUMBER_BYTES], *end = digits + sizeof digits;
    const char *start = spell_decimal(end, value);
    put_field(output, start, end - start, width);
}

void put_hex(struct output *output, uint64_t value)
{
    char digits[NUMBER_BYTES], *end = digits + sizeof digits, *start = end;
    do
        *--start = "0123456789abcdef"[value & 15];
    while (value >>= 4);
    *--start = 'x';
    *--start = '0';
    put_bytes(output, start, end - start);
}

/* value * scale to the nearest integer, ties to even, judged on the exact product as printf does.
 */
static uint64_t round_product(double value, double scale)
{
    double product = value * scale;
    uint64_t whole = (uint64_t)(int64_t)product;
    double fraction = product - (double)(int64_t)whole;
    if (fraction != 0.5)
        return whole + (fraction > 0.5);
    double lost = fma(value, scale, -product);
    return whole + (lost == 0 ? whole & 1 : lost > 0);
}

void put_fixed(struct output *output, double value, int width, int decimals)
{
    static const double scales[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};
    const double exact_below = 1e15;
    if ((size_t)decimals >= COUNT_OF(scales) || signbit(value) ||
        !(value * scales[decimals] < exact_below)) {
        put_format(output, "%*.*f", width, decimals, value);
        return;
    }
    uint64_t scaled = round_product(value, scales[decimals]);
    char digits[NUMBER_BYTES], *end = digits + sizeof digits, *start = end;
    for (int i = 0; i < decimals; i++, scaled /= 10)
        *--start = (char)('0' + scaled % 10);
    if (decimals > 0)
        *--start = '.';
    start = spell_decimal(start, scaled);
    put_field(output, start, end - start, width);
}

void put_format(struct output *output, const char *format, ...)
{
    for (;;) {
        size_t room = output->capacity - output->used;
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf(output->buffer + output->used, room, format, arguments);
        va_end(arguments);
        if (length < 0)
            return;
        if ((size_t)length < room) {
            output->used += length;
            return;
        }
        output_make_room(output, (size_t)length + 1);
    }
}
