"""Sums of different sources, and options on the sources that they were not made for. The expected
figures follow from the packets and arcs that each test puts in."""
import bz2
import gzip
import json
import lzma
import struct
import subprocess

import harness
from swo_packets import SYSTICK, UART_IRQ, exception, firmware, sample

EXCEPTION_RETURN = 0xFFFFFFF9


class ContextsAndCalls(harness.TestCase):
    """The main program and two handlers all call helper, which -pg counts and SWO samples."""

    def setUp(self):
        super().setUp()
        self.elf = firmware()
        self.write("firmware.elf", self.elf)
        helper = sample(self.elf["helper"] + 4)
        self.write("swo.bin", helper * 10 + b"".join(
            exception("enter", number) + helper * count + exception("exit", number)
            + exception("resume", 0) for number, count in ((SYSTICK, 60), (UART_IRQ, 30))))

    def count_calls(self, *arcs):
        self.write("gmon.out", harness.gmon(arcs=[
            (self.elf[caller] + 8 if caller else EXCEPTION_RETURN, self.elf[callee] + 4, count)
            for caller, callee, count in (
                ("reset", "hot", 1), ("hot", "helper", 900), ("SysTick_Handler", "helper", 10),
                ("UART_Handler", "helper", 90), *arcs)]))

    def report(self, *options):
        return self.run_program(*options, "firmware.elf", "gmon.out", "swo.bin").stdout

    def totals(self, *options):
        functions = json.loads(self.report("--export=json", *options))["functions"]
        return {row["name"]: round(row["total_time"], 6) for row in functions if row["total_time"]}

    def test_time_stays_in_its_context(self):
        for entries in ([], [(None, "SysTick_Handler", 10), (None, "UART_Handler", 90)]):
            self.count_calls(*entries)
            self.assertCountEqual(self.report("--export=folded").splitlines(), [
                "[main];reset;hot;helper 10",
                "[interrupt SysTick_Handler];SysTick_Handler;helper 60",
                "[interrupt UART_Handler];UART_Handler;helper 30"])
            self.assertEqual(self.totals(), {
                "helper": 100, "reset": 10, "hot": 10, "SysTick_Handler": 60, "UART_Handler": 30,
                **({"<interrupt>": 90} if entries else {})})

    def test_a_shared_cycle_gives_each_context_its_own(self):
        self.count_calls(("helper", "cool", 50), ("cool", "helper", 50))
        totals = self.totals()
        self.assertEqual([totals[name] for name in ("reset", "SysTick_Handler", "UART_Handler")],
                         [10, 60, 30])

    def test_filters(self):
        self.count_calls()
        self.assertEqual(self.totals("--task=UART_Handler"), {"helper": 30, "UART_Handler": 30})
        self.assertEqual(self.totals("-nhot"), {"helper": 10, "hot": 10})


