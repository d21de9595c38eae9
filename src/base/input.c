#include "nios-gprof/base/input.h"

#include "nios-gprof/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_STEP = 1 << 16, MEBIBYTE = 1 << 20, LARGEST_HELD_STREAM = 8 * MEBIBYTE };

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

static ssize_t read_some(int descriptor, uint8_t *bytes)
{
    ssize_t got;
    do
        got = read(descriptor, bytes, READ_STEP);
    while (got < 0 && errno == EINTR);
    return got;
}

/* A long stream goes on in a nameless temporary file, so that it need not fit in memory. `bytes`
   holds its start, and then serves as the buffer. */
static struct error *spool(struct input *input, int descriptor, uint64_t size_limit, uint8_t *bytes,
                           size_t held)
{
    static const char action[] = "copy it to a temporary file";
    FILE *file = tmpfile();
    if (!file)
        return error_from_errno(input->name, action);
    struct error *error = NULL;
    uint64_t size = 0;
    for (ssize_t got = (ssize_t)held; got != 0 && !error;) {
        if (got < 0)
            error = error_from_errno(input->name, "read it");
        else if ((size += got) > MIN(size_limit, SIZE_MAX))
            error = too_large(input, size_limit);
        else if (fwrite(bytes, got, 1, file) != 1 || fflush(file) != 0)
            error = error_from_errno(input->name, action);
        else
            got = read_some(descriptor, bytes);
    }
    if (!error)
        error = map(input, fileno(file), size);
    fclose(file);
    return error;
}

static struct error *read_stream(struct input *input, int descriptor, uint64_t size_limit)
{
    ARRAY(uint8_t) bytes = {0};
    ssize_t got;
    do {
        ARRAY_RESERVE(&bytes, bytes.count + READ_STEP);
        got = read_some(descriptor, bytes.items + bytes.count);
        bytes.count += MAX(got, 0);
    } while (got > 0 && bytes.count <= MIN(size_limit, LARGEST_HELD_STREAM - READ_STEP));

    if (got != 0) {
        struct error *error = got < 0
                                  ? error_from_errno(input->name, "read it")
                                  : spool(input, descriptor, size_limit, bytes.items, bytes.count);
        free(bytes.items);
        return error;
    }
    input->bytes = memory_resize(bytes.items, bytes.count, 1);
    input->size = bytes.count;
    return NULL;
}

static struct error *load(struct input *input, int descriptor, uint64_t size_limit)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return error_from_errno(input->name, "read it");
    if (!S_ISREG(status.st_mode) || lseek(descriptor, 0, SEEK_CUR) != 0)
        return read_stream(input, descriptor, size_limit);
    if ((uint64_t)status.st_size > MIN(size_limit, SIZE_MAX))
        return too_large(input, size_limit);
    /* Below this size a copy is cheaper than a mapping. */
    return status.st_size < READ_STEP ? read_stream(input, descriptor, size_limit)
                                      : map(input, descriptor, status.st_size);
}

struct error *input_open(struct input *input, const char *path, uint64_t size_limit)
{
    if (strcmp(path, "-") == 0) {
        *input = (struct input){.name = "standard input"};
        return load(input, STDIN_FILENO, size_limit);
    }
    *input = (struct input){.name = path};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return error_from_errno(path, "open it");
    struct error *error = load(input, descriptor, size_limit);
    close(descriptor);
    return error;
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
