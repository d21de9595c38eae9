#include "src/source/trace/trace.h"

#include "nios-gprof/base/clock.h"
#include "nios-gprof/base/text.h"
#include "src/source/trace/contexts.h"

#include <inttypes.h>

struct observed_trace {
    struct trace trace;
    bool (*on_progress)(void *context, double fraction);
    void *progress_context;
    double record_due;
};

/* An offset that the trace itself revealed is not the caller's to subtract. */
static void record(const struct trace *trace)
{
    steps_record(&trace->steps, &trace->reading->recording->stacks,
                 trace->reading->options->load_offset);
}

static bool record_for_observer(void *context, double fraction)
{
    const double pause_per_work = 10;
    struct observed_trace *observed = context;
    double start = clock_seconds();
    if (start >= observed->record_due) {
        record(&observed->trace);
        observed->record_due = start + pause_per_work * (clock_seconds() - start);
    }
    return observed->on_progress(observed->progress_context, fraction);
}

struct trace *trace_create(const struct stream_reading *reading)
{
    struct observed_trace *observed = NEW_ZEROED(struct observed_trace, 1);
    struct trace *trace = &observed->trace;
    struct stream *stream = reading->stream;
    trace->reading = reading;
    trace_code_init(&trace->code, reading->options);
    trace->shadow.code = &trace->code;
    steps_init(&trace->steps, &trace->shadow);
    trace->tasks.steps = &trace->steps;

    observed->on_progress = stream->on_progress;
    observed->progress_context = stream->progress_context;
    if (stream->is_live && stream->on_progress) {
        stream->on_progress = record_for_observer;
        stream->progress_context = observed;
    }
    return trace;
}

struct follower *trace_add_core(struct trace *trace, uint64_t number)
{
    if (number >= MOST_CORES)
        trace_fail(trace, NULL, "processor %" PRIu64 " is past the limit of %d", number,
                   MOST_CORES);
    struct follower **core = &trace->cores[number % MOST_CORES];
    if (!*core) {
        *core = NEW_ZEROED(struct follower, 1);
        (*core)->trace = trace;
    }
    return *core;
}

static struct error *check_whole(const struct trace *trace)
{
    const char *name = trace->reading->stream->name;
    const struct image *image = trace->code.image;
    if (trace->code.blocks.count == 0)
        return error_create("%s: the trace holds no instruction", name);
    if (!trace->code.reached_image)
        return error_with_hint(
            error_create("%s: no instruction of the trace lies in a function of %s", name,
                         image->path),
            "%s",
            image->stripped ? "it is stripped; use the unstripped file, or -S"
                            : "give the executable that was traced, or --load-offset if it ran at "
                              "another address");
    if (trace->contradictions > 0)
        notice_add(trace->reading->notices,
                   "%s: the trace contradicts %s in %" PRIu64
                   " place%s, so the counts are not exact",
                   name, image->path, trace->contradictions, plural(trace->contradictions));
    return NULL;
}

struct error *trace_finish(struct trace *trace)
{
    struct observed_trace *observed = (struct observed_trace *)trace;
    trace->reading->stream->on_progress = observed->on_progress;
    trace->reading->stream->progress_context = observed->progress_context;
    for (size_t i = 0; i < MOST_CORES; i++) {
        if (trace->cores[i])
            context_finish(trace->cores[i]);
        free(trace->cores[i]);
    }
    tasks_end_waiting(&trace->tasks);
    struct error *error = trace->error ? trace->error : check_whole(trace);
    if (!error)
        record(trace);
    steps_deinit(&trace->steps);
    shadow_deinit(&trace->shadow);
    trace_code_deinit(&trace->code);
    free(observed);
    return error;
}
