#include "src/source/console/lost_arcs.h"

#include "nios-gprof/program/hooks.h"

/* A caller's address may be rounded down by this much, and so lie before its function. */
enum { WIDEST_BUCKET = 16 };

/* Each per function. */
struct activity {
    bool *entered;           /* it is some arc's callee */
    bool *ran;               /* it has samples of its own, or made a recorded call */
    uint64_t *watched_after; /* its calls from here on were made with the profiler on; or 0 */
};

static uint32_t function_that_holds(const struct image *image, uint64_t start, uint64_t end)
{
    uint32_t extent = image_extent_at(image, start);
    return extent != NO_INDEX && end <= image->extents[extent].end ? image->extents[extent].function
                                                                   : image->unknown;
}

static void note_activity(struct activity *activity, const struct recording *dump,
                          const struct image *image)
{
    for (size_t i = 0; i < dump->arcs.count; i++) {
        uint64_t from = code_address(image, dump->arcs.items[i].from);
        uint32_t caller = function_that_holds(image, from - 1, from + WIDEST_BUCKET);
        uint32_t callee = image_function_at(image, code_address(image, dump->arcs.items[i].self));
        activity->ran[caller] = activity->entered[callee] = true;
        if (activity->watched_after[caller] == 0 || from < activity->watched_after[caller])
            activity->watched_after[caller] = from;
    }
    for (size_t i = 0; i < dump->histograms.count; i++) {
        const struct histogram *histogram = &dump->histograms.items[i];
        for (size_t k = 0; k < histogram->bins.count; k++) {
            uint64_t index = histogram->bins.items[k].index;
            activity->ran[function_that_holds(image, histogram_bin_start(histogram, index),
                                              histogram_bin_start(histogram, index + 1))] = true;
        }
    }
}

/* A function may have been running before profiling began, or be entered from outside the range or
   by an interrupt. So only one that is called from where the profiler was watching counts. */
static uint32_t find_missing_callee(const struct activity *activity, const struct image *image,
                                    struct call_index *calls)
{
    for (uint32_t extent = 0; extent < image->extent_count; extent++) {
        uint32_t caller = image->extents[extent].function;
        if (!activity->entered[caller] && !activity->watched_after[caller])
            continue;
        struct static_calls made = call_index_of_extent(calls, extent);
        for (size_t i = 0; i < made.count; i++) {
            uint32_t callee = made.items[i].callee;
            bool watched = activity->entered[caller] ||
                           made.items[i].address >= activity->watched_after[caller];
            if (watched && callee != caller && activity->ran[callee] &&
                !activity->entered[callee] && function_calls_hook(image, calls, callee))
                return callee;
        }
    }
    return NO_INDEX;
}

uint32_t find_function_with_lost_arcs(const struct recording *dump, const struct image *image,
                                      struct call_index *calls)
{
    if (dump->calls_incomplete || dump->arcs.count == 0 || image->stripped)
        return NO_INDEX;
    struct activity activity = {NEW_ZEROED(bool, image->function_count),
                                NEW_ZEROED(bool, image->function_count),
                                NEW_ZEROED(uint64_t, image->function_count)};
    note_activity(&activity, dump, image);
    uint32_t missing = find_missing_callee(&activity, image, calls);
    free(activity.entered);
    free(activity.ran);
    free(activity.watched_after);
    return missing;
}
