"""Profiles rebuilt from the RAM of a Nios II or Nios V HAL program."""
import dataclasses

import harness
import profile_forms as forms
import reading

RAM = 0x800000


class Dumps(reading.TestCase):
    def setUp(self):
        super().setUp()
        self.use(self.firmware(), width=32)
        self.memory = forms.HalMemory(self.profile, RAM)

    def firmware(self, table=forms.HalMemory.TABLE):
        elf = reading.program(harness.EM_NIOS2)
        elf.section(".rwdata", RAM, "aw")
        elf.emit(forms.HalMemory.HEAP)
        elf.symbol("alt_gmon_data", RAM + forms.HalMemory.BLOCK, 36, "object")
        elf.symbol("__mcount_fn_head", RAM + table, 256, "object")
        return elf

    def test_what_gdb_took_from_a_running_program(self):
        folder = harness.TESTDATA / "producers/hal"
        for name in "ram.bin", "ram.srec", "ram.hex":
            rows = self.flat(folder / "firmware.elf", folder / name)
            self.assertEqual((rows["leaf"][2:], rows["work"][2:]), ((1, 1000), (0.04, 40)), name)

    def test_a_raw_dump_may_start_anywhere(self):
        data = bytes(self.memory.data)
        for content in data, data[self.memory.BLOCK:], bytes(5 << 20) + data + b"\xff" * 999:
            self.assert_right(content)

    def test_the_load_copy_may_come_first(self):
        data = self.memory.data
        data[8:8 + 36] = data[self.memory.LOAD_COPY:][:36]
        self.assert_right(data)
        self.assert_right(self.memory.srecords())

    def test_records_as_an_editor_saves_them(self):
        self.assert_right("\ufeff" + self.memory.srecords().lower().replace("\r\n", " \n\n"))

    def test_files_of_several_memories_may_be_joined(self):
        folder = harness.TESTDATA / "producers/hal"
        for name in "ram.srec", "ram.hex":
            first, *data, last = (folder / name).read_text().splitlines(keepends=True)
            joined = self.put("".join([first, *data[19:], last, first, *data[:20], last]))
            self.assertEqual(self.flat(folder / "firmware.elf", joined)["leaf"][2:], (1, 1000))

    def test_sampling_never_started(self):
        memory = forms.HalMemory(dataclasses.replace(self.profile, bins=[]), RAM)
        self.assertEqual(self.arcs("a.out", self.put(memory.data)), reading.CALLS)

    def test_the_sum_is_the_file_that_the_vendor_tool_writes(self):
        self.run_program("-s", "a.out", self.put(self.memory.data))
        arcs = sorted((caller - 4, callee, count) for caller, callee, count in self.profile.arcs)
        self.assertEqual((self.folder / "gmon.sum").read_bytes(),
                         b"".join(dataclasses.replace(self.profile, arcs=arcs).tagged()))

    def test_loops_and_wild_pointers(self):
        node = self.memory.arc_nodes[0]
        for pointer, cause in ((node, "a list loops"), (0xDEADBEE0, "outside the dump"),
                               (node + 1, "misaligned")):
            self.memory.poke(node, pointer)
            self.assertRegex(self.refused(self.memory.data), f"at address {pointer:#x}: .*{cause}")
            self.assertEqual(self.salvaged(self.memory.data)["emit"], (256, 70000))

    def test_a_dump_that_lacks_the_heap(self):
        self.assertIn("the histogram lies outside the dump",
                      self.refused(self.memory.data[:self.memory.HEAP]))

    def test_lost_and_garbled_records(self):
        lines = self.memory.srecords().splitlines(keepends=True)
        last = len(lines) - 2
        self.assertIn("outside the dump", self.refused("".join(lines[:last] + lines[last + 1:])))
        lines[last] = lines[last].replace("00", "01", 1)
        self.assertIn(f"input:{last + 1}: the record is garbled", self.refused("".join(lines)))
        self.assertEqual(self.salvaged("".join(lines))["parse"], (700, 5))

    def test_another_build(self):
        self.write("a.out", self.firmware(table=0x180))
        self.assertIn("__mcount_fn_head at 0x800200, and the image at 0x800180",
                      self.refused(self.memory.data))
        self.assert_right(self.memory.data, "--force")

    def test_only_a_raw_dump_needs_the_symbol(self):
        self.write("a.out", reading.program(harness.EM_NIOS2))
        self.assertIn("alt_gmon_data", self.refused(self.memory.data))
        self.assert_right(self.memory.srecords())


if __name__ == "__main__":
    harness.main()
