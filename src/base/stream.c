#include "nios-gprof/base/stream.h"

#include "nios-gprof/base/clock.h"
#include "nios-gprof/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

/* A piece stays in the cache between the copy and the parser. */
enum { PIECE_BYTES = 1 << 17, PROGRESS_MILLISECONDS = 100, GZIP_WINDOW = MAX_WBITS + 16 };

struct stream_state {
    int descriptor; /* -1 for memory */
    bool is_borrowed, is_whole_file;
    uint64_t file_size, bytes_read;
    double progress_due;
    ARRAY(uint8_t) buffer;

    bool is_gzip, in_member;
    z_stream inflater;
    uint8_t *compressed;
};

static void set_held(struct stream *stream, size_t size)
{
    ARRAY_RESERVE(&stream->state->buffer, size + STREAM_PADDING);
    uint8_t *bytes = stream->state->buffer.items;
    memset(bytes + size, 0, STREAM_PADDING);
    stream->next = bytes;
    stream->end = bytes + size;
}

static void init(struct stream *stream, const char *name, int descriptor)
{
    *stream = (struct stream){.name = name, .state = NEW_ZEROED(struct stream_state, 1)};
    stream->state->descriptor = descriptor;
    set_held(stream, 0);
}

struct error *stream_open(struct stream *stream, const char *path)
{
    bool is_stdin = strcmp(path, "-") == 0;
    const char *name = is_stdin ? "standard input" : path;
    int descriptor = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return error_from_errno(name, "open it");
    init(stream, name, descriptor);
    stream->is_live = !S_ISREG(status.st_mode);
    stream->state->is_borrowed = is_stdin;
    stream->state->is_whole_file = !stream->is_live && lseek(descriptor, 0, SEEK_CUR) == 0;
    stream->state->file_size = stream->is_live ? 0 : status.st_size;
#ifdef F_SETPIPE_SZ
    /* An emulator runs on while we parse. */
    if (S_ISFIFO(status.st_mode))
        fcntl(descriptor, F_SETPIPE_SZ, 8 * PIECE_BYTES);
#endif
    return NULL;
}

void stream_init_memory(struct stream *stream, const char *name, const void *bytes, size_t size)
{
    init(stream, name, -1);
    set_held(stream, size);
    if (size > 0)
        memcpy(stream->state->buffer.items, bytes, size);
    stream->end_offset = size;
    stream->ended = true;
}

struct error *stream_close(struct stream *stream)
{
    struct stream_state *state = stream->state;
    if (state->descriptor >= 0 && !state->is_borrowed)
        close(state->descriptor);
    if (state->is_gzip)
        inflateEnd(&state->inflater);
    free(state->compressed);
    free(state->buffer.items);
    free(state);
    return stream->error;
}

int stream_plain_file(const struct stream *stream, uint64_t *size)
{
    const struct stream_state *state = stream->state;
    *size = state->file_size;
    return state->is_whole_file && !state->is_gzip ? state->descriptor : -1;
}

bool stream_wait(const struct stream *stream, int milliseconds)
{
    struct pollfd waiting = {.fd = stream->state->descriptor, .events = POLLIN};
    return !stream->is_live || stream->ended || poll(&waiting, 1, milliseconds) > 0;
}

static void report_progress(struct stream *stream)
{
    struct stream_state *state = stream->state;
    if (!stream->on_progress || clock_seconds() < state->progress_due)
        return;
    double fraction = state->file_size ? (double)state->bytes_read / (double)state->file_size : -1;
    stream->stopped = !stream->on_progress(stream->progress_context, fraction);
    state->progress_due = clock_seconds() + PROGRESS_MILLISECONDS / 1e3;
}

/* 0 at the end, whatever its cause. */
static size_t read_raw(struct stream *stream, uint8_t *bytes, size_t size)
{
    for (report_progress(stream); !stream->stopped; report_progress(stream)) {
        if (!stream_wait(stream, PROGRESS_MILLISECONDS))
            continue;
        ssize_t got = read(stream->state->descriptor, bytes, size);
        if (got >= 0) {
            stream->state->bytes_read += got;
            return got;
        }
        if (errno != EINTR && errno != EAGAIN) {
            stream->error = error_from_errno(stream->name, "read it");
            break;
        }
    }
    return 0;
}

