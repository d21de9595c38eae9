"""The stack sampler's lines: a log kept from version 1, and lines written here from the manual."""
import json
import random
import re
import subprocess

import harness
import paths_program
from runtime_dump_test import dump

SAMPLE = harness.TESTDATA / "runtime" / "stacks-1"
IMAGE = SAMPLE / "program"
BANNER, *LOG = (SAMPLE / "console.log").read_bytes().decode().splitlines(keepends=True)
IDENTITY = LOG[0]
SAMPLES = [line for line in LOG if line != IDENTITY]
DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_"


def spell(number):
    return DIGITS[number & 31] + spell(number >> 5) if number > 31 else DIGITS[32 + number]


def sum_of(numbers):
    total = 0
    for number in numbers:
        total = ((total << 7 | total >> 25) + number) % 2**32
    return total


def line_of(numbers, number=0, weight=0):
    count = weight << 6 | number
    mixed = (sum_of(numbers) + count) % 2**32
    mixed ^= mixed << 13 & 0xffffffff
    mixed ^= mixed >> 17
    mixed = ((mixed ^ mixed << 5) + 1) % 2**32
    ending = count | mixed >> 8 << 24
    return ("@stk " + "".join(map(spell, numbers))
            + "".join(DIGITS[ending >> shift & 63] for shift in range(0, 48, 6)) + "\r\n")


def numbers_of(line):
    return [sum((DIGITS.index(digit) & 31) << 5 * place for place, digit in enumerate(number))
            for number in re.findall(f"[{DIGITS[:32]}]*[^{DIGITS[:32]}]", line.split()[1][:-8])]


def other_build(count):
    """A boot of firmware whose code has another hash."""
    identity = numbers_of(IDENTITY)
    identity[-1] += 1
    return [line_of(identity)] + [line_of([sum_of(identity) % 32, *numbers_of(line)[1:]], i, 1)
                                  for i, line in enumerate(SAMPLES[:count])]


class StackLog(harness.TestCase):
    def run_on(self, lines, *options, **others):
        text = lines if isinstance(lines, bytes) else "".join(lines)
        return self.run_program("--export=folded", *options, IMAGE, self.write("uart.log", text),
                                **others)

    def stacks(self, lines, *options):
        return paths_program.parse_folded(self.run_on(lines, *options).stdout)

    def refuse(self, lines, *options):
        return self.run_on(lines, *options, status=1).stderr


