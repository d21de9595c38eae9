"""The short C++ names that reports print are taken as input."""
import struct

import harness

# With their frames: the first pushes two registers and calls r0.
FUNCTIONS = {"_ZN3drv4eachINS_3DevEEEvT_.constprop.0": [0xB510, 0x4780, 0xBD10],
             "_ZN3drv4UartILi1EE4pollEj": [0xB084, 0xB004, 0x4770],  # 16 bytes
             "_ZN3drv4UartILi3EE4pollEj.isra.0": [0xB090, 0xB010, 0x4770]}  # 64 bytes


class ShortNames(harness.TestCase):
    def setUp(self):
        super().setUp()
        elf = harness.Elf(harness.EM_ARM)
        for symbol, code in FUNCTIONS.items():
            elf.symbol(symbol, elf.here | 1, 6, "function")
            elf.emit(struct.pack("<3H", *code))
        self.write("a.out", elf)
        self.write("list", "".join(f"{elf[symbol] - 1:#x}\n" for symbol in FUNCTIONS))

    def test_a_symspec_may_end_in_the_suffix_of_a_clone(self):
        top = self.run_program("--top", "a.out", "list").stdout
        for name, whole in (("drv::each<…>.constprop.0", "drv::each<drv::Dev>"),
                            ("Uart<…>::poll.isra.0", "drv::Uart<3>::poll")):
            self.assertIn(name, top)
            row, = harness.parse_flat(self.run_program("-b", f"-p{name}", "a.out", "list").stdout)
            self.assertIn(whole, row)
        self.assertIn("no function", self.refusal("-pUart<1>::poll.isra.0", "a.out", "list"))

    def test_pointer_targets(self):
        for caller, callee, depth in (("each<…>.constprop.0", "Uart<1>::poll", 24),
                                      ("drv::each", "Uart<3>::poll", 72)):
            self.write("calls", f"caller\tcallee\n{caller}\t{callee}\n")
            report = self.run_program("--stack-usage=each", "--calls=calls").stdout
            self.assertRegex(report, rf"\n +{depth} .* drv::each<")

    def test_a_target_must_be_one_function(self):
        self.write("calls", "caller\tcallee\neach\tpoll\n")
        self.assertIn("calls:2: poll may be", self.refusal("--stack-usage", "--calls=calls"))


if __name__ == "__main__":
    harness.main()
