#include "nios-gprof/recording/recording.h"

#include "src/recording/tally.h"

#include <string.h>

#define TALLY_OF(array, in_order) \
    ((struct tally){(uint64_t *)(array).items, (array).count, (array).capacity, (in_order), \
                    sizeof *(array).items / sizeof(uint64_t) - 1})

/* Runs `step` on an array as `tally`. */
#define AS_TALLY(array, in_order, step) \
    do { \
        struct tally tally = TALLY_OF(array, in_order); \
        step; \
        (array).items = (void *)tally.words; \
        (array).count = tally.count; \
        (array).capacity = tally.capacity; \
        (in_order) = tally.settled; \
    } while (0)

#define SETTLE(owner, array) \
    AS_TALLY((owner)->array, (owner)->settled_##array, tally_settle(&tally))
#define ABSORB(into, from, array) \
    AS_TALLY((into)->array, (into)->settled_##array, \
             tally_absorb(&tally, TALLY_OF((from)->array, (from)->settled_##array)))

void recording_deinit(struct recording *recording)
{
    for (size_t i = 0; i < recording->histograms.count; i++)
        free(recording->histograms.items[i].bins.items);
    free(recording->histograms.items);
    free(recording->arcs.items);
    free(recording->blocks.items);
    stack_table_deinit(&recording->stacks);
    free(recording->sources.items);
    for (size_t i = 0; i < recording->owned_texts.count; i++)
        free(recording->owned_texts.items[i]);
    free(recording->owned_texts.items);
    *recording = (struct recording){0};
}

static int compare_histograms(const void *left, const void *right)
{
    const struct histogram *a = left, *b = right;
    const int order[] = {
        COMPARE(a->low, b->low),
        COMPARE(a->high, b->high),
        COMPARE(a->bin_count, b->bin_count),
        COMPARE(a->geometry.step, b->geometry.step),
        COMPARE(a->geometry.numerator, b->geometry.numerator),
        COMPARE(a->geometry.denominator, b->geometry.denominator),
        COMPARE(a->rate, b->rate),
    };
    for (size_t i = 0; i < COUNT_OF(order); i++)
        if (order[i])
            return order[i];
    return 0;
}

static void settle_histograms(struct recording *recording)
{
    if (recording->settled_histograms == recording->histograms.count)
        return;
    struct histogram *items = recording->histograms.items, *last = items;
    qsort(items, recording->histograms.count, sizeof *items, compare_histograms);
    for (size_t i = 1; i < recording->histograms.count; i++) {
        if (compare_histograms(last, &items[i]) == 0) {
            last->saturated = MAX(last->saturated, items[i].saturated);
            ABSORB(last, &items[i], bins);
        } else {
            *++last = items[i];
        }
    }
    recording->histograms.count = recording->settled_histograms = last - items + 1;
}

static const char *name_of(const struct recording *recording)
{
    return recording->sources.count ? recording->sources.items[0].name : "a profile";
}

static bool has_sampled(const struct recording *recording)
{
    return recording->histograms.count > 0 ||
           (recording->stacks.frames.count > 0 && !recording->stacks.exact);
}

static void absorb_stacks(struct stack_table *into, struct stack_table *from)
{
    if (into->frames.count > 0) {
        stack_table_merge(into, from, 0, UINT64_MAX);
        stack_table_deinit(from);
    } else {
        stack_table_deinit(into);
        *into = *from;
    }
}

struct error *recording_merge(struct recording *into, struct recording *from)
{
    if (into->unit[0] && from->unit[0] && strcmp(into->unit, from->unit) != 0)
        return error_with_hint(error_create("%s: a histogram in %s cannot be added to one in %s",
                                            name_of(from), from->unit, into->unit),
                               "report on each unit separately; --run=N picks one dump of a log");
    if ((into->stacks.exact && has_sampled(from)) || (from->stacks.exact && has_sampled(into)))
        return error_with_hint(
            error_create("%s: a trace's instructions and samples of time cannot be added",
                         name_of(from)),
            "report on the trace and the samples separately");
    if (!into->unit[0]) {
        memcpy(into->unit, from->unit, sizeof into->unit);
        into->unit_letter = from->unit_letter;
    }
    into->calls_incomplete |= from->calls_incomplete;
    absorb_stacks(&into->stacks, &from->stacks);
    ABSORB(into, from, arcs);
    ABSORB(into, from, blocks);
    for (size_t i = 0; i < from->sources.count; i++)
        *ARRAY_PUSH(&into->sources) = from->sources.items[i];
    for (size_t i = 0; i < from->owned_texts.count; i++)
        *ARRAY_PUSH(&into->owned_texts) = from->owned_texts.items[i];
    for (size_t i = 0; i < from->histograms.count; i++)
        *ARRAY_PUSH(&into->histograms) = from->histograms.items[i];
    if (into->histograms.count >= 2 * into->settled_histograms)
        settle_histograms(into);

    free(from->sources.items);
    free(from->owned_texts.items);
    free(from->histograms.items);
    *from = (struct recording){0};
    return NULL;
}

void recording_finish(struct recording *recording)
{
    settle_histograms(recording);
    for (size_t i = 0; i < recording->histograms.count; i++)
        SETTLE(&recording->histograms.items[i], bins);
    SETTLE(recording, arcs);
    SETTLE(recording, blocks);
}

void recording_set_rate(struct recording *recording, double rate)
{
    for (size_t i = 0; i < recording->histograms.count; i++)
        recording->histograms.items[i].rate = rate;
    recording->settled_histograms = 0;
    if (!recording->stacks.exact)
        stack_table_set_rate(&recording->stacks, rate);
}

void recording_shift(struct recording *recording, uint64_t offset, unsigned pointer_bytes)
{
    uint64_t mask = UINT64_MAX >> (64 - 8 * pointer_bytes);
    for (size_t i = 0; i < recording->histograms.count; i++) {
        struct histogram *histogram = &recording->histograms.items[i];
        uint64_t size = histogram->high - histogram->low;
        histogram->low = (histogram->low - offset) & mask;
        histogram->high = histogram->low + MIN(size, UINT64_MAX - histogram->low);
    }
    for (size_t i = 0; i < recording->arcs.count; i++) {
        struct recorded_arc *arc = &recording->arcs.items[i];
        arc->from = (arc->from - offset) & mask;
        arc->self = (arc->self - offset) & mask;
    }
    for (size_t i = 0; i < recording->blocks.count; i++)
        recording->blocks.items[i].address = (recording->blocks.items[i].address - offset) & mask;
    struct stack_table stacks = {0};
    stack_table_merge(&stacks, &recording->stacks, offset, mask);
    stack_table_deinit(&recording->stacks);
    recording->stacks = stacks;
    /* Addresses that wrapped are out of order now. */
    recording->settled_histograms = recording->settled_arcs = recording->settled_blocks = 0;
    recording_finish(recording);
}

uint64_t histogram_bin_start(const struct histogram *histogram, uint64_t index)
{
    const struct bin_geometry *geometry = &histogram->geometry;
    uint64_t steps = index * geometry->numerator;
    if (geometry->denominator != 1) {
        /* In two parts, since index and denominator are small but the numerator may not be. */
        uint64_t whole = geometry->numerator / geometry->denominator;
        uint64_t part = geometry->numerator % geometry->denominator;
        steps = index * whole + (index * part + geometry->denominator - 1) / geometry->denominator;
    }
    return histogram->low + MIN(geometry->step * steps, UINT64_MAX - histogram->low);
}
