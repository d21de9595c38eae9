"""--stack-usage gives a bound only where no run can go deeper. See testdata/bounds."""
import json

import firmware
import harness

BOUNDS = harness.TESTDATA / "bounds"
MACHINES = "cortexm", "cortexm0", "rv32", "nios2"


class StackBoundsTest(firmware.TestCase):
    def depths(self, image):
        export = self.run_program("--stack-usage", "--export=json", image).stdout
        return {function["name"]: (function["stack_bytes"], function["stack_bounded"])
                for function in json.loads(export)["functions"] if "stack_bytes" in function}

    def report(self, name):
        return " ".join(self.run_program("--stack-usage", BOUNDS / f"{name}.elf").stdout.split())

    def test_targets_that_the_image_proves_give_a_bound(self):
        for machine in MACHINES:
            depths = self.depths(BOUNDS / f"{machine}.elf")
            for name in ("index", "choice", "walk", "commands", "list_index", "list_walk",
                         "list_backwards"):
                with self.subTest(name, machine=machine):
                    depth, is_bounded = depths[f"proved_{name}"]
                    self.assertTrue(is_bounded)
                    self.assertIn(depth, range(1004, 1050))

    def test_what_a_run_could_exceed_is_a_minimum(self):
        for machine in MACHINES:
            depths = self.depths(BOUNDS / f"{machine}.elf")
            for name in ("ram_index", "ram_walk", "choice", "rom_entry", "chain",
                         "walk_that_leaves", "computed", "loop", "loaded_sp"):
                with self.subTest(name, machine=machine):
                    self.assertFalse(depths[f"open_{name}"][1])

    def test_the_exception_frame_grows_with_trustzone_and_helium(self):
        for name, frame in {"plain": 32, "secure": 72, "helium": 104, "secure-helium": 208}.items():
            total = 8 + frame + 16
            self.assertIn(f" 8 {total} {total} entry reset", self.report(name), name)

    def test_a_vector_table_in_ram_may_hold_any_handler(self):
        report = self.report("moved")
        self.assertIn(" 8 >=56 >=56 entry reset", report)
        self.assertRegex(report, "vector table moved 0x800010a reset")

    def test_a_handler_that_never_returns_is_known_by_its_installation(self):
        self.assertIn(" 0 1024 1024 entry _start 1024 handler fault", self.report("rv32"))

    def test_the_red_zone_counts_as_far_as_it_is_used(self):
        elf = harness.Elf(harness.EM_X86_64, bits=64)
        elf.function("scalar", b"\x89\x7c\x24\xd8\xc3")  # mov %edi,-40(%rsp); ret
        elf.function("array", b"\xc6\x44\x3c\x88\x00\xc3")  # movb $0,-120(%rsp,%rdi); ret
        # push %rbp; mov %rsp,%rbp; mov %edi,-20(%rbp); pop %rbp; ret
        elf.function("framed", b"\x55\x48\x89\xe5\x89\x7d\xec\x5d\xc3")
        depths = self.depths(self.write("image", elf))
        self.assertEqual([depths[name] for name in ("scalar", "array", "framed")],
                         [(48, True), (128, True), (36, True)])


if __name__ == "__main__":
    harness.main()
