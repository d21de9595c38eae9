"""Measured stacks, contexts and inlined frames in GNU's reports and in the exports."""
import csv
import re
import struct
import subprocess

import harness
from measured import TASKS, MeasuredTest
from programs import Program, parse_graph

RET, CALLR_R2 = 0xF800283A, 0x103EE83A
INLINED = harness.TESTDATA / "reports"
# `ping` and `pong` call each other, and each is entered first somewhere.
LOOPS = {"main;main;ping": 10, "main;main;ping;pong": 20, "main;main;ping;pong;ping": 30,
         "main;main;pong;ping;leaf": 40}


class StacksTest(MeasuredTest):
    def folded(self, *arguments):
        lines = (line.rsplit(" ", 1) for line in self.export("folded", *arguments).splitlines())
        return {stack: int(count) for stack, count in lines}

    def graph(self, *arguments):
        return parse_graph(self.run_program("-b", "-q", *arguments).stdout)

    def totals(self, *arguments):
        return {function["name"]: round(1000 * function["total_time"])
                for function in self.json(*arguments)["functions"]}


class Measured(StacksTest):
    def test_folded_gives_the_stacks_back_under_their_contexts(self):
        self.assertEqual(self.folded(*self.stacks(TASKS)),
                         {"[" + stack.replace(";", "];", 1): n for stack, n in TASKS.items()})
        self.assertEqual(self.folded(*self.stacks(LOOPS)),
                         {stack.removeprefix("main;"): n for stack, n in LOOPS.items()})

    def test_a_context_without_samples_is_none(self):
        self.assertEqual(self.folded(*self.stacks({"main;main": 5, "task late;work": 0})),
                         {"main": 5})

    def test_recursion_counts_once_and_is_no_cycle(self):
        inputs = self.stacks(LOOPS)
        self.assertEqual(self.totals(*inputs), {"main": 100, "ping": 100, "pong": 90, "leaf": 40})
        export = self.json(*inputs)
        self.assertEqual((export["stacks"], export["calls_counted"]), ("measured", False))
        self.assertEqual({(f["cycle"], f["calls"]) for f in export["functions"]}, {(0, 0)})
        self.assertEqual({(arc["caller"], arc["callee"]): round(1000 * arc["time"])
                          for arc in export["arcs"]},
                         {("main", "ping"): 60, ("main", "pong"): 40, ("ping", "pong"): 50,
                          ("pong", "ping"): 40, ("ping", "leaf"): 40})
        self.assertEqual({row.calls for row in self.flat(*inputs).values()}, {None})

    def test_the_call_graph(self):
        ping = self.graph(*self.stacks(LOOPS))["ping"]
        self.assertEqual((ping.percent, ping.self, ping.children, ping.called),
                         (100, 0.04, 0.06, ""))
        self.assertEqual(ping.callers,
                         [("pong", 0, 0.04, "40/100"), ("main", 0.04, 0.02, "60/100")])

    def test_gprof2dot_reads_loops_and_gets_the_measured_totals(self):
        def draw(stacks):
            run = subprocess.run([self.need("gprof2dot"), "-n0", "-e0"], text=True, check=True,
                                 input=self.run_program("-q", *self.stacks(stacks)).stdout,
                                 capture_output=True)
            self.assertEqual(run.stderr, "")
            return {name: float(percent) for name, percent
                    in re.findall(r'(?m)^\t\d+ \[.*label="(.*?)\\n([\d.]+)%', run.stdout)}
        self.assertEqual(draw(LOOPS)["main"], 100)
        totals = draw(TASKS)
        self.assertEqual([totals[name] for name in ("log_task", "scan", "rest")], [30, 18, 40])

    def test_an_interrupt_belongs_to_no_task(self):
        inputs = self.stacks(TASKS)
        self.assertEqual([(c["kind"], c["name"], c["samples"])
                          for c in self.json(*inputs)["contexts"]],
                         [("task", "logger", 300), ("task", "sensor", 240),
                          ("interrupt", "SysTick", 60), ("task", "IDLE", 400)])
        self.assertEqual([caller.name for caller in self.graph(*inputs)["tick"].callers],
                         ["<interrupt>"])

    def test_the_share_of_incomplete_stacks_is_stated(self):
        self.assertRegex(self.run_program("-p", *self.stacks(TASKS)).stderr, "5.8% .*<incomplete>")
        self.assertEqual(self.run_program("-p", *self.stacks(LOOPS)).stderr, "")

    def test_one_task(self):
        inputs = self.stacks(TASKS)
        for name in ("logger", "task logger", "[task logger]"):
            self.assertEqual(self.totals(f"--task={name}", *inputs),
                             {"log_task": 300, "format": 280, "copy": 180})
        self.assertEqual(self.flat("--task=logger", *inputs)["copy"].percent, 60)
        self.assertEqual(self.folded("--task=SysTick", *inputs), {"[interrupt SysTick];tick": 60})
        self.assertRegex(self.refusal("-p", "--task=log", *inputs), "'log'.*\n.*'logger', 'sensor'")

    def test_symspecs_cut_the_stacks(self):
        inputs = self.stacks(LOOPS)
        self.assertEqual(self.folded("-npong", *inputs),
                         {"pong": 20, "pong;ping": 30, "pong;ping;leaf": 40})
        self.assertEqual(self.folded("-Npong", *inputs), {"main;ping": 10})
        self.assertEqual(self.folded("-Ppong", *inputs),
                         {"main;ping": 10, "main;ping;ping": 30, "main;ping;leaf": 40})
        self.assertEqual(self.totals("-kping/leaf", *inputs)["main"], 60)

    def test_counted_arcs_go_with_measured_times(self):
        image, stacks = self.stacks({"main;main;cheap;leaf": 10, "main;main;dear;leaf": 90,
                                     "main;main;dear;mcount": 100})
        arcs = self.write("arcs", harness.gmon([], [(0x1014, 0x1024, 999), (0x1034, 0x1024, 1)]))
        graph = self.graph(image, stacks, arcs)
        self.assertEqual(graph["leaf"].callers,
                         [("cheap", 0.01, 0, "999/1000"), ("dear", 0.09, 0, "1/1000")])
        self.assertEqual((graph["main"].percent, graph["main"].children), (100, 0.1))
        self.assertIsNone(self.flat("--task=main", image, stacks, arcs)["leaf"].calls)

    def test_each_call_site_has_its_own_time(self):
        program = Program().function("main", "fw.c", [1, 2]).function("leaf", "fw.c", [5])
        inputs = self.stacks_of(self.write("fw", program.image()), {
            ("main", 0x1003, 0x1020): 10, ("main", 0x1013, 0x1020): 90})
        callers = self.graph("-l", *inputs)["leaf (fw.c:5 @ 1020)"].callers
        self.assertEqual([(caller.name, caller.self) for caller in callers],
                         [("main (fw.c:1 @ 1000)", 0.01), ("main (fw.c:2 @ 1010)", 0.09)])
        self.assertEqual(re.findall(r"calls=(\d+) .*\n0x\w+ (\d+) (\d+)",
                                    self.export("callgrind", *inputs)),
                         [("1", "1", "10"), ("1", "2", "90")])

    def test_the_code_says_what_kind_an_arc_is(self):
        elf = harness.Elf(harness.EM_NIOS2)
        leaf = elf.function("leaf", struct.pack("<I", RET))
        jumps = elf.function("jumps", struct.pack("<I", leaf << 4 | 1))
        main = elf.function("main", struct.pack("<3I", jumps << 4, CALLR_R2, RET))
        inputs = self.stacks_of(self.write("fw", elf), {("main", main + 3, jumps, leaf): 1,
                                                        ("main", main + 7, leaf): 1})
        self.assertEqual({(arc["caller"], arc["callee"], arc["kind"], arc["origin"])
                          for arc in self.json(*inputs)["arcs"]},
                         {("main", "jumps", "call", "profile"),
                          ("jumps", "leaf", "tail", "inferred"),
                          ("main", "leaf", "indirect", "profile")})

    def test_a_traced_profiler_keeps_its_calls_but_is_in_no_total(self):
        inputs = self.stacks({"main;main": 10, "main;main;mcount": (90, 3)}, exact=True)
        self.assertEqual(self.folded(*inputs), {"main": 10, "mcount": 90})
        self.assertEqual(self.arcs(*inputs), {("main", "mcount"): 3})

    def test_a_histogram_beside_stacks_has_no_callers(self):
        image, stacks = self.stacks({"main;main;leaf": 30})
        bins = harness.gmon([harness.histogram(0x1000, 0x1020, {0x1014: 7}, rate=100)])
        self.assertEqual(self.folded(image, stacks, self.write("bins", bins)),
                         {"main;leaf": 30, "<incomplete>;leaf": 70})

    def test_sleep_has_a_row(self):
        inputs = self.stacks({"main;main": 25, "main;<sleep>": 75})
        self.assertEqual(self.flat(*inputs)["<sleep>"].percent, 75)
        self.assertEqual(self.folded("-l", *inputs), {"main": 25, "<sleep>": 75})


