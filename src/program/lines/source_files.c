#include "src/program/lines/source_files.h"

#include "nios-gprof/base/text.h"

#include <ctype.h>

struct source_files {
    ARRAY(struct source_file *) all;
    struct index_table by_location;
};

static bool starts_with_drive(const char *path)
{
    return isalpha((unsigned char)path[0]) && path[1] == ':' && (path[2] == '\\' || path[2] == '/');
}

static char *locate(const char *directory, const char *path)
{
    /* The libraries take a Windows path for a relative one, and put a directory before it. */
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
        if (starts_with_drive(slash + 1))
            path = slash + 1;
    bool absolute = path[0] == '/' || path[0] == '\\' || starts_with_drive(path);
    if (absolute || !directory || !*directory ||
        (text_starts_with(path, directory) && path[strlen(directory)] == '/'))
        return text_copy(path);
    return text_format("%s/%s", directory, path);
}

const struct source_file *source_file_intern(const struct image *image, const char *directory,
                                             const char *path)
{
    if (!image->state->source_files)
        image->state->source_files = NEW_ZEROED(struct source_files, 1);
    struct source_files *files = image->state->source_files;
    char *location = locate(directory, path ? path : "?");
    struct index_probe probe =
        index_table_probe(&files->by_location, hash_bytes(location, strlen(location)));
    for (uint32_t i; (i = index_probe_next(&probe)) != NO_INDEX;)
        if (strcmp(files->all.items[i]->location, location) == 0) {
            free(location);
            return files->all.items[i];
        }
    struct source_file *file = NEW_ARRAY(struct source_file, 1);
    *file = (struct source_file){text_printable(location), location, files->all.count};
    index_probe_add(&probe, file->index);
    return *ARRAY_PUSH(&files->all) = file;
}

void source_files_destroy(struct source_files *files)
{
    if (!files)
        return;
    for (size_t i = 0; i < files->all.count; i++) {
        free((char *)files->all.items[i]->name);
        free((char *)files->all.items[i]->location);
        free(files->all.items[i]);
    }
    free(files->all.items);
    index_table_deinit(&files->by_location);
    free(files);
}

void source_lines_append(struct source_lines *lines, struct source_line line)
{
    struct source_line *last = lines->count ? &lines->items[lines->count - 1] : NULL;
    if (last && last->end == line.start && last->file == line.file && last->line == line.line)
        last->end = line.end;
    else
        *ARRAY_PUSH(lines) = line;
}
