/* What a board gives the sample firmware. Boards are compiled with -pg like everything else. */
#ifndef BOARD_H
#define BOARD_H

#include "nios_gprof.h"

#define UNPROFILED __attribute__((no_instrument_function))
/* Keeps a function's calls as they are written, at any level of optimisation. */
#define AS_WRITTEN __attribute__((noipa))

extern const char text_start[], text_end[];

void board_put(char character);
/* Calls on_tick from the timer's interrupt, about that often. A rate of 0 stops it. */
void board_timer(uint32_t rate);
/* Calls on_request from an interrupt that the timer's may preempt, and returns after it. */
void board_request(void);

void on_tick(void);
void on_request(void);

/* From start.c: the board's start-up code calls `boot`, which calls main. */
void boot(void);
void print(const char *text);
void print_number(uint32_t number);
int main(void);

#endif
