"""A scripted GDB server with a Cortex-M behind it, in the manner of each real one."""
import dataclasses
import itertools
import re
import signal
import socket
import struct
import subprocess
import threading
import time
from collections.abc import Callable, Iterable

CORE = [f"r{number}" for number in range(13)] + ["sp", "lr", "pc"]
PCSR, DEMCR, TRCENA = 0xE000101C, 0xE000EDFC, 1 << 24
RAM, STACK_TOP = 0x20000000, 0x20002000


class Image:
    """The symbols and loaded bytes of a little-endian ELF32 file."""

    def __init__(self, content: bytes) -> None:
        offset, count = struct.unpack_from("<I12xH", content, 32)
        headers = [struct.unpack_from("<10I", content, offset + 40 * i) for i in range(count)]
        self.sections = {address: content[start:start + size]
                         for _, kind, flags, address, start, size, *_ in headers
                         if kind == 1 and flags & 2}
        _, _, _, _, start, size, link, *_ = next(header for header in headers if header[1] == 2)
        names = content[headers[link][4]:]
        self.symbols = {names[name:names.index(0, name)].decode(): value & ~(info & 15 == 2)
                        for name, value, info in struct.iter_unpack("<II4xB3x",
                                                                    content[start:start + size])}

    def load(self) -> dict[int, bytearray]:
        """The board's memories, by address."""
        memory = {RAM: bytearray(STACK_TOP - RAM), DEMCR: bytearray(4)}
        for address, content in self.sections.items():
            if RAM <= address < STACK_TOP:
                memory[RAM][address - RAM:address - RAM + len(content)] = content
            else:
                memory[address] = bytearray(content + bytes(-len(content) % 4))
        return memory


@dataclasses.dataclass
class Scene:
    """What one halt shows. With a `stop` packet, the core stops there unasked."""
    registers: dict[str, int]
    words: dict[int, int] = dataclasses.field(default_factory=dict)
    stop: str = ""
    log: str = ""

    def store(self, memory: dict[int, bytearray]) -> None:
        for address, word in self.words.items():
            struct.pack_into("<I", memory[RAM], address - RAM, word)


def describe(*registers: str) -> str:
    """Each register is NAME or NAME:NUMBER."""
    return "<feature name='f'>" + "".join(
        f'<reg name="{name}" bitsize="32"' + f' regnum="{number}"' * bool(number) + "/>"
        for name, _, number in (register.partition(":") for register in registers)) + "</feature>"


@dataclasses.dataclass(frozen=True)
class Manner:
    features: str
    most_read: int
    registers: tuple[str, ...] = (*CORE, "xpsr", "msp", "psp")
    in_g: int = 17
    halt_reply: str = "T02"
    greeting: str = ""
    monitor: tuple[str, ...] = ()  # the commands that it knows
    complaint: str = ""  # is printed before "OK" for any other; else the reply is empty
    detach_resumes: bool = True
    while_running: str = "ignores"  # or "answers" requests, or "stops" and loses them
    needs_scan: bool = False
    packs_runs: bool = False


XML, NO_ACK = ";qXfer:features:read+", ";QStartNoAckMode+"
MANNERS = {
    "qemu": Manner("PacketSize=1000" + XML, 2048, (*CORE, "xpsr:25"), halt_reply="T02thread:01;",
                   greeting="T02thread:01;", complaint="unknown command\n", while_running="stops"),
    "openocd": Manner("PacketSize=4000" + XML + NO_ACK, 8192, (*CORE, "xPSR", "msp", "psp"),
                      monitor=("resume",), detach_resumes=False, while_running="answers"),
    "pyocd": Manner("PacketSize=800;QNonStop+" + XML + NO_ACK, 1022, in_g=19,
                    halt_reply="T0207:00000000;0d:00100020;thread:1;"),
    "probe-rs": Manner("PacketSize=1000" + XML + NO_ACK, 2046, in_g=16, halt_reply="S02",
                       complaint="Supported Commands:\n", detach_resumes=False, packs_runs=True),
    "black-magic": Manner("PacketSize=400" + XML, 512, (*CORE, "xpsr:25", "msp", "psp"), in_g=19,
                          monitor=("swdp_scan",), needs_scan=True),
    "j-link": Manner("PacketSize=4000" + XML + NO_ACK, 8192, halt_reply="T05thread:0000DEAD;",
                     monitor=("go", "halt"), detach_resumes=False, while_running="answers"),
    # As nios2-gdb-server is taken to be: no features, no description and no `p`.
    "plain": Manner("", 128, tuple(CORE), in_g=16, halt_reply="S05", detach_resumes=False),
}


def frame(body: str) -> bytes:
    return f"${body}#{sum(body.encode()) % 256:02x}".encode()


