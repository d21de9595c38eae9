/* The stack sampler's console log, or its buffer in a RAM dump: which lines count, and what became
   of the others. */
#include "src/source/envelope.h"
#include "src/source/runtime/marked_words.h"
#include "src/source/runtime/stack_samples.h"

#include <ctype.h>
#include <inttypes.h>

enum { FEW_DAMAGED = 4 };

/* Of the wanted runs. */
struct totals {
    uint64_t lines, ticks, lost, damaged;
    double squared_weights;
    uint32_t first_loss, first_damage; /* lines of the log */
};

struct stack_log {
    const struct stream_reading *reading;
    struct lines lines;
    struct marked_words words;
    struct stack_samples *samples;
    bool is_memory, has_wrapped;
    bool has_both_cases; /* some damaged line has */

    unsigned run; /* from 1; 0 before the first sample */
    struct stack_ending previous;
    struct totals totals;

    /* The lines of -pg dumps, with as many empty ones as keep their numbers. */
    ARRAY(char) dump_text;
    uint32_t dump_lines;
    bool is_in_dump;
};

static bool run_is_wanted(const struct stack_log *log)
{
    unsigned wanted = log->reading->options->run;
    return wanted == 0 || wanted == RUN_LAST || wanted == MAX(log->run, 1);
}

/* Lines */

static void keep_if_of_dump(struct stack_log *log, struct line line)
{
    struct line rest = line, word;
    if (memchr(line.start, '@', line.end - line.start))
        log->is_in_dump = line_take_marked_word(&rest, DUMP_MARKER, &word);
    if (!log->is_in_dump || !run_is_wanted(log) || log->dump_text.count > MAX_FILE_BYTES)
        return;
    for (; log->dump_lines + 1 < log->lines.number; log->dump_lines++)
        *ARRAY_PUSH(&log->dump_text) = '\n';
    ARRAY_APPEND(&log->dump_text, line.start, (size_t)(line.end - line.start));
}

static bool next_console_line(void *context, struct line *line)
{
    struct stack_log *log = context;
    if (!lines_next(&log->lines, line))
        return false;
    keep_if_of_dump(log, *line);
    return true;
}

/* In the ring a zero follows each line, but not in the copies that a UART's or RTT's buffer holds.
 */
#define END_IN_MEMORY "\r\n"

static bool next_memory_line(void *context, struct line *line)
{
    struct stream *stream = ((struct stack_log *)context)->reading->stream;
    for (;;) {
        const char *start = (const char *)stream->next;
        const char *end = memmem(start, stream_held(stream), END_IN_MEMORY, sizeof END_IN_MEMORY);
        if (!end) {
            stream->next = stream->end - MIN(stream_held(stream), (size_t)STREAM_HEAD_BYTES);
            if (!stream_fill(stream))
                return false;
            continue;
        }
        stream->next = (const uint8_t *)end + sizeof END_IN_MEMORY;
        *line = (struct line){memrchr(start, '@', end - start), end};
        if (line->start)
            return true;
    }
}

static bool holds_memory(const struct stream *stream)
{
    static const char between_lines[] = END_IN_MEMORY "\0" STACK_MARKER;
    return memmem(stream->next, stream_held(stream), between_lines, sizeof between_lines - 1);
}

/* Runs */

static void begin_run(struct stack_log *log)
{
    if (log->run++ == 0 || log->reading->options->run != RUN_LAST)
        return;
    stack_samples_clear(log->samples);
    log->totals = (struct totals){0};
    log->dump_text.count = log->dump_lines = 0;
}

