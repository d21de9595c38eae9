#include "nios-gprof/program/calls.h"

#include "nios-gprof/base/sort.h"

#include <fnmatch.h>
#include <string.h>

enum {
    MAX_STUB_BYTES = 48,
    /* A far call may pass a veneer, a change of mode and a PLT entry. */
    MAX_STUB_HOPS = 4,
};

enum stub_state { STUB_UNDECIDED, STUB_NO, STUB_YES };

struct scanned_extent {
    struct static_call *calls;
    uint32_t count, popped_bytes;
    bool done, may_return;
};

struct call_index {
    const struct image *image;
    struct scanned_extent *extents;
    uint8_t *stub_states; /* per function */

    /* For the scan in progress. */
    uint32_t caller;
    struct scanned_extent *result;
    ARRAY(struct static_call) found;
    struct code_spans spans, stub_spans;
};

struct call_index *call_index_create(const struct image *image)
{
    struct call_index *index = NEW_ZEROED(struct call_index, 1);
    index->image = image;
    index->extents = NEW_ZEROED(struct scanned_extent, image->extent_count);
    index->stub_states = NEW_ZEROED(uint8_t, image->function_count);
    return index;
}

void call_index_destroy(struct call_index *index)
{
    if (!index)
        return;
    for (uint32_t i = 0; i < index->image->extent_count; i++)
        free(index->extents[i].calls);
    free(index->extents);
    free(index->stub_states);
    free(index->found.items);
    free(index->spans.items);
    free(index->stub_spans.items);
    free(index);
}

bool symbol_fits(const char *const *patterns, const char *symbol)
{
    for (; patterns && *patterns; patterns++)
        if (fnmatch(*patterns, symbol, 0) == 0)
            return true;
    return false;
}

/* Only its name tells a stub from a function that does nothing but make a tail call. */
static bool is_named_stub(struct call_index *index, uint32_t function)
{
    const struct image *image = index->image;
    if (image->functions[function].flags & FUNCTION_STUB)
        return true;
    if (index->stub_states[function] == STUB_UNDECIDED)
        index->stub_states[function] =
            symbol_fits(image->isa->stub_names, image->functions[function].symbol) ? STUB_YES
                                                                                   : STUB_NO;
    return index->stub_states[function] == STUB_YES;
}

static uint32_t function_entered_at(const struct image *image, uint64_t address)
{
    uint32_t function = image_function_entered_at(image, address);
    if (function == NO_INDEX && image->isa->entry_slack) {
        function = image_function_entered_at(image, address - image->isa->entry_slack);
        if (function != image_function_at(image, address))
            return NO_INDEX;
    }
    return function;
}

static void keep_site(void *context, const struct call_site *site)
{
    *(struct call_site *)context = *site;
}

/* Replaces `hop` with the jump that the code at its target makes, if that is all the code does. */
static bool pass_through_stub(struct call_index *index, struct call_site *hop, uint32_t named)
{
    const struct image *image = index->image;
    const struct section *section = image_section_at(image, hop->target);
    if (!section || !section->executable)
        return false;

    uint64_t size = MIN(MAX_STUB_BYTES, section->size - (hop->target - section->address));
    uint32_t extent = named == NO_INDEX ? NO_INDEX : image->functions[named].extent;
    if (extent != NO_INDEX)
        size = MIN(size, image->extents[extent].end - hop->target);
    struct code code = image_code(image, hop->target, hop->target + size, &index->stub_spans);
    if (code.span_count == 0 || code.spans[0].address != hop->target)
        return false;
    if (image->isa->odd_address_mode && (hop->target_mode || !code.spans[0].mode))
        index->stub_spans.items[0].mode = hop->target_mode;
    struct code_memory memory = *code.memory;
    if (hop->global_pointer)
        memory.global_pointer = hop->global_pointer;
    code.memory = &memory;
    code.is_stub = true;

    struct call_site jump = {.kind = CALL_DIRECT};
    isa_find_calls(image->isa, &code, &(struct call_sink){&jump, keep_site});
    /* A stub may also lie right before its function and run into it. */
    if (jump.kind == CALL_DIRECT || (jump.address == code.end && extent == NO_INDEX))
        return false;
    *hop = jump;
    return true;
}

/* The function at whose entry the site arrives. Failing that, the named stub that could not be
   followed, `indirect_child` for a nameless one that jumps through a pointer, or NO_INDEX. */
