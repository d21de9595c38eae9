"""Instruction traces. What is expected can be read off testdata/traces/program.c, or is a count of
lines in a trace that has one for each instruction."""
import collections
import json
import os
import random
import re
import threading

import harness
import traces

IMAGES = ["cortex-m3", "cortex-m0", "rv32"]
CALLS = {
    "main": dict(tail_first=3, tail_by_pointer=3, by_pointer=3, ping=3, recurse=3, catcher=3,
                 choose=6, far_away=3, raise_first=3, start_tasks=1),
    "tail_first": dict(tail_second=3), "tail_second": dict(leaf=3),
    "tail_by_pointer": dict(by_pointer=3), "by_pointer": dict(leaf=6),
    "ping": dict(pong=15), "pong": dict(ping=12), "recurse": dict(recurse=9, leaf=3),
    "catcher": dict(board_setjmp=3, catcher=6, thrower=3, caught=3),
    "thrower": dict(board_longjmp=3), "caught": dict(leaf=3), "choose": dict(leaf=1),
    "far_away": dict(leaf=3), "first_handler": dict(on_first=3),
    "on_first": dict(raise_urgent=3, raise_late=3, leaf=3), "urgent_handler": dict(on_urgent=3),
    "late_handler": dict(on_late=3), "switch_handler": dict(next_task=10),
    "blue_task": dict(delay=3, finish=1), "red_task": dict(leaf=3, delay=3),
    "green_task": dict(leaf=3, delay=3), "delay": dict(wait=9, leaf=7), "wait": {"yield": 9},
}
STACKS_OF_LEAF = {
    "[main] tail_first tail_second", "[main] tail_by_pointer by_pointer", "[main] by_pointer",
    "[main] recurse recurse recurse recurse", "[main] catcher caught", "[main] choose",
    "[main] far_away", "[interrupt first_handler] first_handler on_first",
    "[interrupt urgent_handler] urgent_handler on_urgent",
    "[interrupt late_handler] late_handler on_late", "[task red_task] red_task",
    "[task green_task] green_task",
    *(f"[task {name}_task] {name}_task delay" for name in ("blue", "red", "green")),
}
LAP, RETURN, ONE, TWO, SWITCH, TICK = [0x1000, 0x1004], 0x1008, 0x1010, 0x1018, 0x1020, 0x1024
START_UP = {"_start", "reset", "main", "vectors"}


