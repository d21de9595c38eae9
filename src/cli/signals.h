/* While a source is live, a signal ends the source and not the run: the target is left running, and
   what was sampled is reported. */
#ifndef NIOS_GPROF_SIGNALS_H
#define NIOS_GPROF_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

enum { CAUGHT_SIGNAL_COUNT = 6 };

/* Starts zeroed. Catching twice is the same as once. */
struct signal_catch {
    bool active;
    struct sigaction earlier[CAUGHT_SIGNAL_COUNT];
};

void signals_catch(struct signal_catch *signals);
bool signals_arrived(void);
void signals_release(struct signal_catch *signals);

#endif
