/* One run of the program, and its stages in order. */
#ifndef NIOS_GPROF_RUN_H
#define NIOS_GPROF_RUN_H

#include "live.h"
#include "src/cli/options/options.h"

/* Reports that go to one place. */
struct destination {
    const char *path; /* NULL for standard output */
    const struct report *reports[TEXT_REPORT_COUNT];
    size_t count;
};

/* What is worked out from one recording, for some reports. */
struct figures {
    struct costs costs;
    struct graph graph;
    struct stack_usage stack_usage;
    struct report_options options;
    struct report_context context;
};

struct run {
    const struct options *options;
    struct progress progress;
    struct live live;
    struct notices notices;
    size_t notices_shown;

    struct image *image;   /* NULL if -i goes without one */
    bool image_is_profile; /* -i found no image under that name */
    struct call_index *calls;
    struct selection *selection;
    struct recording recording;
    struct error *source_error; /* it cut the sampling short, and is told after the reports */

    bool wanted[TEXT_REPORT_COUNT];
    struct destination export, text;
    const char *sum_path; /* NULL unless -s */
    struct figures figures;
};

/* plan.c: where the outputs go, before anything is read; and, once it is known what the profiles
   hold, which reports they get. */
MUST_CHECK struct error *run_plan_outputs(struct run *run);
MUST_CHECK struct error *run_plan_reports(struct run *run);
bool options_want_only_info(const struct options *options);
unsigned run_needs(const struct run *run);

/* protect.c: refuses a path that one of the command line's inputs has, or any executable. */
MUST_CHECK struct error *protect_inputs(const struct options *options, const char *path,
                                        bool may_be_profile);

/* load.c */
MUST_CHECK struct error *run_load_image(struct run *run);
MUST_CHECK struct error *run_load_profiles(struct run *run);

/* figures.c */
void figures_init(struct figures *figures, struct run *run, const struct recording *recording,
                  unsigned needs, struct notices *notices);
MUST_CHECK struct error *figures_add_stack_usage(struct figures *figures, struct run *run);
void figures_deinit(struct figures *figures);
/* Fits the reports to a terminal, or with -1 to none. */
void figures_fit_terminal(struct figures *figures, int terminal);

/* write.c */
MUST_CHECK struct error *run_save(struct run *run);
MUST_CHECK struct error *run_write(struct run *run);
void run_show_notices(struct run *run);

#endif
