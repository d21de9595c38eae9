/* What Zephyr's `perf printbuf` prints: the number of words, then each on a line in 16 hex digits.
   A sample is a depth and that many addresses, innermost first. */
#include "src/source/envelope.h"

#include "nios-gprof/program/hooks.h"
#include "src/source/sampled_stacks.h"

#include <inttypes.h>

enum { WORD_DIGITS = 16, DEEPEST_STACK = 1 << 12, FEWEST_TO_JUDGE = 8 };

struct perf_buffer {
    ARRAY(uint64_t) words;
    uint64_t length; /* as announced */
    uint32_t line;   /* of the announcement */
};

/* The walk over the samples of a buffer. */
struct sampling {
    const struct read_options *options;
    struct unwinder *unwinder;
    struct vector_table vectors;
    uint64_t stacks, with_callers, with_true_caller, in_code; /* counting equal ones once */
};

static bool announces_buffer(struct line line, uint64_t *length)
{
    static const char heading[] = "perf buf length ";
    struct line digits = {line.end, line.end};
    while (digits.start > line.start && digits.start[-1] >= '0' && digits.start[-1] <= '9')
        digits.start--;
    return line_ends_with((struct line){line.start, digits.start}, heading) &&
           word_as_number(digits, 10, length);
}

static bool claims_line(struct line line)
{
    uint64_t length;
    return announces_buffer(line, &length);
}

static bool parse_word(struct line line, uint64_t *word)
{
    const char *start = line.end - MIN(line.end - line.start, WORD_DIGITS);
    return line.end - start == WORD_DIGITS && (start == line.start || strchr(" :]>", start[-1])) &&
           word_as_number((struct line){start, line.end}, 16, word);
}

static void add_sample(struct sampling *sampling, struct stack_table *stacks, uint64_t *addresses,
                       size_t depth)
{
    const struct image *image = sampling->options->image;
    for (size_t i = 0; i < depth; i++)
        addresses[i] -= sampling->options->load_offset;
    uint64_t pc = code_address(image, addresses[0]);
    struct call_stack stack = unwind_listed(sampling->unwinder, pc, addresses + 1, depth - 1);
    uint32_t frame =
        sampled_stack_add(stacks, image, &sampling->vectors, &stack, (struct sample_context){0}, 1);
    stacks->has_callers |= depth > 1;
    if (stacks->frames.items[frame].samples > 1)
        return;
    sampling->stacks++;
    sampling->in_code += image_function_at(image, pc) != image->unknown;
    sampling->with_callers += depth > 1 && image->isa;
    sampling->with_true_caller += stack.depth > 1;
}

static bool starts_sample(const struct perf_buffer *buffer, size_t at)
{
    uint64_t depth = buffer->words.items[at];
    return depth > 0 && depth <= DEEPEST_STACK && depth < buffer->length - at;
}

/* Returns how many words were used. A lost line shows in the depth that follows its sample. */
static size_t add_samples(struct sampling *sampling, struct perf_buffer *buffer,
                          struct stack_table *stacks)
{
    size_t at = 0, count = buffer->words.count;
    while (at < count && starts_sample(buffer, at)) {
        size_t next = at + 1 + buffer->words.items[at];
        if (next > count || (next < count && !starts_sample(buffer, next)))
            break;
        add_sample(sampling, stacks, &buffer->words.items[at + 1], next - at - 1);
        at = next;
    }
    return at;
}

static struct error *check_image(const struct reading *reading, const struct sampling *sampling,
                                 uint32_t line)
{
    bool misses_code = 2 * sampling->in_code < sampling->stacks;
    bool misses_calls = 4 * sampling->with_true_caller < sampling->with_callers;
    if (sampling->stacks < FEWEST_TO_JUDGE || reading->options->force ||
        !(misses_code || misses_calls))
        return NULL;
    return error_with_hint(
        error_create("%s:%" PRIu32 ": the samples are of another build: of %" PRIu64
                     " stacks, only %" PRIu64 " %s %s",
                     reading->input->name, line, sampling->stacks,
                     misses_code ? sampling->in_code : sampling->with_true_caller,
                     misses_code ? "lie in the code of" : "return to a call in",
                     reading->options->image->path),
        "name the image that ran, or give --force");
}

static struct error *add_buffer(struct reading *reading, struct sampling sampling,
                                struct perf_buffer *buffer)
{
    struct recording dump = {.is_placed = true};
    struct error *error = NULL;
    size_t used = add_samples(&sampling, buffer, &dump.stacks);
    if (buffer->words.count < buffer->length)
        reading_note_damage(reading, &error, buffer->line,
                            "the buffer has %zu of its %" PRIu64 " words; lines were lost",
                            buffer->words.count, buffer->length);
    else if (used < buffer->length)
        reading_note_damage(reading, &error, buffer->line,
                            "the sample at word %zu of the buffer is garbled", used + 1);
    error = error ? reading_damage(reading, error) : NULL;
    if (!error)
        error = check_image(reading, &sampling, buffer->line);
    if (!error)
        error = reading_add(reading, &dump, (struct profile_source){.producer = "Zephyr's perf"});
    recording_deinit(&dump);
    return error;
}

static struct error *read_log(struct reading *reading)
{
    const struct read_options *options = reading->options;
    if (!options->image)
        return error_create("%s: these are Zephyr's stack samples, which need their image",
                            reading->input->name);
    struct sampling sampling = {.options = options,
                                .unwinder = unwinder_create(options->image, options->calls),
                                .vectors = vector_table_find(options->image)};
    struct perf_buffer buffer = {0};
    struct error *error = NULL;
    for (bool wanted = false, more = true; more && !error;) {
        struct line line;
        uint64_t number;
        more = lines_next(&reading->lines, &line);
        if (more && parse_word(line, &number)) {
            if (wanted && buffer.words.count < buffer.length)
                *ARRAY_PUSH(&buffer.words) = number;
            continue;
        }
        bool starts_next = more && announces_buffer(line, &number);
        more = more && (starts_next || !reading_hands_over(reading, line));
        if (wanted && (starts_next || !more))
            error = add_buffer(reading, sampling, &buffer);
        if (starts_next && !error) {
            wanted = reading_next_dump(reading);
            buffer.words.count = 0;
            buffer.length = number;
            buffer.line = reading->lines.number;
        }
    }
    free(buffer.words.items);
    unwinder_destroy(sampling.unwinder);
    return error;
}

const struct envelope zephyr_perf_envelope = {
    .name = "console log", .claims_line = claims_line, .read = read_log};
