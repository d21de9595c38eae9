#include "src/source/counters.h"

#include "nios-gprof/base/bytes.h"

#include <inttypes.h>

enum { WORD_BYTES = 8 };

/* Nearly all counters are empty, and summing many files is mostly this loop. So it passes over a
   word at a time, and has no branch on a counter's value. */
ALWAYS_INLINE void take_counters(struct histogram *histogram, const uint8_t *counters, size_t size,
                                 struct counter_type type)
{
    uint64_t largest = UINT64_MAX >> (64 - 8 * type.bytes + type.is_signed);
    for (size_t word = 0; word < size; word += WORD_BYTES) {
        size_t end = MIN(size, word + WORD_BYTES);
        if (end == word + WORD_BYTES && load_uint(counters + word, WORD_BYTES, false) == 0)
            continue;
        ARRAY_RESERVE(&histogram->bins, histogram->bins.count + WORD_BYTES);
        struct bin *next = histogram->bins.items + histogram->bins.count;
        for (size_t at = word; at + type.bytes <= end; at += type.bytes) {
            uint64_t count = load_uint(counters + at, type.bytes, type.big_endian);
            *next = (struct bin){at / type.bytes, count};
            next += count - 1 < largest; /* neither empty nor negative */
            histogram->saturated += count == largest;
        }
        histogram->bins.count = next - histogram->bins.items;
    }
}

void histogram_take_counters(struct histogram *histogram, const uint8_t *counters, size_t size,
                             struct counter_type type)
{
    if (type.bytes == 2)
        take_counters(histogram, counters, size,
                      (struct counter_type){2, type.big_endian, type.is_signed});
    else
        take_counters(histogram, counters, size, type);
}

void warn_of_wrapping(const struct recording *dump, const char *name, struct notices *notices)
{
    enum { NEARLY_FULL = UINT16_MAX / 4 * 3 };
    uint64_t fullest = 0;
    for (size_t i = 0; i < dump->histograms.count; i++)
        for (size_t k = 0; k < dump->histograms.items[i].bins.count; k++)
            fullest = MAX(fullest, dump->histograms.items[i].bins.items[k].count);
    /* A counter that stands at the very top has saturated, or is a sum's. */
    if (fullest >= NEARLY_FULL && fullest < UINT16_MAX - 1)
        notice_add(notices,
                   "%s: a counter is at %" PRIu64 " of its maximum of 65535, so a busier one may "
                   "have wrapped to zero unseen; check with a shorter run or a lower rate",
                   name, fullest);
}
