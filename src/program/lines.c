/* Source lines: from DWARF in an ELF file, and otherwise from libbfd, which also reads stabs. */
#include "src/program/state.h"

#include "nios-gprof/base/sort.h"
#include "nios-gprof/base/text.h"

#include <ctype.h>
#include <libiberty/hashtab.h>
#include <pthread.h>

struct line_tables {
    struct dwarf_lines *dwarf;
    struct source_lines *probed; /* per extent, with items once probed; NULL if libbfd has none */
    htab_t files;
    pthread_mutex_t files_lock; /* the DWARF is read on several threads */
    uint32_t files_used;
};

static hashval_t hash_file(const void *file)
{
    return htab_hash_string(((const struct source_file *)file)->location);
}

static int same_file(const void *a, const void *b)
{
    return !strcmp(((const struct source_file *)a)->location,
                   ((const struct source_file *)b)->location);
}

static void destroy_file(void *item)
{
    struct source_file *file = item;
    free((char *)file->name);
    free((char *)file->location);
    free(file);
}

static struct line_tables *tables_of(const struct image *image)
{
    if (!image->state->lines) {
        struct line_tables *tables = image->state->lines = NEW_ZEROED(struct line_tables, 1);
        tables->files = htab_create(0, hash_file, same_file, destroy_file);
        pthread_mutex_init(&tables->files_lock, NULL);
        tables->dwarf = dwarf_lines_create(image);
        if (object_file_has_lines(image))
            tables->probed = NEW_ZEROED(struct source_lines, image->extent_count);
    }
    return image->state->lines;
}

void line_tables_destroy(struct line_tables *tables, uint32_t extent_count)
{
    if (!tables)
        return;
    for (uint32_t i = 0; tables->probed && i < extent_count; i++)
        free(tables->probed[i].items);
    free(tables->probed);
    dwarf_lines_destroy(tables->dwarf);
    htab_delete(tables->files);
    free(tables);
}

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
    struct line_tables *tables = image->state->lines;
    struct source_file *file = NEW_ARRAY(struct source_file, 1);
    char *location = locate(directory, path ? path : "?");
    *file = (struct source_file){text_printable(location), location, NO_INDEX};

    pthread_mutex_lock(&tables->files_lock);
    void **slot = htab_find_slot(tables->files, file, INSERT);
    if (*slot)
        destroy_file(file);
    else
        *slot = file;
    file = *slot;
    pthread_mutex_unlock(&tables->files_lock);
    return file;
}

/* Numbering files as they are handed out, not as they are read, keeps the output reproducible. */
static void hand_out(struct line_tables *tables, const struct source_file *file)
{
    if (file->index == NO_INDEX)
        ((struct source_file *)file)->index = tables->files_used++;
}

void image_expect_lines(const struct image *image)
{
    tables_of(image);
}

void source_lines_append(struct source_lines *lines, struct source_line line)
{
    struct source_line *last = lines->count ? &lines->items[lines->count - 1] : NULL;
    if (last && last->end == line.start && last->file == line.file && last->line == line.line)
        last->end = line.end;
    else
        *ARRAY_PUSH(lines) = line;
}

/* libbfd answers for one address at a time. */
static void probe(const struct image *image, const struct extent *extent,
                  struct source_lines *lines)
{
    const struct section *section = image_section_at(image, extent->start);
    const struct source_file *file = NULL;
    ARRAY_RESERVE(lines, 1);
    for (uint64_t at = extent->start; section && section->bytes && at < extent->end; at++) {
        const char *path;
        uint32_t line;
        if (!object_file_line_at(image, at, &path, &line))
            continue;
        if (!file || strcmp(path, file->location) != 0)
            file = source_file_intern(image, NULL, path);
        source_lines_append(lines, (struct source_line){at, at + 1, file, line});
    }
}

static const struct source_lines *probed_lines_near(const struct image *image, uint64_t address,
                                                    uint64_t *end)
{
    uint32_t index = image_extent_from(image, address);
    if (index == image->extent_count)
        return NULL;
    const struct extent *extent = &image->extents[index];
    *end = MIN(*end, extent->start > address ? extent->start : extent->end);
    if (extent->start > address)
        return NULL;
    struct source_lines *lines = &image->state->lines->probed[index];
    if (!lines->items)
        probe(image, extent, lines);
    return lines;
}

bool image_line_at(const struct image *image, uint64_t address, struct source_line *line)
{
    struct line_tables *tables = tables_of(image);
    uint64_t end;
    const struct source_lines *lines = dwarf_lines_near(tables->dwarf, address, &end);
    if (!lines && tables->probed)
        lines = probed_lines_near(image, address, &end);

    size_t index = lines ? LOWER_BOUND(lines->items, lines->count, end, address + 1) : 0;
    if (lines && index < lines->count) {
        if (lines->items[index].start <= address) {
            *line = lines->items[index];
            hand_out(tables, line->file);
            return true;
        }
        end = MIN(end, lines->items[index].start);
    }
    *line = (struct source_line){.start = address, .end = end};
    return false;
}

bool image_function_source(const struct image *image, uint32_t function, struct source_line *line)
{
    *line = (struct source_line){0};
    if (image->functions[function].extent == NO_INDEX)
        return false;
    if (image_line_at(image, image->functions[function].address, line))
        return true;
    uint32_t file = image->state->function_files[function];
    if (file == NO_INDEX)
        return false;
    line->file = source_file_intern(image, NULL, image->state->symbol_files.items[file]);
    hand_out(image->state->lines, line->file);
    return true;
}
