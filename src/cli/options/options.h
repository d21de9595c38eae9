/* The command line. One table drives the parser, --help and the shell completions. */
#ifndef NIOS_GPROF_OPTIONS_H
#define NIOS_GPROF_OPTIONS_H

#include "nios-gprof/report/report.h"
#include "nios-gprof/source/source.h"

/* The text reports, in the order in which they are printed. */
enum text_report {
    REPORT_INFO,
    REPORT_TOP,
    REPORT_TREE,
    REPORT_CALLERS,
    REPORT_FLAT,
    REPORT_GRAPH,
    REPORT_COUNTS,
    REPORT_SOURCE,
    REPORT_FUNCTION_ORDER,
    REPORT_FILE_ORDER,
    REPORT_DISASSEMBLY,
    REPORT_STACK_USAGE,
    REPORT_SIZE,
    REPORT_BASELINE,
    TEXT_REPORT_COUNT
};

struct strings {
    char **items;
    size_t count, capacity;
};

struct options {
    /* Set by the options that print something and end the run. */
    void (*answer)(struct output *output);

    const char *image_path;
    ARRAY(const char *) profile_paths;
    bool image_named, profiles_named; /* rather than defaults */
    const char *output_path, *save_path;
    const char *attach; /* HOST:PORT, or NULL */
    double duration;    /* in seconds; 0 unless given */
    bool no_halt;

    bool wanted[TEXT_REPORT_COUNT];
    bool mentioned[TEXT_REPORT_COUNT];    /* by any option, so no longer a default */
    bool wanted_whole[TEXT_REPORT_COUNT]; /* by its option without a symspec */
    const struct report *export;
    bool dump_arcs, sum, no_profile, trace;
    bool load_offset_given;

    ARRAY(struct symspec) symspecs;
    struct image_options image;
    struct read_options read;
    struct costs_options costs;
    struct report_options report;

    struct strings arguments;      /* with @files expanded; the strings above point into these */
    struct strings argument_files; /* the @files that were read */
    char *source_path;
};

/* The options need options_deinit even after an error. */
MUST_CHECK struct error *options_parse(struct options *options, int argc, char **argv);
void options_deinit(struct options *options);
/* Reports, exports and the sum. */
size_t options_count_requests(const struct options *options);

/* arguments.c: appends one argument, or the contents of an @file. */
MUST_CHECK struct error *options_add_argument(struct options *options, const char *argument);

enum argument_rule { ARGUMENT_NONE, ARGUMENT_REQUIRED, ARGUMENT_OPTIONAL };

struct option_entry {
    const char *heading;  /* if set, the entry only starts a group in --help */
    const char *name;     /* or NULL */
    const char *argument; /* its name in --help; FILE completes as a path */
    const char *help;
    const char *(*choice)(size_t index); /* the argument's possible values, until NULL */
    enum argument_rule rule;
    char letter;  /* or 0 */
    bool added;   /* GNU gprof lacks it */
    bool exclude; /* it is the negative form of an option */

    struct error *(*apply)(struct options *options, const struct option_entry *entry,
                           const char *argument);
    /* For the handlers that several options share. */
    size_t member; /* an offset into struct options */
    enum text_report report;
    enum filter filter;
};

/* table.c: NULL past the end. */
const struct option_entry *option_at(size_t index);
void options_add_source_directories(struct options *options, const char *directories);

/* help.c */
void write_help(struct output *output);
void write_version(struct output *output);
void write_isa_list(struct output *output);
void put_choices(struct output *output, const struct option_entry *entry, const char *separator);

/* completion.c */
void write_bash_completion(struct output *output);
void write_zsh_completion(struct output *output);

#endif
