/* Reads the image and sums the profiles, each checked against it. */
#include "run.h"

#include "nios-gprof/attribute/fit.h"

#include <unistd.h>

/* -i is how one finds out what an unknown file is, so it must not insist on an image. */
static void go_without_image(struct run *run, const struct error *error)
{
    struct options *options = run->options;
    if (!options->image_named)
        return;
    if (options->profiles_named && access(options->image_path, F_OK) != 0) {
        notice_add(&run->notices, "%s", error->message);
        return;
    }
    if (!options->profiles_named)
        options->profile_paths.count = 0;
    ARRAY_RESERVE(&options->profile_paths, options->profile_paths.count + 1);
    const char **paths = options->profile_paths.items;
    memmove(paths + 1, paths, options->profile_paths.count++ * sizeof *paths);
    paths[0] = options->image_path;
}

static struct error *no_scanner(const struct image *image)
{
    return error_with_hint(error_create("%s: there is no call scanner for its machine (%u)",
                                        image->path, image->target.machine),
                           "--list-isas shows those that --isa can choose");
}

struct error *run_load_image(struct run *run)
{
    struct options *options = run->options;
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

    run->calls = call_index_create(run->image);
    options->read.image = run->image;
    options->read.calls = run->calls;
    if (run->image->isa || !options->analysis.static_arcs)
        return NULL;
    error = no_scanner(run->image);
    if (options->no_profile)
        return error;
    notice_add(&run->notices, "%s, so -c adds nothing", error->message);
    error_destroy(error);
    return NULL;
}

static struct error *place(struct run *run, struct recording *recording)
{
    const struct options *options = run->options;
    if (!run->image)
        return NULL;
    if (options->read.load_offset)
        recording_shift(recording, options->read.load_offset, run->image->target.pointer_bytes);
    struct error *error = recording_fit(recording, run->image, run->calls,
                                        !options->load_offset_given, &run->notices);
    if (error && (options->read.force || options_want_only_info(options))) {
        notice_add(&run->notices, "%s", error->message);
        error_destroy(error);
        return NULL;
    }
    return error;
}

struct error *run_load_profiles(struct run *run)
{
    const struct options *options = run->options;
    struct error *error = NULL;
    for (size_t i = 0; i < options->profile_paths.count && !error; i++) {
        progress_enter(&run->progress, "reading profile", i + 1, options->profile_paths.count);
        struct recording recording = {0};
        error = recording_read(&recording, options->profile_paths.items[i], &options->read,
                               &run->notices);
        if (!error)
            error = place(run, &recording);
        if (!error)
            error = recording_merge(&run->recording, &recording);
        recording_deinit(&recording);
    }
    if (!error)
        recording_finish(&run->recording);
    return error;
}
