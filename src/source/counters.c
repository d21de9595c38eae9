#include "src/source/counters.h"

#include "nios-gprof/base/bytes.h"

#include <inttypes.h>

void histogram_take_counters(struct histogram *histogram, const uint8_t *counters, size_t size,
                             struct counter_type type)
{
    uint64_t largest = UINT64_MAX >> (64 - 8 * type.bytes + type.is_signed);
    for (size_t at = 0; at + type.bytes <= size; at += type.bytes) {
        while (size - at > sizeof(uint64_t) &&
               load_uint(counters + at, sizeof(uint64_t), false) == 0)
            at += sizeof(uint64_t); /* nearly all counters are empty */
        if (at + type.bytes > size)
            break;
        uint64_t count = load_uint(counters + at, type.bytes, type.big_endian);
        if (count == 0 || count > largest) /* empty, or negative */
            continue;
        *ARRAY_PUSH(&histogram->bins) = (struct bin){at / type.bytes, count};
        histogram->saturated += count == largest;
    }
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
