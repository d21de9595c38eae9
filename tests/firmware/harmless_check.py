"""The runtime on cores, compilers and memories that could make it harm the target or tell lies."""
import dataclasses
import re
import subprocess

import boards
import harness


def without_board(flags, machine, code=0, ram=0x20000000):
    port = dataclasses.replace(boards.CORTEX_M, board_source="", code=code, ram=ram)
    return boards.Board(port, machine, flags, machine)


def address_of(board, image, symbol):
    return int(re.search(rf"(\w+) \w {symbol}\n", board.tool("nm", image))[1], 16)


class FloatingPoint(harness.TestCase):
    def test_a_warm_reset_boots_and_calls_leave_the_fpu_unused(self):
        board = without_board(boards.M4F, "mps2-an386")
        image = board.build(self.folder / "a.elf", "warm_reset.c", "-O2", *board.counting)
        # Flash alone, so that the emulator leaves RAM as it was.
        board.tool("objcopy", "-O", "binary", image, self.folder / "flash")
        console = board.run(self.folder / "flash", ["-action", "reboot=reset"]).decode()
        self.assertEqual(boards.told_by(console), {"fpu_used": 0, "fpu_used_after_reset": 0})

    def test_no_compiler_puts_an_fpu_or_vector_instruction_in_the_runtime(self):
        gcc = without_board("-mthumb -mcpu=cortex-m55 -mfloat-abi=hard", "mps3-an547")
        for board in gcc, gcc.by_clang():
            image = board.compile(self.folder / "a.elf", "-O3", "-r", *board.counting,
                                  boards.SAMPLER)
            listing = board.tool("objdump", "-d", "--no-show-raw-insn", image)
            self.assertIn("<nios_gprof_stacks_sample>:", listing)
            self.assertEqual(re.findall(r":\t(v[a-z].*)", listing), [])


class TrustZone(harness.TestCase):
    secure = without_board("-mthumb -mcpu=cortex-m33 -mcmse", "mps2-an505", 0x10000000, 0x38000000)
    non_secure = without_board("-mthumb -mcpu=cortex-m33", "mps2-an505", 0x200000, 0x300000)

    def interrupted(self, secure_flags, non_secure_flags):
        """What the handler saw, and where the Non-secure image spins."""
        first = self.secure.build(self.folder / "secure.elf", "trustzone.c", "-O2", boards.SAMPLER,
                                  *secure_flags)
        second = self.non_secure.build(self.folder / "other.elf", "trustzone.c", "-O2",
                                       boards.SAMPLER, *non_secure_flags)
        console = self.secure.run(first, ["-device", f"loader,file={second}"]).decode()
        return boards.told_by(console), {
            "pc": address_of(self.non_secure, second, "spin"),
            "sp": address_of(self.non_secure, second, "process_stack") - 4}

    def test_a_secure_timer_finds_non_secure_code_on_either_stack(self):
        for stack in [], ["-DPROCESS_STACK"]:
            self.assertEqual(*self.interrupted(["-DTIMER"], stack))

    def test_a_non_secure_timer_invents_no_place_for_secure_code(self):
        self.assertEqual(self.interrupted([], ["-DTIMER"])[0], {"pc": 0, "sp": 0})


class Toolchains(harness.TestCase):
    def count_calls(self, board, *arguments):
        image = board.build(self.folder / "a.elf", "allocations.c", "-O2", *arguments)
        files = image, self.write("uart.log", board.run(image))
        self.assertEqual(self.arcs(*files)["packets", "allocate"], 1000)
        return files

    def test_execute_only_flash(self):
        flags = ["-mpure-code", "-DNIOS_GPROF_EXECUTE_ONLY"]
        for board in boards.BOARDS["ARMv6M"], boards.BOARDS["ARMv7M"]:
            runtime = board.compile(self.folder / "runtime.o", "-O2", "-r", *flags, *board.counting,
                                    boards.SAMPLER)
            self.assertNotRegex(board.tool("objdump", "-d", runtime), r"\[pc|\.word")
            self.assertEqual(set(re.findall(r" \.text\S* .* (A\w+) ",
                                            board.tool("readelf", "-SW", runtime))), {"AXy"})
            files = self.count_calls(board, flags[1], *board.counting)
            self.assertIn("did not read its code", self.run_program(*files).stderr)

    def test_nios_ii_answers_to_the_older_name_of_the_hook(self):
        board = boards.BOARDS["NiosII"]
        self.count_calls(board, *board.counting,
                         "-Wl,--wrap=_mcount,--defsym=__wrap__mcount=mcount")

    def test_a_clang_that_gives_rv32_no_caller_does_not_link(self):
        board = boards.BOARDS["RV32IMAFDC_clang"]
        arguments = [board, "-Xclang", "-pg", *board.counting[1:]]
        if int(subprocess.check_output([self.need("clang"), "-dumpversion"]).split(b".")[0]) >= 20:
            self.count_calls(*arguments)
            return
        with self.assertRaisesRegex(boards.BuildError, "undefined symbol: _mcount"):
            self.count_calls(*arguments)


if __name__ == "__main__":
    harness.main()
