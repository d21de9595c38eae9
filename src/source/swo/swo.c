/* What a Cortex-M sends on its SWO pin: samples of the PC, under the exception that was active. */
#include "nios-gprof/base/text.h"
#include "src/source/stream_source.h"
#include "src/source/swo/framing.h"
#include "src/source/swo/tpiu.h"

#include "nios-gprof/program/vectors.h"

#include <inttypes.h>

enum { EXCEPTION_NUMBERS = 512, FEWEST_SAMPLES = 4, ENOUGH_SAMPLES = 32 };
/* Frames are checked a piece at a time, and realigned on what follows one that fails. */
enum { TRIAL_BYTES = 16 << 10, PIECE_BYTES = 256, ALIGNMENT_BYTES = 1024, LONGEST_PAUSE = 1024 };

struct capture {
    const struct stream_reading *reading;
    struct itm_decoder itm;
    struct tpiu tpiu;
    uint64_t dropped_bytes, unsure_samples;
    unsigned pause, pieces_paused; /* in realigning, after it has proved needless */

    struct vector_table vectors;
    uint32_t parents[EXCEPTION_NUMBERS]; /* of samples, by exception; 0 until it is needed */
    uint32_t *exceptions;                /* per function: one that it handles, or 0 */
    uint32_t active;
    bool has_exceptions, is_unsure;
};

/* The part of the head that holds the first samples. Text has none of these bytes, in frames or
 * not. */
static size_t trial_start(const struct stream *stream)
{
    size_t held = stream_held(stream), start = held;
    for (int header = 0x14; header <= 0x17; header++) {
        const uint8_t *found = memchr(stream->next, header, start);
        start = found ? (size_t)(found - stream->next) : start;
    }
    return start == held ? held : start / TRIAL_BYTES * TRIAL_BYTES;
}

static struct framing framing_of(const struct stream *stream, const struct read_options *options)
{
    size_t start = trial_start(stream);
    return framing_find(stream->next + start, MIN(stream_held(stream) - start, 2 * TRIAL_BYTES),
                        options);
}

static bool is_well_formed(const struct itm_tally *tally)
{
    return tally->samples + tally->asleep >= FEWEST_SAMPLES + 2 * tally->damaged;
}

static bool claims(const struct stream *stream, const struct read_options *options)
{
    if (options->input != INPUT_AUTO)
        return false;
    struct itm_tally tally = framing_of(stream, options).tally;
    return is_well_formed(&tally) && 2 * tally.in_code > tally.samples &&
           (tally.samples + tally.asleep >= ENOUGH_SAMPLES || stream->ended);
}

/* So that the capture of another image is refused for what it is. */
static bool claims_at_last(const struct stream *stream, const struct read_options *options)
{
    struct itm_tally tally = framing_of(stream, options).tally;
    return options->input == INPUT_AUTO && is_well_formed(&tally) &&
           tally.samples + tally.asleep >= ENOUGH_SAMPLES;
}

static uint32_t root_of(struct capture *capture, uint32_t exception)
{
    const struct read_options *options = capture->reading->options;
    char *name = exception ? vector_name(options->image, &capture->vectors, exception) : NULL;
    uint32_t root = stack_table_root(&capture->reading->recording->stacks,
                                     (struct recorded_context){
                                         .kind = exception ? CONTEXT_INTERRUPT : CONTEXT_MAIN,
                                         .name = name,
                                         .entry = NO_ADDRESS,
                                         .rate = options->rate,
                                     });
    free(name);
    return root;
}

static uint32_t *exceptions_by_function(const struct image *image,
                                        const struct vector_table *vectors)
{
    uint32_t *exceptions = NEW_ZEROED(uint32_t, image->function_count);
    uint64_t entry;
    for (uint32_t number = MIN(vectors->count, EXCEPTION_NUMBERS); number-- > VECTOR_RESET + 1;)
        if (vector_handler(image, vectors, number, &entry))
            exceptions[image_function_at(image, entry)] = number;
    exceptions[image->unknown] = 0;
    return exceptions;
}

