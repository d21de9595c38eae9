"""Whatever the bytes of the functions, --stack-usage ends, and its figures fit together."""
import json
import random

import harness

# e_machine, bits, byte order and e_flags
MACHINES = [(3, 32, "<", 0), (62, 64, "<", 0), (40, 32, "<", 0), (183, 64, "<", 0),
            (243, 32, "<", 1), (243, 64, "<", 5), (113, 32, "<", 0), (113, 32, "<", 1),
            (8, 32, ">", 0), (20, 32, ">", 0), (2, 32, ">", 0), (0x9026, 64, "<", 0),
            (75, 32, "<", 0), (0xFEBB, 32, "<", 1), (0xFEBB, 32, "<", 2)]


class RandomCodeTest(harness.TestCase):
    def figures(self, image):
        export = self.run_program("--stack-usage", "--export=json", image).stdout
        return [function for function in json.loads(export)["functions"]
                if "stack_bytes" in function]

    def check(self, image):
        functions = self.figures(image)
        self.assertTrue(functions)
        for function in functions:
            self.assertGreaterEqual(function["stack_bytes"], function["frame_bytes"])
        return functions

    def test_random_bytes(self):
        for seed, (machine, bits, order, flags) in enumerate(MACHINES):
            with self.subTest(machine=machine, flags=flags):
                chance, elf = random.Random(seed), harness.Elf(machine, bits, order, flags)
                for index in range(150):
                    thumb = machine == 40 and index % 2
                    code = chance.randbytes(4 * chance.randrange(1, 200))
                    elf.symbol(f"f{index}", elf.here + thumb, len(code), "function")
                    elf.emit(code)
                self.check(self.write("image", elf))

    def test_real_code_with_some_bytes_changed(self):
        for path in sorted((harness.TESTDATA / "frames").glob("*.elf")):
            original = path.read_bytes()
            for seed in range(3):
                with self.subTest(path.name, seed=seed):
                    chance, image = random.Random(seed), bytearray(original)
                    for _ in range(20):  # the code comes first in these files
                        image[chance.randrange(0x140, 0x240)] = chance.randrange(256)
                    self.check(self.write("image", image))

    def test_a_huge_function_of_loops_and_unreached_code_takes_no_time(self):
        elf = harness.Elf(harness.EM_X86_64, bits=64)
        # jz back; call *%rax; jmp over the next; and, reached by nothing, pop and push
        elf.function("huge", b"\x53" + b"\x74\xfe\xff\xd0\xeb\x02\x5b\x53" * 30000 + b"\x5b\xc3")
        self.assertEqual(self.check(self.write("image", elf))[0]["frame_bytes"], 16)


if __name__ == "__main__":
    harness.main()
