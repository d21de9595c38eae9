/* The frames that compilers make. Nothing here runs. */
#include <stdarg.h>

#define KEPT __attribute__((noinline, used))
volatile int sink;
void (*volatile pointer)(int);

KEPT int leaf(int n) { return n + sink; }
KEPT void fill(volatile char *bytes, int n) { bytes[n] = sink; }
KEPT __attribute__((noreturn)) void stop(void) { for (;;) sink++; }
KEPT int tail(int n) { return leaf(leaf(n) + n); }
KEPT int shrink_wrapped(int n) { return n < 3 ? n : leaf(n) + leaf(n + 1) + n; }
KEPT void through_pointer(int n) { pointer(n), pointer(n + 1); }

KEPT int many_registers(int a, int b, int c, int d)
{
    int e = leaf(a), f = leaf(b), g = leaf(c), h = leaf(d), i = leaf(e);
    return leaf(i) * a + b * e + c * f + d * g + h * i;
}

KEPT int large(int n)
{
    volatile char bytes[70000];
    fill(bytes, n);
    return bytes[n];
}

KEPT int medium(int n)
{
    volatile char bytes[3000];
    fill(bytes, n);
    return bytes[n];
}

KEPT int variable(int n)
{
    for (int i = 0; i < n; i++) {
        volatile char bytes[i + n];
        fill(bytes, i);
    }
    return leaf(n) + 1;
}

#ifndef __powerpc__ /* whose way of aligning is not followed */
KEPT int aligned(int n)
{
    volatile char bytes[40] __attribute__((aligned(64)));
    fill(bytes, n);
    return bytes[n];
}
#endif

KEPT int variadic(int n, ...)
{
    va_list list;
    va_start(list, n);
    while (n--)
        leaf(va_arg(list, int));
    va_end(list);
    return sink;
}

KEPT int checked(int n)
{
    if (n == 0)
        return 0;
    if (leaf(n) < 0)
        stop();
    return leaf(n + 1) + n;
}

KEPT int cases(int n, int m)
{
    switch (n) {
    case 0: return leaf(m) + m;
    case 1: return m * 3;
    case 2: sink = m; /* falls through */
    case 3: return tail(m);
    case 4: return leaf(1) + leaf(m);
    case 5: stop();
    case 6: return sink + 9;
    }
    return -1;
}
