/* QEMU's log with -d in_asm,exec,nochain,int. A block is listed once, when it is translated, and
   each attempt to run it is one line. What follows that line may take back all of it or some.

       IN: reset
       0x00000060:  b508       push     {r3, lr}

       Trace 0: 0x7fb330000100 [00800400/00000060/00000110/ff020200] reset
*/
#include "src/source/trace/formats/format.h"

#include "nios-gprof/base/text.h"

#include <ctype.h>

/* In the last of the fields in brackets. */
enum { FLAGS_COUNT_MASK = 0x1ff, FLAG_NO_CHAINING = 0x200 };
/* A block that has no listing ends by these at the latest. */
enum { MOST_INSTRUCTIONS = 512, SMALLEST_PAGE = 1024 };

static const char flags_hint[] = "run QEMU with -icount shift=5 -d in_asm,exec,nochain,int -D FILE";

/* One address may have many, of different lengths, so it is known by its place in the host. */
struct translation {
    uint64_t host, address;
    uint32_t block; /* NO_INDEX if its listing came before the log began */
    uint32_t limit; /* on its instructions */
};

struct attempt {
    struct follower *follower; /* NULL if there is none */
    struct translation translation;
    uint64_t rewound_to; /* or NO_ADDRESS */
    uint32_t line;
};

struct qemu_log {
    struct trace *trace;
    ARRAY(struct translation) translations;
    struct index_table index;
    ARRAY(uint32_t) listing; /* instructions that await their translation */
    bool is_listing, symbol_is_start, has_unlisted, is_memory_fault;
    struct follower *core; /* of the last attempt */
    struct attempt pending;
};

/* What the image says that an unlisted block holds, given what ran next, or NO_ADDRESS. */
static uint32_t infer_block(struct qemu_log *log, const struct translation *translation,
                            uint64_t next)
{
    struct trace_code *code = &log->trace->code;
    uint32_t members[MOST_INSTRUCTIONS];
    size_t count = 0, before_next = 0;
    uint64_t address = translation->address, end = NO_ADDRESS;
    struct instruction branch = {0};
    while (count < translation->limit && address < end) {
        before_next = address == next ? count : before_next;
        members[count] = trace_code_at(code, address);
        const struct instruction *last = &code->instructions.items[members[count++]].decoded;
        if (end == NO_ADDRESS &&
            (last->control != CONTROL_NONE || last->size == 0 || last->sleeps)) {
            branch = *last;
            end = instruction_end(last) + code->load_offset;
        }
        address += last->size;
    }
    log->has_unlisted = true;
    bool loops_to_next = branch.target + code->load_offset == next && next % SMALLEST_PAGE != 0;
    return trace_code_block(code, members, before_next && !loops_to_next ? before_next : count);
}

/* The part of the pending block that ran, given what ran next, or NO_ADDRESS. */
static uint32_t take_pending(struct qemu_log *log, uint64_t next)
{
    struct attempt *attempt = &log->pending;
    struct trace_code *code = &log->trace->code;
    attempt->follower = NULL;
    log->trace->line = attempt->line;
    bool is_rewound = attempt->rewound_to != NO_ADDRESS;
    uint32_t block = attempt->translation.block;
    if (block == NO_INDEX)
        block = infer_block(log, &attempt->translation, is_rewound ? NO_ADDRESS : next);
    if (!is_rewound)
        return block;
    /* For most processors, QEMU names the start of the block wherever it has stopped. */
    uint32_t part = next == NO_ADDRESS
                        ? NO_INDEX
                        : trace_code_cut(code, block, trace_code_at(code, next), false);
    if (part == NO_INDEX)
        part = trace_code_cut(code, block, trace_code_at(code, attempt->rewound_to), false);
    return part != NO_INDEX ? part : block;
}

static inline void run_pending(struct qemu_log *log, uint64_t next)
{
    if (log->pending.follower)
        follower_run_block(log->core, take_pending(log, next));
}

/* The loader of qemu-user chooses where a position-independent program goes, and names _start. */
static void find_load_offset(struct trace_code *code, uint64_t start)
{
    uint64_t offset = start - code->image->entry;
    if (code->image->position_independent && !code->load_offset && offset % SMALLEST_PAGE == 0)
        code->load_offset = offset;
}

