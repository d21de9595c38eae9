"""gprof2dot, the commonest reader of the call graph, draws ours."""
import re
import subprocess

import harness
from programs import Program

ZOO = harness.TESTDATA / "zoo"
# Not -T with -b: that has GNU gprof's bytes, with a heading that gprof2dot does not know.
LAYOUTS = [[], ["-b"], ["-T"], ["-l"], ["-z"]]


def program_with_everything():
    program = Program().functions("main ping pong leaf handler")
    program.call("main", "ping", 1).call("ping", "pong", 4).call("pong", "ping", 3)
    program.call("pong", "leaf", 6).call("leaf", "leaf", 2).call(0xFFFFFFE0, "handler", 10)
    return program.sample("ping", 10).sample("leaf", 20).sample("handler", 10)


class Gprof2dotTest(harness.TestCase):
    def draw(self, *arguments):
        """Total percentages by name, and the edges between names."""
        tool = self.need("gprof2dot")
        run = subprocess.run([tool, "-n0", "-e0"], input=self.run_program(*arguments).stdout,
                             capture_output=True, text=True, check=True)
        self.assertEqual(run.stderr, "")
        nodes = re.findall(r'^\t(\d+) \[.*label="(.*?)\\n([\d.]+)%', run.stdout, re.MULTILINE)
        names = {number: name for number, name, _ in nodes}
        edges = {(names[a], names[b]) for a, b in re.findall(r"(\d+) -> (\d+)", run.stdout)}
        return {name: float(percent) for _, name, percent in nodes}, edges

    def test_every_layout_at_usual_and_high_rates(self):
        for rate in (100, 10000):
            program_with_everything().install(self, rate=rate)
            for layout in LAYOUTS:
                with self.subTest(rate=rate, layout=layout):
                    totals, edges = self.draw(*layout)
                    self.assertEqual([totals[name] for name in ("main", "leaf", "<unknown>")],
                                     [75.0, 50.0, 25.0])
                    self.assertEqual(edges, {("main", "ping"), ("ping", "pong"), ("pong", "ping"),
                                             ("pong", "leaf"), ("leaf", "leaf"),
                                             ("<unknown>", "handler")})

    def test_a_console_log_with_static_arcs(self):
        files = ZOO / "nios2-O2/program", ZOO / "nios2-O2/console.log"
        _, edges = self.draw("-c", *files)
        self.assertLessEqual({arc for arc, count in self.arcs(*files).items() if count}, edges)


if __name__ == "__main__":
    harness.main()
