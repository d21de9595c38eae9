#include "tests/fuzz/targets.h"

#include "nios-gprof/base/text.h"
#include "src/cli/cli.h"
#include "src/cli/options/options.h"
#include "src/source/envelope.h"
#include "src/source/saved/saved.h"

#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#define REQUIRE(condition) ((condition) ? (void)0 : broken(#condition))

/* A sum repeats a histogram once for every 65534 samples in a bin, which is slow but no fault. */
enum { MOST_BINS_TO_SUM = 1 << 16, LARGEST_COUNT_TO_SUM = 1 << 20 };

enum { HAL, CORTEX_M };
static const char *const image_names[] = {
    "producers/hal/firmware.elf", "zoo/cortexm-O2/program", "zoo/nios32-synthetic/program",
    "zoo/x86_64-O2/program",      "zoo/mips-O2/program",
};
static char *image_paths[COUNT_OF(image_names)];
static struct image *images[COUNT_OF(image_names)];

static char *folder, *input_path, *output_path, *log_path;

static _Noreturn void broken(const char *condition)
{
    fprintf(stderr, "does not hold: %s\n", condition);
    abort();
}

void fuzz_setup(void)
{
    const char *testdata = getenv("TESTDATA");
    const char *temporary = getenv("TMPDIR");
    testdata = testdata ? testdata : "testdata";
    folder = text_format("%s/fuzz-XXXXXX", temporary ? temporary : "/tmp");
    REQUIRE(mkdtemp(folder));
    input_path = text_format("%s/input", folder);
    output_path = text_format("%s/output", folder);
    log_path = text_format("%s/zoo/cortexm-O2/console.log", testdata);
    for (size_t i = 0; i < COUNT_OF(images); i++) {
        image_paths[i] = text_format("%s/%s", testdata, image_names[i]);
        REQUIRE(!image_create(&images[i], image_paths[i], &(struct image_options){0}));
    }
}

void fuzz_teardown(void)
{
    for (size_t i = 0; i < COUNT_OF(images); i++) {
        image_destroy(images[i]);
        free(image_paths[i]);
    }
    unlink(input_path);
    unlink(output_path);
    rmdir(folder);
    free(input_path);
    free(output_path);
    free(log_path);
    free(folder);
}

static bool read_bytes(struct recording *recording, const uint8_t *bytes, size_t size,
                       const struct read_options *options, const struct envelope *const *envelopes)
{
    struct input input = {.name = "input", .bytes = bytes, .size = size};
    struct notices notices = {0};
    struct error *error = recording_read_among(recording, &input, envelopes, options, &notices);
    bool succeeded = !error;
    REQUIRE(succeeded || text_is_printable(error->message));
    error_destroy(error);
    notices_deinit(&notices);
    recording_finish(recording);
    return succeeded;
}

struct totals {
    uint64_t samples, calls, blocks;
    bool fit_to_sum;
};

/* Also checks what profile.h promises of a finished profile. */
static struct totals totals_of(const struct recording *recording)
{
    struct totals totals = {.fit_to_sum = true};
    for (size_t i = 0; i < recording->histograms.count; i++) {
        const struct histogram *histogram = &recording->histograms.items[i];
        const struct bin *bins = histogram->bins.items;
        REQUIRE(histogram->low < histogram->high);
        totals.fit_to_sum &= histogram->bin_count <= MOST_BINS_TO_SUM;
        for (size_t k = 0; k < histogram->bins.count; k++) {
            REQUIRE(bins[k].count > 0 && bins[k].index < histogram->bin_count);
            REQUIRE(k == 0 || bins[k - 1].index < bins[k].index);
            uint64_t start = histogram_bin_start(histogram, bins[k].index);
            REQUIRE(histogram->low <= start);
            REQUIRE(start <= histogram_bin_start(histogram, bins[k].index + 1));
            totals.samples += bins[k].count * (start | 1);
            totals.fit_to_sum &= bins[k].count <= LARGEST_COUNT_TO_SUM;
        }
    }
    const struct recorded_arc *arcs = recording->arcs.items;
    for (size_t i = 0; i < recording->arcs.count; i++) {
        REQUIRE(i == 0 || arcs[i - 1].from < arcs[i].from ||
                (arcs[i - 1].from == arcs[i].from && arcs[i - 1].self < arcs[i].self));
        totals.calls += arcs[i].count * ((arcs[i].from + 3 * arcs[i].self) | 1);
        totals.fit_to_sum &= arcs[i].count >> 32 < 256;
    }
    for (size_t i = 0; i < recording->blocks.count; i++) {
        totals.blocks +=
            recording->blocks.items[i].count * (recording->blocks.items[i].address | 1);
        totals.fit_to_sum &= recording->blocks.items[i].count >> 32 < 256;
    }
    return totals;
}

/* A sum, read back, has the same counts at the same addresses. */
static void check_sum(const struct recording *recording, const struct image *image,
                      enum gmon_layout layout)
{
    static const struct envelope *const files[] = {&gmon_file_envelope, &unusual_bsd_file_envelope,
                                                   NULL};
    struct totals before = totals_of(recording);
    if (!image || !before.fit_to_sum)
        return;
    struct output sum;
    output_init_memory(&sum);
    struct error *error = gmon_write(recording, image, layout, &sum);
    if (!error) {
        struct recording again = {0};
        REQUIRE(read_bytes(&again, (const uint8_t *)sum.buffer, sum.used,
                           &(struct read_options){.image = image}, files));
        struct totals after = totals_of(&again);
        REQUIRE(after.samples == before.samples);
        REQUIRE(after.calls == before.calls && after.blocks == before.blocks);
        REQUIRE(again.calls_incomplete == recording->calls_incomplete);
        recording_deinit(&again);
    }
    error_destroy(error);
    output_discard(&sum);
}

