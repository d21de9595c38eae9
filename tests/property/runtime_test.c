/* Whatever the ranges, the buffer, and the moments at which interrupts and dumps fall, the dumps
   add up to what happened, and what does not fit is owned up to. */
#include "tests/runtime/host_port.h"
#include "tests/support/test.h"

#include <inttypes.h>

enum { SEEDS = 200, ARCS = 60, PLACES = 40, EVENTS = 1500, MOST_RANGES = 4, DEEPEST = 3 };

static struct model {
    uint64_t seed;
    uint32_t bounds[2 * MOST_RANGES];
    unsigned range_count;
    struct recorded_arc arcs[ARCS];
    struct {
        uint32_t offset;
        uint64_t weight;
    } places[PLACES];
    uint32_t heaviest;
} model;

static uint32_t below(uint32_t limit)
{
    return next_random(&model.seed) % limit;
}

static void happen(void)
{
    if (below(2)) {
        struct recorded_arc *arc = &model.arcs[below(ARCS)];
        arc->count++;
        nios_gprof_record(arc->from, arc->self, 1);
    } else {
        uint32_t place = below(PLACES), weight = 1 + below(model.heaviest);
        model.places[place].weight += weight;
        nios_gprof_sample_at(host_code(model.places[place].offset), weight);
    }
}

static void interrupt(unsigned depth)
{
    if (depth <= DEEPEST && below(8) == 0)
        happen();
}

/* Ranges may be empty, meet, overlap and come in any order. */
static void run(uint64_t seed, size_t buffer_bytes, uint32_t heaviest)
{
    model = (struct model){.seed = seed, .heaviest = heaviest};
    model.range_count = 1 + below(MOST_RANGES);
    for (size_t i = 0; i < model.range_count; i++) {
        uint32_t start = i && below(2) ? model.bounds[2 * i - 1] : below(HOST_CODE_BYTES / 2);
        model.bounds[2 * i] = start;
        model.bounds[2 * i + 1] = start + (below(2) ? below(8192) : 2048 * below(4));
    }
    for (uint32_t i = 0; i < ARCS; i++) /* with few distinct sums, so that chains are long */
        model.arcs[i] = (struct recorded_arc){host_address(4 * i),
                                              host_address(1000 - 4 * i + 16 * below(8)), 0};
    for (size_t i = 0; i < PLACES; i++)
        model.places[i].offset = model.bounds[below(2 * model.range_count)] + below(600);

    assert_true(nios_gprof_init(host_configure(buffer_bytes, model.bounds, model.range_count)));
    nios_gprof_start();
    host_interrupt_with(interrupt);
    for (int event = 0; event < EVENTS; event++) {
        happen();
        if (below(500) == 0)
            nios_gprof_dump();
    }
    host_interrupt_with(NULL);
    nios_gprof_dump();
}

/* The start of the bin in which a sample belongs. */
static uint64_t bin_for(uint32_t offset, uint64_t width)
{
    uint64_t bin = host_address(offset) / width;
    for (size_t i = 0; i < model.range_count; i++)
        if (host_address(model.bounds[2 * i]) / width <= bin &&
            bin <= host_address(model.bounds[2 * i + 1]) / width)
            return bin * width;
    return UNPLACED_SAMPLES_ADDRESS;
}

static void check_samples(const struct recording *recording)
{
    uint64_t width = recording->histograms.items[0].geometry.numerator, total = 0;
    for (size_t i = 0; i < PLACES; i++) {
        uint64_t bin = bin_for(model.places[i].offset, width), expected = 0;
        for (size_t j = 0; j < PLACES; j++)
            expected += bin_for(model.places[j].offset, width) == bin ? model.places[j].weight : 0;
        assert_int_equal(samples_at(recording, bin), expected);
        total += model.places[i].weight;
    }
    for (size_t i = 0; i < recording->histograms.count; i++) {
        const struct histogram *histogram = &recording->histograms.items[i];
        assert_true(i == 0 || histogram[-1].high <= histogram->low);
        for (size_t j = 0; j < histogram->bins.count; j++)
            total -= histogram->bins.items[j].count;
    }
    assert_int_equal(total, 0);
}

/* Returns how many calls were lost. An arc is either exact or absent. */
static uint64_t check_arcs(const struct recording *recording, const struct notices *notices)
{
    uint64_t lost = 0;
    for (size_t i = 0; i < ARCS; i++) {
        uint64_t count = calls_of(recording, model.arcs[i].from, model.arcs[i].self);
        assert_true(count == 0 || count == model.arcs[i].count);
        lost += model.arcs[i].count - count;
    }
    char *words = text_format("so %" PRIu64 " calls", lost);
    bool told = false;
    for (size_t i = 0; i < notices->count; i++)
        told |= strstr(notices->items[i], words) != NULL;
    free(words);
    assert_int_equal(told, lost > 0);
    assert_int_equal(recording->calls_incomplete, lost > 0);
    return lost;
}

static uint64_t run_and_check(uint64_t seed, size_t buffer_bytes, uint32_t heaviest)
{
    struct recording recording;
    struct notices notices = {0};
    host_boot();
    run(seed, buffer_bytes, heaviest);
    host_read(&recording, 0, &notices);
    check_samples(&recording);
    uint64_t lost = check_arcs(&recording, &notices);
    recording_deinit(&recording);
    notices_deinit(&notices);
    host_shut_down();
    return lost;
}

TEST(with_room_everything_is_exact)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++)
        assert_int_equal(run_and_check(seed, 10000 + 37 * seed, 1 << (seed % 31)), 0);
}

TEST(without_room_every_call_is_counted_or_declared_lost)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++)
        assert_true(run_and_check(seed, 720 + 3 * seed, 2) > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_room_everything_is_exact),
        cmocka_unit_test(without_room_every_call_is_counted_or_declared_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