static void add_sample(struct capture *capture, uint32_t pc)
{
    const struct read_options *options = capture->reading->options;
    struct stack_table *stacks = &capture->reading->recording->stacks;
    uint32_t exception = capture->active;
    /* What was lost may have begun or ended a handler, so that only the PC still speaks. It is also
       the better guide where a chip lets an exception packet overtake a sample. */
    if (capture->is_unsure || (capture->has_exceptions && exception == 0))
        exception =
            capture->exceptions[image_function_at(options->image, pc - options->load_offset)];
    capture->unsure_samples += capture->is_unsure;
    uint32_t *parent = &capture->parents[exception];
    if (*parent == 0)
        *parent = stack_table_child(stacks, root_of(capture, exception), ADDRESS_INCOMPLETE);
    uint32_t frame = stack_table_child(stacks, *parent, pc);
    stacks->frames.items[frame].samples++;
}

static void add_events(struct capture *capture)
{
    struct stack_table *stacks = &capture->reading->recording->stacks;
    for (size_t i = 0; i < capture->itm.events.count; i++) {
        struct itm_event event = capture->itm.events.items[i];
        if (event.kind == ITM_SAMPLE) {
            add_sample(capture, event.value);
        } else if (event.kind == ITM_ASLEEP) {
            stack_table_add_pc(stacks, root_of(capture, 0), ADDRESS_ASLEEP, 1);
        } else if (event.kind == ITM_LOSS) {
            capture->is_unsure = capture->has_exceptions;
        } else {
            /* After an exit comes a resume or an entry, unless it is lost. */
            capture->active = event.value;
            capture->has_exceptions = true;
            capture->is_unsure = event.kind == ITM_EXIT;
        }
    }
    capture->itm.events.count = 0;
}

static uint64_t doubts(const struct itm_tally *tally)
{
    return tally->damaged + tally->samples - tally->in_code;
}

/* If bytes were lost within the `size` that were just decoded, skips to a frame after them. */
static bool realign(struct capture *capture, size_t size)
{
    struct stream *stream = capture->reading->stream;
    if (capture->pieces_paused++ < capture->pause)
        return false;
    while (stream_held(stream) < size + ALIGNMENT_BYTES && stream_fill(stream))
        continue;
    struct framing framing =
        framing_align(stream->next + size, MIN(stream_held(stream) - size, ALIGNMENT_BYTES),
                      capture->tpiu.wanted, capture->reading->options);
    capture->pieces_paused = 0;
    capture->pause = framing.offset ? 0 : MIN(2 * capture->pause + 1, LONGEST_PAUSE);
    if (framing.offset == 0)
        return false;
    stream->next += size + framing.offset;
    capture->dropped_bytes += size + framing.offset;
    capture->tpiu.current = capture->tpiu.wanted;
    capture->tpiu.bytes.count = capture->itm.events.count = 0;
    capture->is_unsure = capture->has_exceptions;
    return true;
}

/* False if the stream holds no whole frame. */
static bool read_frames(struct capture *capture)
{
    struct stream *stream = capture->reading->stream;
    struct tpiu *tpiu = &capture->tpiu;
    struct itm_tally before = capture->itm.tally;
    size_t held = stream_held(stream),
           size = tpiu_decode(tpiu, stream->next, MIN(held, PIECE_BYTES));
    if (size == 0 && held >= PIECE_BYTES) /* half a frame, then only filler */
        size = PIECE_BYTES;
    size_t taken = itm_decode(&capture->itm, tpiu->bytes.items, tpiu->bytes.count);
    if (taken > 0)
        memmove(tpiu->bytes.items, tpiu->bytes.items + taken, tpiu->bytes.count -= taken);
    bool is_silent = itm_score(&capture->itm.tally) == itm_score(&before) && size == PIECE_BYTES;
    if (doubts(&capture->itm.tally) == doubts(&before) && !is_silent)
        capture->pause = 0;
    else if (realign(capture, size))
        return capture->itm.tally = before, true;
    stream->next += size;
    return size > 0;
}

