/* Firmware whose profile is known. Its first dump holds a fixed division of time. The rest come
   from three levels of interrupt that share an arc, and are taken while they run. */
#include "board.h"

enum { ROUNDS = 50, STEPS = 2000, SLOW_RATE = 2000, FAST_RATE = 9973, REQUESTS = 3000 };

/* Each is written at one level of interrupt only. */
static volatile uint32_t ticks, nested_ticks, characters;
static volatile bool in_request;

#define SPINNER(name) \
    AS_WRITTEN static void name(uint32_t steps) \
    { \
        while (steps--) \
            __asm__ volatile("nop; nop"); \
    }
SPINNER(tenth)
SPINNER(three_tenths)
SPINNER(six_tenths)

AS_WRITTEN static void leaf(void)
{
    __asm__ volatile("");
}

/* At -O2 this is a tail call, where the instruction set has them. */
AS_WRITTEN static void shared(void)
{
    leaf();
}

AS_WRITTEN static void burst(uint32_t calls)
{
    while (calls--)
        shared();
}

void on_tick(void)
{
    ticks++;
    nested_ticks += in_request;
    burst(1);
}

void on_request(void)
{
    in_request = true;
    burst(5);
    in_request = false;
}

/* Fills every argument register of every calling convention here. */
AS_WRITTEN static bool arguments_survive(int a, int b, int c, int d, int e, int f, int g, int h,
                                         double s, double t, double u, double v, double w, double x,
                                         double y, double z)
{
    __asm__ volatile("");
    return a == 1 && b == 2 && c == 3 && d == 4 && e == 5 && f == 6 && g == 7 && h == 8 &&
           s == 1.1 && t == 2.2 && u == 3.3 && v == 4.4 && w == 5.5 && x == 6.6 && y == 7.7 &&
           z == 8.8;
}

AS_WRITTEN static void put(char character)
{
    characters++;
    board_put(character);
}

static uint32_t buffer[NIOS_GPROF_BUFFER_WORDS(6 * 1024)];
static const struct nios_gprof_range code = {text_start, text_end};
static const struct nios_gprof_config config = {
    .buffer = buffer,
    .buffer_bytes = sizeof buffer,
    .ranges = &code,
    .range_count = 1,
    .rate = SLOW_RATE,
    .put = put,
};

AS_WRITTEN static void divide_time(void)
{
    board_timer(SLOW_RATE);
    for (int round = 0; round < ROUNDS; round++) {
        uint32_t steps = STEPS + 37 * round; /* so that no round keeps time with the timer */
        tenth(steps);
        three_tenths(3 * steps);
        six_tenths(6 * steps);
    }
    board_timer(0);
}

AS_WRITTEN static void nest_interrupts(void)
{
    board_timer(FAST_RATE);
    for (int request = 1; request <= REQUESTS; request++) {
        board_request();
        burst(7);
        if (request % 1024 == 0)
            nios_gprof_dump();
    }
    board_timer(0);
}

int main(void)
{
    report("ready", nios_gprof_init(&config));

    nios_gprof_start();
    burst(100);
    nios_gprof_reset();
    divide_time();
    nios_gprof_stop();
    nios_gprof_dump();

    nios_gprof_start();
    characters = 0;
    uint32_t survivals = 0;
    for (volatile int call = 0; call < 2; call++) /* a new arc, then a known one */
        survivals +=
            arguments_survive(1, 2, 3, 4, 5, 6, 7, 8, 1.1, 2.2, 3.3, 4.4, 5.5, 6.6, 7.7, 8.8);
    nest_interrupts();
    nios_gprof_stop();

    report("survivals", survivals);
    report("ticks", ticks);
    report("nested_ticks", nested_ticks);
    report("characters", characters);
    nios_gprof_dump();
    return 0;
}
