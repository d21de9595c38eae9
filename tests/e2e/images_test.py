"""Symbols, calls and source lines, however the image carries them."""
import itertools
import re
import shutil
import struct
import subprocess

import harness

IMAGES = harness.TESTDATA / "images"
LINES = {"first": "4", "second": "5", "start": "6", "uncalled": "7"}


class Images(harness.TestCase):
    def sources(self, image, *options):
        report = self.run_program("-b", "-p", "--no-profile", "--inline-file-names", *options,
                                  image)
        return {name: (file, line)
                for name, file, line in re.findall(r"(\w+) \((.*):(\d+)\)$", report.stdout, re.M)}

    def check(self, image):
        self.assertEqual(self.sources(image),
                         {name: ("lines.c", line) for name, line in LINES.items()})
        self.assertEqual(self.arcs("--no-profile", image),
                         {("second", "first"): 0, ("start", "second"): 0})

    def test_compressed_debug_information(self):
        self.check(IMAGES / "compressed.elf")
        self.check(IMAGES / "compressed-gnu.elf")

    def test_stabs(self):
        self.check(IMAGES / "stabs.elf")

    def test_pe(self):
        for name in ("pe32.exe", "pe64.exe"):
            self.check(IMAGES / name)

    def test_windows_paths(self):
        self.check(IMAGES / "windows.elf")
        self.assertEqual(self.sources(IMAGES / "windows.elf", "-L")["first"][0],
                         "C:\\Users\\fw/src/lines.c")

    def test_debug_link(self):
        self.check(IMAGES / "split.elf")
        alone = shutil.copy(IMAGES / "split.elf", self.folder)
        self.assertIn("stripped", self.run_program("--no-profile", alone).stderr)

    def test_build_id(self):
        notes = subprocess.check_output([self.need("readelf"), "-n", IMAGES / "split.debug"],
                                        text=True,
                                        stderr=subprocess.DEVNULL)
        identity = re.search(r"Build ID: (..)(\w+)", notes)
        self.write(f".build-id/{identity[1]}/{identity[2]}.debug",
                   (IMAGES / "split.debug").read_bytes())
        self.check(shutil.copy(IMAGES / "split.elf", self.folder))

    def test_each_of_many_units_has_its_own_lines(self):
        for number in range(40):
            self.write(f"unit{number}.s", f""".file 1 "unit{number}.c"; .globl f{number}
                       .type f{number}, %function; f{number}: .loc 1 {number + 1}; nop
                       .fill 8192\n""")
            subprocess.run([self.need("as"), f"unit{number}.s", "-o", f"unit{number}.o"],
                           check=True,
                           cwd=self.folder)
        subprocess.run([self.need("ld"), "-e", "f0", *self.folder.glob("*.o")], check=True,
                       cwd=self.folder)
        expected = {f"f{number}": (f"unit{number}.c", str(number + 1)) for number in range(40)}
        self.assertEqual(self.sources("a.out"), expected)
        # With -l, several threads read them.
        report = self.run_program("-bl", "-p", "--no-profile").stdout
        rows = re.findall(r"(\w+) \((.*):(\d+) @", report)
        self.assertEqual({name: (file, line) for name, file, line in rows}, expected)

    def link_at_zero(self, units, flags, vectors):
        """Function fN has five lines from 10 N on. Only those with an even N are called."""
        for name, numbers in units.items():
            self.write(name, "".join(
                f'#line {10 * n}\nvoid f{n}(volatile int *p) {{\n' + "*p += *p + 1;" * (1 + n % 7)
                + f"\n*p ^= 3;\n{'' if n % 2 or n == 20 else f'void f{n + 2}(); f{n + 2}(p);'}"
                "\n*p -= 5; }\n" for n in numbers))
        self.write("script", f"SECTIONS {{ .text 0 : {{ . += {vectors}; *(.text*) }} }}")
        subprocess.run([self.need("gcc"), *flags, "-ffunction-sections", "-nostdlib", "-static",
                        "-Wl,--gc-sections,-e,f2,--build-id=none", "-Tscript", *units],
                       check=True, cwd=self.folder)
        return {f"f{n}": name for name, numbers in units.items() for n in numbers if n % 2 == 0}

    def test_discarded_functions_lend_no_lines_to_code_near_address_zero(self):
        units = {"dead.c": [21, 23, 25, 27, 29, 31, 33], "one.c": [1, 2, 3, 4, 5, 6, 13],
                 "two.c": [*range(7, 13), *range(14, 21)]}
        for flags, vectors in itertools.product(
                (["-g"], ["-gdwarf-4"], ["-g", "-gz"], ["-g", "-O1", "-fno-inline"]), (0, 8)):
            with self.subTest(flags=flags, vectors=vectors):
                files = self.link_at_zero(units, flags, vectors)
                self.write("gmon.out", harness.gmon(
                    [harness.histogram(0, 2048, {at: 1 for at in range(0, 2048, 2)}, width=2)],
                    bits=8 * struct.calcsize("P")))
                rows = re.findall(r"(f\d+) \((.*):(\d+) @", self.run_program("-bl", "-p").stdout)
                self.assertEqual({name: file for name, file, _ in rows}, files)
                for name, file, line in rows:
                    self.assertEqual((file, int(line) // 10), (files[name], int(name[1:])))


if __name__ == "__main__":
    harness.main()
