"""--top, --tree and --callers. Every figure follows from export_support.py and measured.py."""
import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios
import textwrap

import harness
from export_support import AWKWARD_NAMES, CALLS
from measured import TASKS, MeasuredTest
from programs import Program


class ReportTest(MeasuredTest):
    def lines(self, *arguments):
        return self.run_program("-b", *arguments).stdout.splitlines()

    def assert_report(self, arguments, expected):
        self.assertEqual(self.run_program(*arguments).stdout, textwrap.dedent(expected)[1:])

    def terminal(self, columns):
        master, slave = pty.openpty()
        self.addCleanup(os.close, master)
        self.addCleanup(os.close, slave)
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        return master, slave

    def on_terminal(self, columns, *arguments, **environment):
        master, slave = self.terminal(columns)
        self.run_program(*arguments, stdout=slave,
                         env={**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment})
        os.write(slave, b"\0")
        text = b""
        while not text.endswith(b"\0"):
            text += os.read(master, 4096)
        return text[:-1].decode()


class Top(ReportTest):
    def test_without_stacks(self):
        self.assert_report(["--top=6", *self.sample()], """
            a.elf: 10.0 s in 1,000 samples at 100 Hz; the profiler's 5.0% is left out

             self  error   total    time  calls  self/call  total/call  function
            42.1%   ±1.6   42.1%  4.00 s     40     100 ms      100 ms  copy
            21.1%   ±1.3  ~31.6%  2.00 s      1     2.00 s     ~3.00 s  render
            11.5%   ±1.0  ~95.8%  1.09 s                                main
            10.5%   ±1.0  ~52.6%  1.00 s      2     500 ms     ~2.50 s  parse
             6.3%   ±0.8    6.3%  600 ms      5     120 ms      120 ms  odd
             4.2%   ±0.7    4.2%  400 ms      5    80.0 ms     80.0 ms  even
             4.3%                 410 ms                                2 more

            ~ is estimated from call counts, for want of stacks.
            """)

    def test_with_stacks(self):
        self.assert_report(["--top", *self.stacks(TASKS)], """
            a.elf: 1.00 s in 1,000 samples at 1,000 Hz, CPU load 60.0%

            share  error   busy     time  context
            30.0%   ±1.4  50.0%   300 ms  task logger
            24.0%   ±1.4  40.0%   240 ms  task sensor
             6.0%   ±0.8  10.0%  60.0 ms  interrupt SysTick
            40.0%   ±1.5          400 ms  task IDLE (idle)

             busy   self  error  total     time  function
            40.0%  25.0%   ±1.4  25.0%   250 ms  copy
            20.0%  12.0%   ±1.0  18.0%   120 ms  scan
            16.7%  10.0%   ±0.9  28.0%   100 ms  format
            10.0%   6.0%   ±0.8   6.0%  60.0 ms  tick
             9.7%   5.8%   ±0.7   5.8%  58.0 ms  crc
             3.3%   2.0%   ±0.4  30.0%  20.0 ms  log_task
             0.3%   0.2%   ±0.1   0.2%  2.00 ms  tiny
                                 18.2%           sensor_task
                                  5.8%           <incomplete>

            Busy shares leave idle time out.
            """)

    def test_stacks_get_top_and_tree_by_default(self):
        inputs = self.stacks(TASKS)
        self.assertEqual(self.lines(*inputs),
                         [*self.lines("--top", *inputs), "", *self.lines("--tree", *inputs)])

    def test_a_trace_has_no_error_and_exact_calls(self):
        inputs = self.stacks({"main;main": 5, "main;main;f": (1000, 10),
                              "main;main;f;g": (12345, 100), "main;main;g": (7, 1)}, exact=True)
        self.assert_report(["--threshold=0", *inputs], """
            a.elf: 13,357 instructions

             self   total  instructions  calls  self/call  total/call  function
            92.5%   92.5%        12,352    101        122         122  g
             7.5%   99.9%         1,000     10        100       1,335  f
            <0.1%  100.0%             5                                main

             total   self  instructions  calls  function, and its callees
            100.0%  <0.1%        13,357         main
             99.9%   7.5%        13,345     10  ├ f
             92.4%  92.4%        12,345    100  │ └ g
              0.1%   0.1%             7      1  └ g
            """)

    def test_one_percentage_everywhere(self):
        for inputs in (self.sample(), ["-Pcopy", *self.stacks(TASKS, "b")]):
            flat = self.flat(*inputs)
            rows = re.findall(r"([\d.]+)% +±.*  (\S+)$", "\n".join(self.lines("--top", *inputs))
                              .split("function")[1], re.M)
            self.assertGreater(len(rows), 5)
            for percent, name in rows:
                self.assertAlmostEqual(float(percent), flat[name].percent, delta=0.051)

    def test_by_inline_and_by_line(self):
        for inputs, mark in ((self.inlined(), ""), (self.inlined_bins(), "~")):
            def rows(grouping):
                return [re.sub(r"±\S+|\S+ ms| 2 ", " ", line).split()
                        for line in self.lines(f"--by={grouping}", *inputs)[3:]]

            self.assertEqual(rows("inline"), [
                ["40.0%", "40.0%", "leaf"], ["30.0%", "30.0%", "light", "(inlined)"],
                ["20.0%", f"{mark}90.0%", "heavy", "(inlined)"],
                ["10.0%", f"{mark}100.0%", "main"]])
            self.assertEqual(rows("line")[:5], [
                ["40.0%", "40.0%", "inlined.c:29", "leaf"],
                ["30.0%", "30.0%", "inlined.c:10", "light"],
                ["20.0%", "20.0%", "inlined.c:15", "heavy"],
                ["10.0%", "10.0%", "inlined.c:22", "main"],
                [f"{mark}90.0%", "inlined.c:23", "main"]])

    def test_lines_from_split_bins_are_marked(self):
        rows = self.lines("--by=line", *self.inlined_bins(width=32))[3:8]
        self.assertEqual([row.split()[0] for row in rows], ["40.0%"] + 4 * ["*15.0%"])

    def test_by_file(self):
        program = Program().function("main", "app/io.h").function("send", "hal/uart.c")
        program.function("wait", "hal/uart.c", [5, ("hal/io.h", 2)]).call("main", "send", 1)
        program.sample("main", 10).sample("send", 30).sample("wait", 40).sample(("wait", 1), 20)
        program.install(self)
        self.assertEqual([(row.split()[0], row.split()[-1]) for row in self.lines("--by=file")[3:]],
                         [("70.0%", "uart.c"), ("20.0%", "hal/io.h"), ("10.0%", "app/io.h")])
        self.assertIn(" /src/hal/io.h", self.lines("--by=file", "-L")[4])

    def test_lines_need_debug_information(self):
        self.assertIn("with -g", self.run_program("--by=line", *self.sample()).stderr)
        self.assertNotIn("with -g", self.run_program("--by=line", *self.inlined()).stderr)

    def test_by_task_and_one_task(self):
        inputs = self.stacks(TASKS)
        self.assertEqual(self.lines("--by=task", *inputs), self.lines("--top", *inputs)[:7])
        self.assertEqual(self.lines("--top=1", "--task=sensor", *inputs), [
            "a.elf [task sensor]: 240 ms in 240 samples at 1,000 Hz, 24.0% of the run", "",
            " self  error  total    time  function", "50.0%   ±3.2  75.0%  120 ms  scan",
            "50.0%                120 ms  5 more"])

    def test_many_tasks_fit_a_screen(self):
        inputs = self.stacks({f"task t{n};run": 1 for n in range(50)} | {"task idle;rest": 50})
        self.assertEqual([line.split("ms  ")[1] for line in self.lines("--top", *inputs)[10:13]],
                         ["task t16", "42 more", "task idle (idle)"])

    def test_calls_alone_and_an_unknown_rate(self):
        self.assertEqual(self.lines("--top=1", *self.profile({}, CALLS))[2:],
                         ["calls  function", "   40  copy"])
        lines = self.lines("--top", *self.profile({"a": 3, "b": 1}, rate=0))
        self.assertEqual((lines[0], lines[3].split()),
                         ("a.elf: 4 samples", ["75.0%", "±21.7", "3", "a"]))
        self.assertIn(" 0.0003 ", self.lines(
            "--top", *self.profile({"a": 3}, {("b", "a"): 10000}, rate=0))[3])


