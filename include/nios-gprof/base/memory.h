/* Allocation and growable arrays. Exhausted memory ends the process with a message (libiberty's
   xmalloc), so check lengths from the input before they get here. Release with free(). */
#ifndef NIOS_GPROF_MEMORY_H
#define NIOS_GPROF_MEMORY_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for comparison callbacks. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline uint64_t round_up(uint64_t value, uint64_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

/* None of these returns NULL, even for a count of zero. */
void *memory_allocate(size_t count, size_t item_size) __attribute__((returns_nonnull));
void *memory_allocate_zeroed(size_t count, size_t item_size) __attribute__((returns_nonnull));
void *memory_resize(void *items, size_t count, size_t item_size) __attribute__((returns_nonnull));
/* Grows geometrically to hold at least `wanted` items. */
void *memory_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
    __attribute__((returns_nonnull));

#define NEW_ARRAY(type, count) ((type *)memory_allocate((count), sizeof(type)))
#define NEW_ZEROED(type, count) ((type *)memory_allocate_zeroed((count), sizeof(type)))

/* A growable array, empty when zeroed. Growth moves the items. */
#define ARRAY(type) \
    struct { \
        type *items; \
        size_t count, capacity; \
    }

#define ARRAY_RESERVE(array, wanted) \
    ((array)->items && (wanted) <= (array)->capacity \
         ? (void)0 \
         : (void)((array)->items = memory_grow((array)->items, &(array)->capacity, (wanted), \
                                               sizeof(__typeof__(*(array)->items)))))

/* The address of a new, uninitialised last item: `*ARRAY_PUSH(&arcs) = arc;`. */
#define ARRAY_PUSH(array) \
    (ARRAY_RESERVE(array, (array)->count + 1), &(array)->items[(array)->count++])

/* Adds copies of `length` items that lie outside the array. */
#define ARRAY_APPEND(array, first, length) \
    (ARRAY_RESERVE(array, (array)->count + (length)), \
     memcpy((array)->items + (array)->count, (first), (length) * sizeof *(array)->items), \
     (void)((array)->count += (length)))

#endif