static size_t read_inflated(struct stream *stream, uint8_t *bytes)
{
    struct stream_state *state = stream->state;
    z_stream *inflater = &state->inflater;
    inflater->next_out = bytes;
    inflater->avail_out = PIECE_BYTES;
    for (;;) {
        /* As gzip(1) does, pass over zeros that pad the file to a whole block. */
        for (; !state->in_member && inflater->avail_in > 0 && *inflater->next_in == 0;
             inflater->avail_in--)
            inflater->next_in++;
        state->in_member |= inflater->avail_in > 0;
        int status = inflate(inflater, Z_NO_FLUSH);
        if (status == Z_STREAM_END) {
            state->in_member = false;
            inflateReset(inflater);
        } else if (status != Z_OK && status != Z_BUF_ERROR) {
            stream->error = error_create("%s: at byte %" PRIu64 ": the gzip data is damaged: %s",
                                         stream->name, state->bytes_read - inflater->avail_in,
                                         inflater->msg ? inflater->msg : zError(status));
            return 0;
        }
        if (inflater->avail_out < PIECE_BYTES)
            return PIECE_BYTES - inflater->avail_out;
        if (inflater->avail_in > 0)
            continue;
        inflater->next_in = state->compressed;
        inflater->avail_in = read_raw(stream, state->compressed, PIECE_BYTES);
        if (inflater->avail_in == 0)
            break;
    }
    if (!state->in_member || stream->error || stream->stopped)
        return 0;
    stream->stopped = stream->salvage_notices != NULL;
    if (stream->stopped)
        notice_add(stream->salvage_notices, "%s: the gzip data is cut short, so its end is missing",
                   stream->name);
    else
        stream->error = error_create("%s: at byte %" PRIu64 ": the gzip data is cut short",
                                     stream->name, state->bytes_read);
    return 0;
}

static size_t read_first_piece(struct stream *stream, uint8_t *bytes)
{
    static const uint8_t magic[] = {0x1f, 0x8b, Z_DEFLATED};
    struct stream_state *state = stream->state;
    size_t size = 0, got;
    do
        size += got = read_raw(stream, bytes + size, PIECE_BYTES - size);
    while (got > 0 && size < sizeof magic && memcmp(bytes, magic, size) == 0);
    if (size < sizeof magic || memcmp(bytes, magic, sizeof magic) != 0)
        return size;

    state->compressed = memcpy(NEW_ARRAY(uint8_t, PIECE_BYTES), bytes, size);
    state->inflater = (z_stream){.next_in = state->compressed, .avail_in = size};
    state->is_gzip = inflateInit2(&state->inflater, GZIP_WINDOW) == Z_OK;
    return read_inflated(stream, bytes);
}

bool stream_fill(struct stream *stream)
{
    struct stream_state *state = stream->state;
    size_t held = stream_held(stream);
    if (!stream->ended && held > STREAM_MOST_HELD)
        stream->error = error_create(
            "%s: at byte %" PRIu64 ": a line or record is longer than the limit of %d MiB",
            stream->name, stream->end_offset - held, STREAM_MOST_HELD >> 20);
    stream->ended |= stream->error != NULL;
    if (stream->ended)
        return false;

    if (stream->next != state->buffer.items)
        memmove(state->buffer.items, stream->next, held);
    ARRAY_RESERVE(&state->buffer, held + PIECE_BYTES + STREAM_PADDING);
    uint8_t *room = state->buffer.items + held;
    size_t got = state->bytes_read == 0 ? read_first_piece(stream, room)
                 : state->is_gzip       ? read_inflated(stream, room)
                                        : read_raw(stream, room, PIECE_BYTES);
    set_held(stream, held + got);
    stream->end_offset += got;
    stream->ended = got == 0;
    return got > 0;
}