class Traces(harness.TestCase):
    maxDiff = 2000

    def folded(self, image, trace, *options):
        """Instructions by stack; a trace is text, or the name of a fixture."""
        is_text = "\n" in trace or "\r" in trace
        run = self.run_program("--export=folded", "--no-inline", *options,
                               traces.FOLDER / f"{image}.elf",
                               "-" if is_text else traces.FOLDER / f"{image}.{trace}.gz",
                               input=trace.encode() * is_text)
        return {tuple(line.rpartition(" ")[0].split(";")): int(line.split()[-1])
                for line in run.stdout.splitlines()}

    def refused(self, image, trace, *options):
        return self.refusal(*options, traces.FOLDER / f"{image}.elf", self.write("run.log", trace))

    def fixtures(self):
        names = [path.stem for path in sorted(traces.FOLDER.glob("*.gz"))]
        self.assertEqual(len(names), 14)
        return [name.split(".") for name in names if not name.endswith("chained")]

    def test_every_producer_gives_the_calls_and_stacks_of_the_source(self):
        for image, producer in self.fixtures():
            with self.subTest(image=image, producer=producer):
                arcs = self.arcs("--input=trace", traces.FOLDER / f"{image}.elf",
                                 traces.FOLDER / f"{image}.{producer}.gz")
                for caller, callees in CALLS.items():
                    self.assertEqual({callee: count for (name, callee), count in arcs.items()
                                      if name == caller and not callee.startswith("__")}, callees)
                self.assertNotIn(0, arcs.values())
                stacks = self.folded(image, producer, "--input=trace")
                self.assertEqual({" ".join(name for name in stack[:-1] if name not in START_UP)
                                  for stack in stacks if stack[-1] == "leaf"}, STACKS_OF_LEAF)
                self.assertFalse([stack for stack in stacks if "<incomplete>" in stack])

    def test_a_ring_of_tail_calls_does_not_deepen_the_stack(self):
        self.assertEqual({stack[3:] for stack in self.folded("cortex-m3", "qemu7")
                          if "ping" in stack}, {("ping",), ("ping", "pong")})

    def test_blocks_add_up_to_the_single_instructions(self):
        for image in IMAGES:
            stacks = self.folded(image, "qemu7")
            self.assertEqual(sum(stacks.values()), len(traces.executed(image)))
            self.assertEqual(stacks, self.folded(image, "execlog7"))

    def test_exceptions_are_found_without_the_logs_help(self):
        for image in IMAGES:
            bare = re.sub(r"(?m)^(Taking|\.\.\.|Exception|riscv_).*\n", "",
                          traces.text(f"{image}.qemu7"))
            self.assertEqual(self.folded(image, bare), self.folded(image, "qemu7"))

    def test_tarmac_spike_and_a_list_of_addresses(self):
        run, expected = traces.executed("cortex-m3"), self.folded("cortex-m3", "qemu7")
        for form in traces.TARMAC_FORMS:
            self.assertEqual(self.folded("cortex-m3", traces.tarmac(form, run)), expected, form)
        for form in ("{:x}", "{:08X}", "[12:00:01.5] PC: {:#x}", "pc={:#010x}"):
            listed = "".join(form.format(address) + "\n" for address, _, _ in run)
            self.assertEqual(self.folded("cortex-m3", listed, "--input=trace"), expected, form)
        run, expected = traces.executed("rv32"), self.folded("rv32", "qemu7")
        for listing, commits in ((True, False), (False, True), (True, True)):
            self.assertEqual(self.folded("rv32", traces.spike(run, listing, commits)), expected)

    def test_tarmac_events_say_what_is_an_exception(self):
        elf = harness.Elf(harness.EM_ARM)
        for name, code in ("main", (0x4780, 0xe7fd)), ("next", (0xbf00, 0xe7fd)):  # blx r0; nop
            elf.symbol(name, elf.here + 1, 4, "function")
            elf.emit(harness.halves(*code))
        for event, is_exception in (("E 00001004 00000084 CoreEvent_IRQ", True),
                                    ("ES EXC [0x10] IRQ", True),
                                    ("E 00000000 00000001 CoreEvent_Reset", False),
                                    ("ES EXC Exception return", False)):
            trace = f"1 clk IT 00001000 4780 BLX\n2 clk {event}\n3 clk IT 00001004 bf00 NOP\n"
            run = self.run_program("--export=folded", "--input=trace", self.write("image", elf),
                                   self.write("tarmac.log", trace))
            self.assertIn("[interrupt next];next 1" if is_exception else "main;next 1", run.stdout)

    def test_spike_counts_an_instruction_that_repeats_itself(self):
        elf = harness.Elf(harness.EM_RISCV)
        elf.function("spin", b"\x01\0\x01\0\x01\xa0")  # nop; nop; j .
        lines = ["0x00001000 (0x00000001) nop", "0x00001002 (0x00000001) nop",
                 "0x00001004 (0x0000a001) c.j pc + 0", "Executed 5000000000 times"]
        rows = self.flat(self.write("spin.elf", elf),
                         self.write("spike.log", "".join(f"core   0: {line}\n" for line in lines)))
        self.assertEqual(rows["spin"].self, 5000000002)

    def test_a_log_as_people_save_it(self):
        for producer in ("qemu7", "execlog10", "renode-Disassembly"):
            log = traces.text(f"cortex-m3.{producer}")
            for form in (log.replace("\n", "\r\n"), log.rstrip(), "$ make run\nbooting\n" + log,
                         re.sub(r"(?m)^", "[2027-01-04 12:00:01.250] ", log),
                         log.replace("\n", "\nhello from the UART\n", 40)):
                self.assertEqual(self.folded("cortex-m3", form), self.folded("cortex-m3", producer))

    def test_a_trace_may_begin_and_end_anywhere(self):
        rng = random.Random(16)
        for image in IMAGES:
            run, whole = traces.executed(image), self.folded(image, "execlog7")
            # Until each task has been seen once, the way out of delay() may count for another.
            before_tasks = sum(n for stack, n in whole.items() if stack[0] == "[main]")
            for _ in range(25):
                start = rng.randrange(10, len(run) - 50)
                part = run[start:rng.choice([len(run), rng.randrange(start + 20, len(run))])]
                with self.subTest(image=image, start=start, count=len(part)):
                    stacks = self.folded(image, traces.address_list(part), "--input=trace")
                    self.assertEqual(sum(stacks.values()), len(part))
                    self.check_part({stack: count for stack, count in stacks.items()
                                     if start < before_tasks or "delay" not in stack}, whole)

    def check_part(self, stacks, whole):
        """Each stack is a true one, or the inner end of one, and has no more than its due."""
        for stack, count in stacks.items():
            frames = tuple(name for name in stack if name[0] != "[")
            if "pong" in frames:  # a ring of tail calls is folded from where it was first seen
                continue
            if frames[0] == "<incomplete>":
                due = sum(n for true, n in whole.items() if true[1 - len(frames):] == frames[1:])
            else:
                due = sum(n for true, n in whole.items() if true[1:] == frames)
            self.assertLessEqual(count, due, stack)

    def test_callers_and_tasks_are_learnt_as_a_trace_goes_on(self):
        run = traces.executed("cortex-m3")
        stacks = self.folded("cortex-m3", traces.address_list(run[150:]), "--input=trace")
        whole = self.folded("cortex-m3", "execlog7")
        for stack in whole:
            if stack[0] != "[main]":
                self.assertEqual(stacks[stack], whole[stack])
        self.assertIn(("[main]", "<incomplete>", "main", "catcher", "caught", "leaf"), stacks)

    def test_a_qemu_log_whose_head_is_gone(self):
        lines = traces.text("cortex-m3.qemu7").splitlines(keepends=True)
        unlisted = "".join(line for line in lines if not re.match("0x|IN:|---", line))
        self.assertEqual(self.folded("cortex-m3", unlisted), self.folded("cortex-m3", "qemu7"))
        self.check_part(self.folded("cortex-m3", "".join(lines[500:])),
                        self.folded("cortex-m3", "qemu7"))

    def test_a_last_line_that_is_cut_is_no_error(self):
        for producer in ("qemu7", "execlog7", "renode-PCAndOpcode", "renode-PC"):
            lines = traces.text(f"cortex-m3.{producer}").splitlines(keepends=True)[:700]
            totals = [sum(self.folded("cortex-m3", "".join(lines)[:-cut], "--input=trace").values())
                      for cut in (1, 2, 3, len(lines[-1]) // 2, len(lines[-1]))]
            self.assertTrue(all(totals[-1] <= total <= totals[0] for total in totals), totals)

    def test_runs_after_a_reset_and_on_other_processors_add_up(self):
        log, once = traces.text("cortex-m3.execlog7"), self.folded("cortex-m3", "execlog7")
        twice = {stack: 2 * count for stack, count in once.items()}
        self.assertEqual(self.folded("cortex-m3", 2 * log), twice)
        main_part = log.splitlines(keepends=True)[:900]
        woven = "".join(line + "1" + line[1:] for line in main_part)
        self.assertEqual(self.folded("cortex-m3", woven), {
            stack: 2 * n for stack, n in self.folded("cortex-m3", "".join(main_part)).items()})

    def test_a_fifo(self):
        os.mkfifo(self.folder / "fifo")
        threading.Thread(target=self.write, args=("fifo", traces.text("rv32.qemu7"))).start()
        report = json.loads(self.run_program("--export=json", traces.FOLDER / "rv32.elf",
                                             "fifo").stdout)
        self.assertEqual((report["unit"], report["stacks"]), ("instructions", "measured"))
        kinds = collections.Counter(context["kind"] for context in report["contexts"])
        self.assertEqual(kinds, {"main": 1, "task": 3, "interrupt": 4})

    def test_a_log_without_nochain_is_refused(self):
        log = traces.text("cortex-m3.chained")
        for form in (log, re.sub(r"/\w+\]", "]", log)):  # QEMU 6.0 had no flags to show
            self.assertIn("-d in_asm,exec,nochain,int", self.refused("cortex-m3", form))
        listing = re.sub(r"(?m)^Trace.*\n", "", traces.text("cortex-m3.qemu7"))
        self.assertIn("does not say what ran", self.refused("cortex-m3", listing))

    def test_the_trace_of_another_image_is_refused(self):
        for producer in ("qemu7", "execlog7", "renode-PCAndOpcode"):
            self.assertRegex(self.refused("cortex-m0", traces.text(f"cortex-m3.{producer}")),
                             r"run\.log:\d+: the trace has opcode")
        addresses = traces.text("cortex-m3.renode-PC")
        self.assertRegex(self.refused("cortex-m0", addresses, "--input=trace"),
                         r"run\.log:\d+: the trace goes from")
        self.assertIn("no instruction of the trace lies",
                      self.refused("rv32", traces.text("cortex-m3.qemu7")))
        self.assertIn("as text", self.refused("rv32", b"ReTrace\4\4\0\x94\0\0\0\0"))

    def test_lost_lines_and_samples_are_refused_unless_forced(self):
        run = traces.executed("cortex-m3")
        for broken in (run[:3] + run[4:], run[:9] + run[12:], run[::7]):
            listed = traces.address_list(broken)
            self.assertIn("which the code of", self.refused("cortex-m3", listed, "--input=trace"))
            stacks = self.folded("cortex-m3", listed, "--input=trace", "--force")
            self.assertEqual(sum(stacks.values()), len(broken))

    def shared_loop(self, run):
        """Where the tasks `one` and `two` spent their time in `work`, which both call for ever."""
        nop, again, ret, forever, mret = 0x13, 0xFE051EE3, 0x8067, 0xFFDFF06F, 0x30200073
        elf = harness.Elf(harness.EM_RISCV)
        for name, words in dict(work=[nop, again, ret, nop], one=[0xFF1FF0EF, forever],
                                two=[0xFE9FF0EF, forever], switch=[mret], tick=[mret]).items():
            elf.function(name, b"".join(word.to_bytes(4, "little") for word in words))
        listed = self.write("run.txt", "".join(f"{address:#x}\n" for address in run))
        folded = self.run_program("--input=trace", "--export=folded", self.write("two.elf", elf),
                                  listed).stdout.splitlines()
        return sorted(line for line in folded if "work" in line)

    def test_tasks_in_one_loop_are_told_apart_or_left_incomplete(self):
        self.assertEqual(self.shared_loop([
            SWITCH, ONE, *LAP, SWITCH, TWO, *2 * LAP, SWITCH,
            *3 * LAP, RETURN, ONE + 4, ONE, *LAP, SWITCH,  # the return shows that this was one
            *5 * LAP, SWITCH,  # nothing shows whose this was
            *7 * LAP, RETURN, TWO + 4,
        ]), ["[task <unknown>];<incomplete>;work 10", "[task one];one;work 11",
             "[task two];two;work 19"])

    def test_an_interrupt_that_never_switched_is_taken_not_to(self):
        self.assertEqual(self.shared_loop([
            SWITCH, ONE, *LAP, TICK, *LAP, SWITCH, TWO, *LAP, TICK, *2 * LAP, TICK, *3 * LAP,
            SWITCH, *4 * LAP, TICK, *5 * LAP, RETURN, ONE + 4,
        ]), ["[task one];one;work 23", "[task two];two;work 12"])

    def test_without_a_scanner_functions_still_get_their_own_instructions(self):
        elf = harness.Elf()
        run = [elf.function("first"), elf["first"] + 4, elf.function("second")] * 5
        rows = self.flat("--input=trace", self.write("plain.elf", elf),
                         self.write("run.txt", "".join(f"{address:#x}\n" for address in run)))
        self.assertEqual((rows["first"].self, rows["second"].self), (10, 5))

    def test_a_load_offset(self):
        run = [(address + 0x4000, 0, 0) for address, _, _ in traces.executed("cortex-m3")]
        self.assertEqual(self.folded("cortex-m3", traces.address_list(run), "--input=trace",
                                     "--load-offset=0x4000"), self.folded("cortex-m3", "qemu7"))


if __name__ == "__main__":
    harness.main()
