/* A small data logger, as the sample for stack profiles. Three tasks and an interrupt share crc32
   and copy_bytes in different measure, which only stacks can show. The kernel is a toy: each task
   starts the next when its work is done. */
#include "board.h"

enum { RATE = 100, SECONDS = 12, STACK_WORDS = 192, READINGS = 256, TAPS = 24, PACKET = 1024 };
enum { SENSOR, NETWORK, LOGGER, IDLE, TASKS };

static uint32_t stacks[TASKS][STACK_WORDS] __attribute__((aligned(8)));
static volatile unsigned current = TASKS, ticks;
static int16_t readings[READINGS], filtered[READINGS];
static uint8_t packet[PACKET], frame[PACKET], page[PACKET];
static uint32_t noise = 1;
volatile uint32_t checksum;

AS_WRITTEN static void copy_bytes(void *to, const void *from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((volatile uint8_t *)to)[i] = ((const uint8_t *)from)[i];
}

static inline uint32_t crc_step(uint32_t crc)
{
    return crc & 1 ? crc >> 1 ^ 0xedb88320 : crc >> 1;
}

AS_WRITTEN static uint32_t crc32(const uint8_t *bytes, size_t size)
{
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < size; i++) {
        crc ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc_step(crc);
    }
    return ~crc;
}

AS_WRITTEN static void read_adc(void)
{
    for (int i = 0; i < READINGS; i++)
        readings[i] = (int16_t)((noise = noise * 1103515245 + 12345) >> 20);
    copy_bytes(packet, readings, sizeof readings);
}

AS_WRITTEN static void low_pass(void)
{
    for (int i = TAPS; i < READINGS; i++) {
        int32_t sum = 0;
        for (int tap = 0; tap < TAPS; tap++)
            sum += readings[i - tap] * (TAPS - tap);
        filtered[i] = (int16_t)(sum >> 8);
    }
}

AS_WRITTEN static void build_frame(size_t size)
{
    copy_bytes(frame, packet, size);
    checksum = crc32(frame, size);
}

AS_WRITTEN static void send_telemetry(void)
{
    build_frame(PACKET - noise % 256);
    copy_bytes(packet, filtered, sizeof filtered);
    checksum++;
}

AS_WRITTEN static void send_heartbeat(void)
{
    build_frame(96);
    checksum++;
}

AS_WRITTEN static void write_flash_page(void)
{
    for (int part = 0; part < 3; part++)
        copy_bytes(page, frame, PACKET);
    checksum = crc32(page, 192);
}

/* The ADC's interrupt. */
void on_request(void)
{
    read_adc();
    checksum++;
}

static void sensor_task(void), network_task(void), logger_task(void), idle_task(void);

__attribute__((noreturn, always_inline)) static inline void switch_to(unsigned task)
{
    static void (*const entries[])(void) = {sensor_task, network_task, logger_task, idle_task};
    current = task;
    board_enter(stacks[task] + STACK_WORDS, entries[task]);
}

static void sensor_task(void)
{
    board_request();
    low_pass();
    switch_to(NETWORK);
}

static void network_task(void)
{
    send_telemetry();
    send_heartbeat();
    switch_to(LOGGER);
}

static void logger_task(void)
{
    write_flash_page();
    switch_to(IDLE);
}

static void idle_task(void)
{
    for (uint32_t left = 20000; left; left--)
        __asm__ volatile("nop");
    bool is_over = ticks >= RATE * SECONDS;
    while (nios_gprof_stacks_send(NIOS_GPROF_ALL))
        continue;
    if (is_over)
        board_exit();
    switch_to(SENSOR);
}

static const char *current_task(struct nios_gprof_range *stack)
{
    static const char *const names[] = {"sensor", "network", "logger", "IDLE"};
    if (current == TASKS)
        return NULL;
    stack->start = stacks[current];
    stack->end = stacks[current] + STACK_WORDS;
    return names[current];
}

void on_tick(void)
{
    if (++ticks == RATE * SECONDS)
        nios_gprof_stacks_stop();
}

int main(void)
{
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
    print("data logger: starting\r\n");
    nios_gprof_stacks_init(&sampler);
    nios_gprof_stacks_start();
    board_timer(RATE);
    switch_to(SENSOR);
}
