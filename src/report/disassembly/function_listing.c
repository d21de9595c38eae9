#include "src/report/disassembly/function_listing.h"

#include "nios-gprof/base/sort.h"
#include "nios-gprof/base/text.h"
#include "nios-gprof/view/names.h"
#include "src/report/gprof/style.h"

#include <ctype.h>
#include <inttypes.h>

enum {
    SAMPLES_WIDTH = 9,
    SHARE_WIDTH = 7,
    /* Both, their marks and the bracket. */
    MARGIN_WIDTH = SAMPLES_WIDTH + 1 + SHARE_WIDTH + 1 + 3,
    MNEMONIC_WIDTH = 8,
    MAX_QUOTED_BYTES = 160,
};

/* Percentages of a function's samples. */
#define HOT_SHARE 5.0
#define WARM_SHARE 0.5

#define BOLD "\033[1m"
#define RED "\033[31m"
#define GREEN "\033[32m"
#define CYAN "\033[36m"
#define PLAIN "\033[m"

/* The walk through the rows of one part. */
struct position {
    uint32_t function;
    uint64_t line_key, line_end; /* of the frames of the last row */
    size_t rows_left_in_bin;
    const char *colour; /* of that bin */
    struct static_calls calls;
    size_t next_call;
};

static void put_colour(const struct function_lister *lister, const char *colour)
{
    if (colour && lister->context->options->colour)
        put_string(lister->output, colour);
}

static void put_count(struct output *output, uint64_t count, const char *noun)
{
    put_uint(output, count, 0);
    put_char(output, ' ');
    put_string(output, noun);
    put_string(output, plural(count));
}

static void put_quoted(struct output *output, struct text_line line)
{
    while (line.size > 0 && isblank((unsigned char)*line.bytes))
        line.bytes++, line.size--;
    size_t size = MIN(line.size, MAX_QUOTED_BYTES);
    while (size > 0 && size < line.size && (line.bytes[size] & 0xc0) == 0x80)
        size--; /* not within a character */

    char copy[MAX_QUOTED_BYTES + 1];
    for (size_t i = 0; i < size; i++)
        copy[i] = (char)(line.bytes[i] == '\t' || !line.bytes[i] ? ' ' : line.bytes[i]);
    copy[size] = '\0';
    put_string(output, size ? "  " : "");
    put_printable(output, copy);
    put_string(output, size < line.size ? "..." : "");
}

static void put_position(const struct function_lister *lister, const struct source_frame *frame)
{
    put_file_name(lister->output, lister->context, frame->file);
    put_char(lister->output, ':');
    put_uint(lister->output, frame->line, 0);
}

static void put_inlined_calls(const struct function_lister *lister)
{
    const struct source_frame *frames = lister->frames.items;
    for (size_t i = 0; frames[i].inlined; i++) {
        char *name = bare_name(frames[i].inlined->name);
        put_format(lister->output, "%s%s, inlined", i == 0 ? "  [" : " in ", name);
        free(name);
        if (frames[i + 1].file) {
            put_string(lister->output, " at ");
            put_position(lister, &frames[i + 1]);
        }
    }
    put_string(lister->output, frames->inlined ? "]" : "");
}

static void put_source_line(struct function_lister *lister, struct position *position,
                            uint64_t address)
{
    struct output *output = lister->output;
    if (address < position->line_end)
        return;
    image_frames_at(lister->context->image, address, &lister->frames);
    const struct source_frame *line = lister->frames.items;
    uint64_t previous = position->line_key;
    position->line_key = frames_key(&lister->frames, BY_LINE);
    position->line_end = lister->frames.end;
    if (!line->file || position->line_key == previous)
        return;

    put_spaces(output, MARGIN_WIDTH - 2);
    put_string(output, position->rows_left_in_bin ? "| " : "  ");
    put_colour(lister, CYAN);
    put_position(lister, line);
    const struct source_text *text =
        source_text_of(&lister->sources, line->file, position->function);
    if (line->line - 1 < text->lines.count)
        put_quoted(output, text->lines.items[line->line - 1]);
    put_inlined_calls(lister);
    put_colour(lister, PLAIN);
    put_char(output, '\n');
}

