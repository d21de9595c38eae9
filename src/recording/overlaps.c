#include "nios-gprof/recording/recording.h"

#include "nios-gprof/base/sort.h"

struct edge {
    uint64_t address;
};

/* Every bin of one is a bin of any other that covers it, and some range ends within another. */
static bool can_split(const struct recording *recording)
{
    const struct histogram *first = recording->histograms.items;
    uint64_t reach = 0;
    bool overlap = false;
    for (size_t i = 0; i < recording->histograms.count; i++) {
        const struct histogram *histogram = first + i;
        struct bin_geometry plain = bins_of_width(first->geometry.numerator);
        if (memcmp(&histogram->geometry, &plain, sizeof plain) != 0 ||
            (histogram->low - first->low) % plain.numerator != 0 ||
            histogram->high != histogram_bin_start(histogram, histogram->bin_count))
            return false;
        overlap |= histogram->low < reach &&
                   (histogram->low != histogram[-1].low || histogram->high != histogram[-1].high);
        reach = MAX(reach, histogram->high);
    }
    return overlap;
}

static void add_pieces(struct recording *pieces, const struct histogram *whole,
                       const struct edge *edges)
{
    uint64_t width = whole->geometry.numerator, saturated = whole->saturated;
    size_t next = 0;
    for (; edges->address < whole->high; edges++) {
        uint64_t low = edges[0].address, high = edges[1].address;
        uint64_t skipped = (low - whole->low) / width;
        struct histogram piece = {low, high, (high - low) / width, whole->geometry,
                                  .rate = whole->rate};
        for (; next < whole->bins.count; next++) {
            struct bin bin = whole->bins.items[next];
            if (bin.index - skipped >= piece.bin_count)
                break;
            *ARRAY_PUSH(&piece.bins) = (struct bin){bin.index - skipped, bin.count};
            piece.saturated += bin.count >= UINT16_MAX && piece.saturated < saturated;
        }
        saturated -= piece.saturated;
        *ARRAY_PUSH(&pieces->histograms) = piece;
    }
}

bool recording_split_overlaps(const struct recording *recording, struct recording *pieces)
{
    if (!can_split(recording))
        return false;
    size_t count = 2 * recording->histograms.count, distinct = 1;
    struct edge *edges = NEW_ARRAY(struct edge, count);
    for (size_t i = 0; i < recording->histograms.count; i++) {
        edges[2 * i].address = recording->histograms.items[i].low;
        edges[2 * i + 1].address = recording->histograms.items[i].high;
    }
    SORT_BY(edges, count, address);
    for (size_t i = 1; i < count; i++)
        if (edges[i].address != edges[distinct - 1].address)
            edges[distinct++] = edges[i];
    for (size_t i = 0; i < recording->histograms.count; i++) {
        const struct histogram *whole = &recording->histograms.items[i];
        add_pieces(pieces, whole, edges + LOWER_BOUND(edges, distinct, address, whole->low));
        if (pieces->histograms.count > 2 * pieces->settled_histograms + distinct)
            recording_finish(pieces);
    }
    free(edges);
    recording_finish(pieces);
    return true;
}
