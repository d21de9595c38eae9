#include "nios-gprof/base/memory.h"
#include "nios-gprof/base/libiberty.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t total_size(size_t count, size_t item_size)
{
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size))
        xmalloc_failed(SIZE_MAX);
    return size;
}

/* Large arrays are read in no order, and with small pages most such reads miss the TLB. */
static void *on_huge_pages(void *items, size_t size)
{
#ifdef MADV_HUGEPAGE
    enum { WORTHWHILE_BYTES = 4 << 20 };
    if (size >= WORTHWHILE_BYTES) {
        size_t into_page = (uintptr_t)items % sysconf(_SC_PAGESIZE);
        madvise((char *)items - into_page, size + into_page, MADV_HUGEPAGE);
    }
#endif
    return items;
}

void *memory_allocate(size_t count, size_t item_size)
{
    size_t size = total_size(count, item_size);
    return on_huge_pages(xmalloc(size), size);
}

void *memory_allocate_zeroed(size_t count, size_t item_size)
{
    size_t size = total_size(count, item_size);
    return on_huge_pages(xcalloc(size, 1), size);
}

void *memory_resize(void *items, size_t count, size_t item_size)
{
    size_t size = total_size(count, item_size);
    return on_huge_pages(xrealloc(items, size), size);
}

void *memory_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    enum { SMALLEST = 4 };
    *capacity = MAX(MAX(wanted, SMALLEST), *capacity * 2);
    return memory_resize(items, *capacity, item_size);
}