class KeptLog(StackLog):
    def test_it_has_the_stacks_of_the_source(self):
        report = json.loads(self.run_program("--export=json", IMAGE, SAMPLE / "console.log").stdout)
        self.assertEqual(report["total_samples"], 12 * 100)
        self.assertEqual({(context["kind"], context["name"]) for context in report["contexts"]},
                         {("task", "sensor"), ("task", "network"), ("task", "logger"),
                          ("task", "IDLE"), ("interrupt", "request_handler")})
        self.assertEqual(self.run_on(LOG).stderr, "")
        self.assertEqual({stack[:-1] for stack in self.stacks(LOG) if stack[-1] == "crc32"}, {
            ("[task network]", "network_task", "send_telemetry", "build_frame"),
            ("[task network]", "network_task", "send_heartbeat", "build_frame"),
            ("[task logger]", "logger_task", "write_flash_page")})
        self.assertIn("12.0 s", self.run_program("--top", IMAGE, SAMPLE / "console.log").stdout)

    def test_as_terminals_save_it(self):
        clean = self.run_on(LOG).stdout
        for name, change in {
            "LF": lambda line: line.replace("\r", ""),
            "no line ends": str.strip,
            "timestamps": lambda line: f"[12:00:01.250] root@bench: {line}",
            "colours": lambda line: f"\x1b[0;32m{line.rstrip()}\x1b[0m \n",
            "noise": lambda line: f"{line[:12]}\0{line[12:]}",
            "JSON": lambda line: json.dumps({"log": line}) + "\n",
            "wrapped": lambda line: "\n".join(re.findall(".{1,20}", line)) + "\n",
            "doubled": lambda line: 2 * line,
            "other output": lambda line: f"{line}adc 1023\nsee @stk above\n",
        }.items():
            with self.subTest(name):
                run = self.run_on(map(change, LOG))
                self.assertEqual((run.stdout, run.stderr), (clean, ""))
        self.assertEqual(self.run_on("".join(LOG).encode("utf-16")).stdout, clean)
        self.assertEqual(self.run_on(["boot message\n" * 200000, *LOG]).stdout, clean)
        self.assertIn("in one letter case", self.refuse(map(str.upper, LOG)))

    def test_a_capture_may_start_and_end_anywhere(self):
        text, generator = "".join(LOG), random.Random(1)
        for _ in range(8):
            start = generator.randrange(len(text) - 5000)
            cut = text[start:start + 5000]
            whole = [line for line in re.findall(r"@stk \S+", cut) if line + "\r\n" in SAMPLES]
            run = self.run_on(cut)
            self.assertEqual(paths_program.parse_folded(run.stdout).total(), len(whole))
            self.assertNotRegex(run.stderr, "lost|proved")

    def test_a_short_capture_lacks_the_identity_and_says_so(self):
        self.assertEqual(self.stacks(SAMPLES[5:25]).total(), 20)
        self.assertIn("could not be proved", self.run_on(SAMPLES[5:25]).stderr)

    def test_lost_and_damaged_lines_are_counted(self):
        lines = LOG[:10] + LOG[13:200] + [LOG[200][:15] + "temperature 21\r\n"] + LOG[201:]
        self.assertEqual(self.stacks(lines).total(), 1196)
        self.assertIn("uart.log:11: from here on, at least 4 of 1200", self.run_on(lines).stderr)

    def test_a_log_that_is_largely_damaged_is_refused(self):
        lines = [line[:9] + line[10:] if i % 3 == 2 else line for i, line in enumerate(LOG)]
        self.assertRegex(self.refuse(lines), "uart.log:3: .*damaged(.|\n)*--salvage")
        self.assertAlmostEqual(self.stacks(lines, "--salvage").total(), 800, delta=10)

    def test_each_boot_is_a_run(self):
        lines = LOG[100:200] + LOG[:31] + LOG[:11]
        self.assertIn("3 runs were summed", self.run_on(lines).stderr)
        self.assertEqual(self.stacks(lines, "--run=1"), self.stacks(LOG[100:200]))
        self.assertEqual(self.stacks(lines, "--run=2"), self.stacks(LOG[:31]))
        self.assertEqual(self.stacks(lines, "--run=last"), self.stacks(LOG[:11]))
        self.assertIn("there is no run 4", self.refuse(lines, "--run=4"))

    def test_another_build_is_refused_or_picked_around(self):
        lines = other_build(20) + LOG[:11]
        self.assertRegex(self.refuse(lines), "uart.log:1: .* does not belong(.|\n)*--run=last")
        self.assertEqual(self.stacks(lines, "--run=last"), self.stacks(LOG[:11]))
        self.assertEqual(self.stacks(lines, "--force").total(), 30)
        self.assertEqual(self.stacks(lines[5:]), self.stacks(LOG[:11]))
        self.assertIn("a build that it does not identify", self.run_on(lines[5:]).stderr)

    def test_a_stripped_image_with_its_code_elsewhere_is_refused(self):
        source = self.write("other.c", "int exported(void) { return 0; }")
        subprocess.run([self.need("gcc"), "-shared", "-s", "-Wl,-Ttext-segment=0x8000000", source],
                       cwd=self.folder, check=True)
        self.assertIn("has no code where the firmware has",
                      self.refusal("a.out", SAMPLE / "console.log"))

    def test_a_pipe_is_refused_as_soon_as_it_shows_another_build(self):
        with subprocess.Popen([harness.PROGRAM, "--top", IMAGE, "-"], stdin=subprocess.PIPE,
                              stderr=subprocess.PIPE) as process:
            process.stdin.write("".join(other_build(3)).encode())
            process.stdin.flush()
            self.assertEqual(process.wait(60), 1)
            self.assertIn(b"does not belong", process.stderr.read())


