#include "src/source/saved/saved.h"

#include "nios-gprof/base/bytes.h"
#include "nios-gprof/base/text.h"
#include "src/source/limits.h"
#include "src/source/saved/saved.pb-c.h"

#include <inttypes.h>
#include <zlib.h>

#define LOAD_RECORDS(array, words, word_count) \
    do { \
        (array)->count = (word_count) / (sizeof *(array)->items / sizeof(uint64_t)); \
        ARRAY_RESERVE(array, (array)->count); \
        if ((array)->count > 0) \
            memcpy((array)->items, words, (array)->count * sizeof *(array)->items); \
    } while (0)

static const char *keep_text(struct recording *recording, const char *text)
{
    if (!text)
        return NULL;
    char *copy = text_printable(text);
    *ARRAY_PUSH(&recording->owned_texts) = copy;
    return copy;
}

static void load_source(struct recording *recording, const Saved__Source *source)
{
    *ARRAY_PUSH(&recording->sources) = (struct profile_source){
        .name = keep_text(recording, source->name),
        .producer = keep_text(recording, source->producer),
        .layout = keep_text(recording, source->layout),
        .envelope = keep_text(recording, source->envelope),
        .version = source->version,
        .pointer_bytes = source->pointer_bytes,
        .big_endian = source->big_endian,
        .histogram_records = source->histogram_records,
        .arc_records = source->arc_records,
        .block_records = source->block_records,
        .is_cumulative = source->is_cumulative,
        .is_proved = source->is_proved,
    };
}

static bool is_rate(double rate)
{
    const double slowest = 1e-9, fastest = 1e15;
    return rate == 0 || (rate >= slowest && rate <= fastest);
}

static bool load_histogram(struct recording *recording, const Saved__Histogram *saved)
{
    struct histogram *histogram = ARRAY_PUSH(&recording->histograms);
    *histogram = (struct histogram){.low = saved->low,
                                    .high = saved->high,
                                    .bin_count = saved->bin_count,
                                    .geometry = {saved->step, saved->numerator, saved->denominator},
                                    .rate = saved->rate,
                                    .saturated = saved->saturated};
    LOAD_RECORDS(&histogram->bins, saved->bins, saved->n_bins);
    for (size_t i = 0; i < histogram->bins.count; i++)
        if (histogram->bins.items[i].index >= saved->bin_count ||
            histogram->bins.items[i].count == 0)
            return false;
    return saved->low < saved->high && saved->bin_count <= MAX_BINS && saved->denominator > 0 &&
           is_rate(saved->rate);
}

static uint32_t load_root(struct stack_table *stacks, const Saved__Context *context)
{
    if (context->kind > CONTEXT_INTERRUPT || !is_rate(context->rate) ||
        (context->name && !text_is_printable(context->name)))
        return NO_INDEX;
    return stack_table_root(stacks, (struct recorded_context){.kind = context->kind,
                                                              .name = context->name,
                                                              .entry = context->entry,
                                                              .rate = context->rate});
}

static bool load_stacks(struct stack_table *stacks, const Saved__Profile *saved)
{
    stacks->has_callers = saved->has_callers;
    stacks->exact = saved->exact;
    size_t count = saved->n_frames / FRAME_WORDS, contexts = 0, i = 0;
    uint32_t *loaded = NEW_ARRAY(uint32_t, count);
    for (; i < count; i++) {
        const uint64_t *words = &saved->frames[FRAME_WORDS * i];
        uint64_t distance = words[FRAME_PARENT_DISTANCE];
        loaded[i] = NO_INDEX;
        if (distance == 0 && contexts < saved->n_contexts)
            loaded[i] = load_root(stacks, saved->contexts[contexts++]);
        else if (distance > 0 && distance <= i && words[FRAME_ADDRESS] != ADDRESS_ROOT)
            loaded[i] = stack_table_child(stacks, loaded[i - distance], words[FRAME_ADDRESS]);
        if (loaded[i] == NO_INDEX)
            break;
        stacks->frames.items[loaded[i]].samples += words[FRAME_SAMPLES];
        stacks->frames.items[loaded[i]].calls += words[FRAME_CALLS];
    }
    free(loaded);
    return i == count;
}

