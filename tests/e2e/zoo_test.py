"""One program with a known call graph, built and run for 22 targets: see testdata/zoo/README."""
import collections
import re

import harness

ZOO = harness.TESTDATA / "zoo"
CASES = sorted(path for path in ZOO.iterdir() if path.is_dir())
TRUTH = [line.split() for line in (ZOO / "truth.tsv").read_text().splitlines()]
FUNCTIONS = {name for row in TRUTH for name in row[:2]}
MADE = {(caller, callee): int(count) for caller, callee, count, _ in TRUTH if int(count)}
RAN = {"main"} | {callee for _, callee in MADE}


class ZooTest(harness.TestCase):
    def zoo_arcs(self, *arguments):
        """Among the program's own functions, a clone counting as its original."""
        arcs = collections.Counter()
        for (caller, callee), count in self.arcs(*arguments).items():
            caller, callee = caller.split(".")[0], callee.split(".")[0]
            if callee in FUNCTIONS and callee != "main":
                arcs[caller, callee] += count
        return dict(arcs)

    def test_all_cases_are_there(self):
        self.assertEqual(len(CASES), 22)

    def test_every_count_of_the_run_is_exact(self):
        for case in CASES:
            with self.subTest(case.name):
                profile, = [*case.glob("gmon.out"), *case.glob("console.log")]
                self.assertEqual(self.zoo_arcs(case / "program", profile), MADE)

    def test_the_scan_finds_every_direct_call_and_invents_none(self):
        direct = {(row[0], row[1]) for row in TRUTH if row[3] == "direct" and row[0] in RAN}
        possible = {(row[0], row[1]) for row in TRUTH}
        for case in CASES:
            with self.subTest(case.name):
                found = self.zoo_arcs("--no-profile", case / "program").keys()
                self.assertEqual(direct - found, set())
                self.assertEqual(found - possible, set())

    def test_calls_reach_the_hook_through_any_got_or_plt(self):
        for case in CASES:
            with self.subTest(case.name):
                arcs = self.arcs("--no-profile", case / "program")
                hooked = {caller.split(".")[0] for caller, callee in arcs
                          if re.fullmatch(r"_*(gnu_|nios_)?mcount(_nc)?", callee)}
                self.assertEqual(RAN - hooked, set())

    def test_only_calls_through_a_pointer_stay_unknown(self):
        expected = {row[0] for row in TRUTH if row[3] == "pointer"}
        for case in CASES:
            with self.subTest(case.name):
                callers = {caller.split(".")[0]
                           for caller, callee in self.arcs("--no-profile", case / "program")
                           if callee == "<indirect child>"}
                self.assertEqual(callers & RAN, expected & RAN)

    def test_position_independent_stubs_lead_to_their_imports(self):
        arcs = self.arcs("--no-profile", ZOO / "powerpc-O2" / "program")
        self.assertIn("__stack_chk_fail", {callee for _, callee in arcs})
        self.assertEqual([callee for _, callee in arcs if "plt" in callee], [])


if __name__ == "__main__":
    harness.main()
