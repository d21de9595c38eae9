/* Samples whole rounds of the paths program, or with -DTICKS that many stacks. The tick sends its
   own line and then starts the timer again, so that the rate can be far higher than on a real
   board.

   -DCALLS counts the calls too, -DIN_MEMORY sends the RAM as a debugger would save it, and
   -DSEMIHOSTING and -DRTT use those ways out. */
#include "board.h"

#if defined(SEMIHOSTING)
#include "nios_gprof_semihosting.h"
#define PUT nios_gprof_semihosting_put
#elif defined(RTT)
#include "nios_gprof_rtt.h"
#define PUT nios_gprof_rtt_put
#elif defined(IN_MEMORY)
#define PUT NULL
#else
#define PUT board_put
#endif

#ifndef RATE
#define RATE 3000
#endif
enum { FEWEST_TICKS = 1800 };

extern const char ram_start[];
void paths_round(void);

static char buffer[1920];
static const struct nios_gprof_stacks_config sampler = {
    buffer, sizeof buffer, {{text_start, text_end}}, {stacks_start, stacks_end}, RATE, PUT, NULL};
static volatile uint32_t ticks;

#ifdef RTT
/* What a probe does, by the offsets that it knows. */
UNPROFILED static void send(void)
{
    volatile uint32_t *block = (volatile uint32_t *)&nios_gprof_rtt;
    const char *ring = (const char *)block[7];
    while (nios_gprof_stacks_send(nios_gprof_rtt_room()))
        for (; block[10] != block[9]; block[10] = (block[10] + 1) % block[8])
            board_put(ring[block[10]]);
}
#else
UNPROFILED static void send(void)
{
    while (nios_gprof_stacks_send(NIOS_GPROF_ALL))
        continue;
}
#endif

UNPROFILED __attribute__((noreturn)) static void finish(void)
{
    nios_gprof_stacks_stop();
    send();
#ifdef IN_MEMORY
    for (const char *byte = ram_start; byte != stacks_start; byte++)
        board_put(*byte);
#else
    report("ticks", ticks);
#endif
    board_exit();
}

UNPROFILED void on_tick(void)
{
    send();
    ticks = ticks + 1;
#ifdef TICKS
    if (ticks == TICKS)
        finish();
#endif
    board_timer(nios_gprof_jitter(RATE));
}

int main(void)
{
#ifdef RTT
    nios_gprof_rtt_init();
    print((const char *)nios_gprof_rtt.mark);
#endif
    nios_gprof_stacks_init(&sampler);
    nios_gprof_stacks_start();
#ifdef CALLS
    static uint32_t counters[1024];
    static const struct nios_gprof_config counter = {
        counters, sizeof counters, sampler.code, 1, RATE, NULL, board_put};
    nios_gprof_init(&counter);
    nios_gprof_start();
    nios_gprof_sample(1000000); /* time that the stacks do not have */
#endif
    board_timer(RATE);
    uint32_t rounds = 0;
    for (; ticks < FEWEST_TICKS; rounds++)
        paths_round();
    board_timer(0);
#ifdef CALLS
    nios_gprof_stop();
    nios_gprof_dump();
#endif
    report("rounds", rounds);
    finish();
}
