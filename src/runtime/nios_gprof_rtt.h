/* SPDX-License-Identifier: MIT */
/* A `put` for RTT: a ring that a debug probe reads while the core runs. Include it in one file, and
   only if the firmware has no RTT of its own, since a probe looks for one control block. */
#ifndef NIOS_GPROF_RTT_H
#define NIOS_GPROF_RTT_H

#include <stddef.h>
#include <stdint.h>

#ifndef NIOS_GPROF_RTT_BYTES
#define NIOS_GPROF_RTT_BYTES 512
#endif

static volatile struct {
    char mark[16];
    uint32_t rings_up, rings_down;
    const char *name;
    volatile char *ring;
    uint32_t ring_bytes, written, read, flags;
} nios_gprof_rtt;

__attribute__((no_instrument_function)) static inline void nios_gprof_rtt_init(void)
{
    static volatile char ring[NIOS_GPROF_RTT_BYTES];
    nios_gprof_rtt.rings_up = 1;
    nios_gprof_rtt.name = "nios-gprof";
    nios_gprof_rtt.ring = ring;
    nios_gprof_rtt.ring_bytes = sizeof ring;
    /* Last, and from a text in which the probe will not find it. */
    for (unsigned i = 0; i < 10; i++)
        nios_gprof_rtt.mark[9 - i] = "TTR REGGES"[i];
}

/* What `put` takes without waiting. With nios_gprof_stacks_send(nios_gprof_rtt_room()), the
   firmware runs on while no probe is attached. */
__attribute__((no_instrument_function)) static inline size_t nios_gprof_rtt_room(void)
{
    uint32_t read = nios_gprof_rtt.read, written = nios_gprof_rtt.written;
    return read - written - 1 + (read > written ? 0 : NIOS_GPROF_RTT_BYTES);
}

__attribute__((no_instrument_function)) static inline void nios_gprof_rtt_put(char character)
{
    while (!nios_gprof_rtt_room())
        continue;
    uint32_t written = nios_gprof_rtt.written;
    nios_gprof_rtt.ring[written++] = character;
    nios_gprof_rtt.written = written < NIOS_GPROF_RTT_BYTES ? written : 0;
}

#endif