class Server(threading.Thread):
    """Serves one connection. The program exits once the scenes or the PCs have all been shown."""

    def __init__(self, manner: Manner, image: Image, scenes: Iterable[Scene] = (),
                 pcs: Iterable[int | Scene] | None = None) -> None:
        super().__init__(daemon=True)
        self.manner, self.scenes, self.pcs = manner, iter(scenes), pcs and iter(pcs)
        self.memory = image.load()
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        # May change what is sent, given the request that it answers.
        self.tamper: Callable[[str, bytes], bytes] = lambda request, reply: reply
        self.requests: list[str] = []
        self.reads: list[tuple[int, int]] = []
        self.scene, self.last_sent, self.halts = Scene({}), b"", 0
        self.running, self.acknowledges, self.non_stop = False, True, False
        self.attached = not manner.needs_scan
        self.scanned = False

    def send(self, body: str) -> None:
        if self.manner.packs_runs:
            body = re.sub(r"(.)\1{8,90}", lambda run: f"{run[1]}*{chr(28 + len(run[0]))}", body)
        self.last_sent = frame(body)
        self.peer.sendall(self.tamper((self.requests or [""])[-1], self.last_sent))

    def run(self) -> None:
        with self.listener, self.listener.accept()[0] as self.peer:
            self.peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            try:
                if self.manner.greeting:
                    self.send(self.manner.greeting)
                held = b""
                while received := self.peer.recv(4096):
                    held += received
                    while token := re.match(rb"[^$]|\$[^#]*#..", held, re.S):
                        held = held[token.end():]
                        self.take(token[0])
            except ConnectionError:
                pass

    def take(self, token: bytes) -> None:
        if token == b"\3" or (self.running and self.manner.while_running == "stops"
                              and token != b"+"):
            self.requests.append("^C")
            if self.running:
                self.stop(self.manner.halt_reply)
        elif token == b"-":
            self.peer.sendall(self.tamper("-", self.last_sent))
        elif token != b"+" and (not self.running or self.non_stop
                                or self.manner.while_running == "answers"):
            request = token[1:-3].decode()
            assert frame(request) == token
            self.requests.append(request)
            if self.acknowledges:
                self.peer.sendall(b"+")
            if (reply := self.answer(request)) is not None:
                self.send(reply)

    def stop(self, reply: str) -> None:
        self.running = False
        self.halts += 1
        self.scene.store(self.memory)
        if self.scene.log:
            self.send("O" + self.scene.log.encode().hex())
        self.send(reply)

    def resume(self) -> None:
        self.running = True
        if not self.pcs:
            self.scene = next(self.scenes, Scene({}, stop="W00"))
            if self.scene.stop:
                self.stop(self.scene.stop)

    def register(self, described: str) -> str:
        return struct.pack("<I", self.scene.registers.get(described.split(":")[0].lower(), 0)).hex()

    def read_pcsr(self) -> str:
        pc: int | Scene = 0
        if self.pcs and self.memory[DEMCR][3] & 1:
            pc = next(self.pcs, Scene({}, stop="W00")) if self.running else 0xFFFFFFFF
        if isinstance(pc, Scene):
            self.stop(pc.stop)
            pc = 0xFFFFFFFF
        return struct.pack("<I", pc).hex()

    def read(self, address: int, size: int) -> str:
        self.reads.append((address, size))
        if (address, size) == (PCSR, 4):
            return self.read_pcsr()
        for start, content in self.memory.items():
            if start <= address <= start + len(content) - size and size <= self.manner.most_read:
                return content[address - start:address - start + size].hex()
        return "E14"

    def document(self, name: str, offset: int, size: int) -> str:
        text = {"target.xml": '<?xml version="1.0"?><!DOCTYPE target SYSTEM "gdb-target.dtd">'
                              '<target><!-- <reg name="pc" bitsize="8"/> -->'
                              '<xi:include href="core.xml"/></target>',
                "core.xml": describe(*self.manner.registers)}[name]
        return "lm"[offset + size < len(text)] + text[offset:offset + size]

    def monitor(self, command: str) -> str:
        if command not in self.manner.monitor:
            if self.manner.complaint:
                self.send("O" + self.manner.complaint.encode().hex())
            return "OK" if self.manner.complaint else ""
        self.running |= command in ("resume", "go")
        self.scanned |= command.endswith("scan")
        return "OK"

    def answer(self, request: str) -> str | None:
        manner = self.manner
        word, *arguments = re.split("[:,;]", request)
        if request in ("c", "vCont;c") or request[0] == "F":
            self.resume()
            return "OK" if self.non_stop else None
        if word == "qSupported":
            return manner.features
        if word in ("QStartNoAckMode", "QNonStop") and word in manner.features:
            self.acknowledges &= word == "QNonStop"
            self.non_stop |= word == "QNonStop"
            return "OK"
        if word == "qXfer":
            return self.document(arguments[2], int(arguments[3], 16), int(arguments[4], 16))
        if word == "qRcmd":
            return self.monitor(bytes.fromhex(arguments[0]).decode())
        self.attached |= request == "vAttach;1" and self.scanned
        if word in ("?", "vAttach"):
            return "T05" if self.attached else "W00"
        if word == "g":
            return "".join(map(self.register, manner.registers[:manner.in_g]))
        if word[0] == "p" and manner.features:
            return self.register(manner.registers[int(word[1:], 16)])
        if word[0] == "m":
            return self.read(int(word[1:], 16), int(arguments[0], 16))
        if word == f"M{DEMCR:x}":
            self.memory[DEMCR][:] = bytes.fromhex(arguments[1])
            return "OK"
        if word == "D":
            self.running |= manner.detach_resumes
            self.attached = False
            return "OK"
        return ""


def endless(*scenes: Scene) -> Iterable[Scene]:
    return itertools.cycle(scenes)


def interrupt_when(condition: Callable[[], bool], command: list[str], number: int = signal.SIGINT
                   ) -> "subprocess.CompletedProcess[str]":
    """Ends a run by what the server has seen, however long the machine takes to get there."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          text=True) as process:
        while not condition() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(number)
        output = process.communicate(timeout=60)
    return subprocess.CompletedProcess(command, process.returncode, *output)
