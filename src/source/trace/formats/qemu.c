/* QEMU's log with -d in_asm,exec,nochain,int.

       IN: reset
       0x00000060:  b508       push     {r3, lr}

       Trace 0: 0x7fb330000100 [00800400/00000060/00000110/ff020200] reset
*/
#include "src/source/trace/formats/format.h"
#include "src/source/trace/formats/qemu_blocks.h"

#include "nios-gprof/base/text.h"

#include <ctype.h>

/* In the last of the fields in brackets. */
enum { FLAGS_COUNT_MASK = 0x1ff, FLAG_NO_CHAINING = 0x200 };
enum { LOAD_ALIGNMENT = 4096, LONGEST_INSTRUCTION = 16 };

static const char flags_hint[] = "run QEMU with -icount shift=5 -d in_asm,exec,nochain,int -D FILE";

/* Nearly all of a log is the same few lines again. They are looked up by the last digits of the
   host's address, and then need no parsing. */
enum { KNOWN_LINES = 4096, KEY_OFFSET = 15, LONGEST_KNOWN_LINE = 176 };

struct known_line {
    struct follower *core;
    uint32_t translation, size;
    char text[LONGEST_KNOWN_LINE];
};

struct qemu_log {
    struct qemu_blocks blocks;
    struct known_line *known;
    uint64_t listed_entry; /* in the image, of the listing that has just begun; or NO_ADDRESS */
    bool is_listing, is_out_of_step, is_memory_fault;
};

struct attempt {
    uint64_t core, flags;
    struct translation translation;
};

static struct known_line *known_line(const struct qemu_log *log, const void *text)
{
    return &log->known[hash_pair(load_uint((const uint8_t *)text + KEY_OFFSET, 8, false), 0) %
                       KNOWN_LINES];
}

static void read_known_lines(struct qemu_log *log, struct lines *lines)
{
    struct stream *stream = lines->stream;
    while (!log->blocks.trace->error) {
        const struct known_line *known = known_line(log, stream->next);
        if (known->size == 0 || known->size >= stream_held(stream) ||
            memcmp(stream->next, known->text, known->size) != 0)
            return;
        const uint8_t *end = stream->next + known->size;
        end += *end == '\r';
        if (*end != '\n')
            return;
        stream->next = end + 1;
        qemu_blocks_attempt(&log->blocks, known->core, known->translation,
                            ++lines->next.line_feeds);
    }
}

static bool parse_attempt(struct line rest, struct attempt *attempt)
{
    uint64_t segment;
    if (!take_through(&rest, "Trace ") || !take_digits(&rest, 10, &attempt->core) ||
        !take_text(&rest, ": ") || !take_hex(&rest, &attempt->translation.host) ||
        !take_text(&rest, " [") || !take_digits(&rest, 16, &segment) || !take_text(&rest, "/") ||
        !take_digits(&rest, 16, &attempt->translation.address) || !take_text(&rest, "/"))
        return false;
    if (!take_digits(&rest, 16, &attempt->translation.state))
        attempt->translation.state = 0;
    if (!take_through(&rest, "/") || !take_digits(&rest, 16, &attempt->flags) ||
        !take_text(&rest, "]"))
        attempt->flags = FLAG_NO_CHAINING; /* before QEMU 6.1, "Linking TBs" must tell */
    attempt->translation.limit = attempt->flags & FLAGS_COUNT_MASK;
    return true;
}

static void refuse_chaining(struct trace *trace)
{
    trace->is_cut = false;
    trace_fail(trace, flags_hint,
               "QEMU made this log without nochain, so it lacks most of what ran");
}

static void read_attempt(struct qemu_log *log, struct line line, const struct attempt *attempt)
{
    struct trace *trace = log->blocks.trace;
    if (!(attempt->flags & FLAG_NO_CHAINING))
        refuse_chaining(trace);
    struct follower *core = trace_core(trace, attempt->core);
    uint32_t translation = qemu_blocks_find(&log->blocks, attempt->translation);
    size_t size = line.end - line.start;
    if (size <= LONGEST_KNOWN_LINE && memcmp(line.start, "Trace", 5) == 0 &&
        size >= KEY_OFFSET + 8) {
        struct known_line *known = known_line(log, line.start);
        known->core = core;
        known->translation = translation;
        known->size = size;
        memcpy(known->text, line.start, size);
    }
    log->is_listing = false;
    qemu_blocks_attempt(&log->blocks, core, translation, trace->line);
}

