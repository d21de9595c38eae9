"""A profile of another build is refused; one that is only displaced is put in place."""
import firmware
import harness
from firmware import Program

FUNCTIONS = {"main": "pg; call parse; call emit; call flush; ret",
             "parse": "pg;" + "nop;" * 40 + "ret",
             "emit": "pg;" + "nop;" * 61 + "ret", "flush": "pg;" + "nop;" * 23 + "ret"}
TRUTH = {("main", "parse"): 1, ("main", "emit"): 2, ("main", "flush"): 3}
ZOO = harness.TESTDATA / "zoo"


class Fit(firmware.TestCase):
    def pair(self, image, ran):
        records = ran.records({(ran.back("main", f"call {callee}"), callee): count
                               for (_, callee), count in TRUTH.items()})
        return self.files(image.elf, [ran.histogram({ran.entry["emit"] + 8: 100})], records)

    def test_stale_build_is_refused_with_the_evidence(self):
        for change in ({"added": "nop;" * 20 + "ret", **FUNCTIONS},
                       {"added": "nop;" * 255 + "ret", **FUNCTIONS},
                       {**FUNCTIONS, "emit": "pg;" + "nop;" * 70 + "ret"}):
            files = self.pair(Program(change), Program(FUNCTIONS))
            message = self.refusal(*files)
            self.assertRegex(message, r"gmon.out does not belong to .*image: .*mcount; 0x401")
            self.assertIn("--force", message)
            forced = self.run_program("--force", *files)
            self.assertIn("Flat profile", forced.stdout)
            self.assertIn("does not belong", forced.stderr)

    def test_stale_file_among_good_ones_is_named(self):
        program = Program(FUNCTIONS)
        self.pair(program, Program({"added": "nop;" * 20 + "ret",
                                    **FUNCTIONS}))[1].rename(self.folder / "old")
        image, good = self.pair(program, program)
        self.assertIn("old does not belong", self.refusal(image, good, "old", good))

    def test_displaced_profile_is_moved_back(self):
        for base, offset in ((0x55D000401000, "0x55d000000000"), (0x1000, "-0x400000")):
            files = self.pair(Program(FUNCTIONS), Program(FUNCTIONS, base=base))
            self.assertEqual(self.arcs(*files), TRUTH)
            self.assertEqual(self.flat(*files)["emit"].self, 1)
            self.assertIn(f"load offset of {offset}", self.run_program(*files).stderr)

    def test_offset_that_cannot_be_proved_is_asked_for(self):
        files = self.pair(Program(FUNCTIONS), Program(FUNCTIONS, base=0x801004))
        self.assertIn("--load-offset", self.refusal(*files))
        self.assertEqual(self.arcs("--load-offset=0x400004", *files), TRUTH)
        self.assertIn("does not belong", self.refusal("--load-offset=0x300000", *files))

    def test_generated_profile_is_accepted(self):
        program = Program(FUNCTIONS)
        for depth in (0, 2, 8):
            records = [(program.entry["main"] + 1, program.entry[callee] + depth, count)
                       for (_, callee), count in TRUTH.items()]
            self.assertEqual(self.arcs(*self.files(program.elf, arcs=records)), TRUTH)

    def test_calls_from_a_leaf_raise_a_doubt(self):
        program = Program({"added": "nop;" * 40 + "ret", "main": "call added; ret"})
        program.elf.symbols.pop()
        files = self.files(program.elf, arcs=[(0x401016, 0x401004, 10)])
        self.assertIn("calls from added, which makes none", self.run_program(*files).stderr)

    def test_real_runs_of_other_builds(self):
        for image, profile in (("x86_64-O0", "x86_64-O2/gmon.out"), ("thumb-O2", "arm-O2/gmon.out"),
                               ("nios2-O2", "nios2-O0/console.log"),
                               ("alpha-jsr", "alpha-O2/gmon.out"),
                               ("cortexm-O2", "cortexm-longcalls/console.log")):
            with self.subTest(image):
                self.assertIn("does not belong",
                              self.refusal(ZOO / image / "program", ZOO / profile))

    def test_swapped_arguments(self):
        image, profile = self.pair(Program(FUNCTIONS), Program(FUNCTIONS))
        self.assertIn("first and the profile second", self.refusal(profile, image))


if __name__ == "__main__":
    harness.main()
