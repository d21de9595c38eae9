/* The bytes are a trace or an SWO capture, read against each image that the seeds came from. */
#include "targets.h"

#include "nios-gprof/base/text.h"
#include "src/source/stream_source.h"

extern const struct stream_source trace_source, swo_source;

static void read_as(const struct stream_source *source, const struct image *image,
                    const uint8_t *bytes, size_t size)
{
    struct stream stream;
    struct recording recording = {0};
    struct notices notices = {0};
    /* Without `force`, few mutations would get far. */
    struct read_options options = {
        .image = image, .calls = call_index_create(image), .force = size % 4 != 0};
    stream_init_memory(&stream, "input", bytes, size);
    source->claims(&stream, &options);
    options.input = source->fallback_for;
    struct error *error = stream_source_read(
        source, &(struct stream_reading){&stream, &options, &recording, &notices});
    if (error && !text_is_printable(error->message))
        abort();
    for (size_t i = 0; i < recording.stacks.frames.count; i++) {
        uint32_t parent = recording.stacks.frames.items[i].parent;
        if (parent != NO_INDEX && parent >= i)
            abort();
    }
    error_destroy(error);
    notices_deinit(&notices);
    recording_deinit(&recording);
    call_index_destroy(options.calls);
}

static const struct image *image_numbered(size_t number)
{
    static const char *const names[] = {"cortex-m3", "rv32", "cortex-m0"};
    static struct image *images[COUNT_OF(names)];
    if (!images[number]) {
        char *path = text_format("%s/traces/%s.elf", getenv("TESTDATA"), names[number]);
        if (image_create(&images[number], path, &(struct image_options){0}))
            abort();
    }
    return images[number];
}

void fuzz_trace(const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < 3; i++)
        read_as(&trace_source, image_numbered(i), bytes, size);
}

void fuzz_swo(const uint8_t *bytes, size_t size)
{
    read_as(&swo_source, image_numbered(0), bytes, size);
}
