/* Finds the envelopes of a file, and says what came of reading them. */
#include "src/source/envelope.h"

#include "nios-gprof/base/bytes.h"
#include "nios-gprof/base/text.h"
#include "src/source/gmon/producers.h"

#include <inttypes.h>

/* Tests of the whole file come first, in this order; then the first line that any claims; then
   the last resorts. */
const struct envelope *const all_envelopes[] = {
    &gmon_file_envelope,
    &espressif_partition_envelope,
    &raw_memory_envelope,
    &nios_console_envelope,
    &runtime_dump_envelope,
    &nuclei_console_envelope,
    &espressif_log_envelope,
    &zephyr_perf_envelope,
    &memory_records_envelope,
    &encoded_file_envelope,
    &unusual_bsd_file_envelope,
    &buried_stream_envelope,
    NULL,
};

static void find_first_envelope(struct reading *reading)
{
    for (const struct envelope *const *envelope = reading->envelopes; *envelope; envelope++)
        if ((*envelope)->claims_file && (*envelope)->claims_file(reading)) {
            reading->next_envelope = *envelope;
            return;
        }
    struct line line;
    while (lines_next(&reading->lines, &line) && !reading_hands_over(reading, line))
        continue;
}

static bool starts_with(const struct input *input, const char *magic)
{
    return input->size >= strlen(magic) && memcmp(input->bytes, magic, strlen(magic)) == 0;
}

/* Says what the file is instead. */
static struct error *not_a_profile(struct reading *reading)
{
    const struct input *input = reading->input;
    if (input->size == 0)
        return error_with_hint(error_create("%s: the file is empty", input->name),
                               "most runtimes write the profile only when the program exits");
    if (starts_with(input, "\177ELF") || starts_with(input, "MZ"))
        return error_with_hint(
            error_create("%s: this is an executable, not a profile", input->name),
            "name the executable first and the profile after it");
    static const struct {
        const char *magic, *name;
    } packers[] = {{"\xfd"
                    "7zXZ",
                    "xz"},
                   {"\x28\xb5\x2f\xfd", "zstd"},
                   {"BZh", "bzip2"},
                   {"PK\3\4", "zip"},
                   {"\x1f\x8b\x08", "gzip twice"}};
    for (size_t i = 0; i < COUNT_OF(packers); i++)
        if (starts_with(input, packers[i].magic))
            return error_with_hint(
                error_create("%s: it is packed with %s", input->name, packers[i].name),
                "unpack it first, or into a pipe, and name - as the profile");
    if (starts_with(input, "gmon") && input->size < 8)
        return error_create("%s: at byte 0: the header is cut short", input->name);
    if (starts_with(input, "gmon") && memchr(input->bytes + 4, 0, 4))
        return error_create("%s: at byte 4: version %" PRIu64 " of the GNU layout is not supported",
                            input->name, load_uint(input->bytes + 4, 4, !input->bytes[4]));
    reading->lines.next = (struct line_position){0};
    for (struct line line; lines_next(&reading->lines, &line);) {
        const char *complaint = producer_complaint(line);
        if (complaint)
            return error_with_hint(error_create("%s:%" PRIu32 ": the log has no profile dump: %s",
                                                input->name, reading->lines.number, complaint),
                                   "mend that in the firmware, and capture the log again");
    }
    return error_with_hint(
        error_create("%s: no profile found: it is not a gmon file, a log with a dump or a memory "
                     "dump%s",
                     input->name,
                     reading->options->image ? ", nor samples or a trace of this image" : ""),
        "%s; nios-gprof-formats(5) lists what can be read",
        reading->options->image
            ? "capture from before the dump starts, or say what it is with --input"
            : "samples and traces need their image, named before them");
}

static void tell_what_was_used(const struct reading *reading)
{
    const char *name = reading->input->name;
    size_t used = reading->recording->sources.count;
    if (reading->options->run == 0 && used > 0 && used < reading->dump_count)
        notice_add(reading->notices, "%s: %zu of its %u dumps %s used, and the rest passed over",
                   name, used, reading->dump_count, used == 1 ? "was" : "were");
    if (reading->options->run == 0 && used > 1)
        notice_add(reading->notices, "%s: %zu dumps were summed; --run=N or --run=last picks one",
                   name, used);
    if (reading->encoded_header_line && reading->envelope->claims_line)
        notice_add(reading->notices,
                   "%s:%" PRIu32 ": the gmon file that is printed here was passed over for the "
                   "runtime's own dump; to read it, save it apart",
                   name, reading->encoded_header_line);
}

static struct error *check_outcome(struct reading *reading)
{
    const char *name = reading->input->name;
    struct recording *recording = reading->recording;
    if (reading->dump_count == 0)
        return not_a_profile(reading);
    if (reading->options->run > reading->dump_count)
        return error_create("%s: there is no run %u: the file holds %u dump%s", name,
                            reading->options->run, reading->dump_count,
                            plural(reading->dump_count));
    tell_what_was_used(reading);
    if (reading->damage_count == 0)
        return NULL;
    bool has_times = recording->histograms.count + recording->stacks.frames.count > 0;
    if (!has_times && recording->arcs.count + recording->blocks.count == 0)
        return error_with_hint(error_create("%s: no part of the profile is provably intact", name),
                               "capture the profile again");
    recording->calls_incomplete = true;
    notice_add(reading->notices, "%s: only the intact parts were salvaged, so %s", name,
               !has_times ? "there are no times, and calls may be missing"
                          : "times and calls are lower bounds");
    return NULL;
}

static struct error *read_input(struct reading *reading)
{
    const struct envelope *const *envelopes = reading->envelopes;
    struct error *error = NULL;
    lines_init(&reading->lines, reading->input);
    find_first_envelope(reading);
    while (!error && reading->next_envelope) {
        reading->envelope = reading->next_envelope;
        reading->next_envelope = NULL;
        error = reading->envelope->read(reading);
    }
    for (size_t i = 0;
         envelopes[i] && !error && reading->dump_count == 0 && !reading->lines.too_long; i++)
        if (!envelopes[i]->claims_file && !envelopes[i]->claims_line) {
            reading->envelope = envelopes[i];
            reading->lines.next = (struct line_position){0};
            error = envelopes[i]->read(reading);
        }
    if (reading->lines.too_long) {
        error_destroy(error);
        return error_create("%s:%" PRIu32 ": the line is longer than the limit of %" PRIu64 " MiB",
                            reading->input->name, reading->lines.number, MAX_LINE_BYTES / MEBIBYTE);
    }
    return error ? error : check_outcome(reading);
}

static struct error *read_and_count(struct recording *recording, const struct input *input,
                                    const struct envelope *const *envelopes,
                                    const struct read_options *options, struct notices *notices,
                                    unsigned *dump_count)
{
    struct reading reading = {input, options, notices, .envelopes = envelopes,
                              .recording = recording};
    struct error *error = read_input(&reading);
    lines_deinit(&reading.lines);
    if (error)
        recording_deinit(recording);
    *dump_count = reading.dump_count;
    return error;
}

struct error *recording_read_among(struct recording *recording, const struct input *input,
                                   const struct envelope *const *envelopes,
                                   const struct read_options *options, struct notices *notices)
{
    struct read_options numbered = *options;
    unsigned dump_count;
    if (options->run == RUN_LAST) { /* no dump has that number, so this pass only counts */
        struct notices unused = {0};
        error_destroy(read_and_count(recording, input, envelopes, options, &unused, &dump_count));
        notices_deinit(&unused);
        numbered.run = dump_count;
    }
    return read_and_count(recording, input, envelopes, &numbered, notices, &dump_count);
}
