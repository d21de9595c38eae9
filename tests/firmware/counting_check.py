"""The -pg runtime on emulated boards, from compiler to report."""
import json
import re
import subprocess

import boards
import harness

# The boards whose figures the manual gives. The others only run the workload, optimised.
MEASURED = ["ARMv6M", "ARMv7M", "NiosII", "RV32I", "RV32IMAFDC"]
SHARES = {"tenth": 10, "three_tenths": 30, "six_tenths": 60}
ROUNDS, REQUESTS = 50, 3000  # as in workload.c
CALLS_BETWEEN_MARKS = 1 + 8 + 8 * 4  # in calls.c
GLIBC = {boards.CORTEX_M: ("arm-linux-gnueabihf-gcc", "qemu-arm"),
         boards.RISCV: ("riscv64-linux-gnu-gcc", "qemu-riscv64")}


class Counting:
    levels = ["-O2"]

    def run_firmware(self, program, level):
        """The image and its console's log."""
        image = self.board.build(self.folder / "firmware.elf", program, level,
                                 *self.board.counting)
        return image, self.write("uart.log", self.board.run(image))

    def export(self, *arguments):
        return json.loads(self.run_program("--export=json", *arguments).stdout)

    def assert_calls(self, arcs, told):
        """The sum of all the dumps, against the program's text and its own counters."""
        ticks = told["ticks"]
        for callee, count in [("timer_handler", ticks), ("request_handler", REQUESTS),
                              ("put", told["characters"])]:
            self.assertEqual(sum(arcs.pop(arc) for arc in list(arcs) if arc[1] == callee), count)
        self.assertEqual(arcs, {
            **{("divide_time", name): ROUNDS for name in SHARES},
            ("main", "divide_time"): 1, ("main", "nest_interrupts"): 1,
            ("main", "arguments_survive"): 2,
            ("timer_handler", "on_tick"): ticks, ("on_tick", "burst"): ticks,
            ("request_handler", "on_request"): REQUESTS, ("on_request", "burst"): REQUESTS,
            ("nest_interrupts", "burst"): REQUESTS,
            ("burst", "shared"): ticks + 12 * REQUESTS, ("shared", "leaf"): ticks + 12 * REQUESTS})

    def test_calls_and_time_under_nested_interrupts(self):
        for level in self.levels:
            image, log = self.run_firmware("workload.c", level)
            told = boards.told_by(log.read_text())
            self.assertEqual((told["ready"], told["survivals"]), (1, 2))
            self.assertGreater(told["nested_ticks"], 100)
            self.assert_calls(self.arcs(image, log), told)
            self.assertEqual(self.export(image, log)["total_samples"], told["ticks"])

            first = self.export("--run=1", image, log)
            samples = {function["name"]: function["samples"] for function in first["functions"]}
            for name, share in SHARES.items():
                self.assertAlmostEqual(100 * samples[name] / first["total_samples"], share, delta=2)
            self.assertEqual(self.run_program("--run=1", image, log).stderr, "")

            # The classic dump has three characters for each byte of 4-byte bins and 12-byte arcs.
            classic = (self.board.sizes(image)[0] // 2 + 12 * len(first["arcs"])) * (3 + 5 / 16)
            self.assertLess(len(log.read_bytes().split(b"\r\n\r\n")[1]), classic / 10)


class Measured(Counting):
    levels = ["-O0", "-O2"]

    def test_bytes_in_place_of_time(self):
        files = self.run_firmware("allocations.c", "-O2")
        found = {function["name"]: function["samples"]
                 for function in self.export(*files)["functions"] if function["samples"]}
        self.assertEqual(found, {"packets": 1000 * 1500, "frame": 2 * 640 * 480})
        self.assertIn("bytes", self.run_program("-b", "-p", *files).stdout)

    def test_size(self):
        """Linking the runtime alone also shows that it needs no library."""
        image = self.board.compile(self.folder / "runtime.elf", "-O0", *self.board.counting,
                                   "-Wl,-e,0")
        code, variables = self.board.sizes(image)
        self.assertLessEqual(code, 2176)
        # No function may share a bin with the hook, and so be given its time.
        address, size = re.search(r"(\w+) (\w+) T \w+mcount",
                                  self.board.tool("nm", "-S", image)).groups()
        self.assertEqual((int(address, 16) % 16, int(size, 16) % 16), (0, 0))
        print(f"# {self.board.name}: {code} bytes of code, {variables} of variables")

    def instructions_per_call(self, trace):
        """The fewest and the mean."""
        letters = "".join("|" if name == "mark" else "h" if re.search("mcount|nios_gprof_", name)
                          else " " for name in boards.functions_in(trace))
        costs = [len(run) for run in re.split(r"\|+", letters)[1].split()]
        self.assertEqual(len(costs), CALLS_BETWEEN_MARKS)
        return min(costs), sum(costs) / len(costs)

    def test_cost_of_a_call(self):
        trace = self.folder / "trace"
        image = self.board.build(self.folder / "calls.elf", "calls.c", "-O2", *self.board.counting)
        self.board.run(image, [*boards.TRACE, str(trace)])
        fewest, mean = self.instructions_per_call(trace)
        print(f"# {self.board.name}: {fewest} instructions a call at best, {mean:.1f} on average")
        self.assertLess(mean, 30)
        if self.board.port not in GLIBC:
            return
        compiler, emulator = map(self.need, GLIBC[self.board.port])
        subprocess.run([compiler, "-O2", "-pg", "-static", boards.HERE / "calls.c", "-o", "hosted"],
                       cwd=self.folder, check=True)
        subprocess.run([emulator, *boards.TRACE, trace, "hosted"], cwd=self.folder, check=True)
        their_fewest, their_mean = self.instructions_per_call(trace)
        print(f"# glibc: {their_fewest} and {their_mean:.1f}")
        # Debian's glibc is Thumb-2, which does in one instruction what may take Thumb-1 two.
        self.assertLessEqual(fewest, their_fewest * (0.55 if "v6" in self.board.name else 0.5))
        self.assertLessEqual(mean, their_mean / 2)


for name, board in boards.BOARDS.items():
    globals()[name] = type(name, (Measured if name in MEASURED else Counting, harness.TestCase),
                           {"board": board})

if __name__ == "__main__":
    harness.main()
