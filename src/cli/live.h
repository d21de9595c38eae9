/* Watches a long or live source: progress, --top refreshed in place, and the ways to stop it. */
#ifndef NIOS_GPROF_LIVE_H
#define NIOS_GPROF_LIVE_H

#include "nios-gprof/source/source.h"
#include "progress.h"
#include "signals.h"

#include <termios.h>

/* Starts zeroed but for the first members. */
struct live {
    struct progress *progress;
    /* Writes one screen of the recording. NULL if there is no terminal to show it on. */
    void (*draw)(void *context, const struct recording *recording, struct output *output);
    void *context;
    bool reads_keys; /* the terminal's keyboard is ours: q ends the source */

    struct signal_catch signals;
    bool on_screen, keys_taken;
    struct termios keyboard;
    double next_draw;
};

struct source_observer live_observer(struct live *live);
/* Gives the screen, the keyboard and the signals back. */
void live_end(struct live *live);

#endif
