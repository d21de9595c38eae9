/* The stack sampler on the host, read back line by line: what it sends is what the stack held, and
   however the link behaves, the weights add up to what happened. */
#include "src/runtime/nios_gprof_stacks.h"
#include "src/source/runtime/marked_words.h"
#include "src/source/runtime/stack_line.h"
#include "tests/support/test.h"

#include <sys/mman.h>

enum { SEEDS = 200, PAGE = 1 << 16, WORDS = PAGE / 4, DEEPEST = 1024, PLACES = 2 };

/* Pages of code, of nothing, of stack and of nothing, at addresses that fit the runtime's words. */
static struct firmware {
    char *code;
    uint32_t *stack;
    struct nios_gprof_stacks_config config;
    struct nios_gprof_range task_stack;
    const char *task;
    ARRAY(char) console;
    uint64_t seed;
} firmware;

static struct stack_fields fields;

static uint32_t below(uint32_t limit)
{
    return next_random(&firmware.seed) % limit;
}

static uint32_t address(const void *pointer)
{
    return (uint32_t)(uintptr_t)pointer;
}

static void put(char character)
{
    *ARRAY_PUSH(&firmware.console) = character;
}

static const char *current_task(struct nios_gprof_range *stack)
{
    if (firmware.task_stack.end)
        *stack = firmware.task_stack;
    return firmware.task;
}

static int set_up(void **state __attribute__((unused)))
{
    void *low = (void *)0x10000000; // NOLINT(performance-no-int-to-ptr)
    firmware.code = mmap(low, 4 * (size_t)PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    firmware.stack = (uint32_t *)(firmware.code + 2 * (size_t)PAGE);
    return firmware.code != low || mprotect(firmware.code, PAGE, PROT_READ) ||
           mprotect(firmware.stack, PAGE, PROT_READ | PROT_WRITE);
}

static int tear_down(void **state __attribute__((unused)))
{
    stack_fields_deinit(&fields);
    free(firmware.config.buffer);
    free(firmware.console.items);
    return munmap(firmware.code, 4 * (size_t)PAGE);
}

/* The buffer is a heap block of exactly that size, so that a sanitizer sees any overrun. */
static void boot(uint64_t seed, size_t buffer_bytes)
{
    free(firmware.config.buffer);
    firmware.config =
        (struct nios_gprof_stacks_config){.buffer = memory_allocate(buffer_bytes, 1),
                                          .buffer_bytes = buffer_bytes,
                                          .code = {{firmware.code, firmware.code + 4096}},
                                          .stack = {firmware.stack, firmware.stack + WORDS},
                                          .rate = 100,
                                          .put = put,
                                          .task = current_task};
    firmware.seed = seed;
    firmware.task = NULL;
    firmware.task_stack.end = NULL;
    firmware.console.count = 0;
    memset(firmware.stack, 0, PAGE);
    assert_true(nios_gprof_stacks_init(&firmware.config));
    nios_gprof_stacks_start();
}

static void tick(uint32_t pc, const uint32_t *sp)
{
    nios_gprof_stacks_sample(&(struct nios_gprof_registers){.pc = pc, .sp = address(sp)});
}

static struct line console_after_stop(void)
{
    nios_gprof_stacks_stop();
    while (nios_gprof_stacks_send(1 + below(300)))
        continue;
    return (struct line){firmware.console.items, firmware.console.items + firmware.console.count};
}

/* Leaves the next sample in `fields`. Every line must be intact. */
static bool next_sample(struct line *console, struct stack_ending *ending)
{
    for (struct line word; line_take_marked_word(console, STACK_MARKER, &word);) {
        assert_true(stack_line_parse(&fields, ending, word));
        if (!fields.is_identity)
            return true;
    }
    return false;
}

static void read_only_sample(void)
{
    struct line console = console_after_stop();
    struct stack_ending ending = {0};
    assert_true(next_sample(&console, &ending));
    assert_int_equal(ending.weight, 1);
    assert_null(line_after(console, STACK_MARKER));
}

TEST(a_line_holds_the_words_that_point_into_code_or_up_the_stack)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        boot(seed, 1 << 16);
        uint32_t depth = below(2 * DEEPEST), *sp = firmware.stack + WORDS - depth,
                 rarity = 4 + below(99);
        ARRAY(struct stack_word) planted = {0};
        for (uint32_t i = 0; i < depth; i++) {
            uint32_t kind = below(rarity), slot = REGISTER_SLOTS + i, above = below(depth - i + 1);
            uint32_t code = address(firmware.code) + 2 + 2 * below(2048);
            uint32_t others[] = {0, code + 1, code + 4096, address(sp + i - 1),
                                 address(sp + i) + 2};
            sp[i] = kind == 0 ? code : kind == 1 ? address(sp + i + above) : others[below(5)];
            if (kind < 2 && i < DEEPEST)
                *ARRAY_PUSH(&planted) = (struct stack_word){slot, kind ? slot + above : code, kind};
        }
        uint32_t pc = 2 * below(UINT32_MAX / 2);
        tick(pc, sp);
        read_only_sample();
        assert_int_equal(fields.pc, pc);
        assert_int_equal(fields.words.count, planted.count);
        for (size_t i = 0; i < planted.count; i++) {
            assert_int_equal(fields.words.items[i].slot, planted.items[i].slot);
            assert_int_equal(fields.words.items[i].value, planted.items[i].value);
            assert_int_equal(fields.words.items[i].is_pointer, planted.items[i].is_pointer);
        }
        free(planted.items);
    }
}