class Idle(ReportTest):
    def load(self, *arguments):
        return re.findall(r"CPU load (\S+)%", self.lines("--top", *arguments)[0])

    def test_the_kernels(self):
        for stack in ("task IDLE1;f", "task idle 00;f", "task uC/OS-III Idle Task;f",
                      "task Idle_Task;f", "task tidle0;f", "task 0x2000;prvIdleTask;f",
                      "main;f;arch_cpu_idle", "main;<sleep>"):
            self.assertEqual(self.load(*self.stacks({stack: 75, "task a;g": 25})), ["25.0"], stack)
        for stack in ("task idler;f", "interrupt IDLE;f", "main;uart_idle"):
            self.assertEqual(self.load(*self.stacks({stack: 75, "task a;g": 25})), [], stack)

    def test_threadx_waits_within_its_task_switch(self):
        elf = harness.Elf()
        elf.function("PendSV_Handler")
        elf.symbol("__tx_ts_wait", 0x1010, binding="local")
        elf.symbol("__tx_ts_ready", 0x1018, binding="local")
        samples = {0x100c: 10, 0x1010: 30, 0x1014: 45, 0x1018: 15}
        image = self.write("image", elf)
        stacks = self.stacks_of(image, {("interrupt PendSV", pc): n for pc, n in samples.items()})
        bins = self.write("gmon.out", harness.gmon([harness.histogram(0x1000, 0x1020, samples)]))
        self.assertEqual((self.load(*stacks), self.load(image, bins)), (["25.0"], ["25.0"]))

    def test_a_symspec_takes_in_what_is_below_it(self):
        lines = self.lines("--top", "--idle=sca*", *self.stacks(TASKS))
        self.assertEqual(lines[7], "18.0%   ±1.2          180 ms  idle, in scan")
        self.assertEqual(lines[10].split()[:2], ["42.9%", "25.0%"])
        self.assertEqual(self.load("--idle=parse", *self.sample()), ["47.4"])

    def test_the_load_is_the_same_however_rows_are_grouped(self):
        for inputs in (self.inlined(), self.inlined_bins()):
            for grouping in ("function", "inline", "line", "file", "task"):
                self.assertEqual(self.load("--idle=heavy", f"--by={grouping}", *inputs), ["10.0"])

    def test_json(self):
        contexts = self.json(*self.stacks(TASKS))["contexts"]
        self.assertEqual([context["name"] for context in contexts if context["idle"]], ["IDLE"])