class Memory(StackLog):
    def ring(self, lines):
        """With an open line, and a UART's copy of some."""
        return (bytes(range(256)) + "".join(line + "\0" for line in lines).encode()
                + LOG[50][:20].encode() + bytes(100) + "".join(LOG[1:4]).encode() + b"\xff" * 99)

    def test_a_ring_that_has_wrapped(self):
        lines = [IDENTITY, *SAMPLES[110:115], SAMPLES[99][9:], *SAMPLES[100:110]]
        self.assertEqual(self.stacks(self.ring(lines)), self.stacks([IDENTITY, *SAMPLES[100:115]]))
        self.assertNotIn("lost", self.run_on(self.ring(lines)).stderr)

    def test_what_an_earlier_run_left_is_passed_over(self):
        self.assertEqual(self.stacks(self.ring(LOG[:6] + LOG[9:30])), self.stacks(LOG[:6]))

    def test_far_into_a_large_dump(self):
        self.assertEqual(self.stacks(bytes(3 << 20) + self.ring(LOG[:20])), self.stacks(LOG[:20]))

    def test_as_hex_records(self):
        objcopy = self.need("objcopy")
        for form in "ihex", "srec":
            ram = self.write("ram", self.ring(LOG[:20]))
            subprocess.run([objcopy, "-Ibinary", "-O", form, ram, self.folder / "hex"], check=True)
            self.assertEqual(self.stacks((self.folder / "hex").read_bytes()), self.stacks(LOG[:20]))


class WrittenLines(StackLog):
    build, pc = numbers_of(SAMPLES[0])[:2]

    def test_dropped_samples_are_weighed_and_counted(self):
        lines = [IDENTITY, line_of(numbers_of(SAMPLES[0]), 0, 30),
                 line_of(numbers_of(SAMPLES[0]), 1, 10)]
        self.assertEqual(self.stacks(lines).total(), 40)
        self.assertRegex(self.run_on(lines).stderr, "dropped 38 of 40 .* as precise as from 2;")

    def test_a_task_s_name_stays_text(self):
        name = [int.from_bytes(part, "big") for part in (b"\x1b[2J", b"\xc3\xa9")]
        stacks = self.stacks([*LOG[:2], line_of([self.build, self.pc, 0, *name, 0], 1, 1)])
        self.assertIn("[task \\x1b[2Jé]", [stack[0] for stack in stacks])

    def test_start_up_code_belongs_to_no_task(self):
        entry = int.from_bytes(IMAGE.read_bytes()[24:28], "little")
        stacks = self.stacks([*LOG[:2], line_of([self.build, entry >> 1, 0, ord("a"), 0], 1, 1)])
        self.assertIn(("[main]", "_start"), stacks)

    def test_dumps_among_the_samples_give_calls_and_no_time(self):
        pc = 2 * self.pc
        calls = dump([0, 2000, 0], [3, 500, 0], [pc, pc, 7], header=(1, 1, 4, 0, 0), unit=b"bytes")
        files = "--force", IMAGE, self.write("both.log", "".join([*LOG[:50], calls, *LOG[50:]]))
        self.assertEqual(self.run_program("--export=folded", *files).stdout,
                         self.run_on(LOG).stdout)
        self.assertIn(7, self.arcs(*files).values())
        self.assertRegex(self.run_on([*LOG[:50], calls[:60]], "--force").stderr,
                         "uart.log:5[23]: .*so no calls are counted")

    def test_mistakes_in_the_firmware_are_named(self):
        self.assertIn("NIOS_GPROF_HANDLER",
                      self.run_on([IDENTITY, line_of([self.build, 0, 0, 0], 0, 1)]).stderr)
        self.assertIn("took no sample", self.refuse([IDENTITY]))

    def test_a_later_version_is_not_guessed_at(self):
        self.assertIn("uart.log:1: the dump is of version 2",
                      self.refuse([line_of([34, *range(30)])]))

    def test_any_numbers_under_good_checksums_give_a_report(self):
        generator = random.Random(1)
        edges = [0, 1, 2, 3, 31, 255, 2**24, 2**31, 2**32 - 2, 2**32 - 1]
        lines = [line_of([self.build] + [generator.choice(edges) if generator.random() < 0.2 else n
                                         for n in numbers_of(line)[1:]], i % 63 + 1, 1)
                 for i, line in enumerate(SAMPLES)]
        self.assertGreater(self.stacks([IDENTITY, *lines], "--salvage").total(), 600)


if __name__ == "__main__":
    harness.main()
