/* Spike's -l and --log-commits, alone or together. The lone digit is a commit's privilege level.

       core   0: 0x80000004 (0x00002075) c.jal   pc + 172
       core   0: 3 0x80000004 (0x2075) x1  0x80000006
       core   0: Executed 12 times
       core   0: exception interrupt #7, epc 0x800000aa
*/
#include "src/source/trace/formats/format.h"

struct logged {
    uint64_t address, opcode;
    unsigned opcode_digits;
    bool is_commit;
};

static bool take_core(struct line *rest, uint64_t *core)
{
    if (!take_through(rest, "core "))
        return false;
    take_spaces(rest);
    return take_digits(rest, 10, core) && take_text(rest, ":") && take_spaces(rest);
}

static bool parse_instruction(struct line rest, struct logged *logged)
{
    logged->is_commit = rest.end - rest.start > 2 && rest.start[1] == ' ';
    rest.start += logged->is_commit ? 2 : 0;
    return take_text(&rest, "0x") && take_digits(&rest, 16, &logged->address) &&
           take_text(&rest, " (0x") &&
           (logged->opcode_digits = take_digits(&rest, 16, &logged->opcode)) &&
           take_text(&rest, ")");
}

static bool claims(struct line line, const struct read_options *options)
{
    uint64_t core;
    (void)options;
    return take_core(&line, &core) && parse_instruction(line, &(struct logged){0});
}

/* An instruction that leads to itself is printed once, and its total later. */
static void repeat_last(struct follower *follower, uint64_t total)
{
    struct trace *trace = follower->trace;
    if (!follower->has_begun || total < 2)
        return;
    uint32_t last = follower_position(follower).instruction;
    follower_run_block(follower, trace_code_block(&trace->code, &last, 1));
    if (follower->step != NO_STEP)
        trace->steps.all.items[follower->step].count += total - 2;
}

/* An instruction that traps does not commit, and its handler returns to what follows it. */
static void run_uncommitted_trap(struct follower *follower, uint64_t address)
{
    struct trace_code *code = &follower->trace->code;
    if (!follower->has_begun)
        return;
    struct instruction last =
        code->instructions.items[follower_position(follower).instruction].decoded;
    bool jumps = control_transfers(last.control) && !last.condition;
    uint64_t following = (jumps ? last.target : instruction_end(&last)) + code->load_offset;
    if (address == following || address == last.target + code->load_offset ||
        (jumps && !last.target))
        return;
    if (trace_instruction(follower->trace, trace_code_at(code, following))->decoded.control ==
        CONTROL_TRAP)
        follower_run(follower, following, 0, 0);
}

static void read_log(struct trace *trace, struct lines *lines)
{
    bool has_listing = false;
    for (struct line rest; trace_next_line(trace, lines, &rest);) {
        struct logged logged;
        uint64_t number;
        if (!take_core(&rest, &number))
            continue;
        struct follower *follower = trace_core(trace, number);
        if (parse_instruction(rest, &logged)) {
            has_listing |= !logged.is_commit;
            if (!has_listing)
                run_uncommitted_trap(follower, logged.address);
            if (!has_listing || !logged.is_commit)
                follower_run(follower, logged.address, logged.opcode, logged.opcode_digits / 2);
        } else if (take_text(&rest, "Executed ") && take_digits(&rest, 10, &number)) {
            repeat_last(follower, number);
        } else if (take_text(&rest, "exception ")) {
            if (take_text(&rest, "interrupt") && take_through(&rest, "epc ") &&
                take_hex(&rest, &number))
                follower_reach(follower, number);
            follower_take_exception(follower, false);
        }
    }
}

const struct trace_format spike_format = {claims, read_log};
