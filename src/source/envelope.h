/* An envelope is a way in which a profile reaches the host: a file, a console log, a RAM dump. */
#ifndef NIOS_GPROF_SOURCE_ENVELOPE_H
#define NIOS_GPROF_SOURCE_ENVELOPE_H

#include "nios-gprof/source/source.h"
#include "src/source/console/lines.h"
#include "src/source/limits.h"

/* One file being read. It may hold several dumps, which the user calls runs. */
struct reading {
    const struct input *input;
    const struct read_options *options;
    struct notices *notices;
    struct lines lines;
    /* The rest is kept by the functions below. */
    const struct envelope *const *envelopes; /* that are looked for, until NULL */
    const struct envelope *envelope, *next_envelope;
    struct recording *recording;
    unsigned dump_count, damage_count;
    uint32_t encoded_header_line; /* of a gmon file in hex or base64 among other dumps, or 0 */
};

/* To support an envelope, fill one of these and list it in envelope.c. For each dump, `read`
   calls reading_next_dump and, if that says yes, either decodes a gmon file and hands it on
   (payload.h) or fills a profile and calls reading_add. Whatever is lost, doubled or garbled in
   such a dump goes to reading_damage. */
struct envelope {
    const char *name;
    /* Either or neither of these: a test of the whole file, or of one line of a log. The first
       line that some envelope claims is also the first that its `read` gets from `lines`. With
       neither, `read` is a last resort, which counts no dump if it finds none. */
    bool (*claims_file)(const struct reading *reading);
    bool (*claims_line)(struct line line);
    struct error *(*read)(struct reading *reading);
    bool may_lose_arcs; /* with nothing in the text to show it */
};

/* Counts a dump, and says whether it is wanted. Pass over one that is not, even if damaged. */
bool reading_next_dump(struct reading *reading);

/* Offers the other envelopes a line of a log that is none of this one's. If one claims it, `read`
   must finish as at the end of the file, and that envelope goes on from the line. */
bool reading_hands_over(struct reading *reading, struct line line);

/* Sets `*first` to an error that names the line, unless it holds one already. */
PRINTF_LIKE(4)
void reading_note_damage(const struct reading *reading, struct error **first, uint32_t line,
                         const char *format, ...);

/* Takes an error that says "FILE:PLACE: cause" and returns it with the way out. With --salvage it
   becomes a notice and NULL is returned: go on with what is provably intact. */
MUST_CHECK struct error *reading_damage(struct reading *reading, struct error *damage);

/* Checks a dump against the image, adds it, and empties it, also on failure. Its arrays may be in
 * any order. Of `source`, the name and envelope are filled in here, and --rate is applied. */
MUST_CHECK struct error *reading_add(struct reading *reading, struct recording *dump,
                                     struct profile_source source);

static inline const struct target *reading_target(const struct reading *reading)
{
    return reading->options->image ? &reading->options->image->target : NULL;
}

/* recording_read for bytes in memory and these envelopes alone, which end with NULL. */
MUST_CHECK struct error *recording_read_among(struct recording *recording,
                                              const struct input *input,
                                              const struct envelope *const *envelopes,
                                              const struct read_options *options,
                                              struct notices *notices);

extern const struct envelope *const all_envelopes[];
extern const struct envelope gmon_file_envelope, unusual_bsd_file_envelope;
extern const struct envelope espressif_partition_envelope, espressif_log_envelope;
extern const struct envelope raw_memory_envelope, memory_records_envelope;
extern const struct envelope nuclei_console_envelope;
extern const struct envelope encoded_file_envelope, buried_stream_envelope;
extern const struct envelope nios_console_envelope, zephyr_perf_envelope;
extern const struct envelope runtime_dump_envelope, runtime_calls_envelope;

#endif
