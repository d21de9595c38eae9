"""Small x86-64 programs made of nothing but calls, and the profiles that a runtime would write."""
import collections
import struct

import harness

FIXED = {"ret": b"\xc3", "call*": b"\xff\xd0", "jmp*": b"\xff\xe0", "nop": b"\x90"}
RELATIVE = {"call": b"\xe8", "jmp": b"\xe9", "jz": b"\x0f\x84", "lea": b"\x48\x8d\x3d"}
ABSOLUTE = {"mov": b"\xbf", "store": b"\x48\xc7\x07"}


def size_of(step):
    word = step.split()[0]
    return len(FIXED[word]) if word in FIXED else len({**RELATIVE, **ABSOLUTE}[word]) + 4


class Program:
    """Each function is steps separated by ";". "pg" is the call to mcount that -pg adds.
    "lea", "mov" and "store" take a function's address."""

    def __init__(self, functions, base=0x401000, align=1):
        self.steps = {name: [step.strip() for step in body.replace("pg", "call mcount").split(";")]
                      for name, body in {**functions, "mcount": "ret"}.items()}
        self.entry, self.after, address = {}, {}, base
        for name, steps in self.steps.items():
            address += -address % align
            self.entry[name] = address
            for index, step in enumerate(steps):
                address += size_of(step)
                self.after[name, index] = address
        self.end = address
        self.elf = harness.Elf(harness.EM_X86_64, bits=64, base=base)
        for name, steps in self.steps.items():
            self.elf.emit(b"\x90" * (self.entry[name] - self.elf.here))
            self.elf.function(name, b"".join(self.encode(step, self.after[name, index])
                                             for index, step in enumerate(steps)),
                              binding="local" if "." in name else "global")

    def encode(self, step, after):
        word, *target = step.split()
        if word in ABSOLUTE:
            return ABSOLUTE[word] + struct.pack("<I", self.entry[target[0]])
        return FIXED.get(word) or RELATIVE[word] + struct.pack("<i", self.entry[target[0]] - after)

    def point_to(self, *names, section=".data", offset=0):
        """Adds a section with pointers to those functions."""
        self.elf.section(section, self.elf.here + -self.elf.here % 0x1000, "aw")
        self.elf.emit(offset)
        self.elf.emit(b"".join(struct.pack("<Q", self.entry[name]) for name in names))

    def back(self, caller, step):
        """Where that step of the caller returns to."""
        return self.after[caller, self.steps[caller].index(step)]

    def records(self, entries, bucket=1):
        """Arc records for {(return address, callee): count}."""
        merged = collections.Counter()
        for (back, callee), count in entries.items():
            merged[back // bucket * bucket, self.back(callee, "call mcount")] += count
        return [(*key, count) for key, count in merged.items()]

    def histogram(self, samples=(), width=4, rate=100):
        return harness.histogram(min(self.entry.values()), self.end, samples, width, rate)


class TestCase(harness.TestCase):
    def files(self, elf, histograms=(), arcs=()):
        return (self.write("image", elf),
                self.write("gmon.out", harness.gmon(histograms, arcs, elf.bits, elf.order)))

    def repaired(self, program, entries, *options, bucket=1):
        """`entries` is {(caller, step): {callee: count}}."""
        records = program.records({(program.back(*site), callee): count
                                   for site, counts in entries.items()
                                   for callee, count in counts.items()}, bucket)
        return self.arcs(*options, *self.files(program.elf, arcs=records))
