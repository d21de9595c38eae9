"""States of the Cortex-M in testdata/debugger/board.S, whose stacks are known from its source."""
import gdb_server
import harness
from gdb_server import RAM, STACK_TOP, Scene

BOARD = harness.TESTDATA / "debugger/board.elf"
IMAGE = gdb_server.Image(BOARD.read_bytes())
AT = IMAGE.symbols
TO_THREAD, TO_TASK = 0xFFFFFFF9, 0xFFFFFFFD
TASK_STACK = RAM + 0x1000


def code(word):
    return AT[word] | 1 if isinstance(word, str) else word


def scene(pc, lr, *stack, top=STACK_TOP, stop="", **registers):
    """The stack's words are given from sp up, each a number or a label."""
    sp = top - 4 * len(stack)
    return Scene({"pc": code(pc) & ~1, "lr": code(lr), "sp": sp, **registers},
                 {sp + 4 * i: code(word) for i, word in enumerate(stack)}, stop)


def in_main(after):
    return 0, 0, after, 0, "after_main"


# The large frame is full of stale return addresses.
DEEP = scene("in_leaf", "after_relay", *["after_work"] * 125, *in_main("after_outer"))
DEEP_STACK = "reset;main;outer;relay;leaf"
WORKING = scene("in_leaf", "after_work", 0, "task_exit", top=TASK_STACK)
STARTING = scene("main", "after_main")


def conversations():
    """What servers say to a client that takes one sample, with "zz" for each checksum."""
    names = gdb_server.MANNERS["qemu"].registers
    registers = b"".join(DEEP.registers.get(name, 0).to_bytes(4, "little") for name in names).hex()
    stack = b"".join(word.to_bytes(4, "little") for word in DEEP.words.values()).hex()
    sample = ["O" + b"reset detected".hex(), "T02thread:01;", registers, stack[-40:], "00000020",
              "41* 00"]
    return ["".join(f"+${reply}#zz" for reply in replies).encode() + b"%Stop:T05#zz-"
            for replies in (
                ["T02", "PacketSize=1000;qXfer:features:read+;QStartNoAckMode+", "OK", "S05",
                 'm<target><xi:include href="a}\x03"/><xi:include href="b"/>', "l</target>",
                 "l" + gdb_server.describe(*names), *sample],
                ["QNonStop+", "W00", "", "OK", "T05hwbreak:;", *sample, "E01", "X09"])]
