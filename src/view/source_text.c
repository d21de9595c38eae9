/* Finding a source file on this machine, and cutting it into lines. */
#include "nios-gprof/attribute/lines.h"

#include "nios-gprof/base/text.h"

#include <sys/stat.h>

#define SIZE_LIMIT (UINT64_C(1) << 30)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* A lone carriage return ends a line too, as it does for compilers. */
static void split_lines(struct source_text *text)
{
    const char *next = (const char *)text->input.bytes, *end = next + text->input.size;
    size_t mark_size = strlen(BYTE_ORDER_MARK);
    if (text->input.size >= mark_size && memcmp(next, BYTE_ORDER_MARK, mark_size) == 0)
        next += mark_size;
    while (next < end) {
        const char *start = next;
        while (next < end && *next != '\n' && *next != '\r')
            next++;
        *ARRAY_PUSH(&text->lines) = (struct text_line){start, next - start};
        if (next < end && *next == '\r')
            next++;
        if (next < end && *next == '\n')
            next++;
    }
}

void source_text_close(struct source_text *text)
{
    input_close(&text->input);
    free(text->lines.items);
    free(text->path);
}

/* Takes `path`, and gives it back if it is an ordinary file: debug information may name a pipe. */
static char *if_regular(char *path)
{
    struct stat status;
    if (strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode))
        return path;
    free(path);
    return NULL;
}

static char *with_forward_slashes(const char *path)
{
    char *copy = text_copy(path);
    for (char *slash = copy; (slash = strchr(slash, '\\'));)
        *slash = '/';
    return copy;
}

static char *find_below(const char *search_path, const char *tail)
{
    char *found = NULL;
    for (const char *directory = search_path; *directory && !found;) {
        int length = (int)strcspn(directory, ":");
        if (length > 0)
            found = if_regular(text_format("%.*s/%s", length, directory, tail));
        directory += length + (directory[length] == ':');
    }
    return found;
}

static char *find_source(const struct source_file *file, const char *search_path)
{
    char *found = if_regular(text_copy(file->location));
    char *recorded = with_forward_slashes(file->location);
    for (const char *tail = recorded; tail && !found;) {
        tail += strspn(tail, "/");
        found = find_below(search_path, tail);
        tail = strchr(tail, '/');
    }
    if (!found)
        found = if_regular(text_copy(recorded));
    free(recorded);
    return found;
}

struct error *source_text_find(struct source_text *text, const struct source_file *file,
                               const char *search_path)
{
    *text = (struct source_text){.path = find_source(file, search_path)};
    if (!text->path)
        return error_with_hint(error_create("%s: cannot find this source file", file->name),
                               "name its directory with -I");
    struct error *error = input_open(&text->input, text->path, SIZE_LIMIT);
    if (error)
        free(text->path);
    else
        split_lines(text);
    return error;
}
