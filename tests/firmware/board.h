/* What a board gives the sample firmware. Boards are compiled with the same flags as the rest. With
   -DSTACKS their timer drives the stack sampler, and without it the -pg runtime's histogram. */
#ifndef BOARD_H
#define BOARD_H

#include "nios_gprof_stacks.h"

#define UNPROFILED __attribute__((no_instrument_function))
/* Keeps a function's calls as they are written, at any level of optimisation. */
#ifdef __clang__
#define AS_WRITTEN __attribute__((noinline, used))
#else
#define AS_WRITTEN __attribute__((noipa))
#endif

#ifdef STACKS
#define TAKE_SAMPLE() nios_gprof_stacks_tick()
#define NEXT_PERIOD(period) nios_gprof_jitter(period)
#else
#define TAKE_SAMPLE() nios_gprof_tick()
#define NEXT_PERIOD(period) (period)
#endif

#ifdef __cplusplus
extern "C" {
#endif

extern const char text_start[], text_end[], stacks_start[], stacks_end[];

void board_put(char character);
/* Calls on_tick from the timer's interrupt, about that often. A rate of 0 stops it. */
void board_timer(uint32_t rate);
/* Calls on_request from an interrupt that the timer's may preempt, and returns after it. So may
   one more request. */
void board_request(void);
/* Starts a function on another stack, as a kernel starts a task. */
__attribute__((noreturn)) void board_enter(void *stack_end, void (*task)(void));
__attribute__((noreturn)) void board_exit(void);

void on_tick(void);
void on_request(void);

/* From start.c: the board's start-up code calls `boot`, which calls main. */
void boot(void);
void print(const char *text);
/* Prints "name=value", for the check to compare with. */
void report(const char *name, uint32_t value);

#ifdef __cplusplus
}
#endif

#endif
