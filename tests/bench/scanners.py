#!/usr/bin/env python3
"""Compare the static call graph with objdump's listing.

usage: scanners.py NIOS_GPROF [--gprof PROGRAM] [--verbose] [IMAGE[:OBJDUMP]...]

Without images, it links a small program statically with every cross compiler that is installed.
It prints a Markdown table, and fails if more than 0.1% of objdump's call pairs are missing or an
arc has no explanation in the listing.
"""
import argparse
import bisect
import collections
import csv
import dataclasses
import pathlib
import re
import shutil
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator

Pair = tuple[int, int]

PROGRAM = """\
#include <stdio.h>
#include <stdlib.h>
static int order(const void *a, const void *b) { return *(const char *)a - *(const char *)b; }
int main(int count, char **words)
{
    qsort(words[0], 3, 1, order);
    return printf("%s %f\\n", words[0], atof(words[count - 1]));
}
"""
TRIPLETS = ["x86_64-linux-gnu", "i686-linux-gnu", "aarch64-linux-gnu", "arm-linux-gnueabihf",
            "riscv64-linux-gnu", "alpha-linux-gnu", "mips-linux-gnu", "sparc64-linux-gnu",
            "powerpc-linux-gnu"]
CONDITION = "(eq|ne|cs|cc|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)?"
CALL = re.compile(rf"r?call[la]?|call\d+|blx?{CONDITION}|bsr|jal|bal|bgezal|bra?lid")
LINE = re.compile(r"\s*([0-9a-f]+):\t(?:addr32 |bnd |notrack )*(\S+)\s*(.*)")
TARGET = re.compile(r"(?:(?:^|[\s,])(?:0x)?(?=[0-9a-f]+ <)|;#0x|;abs 0x)([0-9a-f]+)")
THROUGH_REGISTER = re.compile(
    rf"(call|jmp)[lq]? \*|(blr|br|blx{CONDITION}|bx{CONDITION}|callr|call|jmp) [^<#]*$|"
    r"(jsr|jalr|jr|bctrl?)\b|jmp .*\(|(ldr|mov)\S* pc,|callx|jx|e?i(call|jmp)|bral?d? ")
PATH_END = re.compile(r"jx?|retw?(\.n)?|rf[a-z]+")  # of Xtensa, where padding may follow
BRANCH = re.compile(r"b|r?j|r?call|cb|tb|fb|loop")


def output_of(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, text=True,
                          errors="replace", stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL).stdout


class Symbols:
    """An image's functions, as readelf lists them. A function is known by its address."""

    def __init__(self, image: pathlib.Path) -> None:
        header = output_of("readelf", "-h", image)
        self.slack = 8 if "Alpha" in header else 0
        self.has_loose_code = "AVR" in header
        self.bits = 64 if "ELF64" in header else 32
        self.order = ">" if "big endian" in header else "<"
        self.sizes: dict[int, int] = {}
        self.names: dict[int, str] = {}
        self.addresses: dict[str, set[int]] = collections.defaultdict(set)
        self.owners: dict[int, int] = {}
        self.labels: set[int] = set()
        self.behind_stubs: set[int] = set()  # a static program's PLT serves only these
        in_files: dict[tuple[int, str], int] = {}
        file = 0
        for line in re.sub(r"\[[^]]*\]", "", output_of("readelf", "-sW", image)).splitlines():
            fields = line.split()
            file += fields[3:4] == ["FILE"]
            if len(fields) < 8 or not fields[6].isdigit():
                continue
            address = int(fields[1], 16) & ~(" ARM" in header)
            if fields[2:6] == ["0", "FUNC", "LOCAL", "HIDDEN"]:  # TI's assembler types every label
                fields[3] = "NOTYPE"
            if fields[3] == "NOTYPE" and not fields[7].startswith("$"):
                self.labels.add(address)
            if fields[3] == "IFUNC":
                self.behind_stubs.add(address)
            if fields[3] in ("FUNC", "IFUNC"):
                self.sizes[address] = max(self.sizes.get(address, 0), int(fields[2], 0))
                self.names[address] = fields[7]
                self.addresses[fields[7]].add(address)
                in_files[file, fields[7]] = address
        for (file, name), address in in_files.items():
            owner = re.sub(r"\.cold(\.\d+)?$", "", name)
            if owner != name and self.addresses[owner]:
                self.owners[address] = in_files.get((file, owner), max(self.addresses[owner]))
        self.starts = sorted(self.sizes)
        self.sections = [range(int(start, 16), int(start, 16) + int(size, 16))
                         for name, start, size in re.findall(
                             r"(\S+) +[A-Z]+ +(\w+) \w+ (\w+) \w+ +W?AX",
                             output_of("readelf", "-SW", image)) if "plt" not in name]

    def add_untyped(self, called: set[int]) -> None:
        """A label at either end of a call is a routine, unless a sized function holds it."""
        routines = [address for address in called & self.labels
                    if not self.sizes.get(self.holding(address) or -1)
                    and any(address in section for section in self.sections)]
        self.sizes.update(dict.fromkeys(routines, 0))
        self.starts = sorted(self.sizes)

    def holding(self, address: int) -> int | None:
        index = bisect.bisect_right(self.starts, address) - 1
        start = self.starts[index]
        if index < 0 or self.sizes[start] and address >= start + self.sizes[start]:
            return None
        if not any(start in section and address in section for section in self.sections):
            return None
        return self.owners.get(start, start)

    def entered_at(self, address: int) -> int | None:
        return next((entry for entry in (address, address - self.slack)
                     if entry in self.sizes and entry == self.holding(address)), None)