static void put_margin(const struct function_lister *lister, struct position *position,
                       const struct instruction_row *row)
{
    struct output *output = lister->output;
    if (row->bin_rows == 0) {
        size_t left = position->rows_left_in_bin;
        position->colour = left ? position->colour : NULL;
        put_colour(lister, position->colour);
        put_spaces(output, MARGIN_WIDTH - 2);
        put_string(output, left > 1 ? "| " : left == 1 ? "\\ " : "  ");
        position->rows_left_in_bin -= left > 0;
        return;
    }
    double total = lister->context->graph->nodes[position->function].samples;
    double share = total > 0 ? 100 * row->samples / total : 0;
    position->colour = share >= HOT_SHARE ? RED : share >= WARM_SHARE ? GREEN : NULL;
    position->rows_left_in_bin = row->bin_rows - 1;
    put_colour(lister, position->colour);
    put_samples(output, row->samples, SAMPLES_WIDTH);
    put_char(output, row->bin_is_shared ? '~' : ' ');
    put_fixed(output, share, SHARE_WIDTH, 2);
    put_string(output, row->bin_rows > 1 ? "% / " : "%   ");
}

/* Lines up the operands, and reduces any other run of blanks to one. */
static void put_tidied(struct output *output, const char *text, size_t size)
{
    bool in_mnemonic = true;
    for (size_t at = 0; at < size;) {
        size_t word = MIN(strcspn(text + at, " \t\n"), size - at);
        put_bytes(output, text + at, word);
        at += word;
        at += strspn(text + at, " \t\n");
        if (at < size)
            put_spaces(output, in_mnemonic ? MAX(MNEMONIC_WIDTH - (int)word, 1) : 1);
        in_mnemonic &= word == 0;
    }
}

/* Returns the function if it names one by its entry. Within the function, the offset is enough. */
static uint32_t put_symbol(const struct function_lister *lister, const struct position *position,
                           uint64_t address)
{
    const struct image *image = lister->context->image;
    uint32_t entered = image_function_entered_at(image, address);
    uint32_t function = entered != NO_INDEX ? entered : image_function_at(image, address);
    if (function == image->unknown)
        return NO_INDEX;

    uint64_t entry = image->functions[function].address;
    put_string(lister->output, " <");
    if (function != position->function || entered != NO_INDEX)
        put_string(lister->output, image_name(image, function));
    if (entered == NO_INDEX) {
        put_char(lister->output, address < entry ? '-' : '+');
        put_hex(lister->output, address < entry ? entry - address : address - entry);
    }
    put_char(lister->output, '>');
    return entered;
}

static uint32_t put_instruction(const struct function_lister *lister,
                                const struct position *position,
                                const struct instruction_text *text)
{
    size_t size = strlen(text->text);
    if (!text->address_end) {
        put_tidied(lister->output, text->text, size);
        return NO_INDEX;
    }
    put_tidied(lister->output, text->text, text->address_end);
    uint32_t named = put_symbol(lister, position, text->address);
    for (const char *rest = text->text + text->address_end; *rest; rest++)
        if (!isspace((unsigned char)*rest))
            put_char(lister->output, *rest);
        else if (rest[1] && !isspace((unsigned char)rest[1]))
            put_char(lister->output, ' ');
    return named;
}

/* What the code says that the row calls, or NO_INDEX. */
static uint32_t static_callee(const struct image *image, struct position *position, uint64_t end)
{
    uint32_t callee = NO_INDEX;
    while (position->next_call < position->calls.count &&
           position->calls.items[position->next_call].address < end)
        callee = position->calls.items[position->next_call++].callee;
    return callee == image->indirect_child || callee == image->unknown ? NO_INDEX : callee;
}

