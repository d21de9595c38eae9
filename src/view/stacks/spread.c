/* An estimate knows a function's time by stack and by address, but not by both. Each stack gets its
   share of each inlined function. Within one of those, the time is cut wherever the stack or the
   line changes, which keeps both sets of totals in no more leaves than there are stacks and lines.
 */
#include "src/view/stacks/estimates.h"

#include "nios-gprof/base/sort.h"

struct piece {
    uint64_t inline_key, address;
    double ticks;
    bool split;
};

struct holder {
    uint32_t function, node;
};

struct spreader {
    struct stacks *stacks;
    const struct image *image;
    enum grouping grouping;
    struct source_frames frames;
    ARRAY(struct piece) pieces;
};

static void add_pieces(struct spreader *spreader, const struct span *span)
{
    struct source_frames *frames = &spreader->frames;
    size_t first = spreader->pieces.count;
    bool split = span->split,
         has_code = spreader->image->functions[span->function].extent != NO_INDEX;
    for (uint64_t address = span->start, end, first_key = 0; address < span->end; address = end) {
        image_frames_at(spreader->image, address, frames);
        end = has_code && frames->end > address ? MIN(frames->end, span->end) : span->end;
        double part = (double)(end - address) / (double)(span->end - span->start);
        *ARRAY_PUSH(&spreader->pieces) =
            (struct piece){frames_key(frames, BY_INLINE), address, span->ticks * part, false};
        uint64_t key = frames_key(frames, spreader->grouping);
        first_key = address == span->start ? key : first_key;
        split |= key != first_key;
    }
    for (size_t i = first; i < spreader->pieces.count; i++)
        spreader->pieces.items[i].split = split;
}

/* The pieces take `part` of each holder's time, once they are multiplied by `scale`. */
static void cut(struct stacks *stacks, const struct holder *holder, const struct holder *end,
                double part, const struct piece *piece, const struct piece *last, double scale)
{
    for (double piece_left = piece->ticks * scale; holder < end; holder++) {
        for (double left = stacks->nodes.items[holder->node].self * part; left > 0;) {
            double ticks = piece == last || left <= piece_left * (1 + 1e-12) ? left : piece_left;
            *ARRAY_PUSH(&stacks->leaves) =
                (struct stack_leaf){piece->address, ticks, holder->node, .split = piece->split};
            left -= ticks;
            piece_left -= ticks;
            if (piece < last && piece_left <= piece->ticks * scale * 1e-12)
                piece_left = (++piece)->ticks * scale;
        }
    }
}

static void spread_function(struct spreader *spreader, const struct holder *first,
                            const struct holder *end)
{
    struct piece *pieces = spreader->pieces.items;
    size_t count = spreader->pieces.count;
    double held = 0, sampled = 0;
    for (const struct holder *holder = first; holder < end; holder++)
        held += spreader->stacks->nodes.items[holder->node].self;
    for (size_t i = 0; i < count; i++)
        sampled += pieces[i].ticks;
    SORT_BY(pieces, count, inline_key);
    for (size_t start = 0, next = 0; start < count; start = next) {
        double ticks = 0;
        while (next < count && pieces[next].inline_key == pieces[start].inline_key)
            ticks += pieces[next++].ticks;
        cut(spreader->stacks, first, end, ticks / sampled, &pieces[start], &pieces[next - 1],
            held / sampled);
    }
}

void spread_over_code(struct stacks *stacks, const struct costs *costs, uint32_t root,
                      enum grouping grouping)
{
    ARRAY(struct holder) holders = {0};
    for (uint32_t node = root; node < stacks->nodes.count; node++)
        if (stacks->nodes.items[node].self > 0)
            *ARRAY_PUSH(&holders) = (struct holder){stacks->nodes.items[node].function, node};
    SORT_BY(holders.items, holders.count, function);

    struct spreader spreader = {.stacks = stacks, .image = costs->image, .grouping = grouping};
    for (size_t first = 0, end = 0, count; first < holders.count; first = end) {
        while (end < holders.count && holders.items[end].function == holders.items[first].function)
            end++;
        const struct span *spans = costs_spans(costs, holders.items[first].function, &count);
        spreader.pieces.count = 0;
        for (size_t i = 0; i < count; i++)
            if (spans[i].context == stacks->nodes.items[root].context)
                add_pieces(&spreader, &spans[i]);
        spread_function(&spreader, holders.items + first, holders.items + end);
    }
    free(spreader.frames.items);
    free(spreader.pieces.items);
    free(holders.items);
}