class Inlined(StacksTest):
    STACKS = {"main": 10, "main;heavy": 20, "main;heavy;light": 30, "main;heavy;leaf": 40}

    def test_folded_with_and_without_stacks(self):
        for inputs in (self.inlined(), self.inlined_bins()):
            self.assertEqual(self.folded(*inputs), self.STACKS)
            self.assertEqual(self.folded("--no-inline", *inputs), {"main": 60, "main;leaf": 40})
            self.assertEqual(self.flat(*inputs).keys(), {"main", "leaf"})

    def test_a_bin_is_split_among_inlined_functions(self):
        self.assertEqual(self.folded(*self.inlined_bins(width=32)),
                         {"main": 15, "main;heavy": 30, "main;heavy;light": 15,
                          "main;heavy;leaf": 40})

    def test_pprof(self):
        for inputs in (self.inlined(), self.inlined_bins()):
            self.run_program("-o", "out.pb.gz", *inputs)
            text = subprocess.run([self.need("go"), "tool", "pprof", "-traces", "-sample_index=0",
                                   "out.pb.gz"], cwd=self.folder, check=True, text=True,
                                  capture_output=True).stdout
            traces = [trace.replace("(inline)", "").split() for trace in re.split("-+\\+-+", text)]
            self.assertEqual({";".join(trace[:0:-1]): int(trace[0]) for trace in traces[1:-1]},
                             self.STACKS)

    def test_a_callee_goes_under_the_inlined_function_that_called(self):
        """The second call is made up, as if main itself had one at 0x1000."""
        bins = harness.histogram(0x1000, 0x1050, {0x1040: 40})
        arcs = [(0x1004, 0x1040, 1), (0x1034, 0x1040, 3)]
        profile = self.write("two", harness.gmon([bins], arcs))
        self.assertEqual(self.folded("--as-recorded", "--force", INLINED / "inlined.elf", profile),
                         {"main;leaf": 10, "main;heavy;leaf": 30})

    def test_a_hidden_function_leaves_its_inlined_caller(self):
        inputs = self.stacks_of(INLINED / "inlined.elf", {("main", 0x1034, 0x1040, 0x1000): 5})
        self.assertEqual(self.folded("-Pleaf", *inputs), {"main;heavy;main": 5})

    def test_a_traced_line_is_counted_in_each_inlined_copy(self):
        """`leaf` is one line of two instructions, which objdump shows twice in `other`."""
        folder = harness.TESTDATA / "inlines"
        counts = {0x4001BA: 5, 0x4001BD: 5, 0x4001D2: 7, 0x4001D5: 7}
        inputs = self.stacks_of(folder / "gcc.elf", {("main", address): count for address, count
                                                     in counts.items()}, exact=True)
        self.assertRegex(self.run_program("-A", "-I", folder, *inputs).stdout,
                         r"24 +12 -> +sink = n \* 3")

    def test_disassembly(self):
        inputs = "-b", "--disassemble=main", "-I", INLINED, *self.inlined()
        self.assertEqual(re.findall(r"inlined\.c:(\d+) .*?(?:  \[(.*)\])?\n",
                                    self.run_program(*inputs).stdout)[-3:],
                         [("15", "heavy, inlined at inlined.c:23"),
                          ("10", "light, inlined at inlined.c:16 "
                                 "in heavy, inlined at inlined.c:23"),
                          ("17", "heavy, inlined at inlined.c:23")])
        self.assertNotIn("inlined at", self.run_program("--no-inline", *inputs).stdout)


