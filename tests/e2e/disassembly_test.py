"""--disassemble: which functions it lists, and what stands beside each instruction."""
import os
import pty
import re
import subprocess

import harness
from harness import Elf, gmon, histogram, words

NOP, RET, CALLR_R2 = 0x0001883A, 0xF800283A, 0x103EE83A
ROW = re.compile(r"^(.{21}) *([0-9a-f]+)  (\S.*)$", re.MULTILINE)
HEADING = re.compile(r"^(\S.*): [\d.]+ samples?\b", re.MULTILINE)


def call(address):
    return address << 4


def rows(listing):
    """(margin, text) by address, with single spaces."""
    return {int(address, 16): (" ".join(margin.split()), " ".join(text.split()))
            for margin, address, text in ROW.findall(listing)}


class DisassemblyTest(harness.TestCase):
    def setUp(self):
        super().setUp()
        elf = self.elf = Elf(harness.EM_NIOS2)
        elf.function("leaf", words(NOP, NOP, NOP, RET))
        elf.function("other", words(NOP, RET))
        elf.function("wrapper", words(NOP, call(elf["leaf"]) | 1))
        elf.function("main", words(call(elf["leaf"]), CALLR_R2, call(elf["wrapper"]), RET))

    def inputs(self, samples, width=4, arcs=()):
        profile = gmon([histogram(0x1000, self.elf.here, samples, width)], arcs)
        return self.write("program", self.elf), self.write("gmon.out", profile)

    def listing(self, *arguments):
        return self.run_program("-b", *arguments).stdout

    def test_samples_and_shares_stand_at_their_instructions(self):
        listing = self.listing("--disassemble", *self.inputs({0x1000: 30, 0x100C: 10, 0x1010: 60}))
        self.assertIn("leaf: 40 samples (40.00% of all)", listing)
        self.assertEqual(rows(listing), {
            0x1000: ("30 75.00%", "nop"), 0x1004: ("", "nop"), 0x1008: ("", "nop"),
            0x100C: ("10 25.00%", "ret"), 0x1010: ("60 100.00%", "nop"), 0x1014: ("", "ret")})

    def test_a_bin_of_several_instructions_is_bracketed(self):
        listing = self.listing("--disassemble", *self.inputs({0x1000: 7}, width=16))
        self.assertEqual([margin for margin, _ in rows(listing).values()],
                         ["7 100.00% /", "|", "|", "\\"])

    def test_a_bin_that_two_functions_share_is_marked(self):
        found = rows(self.listing("--disassemble", *self.inputs({0x1010: 5}, width=16)))
        self.assertEqual((found[0x1010][0], found[0x1018][0]), ("2.5~ 100.00% /",) * 2)

    def test_calls_have_their_callees_and_counts(self):
        main, leaf, other = (self.elf[name] for name in ("main", "leaf", "other"))
        arcs = [(main + 4, leaf, 1), (main + 8, leaf, 2), (main + 8, other, 3),
                (main + 12, leaf, 4)]
        found = rows(self.listing("--disassemble", "-z", *self.inputs({}, arcs=arcs)))
        self.assertEqual(found[main][1], "call 1000 <leaf> ; 1 call")
        self.assertEqual(found[main + 4][1], "callr r2 ; 2 calls to leaf, 3 calls to other")
        self.assertEqual(found[0x101C][1], "jmpi 1000 <leaf> ; 4 calls (inferred)")

    def test_the_hot_functions_come_hottest_first(self):
        names = [f"f{i}" for i in range(8)]
        counts = [900, 50, 20, 11, 10, 1, 8, 0]
        inputs = self.inputs({self.elf.function(name, words(RET)): count
                              for name, count in zip(names, counts)})

        def listed(*options):
            return HEADING.findall(self.listing(*options, *inputs))
        self.assertEqual(listed("--disassemble"), names[:5])
        self.assertEqual(listed("--disassemble", "--threshold=5"), names[:2])
        self.assertEqual(listed("--disassemble", "--threshold=0"), names[:5] + ["f6", "f5"])
        self.assertEqual(listed("--disassemble=f7", "--disassemble=f6"), ["f6", "f7"])
        self.assertEqual(len(listed("--disassemble", "-z")), 12)

    def test_without_samples_the_functions_that_ran_are_listed(self):
        inputs = self.inputs({}, arcs=[(self.elf["main"] + 4, self.elf["leaf"], 1)])
        self.assertEqual(HEADING.findall(self.listing("--disassemble", *inputs)), ["leaf", "main"])

    def test_without_a_profile_every_function_is_listed(self):
        listing = self.listing("--disassemble", "--no-profile", self.write("program", self.elf))
        self.assertEqual(HEADING.findall(listing), ["leaf", "other", "wrapper", "main"])

    def test_names_cannot_reach_the_terminal(self):
        address = self.elf.function("evil\x1b[2J", words(call(self.elf.here), RET))
        listing = self.listing("--disassemble", *self.inputs({address: 1}))
        self.assertEqual(listing.count("evil\\x1b[2J"), 2)
        self.assertNotIn("\x1b", listing)

    def on_terminal(self, **variables):
        reader, writer = pty.openpty()
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, writer)
        environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
        self.run_program("-b", "--disassemble", *self.inputs({0x1010: 1}), stdout=writer,
                         env={**environment, "TERM": "xterm", **variables})
        text = b""
        while b"ret" not in text:
            text += os.read(reader, 4096)
        return text

    def test_colour_is_for_terminals_that_want_it(self):
        self.assertIn(b"\x1b[31m", self.on_terminal())
        self.assertNotIn(b"\x1b", self.on_terminal(NO_COLOR="1"))

    def test_source_lines_precede_their_code(self):
        case = harness.TESTDATA / "zoo" / "nios2-O0"
        arguments = "--disassemble=leaf_a", case / "program", case / "console.log"
        self.assertIn("zoo.c:6  KEEP unsigned leaf_a(unsigned n)",
                      self.listing("-I", case.parent, *arguments))
        run = self.run_program(*arguments)
        self.assertIn("zoo.c:6\n", run.stdout)
        self.assertIn("zoo.c: cannot find this source file", run.stderr)

    def test_an_unknown_instruction_set_is_shown_as_bytes(self):
        self.elf.machine = 141
        run = self.run_program("-b", "--disassemble", *self.inputs({0x1000: 1}))
        self.assertIn("does not know C2000", run.stderr)
        self.assertEqual(rows(run.stdout)[0x1000][1], ".byte 0x3a")

    def assert_like_objdump(self, image, theirs):
        """Compares the instructions, but not the names and comments after them."""
        def bare(text):
            return "".join(re.split(r" <| ; |[@#!] |//", " ".join(text.split()) + " ")[0].split())
        run = self.run_program("-b", "--disassemble", "--no-profile", image)
        ours = {address: bare(text) for address, (_, text) in rows(run.stdout).items()
                if "bytes of data" not in text}
        expected = {int(address, 16): bare(text)
                    for address, text in re.findall(r"(?m)^ *([0-9a-f]+):\t(.*)$", theirs)}
        self.assertGreater(len(ours), 10)
        self.assertEqual(ours, {address: expected.get(address) for address in ours})

    def test_every_nios2_instruction_prints_as_objdump_has_it(self):
        image = harness.TESTDATA / "isa" / "nios2-all.elf"
        self.assert_like_objdump(image, image.with_suffix(".txt").read_text())

    def test_libopcodes_is_set_up_as_objdump_does(self):
        for name in ("aarch64-big", "arm", "arm-be8", "arm-be32", "i386", "mips-little", "mips-r6",
                     "powerpc", "riscv32", "riscv64", "sparc", "sparc64", "x86-64", "alpha",
                     "../images/bit-manipulation"):
            image = harness.TESTDATA / "isa" / f"{name}.elf"
            theirs = subprocess.run([self.need("objdump"), "-dz", "--no-show-raw-insn", image],
                                    capture_output=True, text=True)
            with self.subTest(name):
                if theirs.returncode or theirs.stderr:
                    self.skipTest(f"objdump cannot read {name}")
                self.assert_like_objdump(image, theirs.stdout)


if __name__ == "__main__":
    harness.main()