@dataclasses.dataclass
class Listing:
    """What objdump shows."""
    calls: set[Pair] = dataclasses.field(default_factory=set)
    jumps: set[Pair] = dataclasses.field(default_factory=set)
    through_register: set[int] = dataclasses.field(default_factory=set)
    to_stub: set[int] = dataclasses.field(default_factory=set)


def disassemble(objdump: str, image: pathlib.Path, *options: str) -> list[re.Match[str]]:
    text = output_of(objdump, "-d", "--no-show-raw-insn", *options, image)
    return list(filter(None, map(LINE.match, text.splitlines())))


def lines_passed_over(objdump: str, image: pathlib.Path, lines: list[re.Match[str]],
                      symbols: Symbols, functions: set[int]) -> list[re.Match[str]]:
    """objdump loses its place after padding, so start it again at each target that it missed."""
    starts = {int(match[1], 16) for match in lines}
    found: list[re.Match[str]] = []
    pending = list(lines)
    while pending:
        match = pending.pop()
        target = TARGET.search(match[3]) if BRANCH.match(match[2]) else None
        address = int(target[1], 16) if target else 0
        if address in starts or symbols.holding(address) not in functions:
            continue
        for line in disassemble(objdump, image, f"--start-address={address}",
                                f"--stop-address={address + 1024}"):
            if int(line[1], 16) in starts:
                break
            starts.add(int(line[1], 16))
            found.append(line)
            pending.append(line)
            if PATH_END.fullmatch(line[2]):
                break
    return found


def with_callers(lines: list[re.Match[str]],
                 symbols: Symbols) -> Iterator[tuple[int, re.Match[str]]]:
    """avr-libc has code between its symbols, which belongs to the routines that jump into it."""
    jumpers: dict[int, set[int]] = collections.defaultdict(set)  # by the function after the gap
    loose = []
    for match in lines:
        caller = symbols.holding(int(match[1], 16))
        if caller is None:
            loose.append(match)
            continue
        yield caller, match
        target = TARGET.search(match[3]) if symbols.has_loose_code else None
        if target and BRANCH.match(match[2]) and symbols.holding(int(target[1], 16)) is None:
            jumpers[bisect.bisect(symbols.starts, int(target[1], 16))].add(caller)
    for match in loose:
        for caller in jumpers[bisect.bisect(symbols.starts, int(match[1], 16))]:
            yield caller, match


def read_listing(lines: list[re.Match[str]], symbols: Symbols) -> Listing:
    listing = Listing()
    symbols.add_untyped({int(target[1], 16) for match in lines
                         if CALL.fullmatch(match[2]) and (target := TARGET.search(match[3]))})
    for caller, match in with_callers(lines, symbols):
        mnemonic, operands = match[2], match[3]
        target = TARGET.search(operands)
        if THROUGH_REGISTER.match(f"{mnemonic} {operands}"):
            listing.through_register.add(caller)
        elif target and BRANCH.match(mnemonic):
            address = int(target[1], 16)
            callee, holder = symbols.entered_at(address), symbols.holding(address)
            if address == 0 and CALL.fullmatch(mnemonic):  # an absent weak function
                continue
            if callee is not None and CALL.fullmatch(mnemonic):
                listing.calls.add((caller, callee))
            elif holder is None:
                listing.to_stub.add(caller)
            elif veneer := re.fullmatch("__(.*)_from_thumb", symbols.names.get(holder, "")):
                listing.jumps.update((caller, entry) for entry in symbols.addresses[veneer[1]])
            else:
                listing.jumps.add((caller, holder))
    return listing


