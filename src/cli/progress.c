#include "progress.h"

#include "nios-gprof/base/clock.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char clear_line[] = "\r\033[K";

static void show(const struct progress *progress)
{
    fprintf(stderr, "%s%s: %s", clear_line, PACKAGE_NAME, progress->stage);
    if (progress->steps > 1)
        fprintf(stderr, " %zu of %zu", progress->step, progress->steps);
    if (progress->fraction >= 0) {
        static const char full[] = "####################";
        int width = sizeof full - 1;
        fprintf(stderr, " [%-*.*s] %.0f%%", width, (int)(width * progress->fraction), full,
                100 * progress->fraction);
    }
    fprintf(stderr, " (%.0f s)", clock_seconds() - progress->start);
}

static void *display(void *argument)
{
    struct progress *progress = argument;
    struct timespec due;
    clock_gettime(CLOCK_MONOTONIC, &due);
    bool shown = false;
    pthread_mutex_lock(&progress->lock);
    while (!progress->stopping) {
        due.tv_sec++;
        while (!progress->stopping &&
               pthread_cond_timedwait(&progress->stopped, &progress->lock, &due) == 0)
            continue;
        if (!progress->stopping) {
            show(progress);
            shown = true;
        }
    }
    pthread_mutex_unlock(&progress->lock);
    if (shown)
        fputs(clear_line, stderr);
    return NULL;
}

bool terminal_is_dumb(void)
{
    const char *type = getenv("TERM");
    return type && strcmp(type, "dumb") == 0;
}

void progress_start(struct progress *progress, bool trace)
{
    *progress = (struct progress){.trace = trace, .lock = PTHREAD_MUTEX_INITIALIZER, .stage = ""};
    progress->start = clock_seconds();
    if (trace || !isatty(STDERR_FILENO) || terminal_is_dumb())
        return;
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&progress->stopped, &attributes);
    pthread_condattr_destroy(&attributes);
    /* Signals are for the main thread, which knows when they must wait. */
    sigset_t all, earlier;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &earlier);
    progress->running = pthread_create(&progress->thread, NULL, display, progress) == 0;
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
}

void progress_enter(struct progress *progress, const char *stage, size_t step, size_t steps)
{
    if (progress->trace)
        fprintf(stderr, "%s: [%8.4f s] %s\n", PACKAGE_NAME, clock_seconds() - progress->start,
                stage);
    pthread_mutex_lock(&progress->lock);
    progress->stage = stage;
    progress->step = step;
    progress->steps = steps;
    progress->fraction = -1;
    pthread_mutex_unlock(&progress->lock);
}

void progress_advance(struct progress *progress, double fraction)
{
    pthread_mutex_lock(&progress->lock);
    progress->fraction = fraction;
    pthread_mutex_unlock(&progress->lock);
}

void progress_stop(struct progress *progress)
{
    if (!progress->running)
        return;
    pthread_mutex_lock(&progress->lock);
    progress->stopping = true;
    pthread_cond_signal(&progress->stopped);
    pthread_mutex_unlock(&progress->lock);
    pthread_join(progress->thread, NULL);
    pthread_cond_destroy(&progress->stopped);
    progress->running = false;
}
