"""On seeded random call graphs, with cycles and shared bins, the exports agree on every total."""
import collections
import random
import re

import harness
from export_support import ExportTest


class Totals(ExportTest):
    def random_profile(self, seed, size):
        dice = random.Random(seed)
        names = [f"f{number}" for number in range(size)]
        self.samples = {name: dice.choice([0, 1, dice.randrange(5000)]) for name in names}
        calls = {}
        for _ in range(3 * size):
            caller = dice.randrange(size)
            step = dice.randrange(-2, 1) if dice.random() < 0.1 else dice.randrange(1, 6)
            callee = min(max(caller + step, 0), size - 1)
            calls[names[caller], names[callee]] = dice.randrange(1, 99)
        return self.profile(self.samples, calls, width=dice.choice([4, 24]))

    def stacks(self, *arguments):
        lines = (line.rsplit(" ", 1) for line in self.export("folded", *arguments).splitlines())
        return [(stack.split(";"), int(count)) for stack, count in lines]

    def test_every_function_keeps_its_samples(self):
        for seed in range(20):
            with self.subTest(seed=seed):
                inputs = ["-Pf3"] * (seed % 2) + [*self.random_profile(seed, 5 + 10 * seed)]
                export = self.json(*inputs)
                samples = +collections.Counter({function["name"]: function["samples"]
                                                for function in export["functions"]})
                self.assertEqual(sum(samples.values()) + export["omitted_samples"],
                                 sum(self.samples.values()))
                leaves = collections.Counter()
                for frames, count in self.stacks(*inputs):
                    leaves[frames[-1]] += count
                self.assertEqual(leaves, samples)
                own_costs = re.sub(r"calls=.*\n.*", "", self.export("callgrind", *inputs))
                self.assertEqual(sum(map(int, re.findall(r"(?m)^0x\w+ \d+ (\d+)$", own_costs))),
                                 sum(samples.values()))

    def test_stacks_inherit_what_the_call_graph_does(self):
        for seed in range(20):
            with self.subTest(seed=seed):
                inputs = self.random_profile(seed, 10)
                stacks = self.stacks(*inputs)
                for function in self.json(*inputs)["functions"]:
                    through = sum(count for frames, count in stacks if function["name"] in frames)
                    # Each of the ten functions rounds its samples to whole ones per stack.
                    self.assertAlmostEqual(through, 100 * function["total_time"], delta=25)


if __name__ == "__main__":
    harness.main()
