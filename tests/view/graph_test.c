#include "tests/support/test.h"

#include "nios-gprof/view/graph.h"

#include <math.h>

/* A graph needs no more of an image than its functions. */
struct fixture {
    struct image image;
    struct costs costs;
    struct selection *selection;
    struct graph graph;
    bool as_recorded;
};

static void start(struct fixture *fixture, uint32_t function_count)
{
    *fixture = (struct fixture){
        .image = {.functions = NEW_ZEROED(struct function, function_count),
                  .function_count = function_count},
        .costs = {.image = &fixture->image, .first_span = NEW_ZEROED(uint32_t, function_count + 1)},
    };
}

/* To be called in order of function. */
static void sample(struct fixture *fixture, uint32_t function, double count)
{
    *ARRAY_PUSH(&fixture->costs.spans) =
        (struct span){.samples = count, .ticks = count, .function = function};
    fixture->costs.first_span[function + 1]++;
    fixture->costs.total_ticks += count;
}

/* To be called in order of caller, then callee. */
static void call(struct fixture *fixture, uint32_t caller, uint32_t callee, uint64_t count)
{
    *ARRAY_PUSH(&fixture->costs.arcs) =
        (struct arc){.count = count, .caller = caller, .callee = callee, .rank = callee};
}

static const struct graph *build(struct fixture *fixture)
{
    assert_succeeds(selection_create(&fixture->selection, &fixture->image, NULL, 0));
    for (uint32_t i = 0; i < fixture->image.function_count; i++)
        fixture->costs.first_span[i + 1] += fixture->costs.first_span[i];
    graph_init(&fixture->graph, &fixture->costs, fixture->selection, fixture->as_recorded);
    return &fixture->graph;
}

static void finish(struct fixture *fixture)
{
    graph_deinit(&fixture->graph);
    selection_destroy(fixture->selection);
    free(fixture->costs.arcs.items);
    free(fixture->costs.spans.items);
    free(fixture->costs.first_span);
    free(fixture->image.functions);
}

#define assert_near(actual, expected) assert_true(fabs((actual) - (expected)) < 1e-6)

TEST(callers_share_a_callee_by_their_calls)
{
    struct fixture fixture;
    start(&fixture, 4);
    call(&fixture, 0, 2, 1);
    call(&fixture, 1, 2, 3);
    call(&fixture, 2, 2, UINT64_C(1) << 40);
    call(&fixture, 2, 3, 7);
    sample(&fixture, 2, 400);
    sample(&fixture, 3, 800);
    const struct graph *graph = build(&fixture);

    assert_int_equal(graph->cycle_count, 0);
    assert_int_equal(graph->nodes[2].calls, 4);
    assert_int_equal(graph->nodes[2].self_calls, UINT64_C(1) << 40);
    assert_near(graph->nodes[0].children, 300);
    assert_near(graph->nodes[1].children, 900);
    assert_near(graph->arc_times[1].self, 300);
    assert_near(graph->arc_times[1].children, 600);
    assert_near(graph->arc_times[2].self, 0);
    finish(&fixture);
}

TEST(a_cycle_is_one_callee)
{
    struct fixture fixture;
    start(&fixture, 5);
    fixture.as_recorded = true;
    call(&fixture, 0, 2, 1);
    call(&fixture, 1, 3, 4);
    call(&fixture, 2, 3, 20);
    call(&fixture, 3, 2, 30);
    call(&fixture, 3, 4, 1);
    sample(&fixture, 2, 100);
    sample(&fixture, 3, 400);
    sample(&fixture, 4, 500);
    const struct graph *graph = build(&fixture);

    assert_int_equal(graph->cycle_count, 1);
    assert_int_equal(graph->nodes[5].calls, 5);
    assert_int_equal(graph->nodes[5].self_calls, 50);
    assert_near(graph->nodes[5].self, 500);
    assert_near(graph->nodes[5].children, 500);
    assert_near(graph->nodes[0].children, 200);
    assert_near(graph->nodes[1].children, 800);
    assert_near(graph->nodes[2].children, 0);
    finish(&fixture);
}

TEST(the_profilers_time_is_not_inherited)
{
    struct fixture fixture;
    start(&fixture, 2);
    fixture.image.functions[1].flags = FUNCTION_PROFILER;
    call(&fixture, 0, 1, 1);
    sample(&fixture, 0, 100);
    sample(&fixture, 1, 300);
    const struct graph *graph = build(&fixture);

    assert_near(graph->nodes[0].children, 0);
    assert_near(graph->nodes[1].self, 300);
    assert_near(graph->total, 100);
    finish(&fixture);
}

