/* The envelope of our -pg runtime: which of a log's dumps count. Version 1 must stay readable for
   ever. */
#include "src/source/runtime/dump_records.h"

#include <inttypes.h>

enum { LARGE_OUTSIDE_PERCENT = 5 };

struct dump_log {
    struct reading *reading;
    bool calls_only;
    uint32_t previous_dump, previous_checksum; /* 0 if unknown; of its last line */
    struct build_identity identity, checked;
    bool is_proved; /* the one that was checked */
    struct dump_losses losses;
    struct error *cut; /* the damage of the first dump that was passed over as cut */
    unsigned cut_count;
};

/* A long log repeats one build, whose code is then hashed only once. */
static struct error *check_identity(struct dump_log *log, uint32_t place, bool has_other_dumps)
{
    struct reading *reading = log->reading;
    struct build_identity identity = log->identity, earlier = log->checked;
    size_t size = identity.pieces.count * sizeof *identity.pieces.items;
    if (!reading->options->image ||
        (earlier.anchor_name && identity.anchor == earlier.anchor &&
         identity.pieces.count == earlier.pieces.count &&
         (size == 0 || memcmp(identity.pieces.items, earlier.pieces.items, size) == 0)))
        return NULL;
    log->checked = identity;
    log->identity = earlier;
    return build_identity_check(&identity, reading->options, reading->input->name, place,
                                has_other_dumps, reading->notices, &log->is_proved);
}

static struct error *add_dump(struct dump_log *log, const struct dump *dump,
                              struct recording *recording)
{
    struct error *error = check_identity(log, dump->lines.items[0].place,
                                         log->reading->dump_count > 1 || dump->next_dump);
    if (error)
        return error;
    for (; log->calls_only && recording->histograms.count > 0; recording->histograms.count--)
        free(recording->histograms.items[recording->histograms.count - 1].bins.items);
    if (recording->histograms.count == 0)
        recording->unit[0] = '\0';
    return reading_add(log->reading, recording,
                       (struct profile_source){.layout = "numbered lines",
                                               .producer = "nios-gprof runtime",
                                               .version = DUMP_VERSION,
                                               .pointer_bytes = 4,
                                               .histogram_records = recording->histograms.count,
                                               .arc_records = recording->arcs.count,
                                               .is_proved = log->is_proved});
}

/* Each dump holds only what is new, so a sum needs all of them, each once. */
static struct error *check_sequence(const struct dump_log *log, const struct dump *dump,
                                    bool *repeated)
{
    const struct reading *reading = log->reading;
    const char *name = reading->input->name;
    uint32_t number = dump->lines.items[0].dump, place = dump->lines.items[0].place;
    if (reading->options->run || number == 1)
        return NULL;
    if (reading->dump_count == 1)
        notice_add(reading->notices,
                   "%s starts at the firmware's dump %" PRIu32 ", so the report leaves out the "
                   "run before that",
                   name, number);
    if (log->previous_dump == 0 || number == log->previous_dump + 1)
        return NULL;
    *repeated = number == log->previous_dump &&
                dump->lines.items[dump->lines.count - 1].checksum == log->previous_checksum;
    if (*repeated)
        return error_create("%s:%" PRIu32 ": the dump that starts here is doubled", name, place);
    return error_create("%s:%" PRIu32 ": a whole dump was lost before this line: the firmware's "
                        "dump %" PRIu32 " follows its dump %" PRIu32,
                        name, place, number, log->previous_dump);
}

static struct error *take_damage(struct dump *dump)
{
    struct error *damage = dump->damage;
    dump->damage = NULL;
    return damage;
}

static struct error *read_dump(struct dump_log *log, struct dump *dump)
{
    bool has_header = dump->lines.count > 0 && dump->lines.items[0].number == 0, repeated = false;
    struct error *damage = dump->damage ? take_damage(dump) : check_sequence(log, dump, &repeated);
    struct recording recording = {.calls_incomplete = damage != NULL};
    struct error *error = NULL;
    if (has_header && !repeated)
        error =
            dump_decode(dump, log->reading->input->name, &recording, &log->identity, &log->losses);
    if (damage)
        error = error_first(error, reading_damage(log->reading, damage));
    if (!error && has_header && !repeated)
        error = add_dump(log, dump, &recording);
    recording_deinit(&recording);
    return error;
}

