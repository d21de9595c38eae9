/* Firmware that profiles bytes, in two ranges that meet, while a timer that must not count runs. */
#include "board.h"

static uint32_t buffer[1024];
static const struct nios_gprof_range code[] = {{text_start, text_start + 101},
                                               {text_start + 101, text_end}};
static const struct nios_gprof_config config = {
    .buffer = buffer,
    .buffer_bytes = sizeof buffer,
    .ranges = code,
    .range_count = 2,
    .rate = 1,
    .unit = "bytes",
    .put = board_put,
};

AS_WRITTEN static void allocate(uint32_t bytes)
{
    nios_gprof_sample_at((const char *)__builtin_return_address(0) - 2, bytes);
}

AS_WRITTEN static void packets(void)
{
    for (int i = 0; i < 1000; i++)
        allocate(1500);
}

AS_WRITTEN static void frame(void)
{
    nios_gprof_sample(640 * 480);
}

int main(void)
{
    nios_gprof_init(&config);
    nios_gprof_start();
    board_timer(5000);
    packets();
    frame();
    frame();
    board_timer(0);
    nios_gprof_dump();
    return 0;
}
