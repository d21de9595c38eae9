#include "src/source/trace/stacks/code.h"

#include "nios-gprof/base/bytes.h"
#include "nios-gprof/program/hooks.h"
#include "nios-gprof/program/vectors.h"

static struct traced_instruction *in_image(struct trace_code *code, uint64_t address)
{
    uint32_t index = trace_code_at(code, address + code->load_offset);
    return &code->instructions.items[index];
}

void trace_code_init(struct trace_code *code, const struct read_options *options)
{
    const struct image *image = options->image;
    uint64_t mask = target_address_mask(&image->target);
    *code = (struct trace_code){
        .image = image,
        .calls = options->calls,
        .decoder = instruction_index_create(image),
        .load_offset = options->load_offset,
        .address_mask = image->isa && image->isa->odd_address_mode ? mask - 1 : mask,
    };
    in_image(code, image->entry)->is_start = true;
    struct vector_table table = vector_table_find(image);
    uint64_t entry;
    for (uint32_t number = VECTOR_RESET; number < table.count; number++) {
        if (!vector_handler(image, &table, number, &entry))
            continue;
        struct traced_instruction *first = in_image(code, entry);
        first->is_start |= number == VECTOR_RESET;
        first->is_handler = !first->is_start;
    }
    code->reached_image = false;
}

void trace_code_deinit(struct trace_code *code)
{
    instruction_index_destroy(code->decoder);
    free(code->instructions.items);
    free(code->blocks.items);
    free(code->members.items);
    index_table_deinit(&code->instruction_index);
    index_table_deinit(&code->block_index);
}

static bool returns_from_exception(const struct trace_code *code, uint32_t function)
{
    if (code->image->functions[function].extent == NO_INDEX)
        return false;
    struct instructions body =
        instructions_of_extent(code->decoder, code->image->functions[function].extent);
    for (size_t i = 0; i < body.count; i++)
        if (body.items[i].control == CONTROL_EXCEPTION_RETURN)
            return true;
    return false;
}

/* The function that a slot in a table of jumps leads to, or NO_INDEX. */
static uint32_t slot_target(const struct trace_code *code, const struct instruction *jump)
{
    const struct image *image = code->image;
    if (jump->control != CONTROL_JUMP || jump->is_indirect || jump->condition)
        return NO_INDEX;
    uint32_t extent = image_extent_at(image, jump->address);
    if (extent != NO_INDEX &&
        image->extents[extent].end - image->extents[extent].start <= 2 * jump->size)
        return NO_INDEX; /* a function that does nothing but make a tail call */
    uint32_t target = image_function_entered_at(image, jump->target);
    return target != NO_INDEX && target != image_function_at(image, jump->address) ? target
                                                                                   : NO_INDEX;
}

uint32_t trace_code_add(struct trace_code *code, uint64_t address, const struct index_probe *probe)
{
    const struct image *image = code->image;
    struct traced_instruction added = {.function = image_function_at(image, address),
                                       .block = NO_INDEX};
    code->reached_image |= added.function != image->unknown;
    if (!instruction_at(code->decoder, address, &added.decoded)) {
        added.decoded = (struct instruction){.address = address};
        added.function = image->unknown;
        added.is_outside = true;
    } else if (added.function != image->unknown) {
        uint64_t entry = image->functions[added.function].address;
        added.is_entry = address == entry || address == entry + image->isa->entry_slack;
        uint32_t handler = slot_target(code, &added.decoded);
        handler = handler == NO_INDEX && address == entry ? added.function : handler;
        added.is_handler = handler != NO_INDEX && returns_from_exception(code, handler);
    }
    /* To the follower, a breakpoint is one more way to raise an exception. */
    if (added.decoded.control == CONTROL_BREAKPOINT)
        added.decoded.control = CONTROL_TRAP;
    index_probe_add(probe, code->instructions.count);
    *ARRAY_PUSH(&code->instructions) = added;
    return code->instructions.count - 1;
}

