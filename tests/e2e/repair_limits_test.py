"""Where the repair must claim less, or find a caller by a weaker sign."""
import firmware
import harness
from firmware import Program

LOST_CALLS_MARK = b"nGp\1\1"


class Callers(firmware.TestCase):
    def test_rounding_that_counts_from_the_start_of_the_range(self):
        program = Program({"before": "nop;" * 19 + "ret", "main": "call*; ret", "leaf": "pg; ret"},
                          base=0x401004)
        records = program.records({(0x401004 + 16, "leaf"): 3})
        self.assertEqual(self.arcs(*self.files(program.elf, [program.histogram()], records)),
                         {("main", "leaf"): 3})

    def test_address_that_was_rounded_into_code_without_a_symbol(self):
        program = Program({"gap": "nop;" * 19 + "ret", "main": "call library; ret",
                           "library": "ret", "callback": "pg; ret"})
        del program.elf.symbols[0]
        self.assertEqual(self.repaired(program, {("main", "call library"): {"callback": 3}},
                                       bucket=16), {("main", "callback"): 3})

    def test_exception_return_is_an_interrupt(self):
        elf = harness.Elf(harness.EM_ARM)
        elf.symbol("handler", elf.here + 1, 4, "function")
        elf.emit(b"\x00\xbf\x70\x47")
        records = [(back, elf["handler"] + 2, 1)
                   for back in (0xFFFFFFF9, 0xFFFFFFFC, 0xFFFFFFED, 0xFFFFFFBC, 0x1FFF0001)]
        for options in [], ["--as-recorded"]:
            self.assertEqual(self.arcs(*options, *self.files(elf, arcs=records)),
                             {("<interrupt>", "handler"): 4, ("<unknown>", "handler"): 1})

    def test_caller_that_is_named_by_its_entry(self):
        for last, others in ("ret", {}), ("call*; ret", {("task", "leaf"): 6}):
            program = Program({"main": "nop;" * 20 + last, "task": "pg; call leaf; ret",
                               "leaf": "pg; ret"})
            entries = {(program.back(caller, f"call {callee}"), callee): count
                       for (caller, callee), count in others.items()}
            records = program.records({(program.entry["main"], "task"): 1, **entries})
            self.assertEqual(self.arcs(*self.files(program.elf, arcs=records)),
                             {("main", "task"): 1, **others})


class Routes(firmware.TestCase):
    def route(self, functions, counts, first="call a", mark=b""):
        program = Program({"main": f"pg; {first}; ret", **functions})
        profile = harness.gmon(bits=64, arcs=program.records(
            {(program.back("main", first), callee): count for callee, count in counts.items()}))
        return self.arcs(self.write("image", program.elf),
                         self.write("gmon.out", profile[:8] + mark + profile[8 + len(mark):]))

    def test_a_switch_that_looks_like_a_pointer_hides_no_hop(self):
        self.assertEqual(self.route({"a": "pg; lea a; lea c; jmp b", "b": "pg; jz c; jmp*",
                                     "c": "pg; ret"}, {"a": 5, "b": 5, "c": 2}),
                         {("main", "a"): 5, ("a", "b"): 5, ("b", "c"): 2})

    def test_a_lost_record_may_have_taken_some_jumps(self):
        functions = {"a": "pg; jz b; jz lost; jmp c", "b": "pg; jz c; ret", "c": "pg; ret",
                     "lost": "pg; ret"}
        counts, certain = {"a": 10, "b": 4, "c": 6}, {("main", "a"): 10, ("a", "b"): 4}
        self.assertEqual(self.route(functions, counts), {**certain, ("a", "c"): 6})
        self.assertEqual(self.route(functions, counts, mark=LOST_CALLS_MARK),
                         {**certain, ("a", "c"): 2, ("main", "c"): 4})

    def test_no_pointer_is_ruled_out_where_a_part_of_the_route_is_unknown(self):
        functions = {"a": "pg; lea a; jz b; ret", "b": "pg; ret", "library": "ret"}
        for first, mark in ("call*", LOST_CALLS_MARK), ("call library", b""):
            self.assertEqual(self.route(functions, {"a": 9, "b": 4}, first, mark),
                             {("main", "a"): 9, ("main", "b"): 4})

    def test_routes_that_are_too_many_to_follow_prove_nothing(self):
        plain = {**{f"p{number}": "ret" for number in range(300)}, "last": "jmp b"}
        functions = {"a": "pg; jz c;" + "".join(f"jz {name};" for name in plain) + "ret",
                     "b": "pg; ret", "c": "pg; jz b; ret", **plain}
        self.assertNotIn(("c", "b"), self.route(functions, {"a": 9, "c": 4, "b": 3}))

    def test_a_simulator_records_functions_without_mcount(self):
        program = Program({"main": "call a; call x; ret", "a": "jz x; jz b; ret", "x": "jmp b",
                           "b": "ret"})
        records = [(program.back("main", step), program.entry[callee], count)
                   for step, callee, count in (("call a", "a", 9), ("call a", "b", 4),
                                               ("call x", "x", 1), ("call x", "b", 1))]
        self.assertEqual(self.arcs(*self.files(program.elf, arcs=records)),
                         {("main", "a"): 9, ("a", "b"): 4, ("main", "x"): 1, ("x", "b"): 1})


if __name__ == "__main__":
    harness.main()