/* Names every callee, except the only one when the instruction has just named it. */
static void put_calls(const struct function_lister *lister, struct position *position,
                      const struct instruction_row *row, uint32_t named)
{
    const struct costs *costs = lister->context->costs;
    const struct site_arc *sites = lister->sites.items;
    struct output *output = lister->output;
    uint32_t callee = static_callee(costs->image, position, row->end);
    const char *separator = "  ; ";
    size_t first = LOWER_BOUND(sites, lister->sites.count, address, row->address);
    size_t end = LOWER_BOUND(sites, lister->sites.count, address, row->end);

    for (size_t i = first; i < end; i++) {
        const struct arc *arc = &sites[i].arc;
        if (arc->count == 0)
            continue;
        put_string(output, separator);
        put_count(output, arc->count, "call");
        if (arc->callee != named || end - first > 1) {
            put_string(output, " to ");
            put_string(output, image_name(costs->image, arc->callee));
        }
        put_string(output, arc->origin == ORIGIN_INFERRED ? " (inferred)" : "");
        separator = ", ";
        callee = callee == arc->callee ? NO_INDEX : callee;
    }
    if (callee != NO_INDEX && callee != named) {
        put_string(output, separator);
        put_string(output, image_name(costs->image, callee));
    }
}

static int address_width(const struct image *image)
{
    int digits = (int)strlen("address");
    while (digits < 16 && image->extents[image->extent_count - 1].end >> 4 * digits)
        digits++;
    return digits;
}

static void list_extent(struct function_lister *lister, uint32_t index)
{
    const struct costs *costs = lister->context->costs;
    const struct extent *extent = &costs->image->extents[index];
    struct output *output = lister->output;
    int width = address_width(costs->image);
    struct position position = {.function = extent->function,
                                .calls = call_index_of_extent(costs->calls, index)};

    instruction_rows_load(&lister->rows, costs, lister->disassembler, extent);
    for (size_t i = 0; i < lister->rows.count; i++) {
        const struct instruction_row *row = &lister->rows.items[i];
        if (!row->is_data)
            put_source_line(lister, &position, row->address);
        put_margin(lister, &position, row);
        put_format(output, "  %*" PRIx64 "  ", width, row->address);
        uint32_t named = NO_INDEX;
        if (row->is_data)
            put_string(output, row->text.text);
        else
            named = put_instruction(lister, &position, &row->text);
        put_calls(lister, &position, row, named);
        put_colour(lister, position.colour ? PLAIN : NULL);
        put_char(output, '\n');
    }
}

static void put_heading(const struct function_lister *lister, uint32_t function)
{
    const struct costs *costs = lister->context->costs;
    const struct graph_node *node = &lister->context->graph->nodes[function];
    struct output *output = lister->output;
    double samples = node->samples;

    put_char(output, '\n');
    put_colour(lister, BOLD);
    put_function(output, lister->context, function);
    put_colour(lister, PLAIN);
    put_string(output, ": ");
    put_samples(output, samples, 0);
    put_format(output, " %s%s", costs->exact ? "instruction" : "sample", plural(samples));
    if (node->self > 0)
        put_format(output, " (%.2f%% of all)", graph_percent(lister->context->graph, node->self));
    if (node->calls + node->self_calls > 0) {
        put_string(output, ", ");
        put_count(output, node->calls + node->self_calls, "call");
    }
    put_format(output, "\n%*s %*s     %*s  instruction\n", SAMPLES_WIDTH,
               costs->exact ? "count" : "samples", SHARE_WIDTH + 1, "share",
               address_width(costs->image), "address");
}

static void gather_sites(struct function_lister *lister, uint32_t function)
{
    const struct graph *graph = lister->context->graph;
    lister->sites.count = 0;
    for (uint32_t out = graph->first_out[function]; out < graph->first_out[function + 1]; out++) {
        size_t count;
        const struct site_arc *sites = costs_sites(graph->costs, &graph->arcs[out], &count);
        for (size_t i = 0; i < count; i++)
            *ARRAY_PUSH(&lister->sites) = sites[i];
    }
    SORT_BY(lister->sites.items, lister->sites.count, address);
}

void list_function(struct function_lister *lister, uint32_t function)
{
    const struct image *image = lister->context->image;
    gather_sites(lister, function);
    put_heading(lister, function);
    for (uint32_t i = image->functions[function].extent; i != NO_INDEX;
         i = image->extents[i].next) {
        list_extent(lister, i);
        if (image->extents[i].next != NO_INDEX) {
            put_spaces(lister->output, MARGIN_WIDTH + 2);
            put_string(lister->output, "...\n");
        }
    }
}

void function_lister_deinit(struct function_lister *lister)
{
    source_texts_close(&lister->sources, lister->context->notices);
    free(lister->sites.items);
    free(lister->frames.items);
    instruction_rows_deinit(&lister->rows);
}
