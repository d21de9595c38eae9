#include "tests/support/test.h"

#include "src/attribute/repair/flow.h"

enum { NODES = 7, WALKS = 30 };

/* Walks a random graph, and returns how often each edge was really taken. */
static uint64_t *walk_at_random(struct flow *flow, uint64_t *seed)
{
    for (uint32_t to = 0; to < NODES; to++) {
        *ARRAY_PUSH(&flow->nodes) = (struct flow_node){.passes_all_on = next_random(seed) % 2};
        for (uint32_t from = 0; from <= to; from++)
            if (to == 0 || next_random(seed) % 3 == 0)
                *ARRAY_PUSH(&flow->edges) =
                    (struct flow_edge){from == to ? FLOW_OUTSIDE : from, to, {0, WALKS}};
    }
    uint64_t *taken = NEW_ZEROED(uint64_t, flow->edges.count);
    for (int walk = 0; walk < WALKS; walk++) {
        uint32_t at = FLOW_OUTSIDE;
        for (int tries = 0; tries < 40; tries++) {
            size_t edge = next_random(seed) % MAX(flow->edges.count, 1);
            if (flow->edges.items[edge].from != at)
                continue;
            taken[edge]++;
            at = flow->edges.items[edge].to;
            flow->nodes.items[at].entries.most = ++flow->nodes.items[at].entries.least;
        }
        if (at != FLOW_OUTSIDE)
            flow->nodes.items[at].passes_all_on = false;
    }
    return taken;
}

TEST(bounds_hold_for_the_walks_that_made_the_counts)
{
    uint64_t seed = 4, proved = 0, total = 0;
    for (int round = 0; round < 2000; round++) {
        struct flow flow = {0};
        uint64_t *taken = walk_at_random(&flow, &seed);
        flow.nodes.items[next_random(&seed) % NODES].entries = (struct bounds){0, WALKS};
        flow_tighten(&flow);
        for (size_t i = 0; i < flow.edges.count; i++) {
            assert_in_range(taken[i], flow.edges.items[i].taken.least,
                            flow.edges.items[i].taken.most);
            proved += flow.edges.items[i].taken.least;
            total += taken[i];
        }
        free(taken);
        free(flow.nodes.items);
        free(flow.edges.items);
    }
    assert_true(proved > total / 3);
}

TEST(no_more_leaves_a_node_than_entered_it)
{
    struct flow_node nodes[] = {{.entries = {3, 3}}, {.entries = {5, 5}}};
    struct flow_edge edges[] = {{FLOW_OUTSIDE, 0, {0, 3}}, {0, 1, {0, 5}}};
    flow_tighten(&(struct flow){{nodes, 2, 2}, {edges, 2, 2}});
    assert_int_equal(edges[1].taken.least, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bounds_hold_for_the_walks_that_made_the_counts),
        cmocka_unit_test(no_more_leaves_a_node_than_entered_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