static bool find_symbol(const struct image *image, struct line name, uint64_t *address)
{
    char *symbol = text_format("%.*s", (int)(name.end - name.start), name.start);
    bool is_found = name.start < name.end && image_symbol_value(image, symbol, address);
    free(symbol);
    return is_found;
}

/* The loader of qemu-user chooses where a position-independent program goes. The first block that
   QEMU knows by one of the program's names is a function's entry, and so says where. */
static void note_heading(struct qemu_log *log, struct line name)
{
    const struct trace_code *code = &log->blocks.trace->code;
    take_spaces(&name);
    if (!code->image->position_independent || code->load_offset || code->reached_image ||
        !find_symbol(code->image, name, &log->listed_entry))
        log->listed_entry = NO_ADDRESS;
    log->blocks.listing.count = 0;
    log->is_listing = true;
    log->is_out_of_step = false;
}

static bool is_all_letters(const char *start, const char *end)
{
    while (start < end && isalpha(*start))
        start++;
    return start == end;
}

/* Opcodes come in groups with one space between, and not from every disassembler. */
static void check_opcodes(struct trace *trace, uint32_t instruction, struct line rest)
{
    take_spaces(&rest);
    for (unsigned offset = 0, digits;; offset += digits / 2) {
        const char *start = rest.start;
        uint64_t value;
        digits = take_digits(&rest, 16, &value);
        if (digits == 0 || digits % 2 != 0 || !take_text(&rest, " "))
            return;
        if (!is_all_letters(start, start + digits)) /* such as "fadd" */
            trace_check_opcode(trace, instruction, offset, value, digits / 2);
    }
}

/* QEMU's disassembler falls out of step at an instruction that it does not know. Lists what the
   image has before `address`, and says whether an instruction begins there. */
static bool keep_in_step(struct qemu_blocks *blocks, uint64_t address)
{
    struct trace_code *code = &blocks->trace->code;
    while (blocks->listing.count > 0) {
        const struct instruction *last =
            &code->instructions.items[blocks->listing.items[blocks->listing.count - 1]].decoded;
        uint64_t end = last->address + last->size + code->load_offset;
        if (last->size == 0 || end >= address || address - end > LONGEST_INSTRUCTION)
            return end <= address;
        uint32_t skipped = trace_code_at(code, end);
        *ARRAY_PUSH(&blocks->listing) = skipped;
    }
    return true;
}

static void read_listed(struct qemu_log *log, uint64_t address, struct line rest)
{
    struct trace *trace = log->blocks.trace;
    struct line bytes = rest;
    uint64_t value;
    for (take_spaces(&bytes); take_digits(&bytes, 16, &value) == 2; take_text(&bytes, " "))
        if (bytes.start == bytes.end)
            return;                /* the rest of a long instruction */
    if (line_after(rest, "OBJD-")) /* raw bytes, from a QEMU that cannot disassemble them */
        return;
    uint64_t offset = address - (log->listed_entry & trace->code.address_mask);
    if (log->listed_entry != NO_ADDRESS && offset % LOAD_ALIGNMENT == 0)
        qemu_blocks_relocate(&log->blocks, offset);
    log->listed_entry = NO_ADDRESS;
    if (log->is_out_of_step && !keep_in_step(&log->blocks, address))
        return;
    log->is_out_of_step |= line_after(rest, ".byte") != NULL;
    uint32_t instruction = trace_code_at(&trace->code, address);
    *ARRAY_PUSH(&log->blocks.listing) = instruction;
    check_opcodes(trace, instruction, rest);
}

static void take_exception(struct qemu_log *log)
{
    struct qemu_blocks *blocks = &log->blocks;
    bool is_unsure =
        blocks->is_pending && (log->is_memory_fault || blocks->pending.block == NO_INDEX);
    qemu_blocks_settle(blocks, NO_ADDRESS);
    follower_take_exception(blocks->core, is_unsure);
    log->is_memory_fault = false;
}

