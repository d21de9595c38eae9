"""Frames that no compiler in testdata/frames makes, from instructions written out by hand."""
import json

import harness
from harness import halves, words

ARM, RISCV, NIOS2, SPARC, ALPHA, VAX, NIOS = 40, 243, 113, 2, 0x9026, 75, 0xFEBB

# Each case: the machine, its flags, its functions in order, and the first one's frame and stack.
CASES = {
    "cm.push {ra, s0-s2}, -48; cm.popret": (RISCV, 1, [halves(0xb87a, 0xbe7a)], 48, 48),
    "lui sp; addi sp, sp, -208; nop; addi sp, sp, -16; j .": (
        RISCV, 1, [words(0x80200137, 0xf3010113, 0x00000013, 0xff010113, 0x0000006f)], 16, 16),
    "movhi sp; ori sp; addi sp, sp, -8; br .": (
        NIOS2, 0, [words(0x06f21034, 0xdec40014, 0xdefffe04, 0x003fff06)], 8, 8),
    "movhi sp, 0; ori sp, sp, 0; addi sp, sp, -8; br .": (
        NIOS2, 0, [words(0x06c00034, 0xdec00014, 0xdefffe04, 0x003fff06)], 8, 8),
    "push {r4}; mov r4, sp; lsrs r4, 4; lsls r4, 4; mov sp, r4; b .": (
        ARM, 0, [halves(0xb410, 0x466c, 0x0924, 0x0124, 0x46a5, 0xe7fe)], 16, 16),
    "push {r4, lr}; itt eq; popeq {r4, lr}; beq.w next; vpush {d8-d15}; vpop; pop {r4, pc}": (
        ARM, 0, [halves(0xb510, 0xbf04, 0xe8bd, 0x4010, 0xf000, 0xb805, 0xed2d, 0x8b10, 0xecbd,
                        0x8b10, 0xbd10), halves(0xb099, 0xb019, 0x4770)], 72, 100),
    "push {r4, lr}; and on into the next, which has 100": (
        ARM, 0, [halves(0xb510), halves(0xb099, 0xb019, 0xbd10)], 8, 108),
    "push {r4, lr}; bl last; nop, which only pads; the next has 100": (
        ARM, 0, [halves(0xb510, 0xf000, 0xf804, 0xbf00), halves(0xb099, 0xb019, 0xbd10),
                 halves(0x4770)], 8, 8),
    "push {r4, lr}; bl last; movs r0, 1; and on into the next, which has 100": (
        ARM, 0, [halves(0xb510, 0xf000, 0xf804, 0x2001), halves(0xb099, 0xb019, 0xbd10),
                 halves(0x4770)], 8, 108),
    "save %sp, -104; call next; nop; ret; restore": (
        SPARC, 0, [words(0x9de3bf98, 0x40000004, 0x01000000, 0x81c7e008, 0x81e80000, order=">"),
                   words(0x9de3bfa0, 0x81c7e008, 0x81e80000, order=">")], 104, 200),
    "lda sp, -32; stq ra; bsr next; ldq ra; lda sp, 32; ret": (
        ALPHA, 0, [words(0x23deffe0, 0xb75e0000, 0xd3400003, 0xa75e0000, 0x23de0020, 0x6bfa8001),
                   words(0x23defff0, 0x23de0010, 0x6bfa8001)], 32, 48),
    "save %sp, -23; bsr next; nop; ret; restore": (
        NIOS, 2, [halves(0x7817, 0x8803, 0x3000, 0x7fdf, 0x7da0), halves(0x7810, 0x7fdf, 0x7da0)],
        92, 156),
    # CALLS pushes the count, five words and the registers of the mask.
    ".word r6, r7; subl2 $12, sp; twice pushl $1 and calls $1, next; ret": (
        VAX, 0, [bytes.fromhex("c000 c20c5e dd01 fb01af07 dd01 fb01af01 04"),
                 bytes.fromhex("0000 04")], 48, 72),
}


class FrameSizesTest(harness.TestCase):
    def test_each_machine(self):
        for name, (machine, flags, functions, frame, stack) in CASES.items():
            with self.subTest(name):
                elf = harness.Elf(machine, 64 if machine == ALPHA else 32,
                                  ">" if machine == SPARC else "<", flags)
                for index, code in enumerate(functions):
                    elf.symbol(f"f{index}", elf.here + (machine == ARM), len(code), "function")
                    elf.emit(code)
                export = self.run_program("--stack-usage", "--export=json",
                                          self.write("image", elf)).stdout
                first = next(function for function in json.loads(export)["functions"]
                             if function["name"] == "f0")
                self.assertEqual(
                    (first["frame_bytes"], first["stack_bytes"], first["stack_bounded"]),
                    (frame, stack, True))

    def test_calls_to_mcount_leave_every_frame_known(self):
        for image in sorted(harness.TESTDATA.glob("zoo/*/program")):
            with self.subTest(image.parent.name):
                export = self.run_program("--stack-usage", "--export=json", image).stdout
                gaps = {(gap["function"], gap["reason"]) for gap in json.loads(export)["stack_gaps"]
                        if gap["function"].startswith(("step", "leaf", "descend", "main"))}
                self.assertIn(("descend", "recursion"), gaps)
                self.assertFalse({reason for _, reason in gaps}
                                 & {"variable frame", "undecoded code"}, gaps)


if __name__ == "__main__":
    harness.main()