class Traced(StacksTest):
    def setUp(self):
        super().setUp()
        self.write("fw.c", "main\ncall\nwork\nloop\nrare\nend\nunused\n")
        program = Program().function("main", "fw.c", [1, 2]).function("work", "fw.c", [3, 4, 5, 6])
        self.write("fw", program.function("unused", "fw.c", [7]).image())
        call = ("main", 0x1010)
        self.inputs = self.stacks_of("fw", {
            ("main", 0x1000): 1, call: 3, (*call, 0x1020): (3, 3), (*call, 0x1030): 3000000,
            (*call, 0x1034): 2999997, (*call, 0x1050): 3, ("interrupt tick", 0x1020): (2, 2),
            ("interrupt tick", 0x1030): 2}, exact=True)

    def test_instructions_and_calls(self):
        self.assertEqual(self.arcs(*self.inputs), {("main", "work"): 3, ("<interrupt>", "work"): 2})
        export = self.json(*self.inputs)
        work = export["functions"][0]
        self.assertEqual((export["unit"], work["self_time"], work["self_error"], work["calls"]),
                         ("instructions", 6000007, 0, 5))
        row = next(csv.DictReader(self.export("csv", *self.inputs).splitlines()))
        self.assertEqual((row["total_time"], row["unit"]), ("6000007", "instructions"))
        self.assertEqual(self.flat(*self.inputs)["work"][2:], (6000007, 5))

    def test_columns_widen_together(self):
        lines = self.run_program("-b", "-p", *self.inputs).stdout.splitlines()
        self.assertEqual(len({line.rstrip().rindex(" ") for line in lines[-3:]}), 1)

    def test_lines_have_exact_counts_and_may_never_have_run(self):
        listing = self.run_program("-A", "-I.", *self.inputs).stdout
        self.assertEqual(re.findall(r"(\S+) -> (\w+)", listing),
                         [("1", "main"), ("3", "call"), ("5", "work"), ("3000002", "loop"),
                          ("#####", "rare"), ("3", "end"), ("#####", "unused")])
        self.assertRegex(listing, r"7 +Executable lines.*\n +5 +Lines executed")


if __name__ == "__main__":
    harness.main()
