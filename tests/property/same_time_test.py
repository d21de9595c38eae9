"""Under any filter, with stacks or without, every report and export gives a function one time.

SAME_TIME_ROUNDS scales the seeded cases.
"""
import collections
import csv
import fractions
import gzip
import json
import os
import random
import re

import harness
from measured import MeasuredTest
from programs import parse_graph

NAMES = [f"f{number}" for number in range(7)]
ROUNDS = int(os.environ.get("SAME_TIME_ROUNDS", 1)) * 24


def fields(data):
    """The (number, value) pairs of a protocol buffer; with number 0, a packed list's items."""
    position = 0

    def varint():
        nonlocal position
        value = shift = 0
        while True:
            value |= (data[position] & 127) << shift
            position, shift = position + 1, shift + 7
            if data[position - 1] < 128:
                return value
    while position < len(data):
        key, value = varint(), varint()
        if key & 7 == 2:
            value, position = data[position:position + value], position + value
        yield key >> 3, value


def packed(data):
    return [value for item in re.findall(rb"[\x80-\xff]*[\0-\x7f]", data)
            for _, value in fields(b"\0" + item)]


def pprof_stacks(data):
    records = collections.defaultdict(list)
    for number, value in fields(gzip.decompress(data)):
        records[number].append(value)
    names = {f[1]: records[6][f[2]].decode() for f in map(dict, map(fields, records[5]))}
    places = {p[1]: names[dict(fields(p[4]))[1]] for p in map(dict, map(fields, records[4]))}
    return [([places[place] for place in reversed(packed(sample[1]))], packed(sample[2])[0])
            for sample in map(dict, map(fields, records[2]))]


def random_filters(dice):
    filters = [dice.choice(["-p", "-P", "-P", "-q", "-Q", "-n", "-N", "-e", "-E", "-f", "-F"]) +
               dice.choice(NAMES) for _ in range(dice.randrange(3))]
    return filters + dice.choice([[], [], ["-k{}/{}".format(*dice.sample(NAMES, 2))], ["-c"]])


class SameTime(MeasuredTest):
    def estimated(self, dice):
        calls = {tuple(sorted(dice.sample(NAMES, 2), reverse=dice.random() < 0.15)):
                 dice.randrange(1, 99) for _ in range(12)}
        samples = {name: dice.choice([0, dice.randrange(9000)]) for name in [*NAMES, "mcount"]}
        return self.profile({**samples, "f6": 1000}, calls, rate=100), 100

    def measured(self, dice):
        self.truth = {";".join([dice.choice(["main", "task a", "interrupt b"]),
                                *dice.choices(NAMES, k=dice.randint(1, 5))]):
                      10 * dice.randrange(100, 900) for _ in range(12)}
        self.truth["main;" + ";".join(NAMES)] = 1000
        return self.stacks(dict(sorted(self.truth.items()))), 1000

    def check_stacks(self, stacks, selves, totals):
        """Each function's time is rounded to whole samples, in all and by stack."""
        for name, samples in selves.items():
            self.assertAlmostEqual(sum(n for frames, n in stacks if frames[-1] == name), samples,
                                   delta=1)
        for name, samples in totals.items():
            self.assertAlmostEqual(sum(n for frames, n in stacks if name in frames), samples,
                                   delta=len(stacks), msg=name)

    def check_text(self, filters, inputs, functions):
        report = self.run_program("-b", "-p", "-q", *filters, *inputs).stdout
        flat, graph = harness.parse_flat(report), parse_graph(report)
        for name in functions.keys() & graph.keys():
            self.assertAlmostEqual(graph[name].self, functions[name]["self_time"], delta=0.0051)
            self.assertAlmostEqual(graph[name].self + graph[name].children,
                                   functions[name]["total_time"], delta=0.0101)
        self.assertLessEqual({name for name, function in functions.items()
                              if function["total_time"] and name != "mcount"}, graph.keys())
        # GNU gprof's flat profile takes no notice of the time symspecs.
        if not any(option[1] in "nNEF" for option in filters):
            top = self.run_program("-b", "--top", *filters, *inputs).stdout
            percents = {name: float(percent)
                        for percent, name in re.findall(r"(?m)^ *([\d.]+)%.* (f\d)$", top)}
            code = self.run_program("-z", "--disassemble", *filters, *inputs).stdout
            headings = dict(re.findall(r"(?m)^(f\d): .*\((.*)% of all", code))
            for name, function in functions.items():
                if function["self_time"] and name != "mcount":
                    self.assertAlmostEqual(flat[name].self, function["self_time"], delta=0.0051)
                    self.assertAlmostEqual(percents[name], flat[name].percent, delta=0.056)
                    self.assertEqual(float(headings[name]), flat[name].percent)

    def check(self, filters, inputs, rate):
        arguments = *filters, *inputs
        export = self.json(*arguments)
        functions = {function["name"]: function for function in export["functions"]}
        selves = {name: rate * function["self_time"] for name, function in functions.items()}
        totals = {name: rate * function["total_time"] for name, function in functions.items()}
        self.check_text(filters, inputs, functions)
        for row in csv.DictReader(self.export("csv", *arguments).splitlines()):
            for column in ("self_time", "total_time", "samples"):
                self.assertAlmostEqual(float(row[column]), functions[row["name"]][column], 5)
        for name, *percents in re.findall(r'"(\w+)\\nself (.*?)%, total (.*?)%',
                                          self.export("dot", "--threshold=0", *arguments)):
            for percent, times in zip(percents, (selves, totals)):
                self.assertAlmostEqual(float(percent), 100 * times[name] / export["total_samples"],
                                       delta=0.051)
        callgrind = self.export("callgrind", *arguments)
        names = dict(re.findall(r"fn=\((\d+)\) (.*)", callgrind))
        for block in callgrind.split("\nfn=(")[1:]:
            own = re.findall(r"(?m)^0x\w+ \d+ (\d+)$", re.sub(r"calls=.*\n.*", "", block))
            self.assertAlmostEqual(sum(map(int, own)), selves[names[block.split(")")[0]]], delta=1)

        page = re.search(r'application/json">(.*?)</script>', self.export("html", *arguments), re.S)
        for name, *_, (_, own, _, total, _), _ in json.loads(page[1])["functions"]:
            self.assertAlmostEqual(rate * own, selves[name], delta=0.1)
            self.assertAlmostEqual(rate * total, totals[name], delta=0.1)

        # What the graph symspecs hide is in its callers' totals, but in no stack.
        totals.pop("<interrupt>", None)
        shown = {} if any(option[1] in "qQeEfF" for option in filters) else totals
        lines = (line.rsplit(" ", 1) for line in self.export("folded", *arguments).splitlines())
        self.check_stacks([(stack.split(";"), int(n)) for stack, n in lines], selves, shown)
        self.check_stacks(pprof_stacks(self.run_program("--export=pprof", *arguments,
                                                        binary=True).stdout), selves, shown)

    def test_under_any_filter(self):
        for seed in range(ROUNDS):
            dice = random.Random(seed)
            inputs, rate = (self.measured if seed % 2 else self.estimated)(dice)
            filters = random_filters(dice)
            with self.subTest(seed=seed, filters=filters):
                self.check(filters, inputs, rate)

    def test_a_measured_total_is_that_of_the_stacks_that_hold_it(self):
        for seed in range(10):
            inputs, rate = self.measured(random.Random(seed))
            totals = {function["name"]: round(rate * function["total_time"])
                      for function in self.json(*inputs)["functions"] if function["address"]}
            self.assertEqual(totals, {name: sum(n for stack, n in self.truth.items()
                                                if name in stack) for name in NAMES})


