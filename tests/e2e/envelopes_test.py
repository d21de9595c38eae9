"""Profiles as text: each form as a terminal really captures it, and with each line damaged."""
import dataclasses
import itertools
import re
import subprocess

import harness
import profile_forms as forms
import reading

TOOLS = ["xxd", "xxd -a", "xxd -u -g1 -c32", "xxd -e", "xxd -g4 -c8", "xxd -p", "xxd -i", "od",
         "od -b", "od -x", "od -tx1", "od -Ax -tx1z", "od -Ad -tx4", "od -An -v -tx1", "hexdump",
         "hexdump -C", "base64", "base64 -w0", "base64 -w70"]


def each_line(change):
    return lambda text: "".join(change(index, line) + "\n"
                                for index, line in enumerate(text.splitlines()))


CAPTURES = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\r", "").replace("\n", "\r"),
    "blank lines and trailing spaces": lambda text: text.replace("\n", "  \n\n"),
    "no last newline": str.rstrip,
    "byte-order mark": lambda text: "\ufeff" + text.lstrip(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "noise": lambda text: b"\0\xff\xfe" + text.encode().replace(b"00", b"0\x000"),
    "colours": each_line(lambda _, line: f"\x1b[1;32m{line}\x1b[0m\x1b[K"),
    "timestamps": each_line(lambda index, line: f"[{index * 3.7:9.3f}] {line}"),
    "ci log": each_line(lambda index, line: f"2027-01-02T10:{index % 60:02}:09.1234567Z {line}"),
    "rtt": each_line(lambda _, line: f"00> {line}"),
    "other output": each_line(lambda at, line: line + "\nadc: 12 34 ab\ntick" * (at % 5 == 2)),
    "a session around it": lambda text: f"### boot ###\ndeadbeef\n$ dump\n{text}\ndone\n$ ",
}


class Forms(reading.TestCase):
    def listing(self, command, data):
        self.need(command.split()[0])
        return subprocess.check_output(command.split(), input=data).decode()

    def forms(self):
        tagged, old = b"".join(self.profile.tagged()), b"".join(self.profile.bsd43())
        return {
            "###": forms.nios_console(self.profile.bsd43()),
            "### tagged": forms.nios_console(self.profile.tagged()),
            "### 4.4BSD": forms.nios_console(self.profile.bsd44()),
            "### one block": forms.nios_console([tagged]),
            "### buffers": forms.nios_console(forms.rows(old, 64)),
            "hex": forms.plain_hex(old),
            "base64": forms.base64_lines(tagged),
            "hexdump -C": self.listing("hexdump -C", old),
            "xxd": self.listing("xxd", tagged),
            "od": self.listing("od", tagged),
            "NuttX": forms.nuttx_hexdump(b"".join(self.profile.bsd44())),
            "Nuclei": forms.nuclei_console(self.profile),
            **({"ESP-IDF": forms.espressif_log(self.profile)} if self.elf.bits == 32 else {}),
        }

    def use(self, elf, **options):
        """ESP-IDF's log lacks the first 16 bins, so the range starts early."""
        super().use(elf, **options)
        self.profile = dataclasses.replace(self.profile, low=self.profile.low - 64,
                                           bins=[0] * 16 + self.profile.bins)