static uint32_t follow(struct call_index *index, struct call_site hop)
{
    const struct image *image = index->image;
    uint32_t named_stub = NO_INDEX;
    for (unsigned hops = 0; hops <= MAX_STUB_HOPS; hops++) {
        uint64_t address = hop.target;
        uint32_t function = function_entered_at(image, address);
        if (function != NO_INDEX && !is_named_stub(index, function))
            return function;
        /* A patch for a processor's erratum leads back to where it came from. */
        if (hops > 0 && image_function_at(image, address) == index->caller)
            return index->caller;
        if (named_stub == NO_INDEX)
            named_stub = function;
        if (!pass_through_stub(index, &hop, function))
            break;
        if (hop.kind == CALL_INDIRECT_TAIL) {
            if (function != NO_INDEX || image_extent_at(image, address) == NO_INDEX)
                return image->indirect_child;
            break;
        }
    }
    return named_stub;
}

uint32_t call_index_destination(struct call_index *index, uint64_t address)
{
    const struct image *image = index->image;
    if (!image->isa)
        return image_function_entered_at(image, address);
    index->caller = NO_INDEX;
    uint32_t function = follow(index, (struct call_site){.target = address});
    return function == image->indirect_child ? NO_INDEX : function;
}

/* NO_INDEX if the site is not to be listed. */
static uint32_t callee_of(struct call_index *index, const struct call_site *site)
{
    const struct image *image = index->image;
    if (site->kind == CALL_INDIRECT || site->kind == CALL_INDIRECT_TAIL)
        return site->may_be_data ? NO_INDEX : image->indirect_child;
    if (site->kind == CALL_TAIL && image_function_at(image, site->target) == index->caller)
        return NO_INDEX;

    /* Nothing calls the reset code. Where that is at 0, the callee is an absent weak function. */
    if (site->kind == CALL_DIRECT && site->target == 0 && image->entry == 0)
        return NO_INDEX;

    uint32_t callee = follow(index, *site);
    if (callee != NO_INDEX)
        return site->kind == CALL_TAIL && callee == index->caller ? NO_INDEX : callee;
    /* Address 0 is where a linker aims a call to an absent weak function. */
    if (site->may_be_data || site->target == 0)
        return NO_INDEX;
    if (site->guessed)
        return image->indirect_child;
    /* A jump to an empty .cold part is never taken, and seems to land in the next one. */
    uint32_t extent = image_extent_at(image, site->target);
    if (extent != NO_INDEX && image->extents[extent].is_cold)
        return NO_INDEX;
    /* Assembly routines enter one another in the middle. */
    callee = image_function_at(image, site->target);
    return callee == index->caller ? NO_INDEX : callee;
}

static void add_site(void *context, const struct call_site *site)
{
    struct call_index *index = context;
    uint32_t callee = site->kind == CALL_RETURN ? NO_INDEX : callee_of(index, site);
    if (callee == NO_INDEX) {
        index->result->may_return |= site->kind == CALL_RETURN || site->may_be_data;
        index->result->popped_bytes = MAX(index->result->popped_bytes, site->popped_bytes);
        return;
    }

    enum call_kind kind = site->kind;
    bool indirect = callee == index->image->indirect_child;
    if (indirect && kind == CALL_DIRECT)
        kind = CALL_INDIRECT;
    else if (indirect && kind == CALL_TAIL)
        kind = CALL_INDIRECT_TAIL;
    *ARRAY_PUSH(&index->found) =
        (struct static_call){site->address, site->return_address, site->pointer,
                             callee,        (uint8_t)kind,        site->guessed && !indirect};
}

static void scan(struct call_index *index, const struct extent *extent,
                 struct scanned_extent *result)
{
    const struct image *image = index->image;
    result->may_return = true;
    if (!image->isa || is_named_stub(index, extent->function))
        return;

    index->caller = extent->function;
    index->result = result;
    result->may_return = false;
    index->found.count = 0;
    struct code code = image_code(image, extent->start, extent->end, &index->spans);
    isa_find_calls(image->isa, &code, &(struct call_sink){index, add_site});
    if (index->found.count == 0)
        return;
    result->count = (uint32_t)index->found.count;
    result->calls = NEW_ARRAY(struct static_call, result->count);
    memcpy(result->calls, index->found.items, result->count * sizeof *result->calls);
}

struct static_calls call_index_of_extent(struct call_index *index, uint32_t extent)
{
    struct scanned_extent *scanned = &index->extents[extent];
    if (!scanned->done) {
        scanned->done = true;
        scan(index, &index->image->extents[extent], scanned);
    }
    return (struct static_calls){scanned->calls, scanned->count, scanned->may_return,
                                 scanned->popped_bytes};
}

const struct static_call *call_index_last_up_to(struct call_index *index, uint64_t address)
{
    uint32_t extent = image_extent_at(index->image, address);
    if (extent == NO_INDEX)
        return NULL;
    struct static_calls calls = call_index_of_extent(index, extent);
    size_t after = LOWER_BOUND(calls.items, calls.count, address, address + 1);
    return after > 0 ? &calls.items[after - 1] : NULL;
}
