"""Functions that the symbol table has too many of, or too few."""
import re
import struct
import subprocess

import firmware
import harness

THUMB_NOP = b"\0\xbf"


def jal(source, target):
    offset = target - source
    return struct.pack("<I", (offset >> 20 & 1) << 31 | (offset >> 1 & 0x3FF) << 21
                       | (offset >> 11 & 1) << 20 | offset & 0xFF000 | 0xEF)


class Case(firmware.TestCase):
    def seconds(self, elf, samples):
        histograms = [harness.histogram(address, address + 2, {address: seconds * 100}, width=2)
                      for address, seconds in samples.items()]
        return {name: row.self for name, row in self.flat(*self.files(elf, histograms)).items()}


class Labels(Case):
    def thumb(self, elf, name, size=0, binding="local"):
        elf.symbol(name, elf.here + 1, size, "function", binding)
        elf.emit(THUMB_NOP * 4)
        return elf[name] - 1

    def test_no_symbol_without_a_size_splits_a_function_with_one(self):
        elf = harness.Elf(harness.EM_ARM)
        samples = {self.thumb(elf, "main", 40, "global"): 1, self.thumb(elf, "??main_0"): 2,
                   self.thumb(elf, "$C$L1"): 4, self.thumb(elf, "again"): 8,
                   self.thumb(elf, "_last_bytes", binding="global"): 16,
                   self.thumb(elf, "helper"): 32}
        self.assertEqual(self.seconds(elf, samples), {"main": 31, "helper": 32})

    def test_ti_functions_may_have_no_size_either(self):
        elf = harness.Elf(harness.EM_ARM)
        elf.symbol("TIkar9OoYmr", 0, kind="file", binding="local")
        samples = {self.thumb(elf, "static_function"): 1, self.thumb(elf, "$C$L7"): 2}
        elf.symbol("fd_add.asm", 0, kind="file", binding="local")
        samples |= {self.thumb(elf, "add", binding="global"): 4, self.thumb(elf, "$1_$1"): 8,
                    self.thumb(elf, "no_round"): 16}
        self.assertEqual(self.seconds(elf, samples),
                         {"static_function": 3, "add": 12, "no_round": 16})
        elf.section(".TI.section.flags", 0, "")
        self.assertEqual(self.seconds(elf, samples), {"static_function": 3, "add": 28})

    def test_mapping_symbols_outside_memory_hide_no_code(self):
        elf = harness.Elf(harness.EM_RISCV, base=0x10)
        elf.function("main", jal(0x10, 0x20) + jal(0x14, 0x24) + jal(0x18, 0x28) + bytes(4))
        for name in "abc":
            elf.function(name, b"\x67\x80\0\0")
        elf.symbol("$d.1", 0x18, binding="local", absolute=True)
        elf.section(".debug_frame", 0, "")
        elf.emit(64)
        elf.symbol("$d", 0x14, binding="local")
        self.assertEqual(set(self.arcs("--no-profile", self.write("image", elf))),
                         {("main", name) for name in "abc"})

    def test_veneers_to_mcount_are_the_profilers(self):
        elf = harness.Elf(harness.EM_ARM)
        names = ("____gnu_mcount_nc_veneer", "__Thumbv6MABSLongThunk___gnu_mcount_nc",
                 "__mcounter_veneer", "read_mcount")
        samples = {self.thumb(elf, name, 8): 1 for name in names}
        self.assertEqual(set(self.seconds(elf, samples)), set(names[2:]))


class Rom(Case):
    def test_routines_are_typed_or_called_or_lie_between_such(self):
        elf = harness.Elf(harness.EM_RISCV)
        elf.function("main", jal(elf.here, 0x9200) + b"\x67\x80\0\0")
        elf.symbol("typed", 0x9000, 0x80, "function", absolute=True)
        for name, address in (("between", 0x9100), ("called", 0x9200), ("rom_table", 0x9240),
                              ("STACK_SIZE", 0x8000)):
            elf.symbol(name, address, absolute=True)
        samples = {0x907E: 1, 0x91FE: 2, 0x923E: 4, 0x9080: 8, 0x9240: 16, 0x8000: 32}
        self.assertEqual(self.seconds(elf, samples),
                         {"typed": 1, "between": 2, "called": 4, "<unknown>": 56})
        self.assertEqual(self.arcs("--no-profile", "image"), {("main", "called"): 0})


