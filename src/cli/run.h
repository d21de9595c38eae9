/* One run of the program, and its stages in order. */
#ifndef NIOS_GPROF_RUN_H
#define NIOS_GPROF_RUN_H

#include "options.h"
#include "progress.h"

/* Reports that go to one place. */
struct destination {
    const char *path; /* NULL for standard output */
    const struct report *reports[TEXT_REPORT_COUNT];
    size_t count;
};

struct run {
    struct options *options;
    struct progress progress;
    struct notices notices;
    size_t notices_shown;

    struct image *image; /* NULL if -i goes without one */
    struct call_index *calls;
    struct recording recording;
    struct selection *selection;
    struct analysis analysis;
    struct graph graph;

    struct destination export, text;
    const char *sum_path; /* NULL unless -s */
    struct report_context context;
};

/* load.c */
MUST_CHECK struct error *run_load_image(struct run *run);
MUST_CHECK struct error *run_load_profiles(struct run *run);

/* plan.c: what goes where, once it is known what the profiles hold. */
MUST_CHECK struct error *run_plan(struct run *run);
bool options_want_only_info(const struct options *options);
unsigned run_needs(const struct run *run);

/* write.c */
MUST_CHECK struct error *run_write(struct run *run);
void run_show_notices(struct run *run);

#endif