class Tree(ReportTest):
    def test_without_stacks(self):
        self.assert_report(["--tree", *self.sample()], """
            ~total   self    time  calls  function, and its callees
             95.8%  11.5%  9.10 s         main
             52.6%  10.5%  5.00 s      2  ├ parse
             31.6%  31.6%  3.00 s     30  │ ├ copy
             10.5%         1.00 s         │ └ <cycle 1>
              6.3%   6.3%  600 ms         │   ├ odd
              4.2%   4.2%  400 ms         │   └ even
             31.6%  21.1%  3.00 s      1  └ render
             10.5%  10.5%  1.00 s     10    └ copy
              4.2%   4.2%  400 ms         <unknown>

            ~ The profile has no stacks, so time is shared among callers by call count.
            Branches under 0.5% of the run are left out; --threshold=0 shows all.
            """)

    def test_with_stacks(self):
        self.assert_report(["--tree", *self.stacks(TASKS)], """
             busy  total   self     time  function, and its callees
            50.0%  30.0%          300 ms  [task logger]
            50.0%  30.0%   2.0%   300 ms  └ log_task
            46.7%  28.0%  10.0%   280 ms    └ format
            30.0%  18.0%  18.0%   180 ms      └ copy
            40.0%  24.0%          240 ms  [task sensor]
            30.3%  18.2%          182 ms  ├ sensor_task
            30.0%  18.0%  12.0%   180 ms  │ └ scan (recursive)
            10.0%   6.0%   6.0%  60.0 ms  │   └ copy
             9.7%   5.8%         58.0 ms  └ <incomplete>
             9.7%   5.8%   5.8%  58.0 ms    └ crc
            10.0%   6.0%         60.0 ms  [interrupt SysTick]
            10.0%   6.0%   6.0%  60.0 ms  └ tick
                   40.0%          400 ms  [task IDLE] (idle)

            Branches under 0.5% of the busy time are left out; --threshold=0 shows all.
            """)

    def test_callers_without_stacks(self):
        self.assert_report(["-b", "--callers=copy", "--callers=odd", *self.sample()], """
            ~total   self    time  calls  function, and its callers
             42.1%  42.1%  4.00 s     40  copy
             31.6%  31.6%  3.00 s     30  ├ parse
             31.6%  31.6%  3.00 s         │ └ main
             10.5%  10.5%  1.00 s     10  └ render (recursive)
             10.5%  10.5%  1.00 s           └ main
              6.3%   6.3%  600 ms      5  odd
              6.3%   6.3%  600 ms         ├ <cycle 1>
              6.3%   6.3%  600 ms         │ └ parse
              6.3%   6.3%  600 ms         │   └ main
                                       5  └ even
            """)

    def test_callers_with_stacks(self):
        self.assert_report(["--callers=copy", *self.stacks(TASKS)], """
             busy  total   self     time  function, and its callers
            40.0%  25.0%  25.0%   250 ms  copy
            30.0%  18.0%  18.0%   180 ms  ├ format
            30.0%  18.0%  18.0%   180 ms  │ └ log_task
            30.0%  18.0%  18.0%   180 ms  │   └ [task logger]
            10.0%   6.0%   6.0%  60.0 ms  ├ scan (recursive)
            10.0%   6.0%   6.0%  60.0 ms  │ └ sensor_task
            10.0%   6.0%   6.0%  60.0 ms  │   └ [task sensor]
                    1.0%   1.0%  10.0 ms  └ rest (idle)
                    1.0%   1.0%  10.0 ms    └ [task IDLE] (idle)
            """)

    def test_from_a_function_all_its_stacks_are_one_tree(self):
        inputs = self.stacks({"main;a;f;x": 10, "main;b;f;x": 10, "main;b;f;y;f;x": 30,
                              "main;b": 50})
        self.assertEqual(self.lines("--tree=f", *inputs)[1:], [
            "50.0%         50.0 ms  f", "30.0%         30.0 ms  ├ y",
            "30.0%         30.0 ms  │ └ f", "30.0%  30.0%  30.0 ms  │   └ x",
            "20.0%  20.0%  20.0 ms  └ x"])

    def test_from_an_inlined_function(self):
        for inputs in (self.inlined(), self.inlined_bins()):
            for option, names in (
                    ("--tree=heavy", ["heavy (inlined)", "leaf", "light (inlined)"]),
                    ("--callers=li*", ["light (inlined)", "heavy (inlined)", "main"])):
                self.assertEqual([re.search("[hlm][ea-i].*", line)[0]
                                  for line in self.lines(option, *inputs)[1:]], names)

    def test_an_estimate_shares_calls_and_a_cycle_among_callers(self):
        calls = {("a", "mid"): 3, ("b", "mid"): 1, ("mid", "x"): 8, ("x", "y"): 2, ("y", "x"): 1,
                 ("mid", "leaf"): 40}
        inputs = self.profile({"a": 0, "x": 40, "y": 20, "leaf": 40}, calls)
        self.assertEqual([line.split() for line in self.lines("--tree=b", *inputs)[3:]], [
            ["15.0%", "150", "ms", "├", "<cycle", "1>"],
            ["10.0%", "10.0%", "100", "ms", "│", "├", "x"],
            ["5.0%", "5.0%", "50.0", "ms", "│", "└", "y"],
            ["10.0%", "10.0%", "100", "ms", "~10", "└", "leaf"]])

    def test_a_function_without_time_has_its_callers(self):
        inputs = self.profile({"main": 9}, {("main", "rare"): 2, ("other", "rare"): 7}, ["never"])
        self.assertEqual([line.split() for line in self.lines("--callers=rare", *inputs)[1:]],
                         [["9", "rare"], ["7", "├", "other"], ["2", "└", "main"]])
        self.assertIn("no sample or call", self.lines("--callers=never", *inputs)[0])

    def test_a_light_function_among_too_many_paths_keeps_its_total(self):
        calls = {(f"{a}{n}", f"{b}{n + 1}"): 1 for n in range(20) for a in "ab" for b in "ab"}
        inputs = self.profile({"a20": 9000, "b20": 900, "light": 100},
                              {**calls, ("a19", "light"): 4})
        self.assertEqual([line.split()[0] for line in self.lines("--tree=a19", *inputs)[1:]],
                         ["50.5%", "45.0%", "4.5%", "1.0%"])
        self.assertEqual([line.split()[0] for line in self.lines("--callers=light", *inputs)[1:4]],
                         ["1.0%", "1.0%", "0.5%"])
        cycle = {("b20", "x"): 1, ("x", "y"): 1, ("y", "x"): 1, ("a20", "x"): 3}
        looped = self.profile({"x": 60, "y": 40}, {**calls, **cycle}, name="b")
        self.assertEqual([line.split()[:2] for line in self.lines("--tree=b20", *looped)[3:]],
                         [["15.0%", "15.0%"], ["10.0%", "10.0%"]])
        self.assertIn("too many paths",
                      self.run_program("--callers=light", "--threshold=0", *inputs).stderr)

    def test_the_threshold_sums_what_it_prunes(self):
        inputs = self.stacks({"main;m;a": 70, "main;m;b": 12, "main;m;c": 9, "main;m;d": 9})
        self.assertEqual([line.split("ms  ")[1] for line in
                          self.lines("--tree", "--threshold=12", *inputs)[1:]],
                         ["m", "├ a", "├ b", "└ 2 more"])

    def test_a_bushy_tree_is_pruned_until_it_can_be_read(self):
        inputs = self.stacks({f"main;a{n // 10};b{n}": 1 for n in range(100)})
        report = self.run_program("--tree", *inputs).stdout
        self.assertEqual((report.count("10 more"), report.count("under 2% of the run")), (10, 1))

    def test_a_deep_stack_stays_within_the_width(self):
        lines = self.lines("--tree", *self.stacks({"main;" + ";".join(["a", 90 * "b"] * 500): 1}))
        self.assertEqual(len(lines), 1001)
        self.assertRegex(lines[-1], r"\+996 +└ b+…b+$")
        self.assertTrue(all("└ " in line and len(line) <= 100 for line in lines[2:]))


