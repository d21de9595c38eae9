/* Estimated stacks with their addresses and source lines, for pprof and speedscope. */
#include "nios-gprof/attribute/sampling.h"
#include "nios-gprof/base/text.h"
#include "nios-gprof/report/report.h"
#include "nios-gprof/view/spots.h"
#include "nios-gprof/view/stacks.h"
#include "src/report/export/pprof_writer.h"

/* What has been written for a frame; 0 for not yet. In pprof a file belongs to a function, so code
   that was inlined from another file needs a function of its own. */
struct written_frame {
    uint64_t name, function;
    const struct source_file *file;
};

struct pprof {
    struct pprof_writer *writer;
    struct ledger ledger;
    struct stack_tree tree;
    struct spots spots;
    double scale; /* how much of the second measure a tick is */
    struct written_frame *frames;
    uint64_t *call_locations; /* per node: where its parent calls it; 0 until written */
    ARRAY(uint64_t) files;    /* the string of each source file; likewise */
};

static uint64_t file_string(struct pprof *export, const struct source_file *file)
{
    if (!file)
        return 0;
    while (export->files.count <= file->index)
        *ARRAY_PUSH(&export->files) = 0;
    if (!export->files.items[file->index]) {
        char *path = text_printable(file->location);
        export->files.items[file->index] = pprof_add_string(export->writer, path);
        free(path);
    }
    return export->files.items[file->index];
}

static struct place entry_of(const struct pprof *export, uint32_t frame)
{
    const struct ledger *ledger = &export->ledger;
    return frame < ledger->row_count ? place_of_entry(ledger->image, ledger->rows[frame].function)
                                     : (struct place){0};
}

static uint64_t add_location(struct pprof *export, uint32_t frame, const struct place *place)
{
    struct written_frame *written = &export->frames[frame];
    if (!written->name)
        written->name = pprof_add_string(export->writer, export->tree.labels[frame]);
    if (!written->function || (place->file && place->file != written->file)) {
        struct place entry = entry_of(export, frame);
        written->file = place->file ? place->file : entry.file;
        written->function =
            pprof_add_function(export->writer, written->name, file_string(export, written->file),
                               written->file == entry.file ? entry.line : 0);
    }
    return pprof_add_location(export->writer, written->function, place->address, place->line);
}

/* The busiest place where one frame calls another, or else the first one's entry. */
static struct place call_site(const struct pprof *export, uint32_t outer, uint32_t inner)
{
    const struct ledger *ledger = &export->ledger;
    if (outer >= ledger->row_count || inner >= ledger->row_count)
        return entry_of(export, outer);
    uint32_t caller = ledger->rows[outer].function;
    size_t count, busiest = 0;
    const struct call_spot *calls =
        spots_of_call(&export->spots, caller, ledger->rows[inner].function, &count);
    for (size_t i = 1; i < count; i++)
        if (calls[i].count > calls[busiest].count)
            busiest = i;
    return count ? place_at(ledger->image, caller, calls[busiest].address, NULL)
                 : entry_of(export, outer);
}

/* Lists the locations of a node's callers, from the nearest, and returns their number. */
static size_t list_callers(struct pprof *export, uint32_t node, uint64_t *locations)
{
    const struct stack_node *nodes = export->tree.nodes.items;
    size_t count = 0;
    for (; nodes[node].parent != STACK_ROOT; node = nodes[node].parent) {
        if (!export->call_locations[node]) {
            uint32_t outer = nodes[nodes[node].parent].frame;
            struct place site = call_site(export, outer, nodes[node].frame);
            export->call_locations[node] = add_location(export, outer, &site);
        }
        locations[count++] = export->call_locations[node];
    }
    return count;
}

/* A function's time is known by stack and by spot, but not by both. Cutting it wherever either
   changes keeps both sets of totals, in no more pieces than there are stacks and spots. */
struct pieces {
    size_t count;
    uint32_t *nodes;
    const struct spot **spots;
    double *times;
};

