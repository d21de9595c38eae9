/* Real code to step through: the C library and the compiler's helpers, or with -DDUKTAPE a
   JavaScript engine. The run ends in succeed() only if the results are right. */
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef DUKTAPE
#include "duktape.h"

time_t time(time_t *result)
{
    return result ? (*result = 0) : 0;
}

static int work(void)
{
    duk_context *context = duk_create_heap_default();
    duk_eval_string(context,
                    "function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }"
                    "var words = 'the quick brown fox jumps'.split(' ').sort(), caught = 0;"
                    "var copy = JSON.parse(JSON.stringify({words: words, half: 0.5}));"
                    "for (var i = 0; i < 3; i++) try { throw i; } catch (e) { caught += e; }"
                    "copy.words.map(function (w) { return w.replace(/[aeiou]+/g, '-'); }).join()"
                    "+ fib(9) + caught + copy.half");
    return strcmp(duk_get_string(context, -1), "br-wn,f-x,j-mps,q-ck,th-3430.5") == 0;
}
#else
static jmp_buf escape;
static volatile long long large = 123456789012345;

static int compare(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

__attribute__((noinline)) static int descend(int depth)
{
    volatile char *frame = __builtin_alloca(depth + 1);
    if (depth == 0)
        longjmp(escape, 1);
    frame[depth] = 1;
    return descend(depth - 1) + frame[depth];
}

static int work(void)
{
    enum { COUNT = 12, LENGTH = 48 };
    char *texts[COUNT];
    for (int i = 0; i < COUNT; i++) {
        texts[i] = realloc(malloc(8), LENGTH);
        snprintf(texts[i], LENGTH, "%.6f %d %s", exp(sin(i)) + pow(i, 0.5) / 8,
                 (int)(large / (i + 7) % 1000), strchr("some text", 't'));
    }
    qsort(texts, COUNT, sizeof *texts, compare);
    int is_sorted = 1;
    for (int i = 1; i < COUNT; i++) {
        is_sorted &= strtod(texts[i - 1], NULL) < (float)strtod(texts[i], NULL);
        free(texts[i - 1]);
    }
    return setjmp(escape) ? is_sorted : descend(5);
}
#endif

__attribute__((noinline)) void succeed(void)
{
    __asm__ volatile("");
}

int main(void)
{
    if (work())
        succeed();
    return 0;
}

void *_sbrk(int bytes)
{
    extern char __heap_start[];
    static char *end = __heap_start;
    return (end += bytes) - bytes;
}
