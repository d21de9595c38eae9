"""Frames, vectors and listings of Xtensa, MicroBlaze, AVR and MSP430, on assembled fixtures whose
sources state the answers."""
import json
import re

import harness

FIXTURES = harness.TESTDATA / "isa"


class SmallCores(harness.TestCase):
    def stack_bytes(self, name):
        """None stands for no bound."""
        export = self.run_program("--stack-usage", "--export=json", FIXTURES / name).stdout
        return {function["name"]: function["stack_bytes"] if function["stack_bounded"] else None
                for function in json.loads(export)["functions"] if "stack_bytes" in function}

    def test_frames(self):
        for name, source, column in [
                ("avr-frames", "avr-frames", 0), ("avr6-frames", "avr-frames", -1),
                ("msp430", "msp430", 0), ("msp430-large", "msp430", -1),
                ("microblaze", "microblaze", 0), ("xtensa", "xtensa", 0)]:
            with self.subTest(name):
                stated = re.findall(r"function (\w+) /\* stack: (.*) \*/",
                                    (FIXTURES / f"{source}.s").read_text())
                expected = {function: json.loads(figures.split()[column])
                            for function, figures in stated}
                found = self.stack_bytes(f"{name}.elf")
                self.assertGreater(len(expected), 2)
                self.assertEqual({function: found[function] for function in expected}, expected)

    def test_avr_vectors_are_jumps_and_stubs_are_none(self):
        report = self.run_program("-b", "--stack-usage", FIXTURES / "avr-frames.elf").stdout
        self.assertEqual(set(re.findall(r"(entry|handler|callback) +(\w+)\n", report)),
                         {("entry", "reset"), ("handler", "tick"), ("handler", "restart"),
                          ("callback", "behind_stub")})

    def test_avr_code_outside_symbols_goes_to_its_routine(self):
        arcs = self.arcs("--no-profile", FIXTURES / "avr-frames.elf")
        self.assertLessEqual({("reset", "small"), ("begins_late", "small"),
                              ("begins_late", "large")}, set(arcs))
        self.assertNotIn("<unknown>", {callee for _, callee in arcs})
        self.assertNotIn(("small", "__vectors"), arcs)

    def test_a_listing_has_whole_instructions_with_any_libopcodes(self):
        for name, function, sizes in [("avr", "not_calls", [4, 4, 2, 2]),
                                      ("msp430", "not_calls", [6, 6, 4, 4, 2, 4, 4]),
                                      ("xtensa", "padded", [2, 2, 2, 1, 1, 3, 2, 3, 3])]:
            with self.subTest(name):
                listing = self.run_program("-b", "--no-profile", f"--disassemble={function}",
                                           FIXTURES / f"{name}.elf").stdout
                starts = [int(start, 16) for start in re.findall(r"(?m)^ +([0-9a-f]+)  ", listing)]
                self.assertEqual([end - start for start, end in zip(starts, starts[1:])], sizes)
                self.assertRegex(listing, r"call.*(first|second|through_registers)")


if __name__ == "__main__":
    harness.main()