def our_pairs(table: str) -> set[Pair]:
    rows = csv.DictReader(table.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
    return {(int(row["caller_address"], 16), int(row["callee_address"], 16))
            for row in rows if row["callee_address"] != "-"}


def gnu_pairs(gprof: str, image: pathlib.Path, symbols: Symbols,
              scratch: pathlib.Path) -> set[Pair]:
    """GNU gprof scans only what a histogram covers, and wants at least one arc."""
    text = re.search(r" \.text +\w+ +(\w+) \w+ (\w+)", output_of("readelf", "-SW", image))
    if not text or not symbols.addresses["main"]:
        return set()
    low, bins = int(text[1], 16), int(text[2], 16) // 4 - 1
    pointers = "II" if symbols.bits == 32 else "QQ"
    main = min(symbols.addresses["main"])
    profile = scratch / "gmon.out"
    profile.write_bytes(
        struct.pack(f"{symbols.order}4sI12xB{pointers}II15sc{2 * bins}xB{pointers}I", b"gmon", 1,
                    0, low, low + 4 * bins, bins, 100, b"seconds", b"s", 1, main + 4, main + 4, 1))
    report = subprocess.run([gprof, "-b", "-q", "-c", "-z", "--no-demangle", image, profile],
                            text=True, capture_output=True).stdout
    pairs: set[Pair] = set()
    for entry in report.split("\f")[0].split("\n-----"):
        callers: set[int] = set()
        for line in entry.splitlines():
            name = re.search(r"(\S+)(?: <cycle \d+>)? [\[(]\d+[\])]$", line)
            addresses = symbols.addresses.get(name[1], set()) if name else set()
            pairs.update((caller, callee) for caller in callers for callee in addresses)
            callers = addresses if line.startswith("[") else callers
    return pairs


def explanation(pair: Pair, listing: Listing, symbols: Symbols) -> str:
    if pair in listing.jumps:
        return "jump"
    if pair[0] in listing.to_stub and pair[1] in symbols.behind_stubs:
        return "stub"
    return "register" if pair[0] in listing.through_register else "unexplained"


def compare(arguments: argparse.Namespace, image: pathlib.Path, objdump: str,
            scratch: pathlib.Path) -> bool:
    scan = (arguments.program, "--no-profile", "--dump-arcs", image)
    symbols = Symbols(image)
    ours = our_pairs(output_of(*scan))
    symbols.add_untyped({end for pair in ours for end in pair})
    lines = disassemble(objdump, image)
    listing = read_listing(lines, symbols)
    doubtful = {pair[0] for pair in ours - listing.calls
                if explanation(pair, listing, symbols) == "unexplained"}
    if doubtful:
        lines += lines_passed_over(objdump, image, lines, symbols, doubtful)
        listing = read_listing(lines, symbols)
    others = {pair: explanation(pair, listing, symbols) for pair in ours - listing.calls}
    counts = collections.Counter(others.values())
    gnu = gnu_pairs(arguments.gprof, image, symbols, scratch)

    cells = [image.name, len(listing.calls), len(listing.calls & ours), len(listing.calls & gnu),
             *(counts[kind] for kind in ("jump", "register", "stub", "unexplained"))]
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    if arguments.verbose:
        missed = {pair: "missed" for pair in listing.calls - ours}
        for pair, kind in sorted((others | missed).items()):
            print(f"  {kind}:", " -> ".join(symbols.names.get(end, hex(end)) for end in pair))
    return len(listing.calls & ours) >= 0.999 * len(listing.calls) and not counts["unexplained"]


def static_programs(scratch: pathlib.Path) -> Iterator[tuple[pathlib.Path, str]]:
    source = scratch / "program.c"
    source.write_text(PROGRAM)
    for triplet in TRIPLETS:
        if not shutil.which(f"{triplet}-gcc"):
            print(f"skipped: {triplet}-gcc is not installed", file=sys.stderr)
            continue
        image = scratch / triplet.split("-")[0]
        output_of(f"{triplet}-gcc", "-O2", "-static", source, "-o", image)
        yield image, f"{triplet}-objdump"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("images", nargs="*", metavar="IMAGE[:OBJDUMP]")
    parser.add_argument("--gprof", default="gprof")
    parser.add_argument("--verbose", action="store_true", help="list the arcs that differ")
    arguments = parser.parse_intermixed_args()
    given = [(pathlib.Path(image), objdump or "objdump")
             for image, _, objdump in (word.partition(":") for word in arguments.images)]

    print("| Image | Call pairs | Found | GNU gprof | Jump | Register | Stub "
          "| Unexplained |\n|---" + "|--:" * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        scratch = pathlib.Path(folder)
        results = [compare(arguments, image, objdump, scratch)
                   for image, objdump in given or static_programs(scratch)]
    return not all(results)


if __name__ == "__main__":
    sys.exit(main())
