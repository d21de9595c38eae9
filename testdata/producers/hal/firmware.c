/* An RV32 program that never exits, and keeps its profile in the tables that the Nios V HAL
   defines. Before it idles, main calls work 40 times, and work calls leaf 25 times on each. */
#define UNPROFILED __attribute__((no_instrument_function))

struct arc {
    struct arc *next;
    unsigned from, count;
};

struct callee {
    struct callee *next;
    unsigned self;
    struct arc *arcs;
};

enum { SLOTS = 64, BIN_BYTES = 32, RATE = 1000, BINS_WORD = 2, RATE_WORD = 6 };

extern char stext[], etext[], heap[];
struct callee *__mcount_fn_head[SLOTS];
unsigned alt_gmon_data[] = {0x6e6f6d67, 9, 0, (unsigned)stext, (unsigned)etext, BIN_BYTES, 0,
                            (unsigned)__mcount_fn_head, (unsigned)(__mcount_fn_head + SLOTS)};
static char *unused = heap;
static volatile unsigned sink;

UNPROFILED static void *allocate(unsigned size)
{
    unused += (size + 3) & ~3U;
    return unused - ((size + 3) & ~3U);
}

UNPROFILED static void count_arc(unsigned from, unsigned self)
{
    struct callee **slot = &__mcount_fn_head[self / BIN_BYTES % SLOTS], *callee = *slot;
    while (callee && callee->self != self)
        callee = callee->next;
    if (!callee) {
        callee = allocate(sizeof *callee);
        *callee = (struct callee){*slot, self, 0};
        *slot = callee;
    }
    struct arc *arc = callee->arcs;
    while (arc && arc->from != from)
        arc = arc->next;
    if (!arc) {
        arc = allocate(sizeof *arc);
        *arc = (struct arc){callee->arcs, from, 0};
        callee->arcs = arc;
    }
    arc->count++;
}

/* Stands in for the timer, so that the samples are known. */
UNPROFILED static void sample(void *pc)
{
    ((unsigned short *)alt_gmon_data[BINS_WORD])[((char *)pc - stext) / BIN_BYTES]++;
}

__attribute__((aligned(BIN_BYTES))) void leaf(void)
{
    sample(leaf);
    sink++;
}

__attribute__((aligned(BIN_BYTES))) void work(void)
{
    for (int i = 0; i < 25; i++)
        leaf();
    sample(work);
}

UNPROFILED void idle(void)
{
    for (;;)
        sink++;
}

UNPROFILED int main(void)
{
    alt_gmon_data[BINS_WORD] = (unsigned)allocate((etext - stext) / BIN_BYTES * 2);
    alt_gmon_data[RATE_WORD] = RATE;
    for (int i = 0; i < 40; i++)
        work();
    idle();
}

UNPROFILED void _mcount(unsigned from)
{
    count_arc(from, (unsigned)__builtin_return_address(0));
}

__asm__(".section .text.start, \"ax\"\n"
        ".globl _start\n"
        "_start: li sp, 0x80010000\n"
        "        call main\n");
