"""A C program whose time per call stack is known by construction, and a score against that truth.

Nearly all the time is spent in one leaf, burn(n), and what a call costs depends on who made it, so
neither a flat profile nor call counts can tell where the time goes. The program has inlined
functions, tail calls, calls through pointers, early returns, large and variable frames, and
recursion. With -DBOUNDED it has neither of the last two, and burn notes the lowest stack pointer.
"""
import collections
import math
import random

LAYERS, WIDTH, UNIT, RECURSION = 5, 5, 24, 3
FORMS = ["plain", "plain", "inline", "tail", "pointer", "early", "large", "variable", "recursive"]
# Repeats, and the multiplier of n: many cheap calls beside a few costly ones.
COSTS = [(1, 1), (1, 2), (1, 3), (3, 1), (2, 1)]
# What runs beside the program on the boards of testdata/paths-boards.
ELSEWHERE = {"on_tick", "logger_task", "SysTick_Handler", "PendSV_Handler", "timer_handler",
             "exception", "trap"}

HEAD = """/* Written by tests/e2e/paths_program.py. */
#define KEPT __attribute__((noinline, used))
#define INLINED static inline __attribute__((always_inline))
#define BARRIER __asm__ volatile("" ::: "memory")
#ifdef __riscv
#define MOVE "mv"
#else
#define MOVE "mov"
#endif
#ifdef BOUNDED
#define VARIABLE(bytes) 64
#define RECURSES(condition) 0
#else
#define VARIABLE(bytes) (bytes)
#define RECURSES(condition) (condition)
#endif

volatile unsigned sink;
unsigned long lowest_stack = -1;

INLINED unsigned hidden(unsigned value)
{
    __asm__ volatile("" : "+r"(value));
    return value;
}

KEPT void burn(unsigned n)
{
#ifdef BOUNDED
    unsigned long sp;
    __asm__ volatile(MOVE " %0, sp" : "=r"(sp));
    lowest_stack = sp < lowest_stack ? sp : lowest_stack;
#endif
    while (hidden(n--))
        sink++;
}
"""


class Program:
    """`source` is the C text. For one paths_round(), `stacks` has the iterations of burn by tuple
    of source-level frames, and `calls` the counts by (caller, callee), inlined functions aside.
    `form` says of each function which of FORMS it is."""

    def __init__(self, seed=1):
        rng = random.Random(seed)
        layers = [[f"f{layer}{i}" for i in range(WIDTH)] for layer in range(LAYERS)]
        forms = (FORMS * LAYERS)[:LAYERS * WIDTH]
        rng.shuffle(forms)
        names = [name for layer in layers for name in layer]
        self.form = {**dict(zip(names, forms)), "paths_round": "plain", "burn": "plain"}
        self.body = {"paths_round": [(name, 1, rng.randint(1, 3)) for name in layers[0]]}
        for layer, below in zip(layers, layers[1:] + [[]]):
            for i, name in enumerate(layer):
                self._invent(rng, name, [below[i], rng.choice(below[:i] + below[i + 1:])]
                             if below else [])
        self.source = "\n".join([HEAD, *map(self._function, reversed(["paths_round"] + names))])
        self.stacks, self.calls = collections.Counter(), collections.Counter()
        self._enter(("paths_round",), UNIT, 1)

    def _invent(self, rng, name, callees):
        body = [(callee, *rng.choice(COSTS)) for callee in callees]
        body.insert(0, ("burn", 1, rng.choice([1, 2, 30, 90]) if callees else rng.randint(1, 4)))
        if self.form[name] == "tail":
            callee, _, multiplier = body[-1]
            body[-1] = (callee, 1, multiplier)
            if self.form[callee] in ("inline", "pointer"):
                self.form[name] = "plain"
        self.body[name] = body

    def _enter(self, stack, n, times):
        name = stack[-1]
        if name == "burn":
            self.stacks[stack] += n * times
            return
        if self.form[name] == "recursive":
            stack += (name,) * RECURSION
            self.calls[name, name] += RECURSION * times
        host = next(frame for frame in reversed(stack) if self.form[frame] != "inline")
        for callee, repeats, multiplier in self.body[name]:
            if self.form[callee] != "inline":
                self.calls[host, callee] += times * repeats
            self._enter(stack + (callee,), n * multiplier, times * repeats)

    def _function(self, name):
        form, head, after, lines = self.form[name], f"KEPT void {name}(unsigned n)", "", []
        for callee, repeats, multiplier in self.body[name]:
            loop = f"for (unsigned i = hidden({repeats}); i; i--)\n        " * (repeats > 1)
            pointer = "_pointer" * (self.form[callee] == "pointer")
            lines.append(f"{loop}{callee}{pointer}(n * {multiplier});")
        if name == "paths_round":
            head, lines = "KEPT void paths_round(void)", [f"unsigned n = hidden({UNIT});", *lines]
        elif form == "inline":
            head = f"INLINED void {name}(unsigned n)"
        elif form == "pointer":
            after = f"void (*volatile {name}_pointer)(unsigned) = {name};\n"
        elif form == "early":
            lines = ["if (n == 0)\n        return;", *lines]
        elif form == "large":
            lines = ["volatile char frame[600];", "frame[n % 600] = 1;", *lines,
                     "sink += frame[n % 600];"]
        elif form == "variable":
            lines = ["volatile char frame[VARIABLE(n % 50 + 8)];", "frame[0] = 1;", *lines,
                     "sink += frame[0];"]
        elif form == "recursive":
            lines = ["static unsigned depth;", f"if (RECURSES(depth < {RECURSION})) {{",
                     "    depth++;", f"    {name}(n);", "    depth--;", "    BARRIER;",
                     "    return;", "}", *lines]
        if form != "tail":
            lines.append("BARRIER;")
        return head + "\n{\n" + "".join(f"    {line}\n" for line in lines) + "}\n" + after

    def score(self, folded, inline=True):
        """How much of the time of `--export=folded` is on the right stack, from 0 to 100: the sum
        over stacks of the smaller share. Frames above paths_round and stacks from ELSEWHERE are
        ignored; a stack that stops short is a miss. Without `inline`, the truth has no inlined
        frames, as for an image without -g."""
        truth, found = collections.Counter(), collections.Counter()
        for stack, weight in self.stacks.items():
            truth[tuple(name for name in stack if inline or self.form[name] != "inline")] += weight
        for stack, weight in parse_folded(folded).items():
            frames = [frame for frame in stack if frame != "hidden"]
            if not ELSEWHERE.intersection(frames):
                start = frames.index("paths_round") if "paths_round" in frames else 0
                found[tuple(frames[start:])] += weight
        true_total, found_total = sum(truth.values()), sum(found.values()) or 1
        return 100 * sum(min(weight / true_total, found[stack] / found_total)
                         for stack, weight in truth.items())


def parse_folded(text):
    """Weights by tuple of frames."""
    weights = collections.Counter()
    for line in text.splitlines():
        stack, _, weight = line.rpartition(" ")
        weights[tuple(stack.split(";"))] += int(weight)
    return weights


def cost_of_chance(samples):
    """The points of score that so few samples lose, though every one is right."""
    return 400 / math.sqrt(samples)
