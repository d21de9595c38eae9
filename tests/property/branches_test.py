"""--top, --tree and --callers of seeded random stacks, against sums over those stacks."""
import collections
import itertools
import random
import re

import harness
from measured import MeasuredTest

FUNCTIONS = "a b c d e wait".split()
CONTEXTS = ["main", "task one", "task IDLE", "interrupt tick"]


def without_repeats(path):
    return tuple(name for name, _ in itertools.groupby(path))


class Branches(MeasuredTest):
    def totals(self, option, inputs):
        """The instructions of each path that the report draws."""
        totals, path = {}, []
        report = self.run_program("-b", "--threshold=0", option, *inputs).stdout
        for count, guides, name in re.findall(r"(\d[\d,]*)  ([│├└ ]*)(\[.*\]|[a-z]+)", report):
            path[len(guides) // 2:] = [name.strip("[]")]
            totals[tuple(path)] = int(count.replace(",", ""))
        return totals

    def expected(self, paths):
        totals = collections.Counter()
        for path, count in paths:
            path = without_repeats(path)
            totals.update({path[:depth + 1]: count for depth in range(len(path))})
        return totals

    def test_every_path_has_the_sum_of_its_stacks(self):
        for seed in range(8):
            rng = random.Random(seed)
            stacks = {(context, *rng.choices(FUNCTIONS, k=rng.randint(1, 7))): rng.randint(1, 999)
                      for context in CONTEXTS * 12}
            inputs = self.stacks({";".join(stack): n for stack, n in stacks.items()}, exact=True)
            through = [(stack, stack.index("c"), n) for stack, n in stacks.items() if "c" in stack]
            self.assertEqual(self.totals("--tree", inputs), self.expected(stacks.items()))
            self.assertEqual(self.totals("--tree=c", inputs),
                             self.expected((stack[at:], n) for stack, at, n in through))
            self.assertEqual(self.totals("--callers=c", inputs),
                             self.expected((stack[at::-1], n) for stack, at, n in through))

            busy = sum(n for stack, n in stacks.items() if not {"task IDLE", "wait"} & set(stack))
            self.assertIn(f"CPU load {100 * busy / sum(stacks.values()):.1f}%",
                          self.run_program("--top", "--idle=wait", *inputs).stdout)


if __name__ == "__main__":
    harness.main()
