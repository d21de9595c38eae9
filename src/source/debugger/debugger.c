/* The run from connecting to leaving, and when each sample is taken. */
#include "src/source/debugger/session.h"

#include "nios-gprof/base/clock.h"
#include "nios-gprof/base/text.h"
#include "nios-gprof/isa/machine.h"

#include <inttypes.h>
#include <math.h>

#define TIMEOUT_SECONDS 4.0
#define UPDATE_SECONDS 0.1
#define MOST_DEFAULT_RATE 1000.0
/* Without time to get going, the core is found where it was. */
#define LEAST_RUN_SECONDS 50e-6
#define LEAST_MEAN_RUN_SECONDS 80e-6
#define HALTED_SHARE 0.08
#define LEAST_HALTED_SHARE 0.02

struct sampler {
    struct session session;
    double start, next_update;
    bool is_stopped;        /* by the observer */
    double sampled_seconds; /* that the core ran before the samples that count */
    double halt_seconds;    /* what one takes, of late */
    unsigned short random[3];
};

static void update_rate(struct sampler *sampler)
{
    struct session *session = &sampler->session;
    if (session->samples > 0)
        session->rate = (double)session->samples / sampler->sampled_seconds;
    stack_table_set_rate(&session->recording->stacks, session->rate);
}

static void tell_observer(void *context)
{
    struct sampler *sampler = context;
    const struct session *session = &sampler->session;
    const struct source_observer *observer = &session->options->observer;
    double now = clock_seconds(), seconds = session->attach->seconds;
    if (observer->update && !sampler->is_stopped && now >= sampler->next_update) {
        update_rate(sampler);
        double done = isinf(seconds) ? -1 : MIN((now - sampler->start) / seconds, 1);
        sampler->is_stopped = !observer->update(observer->context, session->recording, done, true);
        sampler->next_update = now + UPDATE_SECONDS;
    }
}

double default_run_seconds(double halt, double halted, double elapsed, double duration)
{
    double excess = MAX(halted - HALTED_SHARE * elapsed, 0);
    double share = HALTED_SHARE - excess / MAX(duration - elapsed, UPDATE_SECONDS);
    share = MAX(share, LEAST_HALTED_SHARE);
    return MAX(halt * (1 - share) / share, 1 / MOST_DEFAULT_RATE);
}

static double mean_run_seconds(const struct sampler *sampler)
{
    const struct session *session = &sampler->session;
    if (session->options->rate > 0)
        return MAX(1 / session->options->rate - sampler->halt_seconds, LEAST_MEAN_RUN_SECONDS);
    return default_run_seconds(sampler->halt_seconds, session->halted_seconds,
                               clock_seconds() - sampler->start, session->attach->seconds);
}

static bool is_over(struct sampler *sampler)
{
    struct session *session = &sampler->session;
    if (session->remote.state == TARGET_EXITED && !session->ending)
        session->ending = text_copy("exited");
    tell_observer(sampler);
    return session->remote.connection.error || session->ending || sampler->is_stopped;
}

/* Lets the core run until then, unless it stops by itself. False if the run is over. */
static bool run_until(struct sampler *sampler, double due)
{
    struct remote *remote = &sampler->session.remote;
    do
        remote_wait(remote, MIN(due, clock_seconds() + UPDATE_SECONDS));
    while (!is_over(sampler) && remote->state == TARGET_RUNNING && clock_seconds() < due);
    return !is_over(sampler);
}

static void take_samples(struct sampler *sampler, const struct sampling_method *method, void *state)
{
    struct session *session = &sampler->session;
    double end = sampler->start + session->attach->seconds, running_since = clock_seconds();
    for (unsigned halts = 0; !is_over(sampler); halts++) {
        /* A fixed period would lock onto the firmware's own. */
        double due = running_since + LEAST_RUN_SECONDS +
                     2 * erand48(sampler->random) * (mean_run_seconds(sampler) - LEAST_RUN_SECONDS);
        if (!run_until(sampler, MIN(due, end)) ||
            (due > end && halts > 0 && session->remote.state == TARGET_RUNNING))
            break;
        uint64_t samples = session->samples;
        double halted = session->halted_seconds;
        method->sample(state);
        double now = clock_seconds(), halt = session->halted_seconds - halted;
        if (session->samples > samples)
            sampler->sampled_seconds += now - running_since - halt;
        /* The first halt also compares the code. */
        sampler->halt_seconds += (halt - sampler->halt_seconds) / MIN(MAX(halts, 1), 32);
        running_since = now;
    }
}

static struct error *check_image(const struct image *image, bool no_halt)
{
    const struct exception_model *model = image->isa ? image->isa->exceptions : NULL;
    if (!image->isa || !image->isa->registers)
        return error_create("%s: --attach does not know the registers of %s", image->path,
                            machine_name(&image->target).text);
    if (no_halt && (!model || !model->pc_sample_address || vector_table_find(image).count == 0))
        return error_with_hint(
            error_create("%s: its processor has no PC sample register (DWT_PCSR)", image->path),
            "leave out --no-halt");
    return NULL;
}

static struct error *sum_up(struct sampler *sampler, double seconds)
{
    struct session *session = &sampler->session;
    const char *address = session->attach->address;
    uint64_t samples = stack_table_samples(&session->recording->stacks);
    if (samples == 0 && session->ending)
        return error_create("%s: the target %s before the first sample", address, session->ending);
    if (samples == 0)
        return error_create("%s: the run ended before the first sample", address);
    if (session->ending)
        notice_add(session->notices, "%s: the target %s; the profile ends before that", address,
                   session->ending);
    char *halts = session->attach->no_halt ? text_copy("without halting the core")
                                           : text_format("with the core halted %.1f%% of the time",
                                                         100 * session->halted_seconds / seconds);
    notice_add(session->notices, "%s: took %" PRIu64 " sample%s in %.1f s, %s", address, samples,
               plural(samples), seconds, halts);
    free(halts);
    return NULL;
}

struct error *debugger_sample(struct recording *recording, const struct attach_options *attach,
                              const struct read_options *options, struct notices *notices)
{
    const struct image *image = options->image;
    struct error *error = check_image(image, attach->no_halt);
    if (error)
        return error;
    struct sampler sampler = {
        .session = {attach, options, image, vector_table_find(image), recording, notices,
                    .remote.connection = {attach->address, .timeout = TIMEOUT_SECONDS,
                                          .while_waiting = tell_observer, .context = &sampler}}};
    struct session *session = &sampler.session;
    const struct sampling_method *method = attach->no_halt ? &pc_sampling_method : &halting_method;
    code_check_init(session);
    void *state = method->create(session);

    sampler.start = clock_seconds();
    memcpy(sampler.random, &sampler.start, sizeof sampler.random);
    tell_observer(&sampler); /* from here on, a signal must not end the process */
    connection_open(&session->remote.connection);
    remote_attach(&session->remote);
    method->begin(state);
    take_samples(&sampler, method, state);
    double seconds = clock_seconds() - sampler.start;
    method->end(state);
    error = remote_leave(&session->remote, notices);

    update_rate(&sampler);
    if (session->check.has_differed) {
        recording_deinit(recording);
        session->samples = 0;
    }
    code_check_finish(session);
    error = error_first(error, sum_up(&sampler, seconds));
    free(session->ending);
    recording->is_placed = true;
    *ARRAY_PUSH(&recording->sources) =
        (struct profile_source){.name = attach->address,
                                .producer = "GDB server",
                                .pointer_bytes = image->target.pointer_bytes,
                                .big_endian = image->target.big_endian};
    return error;
}
