#include "nios-gprof/view/line_times.h"

#include "nios-gprof/base/sort.h"
#include "nios-gprof/view/stacks.h"

/* Shares a span among its lines by their bytes. */
static void add_span(const struct image *image, const struct span *span, struct line_times *times)
{
    size_t first = times->count;
    bool split = span->split;
    for (uint64_t address = span->start, end; address < span->end; address = end) {
        struct place place = place_at(image, span->function, address, &end);
        end = MIN(end, span->end);
        double part = (double)(end - address) / (double)(span->end - span->start);
        *ARRAY_PUSH(times) = (struct line_time){.place = place,
                                                .line_key = place_line_key(&place),
                                                .address = address,
                                                .samples = span->samples * part,
                                                .ticks = span->ticks * part};
        split |= place_line_key(&place) != times->items[first].line_key;
    }
    for (size_t i = first; i < times->count; i++)
        times->items[i].split = split;
}

void line_times_by_address(const struct costs *costs, uint32_t function, struct line_times *times)
{
    size_t count;
    const struct span *spans = costs_spans(costs, function, &count);
    times->count = 0;
    for (size_t i = 0; i < count; i++)
        add_span(costs->image, &spans[i], times);
}

/* Gives the count of each inlined copy of a line to one of its instructions. */
static void count_executions(const struct image *image, struct line_times *times)
{
    struct line_time *items = times->items;
    struct source_frames frames = {0};
    for (size_t i = 0; i < times->count; i++) {
        bool repeats = i > 0 && items[i - 1].address == items[i].address; /* in another context */
        items[i].executions = (uint64_t)items[i].samples + (repeats ? items[i - 1].executions : 0);
        image_frames_at(image, items[i].address, &frames);
        items[i].line_key = frames_key(&frames, BY_LINE);
    }
    free(frames.items);
    SORT_BY(items, times->count, line_key);
    for (size_t i = 0; i < times->count; i++) {
        if (i + 1 < times->count && items[i + 1].line_key == items[i].line_key) {
            items[i + 1].executions = MAX(items[i + 1].executions, items[i].executions);
            items[i].executions = 0;
        }
        items[i].line_key = place_line_key(&items[i].place);
    }
    SORT_BY(items, times->count, address);
}

void line_times_by_line(const struct costs *costs, uint32_t function, struct line_times *times)
{
    line_times_by_address(costs, function, times);
    if (costs->exact)
        count_executions(costs->image, times);
    struct line_time *items = times->items;
    SORT_BY(items, times->count, line_key);
    size_t kept = 0;
    for (size_t i = 0; i < times->count; i++) {
        if (kept == 0 || items[kept - 1].line_key != items[i].line_key) {
            items[kept++] = items[i];
            continue;
        }
        items[kept - 1].samples += items[i].samples;
        items[kept - 1].ticks += items[i].ticks;
        items[kept - 1].executions += items[i].executions;
        items[kept - 1].split |= items[i].split;
    }
    times->count = kept;
}
