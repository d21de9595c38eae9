/* Makes the same calls under our runtime and, when hosted, under glibc's. Between the two marks
   every arc is known, as it is for nearly all the calls of a real run. */
#if __STDC_HOSTED__
#include <signal.h>
#define AS_WRITTEN __attribute__((noipa))
#else
#include "board.h"
#endif

static volatile unsigned sink;

#define LEAF(name) \
    AS_WRITTEN static unsigned name(unsigned value) \
    { \
        sink = value; \
        return value + __LINE__; \
    }
LEAF(a)
LEAF(b)
LEAF(c)
LEAF(d)
LEAF(e)
LEAF(f)

#define CALLER(name, first, second, third, fourth) \
    AS_WRITTEN static void name(void) \
    { \
        sink += first(sink); \
        sink += second(sink); \
        sink += third(sink); \
        sink += fourth(sink); \
    }
CALLER(p, a, b, c, d)
CALLER(q, f, e, d, c)
CALLER(r, a, a, e, b)
CALLER(s, c, f, b, e)
CALLER(t, d, a, f, f)
CALLER(u, b, d, e, a)
CALLER(v, e, c, a, f)
CALLER(w, f, b, d, c)

static void (*const callers[])(void) = {p, q, r, s, t, u, v, w};

AS_WRITTEN static void call_all(void)
{
    for (unsigned i = 0; i < sizeof callers / sizeof *callers; i++)
        callers[i]();
}

AS_WRITTEN __attribute__((no_instrument_function)) static void mark(void)
{
    sink = 0;
}

#if !__STDC_HOSTED__
/* Sized for 16 KiB of code, of which this program's 41 arcs then fill a third. */
static uint32_t buffer[NIOS_GPROF_BUFFER_WORDS(16 * 1024)];
static const struct nios_gprof_range code = {text_start, text_start + 16 * 1024};
static const struct nios_gprof_config config = {buffer, sizeof buffer, &code, 1, 1, 0, board_put};
#endif

int main(void)
{
#if __STDC_HOSTED__
    signal(SIGPROF, SIG_IGN); /* keeps the sampler out of the count */
#else
    nios_gprof_init(&config);
    nios_gprof_start();
#endif
    for (volatile int round = 0; round < 2; round++) {
        call_all();
        mark();
    }
    return 0;
}
