/* Files to profiles, and back. A file's envelope (console log, hex, memory dump), layout and
   producer are all told from its content. */
#ifndef NIOS_GPROF_SOURCE_H
#define NIOS_GPROF_SOURCE_H

#include "nios-gprof/base/output.h"
#include "nios-gprof/program/calls.h"
#include "nios-gprof/recording/recording.h"

#include <limits.h>

enum gmon_layout { LAYOUT_AUTO, LAYOUT_TAGGED, LAYOUT_BSD43, LAYOUT_BSD44 };

enum input_kind { INPUT_AUTO, INPUT_SAMPLES, INPUT_TRACE, INPUT_SWO };

/* Who follows a long or live source. `update` gets what was recorded so far a few times a second,
   with the part that is done (or -1), and returns false to end the source there. */
struct source_observer {
    bool (*update)(void *context, const struct recording *recording, double fraction, bool is_live);
    void *context;
};

/* Gets each dump by itself, before it is added to others, and may move it or refuse it. */
struct dump_checker {
    struct error *(*check)(void *context, struct recording *dump);
    void *context;
};

#define RUN_LAST UINT_MAX

struct read_options {
    const struct image *image;       /* NULL for -i without one */
    struct call_index *calls;        /* the image's */
    struct source_observer observer; /* `update` may be NULL */
    struct dump_checker checker;     /* `check` may be NULL */
    enum input_kind input;           /* --input */
    uint64_t load_offset;    /* --load-offset, for sources that look at the code as they read */
    enum gmon_layout layout; /* -O */
    double rate;             /* --rate, or 0 */
    unsigned run;            /* --run, from 1, or RUN_LAST; 0 sums them all */
    bool salvage;
    bool force; /* accept a profile whose own header says that it is another image's */
};

static inline struct error *read_options_check(const struct read_options *options,
                                               struct recording *dump)
{
    return options->checker.check ? options->checker.check(options->checker.context, dump) : NULL;
}

/* For an input that is one run by its nature. */
static inline struct error *read_options_check_one_run(const struct read_options *options,
                                                       const char *name)
{
    return options->run > 1 && options->run != RUN_LAST
               ? error_create("%s: there is no run %u: the file holds 1", name, options->run)
               : NULL;
}

/* Reads one file, or standard input for "-", into an empty profile, which it leaves unfinished.
   The profile borrows `path`. The producer's quirks are undone, so that addresses are the image's
   unless it was loaded elsewhere. */
MUST_CHECK struct error *recording_read(struct recording *recording, const char *path,
                                        const struct read_options *options,
                                        struct notices *notices);

/* Writes a finished profile as a gmon file that loses nothing. LAYOUT_AUTO is the tagged one. */
MUST_CHECK struct error *gmon_write(const struct recording *recording, const struct image *image,
                                    enum gmon_layout layout, struct output *output);

/* Writes all of a finished recording, with the image's identity and the notices of its reading. */
void recording_save(const struct recording *recording, const struct image *image,
                    const struct notices *notices, struct output *output);

#endif
