#include "nios-gprof/source/source.h"
#include "tests/runtime/host_port.h"
#include "tests/support/test.h"

static const uint32_t whole_code[] = {0, HOST_CODE_BYTES};
static const uint32_t small_code[] = {0, 256};
static struct recording recording;
static struct notices notices;

static int set_up(void **state __attribute__((unused)))
{
    host_boot();
    return 0;
}

static void forget_result(void)
{
    recording_deinit(&recording);
    notices_deinit(&notices);
    recording = (struct recording){0};
    notices = (struct notices){0};
}

static int tear_down(void **state __attribute__((unused)))
{
    forget_result();
    host_shut_down();
    return 0;
}

static void start(size_t buffer_bytes, const uint32_t *bounds)
{
    assert_true(nios_gprof_init(host_configure(buffer_bytes, bounds, 1)));
    nios_gprof_start();
}

static void call(uint32_t from, uint32_t self)
{
    nios_gprof_record(host_address(from), host_address(self), 1);
}

static uint64_t calls(uint32_t from, uint32_t self)
{
    return calls_of(&recording, host_address(from), host_address(self));
}

static void read_run(unsigned run)
{
    forget_result();
    host_read(&recording, run, &notices);
}

static void dump_and_read(void)
{
    nios_gprof_dump();
    read_run(0);
}

static void assert_notice(const char *part)
{
    for (size_t i = 0; i < notices.count; i++)
        if (strstr(notices.items[i], part))
            return;
    fail_msg("no notice says \"%s\"", part);
}

TEST(nothing_happens_before_init)
{
    nios_gprof_start();
    call(8, 16);
    nios_gprof_count_tick(host_code(8));
    nios_gprof_reset();
    nios_gprof_dump();
    assert_int_equal(host_console_size(), 0);
}

TEST(unusable_configurations_are_refused)
{
    assert_false(nios_gprof_init(host_configure(1, small_code, 1)));
    assert_false(nios_gprof_init(host_configure(100, small_code, 1)));
    assert_false(nios_gprof_init(host_configure(1 << 20, (const uint32_t[]){16, 8}, 1)));
    nios_gprof_start();
    call(8, 16);
    nios_gprof_dump();
    assert_int_equal(host_console_size(), 0);
}

TEST(only_what_happens_while_started_counts)
{
    assert_true(nios_gprof_init(host_configure(4096, small_code, 1)));
    for (int phase = 0; phase < 3; phase++) {
        call(8, 16);
        nios_gprof_count_tick(host_code(100));
        (phase == 0 ? nios_gprof_start : nios_gprof_stop)();
    }
    dump_and_read();
    assert_int_equal(calls(8, 16), 1);
    assert_int_equal(samples_at(&recording, host_address(100)), 1);
    assert_string_equal(recording.unit, "seconds");
    assert_true(recording.histograms.items[0].rate == 1000);
}

TEST(reset_forgets_and_goes_on_recording)
{
    start(4096, small_code);
    call(8, 16);
    nios_gprof_sample_at(host_code(100), 1 << 20);
    nios_gprof_reset();
    call(8, 32);
    dump_and_read();
    assert_int_equal(recording.arcs.count, 1);
    assert_int_equal(calls(8, 32), 1);
    assert_int_equal(samples_at(&recording, host_address(100)), 0);
}

static void (*interruption)(void);
static unsigned chances_to_pass;

static void interrupt_once(unsigned depth)
{
    if (depth == 1 && chances_to_pass-- == 0)
        interruption();
}

TEST(a_stop_or_a_start_at_any_point_of_a_reset_holds)
{
    for (unsigned point = 0; point < 4; point++)
        for (int starts = 0; starts < 2; starts++) {
            start(4096, small_code);
            (starts ? nios_gprof_stop : nios_gprof_start)();
            interruption = starts ? nios_gprof_start : nios_gprof_stop;
            chances_to_pass = point;
            host_interrupt_with(interrupt_once);
            nios_gprof_reset();
            host_interrupt_with(NULL);
            call(8, 16);
            nios_gprof_dump();
            read_run(RUN_LAST);
            assert_int_equal(calls(8, 16), starts);
        }
}

TEST(jitter_keeps_the_mean_and_spreads_over_every_phase)
{
    enum { DRAWS = 100000, LOOP = 50 };
    for (uint32_t period = 1000; period < 1 << 24; period *= 7) {
        uint64_t time = 0, at_phase[LOOP] = {0};
        for (int draw = 0; draw < DRAWS; draw++) {
            uint32_t next = nios_gprof_jitter(period);
            assert_in_range(next, period / 2, period + period / 2);
            time += next;
            at_phase[time % period * LOOP / period]++; /* of a loop as long as the period */
        }
        assert_in_range(time / DRAWS, period - period / 500, period + period / 500);
        for (size_t phase = 0; phase < LOOP; phase++)
            assert_in_range(at_phase[phase], DRAWS / LOOP * 8 / 10, DRAWS / LOOP * 12 / 10);
    }
}

TEST(each_dump_holds_what_is_new)
{
    start(4096, small_code);
    call(8, 16);
    call(8, 16);
    nios_gprof_dump();
    call(8, 16);
    dump_and_read();
    assert_int_equal(calls(8, 16), 3);
    read_run(2);
    assert_int_equal(calls(8, 16), 1);
}

