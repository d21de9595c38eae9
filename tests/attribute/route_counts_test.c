#include "tests/support/test.h"

#include "src/attribute/repair/route_graph.h"

enum { NODES = 7, WALKS = 30 };

/* Walks a random graph, and returns how often each hop was really taken. */
static uint64_t *walk_at_random(struct route_graph *graph, uint64_t *seed)
{
    for (uint32_t to = 0; to < NODES; to++) {
        *ARRAY_PUSH(&graph->stops) = (struct stop){.passes_all_on = next_random(seed) % 2};
        for (uint32_t from = 0; from <= to; from++)
            if (to == 0 || next_random(seed) % 3 == 0)
                *ARRAY_PUSH(&graph->hops) =
                    (struct hop){from == to ? CHAIN_START : from, to, .taken = {0, WALKS}};
    }
    uint64_t *taken = NEW_ZEROED(uint64_t, graph->hops.count);
    for (int walk = 0; walk < WALKS; walk++) {
        uint32_t at = CHAIN_START;
        for (int tries = 0; tries < 40; tries++) {
            size_t hop = next_random(seed) % MAX(graph->hops.count, 1);
            if (graph->hops.items[hop].from != at)
                continue;
            taken[hop]++;
            at = graph->hops.items[hop].to;
            graph->stops.items[at].entries.most = ++graph->stops.items[at].entries.least;
        }
        if (at != CHAIN_START)
            graph->stops.items[at].passes_all_on = false;
    }
    return taken;
}

TEST(bounds_hold_for_the_walks_that_made_the_counts)
{
    uint64_t seed = 4, proved = 0, total = 0;
    for (int round = 0; round < 2000; round++) {
        struct route_graph graph = {0};
        uint64_t *taken = walk_at_random(&graph, &seed);
        graph.stops.items[next_random(&seed) % NODES].entries = (struct bounds){0, WALKS};
        route_graph_tighten(&graph);
        for (size_t i = 0; i < graph.hops.count; i++) {
            assert_in_range(taken[i], graph.hops.items[i].taken.least,
                            graph.hops.items[i].taken.most);
            proved += graph.hops.items[i].taken.least;
            total += taken[i];
        }
        free(taken);
        free(graph.stops.items);
        free(graph.hops.items);
    }
    assert_true(proved > total / 3);
}

TEST(no_more_leaves_a_stop_than_entered_it)
{
    struct stop stops[] = {{.entries = {3, 3}}, {.entries = {5, 5}}};
    struct hop hops[] = {{CHAIN_START, 0, .taken = {0, 3}}, {0, 1, .taken = {0, 5}}};
    route_graph_tighten(&(struct route_graph){{stops, 2, 2}, .hops = {hops, 2, 2}});
    assert_int_equal(hops[1].taken.least, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bounds_hold_for_the_walks_that_made_the_counts),
        cmocka_unit_test(no_more_leaves_a_stop_than_entered_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
