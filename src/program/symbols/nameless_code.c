#include "src/program/symbols/nameless_code.h"

struct approach {
    uint64_t start, end; /* of the stretch */
    bool jumps_in, runs_on;
};

static void note_instruction(void *context, const struct instruction *instruction)
{
    struct approach *approach = context;
    approach->jumps_in |= instruction->control == CONTROL_JUMP && !instruction->is_indirect &&
                          instruction->target >= approach->start &&
                          instruction->target < approach->end;
    approach->runs_on = instruction->condition ||
                        (instruction->control == CONTROL_NONE && !instruction->may_be_padding);
}

static struct approach approach_from(const struct image *image, const struct extent *extent,
                                     const struct extent *gap, struct code_spans *spans)
{
    struct approach approach = {.start = gap->start, .end = gap->end};
    struct code code = image_code(image, extent->start, extent->end, spans);
    isa_list_instructions(image->isa, &code,
                          &(struct instruction_sink){&approach, note_instruction});
    return approach;
}

static void leave_stubs_out(struct image *image)
{
    uint64_t stubs;
    if (!image->isa->nameless_stubs_symbol ||
        !image_symbol_value(image, image->isa->nameless_stubs_symbol, &stubs))
        return;
    uint32_t holder = image_extent_at(image, stubs);
    if (holder != NO_INDEX && image->extents[holder].start < stubs)
        image->extents[holder].end = stubs;
}

void adopt_nameless_code(struct image *image)
{
    leave_stubs_out(image);
    ARRAY(struct extent) extents = {0};
    struct code_spans spans = {0};
    for (uint32_t i = 0; i < image->extent_count; i++) {
        const struct extent *before = &image->extents[i], *after = before + 1;
        *ARRAY_PUSH(&extents) = *before;
        if (i + 1 == image->extent_count || before->end == after->start ||
            image_section_at(image, before->start) != image_section_at(image, after->start))
            continue;
        struct extent gap = {.start = before->end,
                             .end = after->start,
                             .function = after->function,
                             .next = NO_INDEX};
        struct approach from_before = approach_from(image, before, &gap, &spans);
        if (!from_before.runs_on && approach_from(image, after, &gap, &spans).jumps_in)
            *ARRAY_PUSH(&extents) = gap;
        else if (from_before.runs_on || from_before.jumps_in)
            extents.items[extents.count - 1].end = gap.end;
    }
    free(spans.items);
    free(image->extents);
    image->extents = extents.items;
    image->extent_count = (uint32_t)extents.count;
}
