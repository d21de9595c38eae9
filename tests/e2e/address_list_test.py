"""Lists of sampled addresses, as loops and logs produce them."""
import itertools
import os
import random
import signal
import subprocess

import harness


class AddressList(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.elf = harness.Elf(harness.EM_ARM, base=0x8000000)
        hot, cool = self.elf.function("hot"), self.elf.function("cool")
        self.elf.function("never")
        self.write("image", self.elf)
        self.samples = [hot + 2 * (i % 5) for i in range(75)] + [cool + 30] * 25
        random.Random(1).shuffle(self.samples)

    def counts(self, text, *options):
        rows = self.flat(*options, "image", self.write("list", text))
        return {name: row.self for name, row in rows.items()}

    def test_spellings(self):
        for form in ("0x{a:x}\n", "{a:08X}\r\n", "0X{a:016x} \n", "0x{odd:x}\n", "pc=0x{a:x}\n",
                     "[12:00:{i:02}.5] PC: 0x{a:x}\n", "${i} = 0x{a:x} <hot+4>\n", "{i} 0x{a:x}\n",
                     "{i:7} 0x{a:x}\n", "{i},{a:08x}\n", "\033[32m0x{a:x}\033[0m\n\n"):
            text = "".join(form.format(a=a, odd=a | 1, i=i) for i, a in enumerate(self.samples))
            self.assertEqual(self.counts(text), {"hot": 75, "cool": 25}, form)

    def test_counts_of_uniq(self):
        def counted(addresses):
            return [(len(list(run)), address) for address, run in itertools.groupby(addresses)]
        by_address = counted(sorted(self.samples))
        for rows in (counted(self.samples), by_address, sorted(by_address),
                     sorted(by_address, reverse=True)):
            self.assertEqual(self.counts("".join(f"{n:7} 0x{a:x}\n" for n, a in rows)),
                             {"hot": 75, "cool": 25})

    def test_rising_numbers_may_be_either(self):
        self.write("list", "".join(f"{10 * i} 0x{self.elf['hot'] + 2 * i:x}\n" for i in range(9)))
        self.assertIn("counts or times", self.refusal("image", "list"))

    def test_other_addresses_of_a_log_are_no_samples(self):
        lines = [f"entry at 0x{self.elf['never']:x}", "heap 0x20001000"]
        for address in self.samples:
            lines += [f"pc 0x{address:x}", "sensor ready", f"lr 0x{self.elf['never']:x} saved"]
        for above in ("", "booting\n" * 400000):
            self.assertEqual(self.counts(above + "\n".join(lines)), {"hot": 75, "cool": 25})

    def test_lines_that_are_passed_over_are_counted(self):
        for others, words in (1, "1 other line\n"), (2, "2 other lines\n"):
            self.write("list", "ready\n" * others + "".join(f"0x{a:x}\n" for a in self.samples))
            self.assertIn(f"read 100 sampled addresses, and passed over {words}",
                          self.run_program("image", "list").stderr)

    def test_addresses_outside_the_code_count(self):
        text = "".join(f"0x{a:x}\n" for a in self.samples + [0x1fff0000] * 10)
        self.assertEqual(self.counts(text), {"hot": 75, "cool": 25, "<unknown>": 10})

    def test_list_of_another_image(self):
        text = "0x20000400\n" * 20
        self.assertIn("no profile found", self.refusal("image", self.write("list", text)))
        self.assertEqual(self.counts(text, "--input=samples"), {"<unknown>": 20})
        self.assertEqual(self.counts(text, "--load-offset=0x18000400"), {"hot": 20})

    def test_rate_gives_seconds(self):
        self.assertEqual(self.counts("".join(f"0x{a:x}\n" for a in self.samples), "--rate=25"),
                         {"hot": 3, "cool": 1})

    def test_signal_ends_a_live_list_and_keeps_it(self):
        text = "".join(f"0x{a:x}\n" for a in self.samples).encode()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGTSTP):
            with subprocess.Popen([harness.PROGRAM, "-bp", "image", "-"], cwd=self.folder,
                                  stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                  stderr=subprocess.DEVNULL) as run:
                # More than a pipe holds, so the reader has begun by the time that this returns.
                os.write(run.stdin.fileno(), text * 4000)
                run.send_signal(number)
                rows = harness.parse_flat(run.stdout.read().decode())
                self.assertEqual((run.wait(), round(rows["hot"].percent)), (0, 75))

    def test_no_gmon_file_can_hold_them(self):
        self.write("list", f"0x{self.elf['hot']:x}\n")
        self.assertIn("--save", self.refusal("-s", "image", "list"))


if __name__ == "__main__":
    harness.main()
