/* Reports and exports. Each is one file under src/report and one line in its registry.c. */
#ifndef NIOS_GPROF_REPORT_H
#define NIOS_GPROF_REPORT_H

#include "nios-gprof/base/output.h"
#include "nios-gprof/program/depth.h"
#include "nios-gprof/view/stacks.h"

struct report_options {
    bool brief;             /* -b */
    bool show_unused;       /* -z */
    bool by_line;           /* -l */
    bool full_paths;        /* -L */
    bool traditional;       /* -T */
    bool inline_file_names; /* --inline-file-names */
    bool all_lines;         /* -x */
    bool separate_files;    /* -y */
    bool no_inline;
    bool colour;
    unsigned columns, rows; /* of the terminal that the report goes to, or 0 */
    bool is_live;           /* the report is one frame of a display that refreshes */
    unsigned top_rows;      /* --top; 20 unless given */
    enum grouping by;       /* --by */
    const char *task;       /* --task, or NULL */
    const char *calls_file; /* --calls, or NULL */
    unsigned width;         /* -w */
    unsigned table_length;  /* -t */
    uint64_t min_count;     /* -m; 1 unless given */
    bool min_count_given;
    const char *source_path; /* -I and GPROF_PATH, colon-separated; never NULL */
    const char *object_map;  /* -R */
    const char *baseline;    /* --baseline */
    double fail_above;       /* --fail-above, in percent; negative unless given */
    double threshold;        /* --threshold, likewise */
};

/* What one run's reports share. Members that no selected report needs are NULL. */
struct report_context {
    const struct image *image;
    const struct recording *recording;
    const struct costs *costs;
    const struct selection *selection;
    const struct graph *graph;
    const struct stack_usage *stack_usage; /* with --stack-usage */
    const struct report_options *options;
    struct notices *notices; /* those so far; a report may add to them */

    bool follows_report; /* an earlier report went to the same output, so a page break is due */
    bool with_graph;     /* the call graph is among the reports */
    bool with_flat;      /* the flat profile is */
    bool with_size;      /* --size was given, so an export has the sizes too */
    bool over_budget;    /* set by a report to make the exit status 2 */
};

/* What comes from the image is as true of the functions that never ran. */
static inline bool exports_unused(const struct report_context *context)
{
    return context->options->show_unused || context->with_size || context->stack_usage;
}

enum report_need {
    NEEDS_COSTS = 1 << 0,     /* and the image and the selection */
    NEEDS_GRAPH = 1 << 1,     /* implies NEEDS_COSTS */
    NEEDS_ADDRESSES = 1 << 2, /* the costs' sites and leaves; -l always keeps them */
};

struct report {
    const char *name;
    /* For an export: the file extensions that choose it, separated by spaces. NULL otherwise. */
    const char *extensions;
    unsigned needs;
    bool binary;
    struct error *(*write)(struct report_context *context, struct output *output);
};

/* NULL when there is none. */
const struct report *report_named(const char *name);
const struct report *report_at(size_t index);

#endif
