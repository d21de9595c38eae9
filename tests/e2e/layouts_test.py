"""gmon files: the layouts, padding, cuts, and the limits."""
import dataclasses
import itertools
import resource
import struct

import harness
import reading

LAYOUTS = ["tagged", "bsd43", "bsd44"]


class Layouts(reading.TestCase):
    def test_every_layout_width_and_byte_order(self):
        for bits, order, layout in itertools.product((32, 64), "<>", LAYOUTS):
            with self.subTest(bits=bits, order=order, layout=layout):
                self.use(reading.program(bits=bits, order=order))
                self.assert_right(getattr(self.profile, layout)())
                info = self.run_program("-i", "input").stdout
                self.assertIn(f"{bits}-bit, {'big' if order == '>' else 'little'}-endian", info)

    def test_a_pipe(self):
        for layout in LAYOUTS:
            data = b"".join(getattr(self.profile, layout)())
            self.assertEqual(self.arcs("a.out", "-", input=data), reading.CALLS)

    def test_bins_of_an_unusual_width_without_a_magic_number(self):
        self.use(reading.program(), width=10)
        self.assert_right(self.profile.bsd43())

    def test_histograms_keep_their_own_widths_and_rates(self):
        parse, emit, flush = (self.elf[name] for name in ("parse", "emit", "flush"))
        slow = self.write("slow", harness.gmon([
            harness.histogram(parse, emit, {parse: 100}, width=2),
            harness.histogram(emit, flush, {emit: 50}, width=16)]))
        fast = self.write("fast", harness.gmon([
            harness.histogram(parse + 8, flush + 8, {emit + 4: 20000}, rate=10000)]))
        for files in (slow, fast), (fast, slow):
            rows = self.flat("a.out", *files)
            self.assertEqual((rows["parse"].self, rows["emit"].self), (1, 2.5))

    def test_units_are_kept_and_never_mixed(self):
        low = self.elf["main"]
        heap = harness.histogram(low, low + 64, {low: 640}, rate=1, unit="bytes")
        report = self.run_program("-b", "-p", "a.out", self.put(harness.gmon([heap]))).stdout
        self.assertIn("Each sample counts as 1 bytes", report)
        timed = self.write("timed", b"".join(self.profile.tagged()))
        self.assertIn("seconds cannot be added to one in bytes",
                      self.refusal("a.out", "input", timed))

    def test_a_unit_stays_text(self):
        low = self.elf["main"]
        odd = harness.histogram(low, low + 64, {low: 640}, unit="a\x1b[2J")
        self.put(harness.gmon([odd]))
        self.assertIn("a?[2J", self.run_program("-b", "a.out", "input").stdout)

    def test_block_counts_after_a_word_or_a_size_t(self):
        for order, length in itertools.product("<>", "IQ"):
            self.use(reading.program(bits=64, order=order))
            blocks = b"\2" + self.profile.pack(length + "PP", 1, self.elf["emit"] + 4, 77)
            pieces = self.profile.tagged()
            self.assert_right([*pieces[:4], blocks, *pieces[4:]])
            self.assertIn("1 basic-block count record", self.run_program("-i", "input").stdout)

    def test_option_O_must_agree_with_the_file(self):
        self.assert_right(self.profile.bsd44(), "-O", "bsd")
        self.assertIn("4.3BSD, not GNU tagged", self.refused(self.profile.bsd43(), "-O", "magic"))


