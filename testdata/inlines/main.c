#include "shared.h"

volatile int sink;

static inline __attribute__((always_inline)) void step(int n)
{
    for (int i = 0; i < n; i++)
        leaf(i + sink);
    sink++;
}

void (*volatile pointer)(int) = step;

void discarded(int n)
{
    step(n);
    step(sink);
}

#ifdef __cplusplus
extern "C"
#endif
void start(void)
{
    step(sink);
#ifdef __cplusplus
    struct local {
        __attribute__((noinline)) static void method(int n) { leaf(n); }
    };
    local::method(sink);
#endif
    other(sink);
    pointer(2);
}