/* The options follow from the size, so that a seed can be a fixture as it stands. */
static void read_among(const uint8_t *bytes, size_t size, const struct envelope *const *envelopes)
{
    size_t other = 1 + size % COUNT_OF(images);
    const struct read_options tries[] = {
        {.image = images[HAL], .salvage = true},
        {.image = other < COUNT_OF(images) ? images[other] : NULL,
         .run = size % 7 / 5 * (1 + size % 2),
         .salvage = size % 3 == 0,
         .force = size % 4 == 0},
    };
    for (size_t i = 0; i < COUNT_OF(tries); i++) {
        struct recording recording = {0};
        if (read_bytes(&recording, bytes, size, &tries[i], envelopes))
            check_sum(&recording, tries[i].image, size % 11 % 4);
        recording_deinit(&recording);
    }
}

#define READ_AMONG(...) read_among(bytes, size, (const struct envelope *const[]){__VA_ARGS__, NULL})

static void fuzz_gmon(const uint8_t *bytes, size_t size)
{
    READ_AMONG(&gmon_file_envelope, &espressif_partition_envelope, &unusual_bsd_file_envelope);
}

static void fuzz_console(const uint8_t *bytes, size_t size)
{
    READ_AMONG(&nios_console_envelope, &runtime_dump_envelope, &nuclei_console_envelope,
               &espressif_log_envelope);
}

static void fuzz_listing(const uint8_t *bytes, size_t size)
{
    READ_AMONG(&encoded_file_envelope);
}

static void fuzz_memory(const uint8_t *bytes, size_t size)
{
    READ_AMONG(&memory_records_envelope, &raw_memory_envelope);
}

static void write_input(const uint8_t *bytes, size_t size)
{
    FILE *file = fopen(input_path, "w");
    REQUIRE(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

static void run_program(const char *option, const char *value, const char *recording)
{
    const char *arguments[] = {"nios-gprof",          "-o",      output_path, option, value,
                               image_paths[CORTEX_M], recording, NULL};
    int status = cli_main(COUNT_OF(arguments) - 1, (char **)arguments);
    REQUIRE(status == EXIT_SUCCESS || status == EXIT_FAILURE);
}

/* The whole program, on a fixed image. */
static void fuzz_run(const uint8_t *bytes, size_t size)
{
    static const char *const reports[] = {
        "-b",
        "-c",
        "-i",
        "-l",
        "-r",
        "-C",
        "--dump-arcs",
        "--disassemble",
        "--as-recorded",
        "--export=json",
        "--export=dot",
        "--export=callgrind",
        "--export=pprof",
        "--export=folded",
    };
    write_input(bytes, size);
    run_program(reports[size % COUNT_OF(reports)], size % 3 ? "--force" : "--salvage", input_path);
}

/* Address lists, Zephyr's stacks and saved profiles, whose checksum is made right, in the reports
   that show stacks. */
static void fuzz_stacks(const uint8_t *bytes, size_t size)
{
    static const char *const reports[] = {
        "--top",
        "--by=line",
        "--tree",
        "--callers=leaf_a",
        "-b",
        "-q",
        "-l",
        "-i",
        "--disassemble",
        "--export=json",
        "--export=html",
        "--export=pprof",
        "--export=folded",
        "--export=callgrind",
    };
    uint8_t *copy = memcpy(NEW_ARRAY(uint8_t, size), bytes, size);
    if (is_saved_profile(bytes, size)) {
        size_t checked = size - SAVED_NUMBER_BYTES;
        store_uint(copy + checked, SAVED_NUMBER_BYTES, false, crc32_z(0, copy, checked));
    }
    write_input(copy, size);
    free(copy);
    run_program(reports[size % COUNT_OF(reports)], "--force", input_path);
}

/* The files that options name. An @file is only parsed, since it could ask for anything. */
static void fuzz_settings(const uint8_t *bytes, size_t size)
{
    write_input(bytes, size);
    if (size > 0 && bytes[0] == '{') {
        run_program("--baseline", input_path, log_path);
    } else if (size > 0 && bytes[0] == '-') {
        char *arguments[] = {text_copy("nios-gprof"), text_format("@%s", input_path), NULL};
        struct options options;
        if (!memchr(bytes, '@', size)) {
            error_destroy(options_parse(&options, 2, arguments));
            options_deinit(&options);
        }
        free(arguments[0]);
        free(arguments[1]);
    } else if (size > 0 && bytes[0] == 'c') {
        char *option = text_format("--calls=%s", input_path);
        run_program("--stack-usage", option, log_path);
        free(option);
    } else {
        run_program(size % 4 ? "-S" : "-R", input_path, log_path);
    }
}

const struct fuzz_target fuzz_targets[] = {
    {"gmon", fuzz_gmon},         {"console", fuzz_console},   {"listing", fuzz_listing},
    {"memory", fuzz_memory},     {"run", fuzz_run},           {"stacks", fuzz_stacks},
    {"settings", fuzz_settings}, {"debugger", fuzz_debugger}, {"stack_samples", fuzz_stack_samples},
    {"swo", fuzz_swo},           {"trace", fuzz_trace},       {NULL, NULL},
};
