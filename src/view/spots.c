#include "nios-gprof/view/spots.h"

#include "nios-gprof/base/sort.h"

static uint64_t pair_of(uint32_t caller, uint32_t callee)
{
    return (uint64_t)caller << 32 | callee;
}

void spots_init(struct spots *spots, const struct ledger *ledger, uint32_t row_count)
{
    const struct analysis *analysis = ledger->analysis;
    *spots = (struct spots){.first = NEW_ZEROED(size_t, row_count + 1)};
    ARRAY_RESERVE(&spots->times, 1);
    ARRAY_RESERVE(&spots->calls, 1);

    struct place_times parts = {0};
    for (size_t i = 0; i < analysis->spans.count; i++) {
        const struct sample_span *span = &analysis->spans.items[i];
        uint32_t row = ledger->row_of[span->function];
        parts.count = 0;
        if (span->time > 0 && row < row_count)
            places_of_span(ledger->image, span, &parts);
        for (size_t j = 0; j < parts.count; j++)
            *ARRAY_PUSH(&spots->times) =
                (struct spot){parts.items[j].place, span, parts.items[j].time, row};
    }
    free(parts.items);
    SORT_BY(spots->times.items, spots->times.count, row);
    for (size_t i = 0; i < spots->times.count; i++)
        spots->first[spots->times.items[i].row + 1]++;
    for (uint32_t row = 0; row < row_count; row++)
        spots->first[row + 1] += spots->first[row];

    for (size_t i = 0; i < analysis->sites.count; i++) {
        const struct site_arc *site = &analysis->sites.items[i];
        if (site->arc.count > 0 && ledger->row_of[site->arc.caller] < row_count)
            *ARRAY_PUSH(&spots->calls) = (struct call_spot){
                pair_of(site->arc.caller, site->arc.callee), site->address, site->arc.count};
    }
    SORT_BY(spots->calls.items, spots->calls.count, pair);
}

void spots_deinit(struct spots *spots)
{
    free(spots->times.items);
    free(spots->first);
    free(spots->calls.items);
}

const struct call_spot *spots_of_call(const struct spots *spots, uint32_t caller, uint32_t callee,
                                      size_t *count)
{
    uint64_t pair = pair_of(caller, callee);
    size_t first = LOWER_BOUND(spots->calls.items, spots->calls.count, pair, pair);
    *count = LOWER_BOUND(spots->calls.items, spots->calls.count, pair, pair + 1) - first;
    return &spots->calls.items[first];
}