/* `members` is where the instructions lie in `code->members` already, or NO_INDEX. */
static uint32_t find_block(struct trace_code *code, const uint32_t *instructions, size_t count,
                           uint32_t members)
{
    size_t bytes = count * sizeof *instructions;
    struct index_probe probe =
        index_table_probe(&code->block_index, hash_pair(instructions[0], count));
    for (uint32_t i; (i = index_probe_next(&probe)) != NO_INDEX;) {
        const struct block *block = &code->blocks.items[i];
        if (block->first == instructions[0] && block->count == count &&
            memcmp(code->members.items + block->members, instructions, bytes) == 0)
            return i;
    }
    if (members == NO_INDEX) {
        members = code->members.count;
        ARRAY_RESERVE(&code->members, members + count + 1);
        memcpy(code->members.items + members, instructions, bytes);
        code->members.count += count;
    }
    index_probe_add(&probe, code->blocks.count);
    *ARRAY_PUSH(&code->blocks) = (struct block){instructions[0], members, count};
    return code->blocks.count - 1;
}

uint32_t trace_code_block(struct trace_code *code, const uint32_t *instructions, size_t count)
{
    return find_block(code, instructions, count, NO_INDEX);
}

uint32_t trace_code_cut(struct trace_code *code, uint32_t block, uint32_t instruction,
                        bool is_included)
{
    struct block whole = code->blocks.items[block];
    const uint32_t *members = code->members.items + whole.members;
    for (uint32_t i = 0; i < whole.count; i++)
        if (members[i] == instruction)
            return find_block(code, members, i + is_included, whole.members);
    return NO_INDEX;
}

bool trace_code_agrees(const struct trace_code *code, uint32_t instruction, unsigned offset,
                       uint64_t value, unsigned bytes)
{
    const struct instruction *decoded = &code->instructions.items[instruction].decoded;
    if (offset >= decoded->size)
        return true;
    /* Some traces pad a short instruction, and not always with zeros. */
    unsigned width = MIN(bytes, decoded->size - offset);
    const uint8_t *held = decoded->bytes + offset;
    uint64_t little = load_uint(held, width, false);
    value &= UINT64_MAX >> (64 - 8 * width);
    return value == little || value == load_uint(held, width, true) ||
           (width == 4 && value == (uint32_t)(little << 16 | little >> 16));
}

void trace_code_learn_handler(struct trace_code *code, uint32_t instruction)
{
    struct traced_instruction *first = &code->instructions.items[instruction];
    if (first->is_handler)
        return;
    first->is_handler = true;
    uint32_t extent = image_extent_at(code->image, first->decoded.address);
    if (extent == NO_INDEX || slot_target(code, &first->decoded) == NO_INDEX)
        return;
    struct instructions table = instructions_of_extent(code->decoder, extent);
    for (size_t i = 0; i < table.count; i++)
        if (slot_target(code, &table.items[i]) != NO_INDEX)
            in_image(code, table.items[i].address)->is_handler = true;
}

uint64_t trace_code_handler(const struct trace_code *code, uint32_t instruction)
{
    const struct instruction *first = &code->instructions.items[instruction].decoded;
    return slot_target(code, first) != NO_INDEX ? first->target : first->address;
}

bool trace_code_is_stub(const struct trace_code *code, uint32_t instruction)
{
    const struct traced_instruction *first = &code->instructions.items[instruction];
    if (first->is_outside || (!first->is_entry && first->function != code->image->unknown))
        return false;
    uint32_t destination = call_index_destination(code->calls, first->decoded.address);
    if (destination != NO_INDEX)
        return destination != first->function;
    /* Where a stub leads may be decided only at run time. */
    const struct section *section = image_section_at(code->image, first->decoded.address);
    return first->is_entry || (section && strstr(section->name, "plt"));
}

bool trace_code_follows_call(const struct trace_code *code, uint32_t instruction,
                             struct instruction *call)
{
    return instruction_call_before(code->decoder,
                                   code->instructions.items[instruction].decoded.address, call);
}

bool trace_code_never_returns(const struct trace_code *code, uint32_t function)
{
    uint32_t extent = code->image->functions[function].extent;
    if (extent == NO_INDEX)
        return false;
    struct static_calls calls = call_index_of_extent(code->calls, extent);
    for (size_t i = 0; i < calls.count; i++)
        if (call_is_tail(&calls.items[i]))
            return false;
    return !calls.may_return;
}

bool trace_code_is_named(const struct trace_code *code, uint32_t function, const char *part)
{
    return function != code->image->unknown &&
           strstr(code->image->functions[function].symbol, part);
}

bool trace_code_is_setjmp(const struct trace_code *code, uint64_t entry)
{
    uint32_t function = call_index_destination(code->calls, entry);
    return function != NO_INDEX && trace_code_is_named(code, function, "setjmp");
}
