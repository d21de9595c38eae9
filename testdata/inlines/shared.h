extern volatile int sink;
void other(int n);

static inline __attribute__((always_inline)) void leaf(int n)
{
    sink = n * 3;
}