class Display(ReportTest):
    def test_a_live_screen_fits_the_terminal(self):
        image, _ = self.profile({f"f{number}": 1 for number in range(40)})
        master, slave = self.terminal(80)
        with subprocess.Popen([harness.PROGRAM, "--top=99", "--input=samples", image, "-"],
                              cwd=self.folder, stdin=subprocess.PIPE, stdout=slave, bufsize=0,
                              env={**os.environ, "TERM": "xterm"}) as run:
            screen = b""
            while b"\033[J" not in screen and run.poll() is None:
                run.stdin.write(b"".join(b"0x%x\n" % (0x1000 + 16 * n) for n in range(40)))
                if select.select([master], [], [], 0.05)[0]:
                    screen += os.read(master, 4096)
            run.kill()
        self.assertEqual(screen.split(b"\033[J")[0].count(b"\n") + 1, 24)

    def test_names_are_short_and_differ(self):
        inputs = self.profile({"_ZN3hal4UartILi1EcE5writeEPKcj": 3, "_ZN3hal3Spi4sendEi": 1,
                               "_ZN3hal4UartILi2EcE5writeEPKcj": 2})
        names = ["Uart<1, …>::write", "Uart<2, …>::write", "Spi::send"]
        self.assertEqual([line.split("ms  ")[1] for line in self.lines("--top", *inputs)[3:]],
                         names)
        self.assertTrue(self.lines(f"--callers={names[1]}", *inputs)[1].endswith("::write"))

    def test_inlined_lambdas_have_their_places(self):
        self.write("a.cc", "volatile int sink;\nint main() {\n"
                   "auto one = []() __attribute__((always_inline)) { sink = 1; };\n"
                   "auto two = []() __attribute__((always_inline)) { sink = 2; };\n"
                   "one(); two(); }\n")
        subprocess.run([self.need("g++"), "-g", "-no-pie", "a.cc"], cwd=self.folder, check=True)
        main, = (function for function in self.json("--no-profile")["functions"]
                 if function["name"] == "main")
        start = int(main["address"], 16)
        self.write("list", "".join(f"{start + n:#x}\n" for n in range(main["code_bytes"])))
        report = "\n".join(self.lines("--by=inline", "--input=samples", "a.out", "list"))
        self.assertCountEqual(re.findall(r"operator\(\) \((\S+)\) ", report), ["a.cc:3", "a.cc:4"])

    def test_namesakes_have_their_files(self):
        program = Program()
        for file in ("a.c", "b.c"):
            program.function("init", file, binding="local").sample("init", 1)
        program.install(self)
        self.assertEqual([line.split("ms  ")[1] for line in self.lines("--top")[3:]],
                         ["init (a.c)", "init (b.c)"])
        program.function("init", "b.c", binding="local").sample("init", 1).install(self)
        self.assertEqual([line.split("ms  ")[1] for line in self.lines("--top")[4:]],
                         ["init (b.c) @0x1020", "init (b.c) @0x1040"])

    def test_names_stay_text(self):
        report = self.run_program("--top", "--tree", *self.awkward()).stdout
        for name in AWKWARD_NAMES.values():
            self.assertEqual(report.count(f" {name}\n"), 2, name)

    def test_width_and_colour_follow_the_terminal(self):
        inputs = self.profile({"é" * 300 + "_end": 5, "main": 1}, {("main", "é" * 300 + "_end"): 9})
        plain = self.run_program("--top", "--tree", *inputs).stdout
        self.assertNotIn("\033", plain)
        self.assertEqual(max(map(len, plain.splitlines())), 100)
        for columns in (40, 80, 160):
            text = self.on_terminal(columns, "--top", "--tree", *inputs, NO_COLOR="1")
            self.assertEqual(max(map(len, text.splitlines())), columns)
            self.assertRegex(text, "83.3%.*é…é+_end")
        self.assertIn("\033[31m83.3%\033[0m", self.on_terminal(80, "--top", *inputs))

    def test_a_character_takes_the_columns_that_a_terminal_gives_it(self):
        for letter, columns in (("処", 2), ("e\u0301", 1)):
            lines = self.lines("--top", *self.profile({letter * 300: 5}))
            self.assertRegex(lines[-1], f" ({letter})+…({letter})+$")
            width = len(lines[-1].replace(letter, "x" * columns))
            self.assertIn(width, range(102 - 2 * columns, 101))


if __name__ == "__main__":
    harness.main()
