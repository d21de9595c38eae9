/* Reads the image and sums the profiles, each checked against it. */
#include "run.h"

#include "nios-gprof/isa/machine.h"

#include "nios-gprof/attribute/fit.h"
#include "nios-gprof/program/hooks.h"
#include "nios-gprof/source/debugger.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

/* -i is how one finds out what an unknown file is, so it must not insist on an image. */
static void go_without_image(struct run *run, const struct error *error)
{
    const struct options *options = run->options;
    if (options->image_named && options->profiles_named && access(options->image_path, F_OK) != 0)
        notice_add(&run->notices, "%s", error->message);
    else
        run->image_is_profile = options->image_named;
}

/* As in a separate debug file, whose sections keep only their addresses. */
static bool lacks_its_code(const struct image *image)
{
    bool has_section = false;
    for (size_t i = 0; i < image->section_count; i++) {
        if (image->sections[i].executable && image->sections[i].bytes)
            return false;
        has_section |= image->sections[i].executable;
    }
    return has_section;
}

struct error *run_load_image(struct run *run)
{
    const struct options *options = run->options;
    progress_enter(&run->progress, "reading the image", 1, 1);
    struct error *error = image_create(&run->image, options->image_path, &options->image);
    if (error && options_want_only_info(options)) {
        go_without_image(run, error);
        error_destroy(error);
        return NULL;
    }
    if (error && !options->image_named && !error->hint)
        return error_with_hint(error, "name the image and the profile, as in " PACKAGE_NAME
                                      " firmware.elf gmon.out; see --help");
    if (error)
        return error;

    if ((options->report.by_line && !options->sum) || options->wanted[REPORT_SOURCE])
        image_read_all_lines(run->image);
    if (lacks_its_code(run->image))
        notice_add(&run->notices,
                   "%s has symbols but no code, so calls and stacks cannot be followed; if it is a "
                   "debug file, name the executable, which finds it by its debug link or build id",
                   run->image->path);
    run->calls = call_index_create(run->image);
    error = selection_create(&run->selection, run->image, options->symspecs.items,
                             options->symspecs.count);
    if (!error && !run->image->isa && options->costs.static_arcs)
        notice_add(&run->notices,
                   "%s: there is no call scanner for %s, so the calls in its code are not known; "
                   "--list-isas shows those that --isa can choose",
                   run->image->path, machine_name(&run->image->target).text);
    return error;
}

static struct error *refuse_second_memory_dump(const struct recording *sum,
                                               const struct profile_source *source)
{
    for (size_t i = 0; source->is_cumulative && i < sum->sources.count; i++)
        if (sum->sources.items[i].is_cumulative)
            return error_with_hint(
                error_create("%s cannot be added to %s: each memory dump holds all the counts "
                             "since reset",
                             source->name, sum->sources.items[i].name),
                "name only the latest");
    return NULL;
}

static struct error *explain_missing_profile(const struct image *image, struct error *error)
{
    if (image->stripped || image_has_hook(image))
        return error_with_hint(
            error,
            "name the profile after the image; most runtimes write it only when the program exits");
    return error_with_hint(error,
                           "nothing in %s was compiled with -pg, so it writes no profile; --attach "
                           "samples a target without that",
                           image->path);
}

static struct error *place(void *context, struct recording *recording)
{
    struct run *run = context;
    const struct options *options = run->options;
    if (!run->image || recording->is_placed)
        return NULL;
    if (options->read.load_offset)
        recording_shift(recording, options->read.load_offset, run->image->target.pointer_bytes);
    struct error *error = recording_fit(recording, run->image, run->calls,
                                        !options->load_offset_given, &run->notices);
    return error_unless(options->read.force || options_want_only_info(options), error,
                        &run->notices);
}

static void draw_top(void *context, const struct recording *recording, struct output *output)
{
    struct run *run = context;
    const struct report *top = report_named("top");
    struct notices notices = {0}; /* those that still hold come with the final reports */
    struct figures figures;
    figures_init(&figures, run, recording, top->needs | NEEDS_ADDRESSES, &notices);
    figures_fit_terminal(&figures, STDOUT_FILENO);
    figures.options.is_live = true;
    struct error *error = top->write(&figures.context, output);
    if (error)
        put_format(output, "%s\n", error->message);
    error_destroy(error);
    figures_deinit(&figures);
    notices_deinit(&notices);
}

static struct read_options begin_reading(struct run *run)
{
    const struct options *options = run->options;
    bool shows_top =
        options->wanted[REPORT_TOP] || options->attach || options_count_requests(options) == 0;
    bool can_refresh = isatty(STDOUT_FILENO) && !terminal_is_dumb();
    run->live = (struct live){.progress = &run->progress,
                              .draw = shows_top && can_refresh ? draw_top : NULL,
                              .context = run,
                              .reads_keys = isatty(STDIN_FILENO)};
    struct read_options read = options->read;
    read.image = run->image;
    read.calls = run->calls;
    read.observer = live_observer(&run->live);
    read.checker = (struct dump_checker){place, run};
    return read;
}

static struct error *add_profile(struct run *run, const char *path, const struct read_options *read)
{
    struct recording recording = {0};
    struct error *error = recording_read(&recording, path, read, &run->notices);
    live_end(&run->live);
    if (error && run->image && !run->options->profiles_named && access(path, F_OK) != 0)
        error = explain_missing_profile(run->image, error);
    for (size_t i = 0;
         !error && i < recording.sources.count && !options_want_only_info(run->options); i++)
        error = refuse_second_memory_dump(&run->recording, &recording.sources.items[i]);
    if (!error)
        error = recording_merge(&run->recording, &recording);
    recording_deinit(&recording);
    return error;
}

static struct error *attach(struct run *run, const struct read_options *read)
{
    const double default_seconds = 10;
    const struct options *options = run->options;
    struct attach_options attach = {options->attach, options->duration, options->no_halt};
    if (attach.seconds == 0)
        attach.seconds = run->live.draw ? INFINITY : default_seconds;
    if (!attach.no_halt)
        fprintf(stderr, "%s: %s: the core will be halted briefly for each sample\n", PACKAGE_NAME,
                attach.address);
    progress_enter(&run->progress, "sampling", 1, 1);
    struct error *error = debugger_sample(&run->recording, &attach, read, &run->notices);
    live_end(&run->live);
    if (stack_table_samples(&run->recording.stacks) == 0)
        return error;
    run->source_error = error;
    return NULL;
}

struct error *run_load_profiles(struct run *run)
{
    const struct options *options = run->options;
    struct read_options read = begin_reading(run);
    struct error *error = options->attach         ? attach(run, &read)
                          : run->image_is_profile ? add_profile(run, options->image_path, &read)
                                                  : NULL;
    size_t count =
        run->image_is_profile && !options->profiles_named ? 0 : options->profile_paths.count;
    for (size_t i = 0; i < count && !error; i++) {
        progress_enter(&run->progress, "reading profile", i + 1, count);
        error = add_profile(run, options->profile_paths.items[i], &read);
    }
    if (!error)
        recording_finish(&run->recording);
    return error;
}