class Compiled(harness.TestCase):
    def tool(self, name, *arguments):
        return subprocess.check_output([self.need(name), *arguments], cwd=self.folder, text=True)

    def row_at(self, address, *options):
        self.write("gmon.out", harness.gmon(
            [harness.histogram(address, address + 2, {address: 100}, width=2)],
            bits=8 * struct.calcsize("P")))
        return list(self.flat(*options))

    def test_each_stub_of_a_library_function_has_a_row(self):
        self.write("a.c", "#include <stdlib.h>\nint main(int n) { return labs(n) + rand(); }")
        for flags in ([], ["-no-pie"], ["-Wl,-z,now"]):
            self.tool("gcc", "-fno-builtin", *flags, "a.c")
            stubs = re.findall(r"(\w+) <((?:labs|rand)@plt)>:", self.tool("objdump", "-d", "a.out"))
            self.assertEqual(len(stubs), 2)
            for address, name in stubs:
                self.assertEqual(self.row_at(int(address, 16)), [name])
            arcs = self.arcs("--no-profile")
            self.assertIn(("main", "labs"), arcs)
            self.assertNotIn("@plt", str(arcs))

    def test_dwarf_names_the_functions_that_lost_their_symbols(self):
        self.write("a.c", """static int first(int n) { return n * n * n + n / 7; }
                   static int second(int n) { return n / 3 + n / 5; }
                   int main(int n) { return first(n) + second(n); }""")
        self.tool("gcc", "-g", "a.c", "-o", "whole")
        symbols = re.findall(r"(\w+) t (first|second)", self.tool("nm", "whole"))
        self.assertEqual(len(symbols), 2)
        for removal in (["-Nfirst"], ["-x", "--keep-section=.debug_*"],
                        ["-S", "--strip-all", "--keep-section=.debug_*"]):
            self.tool("objcopy", *removal, "whole", "a.out")
            for address, name in symbols:
                self.assertEqual(self.row_at(int(address, 16) + 4), [name], removal)

    def test_a_weak_function_that_was_replaced_does_not_come_back(self):
        self.write("a.c", "__attribute__((weak)) int hook(int n) { return n / 3 + n / 5; }")
        self.write("b.c", "int hook(int n) { return n; } int main(int n) { return hook(n); }")
        self.tool("gcc", "-g", "a.c", "b.c")
        self.assertEqual(self.run_program("-bz", "-p", "--no-profile").stdout.count(" hook\n"), 1)

    def test_the_index_names_the_file_that_a_static_function_is_written_in(self):
        self.write("a.h", """extern volatile int sink; static inline void put(int n) { sink = n; }
                   __attribute__((noinline)) static void in_header(void) { sink--; }""")
        self.write("a.c", """#include "a.h"
                   __attribute__((noipa)) static void starts_inlined(int n) { put(n); }
                   __attribute__((noinline)) static void same(void) { sink--; }
                   volatile int sink; void (*volatile table[])(void) = {same, in_header};
                   int main(int n) { starts_inlined(n); same(); in_header(); }""")
        for flags in (["-gdwarf-4"], ["-gdwarf-5"], ["-g", "-gdwarf64"], ["-g", "-flto"]):
            self.tool("gcc", "-O2", *flags, "a.c")
            index = self.run_program("-bz", "-q", "--no-profile").stdout.split("Index by")[1]
            for cell in ("starts_inlined (a.c)", "in_header (a.h)", "same (a.c)"):
                self.assertIn(cell, index, flags)

    def test_lines_after_a_range_that_the_linker_zeroed(self):
        report = self.run_program("-bz", "-p", "--no-profile", "--inline-file-names",
                                  harness.TESTDATA / "images" / "zeroed-ranges.elf").stdout
        self.assertEqual(dict(re.findall(r"(\w+) \(lines.c:(\d+)\)", report)),
                         {"first": "4", "second": "5", "start": "6"})


if __name__ == "__main__":
    harness.main()
