#include "tests/support/test.h"

#include "nios-gprof/recording/recording.h"

enum { ADDRESSES = 40, BINS = 300, RANGES = 3 };

struct totals {
    uint64_t calls[ADDRESSES][ADDRESSES], samples[RANGES][BINS];
};

static struct histogram histogram_over(uint64_t low, uint64_t bin_count, double rate)
{
    return (struct histogram){low, low + 4 * bin_count, bin_count, bins_of_width(4), .rate = rate};
}

/* In any order and with repeats, as a reader may leave it. */
static struct recording random_profile(uint64_t *seed, struct totals *totals)
{
    struct recording recording = {.unit = "seconds"};
    for (uint64_t left = next_random(seed) % 200; left > 0; left--) {
        struct recorded_arc arc = {next_random(seed) % ADDRESSES, 0, 1};
        arc.self = next_random(seed) % ADDRESSES;
        arc.count = next_random(seed) >> 24;
        totals->calls[arc.from][arc.self] += arc.count;
        *ARRAY_PUSH(&recording.arcs) = arc;
    }
    for (uint64_t records = next_random(seed) % 4; records > 0; records--) {
        uint64_t range = next_random(seed) % RANGES;
        struct histogram histogram = histogram_over(range << 16, BINS, 100);
        for (uint64_t left = next_random(seed) % 50; left > 0; left--) {
            struct bin bin = {next_random(seed) % BINS, left};
            totals->samples[range][bin.index] += bin.count;
            *ARRAY_PUSH(&histogram.bins) = bin;
        }
        *ARRAY_PUSH(&recording.histograms) = histogram;
    }
    return recording;
}

static void assert_holds(const struct recording *recording, const struct totals *expected)
{
    static const struct totals none;
    struct totals found = none;
    const struct recorded_arc *arcs = recording->arcs.items;
    for (size_t i = 0; i < recording->arcs.count; i++) {
        assert_true(i == 0 || arcs[i - 1].from * ADDRESSES + arcs[i - 1].self <
                                  arcs[i].from * ADDRESSES + arcs[i].self);
        found.calls[arcs[i].from][arcs[i].self] = arcs[i].count;
    }
    for (size_t i = 0; i < recording->histograms.count; i++) {
        const struct histogram *histogram = &recording->histograms.items[i];
        const struct bin *bins = histogram->bins.items;
        assert_true(i == 0 || histogram[-1].low < histogram->low);
        for (size_t k = 0; k < histogram->bins.count; k++) {
            assert_true(k == 0 || bins[k - 1].index < bins[k].index);
            found.samples[histogram->low >> 16][bins[k].index] = bins[k].count;
        }
    }
    assert_memory_equal(&found, expected, sizeof found);
}

TEST(merging_agrees_with_plain_tables)
{
    for (uint64_t round = 1; round <= 60; round++) {
        uint64_t seed = round;
        struct totals totals = {0};
        struct recording sum = {0};
        for (uint64_t i = 0; i < round; i++) {
            struct recording recording = random_profile(&seed, &totals);
            if (next_random(&seed) % 3 == 0)
                recording_finish(&recording);
            assert_succeeds(recording_merge(&sum, &recording));
            assert_null(recording.arcs.items);
        }
        recording_finish(&sum);
        assert_holds(&sum, &totals);
        recording_deinit(&sum);
    }
}

TEST(memory_follows_the_distinct_records)
{
    uint64_t seed = 1;
    struct totals totals = {0};
    struct recording sum = {0};
    for (unsigned i = 0; i < 2000; i++) {
        struct recording recording = random_profile(&seed, &totals);
        assert_succeeds(recording_merge(&sum, &recording));
    }
    assert_in_range(sum.arcs.capacity, 1, 4 * ADDRESSES * ADDRESSES);
    assert_in_range(sum.histograms.count, RANGES, 3 * RANGES);
    recording_deinit(&sum);
}

TEST(counts_stop_at_their_maximum)
{
    struct recording recording = {0};
    for (unsigned i = 0; i < 3; i++)
        *ARRAY_PUSH(&recording.arcs) = (struct recorded_arc){1, 2, UINT64_C(1) << 63};
    recording_finish(&recording);
    assert_int_equal(recording.arcs.items[0].count, UINT64_MAX);
    recording_deinit(&recording);
}

TEST(rates_keep_histograms_apart_and_units_do_not_mix)
{
    struct recording sum = {.unit = "seconds"}, other = {.unit = "bytes"};
    *ARRAY_PUSH(&sum.histograms) = histogram_over(0, 1, 1000);
    *ARRAY_PUSH(&sum.histograms) = histogram_over(0, 1, 100);
    recording_finish(&sum);
    assert_int_equal(sum.histograms.count, 2);
    assert_fails_with(recording_merge(&sum, &other), "bytes cannot be added to one in seconds");
    recording_deinit(&sum);
}

TEST(a_shift_wraps_at_the_pointer_size_and_keeps_the_order)
{
    struct recording recording = {0};
    *ARRAY_PUSH(&recording.arcs) = (struct recorded_arc){0x10, 0x1020, 1};
    *ARRAY_PUSH(&recording.arcs) = (struct recorded_arc){0x1010, 0x1020, 2};
    *ARRAY_PUSH(&recording.histograms) = histogram_over(0x1000, 16, 100);
    recording_finish(&recording);
    recording_shift(&recording, 0x1000, 4);
    const struct recorded_arc expected[] = {{0x10, 0x20, 2}, {0xfffff010, 0x20, 1}};
    assert_memory_equal(recording.arcs.items, expected, sizeof expected);
    assert_int_equal(recording.histograms.items[0].high, 64);
    recording_deinit(&recording);
}

TEST(bins_start_where_a_fixed_point_sampler_puts_them)
{
    enum { SCALE = 32791 };
    struct histogram histogram = {.low = 0x1000, .geometry = {2, 65536, SCALE}};
    for (uint64_t pc = 0x1000; pc < 0x9000; pc++) {
        uint64_t bin = (pc - 0x1000) / 2 * SCALE / 65536;
        assert_in_range(pc, histogram_bin_start(&histogram, bin),
                        histogram_bin_start(&histogram, bin + 1) - 1);
    }
}

TEST(a_huge_range_does_not_overflow)
{
    struct histogram histogram = {.geometry = {1, UINT64_MAX, 1 << 20}};
    assert_int_equal(histogram_bin_start(&histogram, 1 << 19), UINT64_C(1) << 63);
    assert_int_equal(histogram_bin_start(&histogram, 1 << 20), UINT64_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merging_agrees_with_plain_tables),
        cmocka_unit_test(memory_follows_the_distinct_records),
        cmocka_unit_test(counts_stop_at_their_maximum),
        cmocka_unit_test(rates_keep_histograms_apart_and_units_do_not_mix),
        cmocka_unit_test(a_shift_wraps_at_the_pointer_size_and_keeps_the_order),
        cmocka_unit_test(bins_start_where_a_fixed_point_sampler_puts_them),
        cmocka_unit_test(a_huge_range_does_not_overflow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