class Intact(Forms):
    def test_what_common_tools_print(self):
        for bits, layout in (32, "tagged"), (32, "bsd43"), (64, "bsd44"), (64, "bsd43"):
            self.use(reading.program(bits=bits))
            for command in TOOLS:
                with self.subTest(command=command, bits=bits, layout=layout):
                    data = b"".join(getattr(self.profile, layout)())
                    self.assert_right(self.listing(command, data))

    def test_every_form_however_it_was_captured(self):
        for form, text in self.forms().items():
            for name, capture in CAPTURES.items():
                with self.subTest(form=form, capture=name):
                    self.assert_right(capture(text))

    def test_every_form_from_a_64_bit_target(self):
        self.use(reading.program(bits=64))
        for form, text in self.forms().items():
            with self.subTest(form=form):
                self.assert_right(2 * text, times=2)

    def test_dumps_are_summed_or_picked(self):
        first = self.forms()
        self.profile.bins = [2 * count for count in self.profile.bins]
        self.profile.arcs = [(*arc[:2], 2 * arc[2]) for arc in self.profile.arcs]
        for form, second in self.forms().items():
            with self.subTest(form=form):
                log = first[form] + "rebooting\n" + second
                self.assert_right(log, times=3)
                self.assert_right(log, "--run=1")
                self.assert_right(log, "--run=2", times=2)
                self.assertIn("no run 3: the file holds 2 dumps", self.refused(log, "--run=3"))

    def test_marked_dumps_of_different_kinds_are_summed_in_order(self):
        marked = ("###", "Nuclei", "ESP-IDF")
        single = self.forms()
        self.profile.bins = [2 * count for count in self.profile.bins]
        self.profile.arcs = [(*arc[:2], 2 * arc[2]) for arc in self.profile.arcs]
        double = self.forms()
        for outer, inner in itertools.permutations(marked, 2):
            with self.subTest(outer=outer, inner=inner):
                log = single[outer] + double[inner] + "rebooting\n" + single[outer]
                self.assert_right(log, times=4)
                self.assert_right(log, "--run=2", times=2)

    def test_plain_hex_that_starts_a_line_with_each_write(self):
        for layout in "tagged", "bsd43", "bsd44":
            records = getattr(self.profile, layout)()
            buffers = [forms.rows(b"".join(records), size) for size in (64, 128, 256)]
            for pieces in records, *buffers:
                for width in 10, 16, 30:
                    with self.subTest(layout=layout, first=len(pieces[0]), width=width):
                        self.assert_right("".join(forms.plain_hex(data, width) for data in pieces))

    def test_other_output_on_a_line_of_the_nios_dump(self):
        self.assert_right(self.forms()["###"].replace(" \n", " watchdog kicked\n", 3))

    def test_a_download_echoed_ahead_of_the_dump(self):
        self.assert_right("S1050000AABB95\nS9030000FC\n" + self.forms()["###"])

    def test_an_unrelated_listing_is_passed_over(self):
        other = self.listing("xxd", bytes(range(48)))
        for form in "xxd", "###":
            self.assert_right(other + self.forms()[form] + other)

    def test_coverage_data_beside_the_nuclei_block(self):
        self.assert_right(self.forms()["Nuclei"] + "Dump coverage data start\n"
                          + forms.plain_hex(bytes(range(60)), 20) + "CREATE: a.gcda\n")

    def test_the_espressif_log_without_its_slip_and_without_arcs(self):
        self.assertNotIn("64 bytes", self.assert_right(forms.espressif_log(self.profile, 0)).stderr)
        self.profile.arcs = []
        rows = self.flat("a.out", self.put(forms.espressif_log(self.profile)))
        self.assertEqual({name: round(100 * row.self) for name, row in rows.items()},
                         reading.SAMPLES)

    def test_the_espressif_partition(self):
        partition = forms.espressif_partition(self.profile)
        self.assert_right(partition)
        self.assertIn("13 bytes short", self.refused(partition[:-284 - 13]))
        self.assertIn("did not finish", self.refused(b"\xff" * 4 + partition[4:]))


