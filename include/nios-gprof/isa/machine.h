/* What to call a machine in a message, whether or not it has a scanner. */
#ifndef NIOS_GPROF_MACHINE_H
#define NIOS_GPROF_MACHINE_H

#include "nios-gprof/base/target.h"

struct machine_name {
    char text[32];
};

struct machine_name machine_name(const struct target *target);

#endif
