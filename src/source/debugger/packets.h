/* What a GDB server sends: framing, checksums, run lengths, hexadecimal and stop replies. */
#ifndef NIOS_GPROF_DEBUGGER_PACKETS_H
#define NIOS_GPROF_DEBUGGER_PACKETS_H

#include "nios-gprof/base/memory.h"

#include <stdbool.h>
#include <stdint.h>

enum { MOST_PACKET_BYTES = 1 << 16 };

enum packet_event {
    PACKET_UNFINISHED,
    PACKET_WHOLE,
    PACKET_NOTIFICATION, /* like a whole one, but not acknowledged */
    PACKET_ACCEPTED,     /* the server got ours */
    PACKET_REFUSED,      /* it wants ours again */
    PACKET_DAMAGED,
    PACKET_NOISE /* a byte between packets */
};

/* Starts zeroed. Free `body.items`. */
struct packet_parser {
    ARRAY(char) body; /* decoded, with a NUL after it, until the next packet starts */
    uint8_t state, sum, stated_sum;
    bool is_notification, is_damaged;
};

enum packet_event packet_parse(struct packet_parser *parser, uint8_t byte);

/* Decodes up to `room` bytes, and stops at what is no pair of digits. Returns their count. */
size_t hex_decode(const char *text, uint8_t *bytes, size_t room);
/* Writes two digits for each byte, and a NUL. */
void hex_encode(const void *bytes, size_t size, char *text);

enum stop_kind {
    STOP_NONE, /* another kind of packet */
    STOP_SIGNAL,
    STOP_BREAKPOINT, /* or a watchpoint, where the server says so */
    STOP_EXIT
};

/* GDB's numbers. */
enum { SIGNAL_INTERRUPT = 2, SIGNAL_TRAP = 5 };

struct stop_reply {
    enum stop_kind kind;
    uint8_t signal;
};

struct stop_reply stop_reply_parse(const char *body);

#endif
