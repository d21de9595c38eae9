/* Which callers a cycle's time belongs to. From each member that has time, follow callers at
   random, in proportion to their calls, and see by which arc the walk leaves the cycle.

   Such a walk may go round a million times, so the loops are eliminated and not followed: each
   member's steps are rewritten to lead only to later members or out, and then one pass in that
   order moves all the time. Where that is too much work, the last members keep their steps and the
   pass is repeated. Nothing is subtracted, so no precision is lost. */
#include "src/view/graph/steps.h"

#include "nios-gprof/base/sort.h"

/* In multiplications, for the elimination and again for the passes. */
enum { WORK_PER_MEMBER = 1 << 13, MOST_WORK = 1 << 24, WORK_PER_STORED_STEP = 8 };

/* States are the n members, then leaving through each one's outside callers, then being stuck. */
struct step {
    double chance;
    uint32_t state;
};

struct member {
    uint64_t degree;
    double outside_calls;
    uint32_t function;
};

struct chain {
    const struct graph *graph;
    uint32_t count;
    struct member *members;
    const uint32_t *indices; /* per function of the cycle: its index in `members` */

    ARRAY(struct step) steps; /* member i has those from first_step[i] to first_step[i + 1] */
    size_t *first_step;
    double *weights;         /* per state: the steps of the member in hand */
    ARRAY(uint32_t) reached; /* the states that have had a weight */
    size_t earlier;          /* how many of them are earlier members that still have one */
    size_t work, work_limit;
};

static void add_weight(struct chain *chain, uint32_t member, uint32_t state, double weight)
{
    if (state == member || weight == 0)
        return;
    if (chain->weights[state] == 0) {
        *ARRAY_PUSH(&chain->reached) = state;
        chain->earlier += state < member;
    }
    chain->weights[state] += weight;
}

static void weigh_callers(struct chain *chain, uint32_t member)
{
    const struct graph *graph = chain->graph;
    uint32_t function = chain->members[member].function;
    for (uint32_t in = graph->first_in[function]; in < graph->first_in[function + 1]; in++) {
        const struct arc *arc = &graph->arcs[graph->arcs_in[in]];
        if (graph->nodes[arc->caller].cycle == graph->nodes[function].cycle)
            add_weight(chain, member, chain->indices[arc->caller], (double)arc->count);
    }
    add_weight(chain, member, chain->count + member, chain->members[member].outside_calls);
}

static void bypass_earlier_members(struct chain *chain, uint32_t member)
{
    uint32_t state = member;
    for (size_t i = 0; i < chain->reached.count; i++)
        state = MIN(state, chain->reached.items[i]);
    for (; chain->earlier > 0; state++, chain->work++) {
        double weight = chain->weights[state];
        if (weight == 0)
            continue;
        chain->weights[state] = 0;
        chain->earlier--;
        for (size_t i = chain->first_step[state]; i < chain->first_step[state + 1]; i++)
            add_weight(chain, member, chain->steps.items[i].state,
                       weight * chain->steps.items[i].chance);
        chain->work += chain->first_step[state + 1] - chain->first_step[state];
    }
}

static void store_steps(struct chain *chain, uint32_t member)
{
    double sum = 0;
    for (size_t i = 0; i < chain->reached.count; i++)
        sum += chain->weights[chain->reached.items[i]];
    for (size_t i = 0; i < chain->reached.count; i++) {
        uint32_t state = chain->reached.items[i];
        if (chain->weights[state] > 0)
            *ARRAY_PUSH(&chain->steps) = (struct step){chain->weights[state] / sum, state};
        chain->weights[state] = 0;
    }
    if (sum == 0)
        *ARRAY_PUSH(&chain->steps) = (struct step){1, 2 * chain->count};
    chain->first_step[member + 1] = chain->steps.count;
    chain->work += WORK_PER_STORED_STEP * (chain->steps.count - chain->first_step[member]);
    chain->reached.count = chain->earlier = 0;
}

