/* What Duktape needs of a C library for our script, where the toolchain has none. */
#include <stddef.h>

void *_sbrk(int bytes);

void *memmove(void *to, const void *from, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        size_t at = to < from ? i : size - 1 - i;
        ((char *)to)[at] = ((const char *)from)[at];
    }
    return to;
}

void *memcpy(void *to, const void *from, size_t size)
{
    return memmove(to, from, size);
}

void *memset(void *to, int byte, size_t size)
{
    while (size-- > 0)
        ((char *)to)[size] = (char)byte;
    return to;
}

int memcmp(const void *left, const void *right, size_t size)
{
    const unsigned char *a = left, *b = right;
    while (size > 0 && *a == *b)
        a++, b++, size--;
    return size ? *a - *b : 0;
}

size_t strlen(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

int strcmp(const char *left, const char *right)
{
    return memcmp(left, right, strlen(left) + 1);
}

void *realloc(void *old, size_t size)
{
    size_t *block = (size_t *)_sbrk((int)(size + 15) & -8) + 2;
    block[-1] = size;
    size_t kept = old ? ((size_t *)old)[-1] : 0;
    return memcpy(block, old, kept < size ? kept : size);
}

void *malloc(size_t size)
{
    return realloc(NULL, size);
}

void free(void *block)
{
    (void)block;
}

double fabs(double number)
{
    return number < 0 ? -number : number;
}

double trunc(double number)
{
    return fabs(number) < 1e15 ? (double)(long long)number : number;
}

double floor(double number)
{
    return trunc(number) - (trunc(number) > number);
}

double fmod(double number, double divisor)
{
    return number - divisor * trunc(number / divisor);
}

int __fpclassifyd(double number)
{
    return __builtin_fpclassify(0, 1, 4, 3, 2, number);
}
