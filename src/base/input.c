#include "nios-gprof/base/input.h"

#include "nios-gprof/base/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MEBIBYTE = 1 << 20, LARGEST_HELD_STREAM = 8 * MEBIBYTE };

static struct error *too_large(const struct input *input, uint64_t size_limit)
{
    return error_create("%s: the file is larger than the limit of %" PRIu64 " MiB", input->name,
                        size_limit / MEBIBYTE);
}

static struct error *map(struct input *input, int descriptor, size_t size)
{
    /* Writable because libelf edits the headers of the sections that it decompresses. */
    void *bytes =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, descriptor, 0);
    if (bytes == MAP_FAILED)
        return error_from_errno(input->name, "map it into memory");
    input->bytes = bytes;
    input->size = size;
    input->mapped = true;
    return NULL;
}

/* A long stream goes on in a nameless temporary file, so that it need not fit in memory. */
static struct error *spool(struct input *input, struct stream *stream, uint64_t size_limit)
{
    static const char action[] = "copy it to a temporary file";
    FILE *file = tmpfile();
    if (!file)
        return error_from_errno(input->name, action);
    struct error *error = NULL;
    do {
        if (stream->end_offset > size_limit)
            error = too_large(input, size_limit);
        else if (fwrite(stream->next, stream_held(stream), 1, file) != 1 || fflush(file) != 0)
            error = error_from_errno(input->name, action);
        stream->next = stream->end;
    } while (!error && stream_fill(stream));
    if (!error)
        error = map(input, fileno(file), stream->end_offset);
    fclose(file);
    return error;
}

static struct error *load(struct input *input, struct stream *stream, uint64_t size_limit)
{
    uint64_t size;
    stream_fill(stream);
    int file = stream_plain_file(stream, &size);
    if (file >= 0 && size > stream_held(stream))
        return size > size_limit ? too_large(input, size_limit) : map(input, file, size);

    while (stream_held(stream) <= MIN(size_limit, LARGEST_HELD_STREAM) && stream_fill(stream))
        continue;
    if (!stream->ended || stream_held(stream) > size_limit)
        return spool(input, stream, size_limit);
    input->size = stream_held(stream);
    input->bytes = memcpy(NEW_ARRAY(uint8_t, input->size), stream->next, input->size);
    return NULL;
}

struct error *input_from_stream(struct input *input, struct stream *stream, uint64_t size_limit)
{
    *input = (struct input){.name = stream->name};
    struct error *error = load(input, stream, MIN(size_limit, SIZE_MAX));
    error = error_first(stream_close(stream), error);
    if (error)
        input_close(input);
    return error;
}

struct error *input_open(struct input *input, const char *path, uint64_t size_limit)
{
    struct stream stream;
    *input = (struct input){0};
    struct error *error = stream_open(&stream, path);
    return error ? error : input_from_stream(input, &stream, size_limit);
}

void input_release_before(const struct input *input, size_t offset)
{
    size_t page = sysconf(_SC_PAGESIZE);
    if (input->mapped)
        madvise((void *)input->bytes, MIN(offset, input->size) / page * page, MADV_DONTNEED);
}

void input_close(struct input *input)
{
    if (input->mapped)
        munmap((void *)input->bytes, input->size);
    else
        free((void *)input->bytes);
    *input = (struct input){0};
}

struct error *input_read_text(const char *path, uint64_t size_limit, char **text)
{
    static const char byte_order_mark[3] = "\xef\xbb\xbf";

    struct input input;
    struct error *error = input_open(&input, path, size_limit);
    if (error)
        return error;
    const uint8_t *nul = input.size ? memchr(input.bytes, '\0', input.size) : NULL;
    if (nul) {
        error = error_create("%s: offset %td: a NUL byte, so this is UTF-16 or not text",
                             input.name, nul - input.bytes);
        error = error_with_hint(error, "save it as UTF-8");
    } else {
        size_t mark = sizeof byte_order_mark;
        size_t skip = input.size >= mark && !memcmp(input.bytes, byte_order_mark, mark) ? mark : 0;
        *text = NEW_ZEROED(char, input.size - skip + 1);
        if (input.size > skip)
            memcpy(*text, input.bytes + skip, input.size - skip);
    }
    input_close(&input);
    return error;
}
