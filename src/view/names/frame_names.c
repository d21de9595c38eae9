#include "nios-gprof/view/frame_names.h"

#include "nios-gprof/base/text.h"
#include "nios-gprof/view/names.h"

#include <inttypes.h>

struct named_frame {
    const struct frame *frame;
    char **name;
};

static const char *file_name(const struct source_file *file, bool full_path)
{
    return full_path ? file->name : text_base_name(file->name);
}

static void rename_frame(const struct named_frame *named, char *name)
{
    free(*named->name);
    *named->name = name;
}

static void add_file(const struct image *image, const struct named_frame *named)
{
    const struct frame *frame = named->frame;
    struct source_line source = {.file = frame->inlined ? frame->inlined->file : NULL};
    if ((frame->inlined || image_function_source(image, frame->function, &source)) && source.file)
        rename_frame(named, text_format("%s (%s)", *named->name, file_name(source.file, false)));
}

static void add_address(const struct image *image, const struct named_frame *named)
{
    if (!named->frame->inlined)
        rename_frame(named, text_format("%s @0x%" PRIx64, *named->name,
                                        image->functions[named->frame->function].address));
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*((const struct named_frame *)a)->name, *((const struct named_frame *)b)->name);
}

/* Returns how many had namesakes, and puts those first. */
static size_t tell_apart(const struct image *image, struct named_frame *frames, size_t count,
                         void (*add)(const struct image *, const struct named_frame *))
{
    size_t namesakes = 0;
    qsort(frames, count, sizeof *frames, compare_names);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && compare_names(&frames[start], &frames[end]) == 0)
            end++;
        for (size_t i = start; i < end && end - start > 1; i++) {
            add(image, &frames[i]);
            frames[namesakes++] = frames[i];
        }
    }
    return namesakes;
}

static void name_code(const struct call_tree *tree, struct named_frame *frames, size_t count,
                      bool full_paths)
{
    const char **full = NEW_ARRAY(const char *, count);
    for (size_t i = 0; i < count; i++)
        full[i] = frame_name(tree, frames[i].frame);
    char **names = short_names_create(full, count);
    size_t functions = 0;
    for (size_t i = 0; i < count; i++) {
        const struct frame *frame = frames[i].frame;
        *frames[i].name = names[i];
        /* An inlined lambda has no other name. */
        if (frame->kind == FRAME_INLINED && frame->inlined->file &&
            text_starts_with(names[i], "operator()"))
            rename_frame(&frames[i],
                         text_format("%s (%s:%u)", names[i], file_name(frame->inlined->file, false),
                                     frame->inlined->line));
        else if (frame->kind != FRAME_LINE)
            frames[functions++] = frames[i];
        else if (frame->file && frame->line)
            rename_frame(&frames[i], text_format("%s:%u  %s", file_name(frame->file, full_paths),
                                                 frame->line, names[i]));
    }
    const struct image *image = tree->table->image;
    tell_apart(image, frames, tell_apart(image, frames, functions, add_file), add_address);
    free(names);
    free(full);
}

/* Its base name, after as many folders as tell it from the other files that are wanted. */
static const char *short_path(const struct call_tree *tree, const uint32_t *files, size_t count,
                              const struct source_file *file)
{
    const char *end = strchr(file->name, '\0'), *start = text_base_name(file->name);
    for (size_t i = 0; i < count; i++) {
        const char *other = tree->frames.items[files[i]].file->name, *at = end;
        for (size_t left = strlen(other);
             other != file->name && left > 0 && at > file->name && at[-1] == other[left - 1];
             left--)
            at--;
        if (at < start)
            for (start = at - (at > file->name); start > file->name && !strchr("/\\", start[-1]);)
                start--;
    }
    return start;
}

char **frame_names_create(const struct call_tree *tree, const bool *wanted, bool full_paths)
{
    char **names = NEW_ZEROED(char *, tree->frames.count);
    struct named_frame *code = NEW_ARRAY(struct named_frame, tree->frames.count);
    uint32_t *files = NEW_ARRAY(uint32_t, tree->frames.count);
    size_t count = 0, file_count = 0;
    for (size_t i = 0; i < tree->frames.count; i++)
        if (wanted[i] && tree->frames.items[i].kind == FRAME_FILE && tree->frames.items[i].file)
            files[file_count++] = i;
    for (size_t i = 0; i < tree->frames.count; i++) {
        const struct frame *frame = &tree->frames.items[i];
        if (wanted[i] && (frame->label || frame->kind == FRAME_FILE))
            names[i] = text_copy(frame->file && !full_paths
                                     ? short_path(tree, files, file_count, frame->file)
                                     : frame_name(tree, frame));
        else if (wanted[i])
            code[count++] = (struct named_frame){frame, &names[i]};
    }
    name_code(tree, code, count, full_paths);
    free(code);
    free(files);
    return names;
}

void frame_names_destroy(char **names, const struct call_tree *tree)
{
    for (size_t i = 0; i < tree->frames.count; i++)
        free(names[i]);
    free(names);
}
