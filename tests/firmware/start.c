/* The C library of the sample firmware. */
#include "board.h"

extern uint32_t bss_start[], bss_end[];
int main(void);

AS_WRITTEN static void fill_bss(uint32_t value)
{
    for (volatile uint32_t *word = bss_start; word != bss_end; word++)
        *word = value;
}

/* Vendors' start-up code calls profiled functions while RAM is as power-on left it. So does this.
 */
void boot(void)
{
    fill_bss(0xa5a5a5a5);
    fill_bss(0);
    main();
}

void print(const char *text)
{
    while (*text)
        board_put(*text++);
}

void report(const char *name, uint32_t value)
{
    print(name);
    print("=");
    for (int shift = 28; shift >= 0; shift -= 4)
        board_put("0123456789abcdef"[value >> shift & 15]);
    print("\r\n");
}

__attribute__((weak)) void on_tick(void)
{
}

__attribute__((weak)) void on_request(void)
{
}
