#include "src/source/trace/formats/qemu_blocks.h"

/* QEMU ends a block by these at the latest. */
enum { MOST_INSTRUCTIONS = 512, SMALLEST_PAGE = 1024 };

void qemu_blocks_init(struct qemu_blocks *blocks, struct trace *trace)
{
    *blocks = (struct qemu_blocks){.trace = trace, .core = trace_core(trace, 0)};
}

void qemu_blocks_deinit(struct qemu_blocks *blocks)
{
    free(blocks->translations.items);
    free(blocks->listing.items);
    index_table_deinit(&blocks->index);
}

uint32_t qemu_blocks_find(struct qemu_blocks *blocks, struct translation seen)
{
    struct trace_code *code = &blocks->trace->code;
    struct index_probe probe = index_table_probe(&blocks->index, hash_pair(seen.host, 0));
    uint32_t index;
    while ((index = index_probe_next(&probe)) != NO_INDEX &&
           blocks->translations.items[index].host != seen.host)
        continue;
    seen.block = NO_INDEX;
    if (index == NO_INDEX) {
        index_probe_add(&probe, index = blocks->translations.count);
        *ARRAY_PUSH(&blocks->translations) = seen;
    }
    /* With several processors, another's line may come between a listing and its first attempt. */
    if (blocks->listing.count > 0 &&
        blocks->listing.items[0] == trace_code_at(code, seen.address)) {
        seen.block = trace_code_block(code, blocks->listing.items, blocks->listing.count);
        blocks->listing.count = 0;
    }
    if (seen.block != NO_INDEX || blocks->translations.items[index].address != seen.address)
        blocks->translations.items[index] = seen;
    return index;
}

void qemu_blocks_relocate(struct qemu_blocks *blocks, uint64_t offset)
{
    struct trace_code *code = &blocks->trace->code;
    code->load_offset = offset;
    for (size_t i = 0; i < blocks->translations.count; i++) {
        struct translation *translation = &blocks->translations.items[i];
        if (translation->block == NO_INDEX)
            continue;
        struct block old = code->blocks.items[translation->block];
        for (uint32_t k = 0; k < old.count; k++) {
            uint64_t address =
                code->instructions.items[code->members.items[old.members + k]].decoded.address;
            *ARRAY_PUSH(&blocks->listing) = trace_code_at(code, address);
        }
        translation->block = trace_code_block(code, blocks->listing.items, old.count);
        blocks->listing.count = 0;
    }
}

/* What the image says that an unlisted block holds: all up to a transfer of control, unless what
   ran next lies before that and is not the head of its loop. */
static uint32_t infer_block(struct qemu_blocks *blocks, uint64_t next)
{
    struct trace_code *code = &blocks->trace->code;
    uint32_t members[MOST_INSTRUCTIONS];
    size_t count = 0, before_next = 0,
           limit = blocks->pending.limit ? blocks->pending.limit : MOST_INSTRUCTIONS;
    uint64_t address = blocks->pending.address, end = NO_ADDRESS, target = NO_ADDRESS;
    do {
        before_next = address == next ? count : before_next;
        members[count] = trace_code_at(code, address);
        const struct instruction *last = &code->instructions.items[members[count++]].decoded;
        if (end == NO_ADDRESS &&
            (last->control != CONTROL_NONE || last->size == 0 || last->sleeps || last->ends_loop)) {
            target = last->target + code->load_offset;
            end = instruction_end(last) + code->load_offset;
        }
        address += last->size;
    } while (count < MIN(limit, MOST_INSTRUCTIONS) && address < end);
    blocks->has_unlisted = true;
    bool loops_to_next = target == next && next % SMALLEST_PAGE != 0;
    return trace_code_block(code, members, before_next && !loops_to_next ? before_next : count);
}

static uint32_t part_of(struct trace_code *code, uint32_t block, uint64_t address, bool is_included)
{
    return address == NO_ADDRESS
               ? NO_INDEX
               : trace_code_cut(code, block, trace_code_at(code, address), is_included);
}

static uint32_t take_pending(struct qemu_blocks *blocks, uint64_t next)
{
    blocks->is_pending = false;
    blocks->trace->line = blocks->pending_line;
    return blocks->pending.block != NO_INDEX ? blocks->pending.block : infer_block(blocks, next);
}

void qemu_blocks_settle(struct qemu_blocks *blocks, uint64_t next)
{
    struct trace_code *code = &blocks->trace->code;
    if (!blocks->is_pending)
        return;
    bool is_rewound = blocks->rewound_to != NO_ADDRESS;
    uint32_t whole = take_pending(blocks, is_rewound ? NO_ADDRESS : next);
    /* For most processors, QEMU names the start of a block wherever it has rewound it to. */
    uint32_t part = is_rewound ? part_of(code, whole, next, false) : NO_INDEX;
    if (part == NO_INDEX)
        part = part_of(code, whole, blocks->rewound_to, false);
    follower_run_block(blocks->core, part != NO_INDEX ? part : whole);
}

void qemu_blocks_cancel(struct qemu_blocks *blocks, uint64_t host)
{
    if (!blocks->is_pending || blocks->pending.host != host)
        return;
    blocks->is_pending = false;
    follower_reach(blocks->core, blocks->pending.address);
}

void qemu_blocks_settle_through(struct qemu_blocks *blocks, uint64_t address)
{
    uint32_t part = NO_INDEX;
    if (blocks->is_pending) {
        uint32_t whole = take_pending(blocks, NO_ADDRESS);
        part = part_of(&blocks->trace->code, whole, address, true);
        follower_run_block(blocks->core, part != NO_INDEX ? part : whole);
    }
    if (part == NO_INDEX) /* it could not be fetched */
        follower_reach(blocks->core, address);
}