TEST(static_calls_of_the_profiler_close_no_cycle)
{
    struct fixture fixture;
    start(&fixture, 3);
    fixture.image.functions[2].flags = FUNCTION_PROFILER;
    call(&fixture, 0, 1, 5);
    call(&fixture, 1, 2, 0);
    call(&fixture, 2, 0, 0);
    call(&fixture, 2, 1, 1);
    const struct graph *graph = build(&fixture);

    assert_int_equal(graph->cycle_count, 0);
    assert_int_equal(graph->arc_count, 2);
    assert_int_equal(graph->nodes[1].calls, 6);
    finish(&fixture);
}

enum { DEEP = 1000000 };

static const struct graph *build_chain(struct fixture *fixture, bool closed)
{
    start(fixture, DEEP);
    for (uint32_t i = 0; i + 1 < DEEP; i++)
        call(fixture, i, i + 1, 1);
    if (closed)
        call(fixture, DEEP - 1, 1, 1);
    sample(fixture, DEEP - 1, 100);
    return build(fixture);
}

TEST(depth_costs_no_stack)
{
    struct fixture fixture;
    assert_near(build_chain(&fixture, false)->nodes[0].children, 100);
    finish(&fixture);
    assert_near(build_chain(&fixture, true)->nodes[0].children, 100);
    assert_int_equal(graph_member_count(&fixture.graph, 0), DEEP - 1);
    finish(&fixture);
}

enum { SMALL = 14 };

/* Also sets, in `reaches`, the bit of every function that each one leads to. */
static void call_at_random(struct fixture *fixture, uint64_t *seed, uint32_t reaches[SMALL])
{
    uint64_t rarity = 4 + next_random(seed) % 12;
    for (uint32_t caller = 0; caller < SMALL; caller++) {
        reaches[caller] = 1U << caller;
        sample(fixture, caller, (double)(next_random(seed) % 50));
        for (uint32_t callee = 0; callee < SMALL; callee++) {
            if (next_random(seed) % rarity == 0) {
                call(fixture, caller, callee, 1 + next_random(seed) % 9);
                reaches[caller] |= 1U << callee;
            }
        }
    }
    for (uint32_t via = 0; via < SMALL; via++)
        for (uint32_t from = 0; from < SMALL; from++)
            if (reaches[from] >> via & 1)
                reaches[from] |= reaches[via];
}

static double time_of_roots(const struct graph *graph)
{
    double time = 0;
    for (uint32_t i = 0; i < graph->function_count; i++) {
        const struct graph_node *node = &graph->nodes[i];
        if (graph->nodes[graph_group(graph, i)].calls == 0)
            time += node->self + node->children;
    }
    return time;
}

TEST(cycles_are_mutual_reach_and_all_time_arrives_at_the_roots)
{
    for (uint64_t round = 0, seed = 1; round < 500; round++) {
        struct fixture fixture;
        uint32_t reaches[SMALL];
        start(&fixture, SMALL);
        call_at_random(&fixture, &seed, reaches);
        const struct graph *graph = build(&fixture);

        for (uint32_t i = 0; i < SMALL; i++) {
            for (uint32_t later = i + 1; later < SMALL; later++) {
                uint32_t a = graph->bottom_up[i], b = graph->bottom_up[later];
                uint32_t cycle = graph->nodes[a].cycle;
                bool together = cycle != NO_INDEX && cycle == graph->nodes[b].cycle;
                assert_int_not_equal(a, b);
                assert_int_equal(reaches[a] >> b & 1, together);
                assert_true(!together || reaches[b] >> a & 1);
            }
        }
        assert_near(time_of_roots(graph), fixture.costs.total_ticks);
        finish(&fixture);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(callers_share_a_callee_by_their_calls),
        cmocka_unit_test(a_cycle_is_one_callee),
        cmocka_unit_test(the_profilers_time_is_not_inherited),
        cmocka_unit_test(static_calls_of_the_profiler_close_no_cycle),
        cmocka_unit_test(depth_costs_no_stack),
        cmocka_unit_test(cycles_are_mutual_reach_and_all_time_arrives_at_the_roots),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
