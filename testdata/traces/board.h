/* What program.c needs of a processor. raise_first() leads to on_first(), in which raise_urgent()
   leads at once to a nested on_urgent(), and raise_late() to on_late() as soon as that has ended.
   yield() goes to the next task, by way of an exception. */
enum { TASKS = 3 };
typedef unsigned jump_buffer[16];

int board_setjmp(jump_buffer buffer) __attribute__((returns_twice));
void board_longjmp(jump_buffer buffer) __attribute__((noreturn));
void raise_first(void), raise_urgent(void), raise_late(void), yield(void);
void on_first(void), on_urgent(void), on_late(void);
void start_tasks(void (*const *entries)(void)) __attribute__((noreturn));
void finish(void) __attribute__((noreturn));
int main(void);