def time_leaving(members, samples, calls):
    """By outside caller, from the walk's equations, solved exactly: the time that passes through a
    member is its own, and its share by calls of what passes through its callees."""
    called = collections.Counter()
    for (_, callee), count in calls.items():
        called[callee] += count

    def share(caller, callee):
        return fractions.Fraction(calls.get((caller, callee), 0), called[callee])
    rows = [[(a == b) - share(a, b) for b in members] + [samples[a]] for a in members]
    for i, pivot in enumerate(rows):
        pivot[:] = [value / pivot[i] for value in pivot]
        for row in rows:
            if row is not pivot:
                row[:] = [value - row[i] * other for value, other in zip(row, pivot)]
    return {caller: float(sum(share(caller, callee) * row[-1]
                              for callee, row in zip(members, rows)))
            for caller, _ in calls if caller not in members}


class Cycles(MeasuredTest):
    def totals(self, *arguments):
        return {function["name"]: 100 * function["total_time"]
                for function in self.json(*arguments)["functions"]}

    def test_time_leaves_a_cycle_as_a_walk_up_the_calls_does(self):
        for seed in range(15):
            dice = random.Random(seed)
            members = [f"m{number}" for number in range(dice.randint(2, 12))]
            pairs = [*zip(members, members[1:] + members[:1]),
                     *(dice.choices(members, k=2) for _ in members),
                     *((f"caller{number % 3}", dice.choice(members)) for number in range(4))]
            calls = {tuple(pair): 10**dice.randrange(10) for pair in pairs}
            samples = {member: dice.randrange(1, 5000) for member in members}
            # One member spends its time in a callee outside the cycle.
            totals = self.totals(*self.profile({**samples, "m1": 0, "leaf": samples["m1"]},
                                               {**calls, ("m1", "leaf"): 1}))
            for caller, time in time_leaving(members, samples, calls).items():
                self.assertAlmostEqual(totals[caller], time, delta=1e-3, msg=seed)

    def test_a_cheap_caller_with_many_calls_gets_little(self):
        inputs = self.profile({"run": 1000}, {("main", "run"): 1, ("compile", "helper"): 99,
                                              ("run", "helper"): 9801, ("helper", "run"): 1})
        self.assertAlmostEqual(self.totals(*inputs)["compile"], 1000 / 101)
        self.assertAlmostEqual(self.totals("--as-recorded", *inputs)["compile"], 990)

    def test_a_cycle_too_dense_to_eliminate(self):
        """Two halves, each entered by a caller of its own and calling the other just once."""
        dice, size, calls = random.Random(1), 2500, {("a0", "b0"): 1, ("b0", "a0"): 1}
        for half in "ab":
            for i in range(size):
                calls[f"{half}_caller", f"{half}{i}"] = 1000
                for callee in [(i + 1) % size, *dice.sample(range(size), 4)]:
                    calls[f"{half}{i}", f"{half}{callee}"] = 1000
        totals = self.totals(*self.profile({"a7": 900, "b7": 100}, calls))
        self.assertAlmostEqual(totals["a_caller"], 900, delta=1)
        self.assertAlmostEqual(totals["b_caller"], 100, delta=1)

        # Where the walk hardly ever leaves, the callers still get all the time between them.
        calls = {pair: count for pair, count in calls.items() if "caller" not in pair[0]}
        calls |= {("a_caller", "a1"): 1, ("b_caller", "b1"): 1}
        totals = self.totals(*self.profile({"a7": 900, "b7": 100}, calls))
        self.assertAlmostEqual(totals["a_caller"] + totals["b_caller"], 1000)


if __name__ == "__main__":
    harness.main()
