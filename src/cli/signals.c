#include "signals.h"

#include <stddef.h>

/* A run that was suspended could leave the core halted, so SIGTSTP ends the source too. */
static const int caught[CAUGHT_SIGNAL_COUNT] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGTSTP};

/* The program's one writable global: a handler can reach nothing else. */
static volatile sig_atomic_t arrived;

static void note_arrival(int number)
{
    (void)number;
    arrived = true;
}

void signals_catch(struct signal_catch *signals)
{
    if (signals->active)
        return;
    signals->active = true;
    arrived = false;
    for (size_t i = 0; i < CAUGHT_SIGNAL_COUNT; i++) {
        sigaction(caught[i], NULL, &signals->earlier[i]);
        /* nohup means what it says. */
        if (caught[i] != SIGHUP || signals->earlier[i].sa_handler != SIG_IGN)
            sigaction(caught[i], &(struct sigaction){.sa_handler = note_arrival}, NULL);
    }
}

bool signals_arrived(void)
{
    return arrived;
}

void signals_release(struct signal_catch *signals)
{
    for (size_t i = 0; signals->active && i < CAUGHT_SIGNAL_COUNT; i++)
        sigaction(caught[i], &signals->earlier[i], NULL);
    signals->active = false;
}
