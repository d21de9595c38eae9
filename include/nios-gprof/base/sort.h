/* Sorting and searching records by an integer field. */
#ifndef NIOS_GPROF_SORT_H
#define NIOS_GPROF_SORT_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A stable radix sort, ascending, on an unsigned field of 4 or 8 bytes. For several keys, sort by
   the least significant first. Sorted input costs one pass. */
void sort_by_key(void *items, size_t count, size_t item_size, size_t key_offset, size_t key_size);

#define SORT_BY(items, count, field) \
    sort_by_key((items), (count), sizeof *(items), offsetof(__typeof__(*(items)), field), \
                sizeof(items)->field)

/* How many of the sorted items have a uint64_t key below `key`. */
static inline size_t count_below_key(const void *items, size_t count, size_t item_size,
                                     size_t key_offset, uint64_t key)
{
    size_t low = 0;
    while (count > 0) {
        size_t half = count / 2;
        uint64_t probe;
        memcpy(&probe, (const char *)items + (low + half) * item_size + key_offset, sizeof probe);
        low = probe < key ? low + count - half : low;
        count = half;
    }
    return low;
}

/* The index of the first item whose field is `key` or more; `count` if there is none. */
#define LOWER_BOUND(items, count, field, key) \
    count_below_key((items), (count), sizeof *(items), offsetof(__typeof__(*(items)), field), (key))

#endif