static bool load(struct recording *recording, const Saved__Profile *saved)
{
    bool valid = saved->n_sources > 0 && strlen(saved->unit) < sizeof recording->unit &&
                 text_is_printable(saved->unit) && saved->unit_letter < 0x7f &&
                 (saved->n_histograms == 0 || saved->unit_letter >= ' ');
    if (valid)
        memcpy(recording->unit, saved->unit, strlen(saved->unit));
    recording->unit_letter = (char)saved->unit_letter;
    recording->calls_incomplete = saved->calls_incomplete;
    recording->is_placed = true;
    LOAD_RECORDS(&recording->arcs, saved->arcs, saved->n_arcs);
    LOAD_RECORDS(&recording->blocks, saved->blocks, saved->n_blocks);
    for (size_t i = 0; i < saved->n_sources; i++)
        load_source(recording, saved->sources[i]);
    for (size_t i = 0; i < saved->n_histograms; i++)
        valid &= load_histogram(recording, saved->histograms[i]);
    return valid && load_stacks(&recording->stacks, saved);
}

static struct error *check_wrapping(const struct input *input)
{
    if (input->size < SAVED_HEADER_BYTES + SAVED_NUMBER_BYTES)
        return error_create("%s: at byte %zu: the saved profile is cut short", input->name,
                            input->size);
    uint64_t version = load_uint(input->bytes + SAVED_MAGIC_BYTES, SAVED_NUMBER_BYTES, false);
    size_t size = input->size - SAVED_NUMBER_BYTES;
    if (load_uint(input->bytes + size, SAVED_NUMBER_BYTES, false) != crc32_z(0, input->bytes, size))
        return error_with_hint(
            error_create(
                "%s: at byte %zu: the checksum is wrong, so the saved profile was cut or changed",
                input->name, size),
            "copy it again, as a binary file");
    if (version != SAVED_VERSION)
        return error_with_hint(
            error_create("%s: at byte %d: this is a saved profile of version %" PRIu64, input->name,
                         SAVED_MAGIC_BYTES, version),
            "open it with a later " PACKAGE_NAME);
    return NULL;
}

static struct error *check_image(const Saved__Profile *saved, const char *name,
                                 const struct read_options *options, struct notices *notices)
{
    if (!options->image || image_identity(options->image) == saved->image_identity)
        return NULL;
    struct error *error = error_create(
        "%s: it was saved for another build: the code of that %s had the checksum %08" PRIx32
        ", and that of %s has %08" PRIx32,
        name, saved->image_name, saved->image_identity, options->image->path,
        image_identity(options->image));
    error = error_with_hint(error, "name the image that ran, or give --force");
    return error_unless(options->force, error, notices);
}

struct error *saved_read(struct recording *recording, const struct input *input,
                         const struct read_options *options, struct notices *notices)
{
    struct error *error =
        error_first(check_wrapping(input), read_options_check_one_run(options, input->name));
    if (error)
        return error;
    Saved__Profile *saved =
        saved__profile__unpack(NULL, input->size - SAVED_HEADER_BYTES - SAVED_NUMBER_BYTES,
                               input->bytes + SAVED_HEADER_BYTES);
    if (!saved || !load(recording, saved))
        error = error_create("%s: at byte %d: the saved profile's records make no sense",
                             input->name, SAVED_HEADER_BYTES);
    else
        error = check_image(saved, input->name, options, notices);
    for (size_t i = 0; options->force && i < recording->sources.count; i++)
        recording->sources.items[i].is_proved = false;
    for (size_t i = 0; saved && !error && i < saved->n_notices; i++)
        notice_add(notices, "%s", saved->notices[i]);
    if (saved)
        saved__profile__free_unpacked(saved, NULL);
    if (error)
        recording_deinit(recording);
    else if (options->rate > 0)
        recording_set_rate(recording, options->rate);
    return error;
}