static bool parse_attempt(struct line rest, uint64_t *core, struct translation *translation,
                          struct line *flags)
{
    uint64_t segment;
    if (!take_through(&rest, "Trace ") || !take_digits(&rest, 10, core) ||
        !take_text(&rest, ": ") || !take_hex(&rest, &translation->host) ||
        !take_text(&rest, " [") || !take_digits(&rest, 16, &segment) || !take_text(&rest, "/") ||
        !take_digits(&rest, 16, &translation->address) || !take_text(&rest, "/"))
        return false;
    *flags = rest;
    return true;
}

static void refuse_chaining(struct trace *trace)
{
    trace->is_cut = false;
    trace_fail(trace, flags_hint,
               "QEMU made this log without nochain, so it lacks most of what ran");
}

static void describe_translation(struct qemu_log *log, struct translation *translation,
                                 struct line rest, bool is_listed)
{
    uint64_t flags = FLAG_NO_CHAINING;
    if (take_through(&rest, "/") && take_digits(&rest, 16, &flags) && take_text(&rest, "]") &&
        !(flags & FLAG_NO_CHAINING))
        refuse_chaining(log->trace);
    translation->limit = flags & FLAGS_COUNT_MASK ? flags & FLAGS_COUNT_MASK : MOST_INSTRUCTIONS;
    translation->block = NO_INDEX;
    if (is_listed) {
        translation->block =
            trace_code_block(&log->trace->code, log->listing.items, log->listing.count);
        log->listing.count = 0;
    }
}

static void read_attempt(struct qemu_log *log, uint64_t core, struct translation seen,
                         struct line flags)
{
    struct trace *trace = log->trace;
    struct index_probe probe = index_table_probe(&log->index, hash_pair(seen.host, 0));
    uint32_t index;
    while ((index = index_probe_next(&probe)) != NO_INDEX &&
           log->translations.items[index].host != seen.host)
        continue;
    /* With several processors, another's line may come between a listing and its first attempt. */
    bool is_listed = log->listing.count > 0 &&
                     log->listing.items[0] == trace_code_at(&trace->code, seen.address);
    if (index == NO_INDEX || is_listed || log->translations.items[index].address != seen.address) {
        describe_translation(log, &seen, flags, is_listed);
        if (index == NO_INDEX) {
            index_probe_add(&probe, index = log->translations.count);
            ARRAY_PUSH(&log->translations)->host = seen.host;
        }
        log->translations.items[index] = seen;
    }
    uint32_t line = trace->line;
    struct follower *follower = trace_core(trace, core);
    run_pending(log, follower == log->core ? seen.address : NO_ADDRESS);
    log->core = follower;
    log->pending = (struct attempt){follower, log->translations.items[index], NO_ADDRESS, line};
    log->is_listing = false;
}

/* Opcode bytes come in groups with one space between, and not from every disassembler. */
static void read_listed(struct qemu_log *log, uint64_t address, struct line rest)
{
    struct trace *trace = log->trace;
    struct line bytes = rest;
    uint64_t value;
    while (take_spaces(&bytes) && take_digits(&bytes, 16, &value) == 2 && at_word_end(bytes))
        if (bytes.start == bytes.end)
            return;                /* the rest of a long instruction */
    if (line_after(rest, "OBJD-")) /* raw bytes, from a QEMU that cannot disassemble them */
        return;
    uint32_t instruction = trace_code_at(&trace->code, address);
    *ARRAY_PUSH(&log->listing) = instruction;
    take_spaces(&rest);
    for (unsigned offset = 0;;) {
        const char *start = rest.start;
        unsigned digits = take_digits(&rest, 16, &value);
        bool is_word = true; /* such as "fadd" */
        for (const char *at = start; at < rest.start; at++)
            is_word &= isalpha(*at) != 0;
        if (digits % 2 != 0 || !take_text(&rest, " ") || digits == 0)
            return;
        if (!is_word)
            trace_check_opcode(trace, instruction, offset, value, digits / 2);
        offset += digits / 2;
    }
}

static void take_exception(struct qemu_log *log)
{
    bool is_unsure = log->is_memory_fault ||
                     (log->pending.follower && log->pending.translation.block == NO_INDEX);
    run_pending(log, NO_ADDRESS);
    follower_take_exception(log->core, is_unsure);
    log->is_memory_fault = false;
}

static void take_interrupt_before(struct qemu_log *log, uint64_t address)
{
    run_pending(log, address);
    follower_reach(log->core, address);
    take_exception(log);
}

