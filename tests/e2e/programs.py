"""Small programs with source lines and a profile, all of known content, for the text reports."""
import collections
import re
import struct

import harness

LINE_BYTES = 16

Entry = collections.namedtuple("Entry", "number percent self children called callers callees")
Relative = collections.namedtuple("Relative", "name self children called")


def leb128(value, signed=False):
    data = bytearray()
    while True:
        byte, value = value & 0x7F, value >> 7
        if value == (-1 if signed and byte & 0x40 else 0):
            return bytes(data + bytes([byte]))
        data.append(byte | 0x80)


def sized(data):
    return struct.pack("<I", len(data)) + data


class Program:
    """Functions whose every source line has LINE_BYTES of code, for a machine with no scanner.

    A spot is "name", or ("name", n) for that function's nth run of code.
    """

    def __init__(self, directory="/src"):
        self.elf, self.directory = harness.Elf(), directory
        self.runs, self.samples, self.arcs, self.blocks = [], collections.Counter(), [], []

    def function(self, name, file=None, lines=(1, 2), binding="global"):
        """A line is a number in `file`, or a (file, number) pair."""
        start = self.elf.function(name, LINE_BYTES * len(lines), binding)
        for i, line in enumerate(lines if file else ()):
            self.runs.append((start + i * LINE_BYTES,
                              *(line if isinstance(line, tuple) else (file, line))))
        return self

    def functions(self, names):
        for name in names.split():
            self.function(name)
        return self

    def address(self, spot):
        if isinstance(spot, int):
            return spot
        name, run = spot if isinstance(spot, tuple) else (spot, 0)
        return self.elf[name] + run * LINE_BYTES

    def sample(self, spot, count):
        self.samples[self.address(spot) + 4] += count
        return self

    def call(self, caller, callee, count):
        self.arcs.append((self.address(caller) + 8, self.address(callee) + 4, count))
        return self

    def block(self, spot, count, offset=0):
        self.blocks.append((self.address(spot) + offset, count))
        return self

    def _line_table(self):
        files = list(dict.fromkeys(file for _, file, _ in self.runs))
        header = bytes([1, 1, 0xFB, 14, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 0])
        header += b"".join(file.encode() + bytes(4) for file in files) + b"\0"
        code, line = bytearray(), 1
        for i, (address, file, number) in enumerate(self.runs):
            code += b"\0\5\2" + struct.pack("<I", address) + b"\4" + leb128(files.index(file) + 1)
            code += b"\3" + leb128(number - line, signed=True) + b"\1"
            line = number
            if i + 1 == len(self.runs) or self.runs[i + 1][0] != address + LINE_BYTES:
                code += b"\2" + leb128(LINE_BYTES) + b"\0\1\1"
                line = 1
        return sized(b"\2\0" + sized(header) + code)

    def image(self):
        """The ELF file, with one DWARF 2 compilation unit if there are lines."""
        elf = self.elf
        if not self.runs:
            return bytes(elf)
        unit = struct.pack("<HIBBIII", 2, 0, 4, 1, 0, self.runs[0][0], elf.here)
        unit += b"unit.c\0" + self.directory.encode() + b"\0"
        attributes = bytes([0x10, 6, 0x11, 1, 0x12, 1, 3, 8, 0x1B, 8, 0, 0])
        for name, data in [(".debug_abbrev", b"\1\x11\0" + attributes + b"\0"),
                           (".debug_info", sized(unit)), (".debug_line", self._line_table())]:
            elf.section(name, 0, flags="")
            elf.emit(data)
        image = bytes(elf)
        del elf.sections[-3:]
        return image

    def profile(self, with_histogram=True, **histogram_options):
        histograms = [harness.histogram(self.elf.sections[0][1], self.elf.here, self.samples,
                                        **histogram_options)] if with_histogram else []
        data = harness.gmon(histograms, sorted(self.arcs))
        if self.blocks:
            data += struct.pack("<BI", 2, len(self.blocks))
            data += b"".join(struct.pack("<II", *block) for block in self.blocks)
        return data

    def install(self, case, **profile_options):
        """Writes the two files under their default names."""
        case.write("a.out", self.image())
        case.write("gmon.out", self.profile(**profile_options))


def parse_graph(report):
    """The entries of a call graph by name, read by column as the strictest consumers do."""
    table = report.split("called     name\n")[1].split("\f")[0]
    entries = {}
    for block in table.split("-" * 47 + "\n")[:-1]:
        callers, callees, own = [], [], None
        for line in block.splitlines():
            name = re.sub(r"( <cycle \d+>)? [\[(]\d+[\])]$", "", line[45:].strip())
            times = [float(text) if text.strip() else None for text in (line[12:20], line[20:28])]
            if line.startswith("["):
                number, percent = line[1:12].split("]")
                own = name, int(number), float(percent), *times, line[28:45].strip()
            else:
                (callees if own else callers).append(Relative(name, *times, line[28:45].strip()))
        entries[own[0]] = Entry(*own[1:], callers, callees)
    return entries
