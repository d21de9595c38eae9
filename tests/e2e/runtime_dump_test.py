"""Dumps of our own runtime: a log kept from version 1, and logs written here from the manual."""
import json
import random
import re
import struct
import subprocess
import zlib

import harness
import profile_forms

SAMPLE = harness.TESTDATA / "runtime" / "version-1"
IMAGE = SAMPLE / "program"
LOG = (SAMPLE / "console.log").read_bytes().decode().splitlines(keepends=True)
DUMP_LINES = [index for index, line in enumerate(LOG) if line.startswith("@gprof ")]
# What the firmware counted for itself.
TOLD = {name: int(value, 16) for name, value in re.findall(r"(\w+)=(\w+)", "".join(LOG))}


def lines_of_dump(number):
    return [index for index in DUMP_LINES if LOG[index].startswith(f"@gprof {number}")]


def spell(number):
    return "ghijklmnopqrstuv"[number & 15] + spell(number >> 4) if number > 15 else f"{number:x}"


def pieces(address, code):
    """The fields that describe a range, for a base address of 0."""
    fields = []
    for start in range(0, len(code), 2048):
        value = 0
        for byte in code[start:start + 2048]:
            value = (value * 129 + byte) % 2**32
        fields += [address + start, len(code) - start, value]
    return fields


def dump(ranges, counters=(), entries=(), number=1, header=(1, 100, 4, 0, 0x1000), unit=b""):
    text, digest = "", 0
    for index, fields in enumerate([[*header, *unit], ranges, counters, entries, None]):
        numbers = [number, index, 10 + index, *([digest] if fields is None else fields)]
        checksum = zlib.crc32(struct.pack(f"<{len(numbers)}I", *numbers)) ^ 0xffffffff
        digest = (digest + checksum) % 2**32
        text += "@gprof " + "".join(map(spell, [*numbers, checksum])) + "\n"
    return text