static void take_fault_at(struct qemu_log *log, uint64_t address)
{
    struct trace_code *code = &log->trace->code;
    uint32_t part = NO_INDEX;
    if (log->pending.follower) {
        uint32_t whole = take_pending(log, NO_ADDRESS);
        part = trace_code_cut(code, whole, trace_code_at(code, address), true);
        follower_run_block(log->core, part != NO_INDEX ? part : whole);
    }
    if (part == NO_INDEX) /* it could not be fetched */
        follower_reach(log->core, address);
    take_exception(log);
}

/* Each kind of processor has its own words for these. Those that are missing here are still found
   by the follower. */
static void read_exception(struct qemu_log *log, struct line rest)
{
    uint64_t number;
    if (take_through(&rest, "Taking exception ")) {
        log->is_memory_fault = line_after(rest, "[Data Abort]");
    } else if (take_through(&rest, "...from EL") || take_through(&rest, "...taking pending ")) {
        take_exception(log);
    } else if (take_through(&rest, "...loaded new PC ") && take_hex(&rest, &number)) {
        if (log->core->takes_exception)
            follower_reach(log->core, number);
    } else if (take_through(&rest, "Exception return: ")) {
        run_pending(log, NO_ADDRESS);
        follower_end_exception(log->core);
    } else if (take_through(&rest, "interrupt at pc=") && take_hex(&rest, &number)) {
        take_interrupt_before(log, number);
    } else if (take_through(&rest, "_do_interrupt: hart:") && take_digits(&rest, 10, &number)) {
        bool is_interrupt = line_after(rest, "async:1");
        struct follower *hart = trace_core(log->trace, number);
        if (hart != log->core)
            run_pending(log, NO_ADDRESS);
        log->core = hart;
        if (take_through(&rest, "epc:") && take_hex(&rest, &number))
            (is_interrupt ? take_interrupt_before : take_fault_at)(log, number);
    }
}

static void read_other(struct qemu_log *log, struct line line)
{
    struct line rest = line;
    uint64_t address;
    if (take_through(&rest, "IN:") && at_word_end(rest)) {
        log->listing.count = 0;
        log->is_listing = true;
        log->symbol_is_start = take_text(&rest, " _start") && rest.start == rest.end;
    } else if (take_through(&rest, "OUT: [") || take_through(&rest, "OP:")) {
        log->is_listing = false;
    } else if (take_through(&rest, "Stopped execution of TB chain before ")) {
        if (log->pending.follower && take_hex(&rest, &address) &&
            address == log->pending.translation.host) {
            log->pending.follower = NULL;
            follower_reach(log->core, log->pending.translation.address);
        }
    } else if (take_through(&rest, "rewound execution of TB to ") && take_hex(&rest, &address)) {
        log->pending.rewound_to = address;
    } else if (take_through(&rest, "Linking TBs ")) {
        refuse_chaining(log->trace);
    } else if (log->is_listing && take_through(&rest, "0x") && take_digits(&rest, 16, &address) &&
               take_text(&rest, ": ")) {
        if (log->listing.count == 0 && log->symbol_is_start)
            find_load_offset(&log->trace->code, address);
        read_listed(log, address, rest);
    } else {
        read_exception(log, line);
    }
}

/* A log that only lists code is claimed too, so that its reader can say what is missing. */
static bool claims(struct line line, const struct read_options *options)
{
    uint64_t number;
    if (parse_attempt(line, &number, &(struct translation){0}, &line))
        return true;
    if (!take_text(&line, "IN: "))
        return false;
    char *symbol = text_format("%.*s", (int)(line.end - line.start), line.start);
    bool is_symbol = image_symbol_value(options->image, symbol, &number);
    free(symbol);
    return is_symbol;
}

static void read_log(struct trace *trace, struct lines *lines)
{
    struct qemu_log log = {.trace = trace, .core = trace_core(trace, 0)};
    for (struct line line, flags; trace_next_line(trace, lines, &line);) {
        struct translation seen;
        uint64_t core;
        if (parse_attempt(line, &core, &seen, &flags))
            read_attempt(&log, core, seen, flags);
        else
            read_other(&log, line);
    }
    trace->is_cut = false;
    if (!trace->error)
        run_pending(&log, NO_ADDRESS);
    if (log.translations.count == 0)
        trace_fail(trace, flags_hint, "QEMU's log lists code, but does not say what ran");
    if (log.has_unlisted)
        notice_add(trace->reading->notices,
                   "%s: the log does not list every block that ran, so the lengths of some were "
                   "taken from the executable",
                   trace->reading->stream->name);
    free(log.translations.items);
    free(log.listing.items);
    index_table_deinit(&log.index);
}

const struct trace_format qemu_format = {claims, read_log};
