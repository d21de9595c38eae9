#include "tests/runtime/host_port.h"

#include "nios-gprof/source/source.h"
#include "tests/support/test.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_RANGES = 8 };

static struct {
    char *code;
    char log_path[256];
    FILE *log;
    struct nios_gprof_range ranges[MOST_RANGES];
    struct nios_gprof_config config;
    bool masked;
    unsigned depth;
    void (*handler)(unsigned depth);
} host;

static void take_interrupts(void)
{
    if (host.masked || !host.handler)
        return;
    host.depth++;
    host.handler(host.depth);
    host.depth--;
}

uint32_t nios_gprof_mask(void)
{
    take_interrupts();
    bool before = host.masked;
    host.masked = true;
    return before;
}

void nios_gprof_unmask(uint32_t before)
{
    assert_true(host.masked);
    host.masked = before;
    take_interrupts();
}

static void put(char character)
{
    assert_false(host.masked);
    fputc(character, host.log);
    take_interrupts();
}

void host_boot(void)
{
    /* The runtime keeps 32 bits of an address, so ask for a place where that is all of it. */
    void *low = (void *)0x10000000; // NOLINT(performance-no-int-to-ptr)
    host.code =
        mmap(low, HOST_CODE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(host.code, MAP_FAILED); // NOLINT(performance-no-int-to-ptr)
    const char *folder = getenv("TMPDIR");
    snprintf(host.log_path, sizeof host.log_path, "%s/consoleXXXXXX", folder ? folder : "/tmp");
    host.log = fdopen(mkstemp(host.log_path), "w");
    assert_non_null(host.log);
    host.handler = NULL;
    nios_gprof_init(NULL);
}

void host_shut_down(void)
{
    assert_false(host.masked);
    nios_gprof_init(NULL);
    free(host.config.buffer);
    host.config.buffer = NULL;
    fclose(host.log);
    unlink(host.log_path);
    munmap(host.code, HOST_CODE_BYTES);
}

const char *host_code(uint32_t offset)
{
    return host.code + offset;
}

uint32_t host_address(uint32_t offset)
{
    return (uint32_t)(uintptr_t)host.code + offset;
}

struct nios_gprof_config *host_configure(size_t buffer_bytes, const uint32_t *bounds,
                                         unsigned range_count)
{
    assert_in_range(range_count, 1, MOST_RANGES);
    for (size_t i = 0; i < range_count; i++)
        host.ranges[i] =
            (struct nios_gprof_range){host_code(bounds[2 * i]), host_code(bounds[2 * i + 1])};
    free(host.config.buffer);
    host.config = (struct nios_gprof_config){.buffer = memory_allocate(buffer_bytes, 1),
                                             .buffer_bytes = buffer_bytes,
                                             .ranges = host.ranges,
                                             .range_count = range_count,
                                             .rate = 1000,
                                             .put = put};
    memset(host.config.buffer, 0xa5, buffer_bytes);
    return &host.config;
}

void host_interrupt_with(void (*handler)(unsigned depth))
{
    host.handler = handler;
}

size_t host_console_size(void)
{
    return ftell(host.log);
}

void host_read(struct recording *recording, unsigned run, struct notices *notices)
{
    fflush(host.log);
    *recording = (struct recording){0};
    assert_succeeds(
        recording_read(recording, host.log_path, &(struct read_options){.run = run}, notices));
    recording_finish(recording);
}

uint64_t calls_of(const struct recording *recording, uint32_t from, uint32_t self)
{
    for (size_t i = 0; i < recording->arcs.count; i++)
        if (recording->arcs.items[i].from == from && recording->arcs.items[i].self == self)
            return recording->arcs.items[i].count;
    return 0;
}

uint64_t samples_at(const struct recording *recording, uint64_t address)
{
    uint64_t count = 0;
    for (size_t i = 0; i < recording->histograms.count; i++) {
        const struct histogram *histogram = &recording->histograms.items[i];
        for (size_t j = 0; j < histogram->bins.count; j++) {
            struct bin bin = histogram->bins.items[j];
            if (histogram_bin_start(histogram, bin.index) <= address &&
                address < histogram_bin_start(histogram, bin.index + 1))
                count += bin.count;
        }
    }
    return count;
}