static struct pieces cut_pieces(const struct pprof *export, uint32_t row)
{
    const struct stack_tree *tree = &export->tree;
    const uint32_t *leaf = &tree->leaves[tree->first_leaf[row]];
    const struct spot *spot = &export->spots.times.items[export->spots.first[row]];
    size_t leaves = tree->first_leaf[row + 1] - tree->first_leaf[row];
    size_t spots = export->spots.first[row + 1] - export->spots.first[row];
    struct pieces pieces = {0, NEW_ARRAY(uint32_t, leaves + spots),
                            NEW_ARRAY(const struct spot *, leaves + spots),
                            NEW_ARRAY(double, leaves + spots)};
    for (double leaf_used = 0, spot_used = 0; leaves > 0 && spots > 0; pieces.count++) {
        double leaf_left = tree->nodes.items[*leaf].self_time - leaf_used;
        double spot_left = spot->time - spot_used;
        pieces.nodes[pieces.count] = *leaf;
        pieces.spots[pieces.count] = spot;
        pieces.times[pieces.count] = MIN(leaf_left, spot_left);
        if (leaf_left < spot_left) {
            spot_used += leaf_left;
            leaf_used = 0;
            leaf++;
            leaves--;
        } else {
            leaf_used += spot_left;
            spot_used = 0;
            spot++;
            spots--;
        }
    }
    return pieces;
}

static void add_samples(struct pprof *export, uint32_t row)
{
    const struct ledger_row *figures = &export->ledger.rows[row];
    struct pieces pieces = cut_pieces(export, row);
    uint64_t *samples = NEW_ARRAY(uint64_t, 2 * pieces.count), *amounts = samples + pieces.count;
    apportion(figures->samples, pieces.times, pieces.count, samples);
    apportion(nearest_count((double)figures->ticks * export->scale), pieces.times, pieces.count,
              amounts);

    uint64_t locations[STACK_MAX_DEPTH];
    const struct spot *located = NULL;
    for (size_t i = 0; i < pieces.count; i++) {
        if (samples[i] == 0 && amounts[i] == 0)
            continue;
        if (pieces.spots[i] != located)
            locations[0] = add_location(export, row, &pieces.spots[i]->place);
        located = pieces.spots[i];
        size_t depth = 1 + list_callers(export, pieces.nodes[i], locations + 1);
        pprof_add_sample(export->writer, locations, depth, (uint64_t[]){samples[i], amounts[i]});
    }
    free(samples);
    free(pieces.nodes);
    free(pieces.spots);
    free(pieces.times);
}

/* pprof shows the last measure first. */
static void add_measures(struct pprof *export)
{
    const struct analysis *analysis = export->ledger.analysis;
    pprof_add_measure(export->writer, "samples", "count", 0);
    if (!analysis->rate_known)
        return;
    bool seconds = strcmp(analysis->unit, "seconds") == 0;
    export->scale = (seconds ? 1e9 : 1) / analysis->rate;
    pprof_add_measure(export->writer, seconds ? "cpu" : analysis->unit,
                      seconds ? "nanoseconds" : analysis->unit, nearest_count(export->scale));
}

static struct error *write_pprof(struct report_context *context, struct output *output)
{
    struct pprof export = {.writer = pprof_writer_create(output, context->image->path)};
    ledger_init(&export.ledger, context->graph, false);
    stack_tree_init(&export.tree, &export.ledger);
    spots_init(&export.spots, &export.ledger, export.ledger.row_count);
    export.frames = NEW_ZEROED(struct written_frame, export.tree.frame_count);
    export.call_locations = NEW_ZEROED(uint64_t, export.tree.nodes.count);

    add_measures(&export);
    pprof_add_comment(export.writer, "Stacks are estimated from call counts.");
    for (size_t i = 0; i < context->notices->count; i++)
        pprof_add_comment(export.writer, context->notices->items[i]);
    for (uint32_t row = 0; row < export.ledger.row_count; row++)
        if (export.ledger.rows[row].self_time > 0)
            add_samples(&export, row);

    pprof_writer_destroy(export.writer);
    free(export.files.items);
    free(export.call_locations);
    free(export.frames);
    spots_deinit(&export.spots);
    stack_tree_deinit(&export.tree);
    ledger_deinit(&export.ledger);
    return NULL;
}

const struct report report_pprof = {.name = "pprof",
                                    .extensions = "pb.gz pprof",
                                    .needs = NEEDS_GRAPH | NEEDS_ADDRESSES,
                                    .binary = true,
                                    .write = write_pprof};