class KeptLog(harness.TestCase):
    def report(self, lines, *options):
        return self.run_program("-b", *options, IMAGE, "-", input="".join(lines).encode()).stdout

    def refuse(self, lines, *options):
        return self.refusal(*options, IMAGE, self.write("uart.log", "".join(lines)))

    def test_the_dumps_add_up_to_what_the_firmware_did(self):
        arcs = self.arcs(IMAGE, SAMPLE / "console.log")
        self.assertEqual(arcs["divide_time", "six_tenths"], 50)
        self.assertEqual(arcs["on_tick", "burst"], TOLD["ticks"])
        self.assertEqual(arcs["shared", "leaf"], TOLD["ticks"] + 12 * 3000)
        self.assertIn(f"{TOLD['ticks']} samples ({TOLD['ticks'] / 2000:g} seconds)",
                      self.run_program("-i", IMAGE, SAMPLE / "console.log").stdout)

    def test_one_run(self):
        run = self.run_program("-b", "-p", "--run=1", IMAGE, SAMPLE / "console.log")
        rows = harness.parse_flat(run.stdout)
        for name, share in [("tenth", 10), ("three_tenths", 30), ("six_tenths", 60)]:
            self.assertAlmostEqual(rows[name].percent, share, delta=2)
        self.assertNotIn("on_request", rows)
        self.assertEqual(run.stderr, "")
        self.assertIn("holds 4 dumps", self.refuse(LOG, "--run=5"))

    def test_as_terminals_save_it(self):
        clean = self.report(LOG)
        for name, change in {
            "LF": lambda line: line.replace("\r", ""),
            "CR": lambda line: line.replace("\n", ""),
            "no line ends": str.strip,
            "capitals": str.upper,
            "timestamps": lambda line: f"[12:00:01.250] root@bench: {line}",
            "colours": lambda line: f"\x1b[0;32m{line.rstrip()}\x1b[0m \n",
            "noise": lambda line: f"{line[:12]}\0{line[12:]}",
            "JSON": lambda line: json.dumps({"log": line, "stream": "stdout"}) + "\n",
            "quotes": lambda line: f'"{line.strip()}"\n',
            "cat -v": lambda line: line.replace("\r", "^M"),
            "wrapped": lambda line: "\n".join(re.findall(".{1,25}", line)) + "\n",
            "wrapped at spaces": lambda line: line.replace(" ", "\n"),
            "other output": lambda line: f"{line}adc 1023\nask @gprof maintainers\n",
        }.items():
            with self.subTest(name):
                lines = LOG if name != "no line ends" else [LOG[i] for i in DUMP_LINES]
                self.assertEqual(self.report(map(change, lines)), clean)

    def test_a_reboot_starts_again(self):
        self.assertEqual(self.arcs(IMAGE, self.write("uart.log", "".join(LOG + LOG))),
                         {arc: 2 * count
                          for arc, count in self.arcs(IMAGE, SAMPLE / "console.log").items()})

    def test_a_capture_may_start_and_end_in_mid_dump(self):
        def text_of(*numbers):
            return "".join(LOG[index] for number in numbers for index in lines_of_dump(number))

        whole = self.report(text_of(2, 3))
        first, last = text_of(1), text_of(4)
        for cut in range(20, min(len(first), len(last)) - 30, 23):
            log = first[cut:] + text_of(2, 3) + last[:cut]
            run = self.run_program("-b", IMAGE, "-", input=log.encode())
            self.assertEqual(run.stdout, whole)
            self.assertIn("only the whole dumps were used; passed over 2", run.stderr)
            self.assertEqual(self.report(log, "--run=last"), self.report(LOG, "--run=3"))
        self.assertEqual(self.report(last[:100] + "\n" + text_of(1)), self.report(text_of(1)))
        self.assertRegex(self.refuse(first[100:] + last[:100]), "uart.log:2: .*lost before")
        lacking = lines_of_dump(4)[1]
        self.assertIn("lost before", self.refuse(LOG[:lacking] + LOG[lacking + 1:DUMP_LINES[-1]]))
        self.assertIn("breaks off", self.refuse(LOG[:DUMP_LINES[-1]], "--run=4"))

    def test_any_lost_line_is_named(self):
        for index in DUMP_LINES[1:-1]:
            message = self.refuse(LOG[:index] + LOG[index + 1:])
            last = index + 1 not in DUMP_LINES
            self.assertRegex(message, f"uart.log:{index}: .*its end was lost" if last
                             else f"uart.log:{index + 1}: .*line of the dump was lost before")

    def test_any_doubled_line_is_named_and_can_be_salvaged(self):
        clean = self.report(LOG)
        for index in DUMP_LINES:
            lines = LOG[:index + 1] + LOG[index:]
            self.assertRegex(self.refuse(lines), f"uart.log:{index + 2}: .*doubled.* {index + 1}\n")
            self.assertEqual(self.report(lines, "--salvage"), clean)

    def test_any_swapped_lines_are_named_and_can_be_salvaged(self):
        clean = self.report(LOG)
        for first, second in zip(DUMP_LINES, DUMP_LINES[1:]):
            lines = list(LOG)
            lines[first], lines[second] = lines[second], lines[first]
            message = self.refuse(lines)
            if second == first + 1:
                self.assertRegex(message, f"uart.log:{second + 1}: .*out of order")
                self.assertEqual(self.report(lines, "--salvage"), clean)

    def test_any_damaged_line_is_named(self):
        for index in DUMP_LINES[:-1]:
            line = LOG[index]
            at = 7 + index * 5 % (len(line) - 9)
            for damaged in [line[:at] + ("5" if line[at] == "4" else "4") + line[at + 1:],
                            line[:at] + line[at + 1:], line[:-5] + "\n"]:
                self.assertRegex(self.refuse(LOG[:index] + [damaged] + LOG[index + 1:]),
                                 f"uart.log:{index + 1}: .*is damaged")

    def test_a_lost_or_doubled_dump_is_named(self):
        second = lines_of_dump(2)
        start, end = second[0], second[-1] + 1
        self.assertRegex(self.refuse(LOG[:start] + LOG[end:]), "dump 3 follows its dump 1")
        doubled = LOG[:end] + LOG[start:]
        self.assertRegex(self.refuse(doubled), f"uart.log:{end + 1}: the dump .* is doubled")
        self.assertEqual(self.report(doubled, "--salvage"), self.report(LOG))
        late = self.run_program(IMAGE, self.write("late.log", "".join(LOG[start:])))
        self.assertIn("starts at the firmware's dump 2", late.stderr)

    def test_damage_elsewhere_does_not_spoil_a_run(self):
        for index in lines_of_dump(1) + lines_of_dump(3):
            self.assertEqual(self.report(LOG[:index] + LOG[index + 1:], "--run=2"),
                             self.report(LOG, "--run=2"))

    def test_salvage_keeps_what_is_intact_and_invents_nothing(self):
        whole = self.arcs("--as-recorded", IMAGE, SAMPLE / "console.log")
        for index in lines_of_dump(2):
            log = self.write("uart.log", "".join(LOG[:index] + LOG[index + 1:]))
            arcs = self.arcs("--as-recorded", "--salvage", IMAGE, log)
            self.assertEqual(arcs["divide_time", "tenth"], 50)
            self.assertTrue(all(count <= whole[arc] for arc, count in arcs.items()))
            self.assertIn("lower bounds", self.run_program("--salvage", IMAGE, log).stderr)

    def test_one_changed_byte_makes_it_another_build(self):
        image = bytearray(IMAGE.read_bytes())
        image[image.index(b"\x00\xbf\x00\xbf") + 1] = 0x46  # a nop of a spinner
        other = self.write("other.elf", image)
        self.assertRegex(self.refusal(other, SAMPLE / "console.log"),
                         r"does not belong to .*other.elf: .*code differs(.|\n)*--force")
        self.assertIn("does not belong",
                      self.run_program("--force", other, SAMPLE / "console.log").stderr)

    def test_gnu_gprof_reads_the_sum(self):
        gprof = self.need("gprof")
        self.run_program("-s", "--run=1", IMAGE, SAMPLE / "console.log")
        run = subprocess.run([gprof, "-b", "-p", IMAGE, self.folder / "gmon.sum"],
                             capture_output=True, text=True)
        if "not in executable format" in run.stderr:
            self.skipTest("this gprof does not read ARM images")
        rows = harness.parse_flat(run.stdout)
        self.assertEqual(rows["six_tenths"].calls, 50)
        self.assertAlmostEqual(rows["six_tenths"].percent, 60, delta=2)


