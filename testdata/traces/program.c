/* A short run with every way of passing control that a follower could get wrong. The tests expect
   the calls and stacks that can be read off this file. */
#include "board.h"

#define KEPT __attribute__((noipa, used))
#define NO_TAIL_CALL __asm__ volatile("")

volatile unsigned sink;
static jump_buffer escape;

KEPT void leaf(unsigned n)
{
    while (n--)
        sink++;
}

KEPT void tail_second(void) { leaf(2); }
KEPT void tail_first(void) { sink++, tail_second(); }

KEPT void by_pointer(void) { leaf(1); NO_TAIL_CALL; }
static void (*volatile pointer)(void) = by_pointer;
KEPT void tail_by_pointer(void) { pointer(); }

KEPT void ping(unsigned n);
KEPT void pong(unsigned n) { if (n) ping(n - 1); }
KEPT void ping(unsigned n) { if (n) pong(n - 1); }

KEPT void recurse(unsigned n)
{
    if (n)
        recurse(n - 1);
    else
        leaf(1);
    NO_TAIL_CALL;
}

KEPT void thrower(void) { board_longjmp(escape); }
KEPT void caught(void) { leaf(1); NO_TAIL_CALL; }

/* Only the outermost activation catches. */
KEPT void catcher(unsigned depth)
{
    if (depth == 0 && board_setjmp(escape))
        caught();
    else if (depth < 2)
        catcher(depth + 1);
    else
        thrower();
    NO_TAIL_CALL;
}

KEPT void choose(unsigned n)
{
    switch (n) {
    case 0: sink += 3; break;
    case 1: leaf(1); /* falls through */
    case 2: sink ^= 5; break;
    case 3: sink <<= 1; break;
    case 4: sink = 9; break;
    case 5: sink -= 7; break;
    }
    NO_TAIL_CALL;
}

/* In RAM, and so out of a plain call's reach on some boards. */
KEPT __attribute__((section(".far"))) void far_away(void) { leaf(1); NO_TAIL_CALL; }

KEPT void on_urgent(void) { leaf(3); NO_TAIL_CALL; }
KEPT void on_late(void) { leaf(4); NO_TAIL_CALL; }
KEPT void on_first(void) { raise_urgent(); raise_late(); leaf(1); NO_TAIL_CALL; }

/* All tasks wait at one place, two calls deep. */
KEPT void wait(void) { yield(); NO_TAIL_CALL; }
KEPT void delay(void) { wait(); leaf(1); NO_TAIL_CALL; }
KEPT void red_task(void) { for (;;) leaf(5), delay(); }
KEPT void green_task(void) { for (;;) leaf(9), delay(); }

KEPT void blue_task(void)
{
    for (volatile unsigned i = 0; i < 3; i++)
        delay();
    finish();
}

int main(void)
{
    for (unsigned i = 0; i < 3; i++) {
        tail_first();
        tail_by_pointer();
        pointer();
        ping(9);
        recurse(3);
        catcher(0);
        choose(2 * i), choose(2 * i + 1);
        far_away();
        raise_first();
    }
    static void (*const tasks[TASKS])(void) = {blue_task, red_task, green_task};
    start_tasks(tasks);
}