/* The capture of a running board begins and ends anywhere, and so does a boot. --run=N numbers such
   dumps too, but the last of a log is its last whole one. */
static bool is_merely_cut(const struct dump_log *log, const struct dump *dump)
{
    const struct reading *reading = log->reading;
    unsigned run = reading->options->run;
    if (reading->options->salvage)
        return false;
    if (dump->lacks_only_end && dump->next_dump == 0)
        return run != reading->dump_count + 1;
    return run == 0 && ((dump->lacks_only_end && dump->next_dump == 1) ||
                        (dump->lacks_only_start && reading->dump_count + log->cut_count == 0));
}

static void add_notices(const struct dump_log *log)
{
    const struct dump_losses *losses = &log->losses;
    struct notices *notices = log->reading->notices;
    const char *name = log->reading->input->name;
    if (log->cut_count > 0 && log->reading->options->run == 0)
        notice_add(notices,
                   "%s: only the whole dumps were used; passed over %u that the start or the end "
                   "of the capture, or a reset, had cut",
                   name, log->cut_count);
    if (losses->calls > 0)
        notice_add(notices,
                   "%s: the arc table was full, so %" PRIu64 " calls along new arcs were lost; the "
                   "arcs shown are exact; give the runtime a larger buffer",
                   name, losses->calls);
    if (losses->arc_saturated)
        notice_add(notices, "%s: an arc's counter saturated at %" PRIu32 " calls; dump more often",
                   name, UINT32_MAX);
    if (log->calls_only)
        return;
    if (losses->saturated_samples > 0)
        notice_add(notices,
                   "%s: %" PRIu64 " samples fell in saturated bins, so the hottest places are "
                   "lower bounds; dump more often, or give the runtime a larger buffer",
                   name, losses->saturated_samples);
    double outside = 100 * (double)losses->outside_samples / (double)MAX(losses->samples, 1);
    if (outside >= LARGE_OUTSIDE_PERCENT)
        notice_add(notices,
                   "%s: %.0f%% of the samples fell in none of the runtime's ranges, and are listed "
                   "as <unknown>; add the missing code to the ranges, and call nios_gprof_tick in "
                   "the timer's own handler",
                   name, outside);
}

static struct error *read_log(struct reading *reading, bool calls_only)
{
    struct dump_log log = {reading, .calls_only = calls_only};
    struct dump_reader *reader = dump_reader_create(reading);
    struct error *error = NULL;
    for (struct dump *dump; !error && (dump = dump_reader_next(reader));) {
        if (dump->too_large) {
            error = error_create(
                "%s:%" PRIu32 ": the dump is larger than the limit of %" PRIu64 " MiB",
                reading->input->name, reading->lines.number, MAX_DECODED_BYTES / MEBIBYTE);
        } else if (is_merely_cut(&log, dump)) {
            log.cut = error_first(log.cut, take_damage(dump));
            log.cut_count++;
        } else if (reading_next_dump(reading)) {
            error = read_dump(&log, dump);
        }
        size_t count = dump->lines.count;
        log.previous_dump = count ? dump->lines.items[0].dump : 0;
        log.previous_checksum = count ? dump->lines.items[count - 1].checksum : 0;
    }
    if (!error && log.cut && reading->dump_count == 0) {
        error = reading_damage(reading, log.cut);
    } else {
        error_destroy(log.cut);
        add_notices(&log);
    }
    dump_reader_destroy(reader);
    free(log.identity.pieces.items);
    free(log.checked.pieces.items);
    return error;
}

static struct error *read_everything(struct reading *reading)
{
    return read_log(reading, false);
}

static struct error *read_calls(struct reading *reading)
{
    return read_log(reading, true);
}

const struct envelope runtime_dump_envelope = {
    "nios-gprof runtime's dump", .claims_line = dump_line_is_ours, .read = read_everything};

const struct envelope runtime_calls_envelope = {
    "nios-gprof runtime's dump", .claims_line = dump_line_is_ours, .read = read_calls};
