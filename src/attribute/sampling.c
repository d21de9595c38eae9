#include "nios-gprof/attribute/sampling.h"

#include "nios-gprof/base/memory.h"
#include "nios-gprof/base/sort.h"

#include <math.h>

/* A count of samples is a Poisson variable, whose variance is its mean. */
double sampling_error(double time, double samples)
{
    return samples > 0 ? time / sqrt(samples) : 0;
}

uint64_t nearest_count(double value)
{
    if (value >= 0x1p64)
        return UINT64_MAX;
    return value > 0 ? (uint64_t)round(value) : 0;
}

/* Doubles of one sign are ordered like their bits. */
uint64_t falling_key(double value)
{
    uint64_t bits = 0;
    if (value > 0)
        memcpy(&bits, &value, sizeof bits);
    return ~bits;
}

struct remainder {
    uint64_t key;
    size_t index;
};

void apportion(uint64_t total, const double *weights, size_t count, uint64_t *shares)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += weights[i];

    ARRAY(struct remainder) remainders = {0};
    uint64_t left = total;
    for (size_t i = 0; i < count; i++) {
        shares[i] = 0;
        if (weights[i] <= 0)
            continue;
        double exact = weights[i] * ((double)total / sum);
        shares[i] = MIN(nearest_count(floor(exact)), left);
        left -= shares[i];
        *ARRAY_PUSH(&remainders) = (struct remainder){falling_key(exact - floor(exact)), i};
    }

    if (left > 0)
        SORT_BY(remainders.items, remainders.count, key);
    /* Beyond the precision of a double, more than one unit each may be left. */
    for (size_t i = 0; i < remainders.count; i++)
        shares[remainders.items[i].index] +=
            left / remainders.count + (i < left % remainders.count);
    free(remainders.items);
}
