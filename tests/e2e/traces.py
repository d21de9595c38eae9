"""The traces of testdata/traces/program.c, and other forms of them."""
import gzip
import re

import harness

FOLDER = harness.TESTDATA / "traces"


def text(name: str) -> str:
    return gzip.decompress((FOLDER / f"{name}.gz").read_bytes()).decode()


def executed(image: str) -> list[tuple[int, int, int]]:
    """The address, opcode and size of each instruction, as QEMU's plugin logged them."""
    run = []
    for fields in re.findall(r"^0, 0x(\w+), 0x(\w+),", text(f"{image}.execlog7"), re.M):
        address, opcode = (int(field, 16) for field in fields)
        is_long = opcode & 3 == 3 if image == "rv32" else opcode & 0xF800 >= 0xE800
        run.append((address, opcode if is_long else opcode & 0xFFFF, 4 if is_long else 2))
    return run


def address_list(run: list[tuple[int, int, int]]) -> str:
    return "".join(f"{address:#x}\n" for address, _, _ in run)


TARMAC_FORMS = [
    "{index} clk IT ({index}) {address:08x} {opcode} T thread_s : OP r0\n{index} clk R r0 00000000",
    "{index} clk cpu0 IS ({index}) {address:08x}:0000{address:08x}_NS {opcode} T thread_s : OP",
    "{index}.500us IT {address:08x} {opcode}        OP\n{index}.600us E ATOMIC 1",
    "  {index} cs IF ({address:016x}) {opcode} T  ---_- :  op",
    "  {index} cyc IT ({address:08x}:{index:08x}) {address:08x}     {opcode} T16 OP",
    "  {index} tic ES  ({address:08x}:{opcode})  T thrd_s:  OP\n     LD 20000000 ........",
]


def tarmac(form: str, run: list[tuple[int, int, int]]) -> str:
    return "".join(form.format(index=index, address=address, opcode="".join(
        f"{opcode >> 8 * at & 0xFFFF:04x}" for at in range(0, size, 2))) + "\n"
        for index, (address, opcode, size) in enumerate(run))


def spike(run: list[tuple[int, int, int]], listing: bool, commits: bool) -> str:
    ecall = 0x73
    return "".join(
        f"core   0: {address:#010x} ({opcode:#010x}) op\n" * listing
        + (f"core   0: exception trap_machine_ecall, epc {address:#010x}\n" * listing
           if opcode == ecall else
           f"core   0: 3 {address:#010x} (0x{opcode:0{2 * size}x}) x5  0x00001000\n" * commits)
        for address, opcode, size in run)


def fuzz_seeds() -> list[bytes]:
    """Pieces of each form, from the start of the run, among its interrupts and among its tasks."""
    arm, riscv = executed("cortex-m3"), executed("rv32")
    forms = [text(path.stem) for path in sorted(FOLDER.glob("*.gz"))]
    forms += [tarmac(form, arm) for form in TARMAC_FORMS]
    forms += [address_list(riscv), spike(riscv, True, True), spike(riscv, False, True)]
    return [form[start:start + 16000].encode() for form in forms
            for start in (0, len(form) // 4, max(0, len(form) - 16000))]
