/* The last resort for a file with no dump: a stream source that lies under too much other output to
   have been recognised from the file's head. */
#include "src/source/envelope.h"
#include "src/source/stream_source.h"

static struct error *read_buried(struct reading *reading)
{
    const struct input *input = reading->input;
    const struct stream_source *source = NULL;
    struct stream stream;
    size_t start = 0;
    while (reading->options->image && start < input->size) {
        size_t size = MIN(input->size - start, STREAM_HEAD_BYTES);
        stream_init_memory(&stream, input->name, input->bytes + start, size);
        source = stream_source_claiming(&stream, reading->options, true);
        error_destroy(stream_close(&stream));
        if (source)
            break;
        start += size;
    }
    if (!source || !reading_next_dump(reading))
        return NULL;

    /* What began just before the piece that gave it away belongs to it. */
    size_t line_feeds = 0, skipped = start - MIN(start, STREAM_HEAD_BYTES / 2);
    for (size_t i = 0; i < skipped; i++)
        line_feeds += input->bytes[i] == '\n';
    stream_init_memory(&stream, input->name, input->bytes + skipped - line_feeds,
                       input->size - skipped + line_feeds);
    memset((uint8_t *)stream.next, '\n', line_feeds); /* keeps the lines' numbers */
    return stream_source_read(
        source,
        &(struct stream_reading){&stream, reading->options, reading->recording, reading->notices});
}

const struct envelope buried_stream_envelope = {.name = "console log", .read = read_buried};
