#include "nios-gprof/base/output.h"

#include "nios-gprof/base/memory.h"
#include "nios-gprof/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/sendfile.h>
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

static int directory_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

/* One of our own descriptors, if the path is its entry in /proc/self/fd; otherwise -1. */
static int descriptor_named(const char *path)
{
    char *directory = text_format("%.*s.", directory_length(path), path), *end;
    char *real = realpath(directory, NULL), *own = realpath("/proc/self/fd", NULL);
    long number = strtol(path + directory_length(path), &end, 10);
    bool is_own = real && own && strcmp(real, own) == 0 && *end == '\0' && end[-1] != '/';
    free(directory);
    free(real);
    free(own);
    return is_own ? (int)number : -1;
}

/* Where a chain of symbolic links ends, whether or not a file is there yet. */
static char *follow_links(const char *path)
{
    enum { MOST_LINKS = 40 };
    char *end = text_copy(path), target[PATH_MAX];
    for (int links = 0; links < MOST_LINKS && descriptor_named(end) < 0; links++) {
        int length = (int)readlink(end, target, sizeof target);
        if (length <= 0)
            break;
        char *next = text_format("%.*s%.*s", target[0] == '/' ? 0 : directory_length(end), end,
                                 length, target);
        free(end);
        end = next;
    }
    return end;
}

static char *resolve(const char *path)
{
    char *end = follow_links(path), *directory = text_format("%.*s.", directory_length(end), end);
    char *real = realpath(directory, NULL);
    char *resolved = text_format("%s/%s", real ? real : directory, end + directory_length(end));
    free(real);
    free(directory);
    free(end);
    return resolved;
}

bool output_paths_meet(const char *first, const char *second)
{
    char *one = resolve(first), *other = resolve(second);
    bool meet = strcmp(one, other) == 0;
    free(one);
    free(other);
    return meet;
}

/* The shell may have opened the file for us, with more to come before and after. */
static int shared_descriptor(const char *path, const struct stat *file)
{
    int named = descriptor_named(path);
    for (int stream = STDOUT_FILENO; named < 0 && stream <= STDERR_FILENO; stream++) {
        struct stat status;
        if (fstat(stream, &status) == 0 && status.st_dev == file->st_dev &&
            status.st_ino == file->st_ino && S_ISREG(file->st_mode))
            return stream;
    }
    return named;
}

/* A temporary file has a name only while signals wait, so that none can leave it behind. */
static sigset_t hold_signals(void)
{
    sigset_t all, earlier;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &earlier);
    return earlier;
}

static int open_beside(const char *path, char **name)
{
    *name = text_format("%.*s.nios-gprof-XXXXXX", directory_length(path), path);
    return mkostemp(*name, O_CLOEXEC);
}

static int open_nameless(const char *beside)
{
    sigset_t earlier = hold_signals();
    char *name;
    int descriptor = open_beside(beside, &name);
    if (descriptor >= 0)
        unlink(name);
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    free(name);
    return descriptor;
}

static int open_file(struct output *output, const char *path)
{
    struct stat status;
    output->path = text_copy(path);
    bool exists = stat(path, &status) == 0;
    if (!exists && errno != ENOENT)
        return -1;
    char *end = follow_links(path);
    int shared = exists ? shared_descriptor(end, &status) : -1;
    if (shared >= 0 || (exists && !S_ISREG(status.st_mode))) {
        free(end);
        return shared >= 0 ? dup(shared) : open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    }
    output->replaced_path = end;
    output->mode = exists ? status.st_mode & 0777 : new_file_mode();
    return exists && access(path, W_OK) != 0 ? -1 : open_nameless(end);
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

struct error *output_check(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        return NULL;
    struct output output;
    struct error *error = output_open(&output, path);
    if (!error)
        output_discard(&output);
    return error;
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

/* Copies the nameless file beside the output's own, which a rename then replaces in one step. */
static void put_in_place(struct output *output)
{
    sigset_t earlier = hold_signals();
    char *name;
    int copy = open_beside(output->replaced_path, &name);
    ssize_t sent = copy < 0 ? -1 : 1;
    for (off_t offset = 0; sent > 0;)
        sent = sendfile(copy, output->descriptor, &offset, 1 << 30);
    output->failure = sent < 0 ? errno : 0;
    if (copy >= 0) {
        fchmod(copy, output->mode); /* some file systems have no modes to set */
        if (close(copy) != 0 || (!output->failure && rename(name, output->replaced_path) != 0))
            output->failure = errno;
        if (output->failure)
            unlink(name);
    }
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    free(name);
}

struct error *output_close(struct output *output)
{
    if (output->descriptor >= 0)
        flush(output);
    if (output->replaced_path && !output->failure)
        put_in_place(output);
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
    free(output->replaced_path);
    free(output->path);
    free(output->buffer);
    *output = (struct output){.descriptor = -1};
}