static void take_exception_at(struct qemu_log *log, uint64_t address, bool is_interrupt)
{
    if (is_interrupt) {
        qemu_blocks_settle(&log->blocks, address);
        follower_reach(log->blocks.core, address);
    } else {
        qemu_blocks_settle_through(&log->blocks, address);
    }
    take_exception(log);
}

/* Each kind of processor has its own words for these. The follower finds the others' by itself. */
static void read_exception(struct qemu_log *log, struct line rest)
{
    struct qemu_blocks *blocks = &log->blocks;
    uint64_t number;
    if (take_through(&rest, "Taking exception ")) {
        log->is_memory_fault = line_after(rest, "[Data Abort]");
    } else if (take_through(&rest, "...from EL") || take_through(&rest, "...taking pending ")) {
        take_exception(log);
    } else if (take_through(&rest, "...loaded new PC ")) {
        if (blocks->core->takes_exception && take_hex(&rest, &number))
            follower_reach(blocks->core, number);
    } else if (take_through(&rest, "Exception return: ")) {
        qemu_blocks_settle(blocks, NO_ADDRESS);
        follower_end_exception(blocks->core);
    } else if (take_through(&rest, "interrupt at pc=") || take_through(&rest, "INT: DEV at pc=")) {
        if (take_hex(&rest, &number))
            take_exception_at(log, number, true);
    } else if (take_through(&rest, "_do_interrupt: hart:") && take_digits(&rest, 10, &number)) {
        bool is_interrupt = line_after(rest, "async:1");
        struct follower *hart = trace_core(blocks->trace, number);
        if (hart != blocks->core)
            qemu_blocks_settle(blocks, NO_ADDRESS);
        blocks->core = hart;
        if (take_through(&rest, "epc:") && take_hex(&rest, &number))
            take_exception_at(log, number, is_interrupt);
    }
}

static void read_other(struct qemu_log *log, struct line line)
{
    struct line rest = line;
    uint64_t address;
    if (log->is_listing && take_through(&rest, "0x") && take_digits(&rest, 16, &address) &&
        take_text(&rest, ": ")) {
        read_listed(log, address, rest);
        return;
    }
    rest = line;
    if (take_through(&rest, "Stopped execution of TB chain before ")) {
        if (take_hex(&rest, &address))
            qemu_blocks_cancel(&log->blocks, address);
    } else if (take_through(&rest, "rewound execution of TB to ")) {
        take_hex(&rest, &log->blocks.rewound_to);
    } else if (take_through(&rest, "IN:") && at_word_end(rest)) {
        note_heading(log, rest);
    } else if (take_through(&rest, "OUT: [")) { /* the host's code */
        log->is_listing = false;
    } else if (take_through(&rest, "Linking TBs ")) {
        refuse_chaining(log->blocks.trace);
    } else {
        read_exception(log, line);
    }
}

/* A log that only lists code is claimed too, so that its reader can say what is missing. */
static bool claims(struct line line, const struct read_options *options)
{
    return parse_attempt(line, &(struct attempt){0}) ||
           (take_text(&line, "IN: ") && find_symbol(options->image, line, &(uint64_t){0}));
}

static void read_log(struct trace *trace, struct lines *lines)
{
    struct qemu_log log = {.known = NEW_ZEROED(struct known_line, KNOWN_LINES)};
    qemu_blocks_init(&log.blocks, trace);
    struct attempt attempt = {0};
    for (struct line line; trace_next_line(trace, lines, &line);) {
        if (parse_attempt(line, &attempt))
            read_attempt(&log, line, &attempt);
        else
            read_other(&log, line);
        if (log.blocks.listing.count == 0)
            read_known_lines(&log, lines);
    }
    trace->is_cut = false;
    if (!trace->error)
        qemu_blocks_settle(&log.blocks, NO_ADDRESS);
    if (log.blocks.translations.count == 0)
        trace_fail(trace, flags_hint, "QEMU's log lists code, but does not say what ran");
    if (log.blocks.has_unlisted)
        notice_add(trace->reading->notices,
                   "%s: the log does not list every block that ran, so the lengths of some were "
                   "taken from the executable",
                   trace->reading->stream->name);
    free(log.known);
    qemu_blocks_deinit(&log.blocks);
}

const struct trace_format qemu_format = {claims, read_log};
