"""SWO captures. The expected counts are those of the packets that each test puts in."""
import collections
import gzip
import json
import random

import harness
from swo_packets import (ASLEEP, OTHER_PACKETS, OVERFLOW, SYNC, SYSTICK, UART_IRQ, exception,
                         firmware, framed, sample)


class Swo(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.elf = firmware()
        self.write("firmware.elf", self.elf)

    def samples(self, name, count=1):
        return sample(self.elf[name] + 4) * count

    def read(self, capture, *options):
        run = self.run_program("--export=folded", *options, "firmware.elf", "-", input=capture)
        return {line.rpartition(" ")[0]: int(line.split()[-1])
                for line in run.stdout.splitlines()}, run.stderr

    def mixture(self, rng, count):
        names = rng.choices(["hot", "cool", None], [3, 1, 2], k=count)
        packets = [sample(self.elf[name] + 2 * rng.randrange(32)) if name
                   else rng.choice(OTHER_PACKETS) for name in names]
        return packets, dict(collections.Counter(filter(None, names)))

    def test_bare_packets_with_and_without_synchronisation(self):
        capture = self.samples("hot", 75) + self.samples("cool", 25)
        for form in (capture, SYNC + capture, gzip.compress(capture)):
            self.assertEqual(self.read(form)[0], {"hot": 75, "cool": 25})

    def test_other_packets_and_streams_are_passed_over(self):
        for seed in range(12):
            rng = random.Random(seed)
            packets, counts = self.mixture(rng, 400)
            stream = rng.choice([1, 1, 9])
            frames = framed([piece for packet in packets for piece in
                             [(stream, packet), (2, rng.randbytes(rng.choice([0, 0, 3, 20])))]])
            for form in (b"".join(packets), frames, bytes(seed + 1) + frames):
                with self.subTest(seed=seed, form=form[:20]):
                    self.assertEqual(self.read(form)[0], counts)

    def test_filler_between_and_within_frames(self):
        frames = framed([(1, self.samples("hot", 90))])
        filled = b"".join(b"\xff\xff\xff\x7f" + frames[at:at + 6] + b"\xff\x7f"
                          + frames[at + 6:at + 16] for at in range(0, len(frames), 16))
        self.assertEqual(self.read(filled)[0], {"hot": 90})

    def test_a_capture_may_begin_within_a_packet(self):
        # Each of these samples has a second byte that looks like a header.
        for cut in range(1, 5):
            self.assertEqual(self.read(self.samples("hot", 100)[cut:])[0], {"hot": 99})

    def test_a_lost_byte_costs_only_the_samples_near_it(self):
        bare = self.samples("hot", 1000) + self.samples("cool", 1000)
        for capture in (bare, framed([(1, bare)])):
            for lost in (1, 2, 3, 7):
                counts, _ = self.read(capture[:2003] + capture[2003 + lost:])
                self.assertEqual(counts["cool"], 1000)
                self.assertGreater(counts["hot"], 900)
                self.assertLess(counts.get("<unknown>", 0), 3)

    def test_exceptions_are_contexts_named_from_the_vector_table(self):
        capture = b"".join([
            self.samples("hot", 20), exception("enter", SYSTICK), self.samples("helper", 7),
            exception("enter", UART_IRQ), self.samples("helper", 3), exception("exit", UART_IRQ),
            exception("resume", SYSTICK), self.samples("SysTick_Handler", 2),
            exception("resume", 0), self.samples("helper", 11)])
        self.assertEqual(self.read(capture)[0], {
            "[main];hot": 20, "[main];helper": 11, "[interrupt SysTick_Handler];helper": 7,
            "[interrupt SysTick_Handler];SysTick_Handler": 2, "[interrupt UART_Handler];helper": 3})

    def test_an_overflow_is_stated_and_ends_what_was_known_of_the_context(self):
        counts, notices = self.read(exception("enter", SYSTICK) + OVERFLOW + self.samples("hot", 40)
                                    + OVERFLOW + self.samples("UART_Handler", 2))
        self.assertEqual(counts, {"[main];hot": 40, "[interrupt UART_Handler];UART_Handler": 2})
        self.assertIn("2 overflows", notices)

    def test_sleep_is_idle_and_the_rate_is_the_users(self):
        self.write("swo.bin", (self.samples("hot") + 3 * ASLEEP) * 25)
        report = json.loads(self.run_program("--export=json", "firmware.elf", "swo.bin").stdout)
        self.assertEqual(report["unit"], "samples")
        self.assertEqual(sum(context["samples"] for context in report["contexts"]), 100)
        row = self.flat("--rate=50", "firmware.elf", "swo.bin")["hot"]
        self.assertEqual((row.percent, row.self), (25, 0.5))

    def test_sleep_counts_against_damage_as_any_sample_does(self):
        counts, _ = self.read(self.samples("hot", 50) + ASLEEP * 50 + b"\x04" * 40, "--input=swo")
        self.assertEqual(counts, {"hot": 50, "<sleep>": 50})

    def test_what_is_refused(self):
        for capture, options, cause in [
                (sample(0x10000) * 100, [], "only 0 of 100 PC samples"),
                (b"\x01A" * 100, ["--input=swo"], "no PC samples"),
                (random.Random(1).randbytes(5000), ["--input=swo"], "baud rate")]:
            self.write("swo.bin", capture)
            self.assertIn(cause, self.refusal(*options, "firmware.elf", "swo.bin"))


if __name__ == "__main__":
    harness.main()
