"""Several dumps in one input, and dumps that lost their last arcs."""
import dataclasses

import harness
import profile_forms as forms
import reading

ZOO = harness.TESTDATA / "zoo"
HAL = harness.TESTDATA / "producers/hal"
RUNTIME = harness.TESTDATA / "runtime/version-1"


class Sums(reading.TestCase):
    def log(self, times=1):
        profile = dataclasses.replace(
            self.profile, bins=[times * count for count in self.profile.bins],
            arcs=[(caller, callee, times * count) for caller, callee, count in self.profile.arcs])
        return forms.nios_console(profile.tagged())

    def test_a_sum_is_stated(self):
        self.assertIn("3 dumps were summed", self.assert_right(self.log() * 3, times=3).stderr)
        self.assertNotIn("summed", self.assert_right(self.log()).stderr)
        self.assertNotIn("summed", self.assert_right(self.log() * 3, "--run=2").stderr)

    def test_the_last_dump(self):
        self.assert_right(self.log() + self.log(2) + self.log(3), "--run=last", times=3)
        self.assert_right(self.log()[:500] + self.log(2), "--run=last", times=2)
        self.assert_right(self.profile.tagged(), "--run=last")
        self.assertIn("no profile found", self.refused("booting\n", "--run=last"))

    def test_a_file_beside_a_dump_is_said_to_be_passed_over(self):
        run = self.assert_right("cat\n" + forms.plain_hex(b"".join(self.profile.tagged()))
                                + self.log())
        self.assertRegex(run.stderr, "input:2: .* passed over")

    def test_memory_dumps_are_never_added(self):
        message = self.refusal(HAL / "firmware.elf", HAL / "ram.bin", HAL / "ram.hex")
        self.assertRegex(message, "ram.hex cannot be added to .*ram.bin")
        self.run_program("--save=kept", HAL / "firmware.elf", HAL / "ram.bin")
        self.assertIn("cannot be added", self.refusal(HAL / "firmware.elf", "kept", "kept"))

    def test_each_dump_is_checked_by_itself(self):
        own, other = ((ZOO / name / "console.log").read_bytes()
                      for name in ("nios2-O2", "nios2-O0"))
        files = ZOO / "nios2-O2/program", self.write("log", own + other + own)
        self.assertRegex(self.refusal(*files), "does not belong.*\n.*that is dump 2 ")
        self.assertEqual(self.arcs("--run=last", *files), self.arcs("--run=1", *files))

    def test_a_sum_keeps_the_proof_of_its_image(self):
        image = (RUNTIME / "program").read_bytes()
        two_nops = b"\x00\xbf\x00\xbf"
        self.assertIn(two_nops, image)
        self.write("edited", image.replace(two_nops, b"\xc0\x46\xc0\x46"))
        self.run_program("-s", RUNTIME / "program", RUNTIME / "console.log")
        for _ in range(2):
            self.assertIn("gmon.sum does not belong", self.refusal("edited", "gmon.sum"))
            self.assertIn("does not belong",
                          self.run_program("--force", "edited", "gmon.sum").stderr)
            self.run_program("-s", RUNTIME / "program", "gmon.sum")


class LostArcs(harness.TestCase):
    def test_a_function_that_ran_must_have_been_called(self):
        for name in "nios2-O2", "nios32-synthetic":
            image, log = ZOO / name / "program", (ZOO / name / "console.log").read_bytes()
            lines = log.splitlines(keepends=True)
            arcs = [index for index, line in enumerate(lines) if b"*" in line][1:]
            cut = b"".join(lines[:arcs[len(arcs) // 2] + 1])
            for content in cut, cut + log:
                self.assertRegex(self.refusal(image, self.write("log", content)),
                                 r"log:\d+: .*no call to \w+, although that ran")
            self.assertIn("lower bounds", self.run_program("--salvage", image, "log").stderr)


class Quirks(reading.TestCase):
    def test_a_counter_that_came_near_to_wrapping(self):
        for count, warns in (40000, False), (62400, True):
            self.profile.bins[0] = count
            run = self.run_program("a.out", self.put(self.profile.tagged()))
            self.assertEqual("may have wrapped" in run.stderr, warns)

    def test_the_psp_has_wide_counters(self):
        for machine in 8, harness.EM_ARM:
            self.use(reading.program(machine), rate=1000)
            self.profile.bins[0] += 70000
            rows = self.flat("a.out", self.put(self.profile.bsd44(code="I")))
            self.assertEqual((rows["main"].self, rows["parse"].self), (70, 0.7))

    def test_narrow_counters_of_the_same_size_are_not_taken_for_them(self):
        self.use(reading.program(harness.EM_ARM), width=2, rate=1000)
        self.profile.bins[1] = 997
        self.assertEqual(self.flat("a.out", self.put(self.profile.bsd44()))["main"].self, 1)

    def test_openocd_wraps_the_end_of_a_sample_at_the_top_of_memory(self):
        self.use(reading.program(harness.EM_ARM))
        main = self.elf["main"]
        for low in 0xFFFFFFFE, 0xFFFFFFFF:
            self.put(harness.gmon([(main, main + 4, [200, 100], 100, "seconds"),
                                   (low, low + 2 & 0xFFFFFFFF, [100], 100, "seconds")]))
            self.run_program("-s", "a.out", "input")
            for name in "input", "gmon.sum":
                self.assertEqual({name: row.self for name, row in self.flat("a.out", name).items()},
                                 {"main": 3, "<unknown>": 1})

    def test_nuttx_cuts_its_headings_after_a_long_path(self):
        data = b"".join(self.profile.bsd44())
        for length in range(18, 36):
            text = forms.nuttx_hexdump(data, 64, "/mnt/sdcard/".ljust(length, "a"))
            self.assert_right(text)
        self.assert_right(text + text, times=2)
        lines = text.splitlines(keepends=True)
        for lost in range(2, len(lines) - 1):
            with self.subTest(lost):
                self.refused("".join(lines[:lost] + lines[lost + 1:]))

    def test_no_profile_and_no_mcount(self):
        self.assertIn("was compiled with -pg", self.refusal("a.out"))
        self.assertNotIn("-pg", self.refusal(ZOO / "nios2-O2/program"))


if __name__ == "__main__":
    harness.main()
