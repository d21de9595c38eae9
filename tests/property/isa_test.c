/* Every scanner and disassembler on random bytes and on spans cut short. Each span is an allocation
   of its own, so AddressSanitizer sees a read past its end. */
#include "tests/support/test.h"

#include "isa/x86_decode.h"
#include "nios-gprof/isa/machine_state.h"
#include "nios-gprof/program/disassembler.h"
#include "nios-gprof/program/image.h"

#include <elf.h>

enum { MAX_SPAN = 160, MAX_SPANS = 3, ROUNDS = 1500, PRINTER_ROUNDS = 150 };

struct sample {
    struct target target;
    struct code_memory memory;
    struct code_span spans[MAX_SPANS];
    struct code code;
};

struct check {
    const struct code *code;
    uint64_t last_address;
    size_t count;
};

/* Half of the slots point into the code, as a switch's table does. */
static bool read_anything(const void *context, uint64_t address, unsigned width, uint64_t *value)
{
    const struct code *code = context;
    assert_in_range(width, 1, 8);
    uint64_t random = next_random(&address);
    *value = random & 1 ? code->start + (random >> 8) % MAX_SPAN : random >> (64 - 8 * width);
    return random & 6;
}

static struct target random_target(uint64_t *seed)
{
    uint64_t random = next_random(seed);
    return (struct target){.flags = (uint32_t)(random >> 32),
                           .pointer_bytes = random & 1 ? 4 : 8,
                           .big_endian = random & 2};
}

static void sample_init(struct sample *sample, const struct isa *isa, uint64_t *seed)
{
    static const uint64_t starts[] = {0, 0x1000, 0xfffffe00, UINT64_MAX - 0xfff};
    uint64_t start = starts[next_random(seed) % COUNT_OF(starts)], address = start;
    size_t count = next_random(seed) % (MAX_SPANS + 1);
    for (size_t i = 0; i < count; i++) {
        size_t size = 1 + next_random(seed) % MAX_SPAN;
        uint8_t *bytes = NEW_ARRAY(uint8_t, size);
        for (size_t j = 0; j < size; j++)
            bytes[j] = (uint8_t)next_random(seed);
        char mode = (char)(next_random(seed) & 1 ? isa->odd_address_mode : 0);
        sample->spans[i] = (struct code_span){bytes, size, address, mode};
        address += size + next_random(seed) % 8;
    }
    sample->target = random_target(seed);
    sample->memory = (struct code_memory){&sample->code, read_anything, next_random(seed) % 3, 64};
    sample->code =
        (struct code){&sample->target, &sample->memory,           start, address, sample->spans,
                      count,           next_random(seed) % 4 == 0};
}

static void sample_deinit(struct sample *sample)
{
    for (size_t i = 0; i < sample->code.span_count; i++)
        free((void *)sample->spans[i].bytes);
}

static void check_site(void *context, const struct call_site *site)
{
    struct check *check = context;
    if (site->kind == CALL_RETURN)
        return;
    assert_in_range(site->address, check->code->start, check->code->end);
    assert_true(check->count == 0 || site->address > check->last_address);
    assert_true(site->return_address > site->address || check->code->is_stub);
    if (check->code->is_stub)
        assert_true(check->count == 0 &&
                    (site->kind == CALL_TAIL || site->kind == CALL_INDIRECT_TAIL));
    check->last_address = site->address;
    check->count++;
}

struct execution_check {
    struct machine machine;
    struct machine_state state;
    uint64_t next;
};

static void execute(void *context, const struct instruction *instruction)
{
    struct execution_check *check = context;
    assert_true(instruction->size > 0);
    assert_in_range(instruction->address, check->next, check->machine.code.end - instruction->size);
    check->next = instruction->address + instruction->size;
    state_execute(&check->machine, &check->state, instruction);
    enum value_kind kind = state_get(&check->state, check->machine.map->stack_pointer).kind;
    assert_true(kind == VALUE_STACK || kind == VALUE_MOVED_STACK);
}

static void execute_all(const struct isa *isa, const struct sample *sample)
{
    struct execution_check check = {{isa, isa->registers(&sample->target), sample->code, false},
                                    .next = sample->code.start};
    state_enter(&check.machine, &check.state);
    isa_list_instructions(isa, &sample->code, &(struct instruction_sink){&check, execute});
}

TEST(sites_are_in_order_and_within_the_code)
{
    for (size_t i = 0; isa_at(i); i++) {
        uint64_t seed = i;
        size_t sites = 0;
        for (int round = 0; round < ROUNDS; round++) {
            struct sample sample;
            sample_init(&sample, isa_at(i), &seed);
            struct check check = {.code = &sample.code};
            isa_find_calls(isa_at(i), &sample.code, &(struct call_sink){&check, check_site});
            execute_all(isa_at(i), &sample);
            sites += check.count;
            sample_deinit(&sample);
        }
        assert_true(sites > 0);
    }
}

static void count_whole(void *context, uint64_t number)
{
    (void)number;
    ++*(size_t *)context;
}

static void count_piece(void *context, struct number_piece piece)
{
    count_whole(context, piece.bits);
}

TEST(any_bytes_may_be_searched_for_numbers)
{
    for (size_t i = 0; isa_at(i); i++) {
        if (isa_at(i)->misses_numbers)
            continue;
        uint64_t seed = i;
        size_t numbers = 0;
        for (int round = 0; round < ROUNDS; round++) {
            struct sample sample;
            sample_init(&sample, isa_at(i), &seed);
            isa_find_numbers(isa_at(i), &sample.code,
                             &(struct number_sink){&numbers, count_whole, count_piece});
            sample_deinit(&sample);
        }
        assert_true(numbers > 0);
    }
}

