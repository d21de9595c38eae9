#include "src/report/gprof/source/annotation.h"

#include "nios-gprof/base/text.h"
#include "nios-gprof/program/hooks.h"
#include "src/report/gprof/ranking.h"

enum { MARGIN = 16 };
#define UNCOUNTED UINT64_MAX

struct line {
    uint32_t number;
    uint64_t calls; /* with a trace, how often it ran */
    double samples, ticks;
    bool executable, split;
    /* In `notes`: the samples, then the counts. Either may be empty. */
    size_t samples_start, counts_start, end;
};

struct annotator {
    const struct report_context *context;
    ARRAY(struct line) lines;
    struct output notes;
    uint64_t running_count; /* of the block in force, which -x repeats on the following lines */
    size_t samples_width, counts_width;
};

bool ran_uncounted(const struct report_context *context, uint32_t function)
{
    return context->graph->nodes[function].calls == 0 && graph_saw_run(context->graph, function);
}

static bool has_counts(const struct costs *costs)
{
    return costs->counts_calls || costs->recording->blocks.count > 0;
}

/* Whether a function that has no calls is known to have had none. Where the code does not show who
   calls mcount, whatever counted the others is taken to have watched it too. */
static bool was_watched(const struct report_context *context, uint32_t function)
{
    const struct image *image = context->image;
    return has_counts(context->costs) && !context->recording->calls_incomplete &&
           !ran_uncounted(context, function) &&
           (!image->isa || !image_has_hook(image) ||
            function_calls_hook(image, context->costs->calls, function));
}

/* The counts of one line, as "3,120". */
struct counts {
    size_t start;
    uint64_t sum, last;
    bool any;
};

static void note_count(struct annotator *annotator, struct counts *counts, uint64_t count)
{
    bool repeats = counts->any && count == counts->last && annotator->context->options->all_lines;
    if (counts->any && !repeats)
        put_char(&annotator->notes, ',');
    if (count == UNCOUNTED && !repeats)
        put_char(&annotator->notes, '?');
    else if (!repeats)
        put_uint(&annotator->notes, count, 0);
    counts->sum = count > UNCOUNTED - counts->sum ? UNCOUNTED : counts->sum + count;
    counts->last = annotator->running_count = count;
    counts->any = true;
}

static void note_counts(struct annotator *annotator, const struct line *line,
                        const struct execution *first, const struct execution *end)
{
    const struct report_context *context = annotator->context;
    struct counts counts = {.start = annotator->notes.used};
    bool has_entry = false, uncounted = false, starts_block = false;
    for (const struct execution *each = first; each < end; each++) {
        has_entry |= each->kind == EXECUTION_ENTRY &&
                     (has_counts(context->costs) || ran_uncounted(context, each->place.function));
        uncounted |= each->kind == EXECUTION_ENTRY && !was_watched(context, each->place.function);
        starts_block |= each->kind == EXECUTION_BLOCK && each->address == first->address;
    }
    if (context->costs->exact)
        note_count(annotator, &counts, line->calls);
    else if (has_entry)
        note_count(annotator, &counts, line->calls == 0 && uncounted ? UNCOUNTED : line->calls);
    else if (context->options->all_lines && has_counts(context->costs) && line->executable &&
             !starts_block)
        note_count(annotator, &counts, annotator->running_count);
    for (const struct execution *each = first; each < end; each++)
        if (each->kind == EXECUTION_BLOCK)
            note_count(annotator, &counts, each->count);
    if (!counts.any)
        return;
    if (counts.sum < context->options->min_count) {
        annotator->notes.used = counts.start;
        put_string(&annotator->notes, "#####");
    }
    put_string(&annotator->notes, " -> ");
}

static void add_line(struct annotator *annotator, const struct execution *first,
                     const struct execution *end)
{
    enum execution_kind counted =
        annotator->context->costs->exact ? EXECUTION_SAMPLES : EXECUTION_ENTRY;
    struct line line = {.number = first->place.line, .samples_start = annotator->notes.used};
    for (const struct execution *each = first; each < end; each++) {
        line.calls += each->kind == counted ? each->count : 0;
        line.split |= each->split;
        line.samples += each->samples;
        line.ticks += each->ticks;
        line.executable |= each->kind != EXECUTION_SAMPLES;
    }
    if (line.samples > 0)
        put_samples(&annotator->notes, line.samples, 0);
    if (line.split)
        put_char(&annotator->notes, '~');
    line.counts_start = annotator->notes.used;
    note_counts(annotator, &line, first, end);
    line.end = annotator->notes.used;
    annotator->samples_width =
        MAX(annotator->samples_width, line.counts_start - line.samples_start);
    annotator->counts_width = MAX(annotator->counts_width, line.end - line.counts_start);
    *ARRAY_PUSH(&annotator->lines) = line;
}

static bool is_plain(unsigned char byte)
{
    return (byte >= ' ' && byte < 0x7f) || byte == '\t' || byte == '\f';
}

/* Control characters are spelled out. So is any encoding but UTF-8, on a terminal only: a file
   keeps its author's. */
