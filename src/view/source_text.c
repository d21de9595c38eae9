/* Finding a source file on this machine, and checking it against the image. */
#include "nios-gprof/view/source_text.h"

#include "nios-gprof/attribute/lines.h"
#include "nios-gprof/base/sort.h"
#include "nios-gprof/base/text.h"

#include <ctype.h>
#include <sys/stat.h>

#define SIZE_LIMIT (UINT64_C(1) << 30)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    COPY_SECONDS = 10,    /* files that are checked out or copied together differ by less */
    BATCH = 32,           /* neighbouring functions, which are checked together */
    LINES_PER_STRAY = 32, /* a compiler may misplace the odd line; moved text misplaces more */
    MOST_NAMED = 3,       /* of the files that are missing, and of those that are newer */
};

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

static bool is_newer(const char *path, const char *other)
{
    struct stat status, others;
    return stat(path, &status) == 0 && stat(other, &others) == 0 && S_ISREG(others.st_mode) &&
           status.st_mtime > others.st_mtime + COPY_SECONDS;
}

static struct source_text *open_text(const struct source_texts *texts,
                                     const struct source_file *file)
{
    struct source_text *text = NEW_ZEROED(struct source_text, 1);
    *text = (struct source_text){
        .state = SOURCE_MISSING, .file = file, .path = find_source(file, texts->search_path)};
    if (text->path && !(text->error = input_open(&text->input, text->path, SIZE_LIMIT))) {
        text->state = is_newer(text->path, texts->image->path) ? SOURCE_NEWER : SOURCE_FOUND;
        text->checked = NEW_ZEROED(bool, texts->image->function_count / BATCH + 1);
        split_lines(text);
    }
    return text;
}

/* False for a line that is blank or one comment. */
static bool may_hold_code(struct text_line line)
{
    while (line.size > 0 && isspace((unsigned char)*line.bytes))
        line.bytes++, line.size--;
    if (line.size < 2 || line.bytes[0] != '/')
        return line.size > 0;
    const char *end = memmem(line.bytes, line.size, "*/", 2);
    return line.bytes[1] == '*' ? end && end + 2 < line.bytes + line.size : line.bytes[1] != '/';
}

static void check_lines(struct source_text *text, const struct image *image, uint32_t function)
{
    text->checked[function / BATCH] = true;
    uint32_t first = function / BATCH * BATCH;
    struct places places = {0};
    for (uint32_t each = first; each < MIN(first + BATCH, image->function_count); each++)
        places_of_function(image, each, &places);
    SORT_BY(places.items, places.count, line);

    size_t lines = 0, strays = 0;
    uint32_t last = 0;
    for (const struct place *place = places.items; place < places.items + places.count; place++) {
        if (place->file != text->file || place->line == last)
            continue;
        last = place->line;
        lines++;
        if ((last > text->lines.count || !may_hold_code(text->lines.items[last - 1])) &&
            strays++ == 0)
            text->stray_line = last;
    }
    free(places.items);
    if (last > text->lines.count + 1 || (strays > 0 && text->state == SOURCE_NEWER) ||
        (strays > 1 && strays * LINES_PER_STRAY >= lines)) {
        text->state = SOURCE_CHANGED;
        text->lines.count = 0;
    }
}

const struct source_text *source_text_of(struct source_texts *texts, const struct source_file *file,
                                         uint32_t function)
{
    while (texts->by_file.count <= file->index)
        *ARRAY_PUSH(&texts->by_file) = NULL;
    struct source_text **text = &texts->by_file.items[file->index];
    if (!*text)
        *text = open_text(texts, file);
    if ((*text)->state <= SOURCE_NEWER && !(*text)->checked[function / BATCH])
        check_lines(*text, texts->image, function);
    return *text;
}

struct error *source_texts_protect(const struct source_texts *texts, const char *path)
{
    struct stat output, source;
    if (!path || stat(path, &output) != 0)
        return NULL;
    for (size_t i = 0; i < texts->by_file.count; i++) {
        const struct source_text *text = texts->by_file.items[i];
        if (text && text->path && stat(text->path, &source) == 0 &&
            source.st_dev == output.st_dev && source.st_ino == output.st_ino)
            return error_with_hint(error_create("%s: will not overwrite an input", path),
                                   "name another file with -o");
    }
    return NULL;
}

static void explain(const struct source_text *text, const struct image *image,
                    struct notices *notices)
{
    if (text->error)
        notice_add(notices, "%s", text->error->message);
    else if (text->state == SOURCE_MISSING)
        notice_add(notices, "%s: cannot find this source file; name its directory with -I",
                   text->file->name);
    else if (text->state == SOURCE_CHANGED)
        notice_add(notices,
                   "%s:%u: the image has code from this line, but the file has none there; it has "
                   "changed since the build, so it is not shown. Rebuild, or put the old text back",
                   text->path, text->stray_line);
    else if (text->state == SOURCE_NEWER)
        notice_add(notices, "%s is newer than %s, so its text may not be what ran", text->path,
                   image->path);
}

void source_texts_close(struct source_texts *texts, struct notices *notices)
{
    size_t named[SOURCE_MISSING + 1] = {0};
    for (size_t i = 0; i < texts->by_file.count; i++) {
        struct source_text *text = texts->by_file.items[i];
        if (!text)
            continue;
        if (notices && (++named[text->state] <= MOST_NAMED || text->state == SOURCE_CHANGED))
            explain(text, texts->image, notices);
        if (text->state != SOURCE_MISSING)
            input_close(&text->input);
        error_destroy(text->error);
        free(text->lines.items);
        free(text->checked);
        free(text->path);
        free(text);
    }
    if (named[SOURCE_MISSING] > MOST_NAMED)
        notice_add(notices, "cannot find %zu more source files",
                   named[SOURCE_MISSING] - MOST_NAMED);
    if (named[SOURCE_NEWER] > MOST_NAMED)
        notice_add(notices, "%zu more source files are newer than the image",
                   named[SOURCE_NEWER] - MOST_NAMED);
    free(texts->by_file.items);
}
