#include "src/report/gprof/ranking.h"

#include "nios-gprof/base/memory.h"

#include <stdbool.h>

/* Items whose names agree in the first `depth` bytes. */
struct tie {
    size_t first, count, depth;
};

static uint64_t leading_bytes(const char *text)
{
    uint64_t key = 0;
    for (int shift = 56; shift >= 0 && *text; shift -= 8)
        key |= (uint64_t)(unsigned char)*text++ << shift;
    return key;
}

/* Eight bytes at a time, so that the long prefixes which C++ names share are read only once. */
void rank_by_name(struct ranked *items, size_t count)
{
    ARRAY(struct tie) ties = {0};
    if (count > 1)
        *ARRAY_PUSH(&ties) = (struct tie){0, count, 0};
    while (ties.count > 0) {
        struct tie tie = ties.items[--ties.count];
        struct ranked *tied = items + tie.first;
        for (size_t i = 0; i < tie.count; i++)
            tied[i].key = leading_bytes(tied[i].name + tie.depth);
        SORT_BY(tied, tie.count, key);
        for (size_t start = 0, end = 0; start < tie.count; start = end) {
            while (end < tie.count && tied[end].key == tied[start].key)
                end++;
            bool goes_on = tied[start].key & UINT8_MAX;
            if (end - start > 1 && goes_on)
                *ARRAY_PUSH(&ties) =
                    (struct tie){tie.first + start, end - start, tie.depth + sizeof tied->key};
        }
    }
    free(ties.items);
}
