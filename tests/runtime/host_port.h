/* The host as a port of the runtime. Dumps come back through the analyzer's reader. */
#ifndef NIOS_GPROF_HOST_PORT_H
#define NIOS_GPROF_HOST_PORT_H

#include "nios-gprof/recording/recording.h"
#include "src/runtime/nios_gprof.h"
#include "src/runtime/nios_gprof_port.h"

enum { HOST_CODE_BYTES = 1 << 16 };

/* Starts a test: an empty console, no interrupts, and a runtime as it is at boot. */
void host_boot(void);
void host_shut_down(void);

/* The firmware's code, and a place in it as the runtime and the reader see it. */
const char *host_code(uint32_t offset);
uint32_t host_address(uint32_t offset);

/* A configuration that lasts until the next. Its buffer is a heap block of exactly that size, so
   that a sanitizer sees any overrun. `bounds` are offsets: a start and an end for each range. */
struct nios_gprof_config *host_configure(size_t buffer_bytes, const uint32_t *bounds,
                                         unsigned range_count);

/* Runs `handler` whenever interrupts could be taken, also within itself. NULL turns it off. */
void host_interrupt_with(void (*handler)(unsigned depth));

size_t host_console_size(void);
/* The finished sum of the dumps printed so far, or with `run` that one. */
void host_read(struct recording *recording, unsigned run, struct notices *notices);

uint64_t calls_of(const struct recording *recording, uint32_t from, uint32_t self);
/* The count of the bin that holds this address. */
uint64_t samples_at(const struct recording *recording, uint64_t address);

#endif