TEST(only_the_stack_that_holds_the_stack_pointer_is_read)
{
    const uint32_t *stack = firmware.stack;
    const struct {
        const uint32_t *sp, *task_start, *task_end;
        size_t words;
        const char *task;
    } cases[] = {
        {stack + 10, stack, stack + 15, 5, "a task \xc3\xa9"},
        {stack + WORDS - 3, stack, stack + 15, 3, ""}, /* the kernel has not switched to it yet */
        {stack + WORDS - 3, NULL, NULL, 3, "a task \xc3\xa9"},
        {stack + WORDS, NULL, NULL, 0, "a task \xc3\xa9"},
        {stack + WORDS + 1, stack, stack + 15, 0, ""},
        {stack - 1, stack, stack + 15, 0, ""}, /* it has overflowed */
        {NULL, stack, stack + 15, 0, ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        boot(0, 2048);
        for (size_t word = 0; word < WORDS; word++)
            firmware.stack[word] = address(firmware.code + 100);
        firmware.task = "a task \xc3\xa9";
        firmware.task_stack = (struct nios_gprof_range){cases[i].task_start, cases[i].task_end};
        tick(0, cases[i].sp);
        read_only_sample();
        assert_int_equal(fields.words.count, cases[i].words);
        assert_string_equal(fields.task.items, cases[i].task);
    }
}

/* Place 0 is idle, with a shallow stack, and only there is anything sent. Place 1 is busy, with a
   stack that may be too deep for a line. */
static void run_in_bursts(uint64_t ticks[PLACES], uint64_t weights[PLACES], uint64_t *lines)
{
    uint32_t link_bytes = 10 + below(100), deep = below(300);
    for (uint32_t i = 1; i <= deep; i++)
        firmware.stack[WORDS - i] = address(firmware.code) + 2 + 2 * below(2000);
    for (int burst = 0; burst < 20; burst++) {
        uint32_t place = burst % PLACES;
        for (uint32_t left = below(100); left; left--, ticks[place]++) {
            tick(2 * place, firmware.stack + WORDS - place * deep);
            if (place == 0)
                assert_in_range(nios_gprof_stacks_send(link_bytes), 0, link_bytes);
        }
    }
    struct line console = console_after_stop();
    uint32_t number = 0;
    for (struct stack_ending ending; next_sample(&console, &ending); ++*lines) {
        assert_int_equal(ending.number, number);
        number = number % STACK_LAST_NUMBER + 1;
        weights[fields.pc / 2] += ending.weight;
    }
}

TEST(a_link_that_stalls_while_the_core_is_busy_favours_nothing)
{
    uint64_t ticks[PLACES] = {0}, weights[PLACES] = {0}, lines = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        boot(seed, 1024 + 7 * seed);
        run_in_bursts(ticks, weights, &lines);
        assert_int_equal(weights[0] + weights[1], ticks[0] + ticks[1]);
    }
    assert_in_range(lines, SEEDS, (ticks[0] + ticks[1]) / 2);
    assert_in_range(weights[1], ticks[1] * 97 / 100, ticks[1] * 103 / 100);
}

TEST(a_stall_is_covered_by_several_lines_and_overwrites_none)
{
    for (uint32_t ticks = 1000; ticks < 1 << 18; ticks *= 15) {
        boot(ticks, 2048);
        for (uint32_t i = 0; i < ticks; i++) {
            /* So that the ring is full with its tail at any place. */
            if (i < ticks % 37)
                nios_gprof_stacks_send(NIOS_GPROF_ALL);
            firmware.stack[WORDS - 1 - below(100)] = address(firmware.code) + 2 * below(2);
            tick(2, firmware.stack + WORDS - (ticks > 1000 ? 100 : 0));
        }
        struct line console = console_after_stop();
        uint32_t total = 0, heaviest = 0;
        for (struct stack_ending ending; next_sample(&console, &ending); total += ending.weight)
            heaviest = MAX(heaviest, ending.weight);
        assert_int_equal(total, ticks);
        assert_true(ticks > 1000 || heaviest < ticks / 2);
    }
}

