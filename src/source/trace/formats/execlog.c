/* QEMU's execlog plugin: processor, address, opcode, text, then any accesses and registers.

       0, 0xa2, 0xffe5f7ff, "bl #0x70"
*/
#include "src/source/trace/formats/format.h"

#include <ctype.h>

struct logged {
    uint64_t core, address, opcode;
};

static bool parse(struct line rest, struct logged *logged)
{
    struct line core = {rest.start, line_after(rest, ", 0x")};
    if (!core.end)
        return false;
    rest.start = core.end;
    core.end -= strlen(", 0x");
    const char *digits = core.end;
    while (digits > core.start && isdigit(digits[-1]))
        digits--;
    core.start = digits;
    return take_digits(&core, 10, &logged->core) && take_digits(&rest, 16, &logged->address) &&
           take_text(&rest, ", 0x") && take_digits(&rest, 16, &logged->opcode) &&
           take_text(&rest, ", \"");
}

static bool claims(struct line line, const struct read_options *options)
{
    (void)options;
    return parse(line, &(struct logged){0});
}

static void read_log(struct trace *trace, struct lines *lines)
{
    struct logged logged;
    for (struct line line; trace_next_line(trace, lines, &line);) {
        if (!parse(line, &logged))
            continue;
        /* The opcode is the first four bytes, as a little-endian word. */
        follower_run(trace_core(trace, logged.core), logged.address, logged.opcode, 4);
    }
}

const struct trace_format execlog_format = {claims, read_log};