/* False for a line that does not count. */
static bool follow_sequence(struct stack_log *log, struct stack_ending ending, uint32_t place)
{
    struct stack_ending previous = log->previous;
    uint32_t lost =
        (ending.number + 2 * STACK_LAST_NUMBER - previous.number - 1) % STACK_LAST_NUMBER;
    if (log->run > 0 && log->is_memory) {
        /* Where a ring has not wrapped, what follows a break is left from an earlier run. */
        log->previous = lost == 0 ? ending : previous;
        return log->has_wrapped || lost == 0;
    }
    if (log->run > 0 && ending.number == previous.number && ending.checksum == previous.checksum)
        return false;
    log->previous = ending;
    if (log->run == 0 || ending.number == 0) {
        log->has_wrapped = ending.number != 0;
        begin_run(log);
    } else if (lost > 0 && run_is_wanted(log)) {
        log->totals.first_loss = log->totals.lost ? log->totals.first_loss : place;
        log->totals.lost += lost;
    }
    return run_is_wanted(log);
}

static void note_damage(struct stack_log *log, struct line word, uint32_t place)
{
    if (log->is_memory || word.end - word.start <= STACK_ENDING_DIGITS || !run_is_wanted(log))
        return;
    log->totals.first_damage = log->totals.damaged++ ? log->totals.first_damage : place;
    bool has_upper = false, has_lower = false;
    for (const char *at = word.start; at < word.end; at++) {
        has_upper |= isupper(*at);
        has_lower |= islower(*at);
    }
    log->has_both_cases |= has_upper && has_lower;
}

static struct error *read_word(struct stack_log *log, struct line word)
{
    uint32_t place = MAX(log->lines.number, 1);
    struct stack_ending ending;
    enum stack_line_kind kind;
    while ((kind = stack_samples_examine(log->samples, word, &ending)) == STACK_LINE_DAMAGED) {
        if (!marked_words_extend(&log->words, &word)) {
            note_damage(log, word, place);
            return NULL;
        }
    }
    if (kind == STACK_LINE_IDENTITY)
        return stack_samples_identify(log->samples, place);
    if (!follow_sequence(log, ending, place))
        return NULL;
    if (ending.number == 0) /* a new run may have cleared what was known of it */
        stack_samples_examine(log->samples, word, &ending);
    stack_samples_add(log->samples, word, ending.weight);
    log->totals.lines++;
    log->totals.ticks += ending.weight;
    log->totals.squared_weights += (double)ending.weight * ending.weight;
    return NULL;
}

/* The outcome */

static struct error *check_totals(const struct stack_log *log)
{
    const struct totals *totals = &log->totals;
    const struct read_options *options = log->reading->options;
    const char *name = log->reading->stream->name;
    if (totals->lines == 0 && totals->damaged > 0 && !log->has_both_cases)
        return error_with_hint(
            error_create(
                "%s:%" PRIu32
                ": the stack samples are in one letter case, so something has changed them",
                name, totals->first_damage),
            "use the log as it was captured");
    if (totals->damaged > 0 &&
        (totals->lines == 0 || (totals->damaged >= FEW_DAMAGED &&
                                3 * totals->damaged > totals->lines && !options->salvage)))
        return error_with_hint(
            error_create("%s:%" PRIu32 ": this stack sample is damaged, as are %" PRIu64
                         " of the %" PRIu64 " in all",
                         name, totals->first_damage, totals->damaged,
                         totals->damaged + totals->lines),
            "check the baud rate, and keep other output out of the sampler's lines; --salvage "
            "reports the intact ones, among which deep stacks will be too few");
    if (options->run != RUN_LAST && options->run > MAX(log->run, 1))
        return error_create("%s: there is no run %u: the file holds %u", name, options->run,
                            log->run);
    if (totals->lines == 0)
        return error_with_hint(
            error_create("%s: the stack sampler was set up, but took no sample", name),
            "call nios_gprof_stacks_start, and nios_gprof_stacks_tick from a timer");
    return NULL;
}

