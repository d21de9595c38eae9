/* What an envelope calls as it reads. */
#include "src/source/envelope.h"

#include "src/source/console/lost_arcs.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { MOST_DAMAGE_NOTICES = 10 };

bool reading_next_dump(struct reading *reading)
{
    return ++reading->dump_count == reading->options->run || reading->options->run == 0;
}

void reading_note_damage(const struct reading *reading, struct error **first, uint32_t line,
                         const char *format, ...)
{
    if (*first)
        return;
    char cause[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    *first = error_create("%s:%" PRIu32 ": %s", reading->input->name, line, cause);
}

struct error *reading_damage(struct reading *reading, struct error *damage)
{
    if (!reading->options->salvage && reading->dump_count > 1 && reading->options->run == 0)
        return error_with_hint(damage,
                               "that is dump %u of the log; pick another with --run=N, or use "
                               "--salvage to report the parts that are intact",
                               reading->dump_count);
    if (!reading->options->salvage)
        return error_with_hint(
            damage,
            "capture the profile again, or use --salvage to report the part that is intact");
    if (++reading->damage_count <= MOST_DAMAGE_NOTICES)
        notice_add(reading->notices, "%s", damage->message);
    error_destroy(damage);
    return NULL;
}

static struct error *check_for_lost_arcs(struct reading *reading, const struct recording *dump)
{
    const struct read_options *options = reading->options;
    if (!reading->envelope->may_lose_arcs || !options->calls || options->force ||
        reading->damage_count > 0)
        return NULL;
    uint32_t function = find_function_with_lost_arcs(dump, options->image, options->calls);
    if (function == NO_INDEX)
        return NULL;
    return reading_damage(
        reading,
        error_create("%s:%" PRIu32 ": the dump up to here has no call to %s, although "
                     "that ran and calls mcount; it was cut off or lost a line, or the image is "
                     "another build",
                     reading->input->name, reading->lines.number,
                     image_name(options->image, function)));
}

static struct error *check_dump(struct reading *reading, struct recording *dump)
{
    struct error *error = read_options_check(reading->options, dump);
    if (error && reading->dump_count > 1 && reading->options->run == 0)
        return error_with_hint(error,
                               "that is dump %u of the log, which may hold several builds' dumps; "
                               "pick one with --run=N, or use --force to report anyway",
                               reading->dump_count);
    return error ? error : check_for_lost_arcs(reading, dump);
}

struct error *reading_add(struct reading *reading, struct recording *dump,
                          struct profile_source source)
{
    source.name = reading->input->name;
    source.envelope = reading->envelope->name;
    source.linked_runtime |=
        reading->envelope->claims_line != NULL; /* only runtimes print markers */
    *ARRAY_PUSH(&dump->sources) = source;
    for (size_t i = 0; reading->options->rate > 0 && i < dump->histograms.count; i++)
        dump->histograms.items[i].rate = reading->options->rate;
    struct error *error = check_dump(reading, dump);
    if (!error)
        error = recording_merge(reading->recording, dump);
    recording_deinit(dump);
    return error;
}

static bool spells_gmon_header(struct line line)
{
    static const char *const spellings[] = {"676d6f6e", "676d 6f6e", "67 6d 6f 6e", "Z21vbg"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (line_after(line, spellings[i]))
            return true;
    return false;
}

bool reading_hands_over(struct reading *reading, struct line line)
{
    for (const struct envelope *const *other = reading->envelopes; *other; other++)
        if (*other != reading->envelope && (*other)->claims_line && (*other)->claims_line(line)) {
            reading->lines.next = reading->lines.current;
            reading->next_envelope = *other;
            return true;
        }
    if (!reading->encoded_header_line && spells_gmon_header(line))
        reading->encoded_header_line = reading->lines.number;
    return false;
}