TEST(the_default_sizing_gives_bins_of_16_bytes)
{
    for (uint32_t size = 4096; size <= HOST_CODE_BYTES; size += 4002) {
        start(sizeof(uint32_t) * NIOS_GPROF_BUFFER_WORDS(size), (const uint32_t[]){0, size});
        dump_and_read();
        for (size_t i = 0; i < recording.histograms.count; i++)
            assert_int_equal(recording.histograms.items[i].geometry.numerator, 16);
    }
}

TEST(a_bin_counts_past_16_bits)
{
    start(4096, small_code);
    for (int tick = 0; tick < 200000; tick++)
        nios_gprof_count_tick(host_code(100));
    for (int i = 0; i < 3; i++)
        nios_gprof_sample_at(host_code(200), UINT32_MAX);
    dump_and_read();
    assert_int_equal(samples_at(&recording, host_address(100)), 200000);
    assert_int_equal(samples_at(&recording, host_address(200)), 3 * (uint64_t)UINT32_MAX);
}

TEST(a_bin_saturates_at_48_bits_and_says_so)
{
    start(4096, small_code);
    for (int i = 0; i < 65536 + 5; i++)
        nios_gprof_sample_at(host_code(100), UINT32_MAX);
    dump_and_read();
    assert_int_equal(samples_at(&recording, host_address(100)), (UINT64_C(1) << 48) - 1);
    assert_notice("5 samples fell in saturated bins");
}

TEST(an_arc_saturates_and_says_so)
{
    start(4096, small_code);
    nios_gprof_record(host_address(8), host_address(16), UINT32_MAX);
    call(8, 16);
    dump_and_read();
    assert_int_equal(calls(8, 16), UINT32_MAX);
    assert_true(recording.calls_incomplete);
    assert_notice("saturated");
}

TEST(a_full_table_drops_only_new_arcs)
{
    enum { ARCS = 100 };
    start(1024, small_code);
    for (int round = 0; round < 3; round++)
        for (uint32_t arc = 0; arc < ARCS; arc++)
            call(2 * arc, 200);
    nios_gprof_sample_at(host_code(100), 1 << 20);
    dump_and_read();
    size_t kept = recording.arcs.count;
    assert_in_range(kept, 8, ARCS - 1);
    for (uint32_t arc = 0; arc < kept; arc++)
        assert_int_equal(calls(2 * arc, 200), 3);
    char *notice = text_format("so %zu calls along new arcs were lost", 3 * (ARCS - kept));
    assert_notice(notice);
    free(notice);
    assert_true(recording.calls_incomplete);
    assert_int_equal(samples_at(&recording, host_address(100)), 1 << 20);
}

TEST(bins_that_find_no_entry_saturate_and_say_so)
{
    start(1024, small_code);
    for (uint32_t offset = 0; offset < 256; offset += 2)
        nios_gprof_sample_at(host_code(offset), 70000);
    dump_and_read();
    assert_int_equal(samples_at(&recording, host_address(0)), 70000);
    assert_int_equal(samples_at(&recording, host_address(254)), UINT16_MAX);
    assert_notice("saturated bins");
}

TEST(samples_outside_the_ranges_are_kept)
{
    start(4096, small_code);
    nios_gprof_sample_at(host_code(5000), 100000);
    nios_gprof_sample_at(host_code(8), 100000);
    dump_and_read();
    assert_int_equal(samples_at(&recording, UNPLACED_SAMPLES_ADDRESS), 100000);
    assert_notice("50% of the samples fell in none of the runtime's ranges");
}

TEST(with_a_unit_ticks_do_not_count)
{
    struct nios_gprof_config *config = host_configure(4096, small_code, 1);
    config->unit = "cycles of the main clock";
    assert_true(nios_gprof_init(config));
    nios_gprof_start();
    nios_gprof_count_tick(host_code(100));
    nios_gprof_sample_at(host_code(100), 42);
    dump_and_read();
    assert_int_equal(samples_at(&recording, host_address(100)), 42);
    assert_string_equal(recording.unit, "cycles of the m");
}

TEST(empty_stretches_cost_nothing)
{
    start(16384, whole_code);
    nios_gprof_dump();
    size_t coarse = host_console_size();
    start(1 << 20, whole_code);
    nios_gprof_dump();
    assert_in_range(host_console_size() - coarse, 1, coarse + 32);
    assert_in_range(coarse, 1, HOST_CODE_BYTES / 64);
}

#define WITH_HOST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_HOST(nothing_happens_before_init),
        WITH_HOST(unusable_configurations_are_refused),
        WITH_HOST(only_what_happens_while_started_counts),
        WITH_HOST(reset_forgets_and_goes_on_recording),
        WITH_HOST(a_stop_or_a_start_at_any_point_of_a_reset_holds),
        cmocka_unit_test(jitter_keeps_the_mean_and_spreads_over_every_phase),
        WITH_HOST(each_dump_holds_what_is_new),
        WITH_HOST(the_default_sizing_gives_bins_of_16_bytes),
        WITH_HOST(a_bin_counts_past_16_bits),
        WITH_HOST(a_bin_saturates_at_48_bits_and_says_so),
        WITH_HOST(an_arc_saturates_and_says_so),
        WITH_HOST(a_full_table_drops_only_new_arcs),
        WITH_HOST(bins_that_find_no_entry_saturate_and_say_so),
        WITH_HOST(samples_outside_the_ranges_are_kept),
        WITH_HOST(with_a_unit_ticks_do_not_count),
        WITH_HOST(empty_stretches_cost_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
