#include "src/source/runtime/stack_samples.h"

#include "nios-gprof/base/sort.h"
#include "nios-gprof/base/text.h"
#include "src/source/sampled_stacks.h"

#include <inttypes.h>

enum { STACKS_VERSION = 1, WORD_BYTES = 4 };
enum { MOST_KNOWN = 1 << 21, MOST_KNOWN_BYTES = 96 << 20, MOST_WAITING_BYTES = 1 << 20 };
/* The runtime gives places in the stack relative to the stack pointer, so any will do. */
#define STACK_POINTER UINT32_C(0x70000000)

/* Fields that were unwound before. */
struct known_sample {
    uint32_t start, length; /* of their text */
    uint32_t sum, frame;
    bool has_pc;
};

struct build {
    bool is_identified, is_accepted;
    uint32_t sum, rate;    /* of its identity line */
    struct error *refusal; /* if it is not the image */
};

struct stack_samples {
    const struct stream_reading *reading;
    const struct register_map *registers;
    struct unwinder *unwinder;
    struct vector_table vectors;

    /* The word that was examined is one of those known, or else was parsed into `fields`. */
    const struct known_sample *examined;
    struct stack_fields fields;
    ARRAY(struct known_sample) known;
    ARRAY(char) known_text;
    struct index_table known_index;

    struct build builds[STACK_BUILDS];
    bool has_identity;
    ARRAY(char) waiting; /* samples whose identity is still to come, each ended by a space */
    struct error *refusal;
    uint64_t ticks_without_pc;
};

struct stack_samples *stack_samples_create(const struct stream_reading *reading)
{
    const struct image *image = reading->options->image;
    struct stack_samples *samples = NEW_ZEROED(struct stack_samples, 1);
    samples->reading = reading;
    samples->registers = image->isa->registers(&image->target);
    samples->unwinder = unwinder_create(image, reading->options->calls);
    samples->vectors = vector_table_find(image);
    return samples;
}

void stack_samples_destroy(struct stack_samples *samples)
{
    for (size_t i = 0; i < STACK_BUILDS; i++)
        error_destroy(samples->builds[i].refusal);
    error_destroy(samples->refusal);
    unwinder_destroy(samples->unwinder);
    stack_fields_deinit(&samples->fields);
    index_table_deinit(&samples->known_index);
    free(samples->known.items);
    free(samples->known_text.items);
    free(samples->waiting.items);
    free(samples);
}

/* Unwinding */

struct sampled_memory {
    const struct stack_fields *fields;
    uint32_t mode_bit;
};

static bool read_slot(const struct sampled_memory *memory, uint64_t slot, uint64_t *value)
{
    const struct stack_word *words = memory->fields->words.items;
    size_t count = memory->fields->words.count, i = LOWER_BOUND(words, count, slot, slot);
    if (i == count || words[i].slot != slot)
        return false;
    *value = words[i].is_pointer ? STACK_POINTER + WORD_BYTES * (words[i].value - REGISTER_SLOTS)
                                 : words[i].value | memory->mode_bit;
    return true;
}

static bool read_stack(void *context, uint64_t address, unsigned width, uint64_t *value)
{
    return width == WORD_BYTES && address >= STACK_POINTER && address % WORD_BYTES == 0 &&
           read_slot(context, (address - STACK_POINTER) / WORD_BYTES + REGISTER_SLOTS, value);
}

static uint32_t add_stack(struct stack_samples *samples, const struct stack_fields *fields,
                          double rate)
{
    const struct image *image = samples->reading->options->image;
    const struct register_map *map = samples->registers;
    struct sampled_memory memory = {fields, image->isa->odd_address_mode != 0};
    struct core_state core = {.pc = fields->pc,
                              .load_offset = samples->reading->options->load_offset,
                              .exception = fields->exception};
    const unsigned numbers[REGISTER_SLOTS] = {[SLOT_LINK] = map->link,
                                              [SLOT_FRAME_POINTER] = map->frame_pointer,
                                              [SLOT_SPARE_LINK] = map->spare_link};
    for (unsigned slot = 0; slot < REGISTER_SLOTS; slot++) {
        uint64_t value;
        if (numbers[slot] < MAX_REGISTERS && read_slot(&memory, slot, &value))
            core_state_set(&core, numbers[slot], value);
    }
    core_state_set(&core, map->stack_pointer, STACK_POINTER);
    struct call_stack stack =
        unwind(samples->unwinder, &core, &(struct target_reader){&memory, read_stack});
    /* A kernel may point at a task before it has started any. */
    char *task =
        *fields->task.items && stack.root != ROOT_RESET ? text_printable(fields->task.items) : NULL;
    uint32_t frame =
        sampled_stack_add(&samples->reading->recording->stacks, image, &samples->vectors, &stack,
                          (struct sample_context){fields->exception, task, rate}, 0);
    free(task);
    return frame;
}

/* Samples that are known */

static void forget_known(struct stack_samples *samples)
{
    samples->known.count = samples->known_text.count = 0;
    index_table_deinit(&samples->known_index);
}

static const struct known_sample *find_known(struct stack_samples *samples, struct line text,
                                             struct index_probe *probe)
{
    size_t length = text.end - text.start;
    *probe = index_table_probe(&samples->known_index, hash_bytes(text.start, length));
    for (uint32_t i; (i = index_probe_next(probe)) != NO_INDEX;) {
        const struct known_sample *known = &samples->known.items[i];
        if (known->length == length &&
            memcmp(samples->known_text.items + known->start, text.start, length) == 0)
            return known;
    }
    return NULL;
}

