/* The stack sampler's log or RAM dump, through the unwinder. */
#include "nios-gprof/base/text.h"
#include "src/runtime/nios_gprof.h"
#include "src/source/runtime/marked_words.h"
#include "src/source/runtime/stack_line.h"
#include "src/source/stream_source.h"
#include "tests/fuzz/targets.h"

extern const struct stream_source stack_log_source;

/* Few mutations would get past the checksums, so those written as "zzzz" are put right. */
static void mend_checksums(char *text, size_t size)
{
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_";
    struct stack_fields fields = {0};
    for (struct line rest = {text, text + size}, word;
         line_take_marked_word(&rest, STACK_MARKER, &word);) {
        struct stack_ending ending = {.checksum = UINT32_MAX};
        stack_line_parse(&fields, &ending, word);
        if (ending.checksum == UINT32_MAX || memcmp(word.end - 4, "zzzz", 4) != 0)
            continue;
        uint32_t checksum = nios_gprof_mix(fields.sum + ending.weight * 64 + ending.number);
        for (int i = 0; i < 4; i++)
            text[word.end - text - 4 + i] = digits[checksum >> (8 + 6 * i) & 63];
    }
    stack_fields_deinit(&fields);
}

void fuzz_stack_samples(const uint8_t *bytes, size_t size)
{
    const char *testdata = getenv("TESTDATA");
    char *path = text_format("%s/runtime/stacks-1/program", testdata ? testdata : "testdata");
    struct image *image;
    if (image_create(&image, path, &(struct image_options){0}))
        abort();
    const unsigned runs[] = {0, 2, RUN_LAST};
    struct read_options options = {.image = image,
                                   .calls = call_index_create(image),
                                   .run = runs[size % 3],
                                   .salvage = size % 5 == 0,
                                   .force = size % 7 == 0};
    struct stream stream;
    struct recording recording = {0};
    struct notices notices = {0};
    stream_init_memory(&stream, "input", bytes, size);
    mend_checksums((char *)stream.next, size);
    stack_log_source.claims(&stream, &options);
    error_destroy(stream_source_read(
        &stack_log_source, &(struct stream_reading){&stream, &options, &recording, &notices}));
    recording_deinit(&recording);
    notices_deinit(&notices);
    call_index_destroy(options.calls);
    image_destroy(image);
    free(path);
}
