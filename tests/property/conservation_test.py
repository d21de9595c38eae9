"""Random programs, run by a simulator that knows every call and sample."""
import collections
import random

import firmware
import harness

SEEDS = range(60)


class Run:
    """Calls only go down the list of functions, so every run ends."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.names = ["main", *(f"f{number}" for number in range(14))]
        bodies = {name: self.body(index) for index, name in enumerate(self.names)}
        # The last is always among them, so that every pointer has somewhere to lead.
        self.taken = [*rng.sample(self.names[1:-1], rng.choice((2, 5, 13))), self.names[-1]]
        ways = {name: rng.choice(("lea", "mov", "store", "data")) for name in self.taken}
        bodies["setup"] = ";".join([*(f"{way} {name}" for name, way in ways.items()
                                      if way != "data"), "ret"])
        self.program = firmware.Program(bodies, align=rng.choice((1, 16)))
        self.program.point_to(*(name for name, way in ways.items() if way == "data"))
        self.truth, self.entries = collections.Counter(), collections.Counter()
        self.first_callers = collections.defaultdict(set)
        for _ in range(6):
            self.execute("main", None, None)
        self.records = self.program.records(self.entries, rng.choice((1, 8, 16)))
        span = range(self.program.entry["main"], self.program.entry["mcount"])
        self.samples = {address: rng.randrange(900) for address in rng.sample(span, 30)}

    def body(self, index):
        rng, later = self.rng, self.names[index + 1:index + 6]
        steps = ["pg"] if index == 0 or not later or rng.random() < 0.85 else []
        for _ in range(rng.randint(0, 3) if index else 5) if later else ():
            word = rng.choice(("call", "call", "jz", "call*") if index else ("call", "call*"))
            steps.append(word if word == "call*" else f"{word} {rng.choice(later)}")
            steps += ["nop"] * rng.randrange(20)
        endings = ["ret", f"jmp {rng.choice(later)}", "jmp*"] if later and index else ["ret"]
        # The gap keeps two functions' calls out of one bucket, where nothing could tell them apart.
        return ";".join([*steps, *["nop"] * 16, rng.choice(endings)])

    def execute(self, name, caller, back):
        later = [callee for callee in self.names[self.names.index(name) + 1:]
                 if callee in self.taken]
        # Nothing could reveal a function without mcount that a jump through a pointer leads to.
        recorded = [callee for callee in later if self.program.steps[callee][0] == "call mcount"]
        for index, step in enumerate(self.program.steps[name]):
            word, *target = step.split()
            if target == ["mcount"]:
                if back:
                    self.entries[back, name] += 1
                    self.first_callers[name].add(caller)
            elif word not in ("nop", "ret") and (word != "jz" or self.rng.random() < 0.4):
                callee = self.rng.choice(target or (later if word == "call*" else recorded))
                self.truth[name, callee] += 1
                if not word.startswith("call"):
                    return self.execute(callee, caller, back)
                self.execute(callee, name, self.program.after[name, index])


class Callbacks(Run):
    """One dispatcher, and callbacks that may return or pass the call on to a helper."""

    def body(self, index):
        if index == 0:
            return "pg;" + ("call f0;" + "nop;" * 16) * 12 + "ret"
        if index == 1:
            return "pg; call*;" + "nop;" * 16 + "ret"
        later = self.names[index + 1:index + 4]
        steps = ["pg"] if not later or self.rng.random() < 0.85 else []
        return ";".join([*steps, *([f"jz {self.rng.choice(later)}"] if later else []), "ret"])


def totals(arcs):
    result = collections.Counter()
    for (_, callee), count in arcs.items():
        result[callee] += count
    return result


class Conservation(firmware.TestCase):
    def calls_proved(self, kind):
        proved = 0
        for seed in SEEDS:
            run = kind(seed)
            with self.subTest(seed=seed):
                arcs = self.arcs(*self.files(run.program.elf, arcs=run.records))
                recorded = totals(run.entries)
                self.assertEqual({name: totals(arcs)[name] for name in recorded}, recorded)
                for (caller, callee), count in arcs.items():
                    if callee in recorded and caller not in run.first_callers[callee]:
                        self.assertLessEqual(count, run.truth[caller, callee], (caller, callee))
                        proved += count
        return proved

    def test_every_callee_keeps_its_calls_and_no_hop_is_overstated(self):
        self.assertGreater(self.calls_proved(Run), 1000)

    def test_helpers_that_no_pointer_reaches_get_their_callers(self):
        self.assertGreater(self.calls_proved(Callbacks), 300)

    def test_every_sample_lands_once(self):
        for seed in SEEDS:
            run = Run(seed)
            with self.subTest(seed=seed):
                run.program.elf.symbols.pop()  # mcount, whose share would be left out
                width = run.rng.choice((1, 2, 3, 4, 7, 32, 100))
                histogram = run.program.histogram(run.samples, width)
                rows = self.flat(*self.files(run.program.elf, [histogram], run.records))
                self.assertAlmostEqual(max(row.cumulative for row in rows.values()),
                                       sum(run.samples.values()) / 100, delta=0.006)
                self.assertAlmostEqual(sum(row.percent for row in rows.values()), 100,
                                       delta=0.005 * len(rows))

    def test_order_of_files_and_records_is_of_no_account(self):
        for seed in SEEDS[:20]:
            run = Run(seed)
            image = self.write("image", run.program.elf)
            histograms = [run.program.histogram(run.samples, width, rate)
                          for width, rate in ((2, 100), (4, 550), (2, 1000))]
            outputs = set()
            for _ in range(3):
                run.rng.shuffle(run.records)
                run.rng.shuffle(histograms)
                files = [self.write(f"{part}.gmon",
                                    harness.gmon([histogram], run.records[part::3], bits=64))
                         for part, histogram in enumerate(histograms)]
                outputs.add(self.run_program("-b", image, *files).stdout)
            self.assertEqual(len(outputs), 1, seed)


if __name__ == "__main__":
    harness.main()