static const struct known_sample *add_known(struct stack_samples *samples, struct line text,
                                            double rate)
{
    size_t length = text.end - text.start;
    if (samples->known_text.count + length > MOST_KNOWN_BYTES || samples->known.count == MOST_KNOWN)
        forget_known(samples);
    struct index_probe probe;
    find_known(samples, text, &probe);
    index_probe_add(&probe, samples->known.count);
    const struct stack_fields *fields = &samples->fields;
    struct known_sample *known = ARRAY_PUSH(&samples->known);
    *known = (struct known_sample){samples->known_text.count, length, fields->sum,
                                   add_stack(samples, fields, rate), fields->pc != 0};
    ARRAY_APPEND(&samples->known_text, text.start, length);
    return known;
}

enum stack_line_kind stack_samples_examine(struct stack_samples *samples, struct line word,
                                           struct stack_ending *ending)
{
    struct index_probe probe;
    samples->examined = word.end - word.start > STACK_ENDING_DIGITS
                            ? find_known(samples, stack_line_fields(word), &probe)
                            : NULL;
    if (samples->examined ? !stack_ending_parse(ending, word, samples->examined->sum)
                          : !stack_line_parse(&samples->fields, ending, word))
        return STACK_LINE_DAMAGED;
    return !samples->examined && samples->fields.is_identity ? STACK_LINE_IDENTITY
                                                             : STACK_LINE_SAMPLE;
}

/* Builds */

static void add_or_hold(struct stack_samples *samples, struct line word, uint32_t weight)
{
    const struct known_sample *known = samples->examined;
    /* A known sample was not parsed again, so `fields` are another line's. */
    const struct build *build = known ? NULL : &samples->builds[samples->fields.build];
    if (!known && build->is_accepted)
        known = add_known(samples, stack_line_fields(word), build->rate);
    if (known) {
        samples->reading->recording->stacks.frames.items[known->frame].samples += weight;
        samples->ticks_without_pc += known->has_pc ? 0 : weight;
    } else if (!build->refusal) {
        ARRAY_APPEND(&samples->waiting, word.start, (size_t)(word.end - word.start));
        *ARRAY_PUSH(&samples->waiting) = ' ';
    } else if (!samples->refusal) {
        samples->refusal = error_with_hint(error_create("%s", build->refusal->message), "%s",
                                           build->refusal->hint);
    }
}

static void retry_waiting(struct stack_samples *samples)
{
    char *text = samples->waiting.items;
    if (!text)
        return;
    struct line rest = {text, text + samples->waiting.count}, word;
    memset(&samples->waiting, 0, sizeof samples->waiting);
    for (struct stack_ending ending; line_take_word(&rest, &word);)
        if (stack_samples_examine(samples, word, &ending) == STACK_LINE_SAMPLE)
            add_or_hold(samples, word, ending.weight);
    free(text);
}

/* Where no identity has come at all, nothing speaks against the samples. */
static void give_up_waiting(struct stack_samples *samples)
{
    const struct stream_reading *reading = samples->reading;
    if (samples->has_identity) {
        notice_add(reading->notices,
                   "%s: passed over some stack samples of a build that it does not identify",
                   reading->stream->name);
        samples->waiting.count = 0;
        return;
    }
    notice_add(reading->notices,
               "%s could not be proved to belong to %s: it lacks the line that gives the build and "
               "the rate, which comes after every %d samples; capture for longer",
               reading->stream->name, reading->options->image->path, STACK_LAST_NUMBER);
    for (size_t i = 0; i < STACK_BUILDS; i++)
        samples->builds[i].is_accepted = true;
    retry_waiting(samples);
}

void stack_samples_add(struct stack_samples *samples, struct line word, uint32_t weight)
{
    add_or_hold(samples, word, weight);
    if (samples->waiting.count > MOST_WAITING_BYTES)
        give_up_waiting(samples);
}

struct error *stack_samples_identify(struct stack_samples *samples, uint32_t place)
{
    const struct stream_reading *reading = samples->reading;
    const struct stack_fields *fields = &samples->fields;
    struct build *build = &samples->builds[fields->build];
    if (fields->version != STACKS_VERSION)
        return unknown_runtime_version(reading->stream->name, place, fields->version);
    if (build->is_identified && build->sum == fields->sum)
        return NULL;
    bool is_proved;
    error_destroy(build->refusal);
    *build = (struct build){.is_identified = true, .sum = fields->sum, .rate = fields->rate};
    build->refusal =
        build_identity_check(&fields->identity, reading->options, reading->stream->name, place,
                             true, reading->notices, &is_proved);
    build->is_accepted = !build->refusal;
    samples->has_identity = true;
    forget_known(samples);
    retry_waiting(samples);
    return NULL;
}

bool stack_samples_are_refused(const struct stack_samples *samples)
{
    return samples->refusal;
}

void stack_samples_clear(struct stack_samples *samples)
{
    struct stack_table *stacks = &samples->reading->recording->stacks;
    stack_table_deinit(stacks);
    *stacks = (struct stack_table){0};
    forget_known(samples);
    error_destroy(samples->refusal);
    samples->refusal = NULL;
    samples->ticks_without_pc = samples->waiting.count = 0;
}

struct error *stack_samples_finish(struct stack_samples *samples)
{
    if (samples->waiting.count > 0)
        give_up_waiting(samples);
    if (samples->ticks_without_pc > 0)
        notice_add(samples->reading->notices,
                   "%s: %" PRIu64 " samples have no PC: they interrupted Secure code, or the "
                   "timer's interrupt does not enter through NIOS_GPROF_HANDLER",
                   samples->reading->stream->name, samples->ticks_without_pc);
    struct error *refusal = samples->refusal;
    samples->refusal = NULL;
    return refusal;
}
