#include "isa/labels.h"

#include "nios-gprof/base/sort.h"

static void note_next(struct labels *labels)
{
    labels->next_address =
        labels->next < labels->count ? labels->items[labels->next].address : UINT64_MAX;
}

void labels_init(struct labels *labels)
{
    labels->count = labels->pool_used = 0;
}

void labels_rewind(struct labels *labels)
{
    labels->next = 0;
    note_next(labels);
}

void labels_leave(struct labels *labels, uint64_t address, bool behind,
                  const struct register_values *registers)
{
    size_t at = LOWER_BOUND(labels->items, labels->count, address, address);
    if (at < labels->count && labels->items[at].address == address) {
        registers_merge(labels->items[at].registers, registers);
        return;
    }
    if (labels->count == MAX_LABELS || (behind && labels->next >= MAX_LABELS / 2))
        return;

    struct register_values *kept = labels->count < labels->pool_used
                                       ? labels->items[labels->count].registers
                                       : &labels->pool[labels->pool_used++];
    for (size_t i = labels->count++; i > at; i--)
        labels->items[i] = labels->items[i - 1];
    labels->items[at] = (struct label){address, kept};
    labels->next += behind;
    note_next(labels);
    registers_copy(kept, registers);
}

struct label labels_take_next(struct labels *labels)
{
    struct label label = labels->items[labels->next];
    labels->count--;
    for (size_t i = labels->next; i < labels->count; i++)
        labels->items[i] = labels->items[i + 1];
    labels->items[labels->count] = label;
    note_next(labels);
    return label;
}