class Options(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.elf = firmware()
        self.write("firmware.elf", self.elf)
        self.write("list", f"{self.elf['hot'] + 3:#x}\n" * 40)
        self.write("swo.bin", sample(self.elf["hot"]) * 40)
        folder = harness.TESTDATA / "runtime" / "stacks-1"
        self.stacks = folder / "program", folder / "console.log"

    def test_an_input_that_is_one_run_has_no_second(self):
        self.run_program("--save=saved", "firmware.elf", "list")
        for name in ("list", "swo.bin", "saved"):
            self.assertIn("no run 2", self.refusal("--run=2", "firmware.elf", name))
            for run in ("--run=1", "--run=last"):
                self.assertEqual(self.flat(run, "firmware.elf", name)["hot"].self, 40)

    def test_salvage_reads_what_is_left_of_a_gzip_file(self):
        self.write("cut.gz", gzip.compress((self.folder / "list").read_bytes(), 0)[:-8 - 10 * 10])
        self.assertIn("cut short", self.refusal("firmware.elf", "cut.gz"))
        run = self.run_program("--salvage", "-b", "-p", "firmware.elf", "cut.gz")
        self.assertIn("its end is missing", run.stderr)
        self.assertEqual(harness.parse_flat(run.stdout)["hot"].self, 30)

    def test_a_line_of_registers_is_a_sample_of_its_pc(self):
        pc, lr = self.elf["hot"] + 3, self.elf["cool"]
        for line in (f"PC={pc:08x} LR={lr:08x}", f"lr {lr:#x} pc {pc:#x}",
                     f"mepc: {pc:#x}, ra: {lr:#x}", f"LR {lr:08x} PC {pc:08x} SP 20001000",
                     f"pc             {pc:#x}           {pc:#x} <hot+4>"):
            rows = self.flat("firmware.elf", self.write("list", f"{line}\n" * 20))
            self.assertEqual({name: row.self for name, row in rows.items()}, {"hot": 20}, line)

    def test_an_address_is_not_the_count_of_the_next(self):
        pc, lr = self.elf["hot"] + 3, self.elf["cool"]
        for line in (f"{pc:08x} {lr:08x}", f"at={pc:#x} from={lr:#x}"):
            self.write("list", f"{line}\n" * 20)
            self.assertIn("no profile found", self.refusal("firmware.elf", "list"))

    def test_two_outputs_cannot_share_a_file_under_any_name(self):
        (self.folder / "link").symlink_to("out")
        for name in ("./out", self.folder / "out", "link"):
            self.assertIn("cannot share",
                          self.refusal("--save=out", "-o", name, "firmware.elf", "list"))

    def test_a_trace_goes_through_thumb_code_that_has_no_symbol(self):
        elf = harness.Elf(harness.EM_ARM)
        elf.symbol("main", 0x1001, 8, "function")
        elf.emit(struct.pack("<4H", 0xF000, 0xF802, 0xBF00, 0xE7FE))  # bl 0x1008; nop; b .
        elf.emit(struct.pack("<4H", 0xBF08, 0x4770, 0xBF00, 0x4770))  # it eq; bxeq lr; nop; bx lr
        self.write("partly.elf", elf)
        self.write("trace", "".join(f"{0x1000 + at:#x}\n" for at in (0, 8, 10, 12, 14, 4, 6)))
        rows = self.flat("--input=trace", "partly.elf", "trace")
        self.assertEqual({name: row.self for name, row in rows.items()},
                         {"main": 3, "<unknown>": 4})

    def test_a_debug_file_is_no_executable(self):
        subprocess.run([self.need("objcopy"), "--only-keep-debug",
                        harness.TESTDATA / "zoo" / "x86_64-O2" / "program", "debug"],
                       cwd=self.folder, check=True)
        self.assertIn("no code", self.run_program("--stack-usage", "debug").stderr)

    def test_packed_files(self):
        text = (self.folder / "list").read_bytes()
        padded = self.write("padded", gzip.compress(text) + bytes(500))
        self.assertEqual(self.flat("firmware.elf", padded)["hot"].self, 40)
        for name, packed in (("xz", lzma.compress(text)), ("bzip2", bz2.compress(text)),
                             ("gzip twice", gzip.compress(gzip.compress(text)))):
            self.assertIn(f"packed with {name}",
                          self.refusal("firmware.elf", self.write("packed", packed)))

    def test_an_unknown_task_is_not_taken_for_an_empty_run(self):
        message = self.refusal("--task=nobody", *self.stacks)
        self.assertIn("'network'", message)
        self.assertNotIn("no samples were taken", message)

    def test_file_info_asks_for_the_image_of_samples(self):
        for path in ("list", "swo.bin", self.stacks[1]):
            self.assertIn("need their image", self.refusal("-i", path))

    def test_lines_and_the_bsd_layout_choose_gnu_reports(self):
        for option in ("-l", "-T"):
            self.assertEqual(self.run_program(option, *self.stacks).stdout,
                             self.run_program(option, "-p", "-q", *self.stacks).stdout)

    def test_execution_counts_say_why_there_are_none(self):
        self.assertIn("counts no calls", self.run_program("-C", *self.stacks).stderr)

    def test_a_sum_is_refused_before_the_board_is_sampled(self):
        self.assertIn("--save", self.refusal("-s", "--attach=no-port", "firmware.elf"))

    def test_samples_within_instructions_cast_doubt_on_the_image(self):
        elf = harness.Elf(harness.EM_ARM)
        elf.symbol("wide", 0x1001, 64, "function")
        elf.emit(struct.pack("<HH", 0xF3AF, 0x8000) * 16)  # nop.w
        self.write("wide.elf", elf)
        for first, is_doubted in ((0x1000, False), (0x1002, True)):
            addresses = range(first, 0x1040, 4)
            for profile in ("".join(f"{pc:#x}\n" for pc in addresses).encode(),
                            b"".join(map(sample, addresses))):
                run = self.run_program("wide.elf", "-", input=profile)
                self.assertEqual("may not belong" in run.stderr, is_doubted, run.stderr)


if __name__ == "__main__":
    harness.main()
