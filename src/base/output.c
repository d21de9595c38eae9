#include "nios-gprof/base/output.h"

#include "nios-gprof/base/memory.h"
#include "nios-gprof/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUFFER_BYTES = 1 << 16, MEMORY_START_BYTES = 256 };

static void init(struct output *output, int descriptor, size_t capacity)
{
    *output = (struct output){
        .buffer = NEW_ARRAY(char, capacity), .capacity = capacity, .descriptor = descriptor};
}

void output_init_memory(struct output *output)
{
    init(output, -1, MEMORY_START_BYTES);
}

static mode_t new_file_mode(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

/* Opens a file beside the output's own, so that a rename can replace that in one step. */
static int open_temporary(struct output *output, mode_t mode)
{
    const char *slash = strrchr(output->path, '/');
    int directory_length = slash ? (int)(slash + 1 - output->path) : 0;
    char *path = text_format("%.*s.nios-gprof-XXXXXX", directory_length, output->path);
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0) {
        free(path);
        return descriptor;
    }
    output->temporary_path = path;
    fchmod(descriptor, mode); /* some file systems have no modes to set */
    return descriptor;
}

static int open_file(struct output *output, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        output->path = text_copy(path);
        return open_temporary(output, new_file_mode());
    }
    if (!S_ISREG(status.st_mode)) {
        output->path = text_copy(path);
        return open(path, O_WRONLY | O_CLOEXEC);
    }
    /* Replace what a link points to, not the link, and respect a read-only file. */
    output->path = realpath(path, NULL);
    if (!output->path || access(path, W_OK) != 0)
        return -1;
    return open_temporary(output, status.st_mode & 0777);
}

struct error *output_open(struct output *output, const char *path)
{
    init(output, STDOUT_FILENO, BUFFER_BYTES);
    if (path && strcmp(path, "-") != 0) {
        output->descriptor = open_file(output, path);
        if (output->descriptor < 0) {
            struct error *error = error_from_errno(path, "write it");
            output_discard(output);
            return error;
        }
    }
    output->is_terminal = isatty(output->descriptor);
    return NULL;
}

static void flush(struct output *output)
{
    for (size_t done = 0; done < output->used && !output->failure;) {
        ssize_t written = write(output->descriptor, output->buffer + done, output->used - done);
        if (written >= 0)
            done += written;
        else if (errno != EINTR)
            output->failure = errno;
    }
    output->used = 0;
}

void output_make_room(struct output *output, size_t size)
{
    if (size <= output->capacity - output->used)
        return;
    if (output->descriptor >= 0)
        flush(output);
    if (size > output->capacity - output->used)
        output->buffer = memory_grow(output->buffer, &output->capacity, output->used + size, 1);
}

static void close_file(struct output *output)
{
    if (close(output->descriptor) != 0 && !output->failure)
        output->failure = errno;
    output->descriptor = -1;
    if (output->failure || !output->temporary_path)
        return;
    if (rename(output->temporary_path, output->path) != 0) {
        output->failure = errno;
        return;
    }
    free(output->temporary_path);
    output->temporary_path = NULL;
}

struct error *output_close(struct output *output)
{
    if (output->descriptor >= 0)
        flush(output);
    if (output->path)
        close_file(output);
    struct error *error = NULL;
    if (output->failure) {
        errno = output->failure;
        error = error_from_errno(output->path ? output->path : "standard output", "write it");
    }
    output_discard(output);
    return error;
}

void output_discard(struct output *output)
{
    if (output->path && output->descriptor >= 0)
        close(output->descriptor);
    if (output->temporary_path)
        unlink(output->temporary_path);
    free(output->temporary_path);
    free(output->path);
    free(output->buffer);
    *output = (struct output){.descriptor = -1};
}
