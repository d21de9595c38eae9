"""One profile of known content, in every layout and envelope that no common tool writes."""
import base64
import dataclasses
import struct

Arc = tuple[int, int, int]
BSD44_MAGIC = 0x51879


@dataclasses.dataclass
class Profile:
    """Each layout is a list of the pieces that a runtime would write in one call."""
    low: int
    high: int
    bins: list[int]
    arcs: list[Arc]
    rate: int = 1000
    bits: int = 32
    order: str = "<"

    def pack(self, layout: str, *values: object) -> bytes:
        return struct.pack(self.order + layout.replace("P", "I" if self.bits == 32 else "Q"),
                           *values)

    def counters(self, code: str = "H") -> bytes:
        return self.pack(f"{len(self.bins)}{code}", *self.bins)

    def tagged(self) -> list[bytes]:
        pieces = [b"gmon" + self.pack("I12x", 1), b"\0",
                  self.pack("PPII15sc", self.low, self.high, len(self.bins), self.rate,
                            b"seconds", b"s"), self.counters()]
        for arc in self.arcs:
            pieces += [b"\1", self.pack("PPI", *arc)]
        return pieces

    def bsd43(self, padding: bytes = b"") -> list[bytes]:
        size = len(self.pack("PPI", 0, 0, 0)) + len(padding) + 2 * len(self.bins)
        return [self.pack("PPI", self.low, self.high, size) + padding + self.counters(),
                *(self.pack("PPP", *arc) for arc in self.arcs)]

    def bsd44(self, spare: tuple[int, int, int] = (0, 0, 0), code: str = "H") -> list[bytes]:
        size = len(self.pack("PP24x", 0, 0)) + len(self.counters(code))
        return [self.pack("PPIII3i", self.low, self.high, size, BSD44_MAGIC, self.rate, *spare),
                self.counters(code), *(self.pack("PPP", *arc) for arc in self.arcs)]

    def library(self) -> bytes:
        """As glibc's LD_PROFILE keeps it."""
        arcs = [self.pack("PPI", caller and caller - self.low, callee - self.low, count)
                for caller, callee, count in self.arcs]
        return b"".join([b"gmon", self.pack("I12xI", 0x1FFFF, 0), *self.tagged()[2:4],
                         self.pack("II", 1, len(arcs)), *arcs, bytes(200)])


def rows(data: bytes, width: int) -> list[bytes]:
    return [data[start:start + width] for start in range(0, len(data), width)]


def nios_console(pieces: list[bytes]) -> str:
    return "".join("".join(f"\n### {row.hex(' ')} " for row in rows(piece, 16)) + "*\n"
                   for piece in pieces)


def plain_hex(data: bytes, width: int = 30) -> str:
    return "".join(row.hex() + "\n" for row in rows(data, width))


def base64_lines(data: bytes, width: int = 76) -> str:
    return "".join(row.decode() + "\n" for row in rows(base64.b64encode(data), width))


def nuttx_hexdump(data: bytes, block: int = 128, path: str = "/tmp/gmon.out") -> str:
    lines = []
    for index, part in enumerate(rows(data, block)):
        lines.append(f"{path} at {index * block:08x}"[:31] + ":")
        for number, row in enumerate(rows(part, 16)):
            text = "".join(chr(byte) if 32 <= byte < 127 else "." for byte in row)
            lines.append(f"{16 * number:04x}: {row.hex(' '):47} {text}")
    return "\n".join(lines) + "\n"


def nuclei_console(profile: Profile) -> str:
    data = "".join(plain_hex(piece, 20) for piece in profile.bsd44(spare=(7, -3, 0x7FFA)))
    return (f"\nDump profiling data start\n{data}\nCREATE: gmon.out\n"
            "\nDump profiling data finished\n")


def espressif_partition(profile: Profile) -> bytes:
    data = b"".join(profile.tagged())
    return (struct.pack("<I12x", len(data)) + data).ljust(len(data) + 300, b"\xff")


def espressif_log(profile: Profile, slip: int = 32) -> str:
    """The component prints the bins from `slip` bytes too far on."""
    count = len(profile.bins)
    bins = struct.unpack_from(f"<{count}H", espressif_partition(profile), 16 + 53 + slip)
    items = ["GProf data is saved successfully", "magic: gmon", "version: 1", "spare:",
             *["00 "] * 12, "offset: 0x15", "tag: 00", "record: time histogram",
             f"low pc: {profile.low:#x}", f"high pc: {profile.high:#x}", f"hist size: {count}",
             f"prof rate: {profile.rate}", "dimen:",
             *(f"{ord(letter):02x}({letter})" for letter in "seconds".ljust(15, "\0")),
             "dimen abbrev: 73(s)", "hist samples:"]
    for start in range(0, count, 8):
        items += [f"0x{start:04x}\t", *(f"{value:04x} " for value in bins[start:start + 8])]
    for index, (caller, callee, calls) in enumerate(profile.arcs):
        items += [f"offset: {54 + 2 * count + 13 * index:#x}", "tag: 01", "record: call-graph",
                  f"from_pc: {caller:#x}", f"self_pc: {callee:#x}", f"count: {calls}"]
    return "".join(f"\x1b[0;32mI ({300 + 7 * index}) esp_gprof: {item}\x1b[0m\r\n"
                   for index, item in enumerate(items))


class HalMemory:
    """The RAM of a Nios HAL program: .rwdata, its load copy, .bss and the heap."""
    BLOCK, LOAD_COPY, TABLE, HEAP = 0x40, 0x100, 0x200, 0x300

    def __init__(self, profile: Profile, base: int):
        self.base, self.data = base, bytearray(b"\xa5" * self.TABLE + bytes(256))
        self.arc_nodes: list[int] = []
        bins = self.allocate(profile.counters()) if profile.bins else 0
        callees: dict[int, int] = {}
        for caller, callee, count in profile.arcs:
            if callee not in callees:
                slot = base + self.TABLE + 4 * (callee >> 5 & 63)
                callees[callee] = self.push(slot, callee, 0)
            self.arc_nodes.append(self.push(callees[callee] + 8, caller, count))
        table = base + self.TABLE
        for offset, started in (self.BLOCK, bool(bins)), (self.LOAD_COPY, False):
            struct.pack_into("<4s8I", self.data, offset, b"gmon", 9, bins * started, profile.low,
                             profile.high, 32, profile.rate * started, table, table + 256)

    def allocate(self, content: bytes) -> int:
        address = self.base + len(self.data)
        self.data += content + bytes(-len(content) % 4)
        return address

    def poke(self, address: int, word: int) -> None:
        struct.pack_into("<I", self.data, address - self.base, word)

    def push(self, head: int, *words: int) -> int:
        first = bytes(self.data[head - self.base:][:4])
        node = self.allocate(first + struct.pack("<2I", *words))
        self.poke(head, node)
        return node

    def srecords(self) -> str:
        lines = []
        for index, row in enumerate(rows(bytes(self.data), 16)):
            body = struct.pack(">BI", len(row) + 5, self.base + 16 * index) + row
            lines.append(f"S3{body.hex().upper()}{~sum(body) & 255:02X}\r\n")
        return "".join(lines) + "S70500000000FA\r\n"
