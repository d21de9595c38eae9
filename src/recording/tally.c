#include "src/recording/tally.h"

#include "nios-gprof/base/attributes.h"
#include "nios-gprof/base/memory.h"
#include "nios-gprof/base/sort.h"

#include <stdbool.h>

enum { WORD = sizeof(uint64_t) };

/* Inlined so that each record size gets loops of its own. */
ALWAYS_INLINE bool precedes(const uint64_t *a, const uint64_t *b, unsigned keys)
{
    return a[0] < b[0] || (keys == 2 && a[0] == b[0] && a[1] < b[1]);
}

ALWAYS_INLINE bool same_key(const uint64_t *a, const uint64_t *b, unsigned keys)
{
    return a[0] == b[0] && a[keys - 1] == b[keys - 1];
}

ALWAYS_INLINE void add_count(uint64_t *total, uint64_t count)
{
    if (__builtin_add_overflow(*total, count, total))
        *total = UINT64_MAX;
}

/* Runtimes write in order of the first key, so only the few ties need sorting by the second. */
ALWAYS_INLINE void sort_records(uint64_t *words, size_t count, unsigned keys)
{
    size_t stride = keys + 1;
    sort_by_key(words, count, stride * WORD, 0, WORD);
    for (size_t start = 0, end = 1; keys == 2 && start < count; start = end++) {
        while (end < count && words[end * stride] == words[start * stride])
            end++;
        if (end - start > 1)
            sort_by_key(words + start * stride, end - start, stride * WORD, WORD, WORD);
    }
}

ALWAYS_INLINE void settle(struct tally *tally, unsigned keys)
{
    size_t stride = keys + 1;
    sort_records(tally->words, tally->count, keys);
    uint64_t *last = tally->words;
    for (size_t i = 1; i < tally->count; i++) {
        const uint64_t *record = tally->words + i * stride;
        if (same_key(last, record, keys))
            add_count(last + keys, record[keys]);
        else if ((last += stride) != record)
            memcpy(last, record, stride * WORD);
    }
    tally->count = tally->settled = (last - tally->words) / stride + 1;
}

void tally_settle(struct tally *tally)
{
    if (tally->settled == tally->count)
        return;
    if (tally->key_words == 1)
        settle(tally, 1);
    else
        settle(tally, 2);
}

/* The first settled record that does not precede `key`. The search widens from `near`, so it
   takes a step or two for keys that come in order. */
ALWAYS_INLINE size_t find_near(const struct tally *tally, size_t near, const uint64_t *key,
                               unsigned keys)
{
    size_t stride = keys + 1, low = 0, high = near;
    if (near == 0 || precedes(tally->words + (near - 1) * stride, key, keys)) {
        low = near;
        for (size_t step = 1;
             high < tally->settled && precedes(tally->words + high * stride, key, keys);
             step *= 2) {
            low = high + 1;
            high = MIN(high + step, tally->settled);
        }
    }
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (precedes(tally->words + middle * stride, key, keys))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Adds the records whose keys `into` has, and leaves only the others in `from`. */
ALWAYS_INLINE void add_known(struct tally *into, struct tally *from, unsigned keys)
{
    size_t stride = keys + 1, near = 0, unknown = 0;
    for (size_t i = 0; i < from->count; i++) {
        const uint64_t *record = from->words + i * stride;
        near = find_near(into, near, record, keys);
        if (near < into->settled && same_key(into->words + near * stride, record, keys))
            add_count(into->words + near++ * stride + keys, record[keys]);
        else
            memmove(from->words + unknown++ * stride, record, stride * WORD);
    }
    from->count = unknown;
}

void tally_absorb(struct tally *into, struct tally from)
{
    if (into->count < from.count && into->settled <= from.settled) {
        struct tally larger = from;
        from = *into;
        *into = larger;
    }
    if (from.count > 0) {
        /* Sorting only after doubling keeps both time and memory linear. */
        if (into->count > 2 * into->settled)
            tally_settle(into);
        /* Arcs recur from run to run. Samples scatter, and are cheaper to sort than to look up. */
        if (into->key_words == 2)
            add_known(into, &from, 2);
        size_t size = (into->key_words + 1) * WORD;
        if (into->count + from.count > into->capacity)
            into->words = memory_grow(into->words, &into->capacity, into->count + from.count, size);
        memcpy((char *)into->words + into->count * size, from.words, from.count * size);
        into->count += from.count;
    }
    free(from.words);
}
