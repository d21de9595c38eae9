"""Profiles with measured stacks of known content, in the form that --save writes."""
import struct
import zlib

import harness
from export_support import ExportTest
from programs import leb128

INLINED = harness.TESTDATA / "reports" / "inlined.elf"
NO_ADDRESS = 2**64 - 1
SPECIAL = {"<incomplete>": NO_ADDRESS - 1, "<sleep>": NO_ADDRESS - 2}
KINDS = ["main", "task", "interrupt"]

# 1,000 samples, of which 400 are idle. `scan` calls itself, and `copy` runs in three contexts.
TASKS = {
    "task logger;log_task": 20,
    "task logger;log_task;format": 100,
    "task logger;log_task;format;copy": 180,
    "task sensor;sensor_task;scan": 30,
    "task sensor;sensor_task;scan;scan": 90,
    "task sensor;sensor_task;scan;scan;copy": 60,
    "task sensor;<incomplete>;crc": 58,
    "task sensor;sensor_task;tiny": 2,
    "interrupt SysTick;tick": 60,
    "task IDLE;rest": 390,
    "task IDLE;rest;copy": 10,
}


def field(number, value):
    if isinstance(value, int):
        return leb128(number << 3) + leb128(value)
    if isinstance(value, float):
        return leb128(number << 3 | 1) + struct.pack("<d", value)
    return leb128(number << 3 | 2) + leb128(len(value)) + value


class MeasuredTest(ExportTest):
    def stacks(self, stacks, name="a", **options):
        """Writes an image and a profile. A stack is "KIND NAME;function;function", and has samples
        or (samples, calls)."""
        elf = harness.Elf()
        for function in dict.fromkeys(f for stack in stacks for f in stack.split(";")[1:]):
            if function not in SPECIAL:
                elf.function(function, 16)
        self.write(f"{name}.elf", elf)
        return self.stacks_of(f"{name}.elf", {
            (context, *(SPECIAL.get(function) or elf[function] for function in functions)): weight
            for (context, *functions), weight in zip((s.split(";") for s in stacks),
                                                     stacks.values())}, name, **options)

    def stacks_of(self, image, stacks, name="a", exact=False):
        """A stack is its context, and then addresses."""
        in_code = min(address for stack in stacks for address in stack[1:])
        self.run_program("--save=empty", image, self.write("list", f"{in_code:#x}\n"))
        body = (self.folder / "empty").read_bytes()[:21]  # the header, and the image's identity
        body += field(2, b"a") + field(5, b"instructions" if exact else b"seconds")
        body += field(6, ord("s")) + field(10, 0) + field(13, 1) + field(14, int(exact))
        body += field(3, field(1, b"a") + field(2, b"test") +
                      b"".join(field(number, 0) for number in range(5, 13)))
        places, words = {}, []
        for stack, weight in stacks.items():
            for path in (stack[:depth + 1] for depth in range(len(stack))):
                if path in places:
                    continue
                places[path] = len(places)
                if len(path) > 1:
                    words += [path[-1], 0, 0, places[path] - places[path[:-1]]]
                    continue
                words += [NO_ADDRESS, 0, 0, 0]
                kind, _, task = path[0].partition(" ")
                body += field(11, field(1, KINDS.index(kind)) + field(2, (task or kind).encode()) +
                              field(3, NO_ADDRESS) + field(4, 1.0 if exact else 1000.0))
            start = 4 * places[stack] + 1
            words[start:start + 2] = weight if isinstance(weight, tuple) else (weight, 0)
        body += field(12, b"".join(map(leb128, words)))
        self.write(f"{name}.saved", body + struct.pack("<I", zlib.crc32(body)))
        return image, f"{name}.saved"

    def thumb(self, frame=2, table=64, pointer=False):
        """`main` has 8 bytes of stack and calls `work`, which has `frame` more words, and may call
        through a pointer. The image has 16 bytes of code, and `table` of variables with values."""
        elf = harness.Elf(harness.EM_ARM, flags=0x05000000)
        elf.symbol("main", 0x1001, 8, "function")
        elf.symbol("work", 0x1009, 8, "function")
        elf.emit(struct.pack("<8H", 0xb510, 0xf000, 0xf801, 0xbd10, 0xb080 + frame,
                             0x4780 if pointer else 0xbf00, 0xb000 + frame, 0x4770))
        elf.section(".data", 0x2000, "aw")
        elf.symbol("table", size=table, kind="object")
        elf.emit(table)
        return self.write("thumb.elf", elf)

    def inlined(self):
        """See testdata/reports/inlined.c."""
        return self.stacks_of(INLINED, {
            ("main", 0x1000): 10, ("main", 0x1010): 20, ("main", 0x1020): 30,
            ("main", 0x1034, 0x1040): 40})

    def inlined_bins(self, width=4):
        """The same as a gmon file, with two calls of `leaf`."""
        samples = {0x1000: 10, 0x1010: 20, 0x1020: 30, 0x1040: 40}
        return INLINED, self.write("inlined.gmon", harness.gmon(
            [harness.histogram(0x1000, 0x1050, samples, width=width, rate=1000)],
            [(0x1035, 0x1040, 2)]))
