#include "src/attribute/repair/tail_calls.h"

#include "nios-gprof/base/sort.h"
#include "nios-gprof/program/hooks.h"

void tail_call_index_init(struct tail_call_index *index, const struct image *image,
                          struct call_index *calls, const bool *recorded)
{
    *index = (struct tail_call_index){image, calls, recorded,
                                      NEW_ZEROED(struct tail_calls *, image->function_count)};
}

void tail_call_index_deinit(struct tail_call_index *index)
{
    for (uint32_t i = 0; i < index->image->function_count; i++)
        if (index->of[i]) {
            free(index->of[i]->to_instrumented.items);
            free(index->of[i]->to_plain.items);
            free(index->of[i]);
        }
    free(index->of);
}

bool leaves_a_record(const struct tail_call_index *index, uint32_t function)
{
    return function != index->image->unknown &&
           (index->recorded[function] || function_calls_hook(index->image, index->calls, function));
}

const struct tail_calls *tail_calls_of(struct tail_call_index *index, uint32_t function)
{
    if (index->of[function])
        return index->of[function];
    const struct image *image = index->image;
    struct tail_calls *found = index->of[function] = NEW_ZEROED(struct tail_calls, 1);
    ARRAY(struct tail_call) jumps = {0};
    bool may_return = image->functions[function].extent == NO_INDEX;
    for (uint32_t extent = image->functions[function].extent; extent != NO_INDEX;
         extent = image->extents[extent].next) {
        struct static_calls made = call_index_of_extent(index->calls, extent);
        may_return |= made.may_return;
        for (size_t i = 0; i < made.count; i++) {
            const struct static_call *call = &made.items[i];
            if (call->kind == CALL_TAIL) {
                *ARRAY_PUSH(&jumps) = (struct tail_call){call->address, call->callee};
            } else if (call->kind == CALL_INDIRECT_TAIL) {
                found->has_pointer_jump = true;
                found->pointer_jump = call->address;
            }
        }
    }
    found->always_jumps = !may_return && !found->has_pointer_jump;

    SORT_BY(jumps.items, jumps.count, callee);
    for (size_t i = 0; i < jumps.count; i++) {
        if (i > 0 && jumps.items[i].callee == jumps.items[i - 1].callee)
            continue;
        if (leaves_a_record(index, jumps.items[i].callee))
            *ARRAY_PUSH(&found->to_instrumented) = jumps.items[i];
        else
            *ARRAY_PUSH(&found->to_plain) = jumps.items[i];
    }
    free(jumps.items);
    return found;
}
