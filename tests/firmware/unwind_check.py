"""The unwinder against the trace follower's shadow stack, at every instruction of the C library."""
import harness
import stepping


class Unwinder(harness.TestCase):
    def test_every_instruction(self):
        comparer = stepping.build_comparer(self.folder)
        for name, level in (("cortex-m3 gcc", "-O2"), ("cortex-m3 clang", "-Os"),
                            ("cortex-m0 gcc", "-O0"), ("cortex-m7 gcc", "-Os"), ("arm gcc", "-O2"),
                            ("rv32 gcc", "-Os"), ("rv32 clang", "-O2")):
            with self.subTest(name):
                images = stepping.build(self.folder, name, level, duktape=False)
                results, stacks = stepping.compare(comparer, images)
                for verdicts in results:
                    print(f"# {name} {level}: {verdicts}")
                    self.assertGreater(verdicts.instructions, 30000)
                    self.assertLessEqual(verdicts.incomplete / verdicts.instructions, 0.005, stacks)
                    self.assertLess(verdicts.wrong / verdicts.instructions, 0.0001, stacks)


if __name__ == "__main__":
    harness.main()
