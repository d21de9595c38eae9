"""-s: a gmon.sum that loses nothing."""
import struct
import subprocess

import harness
import profile_forms as forms
import reading

OVERFLOW = [b"mcount: tos overflow\n\0"]


class Sums(reading.TestCase):
    def written(self, *arguments):
        self.run_program("-s", *arguments)
        return (self.folder / "gmon.sum").read_bytes()

    def heavy(self):
        leaf = self.elf["emit"]
        return self.put(harness.gmon([harness.histogram(leaf, leaf + 64, {leaf: 40000})],
                                     [(self.elf["main"] + 8, leaf + 8, 3_000_000_000)]))

    def test_one_file_is_written_as_it_came(self):
        for bits, order in (32, "<"), (64, ">"):
            self.use(reading.program(bits=bits, order=order))
            self.profile.arcs.append((0xFFFFFFF9, self.elf["emit"] + 8, 1000))
            self.profile.arcs.sort()
            for option, layout in ("auto", "tagged"), ("4.4bsd", "bsd44"):
                data = b"".join(getattr(self.profile, layout)())
                self.assertEqual(self.written("-O", option, "a.out", self.put(data)), data)

    def test_the_oldest_layout_is_written_only_if_it_loses_no_rate(self):
        self.profile.arcs.sort()
        for layout in self.profile.bsd43(), self.profile.bsd44():
            self.assertEqual(self.written("-O", "bsd", "a.out", self.put(layout)), b"".join(layout))

    def test_large_counts_go_into_repeated_records(self):
        self.written("a.out", self.heavy(), "input")
        run = self.run_program("-b", "-p", "a.out", "gmon.sum")
        self.assertEqual(harness.parse_flat(run.stdout)["emit"][2:], (800, 6_000_000_000))
        self.assertNotRegex(run.stderr, "saturated|maximum")

    def as_gnu_gprof_reads(self, *files):
        self.written("a.out", *files)
        run = subprocess.run([self.need("gprof"), "-b", "-p", "a.out", "gmon.sum"],
                             cwd=self.folder, capture_output=True, text=True, check=True)
        return harness.parse_flat(run.stdout)

    def test_gnu_gprof_reads_them(self):
        self.use(reading.program(harness.EM_386))
        self.assertEqual(self.as_gnu_gprof_reads(self.heavy(), "input")["emit"][2:],
                         (800, 6_000_000_000))

    def test_gnu_gprof_reads_a_sum_of_overlapping_ranges(self):
        self.use(reading.program(harness.EM_386))
        main, parse, emit, flush, _ = (self.elf[name] for name in reading.NAMES)
        self.put(harness.gmon([harness.histogram(main, emit + 8, {main: 100, emit + 4: 200}),
                               harness.histogram(parse, flush, {parse: 400, emit + 4: 800}),
                               harness.histogram(emit, emit + 4, {emit: 1600})]))
        for rows in self.as_gnu_gprof_reads("input"), self.flat("a.out", "gmon.sum"):
            self.assertEqual({name: row.self for name, row in rows.items()},
                             {"main": 1, "parse": 4, "emit": 26})

    def test_a_saturated_bin_stays_marked(self):
        self.profile.bins[0] = 65535
        self.written("a.out", self.put(self.profile.tagged()), "input")
        run = self.run_program("-b", "-p", "a.out", "gmon.sum")
        self.assertEqual(self.counts(run.stdout)["main"][0], 2 * 65538)
        self.assertRegex(run.stderr, "saturated|maximum")

    def test_block_counts(self):
        blocks = b"\2" + struct.pack("<3I", 1, self.elf["emit"], 3_000_000_000)
        data = self.written("a.out", self.put([self.profile.tagged()[0], blocks]), "input")
        self.assertEqual(data[20:], b"\2" + struct.pack(
            "<5I", 2, self.elf["emit"], 2**32 - 1, self.elf["emit"], 6_000_000_001 - 2**32))

    def test_what_a_bsd_layout_cannot_hold_is_refused_and_the_old_sum_stays(self):
        self.profile.bins[0] = 40000
        self.write("gmon.sum", b"".join(self.profile.bsd44()))
        self.assertIn("cannot hold a bin of more than 65534",
                      self.refusal("-s", "-O", "4.4bsd", "a.out", "gmon.sum", "gmon.sum"))
        self.assertEqual((self.folder / "gmon.sum").read_bytes(), b"".join(self.profile.bsd44()))

    def test_a_console_log_keeps_its_rate(self):
        data = self.written("a.out", self.put(forms.nios_console(self.profile.bsd43())))
        self.assertEqual(struct.unpack_from("<I", data, 33), (10000,))

    def test_version_1_of_the_mark(self):
        """Sums that users keep have these bytes, so every release must read them."""
        mark = b"nGp\1\1\0" + (12_500_000).to_bytes(6, "little")
        self.profile.arcs.sort()
        log = self.put(forms.nios_console(OVERFLOW + self.profile.bsd43()))
        self.profile.rate = 13
        stored = b"gmon\1\0\0\0" + mark + b"".join(self.profile.tagged()[1:])
        self.assertEqual(self.written("--rate=12.5", "a.out", log), stored)
        run = self.run_program("-b", "-p", "a.out", self.put(stored))
        self.assertEqual(harness.parse_flat(run.stdout)["parse"].self, 56)
        self.assertIn("lower bounds", run.stderr)


if __name__ == "__main__":
    harness.main()
