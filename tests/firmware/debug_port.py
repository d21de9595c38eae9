"""A Cortex-M3 behind a JTAG debug port, for OpenOCD's remote_bitbang driver. It runs no code: each
halt shows the next scene, and DWT_PCSR the PC of the next."""
import socket
import struct
import threading
from collections.abc import Iterable

from gdb_server import CORE, DEMCR, PCSR, TRCENA, Image, Scene

IDCODE = 0x4BA00477
DHCSR, DCRSR, DCRDR, DFSR, AIRCR = 0xE000EDF0, 0xE000EDF4, 0xE000EDF8, 0xE000ED30, 0xE000ED0C
REGISTER_READY, HALTED, RETIRED, WAS_RESET = 1 << 16, 1 << 17, 1 << 24, 1 << 25
CONSTANTS = {0xE000ED00: 0x412FC231, 0xE0001000: 0x40000000, 0xE0002000: 0x260}  # CPUID, DWT, FPB
REGISTERS = [*CORE, "xpsr", "msp", "psp"]
# The states of the test access port, and where each goes with TMS low and high.
NEXT = {"reset": ("idle", "reset"), "idle": ("idle", "select D"),
        "select D": ("capture D", "select I"), "select I": ("capture I", "reset")}
for path in "DI":
    NEXT |= {f"capture {path}": (f"shift {path}", f"exit {path}"),
             f"shift {path}": (f"shift {path}", f"exit {path}"),
             f"exit {path}": (f"pause {path}", f"update {path}"),
             f"pause {path}": (f"pause {path}", f"go on {path}"),
             f"go on {path}": (f"shift {path}", f"update {path}"),
             f"update {path}": ("idle", "select D")}
ABORT, DEBUG_PORT, ACCESS_PORT, IDENTIFY = 8, 10, 11, 14


class Core:
    def __init__(self, image: Image, scenes: Iterable[Scene], has_pcsr: bool) -> None:
        self.memory, self.scenes, self.has_pcsr = image.load(), iter(scenes), has_pcsr
        self.scene, self.halted, self.halts, self.was_reset = Scene({}), False, 0, False
        self.words = {DHCSR: 0, DCRDR: 0, DEMCR: 0}
        self.scenes_shown = 0
        self.harm: list[str] = []  # what a profiler must not cause

    def next_scene(self) -> Scene:
        self.scenes_shown += 1
        return next(self.scenes)

    def read(self, address: int) -> int:
        if address == DHCSR:
            was_reset, self.was_reset = self.was_reset, False
            return (self.words[DHCSR] & 15 | REGISTER_READY | (HALTED if self.halted else RETIRED)
                    | was_reset * WAS_RESET)
        if address == DFSR:
            return self.halted
        if address == PCSR and self.has_pcsr and self.words[DEMCR] & TRCENA:
            return 0xFFFFFFFF if self.halted else self.next_scene().registers["pc"]
        if address >= 0xE0000000:
            return self.words.get(address, CONSTANTS.get(address, 0))
        for start, content in self.memory.items():
            if start <= address < start + len(content):
                return int(struct.unpack_from("<I", content, address - start)[0])
        self.harm.append(f"read {address:#x}")
        return 0

    def write(self, address: int, word: int) -> None:
        if address in self.words:
            self.words[address] = word
        if address == DHCSR:
            if word & 3 == 3 and not self.halted:
                self.halts += 1
                self.scene = self.next_scene()
                self.scene.store(self.memory)
            self.halted = word & 3 == 3
        elif address == DCRSR and not word >> 16:
            name = REGISTERS[word] if word < len(REGISTERS) else ""
            self.words[DCRDR] = self.scene.registers.get(name, 0) | (name == "xpsr") << 24
        elif address in (DCRSR, AIRCR) or address < 0xE0000000:
            self.harm.append(f"wrote {word:#x} to {address:#x}")


class DebugPort(threading.Thread):
    def __init__(self, core: Core) -> None:
        super().__init__(daemon=True)
        self.core = core
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.state, self.instruction, self.shifted, self.length = "reset", IDENTIFY, 0, 1
        self.result = self.power = self.select = self.control = self.address = 0

    def access_debug_port(self, register: int, word: int | None) -> None:
        if word is None:
            self.result = [0x2BA01477, self.power | self.power << 1, self.select, 0][register // 4]
        elif register == 4:
            self.power = word & 0x50000000
        elif register == 8:
            self.select = word

    def access_memory_port(self, register: int, word: int | None) -> None:
        if self.select >> 24:  # there is only one
            self.result = 0
        elif 12 <= register < 32:
            address = self.address & ~3 if register == 12 else self.address & ~15 | register & 12
            if word is None:
                self.result = self.core.read(address)
            else:
                self.core.write(address, word)
            if register == 12 and self.control & 0x30:
                self.address += 1 << (self.control & 3)
        elif word is None:
            self.result = {0: self.control | 0x40, 4: self.address, 0xF8: 0xE00FF003,
                           0xFC: 0x24770011}.get(register, 0)
        elif register == 0:
            self.control = word & ~0x20  # no packed transfers
        elif register == 4:
            self.address = word

    def clock(self, tms: int, tdi: int) -> None:
        if self.state.startswith("shift"):
            self.shifted = self.shifted >> 1 | tdi << self.length - 1
        self.state = state = NEXT[self.state][tms]
        if state == "reset":
            self.instruction = IDENTIFY
        elif state == "capture I":
            self.shifted, self.length = 1, 4
        elif state == "update I":
            self.instruction = self.shifted
        elif state == "capture D":
            self.shifted, self.length = ((IDCODE, 32) if self.instruction == IDENTIFY
                                         else (self.result << 3 | 2, 35)
                                         if self.instruction in (ABORT, DEBUG_PORT, ACCESS_PORT)
                                         else (0, 1))
        elif state == "update D":
            register = (self.shifted & 6) << 1
            word = None if self.shifted & 1 else self.shifted >> 3
            if self.instruction == DEBUG_PORT:
                self.access_debug_port(register, word)
            elif self.instruction == ACCESS_PORT:
                self.access_memory_port(self.select & 0xF0 | register, word)

    def run(self) -> None:
        with self.listener, self.listener.accept()[0] as peer:
            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            was_high = False
            while commands := peer.recv(1 << 16):
                answers = bytearray()
                for command in commands:
                    if command == ord("R"):
                        answers.append(ord("0") + (self.shifted & 1))
                    elif command >> 3 == ord("0") >> 3:
                        if command & 4 and not was_high:
                            self.clock(command >> 1 & 1, command & 1)
                        was_high = bool(command & 4)
                peer.sendall(answers)
