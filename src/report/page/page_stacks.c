/* The call tree, as far as a browser can hold it. */
#include "nios-gprof/attribute/sampling.h"
#include "nios-gprof/base/sort.h"
#include "src/report/page/page.h"

enum { MOST_NODES = 200000, MOST_DEPTH = 1000 };

/* Nodes with this total or less are left out. */
static uint64_t lightest_key(const struct call_tree *tree)
{
    if (tree->nodes.count <= MOST_NODES)
        return UINT64_MAX;
    uint64_t *keys = NEW_ARRAY(uint64_t, tree->nodes.count);
    for (size_t i = 0; i < tree->nodes.count; i++)
        keys[i] = falling_key(tree->nodes.items[i].total);
    sort_by_key(keys, tree->nodes.count, sizeof *keys, 0, sizeof *keys);
    uint64_t key = keys[MOST_NODES];
    free(keys);
    return key;
}

static const char *kind_of(const struct page *page, size_t index)
{
    const struct tree_node *node = &page->tree.nodes.items[index];
    const struct frame *frame = &page->tree.frames.items[node->frame];
    if (is_unattributed(page, frame))
        return "unattributed";
    if (busy_ticks(node->total, page->load.idle_below[index]) == 0)
        return "idle";
    if (node_is_inlined(&page->tree, node))
        return "inlined";
    return frame->kind == FRAME_CONTEXT ? "context" : frame->kind == FRAME_CYCLE ? "cycle" : "";
}

/* A frame is the number of a function on the page, or else a label. */
void page_put_stacks(struct page *page)
{
    const struct call_tree *tree = &page->tree;
    struct json_writer *writer = &page->writer;
    uint64_t lightest = lightest_key(tree);
    uint32_t *places = NEW_ZEROED(uint32_t, tree->nodes.count), count = 1;
    uint32_t *depths = NEW_ZEROED(uint32_t, tree->nodes.count);
    double *left_out = NEW_ZEROED(double, tree->nodes.count);
    json_put_list(writer, "stacks");
    json_put_item(writer, "[i s i f s]", -1, "all", 0,
                  page_time(page, tree->nodes.items[TREE_ROOT].total), "");
    for (size_t i = TREE_ROOT + 1; i < tree->nodes.count; i++) {
        const struct tree_node *node = &tree->nodes.items[i];
        const char *label = tree->frames.items[node->frame].label;
        uint32_t parent = places[node->parent], number = page->numbers[node->frame];
        depths[i] = depths[node->parent] + 1;
        bool kept = parent != NO_INDEX && depths[i] <= MOST_DEPTH &&
                    falling_key(node->total) < lightest && (label || number != NO_INDEX);
        places[i] = kept ? count++ : NO_INDEX;
        if (kept)
            json_put_item(writer, "[i o f f s]", parent,
                          label ? json_value("s", label) : json_value("i", number),
                          page_time(page, node->self), page_time(page, node->total),
                          kind_of(page, i));
        else if (parent != NO_INDEX)
            left_out[parent] += page_time(page, node->total);
    }
    for (uint32_t i = 0; i < count; i++)
        if (left_out[i] > 0)
            json_put_item(writer, "[i s f f s]", i, "<other paths>", left_out[i], left_out[i],
                          "unattributed");
    free(left_out);
    free(depths);
    free(places);
}
