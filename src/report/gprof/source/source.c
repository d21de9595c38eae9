/* The annotated source: which files are listed, in what order, and where to. */
#include "nios-gprof/base/text.h"
#include "src/report/gprof/ranking.h"
#include "src/report/gprof/source/annotation.h"

struct listed_file {
    const struct execution *executions;
    size_t count;
    uint64_t order;
    unsigned namesakes; /* how many files with its base name come before it by path */
};

struct listed_files {
    struct listed_file *items;
    size_t count, capacity;
};

static const struct source_file *source_of(const struct listed_file *file)
{
    return file->executions->place.file;
}

/* GNU gprof lists files in the reverse of their first mention in the symbol table, where local
   symbols come first. */
static void add_file(struct listed_files *files, const struct report_context *context,
                     const struct execution *executions, size_t count)
{
    bool used = context->options->show_unused;
    uint64_t first_mention = UINT64_MAX;
    for (const struct execution *each = executions; each < executions + count; each++) {
        uint32_t function = each->place.function;
        bool is_entry = each->kind == EXECUTION_ENTRY;
        used |=
            each->count > 0 || each->samples > 0 || (is_entry && ran_uncounted(context, function));
        uint64_t tier =
            !is_entry ? 2 : !(context->image->functions[function].flags & FUNCTION_LOCAL);
        first_mention = MIN(first_mention, tier << 32 | function);
    }
    if (used)
        *ARRAY_PUSH(files) = (struct listed_file){executions, count, ~first_mention, 0};
}

static void count_namesakes(struct listed_files *files)
{
    struct ranked *names = NEW_ARRAY(struct ranked, files->count);
    for (size_t i = 0; i < files->count; i++)
        names[i] = (struct ranked){0, text_base_name(source_of(&files->items[i])->name), i};
    rank_by_name(names, files->count);
    for (size_t i = 1; i < files->count; i++)
        if (strcmp(names[i].name, names[i - 1].name) == 0)
            files->items[names[i].item].namesakes = files->items[names[i - 1].item].namesakes + 1;
    free(names);
}

static void list_files(struct listed_files *files, const struct report_context *context,
                       const struct executions *executions)
{
    const struct execution *items = executions->items;
    for (size_t first = 0, end = 0; first < executions->count; first = end) {
        while (end < executions->count && items[end].place.file == items[first].place.file)
            end++;
        if (items[first].place.file)
            add_file(files, context, items + first, end - first);
    }
    count_namesakes(files);
    SORT_BY(files->items, files->count, order);
}

static struct error *write_separately(struct report_context *context,
                                      const struct source_texts *texts,
                                      const struct listed_file *file,
                                      const struct source_text *text)
{
    const char *name = source_of(file)->name;
    char *path = file->namesakes
                     ? text_format("%s-ann.%u", text_base_name(name), file->namesakes + 1)
                     : text_format("%s-ann", text_base_name(name));
    if (file->namesakes)
        notice_add(context->notices, "%s: another file has this base name, so it is listed in %s",
                   name, path);
    struct output output;
    struct error *error = source_texts_protect(texts, path);
    if (!error)
        error = output_open(&output, path);
    free(path);
    if (error)
        return error;
    write_annotated_file(&output, context, text, file->executions, file->count);
    return output_close(&output);
}

/* NULL if it cannot be shown. */
static const struct source_text *text_of(struct source_texts *texts, const struct listed_file *file)
{
    const struct source_text *text = NULL;
    for (size_t i = 0; i < file->count; i++)
        text = source_text_of(texts, source_of(file), file->executions[i].place.function);
    return text && text->state <= SOURCE_NEWER ? text : NULL;
}

static struct error *write_files(struct report_context *context, struct output *output,
                                 const struct listed_files *files)
{
    const char *separator = context->follows_report ? PAGE_BREAK : "";
    struct source_texts texts = {context->image, .search_path = context->options->source_path};
    struct error *error = NULL;
    for (size_t i = 0; i < files->count && !error; i++) {
        const struct listed_file *file = &files->items[i];
        const struct source_text *text = text_of(&texts, file);
        if (text && context->options->separate_files) {
            error = write_separately(context, &texts, file, text);
        } else if (text) {
            put_format(output, "%s*** File %s:\n", separator, source_of(file)->name);
            write_annotated_file(output, context, text, file->executions, file->count);
            separator = "\n" PAGE_BREAK;
        }
    }
    if (!error)
        error = source_texts_protect(&texts, output->path);
    source_texts_close(&texts, context->notices);
    return error;
}

static struct error *write_source(struct report_context *context, struct output *output)
{
    struct executions executions;
    struct listed_files files = {0};
    executions_init(&executions, context, FILTER_SOURCE, WITH_UNCALLED | WITH_SAMPLES);
    list_files(&files, context, &executions);
    if (files.count == 0) {
        bool has_lines = executions.count > 0 && executions.items[executions.count - 1].place.file;
        notice_add(context->notices, "there is no source to annotate: %s",
                   has_lines ? "none of it was seen to run; -z lists it all the same"
                             : "the code has no line numbers; build it with -g");
    }
    double split = 0;
    for (size_t i = 0; i < executions.count; i++)
        split += executions.items[i].split && executions.items[i].place.file
                     ? executions.items[i].ticks
                     : 0;
    if (split > 0)
        notice_split_lines(context, costs_percent(context->costs, split));
    struct error *error = write_files(context, output, &files);
    free(files.items);
    free(executions.items);
    return error;
}

const struct report report_source = {
    .name = "source", .needs = NEEDS_GRAPH | NEEDS_ADDRESSES, .write = write_source};
