"""A small program and profile that the tests of the readers share."""
import harness
import profile_forms as forms

NAMES = ["main", "parse", "emit", "flush", "idle"]
FUNCTION_BYTES = 64
SAMPLES = {"main": 3, "parse": 700, "emit": 256, "flush": 10, "idle": 41}
CALLS = {("main", "parse"): 5, ("main", "idle"): 1, ("parse", "emit"): 70000,
         ("parse", "flush"): 26, ("emit", "flush"): 300, ("emit", "idle"): 9}


def program(machine=harness.EM_NONE, base=0x40000, **options):
    elf = harness.Elf(machine, base=base, **options)
    for name in NAMES:
        elf.function(name, FUNCTION_BYTES)
    return elf


def recorded(elf, width=4, rate=100):
    """What a run of `elf` with SAMPLES and CALLS leaves behind."""
    low, high, bins, _, _ = harness.histogram(
        elf["main"], elf["main"] + len(NAMES) * FUNCTION_BYTES,
        {elf[name] + 32: count for name, count in SAMPLES.items()}, width)
    arcs = [(elf[caller] + 16 + 4 * NAMES.index(callee), elf[callee] + 8, count)
            for (caller, callee), count in CALLS.items()]
    return forms.Profile(low, high, bins, arcs, rate, elf.bits, elf.order)


def calls_to(name):
    return sum(count for (_, callee), count in CALLS.items() if callee == name)


class TestCase(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.use(program())

    def use(self, elf, **options):
        self.elf, self.profile = elf, recorded(elf, **options)
        self.write("a.out", elf)

    def put(self, content):
        return self.write("input", b"".join(content) if isinstance(content, list) else content).name

    def counts(self, report):
        """Samples and calls by function, from a flat profile at 100 Hz."""
        return {name: (round(100 * row.self), row.calls or 0)
                for name, row in harness.parse_flat(report).items()}

    def assert_right(self, content, *options, times=1):
        run = self.run_program("-b", "-p", "--rate=100", *options, "a.out", self.put(content))
        self.assertEqual(self.counts(run.stdout),
                         {name: (times * SAMPLES[name], times * calls_to(name)) for name in NAMES})
        return run

    def refused(self, content, *options):
        return self.refusal(*options, "a.out", self.put(content))

    def salvaged(self, content, *options):
        """Checks that nothing is invented, and returns the counts."""
        run = self.run_program("-b", "-p", "--rate=100", "--salvage", *options, "a.out",
                               self.put(content), status=None)
        if run.returncode:
            self.assertIn("no part of the profile is provably intact", run.stderr)
            return {}
        self.assertIn("salvaged", run.stderr)
        counts = self.counts(run.stdout)
        for name, (samples, calls) in counts.items():
            self.assertIn(samples, (0, SAMPLES.get(name)), name)
            parts = {0}
            for (_, callee), count in CALLS.items():
                parts |= {part + count for part in parts if callee == name}
            self.assertIn(calls, parts, name)
        return counts
