"""Includes point one way, and each outside library stays behind its adapters."""
import re

import harness

# What each layer may include, besides itself.
BELOW = {
    "base": set(),
    "isa": {"base"},
    "profile": {"base"},
    "image": {"base", "isa"},
    "read": {"base", "isa", "image", "profile"},
    "analysis": {"base", "isa", "image", "profile"},
    "report": {"base", "isa", "image", "profile", "analysis"},
    "cli": {"base", "isa", "image", "profile", "read", "analysis", "report"},
    "runtime": set(),
}
CONTRACTS = {
    "base": "attributes bytes error input memory output sort target text",
    "isa": "isa",
    "image": "image",
    "profile": "profile",
    "read": "read",
    "analysis": "analysis calls comparison graph ledger lines look_ahead outline sampling "
                "selection spots stacks",
    "report": "report",
}
ADAPTERS = {
    "bfd.h": {"src/image/object_file.c", "src/read/hex_records.c"},
    "dis-asm.h": {"src/report/disassembly/printer.c"},
    "gelf.h": {"src/image/elf_file.c"},
    "elfutils/libdw.h": {"src/image/dwarf_lines.c", "src/image/discarded_code.h"},
    "jansson.h": {f"src/report/export/json{part}.c" for part in ("", "_reader", "_writer")},
}


def layer_of(path):
    parts = path.relative_to(harness.ROOT).parts
    if parts[0] == "include":
        layer, = (layer for layer, names in CONTRACTS.items() if path.stem in names.split())
        return layer
    return parts[1] if parts[0] == "src" else parts[0]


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
                    self.assertIn(other, {own, *BELOW[own]}, f"{path} includes {name}")
                    if other != own:
                        self.assertRegex(name, "^nios-gprof/", f"{path} reaches past a contract")
                    checked += 1
        self.assertGreater(checked, 200)

    def test_libraries_stay_in_their_adapters(self):
        for header, adapters in ADAPTERS.items():
            self.assertEqual({str(path.relative_to(harness.ROOT))
                              for path, name in includes("<") if name == header}, adapters)

    def test_only_the_command_line_prints_or_exits(self):
        for folder in ("isa", "src"):
            for path in (harness.ROOT / folder).rglob("*.c"):
                if layer_of(path) != "cli":
                    self.assertIsNone(re.search(r"\b(stderr|stdout)\b[,)]|\b(exit|printf|puts)\(",
                                                path.read_text()), path)


if __name__ == "__main__":
    harness.main()