TEST(the_identity_comes_first_and_after_every_63_samples)
{
    boot(0, 1024);
    for (int i = 0; i < 200; i++) {
        tick(2, NULL);
        nios_gprof_stacks_send(NIOS_GPROF_ALL);
    }
    struct line console = console_after_stop(), word;
    struct stack_ending ending;
    for (int line = 0; line_take_marked_word(&console, STACK_MARKER, &word); line++) {
        assert_true(stack_line_parse(&fields, &ending, word));
        assert_int_equal(fields.is_identity, line == 0 || (line > 1 && line % 64 == 1));
    }
}

TEST(without_a_link_the_buffer_fills_once_with_a_line_for_each_tick)
{
    for (size_t bytes = 1024; bytes < 1100; bytes++) {
        boot(0, bytes);
        firmware.config.put = NULL;
        memset(firmware.config.buffer, 0, bytes);
        assert_true(nios_gprof_stacks_init(&firmware.config));
        nios_gprof_stacks_start();
        for (uint32_t i = 0; i < 100; i++)
            tick(2 * i, NULL);
        struct line memory = {firmware.config.buffer, firmware.config.buffer + bytes}, word;
        struct stack_ending ending;
        uint32_t count = 0;
        while (line_take_marked_word(&memory, STACK_MARKER, &word))
            if (stack_line_parse(&fields, &ending, word) && !fields.is_identity)
                assert_true(fields.pc == 2 * count++ && ending.weight == 1);
        assert_in_range(count, 20, 30);
    }
}

static void check_damage_shows(uint32_t rate)
{
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_";
    boot(1, 2048);
    firmware.config.rate = rate;
    assert_true(nios_gprof_stacks_init(&firmware.config));
    nios_gprof_stacks_start();
    for (uint32_t i = 1; i < 200; i += 1 + below(40))
        firmware.stack[WORDS - i] = address(firmware.code) + 2 + 2 * below(2000);
    tick(address(firmware.code), firmware.stack + WORDS - 200);
    struct line console = console_after_stop(), word;
    struct stack_ending ending;
    while (line_take_marked_word(&console, STACK_MARKER, &word)) {
        char copy[200];
        size_t size = word.end - word.start;
        for (size_t at = 0; at < size; at++) {
            memcpy(copy, word.start, size);
            for (const char *digit = digits; *digit; digit++) {
                copy[at] = *digit;
                assert_int_equal(
                    stack_line_parse(&fields, &ending, (struct line){copy, copy + size}),
                    *digit == word.start[at]);
            }
            memmove(copy + at, copy + at + 1, size - at - 1);
            assert_false(stack_line_parse(&fields, &ending, (struct line){copy, copy + size - 1}));
        }
    }
}

TEST(any_changed_or_lost_character_shows)
{
    /* The rate is rotated by 28 bits into the sum, so these give the builds in turn. */
    for (uint32_t build = 0; build < STACK_BUILDS; build++)
        check_damage_shows(build << 4);
}

TEST(nothing_is_sampled_while_stopped_or_without_a_buffer)
{
    boot(0, 1024);
    tick(2, NULL);
    nios_gprof_stacks_stop();
    tick(4, NULL);
    read_only_sample();
    assert_int_equal(fields.pc, 2);

    firmware.config.buffer_bytes = 1023;
    assert_false(nios_gprof_stacks_init(&firmware.config));
    nios_gprof_stacks_start();
    tick(2, NULL);
    assert_int_equal(nios_gprof_stacks_send(NIOS_GPROF_ALL), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_holds_the_words_that_point_into_code_or_up_the_stack),
        cmocka_unit_test(only_the_stack_that_holds_the_stack_pointer_is_read),
        cmocka_unit_test(a_link_that_stalls_while_the_core_is_busy_favours_nothing),
        cmocka_unit_test(a_stall_is_covered_by_several_lines_and_overwrites_none),
        cmocka_unit_test(the_identity_comes_first_and_after_every_63_samples),
        cmocka_unit_test(without_a_link_the_buffer_fills_once_with_a_line_for_each_tick),
        cmocka_unit_test(any_changed_or_lost_character_shows),
        cmocka_unit_test(nothing_is_sampled_while_stopped_or_without_a_buffer),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