static void put_source(struct output *output, struct text_line line)
{
    const unsigned char *next = (const unsigned char *)line.bytes, *end = next + line.size;
    while (next < end) {
        const unsigned char *start = next;
        while (next < end && is_plain(*next))
            next++;
        put_bytes(output, start, next - start);
        for (start = next; next < end && *next >= 0x80;)
            next++;
        if (next > start && (output->is_terminal || memchr(start, 0xc2, next - start))) {
            char *run = text_format("%.*s", (int)(next - start), (const char *)start);
            put_printable(output, run);
            free(run);
        } else if (next > start) {
            put_bytes(output, start, next - start);
        } else if (next < end) {
            put_format(output, "\\x%02x", *next++);
        }
    }
    put_char(output, '\n');
}

static void put_note(struct output *output, const struct output *notes, size_t start, size_t end,
                     size_t width)
{
    put_spaces(output, (int)(width - (end - start)));
    put_bytes(output, notes->buffer + start, end - start);
}

/* Samples stand at the left of the margin and counts at its right, with a gap between. */
static void put_listing(struct output *output, const struct annotator *annotator,
                        const struct source_text *text)
{
    size_t samples_width = annotator->samples_width ? MAX(annotator->samples_width, 5) : 0;
    size_t margin = MAX(MARGIN, samples_width + (samples_width ? 2 : 0) + annotator->counts_width);
    size_t next = 0;
    for (size_t i = 0; i < text->lines.count; i++) {
        if (next < annotator->lines.count && annotator->lines.items[next].number == i + 1) {
            const struct line *line = &annotator->lines.items[next++];
            put_note(output, &annotator->notes, line->samples_start, line->counts_start,
                     samples_width);
            put_note(output, &annotator->notes, line->counts_start, line->end,
                     margin - samples_width);
        } else {
            put_spaces(output, (int)margin);
        }
        put_source(output, text->lines.items[i]);
    }
}

/* The lines with the most time or the most calls, as many as -t allows. */
static struct ranked *top_lines(const struct annotator *annotator, bool by_time, size_t *count)
{
    struct ranked *order = NEW_ARRAY(struct ranked, annotator->lines.count);
    *count = 0;
    for (size_t i = 0; i < annotator->lines.count; i++) {
        const struct line *line = &annotator->lines.items[i];
        uint64_t key = by_time ? time_key(line->ticks) : line->calls;
        if (key > 0)
            order[(*count)++] = (struct ranked){.key = ~key, .item = i};
    }
    SORT_BY(order, *count, key);
    *count = MIN(*count, annotator->context->options->table_length);
    return order;
}

static void put_top_lines(struct output *output, const struct annotator *annotator)
{
    unsigned length = annotator->context->options->table_length;
    size_t count;
    struct ranked *order = top_lines(annotator, false, &count);
    put_format(output, "\n\nTop %u Lines:\n\n     Line      Count\n\n", length);
    for (size_t i = 0; i < count; i++) {
        const struct line *line = &annotator->lines.items[order[i].item];
        put_uint(output, line->number, 9);
        put_char(output, ' ');
        put_uint(output, line->calls, 10);
        put_char(output, '\n');
    }
    free(order);
}

static void put_hot_lines(struct output *output, const struct annotator *annotator)
{
    const struct report_context *context = annotator->context;
    size_t count;
    struct ranked *order = top_lines(annotator, true, &count);
    if (count > 0)
        put_string(output, "\nHottest Lines (samples are in the left margin too):\n\n"
                           "     Line    Samples   % of run\n\n");
    for (size_t i = 0; i < count; i++) {
        const struct line *line = &annotator->lines.items[order[i].item];
        put_uint(output, line->number, 9);
        put_char(output, ' ');
        put_samples(output, line->samples, 10);
        put_fixed(output, 100 * line->ticks / MAX(context->graph->unfiltered_total, line->ticks),
                  11, 2);
        put_string(output, line->split ? " ~\n" : "\n");
    }
    free(order);
}

static void put_summary(struct output *output, const struct annotator *annotator)
{
    size_t executable = 0, counted = 0;
    unsigned long long calls = 0;
    for (size_t i = 0; i < annotator->lines.count; i++) {
        const struct line *line = &annotator->lines.items[i];
        executable += line->executable;
        /* GNU gprof counts the lines that it marks as never run, too. */
        counted +=
            annotator->context->costs->exact ? line->calls > 0 : line->end > line->counts_start;
        calls += line->calls;
    }
    put_format(output,
               "\nExecution Summary:\n\n"
               "%9zu   Executable lines in this file\n"
               "%9zu   Lines executed\n"
               "%9.2f   Percent of the file executed\n\n"
               "%9llu   Total number of line executions\n"
               "%9.2f   Average executions per line\n",
               executable, counted, executable ? 100.0 * (double)counted / (double)executable : 100,
               calls, executable ? (double)calls / (double)executable : 0);
}

void write_annotated_file(struct output *output, const struct report_context *context,
                          const struct source_text *text, const struct execution *executions,
                          size_t count)
{
    struct annotator annotator = {.context = context, .running_count = UNCOUNTED};
    output_init_memory(&annotator.notes);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && executions[end].line_key == executions[first].line_key)
            end++;
        add_line(&annotator, executions + first, executions + end);
    }
    put_listing(output, &annotator, text);
    if (context->options->table_length > 0) {
        if (has_counts(context->costs))
            put_top_lines(output, &annotator);
        put_hot_lines(output, &annotator);
    }
    if (has_counts(context->costs))
        put_summary(output, &annotator);
    output_discard(&annotator.notes);
    free(annotator.lines.items);
}