class Damage(reading.TestCase):
    def test_padding_after_a_whole_profile(self):
        for layout, padding in itertools.product(LAYOUTS, (b"\x1a" * 4, bytes(64), b"\xff" * 100)):
            with self.subTest(layout=layout, padding=padding[:1]):
                run = self.assert_right([*getattr(self.profile, layout)(), padding])
                self.assertNotIn("input", run.stderr)

    def test_a_cut_within_any_record_is_refused_with_its_place(self):
        self.use(reading.program(bits=64, order=">"))
        for layout in LAYOUTS:
            pieces = getattr(self.profile, layout)()
            data, size = b"".join(pieces), len(pieces[-1])
            for cut in *range(len(data) - size + 1, len(data), 3), 30, 100:
                with self.subTest(layout=layout, cut=cut):
                    self.assertRegex(self.refused(data[:cut]), r"input: at byte \d+: .*short")

    def test_salvage_keeps_what_precedes_a_cut(self):
        for layout in LAYOUTS:
            counts = self.salvaged(b"".join(getattr(self.profile, layout)())[:-3])
            self.assertEqual((counts["parse"], counts["idle"]), ((700, 5), (41, 1)))

    def test_padding_does_not_hide_a_cut(self):
        for layout in LAYOUTS:
            data = b"".join(getattr(self.profile, layout)())[:-3] + b"\x1a" * 50
            self.assertIn("runs into the padding", self.refused(data))
            self.assertEqual(self.salvaged(data)["idle"], (41, 1))

    def test_other_bytes_after_the_records(self):
        self.assertIn("0x4f is not the tag", self.refused([*self.profile.tagged(), b"OK\r\n"]))

    def test_a_profile_of_another_target(self):
        data = self.profile.tagged()
        for options, evidence in ({"bits": 64}, "64-bit little"), ({"order": ">"}, "32-bit big"):
            self.use(reading.program(**options))
            self.assertRegex(self.refused(data), f"from a 32-bit little-endian .*{evidence}")
            self.assert_right(data, "--force")

    def test_files_that_are_no_profile(self):
        for content, cause in ((self.elf, "an executable, not a profile"), (b"", "is empty"),
                               (b"gmon\7\0\0\0" + bytes(12), "version 7"),
                               ("gmon.out was not written\n", "no profile found")):
            self.assertIn(cause, self.refused(content))

    def test_swapped_arguments(self):
        self.assertIn("first", self.refusal(self.put(self.profile.tagged()), "a.out"))


class Limits(reading.TestCase):
    def refused_under_a_cap(self, start, hole=0, end=b""):
        with open(self.write("input", start), "r+b") as file:
            file.seek(len(start) + hole)
            file.write(end)
            file.truncate()

        def cap():  # the mapping of the file counts as data
            resource.setrlimit(resource.RLIMIT_DATA, (hole + (64 << 20),) * 2)
            resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

        with open(harness.PROGRAM, "rb") as binary:
            sanitized = b"__asan_init" in binary.read()  # which reserves terabytes
        return self.refusal("--salvage", "a.out", "input", preexec_fn=None if sanitized else cap)

    def test_file_size(self):
        self.assertIn("limit of 2048 MiB", self.refused_under_a_cap(b"gmon\1\0\0\0", 3 << 30))

    def test_bins(self):
        header = b"".join(self.profile.tagged()[:2]) + struct.pack(
            "<4I15sc", 0, 0xF0000000, 0x3C000000, 100, b"seconds", b"s")
        self.assertIn("more histogram bins than the limit of 134217728",
                      self.refused_under_a_cap(header))

    def test_arcs(self):
        header = b"".join(dataclasses.replace(self.profile, arcs=[]).bsd44())
        self.assertIn("more arcs than the limit of 50000000",
                      self.refused_under_a_cap(header, 12 * 50_000_000, self.profile.bsd44()[-1]))

    def test_line_length(self):
        self.assertIn("input:2: the line is longer than the limit of 128 MiB",
                      self.refused_under_a_cap("booting\nready", 200 << 20))

    def test_decoded_size(self):
        header = b"".join(self.profile.tagged())[:16].hex(" ")
        listing = f"00000000  {header}\n00000010  {bytes(16).hex(' ')}\n*\n7ffffff0\n"
        self.assertIn("larger than the limit of 256 MiB", self.refused_under_a_cap(listing))


if __name__ == "__main__":
    harness.main()
