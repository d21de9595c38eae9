#include "nios-gprof/base/sort.h"

#include "nios-gprof/base/attributes.h"
#include "nios-gprof/base/memory.h"

#include <stdbool.h>

/* Wider digits save passes until their buckets outgrow the cache. */
enum { MAX_DIGIT_BITS = 11, FEW_ITEMS = 24, MAX_SMALL_ITEM = 64 };

struct layout {
    size_t item_size, key_offset, key_size;
};

ALWAYS_INLINE uint64_t key_of(const char *item, struct layout layout)
{
    uint32_t narrow;
    uint64_t wide;
    if (layout.key_size == sizeof narrow) {
        memcpy(&narrow, item + layout.key_offset, sizeof narrow);
        return narrow;
    }
    memcpy(&wide, item + layout.key_offset, sizeof wide);
    return wide;
}

/* The bits in which keys differ; none if they are already in order. */
ALWAYS_INLINE uint64_t bits_to_sort(const char *items, size_t count, struct layout layout)
{
    uint64_t previous = key_of(items, layout), varying = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        uint64_t key = key_of(items + i * layout.item_size, layout);
        sorted &= key >= previous;
        varying |= key ^ previous;
        previous = key;
    }
    return sorted ? 0 : varying;
}

ALWAYS_INLINE void insertion_sort(char *items, size_t count, struct layout layout)
{
    size_t size = layout.item_size;
    for (size_t i = 1; i < count; i++) {
        char held[MAX_SMALL_ITEM];
        char *slot = items + i * size;
        memcpy(held, slot, size);
        for (; slot > items && key_of(slot - size, layout) > key_of(held, layout); slot -= size)
            memcpy(slot, slot - size, size);
        memcpy(slot, held, size);
    }
}

ALWAYS_INLINE void distribute(const char *from, char *to, size_t count, struct layout layout,
                              unsigned shift, unsigned digit_bits)
{
    size_t next[1 << MAX_DIGIT_BITS];
    size_t buckets = (size_t)1 << digit_bits, size = layout.item_size;
    memset(next, 0, buckets * sizeof *next);
    for (size_t i = 0; i < count; i++)
        next[key_of(from + i * size, layout) >> shift & (buckets - 1)]++;
    for (size_t bucket = 0, start = 0; bucket < buckets; bucket++) {
        size_t held = next[bucket];
        next[bucket] = start;
        start += held;
    }
    for (size_t i = 0; i < count; i++) {
        size_t bucket = key_of(from + i * size, layout) >> shift & (buckets - 1);
        memcpy(to + next[bucket]++ * size, from + i * size, size);
    }
}

ALWAYS_INLINE void radix_sort(char *items, size_t count, struct layout layout)
{
    if (count <= FEW_ITEMS && layout.item_size <= MAX_SMALL_ITEM) {
        insertion_sort(items, count, layout);
        return;
    }
    uint64_t varying = bits_to_sort(items, count, layout);
    if (!varying)
        return;
    unsigned digit_bits = MIN(MAX_DIGIT_BITS, 64 - __builtin_clzll(count));
    char *spare = memory_allocate(count, layout.item_size);
    char *from = items, *to = spare;
    while (varying) {
        unsigned shift = __builtin_ctzll(varying);
        distribute(from, to, count, layout, shift, digit_bits);
        varying &= ~(((UINT64_C(1) << digit_bits) - 1) << shift);
        char *filled = to;
        to = from;
        from = filled;
    }
    if (from != items)
        memcpy(items, from, count * layout.item_size);
    free(spare);
}

void sort_by_key(void *items, size_t count, size_t item_size, size_t key_offset, size_t key_size)
{
    if (count < 2)
        return;
    /* A constant size turns each memcpy into moves. */
    if (item_size == 8)
        radix_sort(items, count, (struct layout){8, key_offset, key_size});
    else if (item_size == 16)
        radix_sort(items, count, (struct layout){16, key_offset, key_size});
    else if (item_size == 24)
        radix_sort(items, count, (struct layout){24, key_offset, key_size});
    else if (item_size == 32)
        radix_sort(items, count, (struct layout){32, key_offset, key_size});
    else if (item_size == 40)
        radix_sort(items, count, (struct layout){40, key_offset, key_size});
    else
        radix_sort(items, count, (struct layout){item_size, key_offset, key_size});
}
