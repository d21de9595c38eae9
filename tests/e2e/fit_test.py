"""A profile of another build is refused; one that is only displaced is put in place."""
import firmware
import harness
import profile_forms as forms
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

    def test_calls_that_moved_within_the_last_function(self):
        leaves = {name: body for name, body in FUNCTIONS.items() if name != "main"}
        ran = Program({**leaves, "main": "pg; call parse; call emit;" + "nop;" * 9
                                         + "call flush;" + "nop;" * 8 + "ret"})
        image = Program({**leaves, "main": "pg; call parse; call emit;" + "nop;" * 3
                                           + "call flush;" + "nop;" * 14 + "ret"})
        self.assertEqual(self.arcs(*self.pair(ran, ran)), TRUTH)
        message = self.refusal(*self.pair(image, ran))
        self.assertRegex(message, "no call to flush at 0x.* in main")
        self.assertNotIn("--load-offset", message)

    def test_functions_of_one_size_that_changed_places(self):
        same = "pg; nop; ret"
        main = "pg; call parse; nop; nop; nop; nop; call emit; nop; nop; nop; nop; call flush; ret"
        ran = Program({"main": main, "parse": same, "emit": same, "flush": same})
        image = Program({"main": main, "parse": same, "flush": same, "emit": same})
        self.assertEqual(self.arcs(*self.pair(ran, ran)), TRUTH)
        self.assertIn("call sites checked have moved", self.refusal(*self.pair(image, ran)))

    def test_library_that_moved_after_all_instrumented_code(self):
        def with_library(size):
            return Program({**FUNCTIONS, "library": "nop;" * size + "ret"})

        ran = with_library(100)
        self.assertEqual(self.arcs(*self.pair(ran, ran)), TRUTH)
        for size in 40, 160:
            self.assertIn("range ends at", self.refusal(*self.pair(with_library(size), ran)))

    def test_range_that_was_chosen_by_hand(self):
        program = Program(FUNCTIONS)
        records = program.records({(program.back("main", "call emit"), "emit"): 2})
        for high in program.entry["flush"], 0x401100, 0x420000, 0x401000 + 4 * 300:
            self.run_program(*self.files(program.elf, [harness.histogram(0x401000, high)], records))

    def test_range_without_arcs_that_fits_neither_end(self):
        program = Program(FUNCTIONS)
        low, high = program.entry["parse"] + 11, program.entry["emit"] + 33
        self.assertIn("neither starts nor ends",
                      self.refusal(*self.files(program.elf, [harness.histogram(low, high)])))
        self.run_program(*self.files(program.elf, [harness.histogram(0x401000, high)]))
        from_openocd = harness.gmon([harness.histogram(low, high, width=2)])
        self.run_program("image", self.write("gmon.out", from_openocd))

    def test_profile_that_counts_from_the_start_of_the_code(self):
        files = self.pair(Program(FUNCTIONS, base=0x8804018), Program(FUNCTIONS, base=0))
        self.assertEqual(self.arcs(*files), TRUTH)
        self.assertEqual(self.flat(*files)["emit"].self, 1)

    def test_callee_in_ram_that_was_cut_to_24_bits(self):
        program = Program(FUNCTIONS)
        program.elf.section(".ram", 0x20401030)
        distance = program.entry["mcount"] - 0x20401035
        program.elf.function("in_ram",
                             b"\xe8" + distance.to_bytes(4, "little", signed=True) + b"\xc3")
        site = program.back("main", "call emit")
        files = self.files(program.elf, arcs=[*program.records({(site, "emit"): 2}),
                                              (site, 0x401035, 7)])
        self.assertEqual(self.arcs(*files), {("main", "emit"): 2, ("main", "in_ram"): 7})
        self.assertIn("restored", self.run_program(*files).stderr)

    def test_one_stray_callee_among_many(self):
        names = [f"f{number}" for number in range(40)]
        program = Program({"main": "call*;" + "".join(f"call {name};" for name in names) + "ret",
                           **dict.fromkeys(names, "pg;" + "nop;" * 20 + "ret")})
        records = program.records({(program.back("main", f"call {name}"), name): 1
                                   for name in names})
        stray = program.entry["f9"] + 15
        files = self.files(program.elf, arcs=[*records, (program.back("main", "call*"), stray, 5)])
        self.assertEqual(self.arcs(*files), {("main", "<unknown>"): 5,
                                             **{("main", name): 1 for name in names}})
        self.assertIn("1 stray arc", self.run_program(*files).stderr)
        records[9] = (records[9][0], stray, 1)
        self.assertIn("does not belong", self.refusal(*self.files(program.elf, arcs=records)))

    def test_runtime_whose_every_call_site_has_moved(self):
        ran = Program({"leaf": "pg; ret", "main": "pg;" + "nop;" * 9 + "call leaf; ret"})
        image = Program({"leaf": "pg; ret", "main": "pg; call leaf;" + "nop;" * 9 + "ret"})
        records = ran.records({(ran.back("main", "call leaf"), "leaf"): 1})
        self.run_program(*self.files(image.elf, [ran.histogram()], records))
        self.assertIn("call sites checked have moved",
                      self.refusal(*self.logged(image, ran, records)))

    def logged(self, image, ran, records, samples=()):
        profile = forms.Profile(*ran.histogram(samples)[:3], records, bits=64)
        return (self.write("image", image.elf),
                self.write("log", forms.nios_console(profile.tagged())))

    def test_runtime_that_steps_back_from_the_return_address(self):
        program = Program({"main": "nop;" * 12 + "call leaf; nop; nop; ret", "leaf": "pg; ret"})
        records = program.records({(program.back("main", "call leaf") - 4, "leaf"): 2})
        self.assertEqual(self.arcs(*self.logged(program, program, records)), {("main", "leaf"): 2})

    def test_call_from_code_without_a_symbol(self):
        program = Program({"start": "nop;" * 12 + "call leaf; ret", "main": "call leaf; ret",
                           "leaf": "pg; ret"})
        del program.elf.symbols[0]
        records = program.records({(program.back("start", "call leaf"), "leaf"): 1})
        self.assertEqual(self.arcs(*self.logged(program, program, records)),
                         {("<unknown>", "leaf"): 1})

    def test_function_that_moved_by_two_bytes(self):
        ran = Program(FUNCTIONS)
        image = Program({**FUNCTIONS, "emit": "pg;" + "nop;" * 59 + "ret",
                         "flush": "pg;" + "nop;" * 25 + "ret"})
        records = ran.records({(ran.back("main", f"call {callee}"), callee): 1
                               for _, callee in TRUTH})
        self.assertIn("not at a call to mcount", self.refusal(*self.logged(image, ran, records)))

    def test_function_that_was_running_when_profiling_began(self):
        program = Program({"main": "pg; call setup; call leaf;" + "nop;" * 20 + "ret",
                           "setup": "pg;" + "nop;" * 20 + "ret", "leaf": "pg; ret"})
        records = program.records({(program.back("main", "call leaf"), "leaf"): 1})
        files = self.logged(program, program, records, {program.entry["setup"] + 12: 50})
        self.assertEqual(self.arcs(*files), {("main", "leaf"): 1})

    def test_simulator_that_rounds_the_callee_too(self):
        names = [f"f{number}" for number in range(5)]
        program = Program({"main": "call*; ret",
                           **dict.fromkeys(names, "nop;" * 20 + "pg; ret")}, align=16)
        records = [(program.entry["main"], program.entry[name] + 16, 1) for name in names]
        self.assertEqual(self.arcs(*self.files(program.elf, arcs=records)),
                         {("main", name): 1 for name in names})

    def test_offset_from_the_span_of_the_code(self):
        plain = {name: body.replace("pg;", "") for name, body in FUNCTIONS.items()}
        ran = Program(plain, base=0x801000)
        records = [(ran.back("main", f"call {callee}"), ran.entry[callee], count)
                   for (_, callee), count in TRUTH.items()]
        self.assertEqual(self.arcs(*self.files(Program(plain).elf, [ran.histogram()], records)),
                         TRUTH)

    def test_offset_from_the_end_of_the_range(self):
        image, ran = Program(FUNCTIONS), Program(FUNCTIONS, base=0x55D000401000)
        for name, address in (("__gmon_start__", 0x401000), ("__executable_start", 0x401000),
                              ("etext", image.end)):
            image.elf.symbol(name, address, absolute=True)
        low, high, bins, rate, unit = ran.histogram({ran.entry["emit"] + 8: 100})
        samples = low, high, bins + [0] * (-len(bins) % 4), rate, unit
        self.assertEqual(self.flat(*self.files(image.elf, [samples]))["emit"].self, 1)

    def test_swapped_arguments(self):
        image, profile = self.pair(Program(FUNCTIONS), Program(FUNCTIONS))
        self.assertIn("first and the profile second", self.refusal(profile, image))


if __name__ == "__main__":
    harness.main()
