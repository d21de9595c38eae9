// The runtime's headers and macros, as C++ uses them.
#include "nios_gprof_rtt.h"
#include "nios_gprof_semihosting.h"
#include "nios_gprof_stacks.h"

namespace timers {
static void on_spare()
{
    nios_gprof_stacks_tick();
}
} // namespace timers

NIOS_GPROF_HANDLER(spare_entry, timers::on_spare)
