/* Which stage the run is in: on a terminal once it has lasted a second, and as a trace with -d. */
#ifndef NIOS_GPROF_PROGRESS_H
#define NIOS_GPROF_PROGRESS_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

struct progress {
    bool trace, running;
    double start;
    pthread_t thread;
    pthread_cond_t stopped;
    pthread_mutex_t lock; /* over the rest */
    bool stopping;
    const char *stage;
    size_t step, steps;
    double fraction; /* of the step, or -1 */
};

/* By TERM: it takes no escape sequences. */
bool terminal_is_dumb(void);

void progress_start(struct progress *progress, bool trace);
/* `stage` must be static. With more than one step, the display counts them. */
void progress_enter(struct progress *progress, const char *stage, size_t step, size_t steps);
void progress_advance(struct progress *progress, double fraction);
/* Clears the display for good; a trace goes on. May be called again. */
void progress_stop(struct progress *progress);

#endif