/* Real code gets further into a scanner than random bytes do. */
static void scan_every_prefix(const struct image *image, const struct code *whole)
{
    for (size_t size = 1; whole->span_count > 0 && size <= whole->spans[0].size; size++) {
        struct code_span span = whole->spans[0];
        uint8_t *bytes = NEW_ARRAY(uint8_t, size);
        span.bytes = memcpy(bytes, span.bytes, size);
        span.size = size;
        struct code code = *whole;
        code.spans = &span;
        code.span_count = 1;
        code.end = span.address + size;
        isa_find_calls(image->isa, &code,
                       &(struct call_sink){&(struct check){.code = &code}, check_site});
        free(bytes);
    }
}

TEST(real_code_may_end_at_any_byte)
{
    static const char *const names[] = {
        "aarch64", "alpha",    "arm",        "i386",         "mips",  "mips-r6",
        "nios2",   "nios2-r2", "powerpc",    "riscv32",      "sparc", "vax",
        "x86-64",  "avr",      "microblaze", "msp430-large", "xtensa"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char *name = text_format("isa/%s.elf", names[i]), *path = testdata_path(name);
        struct image *image;
        struct code_spans spans = {0};
        assert_succeeds(image_create(&image, path, &(struct image_options){0}));
        for (uint32_t j = 0; j < image->extent_count; j++) {
            struct code code =
                image_code(image, image->extents[j].start, image->extents[j].end, &spans);
            scan_every_prefix(image, &code);
        }
        free(spans.items);
        image_destroy(image);
        free(path);
        free(name);
    }
}

static void print_span(struct disassembler *disassembler, const struct code_span *span)
{
    for (size_t offset = 0; offset < span->size;) {
        struct instruction_text text;
        size_t size = disassembler_print(disassembler, span, offset, &text);
        assert_in_range(size, 1, span->size - offset);
        assert_in_range(strlen(text.text), MAX(text.address_end, 1), sizeof text.text - 1);
        offset += size;
    }
}

TEST(disassemblers_cover_every_byte_once)
{
    for (size_t i = 0; isa_at(i); i++) {
        const struct isa *isa = isa_at(i);
        uint64_t seed = i;
        for (int round = 0; round < (isa->print ? ROUNDS : PRINTER_ROUNDS); round++) {
            struct sample sample;
            sample_init(&sample, isa, &seed);
            sample.target.flags = 0;
            struct disassembler *disassembler = disassembler_create(isa, &sample.target);
            for (size_t j = 0; j < sample.code.span_count; j++)
                print_span(disassembler, &sample.spans[j]);
            disassembler_destroy(disassembler);
            sample_deinit(&sample);
        }
    }
}

/* True if libopcodes takes the bytes for one whole instruction. It joins FWAIT to the next one,
   prints a misplaced prefix as a word, and follows AMD in shortening a 64-bit branch. */
static bool is_comparable(const uint8_t *bytes, size_t size, const char *text)
{
    static const char *const doubts[] = {"bad", ".byte", "rex", "data16", "callw", "jmpw"};
    for (size_t i = 0; i < COUNT_OF(doubts); i++)
        if (strstr(text, doubts[i]))
            return false;
    return !memchr(bytes, 0x9b, MIN(size + 1, 16)) &&
           !(memchr(bytes, 0x66, size) && strchr(text, 'j'));
}

TEST(x86_lengths_agree_with_libopcodes)
{
    static const uint8_t leaders[] = {0x0f, 0x0f, 0x38, 0x3a, 0x48, 0x62, 0x66,
                                      0x67, 0x8f, 0xc4, 0xc5, 0xd5, 0xf3};
    size_t compared = 0;
    for (uint64_t long_mode = 0, seed = 0; long_mode < 2; long_mode++) {
        const struct target target = {.machine = long_mode ? EM_X86_64 : EM_386,
                                      .pointer_bytes = long_mode ? 8 : 4};
        struct disassembler *disassembler = disassembler_create(isa_for_target(&target), &target);
        for (int round = 0; round < 40 * ROUNDS; round++) {
            uint8_t bytes[16];
            for (size_t i = 0; i < sizeof bytes; i++) {
                uint64_t random = next_random(&seed);
                bytes[i] = i < 3 && random % 3 == 0 ? leaders[(random >> 8) % sizeof leaders]
                                                    : (uint8_t)(random >> 8);
            }
            struct instruction_text text;
            struct x86_instruction decoded;
            size_t size = disassembler_print(
                disassembler, &(struct code_span){bytes, sizeof bytes, 0, 0}, 0, &text);
            if (!is_comparable(bytes, size, text.text))
                continue;
            if (!x86_decode(bytes, sizeof bytes, long_mode, &decoded) || decoded.length != size)
                fail_msg("%s is %zu bytes long, not %u", text.text, size, decoded.length);
            compared++;
        }
        disassembler_destroy(disassembler);
    }
    assert_true(compared > 40 * (size_t)ROUNDS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sites_are_in_order_and_within_the_code),
        cmocka_unit_test(any_bytes_may_be_searched_for_numbers),
        cmocka_unit_test(real_code_may_end_at_any_byte),
        cmocka_unit_test(disassemblers_cover_every_byte_once),
        cmocka_unit_test(x86_lengths_agree_with_libopcodes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
