#include "shared.h"

static inline __attribute__((always_inline)) void step(int n)
{
    leaf(n ^ 5);
    sink--;
}

void other(int n)
{
    if (n > 3)
        step(n);
    leaf(n);
}
