/* Two tasks and two levels of interrupt that share the time 4 : 3 : 2 : 1, and send the samples
   from a third task. */
#include "board.h"

enum { ROUNDS = 400, STEPS = 1500, RATE = 700, STACK_WORDS = 256 };
enum { CONTROL, LOGGER, SENDER, TASKS };

static uint32_t stacks[TASKS][STACK_WORDS] __attribute__((aligned(16)));
static volatile unsigned current = TASKS, level, rounds;

static const char *current_task(struct nios_gprof_range *stack)
{
    static const char *const names[] = {"control", NULL, "sender"};
    if (current == TASKS)
        return NULL;
    stack->start = stacks[current];
    stack->end = stacks[current] + STACK_WORDS;
    return names[current];
}

static char buffer[1920];
static const struct nios_gprof_stacks_config sampler = {
    .buffer = buffer,
    .buffer_bytes = sizeof buffer,
    .code = {{text_start, text_end}},
    .stack = {stacks_start, stacks_end},
    .rate = RATE,
    .put = board_put,
    .task = current_task,
};

AS_WRITTEN static void spin(uint32_t steps)
{
    while (steps--)
        __asm__ volatile("nop; nop");
}

AS_WRITTEN static void inner_work(void)
{
    spin(STEPS);
    __asm__ volatile("");
}

AS_WRITTEN static void outer_work(void)
{
    spin(2 * STEPS);
    level = 1;
    board_request();
    level = 0;
}

void on_request(void)
{
    (level ? inner_work : outer_work)();
    __asm__ volatile("");
}

static void control_task(void), logger_task(void), sender_task(void);

AS_WRITTEN static void switch_to(unsigned task)
{
    static void (*const entries[])(void) = {control_task, logger_task, sender_task};
    current = task;
    board_enter(stacks[task] + STACK_WORDS, entries[task]);
}

static void control_task(void)
{
    spin(4 * STEPS);
    board_request();
    for (;;)
        switch_to(LOGGER);
}

static void logger_task(void)
{
    spin(3 * STEPS);
    for (;;)
        switch_to(SENDER);
}

static void sender_task(void)
{
    rounds = rounds + 1;
    if (rounds == ROUNDS)
        nios_gprof_stacks_stop();
    while (nios_gprof_stacks_send(16))
        continue;
    if (rounds == ROUNDS)
        board_exit();
    for (;;)
        switch_to(CONTROL);
}

int main(void)
{
    nios_gprof_stacks_init(&sampler);
    nios_gprof_stacks_start();
    board_timer(RATE);
    switch_to(CONTROL);
    return 0;
}