class Damaged(Forms):
    def data_lines(self, lines):
        """The lines after the first that hold data; of the long ESP-IDF log, a sample."""
        if "esp_gprof" in lines[0]:
            return [index for index, line in enumerate(lines[:-7])
                    if re.search(r": (\w{4} \x1b|0x|count|hist size)", line)][::9]
        return [index for index, line in enumerate(lines)
                if re.search(r"### \w\w|\w{4} \w\w|\w{4}  ?\w\w|\w{4}: \w|^[\w+/]{12}", line)
                and not line.startswith(("Dump", "/tmp", "CREATE"))][1:]

    def sweep(self, damage, unseen):
        """`unseen(form, lines, index)` picks the damage that the format cannot reveal."""
        for form, text in self.forms().items():
            lines = text.splitlines(keepends=True)
            self.assertGreater(len(self.data_lines(lines)), 3, form)
            for index in self.data_lines(lines):
                if unseen(form, lines, index):
                    continue
                with self.subTest(form=form, line=lines[index], number=index + 1):
                    log = "".join([*lines[:index], damage(lines[index]), *lines[index + 1:]])
                    self.assertRegex(self.refused(log), r"input:\d+: .*\n.*--salvage")
                    self.salvaged(log)

    def test_each_line_lost(self):
        def unseen(form, lines, index):
            whole_arc = index in self.data_lines(lines)[-len(reading.CALLS):]
            return (whole_arc and form in ("###", "### 4.4BSD", "Nuclei")
                    or form in ("hexdump -C", "od") and "*\n" in lines[index - 1:index + 2])
        self.sweep(lambda line: "", unseen)

    def test_each_line_doubled(self):
        self.sweep(lambda line: 2 * line,
                   lambda form, lines, index: form in ("od", "hexdump -C", "base64")
                   and index == len(lines) - 1)

    def test_each_line_garbled(self):
        def garble(line):
            at = [digit.start() for digit in re.finditer(r"\w", line.split("\x1b[0m")[0][:44])][-2]
            return line[:at] + "?" + line[at + 1:]
        self.sweep(garble, lambda *_: False)

    def test_the_garbled_line_is_the_one_named(self):
        lines = ("boot\n" + self.forms()["###"]).splitlines()
        lines[6] = lines[6].replace("00", "0g", 1)
        for ending in "\n", "\r\n", "\r":
            self.assertIn("input:7: the line is garbled", self.refused(ending.join(lines)))

    def test_a_digit_that_disagrees_with_the_text_column(self):
        self.assertIn("input:7: the line is garbled",
                      self.refused(self.forms()["xxd"].replace("60: 0000", "60: 4100")))

    def test_lost_lines_that_leave_a_whole_number_of_arcs(self):
        lines = self.forms()["###"].splitlines(keepends=True)
        log = "".join(lines[:3] + lines[6:])
        self.assertIn("48 bytes short", self.refused(log))
        self.assertEqual(self.salvaged(log)["emit"], (0, 70000))
        lines = forms.plain_hex(b"".join(self.profile.bsd43()), 24).splitlines(keepends=True)
        self.assertIn("runs into the arcs", self.refused("".join(lines[:2] + lines[3:])))

    def test_a_burst_that_splices_two_lines_and_leaves_the_records_in_step(self):
        for layout, arc_bytes in ("bsd43", 12), ("tagged", 13):
            digits = b"".join(getattr(self.profile, layout)()).hex()
            for at in range(2 * 48, len(digits) - 2 * 48, 2):
                with self.subTest(layout=layout, byte=at // 2):
                    lines = [digits[start:start + 32] for start in range(0, len(digits), 32)]
                    row, column = divmod(at, 32)
                    joined = lines[row] + lines[row + 1]
                    lines[row:row + 2] = [joined[:column] + joined[column + 2 * arc_bytes:]]
                    end = 16 * (row + 2) - arc_bytes
                    if end % 64 and end != len(digits) // 2 - arc_bytes * len(reading.CALLS):
                        self.assertRegex(self.refused("\n".join(lines)), r"input:\d+: ")
                        self.salvaged("\n".join(lines))

    def test_salvage_distrusts_the_line_before_a_gap_without_a_text_column(self):
        lines = self.listing("od -v -tx2", b"".join(self.profile.bsd43())).splitlines(keepends=True)
        for index in range(2, len(lines) - 4):
            self.salvaged("".join([*lines[:index], lines[index][:12], lines[index + 1][12:],
                                   *lines[index + 2:]]))

    def test_offsets_let_salvage_keep_everything_but_the_lost_line(self):
        lines = self.forms()["xxd"].splitlines(keepends=True)
        counts = self.salvaged("".join(lines[:8] + lines[9:]))
        self.assertEqual((counts["parse"], counts["emit"]), ((0, 5), (256, 70000)))

    def test_a_reset_in_mid_dump(self):
        for form in "###", "### tagged", "xxd", "Nuclei", "ESP-IDF":
            with self.subTest(form=form):
                text = self.forms()[form]
                log = text[:text.index("\n", len(text) // 3)] + "\nboot\n" + text
                self.assertRegex(self.refused(log), r"input:\d+: ")
                self.assert_right(log, "--run=2")

    def test_a_capture_that_started_late(self):
        for form in "###", "Nuclei", "ESP-IDF":
            with self.subTest(form=form):
                text = self.forms()[form]
                log = text[text.index("\n", len(text) // 3):] + text
                self.assertRegex(self.refused(log), r"input:\d+: ")
                self.assert_right(log, "--run=2")

    def test_a_listing_cut_between_two_arcs(self):
        self.profile.bins += [0] * 2
        self.profile.high += 8
        lines = self.listing("hexdump -C", b"".join(self.profile.bsd43())).splitlines(True)
        self.assertTrue(lines[-4].startswith("000000f0"))  # and 256 is 208 and four arcs
        self.assertIn("without the offset that ends it", self.refused("".join(lines[:-3])))

    def test_a_star_after_a_line_that_is_not_empty(self):
        self.profile.bins[18:42] = [0, 1, 0, 0, 0, 0, 0, 0] * 3
        log = self.put(self.listing("hexdump -C", b"".join(self.profile.bsd43())))
        run = self.run_program("-b", "-p", "--rate=100", "a.out", log)
        self.assertEqual(self.counts(run.stdout)["parse"][0], 1)
        self.assertIn("repeats a line that is not empty", run.stderr)

    def test_od_without_offsets_must_not_elide_lines(self):
        self.assertIn("-v", self.refused(self.listing("od -An -tx1",
                                                      b"".join(self.profile.tagged()))))


class Captures(harness.TestCase):
    """testdata/logs holds captures of one dump, and each name says what must come of it."""
    image, logs = harness.TESTDATA / "zoo/nios32-synthetic/program", harness.TESTDATA / "logs"

    def test_same(self):
        clean = self.run_program(self.image, self.logs / "same-clean.log").stdout
        self.assertIn("Each sample counts as 0.0001 seconds", clean)
        logs = sorted(self.logs.glob("same-*"))
        self.assertGreater(len(logs), 10)
        for log in logs:
            run = self.run_program(self.image, log)
            self.assertEqual(run.stdout, clean, log.name)
            self.assertEqual("lower bounds" in run.stderr, "overflow" in log.name, log.name)

    def test_twice(self):
        once = self.arcs(self.image, self.logs / "same-clean.log")
        self.assertEqual(sum(once.values()), 818359)
        self.assertEqual(self.arcs(self.image, self.logs / "twice-two-runs.log"),
                         {pair: 2 * count for pair, count in once.items()})

    def test_refuse(self):
        for name, cause in (("cut-in-histogram", ":60: the dump stops here"),
                            ("garbled-digit", ":31: the line is garbled"),
                            ("lost-line", "16 bytes short; a line was probably lost"),
                            ("no-dump", "no profile dump: the runtime had no space")):
            self.assertIn(cause, self.refusal(self.image, self.logs / f"refuse-{name}.log"))

    def test_salvage_after_a_lost_line_has_the_calls_alone(self):
        lost = self.logs / "refuse-lost-line.log"
        self.assertEqual(self.arcs("--salvage", self.image, lost),
                         self.arcs(self.image, self.logs / "same-clean.log"))
        rows = self.flat("--salvage", self.image, lost)
        self.assertEqual({row.self for row in rows.values()}, {0})


if __name__ == "__main__":
    harness.main()
