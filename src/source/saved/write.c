#include "src/source/saved/saved.h"

#include "nios-gprof/base/bytes.h"
#include "nios-gprof/base/text.h"
#include "src/source/saved/saved.pb-c.h"

#include <zlib.h>

/* protobuf-c wants an array of pointers, so the messages follow those in one allocation. */
static void *new_messages(size_t count, const ProtobufCMessageDescriptor *kind)
{
    void **pointers = memory_allocate(count, sizeof(uint64_t) + kind->sizeof_message);
    for (size_t i = 0; i < count; i++) {
        pointers[i] = (char *)pointers + count * sizeof(uint64_t) + i * kind->sizeof_message;
        protobuf_c_message_init(kind, pointers[i]);
    }
    return pointers;
}

static void describe_sources(Saved__Profile *saved, const struct recording *recording)
{
    saved->n_sources = recording->sources.count;
    saved->sources = new_messages(saved->n_sources, &saved__source__descriptor);
    for (size_t i = 0; i < saved->n_sources; i++) {
        const struct profile_source *source = &recording->sources.items[i];
        Saved__Source *to = saved->sources[i];
        to->name = (char *)source->name;
        to->producer = (char *)source->producer;
        to->layout = (char *)source->layout;
        to->envelope = (char *)source->envelope;
        to->version = source->version;
        to->pointer_bytes = source->pointer_bytes;
        to->big_endian = source->big_endian;
        to->histogram_records = source->histogram_records;
        to->arc_records = source->arc_records;
        to->block_records = source->block_records;
        to->is_cumulative = source->is_cumulative;
        to->is_proved = source->is_proved;
    }
}

static void describe_histograms(Saved__Profile *saved, const struct recording *recording)
{
    saved->n_histograms = recording->histograms.count;
    saved->histograms = new_messages(saved->n_histograms, &saved__histogram__descriptor);
    for (size_t i = 0; i < saved->n_histograms; i++) {
        const struct histogram *histogram = &recording->histograms.items[i];
        Saved__Histogram *to = saved->histograms[i];
        to->low = histogram->low;
        to->high = histogram->high;
        to->bin_count = histogram->bin_count;
        to->step = histogram->geometry.step;
        to->numerator = histogram->geometry.numerator;
        to->denominator = histogram->geometry.denominator;
        to->rate = histogram->rate;
        to->saturated = histogram->saturated;
        to->n_bins = WORDS_OF(histogram->bins);
        to->bins = (uint64_t *)histogram->bins.items;
    }
}

static void describe_stacks(Saved__Profile *saved, const struct stack_table *stacks)
{
    saved->has_callers = stacks->has_callers;
    saved->exact = stacks->exact;
    saved->n_contexts = stacks->contexts.count;
    saved->contexts = new_messages(saved->n_contexts, &saved__context__descriptor);
    for (size_t i = 0; i < saved->n_contexts; i++) {
        const struct recorded_context *context = &stacks->contexts.items[i];
        Saved__Context *to = saved->contexts[i];
        to->kind = context->kind;
        to->name = (char *)context->name;
        to->entry = context->entry;
        to->rate = context->rate;
    }
    saved->n_frames = FRAME_WORDS * stacks->frames.count;
    saved->frames = NEW_ARRAY(uint64_t, saved->n_frames);
    for (size_t i = 0; i < stacks->frames.count; i++) {
        const struct recorded_frame *frame = &stacks->frames.items[i];
        uint64_t *words = &saved->frames[FRAME_WORDS * i];
        words[FRAME_ADDRESS] = frame->address;
        words[FRAME_SAMPLES] = frame->samples;
        words[FRAME_CALLS] = frame->calls;
        words[FRAME_PARENT_DISTANCE] = frame->parent == NO_INDEX ? 0 : i - frame->parent;
    }
}

void recording_save(const struct recording *recording, const struct image *image,
                    const struct notices *notices, struct output *output)
{
    Saved__Profile saved = SAVED__PROFILE__INIT;
    saved.image_identity = image_identity(image);
    saved.image_name = (char *)text_base_name(image->path);
    saved.n_notices = notices->count;
    saved.notices = notices->items;
    saved.unit = (char *)recording->unit;
    saved.unit_letter = (uint8_t)recording->unit_letter;
    saved.n_arcs = WORDS_OF(recording->arcs);
    saved.arcs = (uint64_t *)recording->arcs.items;
    saved.n_blocks = WORDS_OF(recording->blocks);
    saved.blocks = (uint64_t *)recording->blocks.items;
    saved.calls_incomplete = recording->calls_incomplete;
    describe_sources(&saved, recording);
    describe_histograms(&saved, recording);
    describe_stacks(&saved, &recording->stacks);

    size_t size = SAVED_HEADER_BYTES + saved__profile__get_packed_size(&saved);
    output_make_room(output, size + SAVED_NUMBER_BYTES);
    uint8_t *bytes = (uint8_t *)output->buffer + output->used;
    memcpy(bytes, SAVED_MAGIC, SAVED_MAGIC_BYTES);
    store_uint(bytes + SAVED_MAGIC_BYTES, SAVED_NUMBER_BYTES, false, SAVED_VERSION);
    saved__profile__pack(&saved, bytes + SAVED_HEADER_BYTES);
    store_uint(bytes + size, SAVED_NUMBER_BYTES, false, crc32_z(0, bytes, size));
    output->used += size + SAVED_NUMBER_BYTES;

    free((void *)saved.sources);
    free((void *)saved.histograms);
    free((void *)saved.contexts);
    free(saved.frames);
}
