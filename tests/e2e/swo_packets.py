"""What a Cortex-M sends on its SWO pin, and an image for it to have come from."""
import struct

import harness

SYNC, OVERFLOW, ASLEEP = bytes(5) + b"\x80", b"\x70", b"\x15\0"
SYSTICK, UART_IRQ = 15, 17
# One of each kind of packet that says nothing of the profile.
OTHER_PACKETS = [b"\x01A", b"\x0aAB", b"\xfb\x17\x15\x0e\x70", b"\x05\x20", b"\x30",
                 b"\xf0\x81\x81\x81\x01", b"\x94\x97\x95\x17", b"\xb4\x81\x81\x81\x81\x81\x01",
                 b"\xc0\x97\x17", b"\x18", b"\x88\x17", b"\x4e\x10\x10", b"\x8f\x17\0\0\0", SYNC]


def firmware() -> harness.Elf:
    elf = harness.Elf(harness.EM_ARM, base=0x08000000)
    names = ["reset", "hot", "cool", "SysTick_Handler", "UART_Handler", "helper"]
    entry = {name: 0x08001701 + 0x40 * i for i, name in enumerate(names)}
    vectors = [0x20001000, entry["reset"]] + [0] * 16
    vectors[SYSTICK], vectors[UART_IRQ] = entry["SysTick_Handler"], entry["UART_Handler"]
    elf.emit(struct.pack("<18I", *vectors).ljust(0x1700, b"\0"))
    for name in names:
        elf.symbol(name, entry[name], 0x40, "function")
        elf.emit(b"\x00\xbf" * 31 + b"\x70\x47")
    return elf


def sample(address: int) -> bytes:
    return struct.pack("<BI", 0x17, address & ~1)


def exception(action: str, number: int) -> bytes:
    return struct.pack("<BH", 0x0E, number | 1 + ["enter", "exit", "resume"].index(action) << 12)


def framed(pieces: list[tuple[int, bytes]]) -> bytes:
    """TPIU frames that carry each piece of bytes in its stream, then padding."""
    queue = [(stream, byte) for stream, data in pieces for byte in data] + [(0, 0)] * 32
    frames, at, current = bytearray(), 0, None
    while queue[at][0]:
        flags = 0
        for pair in range(8):
            (stream, byte), (following, second) = queue[at:at + 2]
            if stream != current:
                frames += bytes([stream << 1 | 1, byte][:1 + (pair < 7)])
                current, at = stream, at + (pair < 7)
            elif following != current and pair < 7:  # the new name applies after the next byte
                frames += bytes([following << 1 | 1, byte])
                flags, current, at = flags | 1 << pair, following, at + 1
            else:
                frames += bytes([byte & ~1, second][:1 + (pair < 7)])
                flags, at = flags | (byte & 1) << pair, at + 1 + (pair < 7)
        frames.append(flags)
    return bytes(frames)


def fuzz_seeds() -> list[bytes]:
    """For the images of testdata/traces, whose code begins at 0x50."""
    packets = [packet for i, other in enumerate(OTHER_PACKETS) for packet in (
        *map(sample, range(0x100, 0x300, 0x42)), other, exception("enter", 14 + i), ASLEEP,
        sample(0x70), exception("exit", 14 + i), OVERFLOW * (i % 2), exception("resume", 0))]
    return [b"".join(packets), framed([(1, packet) for packet in packets]),
            framed([piece for packet in packets for piece in ((3, packet), (2, b"\x17ETM"))])]
