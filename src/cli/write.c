/* Writes the sum, the reports and the notices. */
#include "run.h"

#include <stdio.h>
#include <unistd.h>

void run_show_notices(struct run *run)
{
    if (run->notices_shown < run->notices.count)
        progress_stop(&run->progress);
    while (run->notices_shown < run->notices.count)
        fprintf(stderr, "%s: %s\n", PACKAGE_NAME, run->notices.items[run->notices_shown++]);
}

static struct error *finish(struct output *output, struct error *error)
{
    if (!error)
        return output_close(output);
    output_discard(output);
    return error;
}

static struct error *refuse_terminal(const struct output *output, const char *what)
{
    if (!output->is_terminal)
        return NULL;
    return error_with_hint(error_create("%s is binary, so it is not written to a terminal", what),
                           "name a file with -o, or use a pipe");
}

static struct error *write_sum(struct run *run)
{
    progress_enter(&run->progress, "writing the sum", 1, 1);
    struct output output;
    struct error *error = output_open(&output, run->sum_path);
    if (error)
        return error;
    error = refuse_terminal(&output, "the sum");
    if (!error)
        error = gmon_write(&run->recording, run->image, run->options->read.layout, &output);
    return finish(&output, error);
}

struct error *run_save(struct run *run)
{
    if (!run->options->save_path)
        return NULL;
    progress_enter(&run->progress, "saving the profile", 1, 1);
    struct output output;
    struct error *error = output_open(&output, run->options->save_path);
    if (error)
        return error;
    error = refuse_terminal(&output, "a saved profile");
    if (!error)
        recording_save(&run->recording, run->image, &run->notices, &output);
    return finish(&output, error);
}

/* A terminal shows notices best below the report. The reader of a pipe may end the run early, or
   be a pager that owns the screen, so it gets them first. */
static void make_way(struct run *run, const struct output *output)
{
    bool is_pipe = !output->is_terminal && lseek(output->descriptor, 0, SEEK_CUR) < 0;
    if (output->is_terminal || is_pipe)
        progress_stop(&run->progress);
    if (is_pipe)
        run_show_notices(run);
}

static struct error *write_reports(struct run *run, const struct destination *destination)
{
    if (destination->count == 0)
        return NULL;
    struct output output;
    struct error *error = output_open(&output, destination->path);
    if (error)
        return error;
    make_way(run, &output);
    figures_fit_terminal(&run->figures, output.is_terminal ? output.descriptor : -1);
    for (size_t i = 0; i < destination->count && !error; i++) {
        const struct report *report = destination->reports[i];
        progress_enter(&run->progress, "writing report", i + 1, destination->count);
        run->figures.context.follows_report = i > 0;
        if (report->binary)
            error = refuse_terminal(&output, report->name);
        if (!error)
            error = report->write(&run->figures.context, &output);
    }
    return finish(&output, error);
}

struct error *run_write(struct run *run)
{
    struct error *error = write_reports(run, &run->export);
    if (!error)
        error = write_reports(run, &run->text);
    /* Last, so that a failed command can be repeated without counting its inputs twice. */
    return error || !run->sum_path ? error : write_sum(run);
}