static bool read_packets(struct capture *capture)
{
    struct stream *stream = capture->reading->stream;
    size_t taken = itm_decode(&capture->itm, stream->next, MIN(stream_held(stream), TRIAL_BYTES));
    stream->next += taken;
    return taken > 0;
}

static struct error *judge(const struct capture *capture)
{
    const struct stream_reading *reading = capture->reading;
    const struct itm_tally *tally = &capture->itm.tally;
    const char *name = reading->stream->name;
    if (!reading->options->force && tally->samples + tally->asleep < tally->damaged / 2)
        return error_with_hint(
            error_create("%s: %" PRIu64 " bytes are no ITM packets", name, tally->damaged),
            "check the baud rate of SWO, and the clock that it is derived from");
    if (tally->samples + tally->asleep == 0)
        return error_with_hint(error_create("%s: the SWO capture holds no PC samples", name),
                               "set PCSAMPLENA and CYCCNTENA in DWT_CTRL, and TXENA in ITM_TCR");
    if (!reading->options->force && 10 * tally->in_code < tally->samples)
        return error_with_hint(
            error_create("%s: only %" PRIu64 " of %" PRIu64 " PC samples lie in a function of %s",
                         name, tally->in_code, tally->samples, reading->options->image->path),
            "give the executable that ran, or --load-offset, or --force");
    if (tally->overflows > 0)
        notice_add(reading->notices,
                   "%s: the target reported %" PRIu64
                   " overflow%s, so samples were lost; sample less "
                   "often, or raise the baud rate",
                   name, tally->overflows, plural(tally->overflows));
    uint64_t damaged = tally->damaged + capture->dropped_bytes;
    if (damaged >= TPIU_FRAME_BYTES / 2) /* a capture may begin within a packet */
        notice_add(reading->notices, "%s: passed over %" PRIu64 " damaged bytes", name, damaged);
    if (capture->unsure_samples > 0)
        notice_add(reading->notices,
                   "%s: %" PRIu64
                   " samples followed a loss, and count for an interrupt only if they "
                   "lie in its handler",
                   name, capture->unsure_samples);
    return NULL;
}

static struct error *read_capture(const struct stream_reading *reading)
{
    struct stream *stream = reading->stream;
    const struct read_options *options = reading->options;
    struct framing framing = framing_of(stream, options);
    while (framing.tally.in_code + framing.tally.asleep < ENOUGH_SAMPLES &&
           stream_held(stream) < STREAM_HEAD_BYTES && stream_fill(stream))
        framing = framing_of(stream, options);
    if (framing.has_frames) { /* they may lose their alignment within what was tried */
        struct framing first = framing_align(
            stream->next, MIN(stream_held(stream), ALIGNMENT_BYTES), framing.stream, options);
        stream->next += first.tally.in_code > 0 ? first.offset : framing.offset;
    }

    struct capture capture = {
        .reading = reading,
        .itm = {.options = options},
        .tpiu = {.wanted = framing.stream, .current = framing.stream},
        .vectors = vector_table_find(options->image),
    };
    capture.exceptions = exceptions_by_function(options->image, &capture.vectors);
    while ((framing.has_frames ? read_frames(&capture) : read_packets(&capture)) ||
           stream_fill(stream))
        add_events(&capture);
    free(capture.exceptions);
    free(capture.itm.events.items);
    free(capture.tpiu.bytes.items);
    return judge(&capture);
}

const struct stream_source swo_source = {
    .name = "SWO",
    .fallback_for = INPUT_SWO,
    .claims = claims,
    .claims_at_last = claims_at_last,
    .read = read_capture,
};