static void add_notices(const struct stack_log *log)
{
    const struct totals *totals = &log->totals;
    struct notices *notices = log->reading->notices;
    const char *name = log->reading->stream->name;
    if (log->run > 1 && log->reading->options->run == 0)
        notice_add(notices, "%s: %u runs were summed; --run=N or --run=last picks one", name,
                   log->run);
    if (totals->lost > 0)
        notice_add(notices,
                   "%s:%" PRIu32 ": from here on, at least %" PRIu64 " of %" PRIu64
                   " stack samples were damaged or lost, and their time is left out",
                   name, totals->first_loss, totals->lost, totals->lost + totals->lines);
    if (totals->ticks > totals->lines)
        notice_add(notices,
                   "%s: the firmware dropped %" PRIu64 " of %" PRIu64 " samples at random, and "
                   "others stand for them, so the shares are as precise as from %.0f; send more "
                   "often, or give it a larger buffer or a lower rate",
                   name, totals->ticks - totals->lines, totals->ticks,
                   (double)totals->ticks * (double)totals->ticks / totals->squared_weights);
}

/* The dumps give the calls. Their histograms would count the time again. */
static struct error *add_calls(const struct stack_log *log)
{
    const struct stream_reading *reading = log->reading;
    struct input input = {.name = reading->stream->name,
                          .bytes = (const uint8_t *)log->dump_text.items,
                          .size = log->dump_text.count};
    struct read_options options = *reading->options;
    struct recording calls = {0};
    options.run = 0;
    struct error *error = recording_read_among(
        &calls, &input, (const struct envelope *[]){&runtime_calls_envelope, NULL}, &options,
        reading->notices);
    if (!error)
        return recording_merge(reading->recording, &calls);
    notice_add(reading->notices, "%s; so no calls are counted", error->message);
    error_destroy(error);
    return NULL;
}

static struct error *read_words(struct stack_log *log)
{
    struct error *error = NULL;
    bool may_start_again = log->reading->options->run == RUN_LAST;
    for (struct line word; !error &&
                           (may_start_again || !stack_samples_are_refused(log->samples)) &&
                           marked_words_next(&log->words, &word);)
        error = read_word(log, word);
    if (!error)
        error = stack_samples_finish(log->samples);
    if (!error)
        error = check_totals(log);
    if (error)
        return error;
    add_notices(log);
    return log->dump_text.count > 0 ? add_calls(log) : NULL;
}

static struct error *read_log(const struct stream_reading *reading)
{
    const struct image *image = reading->options->image;
    if (!image->isa || !image->isa->registers)
        return error_create("%s: the stack samples are not from the processor of %s",
                            reading->stream->name, image->path);
    struct stack_log log = {reading, .is_memory = holds_memory(reading->stream)};
    lines_init_stream(&log.lines, reading->stream);
    log.words = (struct marked_words){
        STACK_MARKER, log.is_memory ? next_memory_line : next_console_line, .context = &log};
    log.samples = stack_samples_create(reading);
    struct error *error = read_words(&log);
    stack_samples_destroy(log.samples);
    marked_words_deinit(&log.words);
    lines_deinit(&log.lines);
    free(log.dump_text.items);
    return error;
}

static bool holds_line(const struct stream *stream, bool even_damaged)
{
    struct stack_fields fields = {0};
    struct stack_ending ending;
    struct lines lines;
    bool found = false;
    if (!memchr(stream->next, '@', stream_held(stream)))
        return false;
    lines_init_held(&lines, stream);
    for (struct line line, word; !found && lines_next(&lines, &line);)
        while (!found && line_take_marked_word(&line, STACK_MARKER, &word))
            found = even_damaged ? word.end - word.start > STACK_ENDING_DIGITS
                                 : stack_line_parse(&fields, &ending, word);
    lines_deinit(&lines);
    stack_fields_deinit(&fields);
    return found;
}

static bool claims(const struct stream *stream, const struct read_options *options)
{
    (void)options;
    return holds_line(stream, false);
}

static bool claims_at_last(const struct stream *stream, const struct read_options *options)
{
    (void)options;
    return holds_line(stream, true);
}

const struct stream_source stack_log_source = {
    .name = "stack samples of the nios-gprof runtime",
    .has_runs = true,
    .claims = claims,
    .claims_at_last = claims_at_last,
    .read = read_log,
};