/* Moves the time that is per state in `weights`, and returns what has not left the members. */
static double move_time(struct chain *chain)
{
    double *time = chain->weights, left;
    size_t work = 0;
    do {
        for (uint32_t member = 0; member < chain->count; member++) {
            for (size_t i = chain->first_step[member]; i < chain->first_step[member + 1]; i++)
                time[chain->steps.items[i].state] += time[member] * chain->steps.items[i].chance;
            time[member] = 0;
        }
        left = 0;
        for (uint32_t member = 0; member < chain->count; member++)
            left += time[member];
        work += chain->steps.count + chain->count;
    } while (left > 1e-6 && work < chain->work_limit);
    return left;
}

/* Those with the fewest ways through them first, which keeps the rewritten steps few. Returns how
   many have outside callers. */
static uint32_t order_members(struct chain *chain, uint32_t cycle, uint32_t *indices)
{
    const struct graph *graph = chain->graph;
    uint32_t entered = 0;
    for (uint32_t i = 0; i < chain->count; i++) {
        uint32_t function = graph->members[graph->first_member[cycle] + i];
        struct member member = {.function = function};
        for (uint32_t in = graph->first_in[function]; in < graph->first_in[function + 1]; in++) {
            const struct arc *arc = &graph->arcs[graph->arcs_in[in]];
            if (graph->nodes[arc->caller].cycle == cycle)
                member.degree += graph->first_out[function + 1] - graph->first_out[function];
            else
                member.outside_calls += (double)arc->count;
        }
        entered += member.outside_calls > 0;
        chain->members[i] = member;
    }
    SORT_BY(chain->members, chain->count, degree);
    for (uint32_t i = 0; i < chain->count; i++)
        indices[chain->members[i].function] = i;
    return entered;
}

/* Time that is still inside has been round so often that it leaves as the calls come in. */
static void set_parts(const struct chain *chain, uint32_t cycle, double inside, double *parts)
{
    const struct graph *graph = chain->graph;
    const double *leaving = chain->weights + chain->count;
    double sum = inside;
    for (uint32_t i = 0; i < chain->count; i++)
        sum += leaving[i];
    for (uint32_t i = 0; i < chain->count && sum > 0; i++) {
        const struct member *member = &chain->members[i];
        for (uint32_t in = graph->first_in[member->function];
             in < graph->first_in[member->function + 1]; in++) {
            const struct arc *arc = &graph->arcs[graph->arcs_in[in]];
            double *part = &parts[graph->arcs_in[in]];
            if (graph->nodes[arc->caller].cycle != cycle && arc->count > 0)
                *part =
                    (leaving[i] * ((double)arc->count / member->outside_calls) + inside * *part) /
                    sum;
        }
    }
}

void share_cycle_by_walk(const struct graph *graph, uint32_t cycle, const struct arc_time *totals,
                         uint32_t *indices, double *parts)
{
    uint32_t count = graph_member_count(graph, cycle);
    struct chain chain = {.graph = graph,
                          .count = count,
                          .work_limit = MIN((size_t)count * WORK_PER_MEMBER, MOST_WORK),
                          .members = NEW_ARRAY(struct member, count),
                          .indices = indices,
                          .first_step = NEW_ZEROED(size_t, (size_t)count + 1),
                          .weights = NEW_ZEROED(double, 2 * (size_t)count + 1)};
    /* With one way in, every walk leaves by it. */
    if (order_members(&chain, cycle, indices) > 1) {
        for (uint32_t member = 0; member < count; member++) {
            weigh_callers(&chain, member);
            if (chain.work < chain.work_limit)
                bypass_earlier_members(&chain, member);
            store_steps(&chain, member);
        }
        for (uint32_t member = 0; member < count; member++) {
            const struct arc_time *total = &totals[chain.members[member].function];
            chain.weights[member] = total->self + total->children;
        }
        set_parts(&chain, cycle, move_time(&chain), parts);
    }
    free(chain.members);
    free(chain.steps.items);
    free(chain.first_step);
    free(chain.weights);
    free(chain.reached.items);
}
