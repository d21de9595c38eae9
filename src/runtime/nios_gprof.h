/* SPDX-License-Identifier: MIT */
/* Exact call counts and a histogram of the PC, for firmware on one core. Link nios_gprof.c and one
   port, compile with -pg, and give the console log to nios-gprof. Threads and maskable interrupts
   may call any function at any time, except that init, reset and dump must not interrupt one
   another. For call stacks and tasks, with no -pg, see nios_gprof_stacks.h. */
#ifndef NIOS_GPROF_H
#define NIOS_GPROF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A length for the buffer that, with the runtime's own variables, takes a quarter of the code size.
   That gives a bin to every 16 bytes of code and an arc to every 140. More gives more of both. */
#define NIOS_GPROF_BUFFER_WORDS(code_bytes) ((code_bytes) / 16 - 16)

/* A stretch of memory. Where it is code, the runtime reads it to identify the build, unless the
   runtime was compiled with -DNIOS_GPROF_EXECUTE_ONLY. */
struct nios_gprof_range {
    const void *start, *end;
};

struct nios_gprof_config {
    uint32_t *buffer;
    size_t buffer_bytes;
    const struct nios_gprof_range *ranges;
    unsigned range_count; /* at least 1 */
    uint32_t rate;        /* ticks per second; with a unit, the weight that makes one of it */
    const char *unit;     /* up to 15 characters, such as "bytes"; NULL to profile time */
    void (*put)(char);    /* writes a character of the dump, and waits if it must */
};

/* Prepares an empty profile. `config` and all that it points to must last. False if a range runs
   backwards or the buffer is too small for a few arcs; the other functions then do nothing. */
bool nios_gprof_init(const struct nios_gprof_config *config);

void nios_gprof_start(void);
void nios_gprof_stop(void);

/* Forgets what has not been dumped and empties the arc table. */
void nios_gprof_reset(void);

/* Writes what was recorded since the last dump, so the dumps in a log add up to the whole run.
   Interrupts stay on and recording goes on: stop first to keep `put` out of the profile. */
void nios_gprof_dump(void);

/* Charges `weight` to the caller's own address. A macro, so that it is never a tail call. */
#define nios_gprof_sample(weight) \
    do { \
        nios_gprof_sample_caller(weight); \
        __asm__ volatile(""); \
    } while (0)
void nios_gprof_sample_caller(uint32_t weight);

/* Charges `weight` to any address: in an allocator, say, to __builtin_return_address(0). */
void nios_gprof_sample_at(const void *address, uint32_t weight);

/* nios_gprof_tick() samples the code that the timer interrupted. It does nothing if the
   configuration has a unit. */
#if !defined(__ARM_ARCH_PROFILE) || __ARM_ARCH_PROFILE != 'M'
/* Call it before the handler lets other interrupts in. */
void nios_gprof_tick(void);
#else
/* Use it in the very function that the vector table names: only that can find the stacked PC. */
#ifdef __clang__ /* whose __builtin_dwarf_cfa is the frame pointer, below the saved r7 and lr */
#define nios_gprof_tick() \
    nios_gprof_tick_frame(__builtin_return_address(0), (char *)__builtin_frame_address(0) + 8)
#else
#define nios_gprof_tick() nios_gprof_tick_frame(__builtin_return_address(0), __builtin_dwarf_cfa())
#endif
void nios_gprof_tick_frame(const void *exception_return, const void *main_stack);
#endif

/* A step of the runtime's random numbers, and of its checksums. */
__attribute__((no_instrument_function, always_inline)) static inline uint32_t
nios_gprof_mix(uint32_t value)
{
    value ^= value << 13;
    value ^= value >> 17;
    return (value ^ value << 5) + 1;
}

/* The length of the timer's next period: at random, within half of `period` either way, and equal
   to it on average. A fixed period can keep time with a loop, and then sees one place in it. */
__attribute__((no_instrument_function)) static inline uint32_t nios_gprof_jitter(uint32_t period)
{
    static uint32_t seed;
    uint32_t mask = period >> 2;
    for (unsigned shift = 16; shift; shift >>= 1)
        mask |= mask >> shift;
    uint32_t more = nios_gprof_mix(seed), less = seed = nios_gprof_mix(more);
    return period + (more & mask) - (less & mask);
}

#ifdef __cplusplus
}
#endif

#endif
