"""--stack-usage on code whose frames are written out in testdata/stack/firmware.s."""
import json
import re

import firmware
import harness

STACK = harness.TESTDATA / "stack"
IMAGE = STACK / "firmware.elf"


class StackUsageTest(firmware.TestCase):
    def depths(self, image=IMAGE, *options):
        export = self.run_program("--stack-usage", "--export=json", *options, image).stdout
        return {function["name"]: (function["stack_bytes"], function["stack_bounded"])
                for function in json.loads(export)["functions"] if "stack_bytes" in function}

    def report(self, *arguments):
        """With single spaces, so that neither columns nor folded lines matter."""
        return " ".join(self.run_program(*arguments).stdout.split())

    def test_a_call_costs_the_depth_at_which_it_is_made(self):
        depths = self.depths()
        for name, depth in {"spin": 0, "tick": 40, "reset": 220, "tail": 200, "ping": 200,
                            "pong": 200, "shrink_wrapped": 216, "through_table": 208,
                            "new_stack": 8, "aborts": 16, "two_switches": 216,
                            "deep_and_shallow": 200, "through_veneer": 12, "_printf_i": 40}.items():
            self.assertEqual(depths[name], (depth, True), name)

    def test_what_has_no_bound_is_a_minimum_with_its_cause(self):
        for name, (minimum, cause) in {"recursive": (24, "recursion"),
                                       "variable": (24, "variable frame"),
                                       "pushes_in_loop": (8, "variable frame"),
                                       "through_pointer": (32, "call through a pointer"),
                                       "through_ram": (8, "call through a pointer"),
                                       "runs_into_data": (0, "undecoded code"),
                                       "calls_rom": (8, "code outside the image")}.items():
            with self.subTest(name):
                report = self.report(f"--stack-usage={name}", IMAGE)
                self.assertIn(f">={minimum} function {name} ", report)
                self.assertRegex(report, f"{cause} 0x8000[0-9a-f]{{3}} {name}")

    def test_the_path_gives_each_frame_and_the_depth_so_far(self):
        self.assertIn("20 20 reset 0 20 tail 200 220 large",
                      self.report("--stack-usage=reset", IMAGE))

    def test_interrupts_add_the_hardware_frame_and_alignment(self):
        # 220 is aligned to 224. Nested: tick, uart for two vectors, and one of the faults.
        for name, frame, switch in ("firmware", 32, 36), ("float", 104, 100):
            report = self.report("--stack-usage", STACK / f"{name}.elf")
            self.assertIn(f"220 {224 + frame + 40} {224 + 4 * frame + 40 + 2 * 8} 384 entry reset",
                          report)
            task = 256 + frame + switch
            self.assertIn(f"256 {task} {task} 256 task task", report)
            self.assertIn(f"by xTaskCreate, and may overflow by {frame + switch}.", report)
            self.assertIn("384 bytes, by __StackLimit, and may overflow if interrupts nest", report)
            self.assertIn("40 handler tick", report)
            self.assertIn("400 callback hidden", report)

    def test_without_a_vector_table_a_handler_is_known_by_its_return(self):
        elf = harness.Elf(harness.EM_X86_64, bits=64)
        elf.function("start", b"\x50\xeb\xfe")  # push; jmp .
        elf.function("entry", b"\x50\x50")  # two pushes, and on into the next
        elf.function("leave", b"\x58\x58\x48\xcf")  # two pops; iretq
        self.assertIn("16 40 40 entry start 24 handler entry",
                      self.report("--stack-usage", self.write("image", elf)))

    def test_a_handler_without_a_bound_leaves_none_with_interrupts(self):
        elf = harness.Elf(harness.EM_X86_64, bits=64)
        elf.function("start", b"\x50\xeb\xfe")  # push; jmp .
        elf.function("tick", b"\x50\xff\xd0\x58\x48\xcf")  # push; call *%rax; pop; iretq
        self.assertRegex(self.report("--stack-usage", self.write("image", elf)),
                         r" 16 >=\d+ >=\d+ entry start")

    def test_listed_targets_give_a_bound(self):
        calls = self.write("calls", "caller\tcallee\r\n# by hand\r\nthrough_pointer hidden\r\n"
                                    "through_ram\t-\tnever set\r\n")
        depths = self.depths(IMAGE, "--calls", calls)
        self.assertEqual((depths["through_pointer"], depths["through_ram"]),
                         ((416, True), (8, True)))

    def test_a_spreadsheet_or_a_title_changes_nothing(self):
        for text in ('Targets\n\n"Caller","Callee"\n"through_pointer","hidden"\n,\n',
                     "caller;callee\nthrough_pointer;hidden;a note\n"):
            depths = self.depths(IMAGE, "--calls", self.write("calls", text))
            self.assertEqual(depths["through_pointer"], (416, True))

    def test_the_static_arcs_are_a_list_that_changes_nothing(self):
        arcs = self.run_program("--no-profile", "--dump-arcs", IMAGE).stdout
        self.assertIn("through_pointer\tsmall", arcs)
        self.assertEqual(self.depths(IMAGE, "--calls", self.write("calls", arcs)), self.depths())

    def test_a_stale_line_is_an_error(self):
        for line, cause in (("through_pointer\tgone", "no function named gone"),
                            ("<T as Gone>::f\thidden", "no function named <T as Gone>::f"),
                            ("tick\thidden", "tick has no call through a pointer"),
                            ("through_pointer", "one column")):
            calls = self.write("calls", f"caller\tcallee\n{line}\n")
            self.assertRegex(self.refusal("--stack-usage", "--calls", calls, IMAGE),
                             f"calls:2: .*{cause}")

    def test_a_virtual_call_reaches_one_slot_of_each_table(self):
        depths = self.depths(STACK / "virtual.elf")
        self.assertEqual(depths["start"], (depths["Camera::read()"][0], True))
        self.assertIn(depths["start"][0], range(500, 520))
        self.assertEqual(self.depths(STACK / "operations.elf")["start"],
                         (depths["start"][0], False))

    def test_a_profile_raises_the_minimum_and_offers_its_calls(self):
        program = firmware.Program({"main": "pg; mov outer; call*; ret",
                                    "outer": "pg; call inner; ret", "inner": "pg; ret"})
        entries = {(program.back("main", "call*"), "outer"): 3,
                   (program.back("outer", "call inner"), "inner"): 3}
        image, profile = self.files(program.elf, arcs=program.records(entries))
        report = self.run_program("--stack-usage=main", image, profile).stdout
        self.assertRegex(report, r">=32 +entry +main")  # four return addresses, with mcount's
        calls = self.write("calls", re.search(r"caller\tcallee\n.*", report, re.S)[0])
        self.assertEqual(calls.read_text(), "caller\tcallee\nmain\touter\n")
        self.assertEqual(self.depths(image, "--calls", calls)["main"], (32, True))

    def test_a_list_that_the_profile_contradicts_gives_no_bound(self):
        program = firmware.Program({"main": "pg; mov one; mov two; call*; ret",
                                    "one": "pg; ret", "two": "pg; ret"})
        records = program.records({(program.back("main", "call*"), "two"): 1})
        report = self.report("--stack-usage=main", "--calls", self.write("calls", "main\tone\n"),
                             *self.files(program.elf, arcs=records))
        self.assertIn(">=24 entry main", report)
        self.assertTrue(report.endswith("caller callee main two"), report)

    def test_a_long_chain_of_calls_needs_no_deep_stack_of_ours(self):
        count = 30000
        functions = {f"f{i}": f"call f{i + 1}; ret" for i in range(count)}
        program = firmware.Program({**functions, f"f{count}": "ret"})
        report = self.report("--stack-usage=f0", self.write("image", program.elf))
        self.assertIn(f" {8 * (count + 1)} entry f0", report)

    def test_a_machine_without_a_scanner_is_refused(self):
        elf = harness.Elf()
        elf.function("main")
        self.assertIn("needs a scanner", self.refusal("--stack-usage", self.write("image", elf)))


if __name__ == "__main__":
    harness.main()
