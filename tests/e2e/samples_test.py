"""Where samples go, in what unit, and what is said when a profile is weak."""
import firmware
import harness
from firmware import Program


class Samples(firmware.TestCase):
    def setUp(self):
        super().setUp()
        self.elf = harness.Elf()
        for name, size in (("main", 32), ("hot", 8), ("idle", 24), ("other", 64)):
            self.elf.function(name, size)
        self.call = (self.elf["main"] + 4, self.elf["hot"] + 2, 500)

    def histogram(self, samples, **details):
        return harness.histogram(0x1000, 0x1080, {self.elf.addresses.get(at, at): count
                                                  for at, count in samples.items()}, **details)

    def seconds(self, *files):
        return {name: row.self for name, row in self.flat(*files).items() if row.self}

    def notices(self, histograms, arcs):
        return self.run_program(*self.files(self.elf, histograms, arcs)).stderr

    def test_shared_bin_is_split_by_bytes(self):
        files = self.files(self.elf, [self.histogram({"hot": 1000}, width=32)])
        self.assertEqual(self.seconds(*files), {"hot": 2.5, "idle": 7.5})

    def test_function_without_calls_is_left_out_of_a_shared_bin(self):
        files = self.files(self.elf, [self.histogram({"hot": 1000}, width=32)], [self.call])
        self.assertEqual(self.seconds(*files), {"hot": 10})

    def test_function_without_mcount_keeps_its_share(self):
        program = Program({"hot": "pg; nop; nop; ret", "idle": "pg; nop; nop; ret",
                           "plain": "nop;" * 15 + "ret", "main": "pg; call hot; ret"})
        files = self.files(program.elf, [program.histogram({program.entry["hot"]: 900}, width=32)],
                           program.records({(program.back("main", "call hot"), "hot"): 1}))
        self.assertEqual(self.seconds(*files), {"hot": 3, "plain": 6})

    def test_odd_bin_widths_conserve_samples(self):
        for width, address in ((3, 0x1043), (3, 0x1046), (1, 0x1044), (1, 0x1045)):
            files = self.files(self.elf, [self.histogram({address: 1000}, width=width)])
            self.assertEqual(self.flat(*files), {"other": (100, 10, 10, None)})

    def test_rates_and_ranges_merge_by_time(self):
        image = self.write("image", self.elf)
        slow = self.write("slow", harness.gmon([self.histogram({"main": 100})]))
        fast = self.write("fast", harness.gmon([
            harness.histogram(0x1010, 0x1060, {0x1010: 10000, 0x1040: 30000}, width=2,
                              rate=10000)]))
        for files in ((slow, fast), (fast, slow)):
            self.assertEqual(self.seconds(image, *files), {"main": 2, "other": 3})

    def test_unknown_rate_is_reported_in_samples(self):
        files = self.files(self.elf, [self.histogram({"hot": 250}, rate=0)], [self.call])
        run = self.run_program("-b", *files)
        self.assertIn("--rate", run.stderr)
        self.assertNotRegex(run.stdout, "nan|inf|seconds")
        self.assertEqual(self.seconds(*files), {"hot": 250})
        self.assertEqual(self.seconds("--rate=50", *files), {"hot": 5})

    def test_profiler_is_left_out_and_its_share_stated(self):
        hook = self.elf.function("__gnu_mcount_nc")
        files = self.files(self.elf,
                           [harness.histogram(0x1000, hook + 32, {hook: 300, 0x1000: 100})])
        self.assertEqual(self.flat(*files), {"main": (100, 1, 1, None)})
        self.assertIn("75% of the samples (3 seconds)", self.run_program(*files).stderr)

    def test_nothing_is_said_when_all_is_well(self):
        self.assertEqual(self.notices([self.histogram({"hot": 900, "main": 100})], [self.call]), "")

    def test_each_weakness_is_explained(self):
        for histograms, arcs, words in (
                ([self.histogram({})], [self.call], "timer never fired"),
                ([], [self.call], "no histogram"),
                ([], [], "profile is empty"),
                ([self.histogram({"hot": 900})], [], "-pg"),
                ([self.histogram({"hot": 65535})], [self.call], "lower bound"),
                ([self.histogram({"hot": 3})], [self.call], "too few"),
                ([self.histogram({"hot": 900}, width=3072)], [], "3072 bytes wide"),
                ([harness.histogram(0x9000, 0x9010, {0x9004: 900})], [], "outside .* 0x9004")):
            with self.subTest(words):
                self.assertRegex(self.notices(histograms, arcs), words)

    def test_the_share_that_was_split_by_size_is_stated(self):
        histogram = self.histogram({"hot": 300, "other": 700}, width=32)
        self.assertIn("30% of the samples fell in bins that", self.notices([histogram], []))
        self.assertEqual(self.notices([histogram], [self.call]), "")

    def test_an_offset_is_advised_only_where_one_could_help(self):
        def advice(samples):
            files = self.files(self.elf, [harness.histogram(0x1000, 0x9100, samples)])
            notices = self.run_program("--force", *files).stderr
            self.assertIn("outside every function", notices)
            return "if the image ran at another address" in notices
        self.assertTrue(advice({0x9000: 500, 0x9040: 500}))
        self.assertFalse(advice({0x1000: 500, 0x9040: 500}))
        self.assertFalse(advice({0x5000: 500, 0x9040: 500}))

    def test_missing_calls_are_blamed_on_the_right_cause(self):
        self.assertIn("link line", self.notices([self.histogram({"hot": 900})], []))
        program = Program({"hot": "pg; nop; ret", "plain": "nop;" * 15 + "ret"})
        for name, words in (("hot", "hot ran and calls mcount"), ("plain", "was not compiled")):
            files = self.files(program.elf, [program.histogram({program.entry[name] + 4: 900})])
            self.assertIn(words, self.run_program(*files).stderr)

    def test_wide_bins_that_overlap_keep_their_samples(self):
        histograms = [harness.histogram(0x1000, 0x1080 + i, {0x1000: 16}, width=128 + i)
                      for i in range(0, 200, 4)]
        self.assertEqual(self.seconds(*self.files(self.elf, histograms)),
                         {"main": 2, "hot": 0.5, "idle": 1.5, "other": 4})

    def test_stripped_image(self):
        histogram = self.histogram({"hot": 900})
        self.elf.symbols.clear()
        self.assertIn("stripped", self.notices([histogram], [self.call]))
        self.assertEqual(self.flat("image"), {"<unknown>": (100, 9, 9, None)})

    def test_file_info_needs_no_image(self):
        self.files(self.elf, [self.histogram({"hot": 250})], [self.call])
        for arguments in (("image",), ("gmon.out",), ("missing", "gmon.out"), ()):
            info = self.run_program("-i", *arguments).stdout
            for fact in ("File `gmon.out' (version 1) contains:\n\t1 histogram record\n", "32-bit",
                         "0x1000-0x1080: 32 bins of 4 bytes, rate 100 Hz",
                         "250 samples (2.5 seconds)",
                         "500 calls along 1 arc\n"):
                self.assertIn(fact, info)


if __name__ == "__main__":
    harness.main()