class WrittenLogs(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.elf = harness.Elf()
        self.code = bytes(range(32)) + bytes(range(256)) * 10
        self.elf.function("nios_gprof_mask", self.code[:32])
        self.elf.function("work", self.code[32:])
        self.ranges = pieces(0x1000, self.code)

    def files(self, log):
        return self.write("image", self.elf), self.write("uart.log", log)

    def test_counters_carries_and_the_unit(self):
        # Bin 4 is the first, so word 3 holds the two at 0x1020. The range has 163 bins.
        files = self.files(dump(self.ranges, [3, 7, 5, 83, 0, 88], [6 * 16, 2, 3], unit=b"cycles",
                                header=(1, 1, 4, 0, 0x1000)))
        report = self.run_program("-b", "-p", *files).stdout
        rows = harness.parse_flat(report)
        self.assertEqual((rows["work"].self, rows["<unknown>"].self), (12 + 3 * 65536, 88))
        self.assertIn("cycles", report)
        self.run_program("-s", *files)
        self.assertEqual(self.run_program("-b", "-p", files[0], "gmon.sum").stdout, report)

    def test_the_bins_of_a_second_range_follow_those_of_the_first(self):
        self.elf.section(".ramfunc", 0x4000)
        for name in "first", "second":
            self.elf.function(name, 16)
        # The first range ends with bin 166, in word 83.
        log = dump(self.ranges + pieces(0x4000, bytes(32)), [3, 7, 0, 83, 0, 20, 84, 30, 0])
        self.assertEqual({name: row.self for name, row in self.flat(*self.files(log)).items()},
                         {"work": 0.07, "first": 0.2, "second": 0.3})

    def test_beside_a_classic_dump(self):
        ours = dump(self.ranges, [3, 7, 5])
        classic = profile_forms.nios_console([harness.gmon(
            [harness.histogram(0x1000, 0x1100, {0x1040: 30}, width=16)])])
        for log, samples in (ours + classic + ours, 54), (classic + ours + classic, 72):
            self.assertEqual(self.flat(*self.files(log))["work"].self, samples / 100)

    def test_losses_are_told(self):
        log = dump(self.ranges, [0, 1, 1, 1, 9, 0, 3, 50, 0], [0x1100, 0x1020, 2**32 - 1])
        notices = self.run_program(*self.files(log)).stderr
        for words in ["65537 calls along new arcs were lost", "9 samples fell in saturated bins",
                      "counter saturated"]:
            self.assertIn(words, notices)

    def test_bins_that_functions_share_are_told(self):
        self.elf.function("short", 8)
        self.elf.function("neighbour", 8)
        ranges = pieces(0x1000, self.code + bytes(16))
        self.assertIn("25% of the samples fell in bins that functions share",
                      self.run_program(*self.files(dump(ranges, [3, 75, 0, 83, 25, 0]))).stderr)

    def test_lines_of_two_boots_do_not_make_a_dump(self):
        first, second = (dump(self.ranges, [3, count, 0]).splitlines(True) for count in (50, 60))
        self.assertIn("uart.log:5: the dump that ends here is a mixture",
                      self.refusal(*self.files("".join(first[:3] + second[3:]))))

    def test_a_later_version_is_not_guessed_at(self):
        log = dump(self.ranges, header=(2, 100, 4, 0, 0x1000))
        self.assertIn("uart.log:1: the dump is of version 2",
                      self.refusal("--salvage", *self.files(log)))

    def test_impossible_content(self):
        for words, log in {
            "impossible header": dump(self.ranges, header=(1, 100, 40, 0, 0)),
            "not printable": dump(self.ranges, unit=b"\x1b[2J"),
            "does not exist": dump(self.ranges, [84, 1, 0]),
            "no known form": dump(self.ranges, [3, 1]),
            "than the limit": dump([0, 2**32 - 1, 0], header=(1, 100, 1, 0, 0)),
        }.items():
            self.assertIn(words, self.refusal(*self.files(log)))

    def test_any_numbers_under_good_checksums_give_a_report_or_an_error(self):
        generator = random.Random(1)
        edges = [0, 1, 2, 4, 16, 83, 2048, 2049, 0x1000, 0xffff, 0x10000, 2**31, 2**32 - 1]

        def vary(fields):
            return [generator.choice(edges) if generator.random() < 0.1 else field
                    for field in fields]

        for _ in range(100):
            lines = "".join(
                dump(vary(self.ranges * 2), vary([3, 7, 5, 0, 1, 0, 165, 1, 0]),
                     vary([96, 2, 3, 0x1100, 0x1020, 1]), number, [1, *vary([100, 4, 0, 0x1000])])
                for number in (1, 2)).splitlines(True)
            log = "".join(line for line in lines if generator.random() > 0.05)
            run = self.run_program("--force", "--salvage", *self.files(log), status=None)
            self.assertIn((run.returncode, bool(run.stdout)), [(0, True), (1, False)], log)

    def test_a_range_may_run_on_into_erased_flash(self):
        log = dump(pieces(0x1000, self.code + b"\xff" * 5000), [3, 50, 0], [0x1100, 0x1020, 1])
        self.assertEqual(self.run_program(*self.files(log)).stderr, "")

    def test_execute_only_code_is_known_by_the_runtime_s_address(self):
        ranges = [0 if index % 3 == 2 else field for index, field in enumerate(self.ranges)]
        self.assertIn("did not read its code",
                      self.run_program(*self.files(dump(ranges, [3, 50, 0]))).stderr)
        self.assertIn("has nios_gprof_mask at 0x1004",
                      self.refusal(*self.files(dump(ranges, header=(1, 100, 4, 0, 0x1004)))))

    def test_unknown_memory_is_no_evidence(self):
        ranges = pieces(0x1000, self.code + b"left over")
        self.assertIn("could not be proved",
                      self.run_program(*self.files(dump(ranges, [3, 50, 0]))).stderr)
        self.assertIn("has nios_gprof_mask at 0x1004",
                      self.refusal(*self.files(dump(ranges, header=(1, 100, 4, 0, 0x1004)))))

    def test_each_dump_must_be_of_this_build(self):
        files = self.files(dump(pieces(0x1000, self.code[::-1])) + dump(self.ranges, [3, 50, 0]))
        self.assertIn("uart.log:1: the dump does not belong", self.refusal(*files))
        self.assertEqual(self.flat("--run=2", *files)["work"].self, 0.5)


if __name__ == "__main__":
    harness.main()
