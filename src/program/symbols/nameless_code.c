#include "src/program/symbols/nameless_code.h"

/* What a routine's own instructions show of the stretch from `start` to `end`. */
struct approach {
    uint64_t start, end;
    uint64_t lowest_target; /* of its jumps into the stretch, or else `end` */
    uint64_t first_other;   /* where its first instruction but a plain jump lies, or else `end` */
    bool runs_on;
};

static void note_instruction(void *context, const struct instruction *instruction)
{
    struct approach *approach = context;
    if (instruction->control == CONTROL_JUMP && !instruction->is_indirect &&
        instruction->target >= approach->start)
        approach->lowest_target = MIN(approach->lowest_target, instruction->target);
    if (instruction->condition ||
        (instruction->control != CONTROL_JUMP && !instruction->may_be_padding))
        approach->first_other = MIN(approach->first_other, instruction->address);
    approach->runs_on = instruction->condition || instruction->control == CONTROL_CALL ||
                        (instruction->control == CONTROL_NONE && !instruction->may_be_padding);
}

static struct approach approach_from(const struct image *image, uint64_t from, uint64_t to,
                                     struct approach stretch)
{
    struct code_spans spans = {0};
    struct code code = image_code(image, from, to, &spans);
    stretch.lowest_target = stretch.first_other = stretch.end;
    isa_list_instructions(image->isa, &code,
                          &(struct instruction_sink){&stretch, note_instruction});
    free(spans.items);
    return stretch;
}

static bool leads_into(const struct image *image, uint64_t from, uint64_t start, uint64_t end)
{
    struct approach approach =
        approach_from(image, from, start, (struct approach){.start = start, .end = end});
    return approach.runs_on || approach.lowest_target < end;
}

/* Where the code of `after` begins: it may jump to a part that lies before its entry, and that the
   size of `before` may cover. */
static uint64_t true_start(const struct image *image, const struct extent *before,
                           const struct extent *after)
{
    uint64_t start =
        approach_from(image, after->start, after->end,
                      (struct approach){.start = before->start + 1, .end = after->start})
            .lowest_target;
    return start < after->start &&
                   !leads_into(image, before->start, MIN(start, before->end), after->start)
               ? start
               : after->start;
}

/* The vectors have no size. Tables of constants follow them, and then the stubs. */
static void end_vectors(struct image *image)
{
    const struct isa *isa = image->isa;
    uint64_t vectors, stubs;
    if (!isa->nameless_stubs_symbol ||
        !image_symbol_value(image, isa->nameless_stubs_symbol, &stubs) ||
        !image_symbol_value(image, isa->exceptions->jump_vectors_symbol, &vectors))
        return;
    uint32_t index = image_extent_at(image, vectors);
    if (index == NO_INDEX || stubs <= vectors)
        return;
    struct extent *extent = &image->extents[index];
    uint64_t end = MIN(stubs, extent->end);
    end = approach_from(image, vectors, end, (struct approach){.end = end}).first_other;
    extent->end = end > vectors ? end : extent->end;
}

void adopt_nameless_code(struct image *image)
{
    end_vectors(image);
    ARRAY(struct extent) extents = {0};
    for (uint32_t i = 0; i < image->extent_count; i++) {
        const struct extent *before = &image->extents[i], *after = before + 1;
        struct extent *kept = ARRAY_PUSH(&extents);
        *kept = *before;
        if (i + 1 == image->extent_count ||
            image_section_at(image, before->start) != image_section_at(image, after->start))
            continue;
        uint64_t start = true_start(image, before, after);
        if (start < before->end ||
            (start > before->end && leads_into(image, before->start, before->end, start)))
            kept->end = start;
        if (start < after->start)
            *ARRAY_PUSH(&extents) = (struct extent){
                .start = start, .end = after->start, .function = after->function, .next = NO_INDEX};
    }
    free(image->extents);
    image->extents = extents.items;
    image->extent_count = (uint32_t)extents.count;
}
