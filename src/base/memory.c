#include "nios-gprof/base/memory.h"
#include "nios-gprof/base/libiberty.h"

#include <stdint.h>

static size_t total_size(size_t count, size_t item_size)
{
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size))
        xmalloc_failed(SIZE_MAX);
    return size;
}

void *memory_allocate(size_t count, size_t item_size)
{
    return xmalloc(total_size(count, item_size));
}

void *memory_allocate_zeroed(size_t count, size_t item_size)
{
    return xcalloc(total_size(count, item_size), 1);
}

void *memory_resize(void *items, size_t count, size_t item_size)
{
    return xrealloc(items, total_size(count, item_size));
}

void *memory_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    enum { SMALLEST = 4 };
    *capacity = MAX(MAX(wanted, SMALLEST), *capacity * 2);
    return memory_resize(items, *capacity, item_size);
}
