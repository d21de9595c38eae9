"""Includes point one way, and each outside library stays behind its adapters."""
import re

import harness

# A layer may include its own files, and the contracts of those before it.
LAYERS = ["base", "isa", "program", "recording", "source", "attribute", "view", "report", "cli"]
ADAPTERS = {
    "bfd.h": r"src/program/object_file\.c|src/source/memory/hex_records\.c",
    "dis-asm.h": r"src/program/disassembler\.c",
    "gelf.h": r"src/program/elf_\w+\.c",
    "elfutils/libdw.h": r"src/program/dwarf/.*",
    "expat.h": r"src/source/debugger/registers\.c",
    "jansson.h": r"src/report/export/json/.*",
}


def layer_of(path):
    parts = path.relative_to(harness.ROOT).parts
    return parts[{"include": 2, "src": 1}.get(parts[0], 0)]


def includes(quote):
    for folder in ("include", "isa", "src"):
        for path in (harness.ROOT / folder).rglob("*.[chS]"):
            for name in re.findall(f'^#include {quote}(.*)[">]', path.read_text(), re.M):
                yield path, name


class Structure(harness.TestCase):
    def test_includes_point_down(self):
        checked = 0
        for path, name in includes('"'):
            for base in (path.parent, harness.ROOT / "include", harness.ROOT):
                if (base / name).exists():
                    own, other = layer_of(path), layer_of((base / name).resolve())
                    if other != own:
                        self.assertIn(other, LAYERS[:LAYERS.index(own)], f"{path} includes {name}")
                        self.assertRegex(name, "^nios-gprof/", f"{path} reaches past a contract")
                    checked += 1
        self.assertGreater(checked, 200)

    def test_no_two_files_include_each_other(self):
        """A source file and the header beside it count as one."""
        uses = set()
        for path, name in includes('"'):
            for base in (path.parent, harness.ROOT / "include", harness.ROOT):
                if (base / name).exists():
                    uses.add((path.with_suffix(""), (base / name).resolve().with_suffix("")))
        self.assertEqual([pair for pair in uses if pair[0] < pair[1] and pair[::-1] in uses], [])

    def test_folders_stay_small(self):
        for folder in (harness.ROOT / "src").glob("**"):
            self.assertLessEqual(len(list(folder.glob("*.[chS]"))), 15, folder)

    def test_libraries_stay_in_their_adapters(self):
        for header, adapters in ADAPTERS.items():
            users = [path for path, name in includes("<") if name == header]
            self.assertTrue(users, header)
            for path in users:
                self.assertRegex(str(path.relative_to(harness.ROOT)), f"^({adapters})$")

    def test_only_the_command_line_prints_or_exits(self):
        for folder in ("isa", "src"):
            for path in (harness.ROOT / folder).rglob("*.c"):
                if layer_of(path) != "cli":
                    self.assertIsNone(re.search(r"\b(stderr|stdout)\b[,)]|\b(exit|printf|puts)\(",
                                                path.read_text()), path)


if __name__ == "__main__":
    harness.main()
