"""An arc's caller is the function that made the call, whatever the runtime wrote."""
import struct

import firmware
import harness
from firmware import Program


class CallSites(firmware.TestCase):
    def test_trailing_call_returns_into_the_next_function(self):
        program = Program({"failed": "pg; call panic", "innocent": "pg; ret", "panic": "pg; ret"})
        entries = {("failed", "call panic"): {"panic": 1}}
        self.assertEqual(self.repaired(program, entries), {("failed", "panic"): 1})
        self.assertEqual(self.repaired(program, entries, "--as-recorded"),
                         {("innocent", "panic"): 1})

    def test_rounded_address_falls_in_the_function_before(self):
        functions = {"leaf": "pg; ret"}
        for size in range(1, 17):
            functions[f"before{size}"] = "nop;" * (size + 16) + "ret"
            functions[f"caller{size}"] = "call leaf; ret"
        entries = {(f"caller{size}", "call leaf"): {"leaf": size} for size in range(1, 17)}
        for bucket in (1, 2, 8, 16):
            self.assertEqual(self.repaired(Program(functions), entries, bucket=bucket),
                             {(f"caller{size}", "leaf"): size for size in range(1, 17)})

    def test_runtime_that_records_the_call_itself(self):
        program = Program({"main": "call wrapper; call other; ret", "wrapper": "pg; jmp heavy",
                           "heavy": "pg; ret", "other": "pg; ret"})
        first, second = program.entry["main"], program.back("main", "call wrapper")
        records = program.records({(first, "wrapper"): 3, (first, "heavy"): 3,
                                   (second, "other"): 2})
        self.assertEqual(self.arcs(*self.files(program.elf, arcs=records)),
                         {("main", "wrapper"): 3, ("wrapper", "heavy"): 3, ("main", "other"): 2})

    def test_call_itself_is_not_taken_for_the_return_of_the_one_before(self):
        program = Program({"main": "nop; call other; call wrapper; ret", "heavy": "pg; ret",
                           "wrapper": "pg; jz heavy; ret", "other": "pg; ret"})
        second = program.back("main", "call other")
        records = program.records({(second - 5, "other"): 2, (second, "wrapper"): 3,
                                   (second, "heavy"): 3})
        self.assertEqual(self.arcs(*self.files(program.elf, arcs=records)),
                         {("main", "other"): 2, ("main", "wrapper"): 3, ("wrapper", "heavy"): 3})

    def test_sum_of_a_runtime_that_rounds_and_one_that_does_not(self):
        program = Program({"before": "nop;" * 19 + "ret", "main": "call leaf; ret",
                           "leaf": "pg; ret"})
        entries = {(program.back("main", "call leaf"), "leaf"): 4}
        records = program.records(entries) + program.records(entries, bucket=16)
        self.assertEqual(self.arcs(*self.files(program.elf, arcs=records)), {("main", "leaf"): 8})

    def test_return_address_that_a_kernel_made_up_is_no_caller(self):
        for last, offset in ("ret", 0), ("ret", 2), ("ret", 4), ("call panic", 0):
            program = Program({"before": f"nop; nop; {last}", "catcher": "nop;" * 9 + "call panic",
                               "task": "pg; call leaf; ret", "leaf": "pg; ret", "panic": "ret"})
            records = program.records({(program.entry["catcher"] + offset, "task"): 1,
                                       (program.back("task", "call leaf"), "leaf"): 6})
            self.assertEqual(self.arcs(*self.files(program.elf, arcs=records)),
                             {("<unknown>", "task"): 1, ("task", "leaf"): 6})

    def test_mcount_call_of_an_inlined_function_is_no_call_of_its_host(self):
        program = Program({"host.cold": "pg; ret", "main": "call host; ret",
                           "host": "pg; jz host.cold; pg; ret"})
        site = program.back("main", "call host")
        records = [(site, program.after["host", 0], 1), (site, program.after["host", 2], 500),
                   (site, program.after["host.cold", 0], 20)]
        self.assertEqual(self.arcs(*self.files(program.elf, arcs=records)), {("main", "host"): 1})

    def test_sum_from_gnu_gprof_names_callers_by_their_entries(self):
        program = Program({"failed": "pg; call panic", "next": "pg; call panic; ret",
                           "panic": "pg; ret"})
        records = [(program.entry["next"], program.entry["panic"], 4)]
        self.assertEqual(self.arcs(*self.files(program.elf, arcs=records)), {("next", "panic"): 4})

    def test_calls_from_an_interrupt_are_kept(self):
        program = Program({"main": "pg; call leaf; ret", "leaf": "pg; nop; nop; nop; nop; ret"})
        records = program.records({(0xFFFFFFF9, "leaf"): 9999,
                                   (program.back("main", "call leaf"), "leaf"): 1})
        samples = program.histogram({program.entry["leaf"] + 4: 1000})
        files = self.files(program.elf, [samples], records)
        self.assertEqual(self.arcs(*files), {("<unknown>", "leaf"): 9999, ("main", "leaf"): 1})
        self.assertEqual(self.flat(*files)["leaf"], (100, 10, 10, 10000))

    def test_cold_part_calls_for_its_owner(self):
        program = Program({"work.cold": "call complain; ret", "complain": "pg; ret",
                           "work": "pg; jz work.cold; ret"})
        self.assertEqual(self.repaired(program, {("work.cold", "call complain"): {"complain": 2}},
                                       "-c"),
                         {("work", "complain"): 2, ("work", "mcount"): 0,
                          ("complain", "mcount"): 0})

    def test_an_empty_cold_part_does_not_take_over_the_next(self):
        program = Program({"work.cold": "call complain; ret", "complain": "pg; ret",
                           "work": "pg; jz work.cold; ret", "other": "pg; jz work.cold; ret"})
        program.elf.symbol("other.cold", program.entry["work.cold"], kind="function",
                           binding="local")
        program.elf.symbols.reverse()
        arcs = self.repaired(program, {("work.cold", "call complain"): {"complain": 2}}, "-c")
        self.assertEqual({arc: count for arc, count in arcs.items() if arc[1] != "mcount"},
                         {("work", "complain"): 2})


class TailCalls(firmware.TestCase):
    def route(self, functions, counts, first="call a"):
        program = Program({"main": f"pg; {first}; ret", **functions})
        return self.repaired(program, {("main", first): counts})

    def test_hop_is_marked_as_inferred(self):
        self.route({"a": "pg; jmp b", "b": "pg; ret"}, {"a": 20, "b": 20})
        rows = harness.parse_arcs(self.run_program("--dump-arcs", "image").stdout)
        self.assertEqual([tuple(row.values())[:5] for row in rows],
                         [("main", "a", "20", "call", "profile"),
                          ("a", "b", "20", "tail", "inferred")])

    def test_chain_with_a_conditional_hop(self):
        self.assertEqual(self.route({"a": "pg; jz b; ret", "b": "pg; jmp c", "c": "pg; ret"},
                                    {"a": 9, "b": 4, "c": 4}),
                         {("main", "a"): 9, ("a", "b"): 4, ("b", "c"): 4})

    def test_step_without_mcount_carries_the_calls_on(self):
        self.assertEqual(self.route({"a": "pg; jmp plain", "plain": "jz b; ret", "b": "pg; ret"},
                                    {"a": 9, "b": 4}),
                         {("main", "a"): 9, ("a", "plain"): 4, ("plain", "b"): 4})

    def test_step_without_mcount_that_leads_nowhere_gains_no_calls(self):
        self.assertEqual(self.route({"a": "pg; jmp b", "b": "pg; jmp plain", "plain": "ret"},
                                    {"a": 9, "b": 9}),
                         {("main", "a"): 9, ("a", "b"): 9})

    def test_jump_through_a_pointer(self):
        self.assertEqual(self.route({"a": "pg; jmp*", "b": "pg; ret", "c": "pg; ret"},
                                    {"a": 10, "b": 6, "c": 4}),
                         {("main", "a"): 10, ("a", "b"): 6, ("a", "c"): 4})

    def test_wrapper_reached_through_a_pointer(self):
        self.assertEqual(self.route({"a": "pg; jmp b", "b": "pg; ret"}, {"a": 3, "b": 5}, "call*"),
                         {("main", "a"): 3, ("a", "b"): 3, ("main", "b"): 2})

    def test_route_through_a_function_that_never_ran_is_ruled_out(self):
        self.assertEqual(self.route({"a": "pg; jz b; jz c; ret", "b": "pg; jz d; ret",
                                     "c": "pg; jz d; ret", "d": "pg; ret"},
                                    {"a": 9, "b": 5, "d": 2}),
                         {("main", "a"): 9, ("a", "b"): 5, ("b", "d"): 2})

    def test_counts_decide_between_routes(self):
        self.assertEqual(self.route({"a": "pg; jz b; jz c; ret", "b": "pg; jz c; ret",
                                     "c": "pg; ret"},
                                    {"a": 10, "b": 4, "c": 10}),
                         {("main", "a"): 10, ("a", "b"): 4, ("a", "c"): 6, ("b", "c"): 4})

    def test_what_counts_cannot_decide_stays_as_recorded(self):
        self.assertEqual(self.route({"a": "pg; jz b; jmp c", "b": "pg; jz d; ret",
                                     "c": "pg; jz d; ret",
                                     "d": "pg; ret"}, {"a": 10, "b": 5, "c": 5, "d": 6}),
                         {("main", "a"): 10, ("a", "b"): 5, ("a", "c"): 5,
                          ("b", "d"): 1, ("c", "d"): 1, ("main", "d"): 4})

    def test_two_calls_in_one_bucket(self):
        program = Program({"main": "call a; call b; ret", "a": "pg; jmp b", "b": "pg; ret"},
                          align=16)
        entries = {("main", "call a"): {"a": 3, "b": 3}, ("main", "call b"): {"b": 7}}
        self.assertEqual(self.repaired(program, entries, bucket=16),
                         {("main", "a"): 3, ("a", "b"): 3, ("main", "b"): 7})

    def test_chain_that_runs_in_a_cycle_began_at_least_once(self):
        walk = ["main", "a", "d", "a", "b", "d", "b", "c"]
        self.assertEqual(self.route({"a": "pg; jz b; jmp d", "b": "pg; jz d; jmp c",
                                     "c": "pg; jz b; ret", "d": "pg; jz a; jmp b"},
                                    {name: walk.count(name) for name in "abcd"}),
                         dict.fromkeys(zip(walk, walk[1:]), 1))

    def test_dispatcher_with_more_jumps_than_were_taken(self):
        targets = {f"f{number}": "pg; ret" for number in range(50)}
        self.assertEqual(self.route({"a": "pg;" + "".join(f"jz {name};" for name in targets)
                                          + "ret", **targets}, {"a": 9, "f7": 2, "f41": 3}),
                         {("main", "a"): 9, ("a", "f7"): 2, ("a", "f41"): 3})

    def test_long_chain(self):
        names = ["a", *(f"f{number}" for number in range(5000))]
        functions = {name: f"pg; jmp {after}" for name, after in zip(names, names[1:])}
        arcs = self.route({**functions, names[-1]: "pg; ret"}, dict.fromkeys(names, 2))
        self.assertEqual(arcs, dict.fromkeys(zip(["main", *names], names), 2))


class TakenAddresses(firmware.TestCase):
    """A pointer leads to `a`, which may return or jump to `b`. Can a pointer lead to `b` too?"""
    PROVED = {("main", "a"): 9, ("a", "b"): 4}
    AS_RECORDED = {("main", "a"): 9, ("main", "b"): 4}

    def program(self, **functions):
        return Program({"main": "pg; lea a; call*; ret", "a": "pg; jz b; ret", "b": "pg; ret",
                        **functions})

    def result(self, program, **counts):
        return self.repaired(program, {("main", "call*"): {"a": 9, "b": 4, **counts}})

    def test_never_taken(self):
        self.assertEqual(self.result(self.program(other="call b; jmp b")), self.PROVED)

    def test_taken_in_data(self):
        for section, offset in ((".data", 0), (".packed", 3), (".got", 8)):
            program = self.program()
            program.point_to("b", section=section, offset=offset)
            self.assertEqual(self.result(program), self.AS_RECORDED, section)

    def test_taken_in_a_table_of_distances(self):
        program = self.program()
        program.elf.section(".rodata", 0x500000, "a")
        program.elf.emit(struct.pack("<i", program.entry["b"] - 0x500000))
        self.assertEqual(self.result(program), self.AS_RECORDED)

    def test_unwind_tables_take_no_address(self):
        program = self.program()
        program.point_to("main", "a", "b", section=".eh_frame")
        self.assertEqual(self.result(program), self.PROVED)

    def test_taken_by_code(self):
        for word in ("lea", "mov", "store"):
            self.assertEqual(self.result(self.program(other=f"{word} b; ret")), self.AS_RECORDED)

    def test_taken_by_code_without_a_symbol(self):
        program = self.program(other="lea b; ret")
        program.elf.symbols = [symbol for symbol in program.elf.symbols if symbol[0] != "other"]
        self.assertEqual(self.result(program), self.AS_RECORDED)

    def test_pointer_to_a_step_without_mcount(self):
        for step, expected in (("jmp b", self.AS_RECORDED), ("pg; jmp b", self.PROVED)):
            self.assertEqual(self.result(self.program(other="lea step; ret", step=step)), expected)

    def test_jump_through_a_pointer(self):
        program = self.program(main="pg; call via; ret", via="pg; lea a; jmp*")
        self.assertEqual(self.repaired(program, {("main", "call via"): {"via": 9, "a": 9, "b": 4}}),
                         {("main", "via"): 9, ("via", "a"): 9, ("a", "b"): 4})

    def test_counts_that_only_a_pointer_explains_overrule_it(self):
        self.assertEqual(self.result(self.program(), b=12), {("main", "a"): 9, ("main", "b"): 12})

    def test_callee_that_only_a_pointer_explains_overrules_it(self):
        self.assertEqual(self.result(self.program(c="pg; ret"), c=1),
                         {**self.AS_RECORDED, ("main", "c"): 1})

    def test_high_half_that_waits_on_the_stack(self):
        def immediate(opcode, a, b, number):
            return a << 27 | b << 22 | (number & 0xFFFF) << 6 | opcode

        main, a, b, sp = 0x28000, 0x28100, 0x28200, 27
        addi, stw, ldw, beq, orhi = 0x04, 0x15, 0x17, 0x26, 0x34
        callr, ret = 0x203EE83A, 0xF800283A
        for low, expected in ((b, self.AS_RECORDED), (b + 0x400, self.PROVED)):
            elf = harness.Elf(harness.EM_NIOS2, base=main)
            for name, words in {
                    "main": [callr, immediate(orhi, 0, 2, 3), immediate(addi, 2, 4, a),
                             immediate(stw, sp, 2, 0), immediate(ldw, sp, 3, 0),
                             immediate(addi, 3, 5, low), ret],
                    "a": [immediate(beq, 4, 0, b - a - 4), ret], "b": [ret]}.items():
                elf.function(name, struct.pack("<64I", *words, *[ret] * (64 - len(words))))
            records = [(main + 4, a, 9), (main + 4, b, 4)]
            self.assertEqual(self.arcs(*self.files(elf, arcs=records)), expected)


class StaticArcs(firmware.TestCase):
    def test_code_outside_text_and_outside_the_histogram(self):
        elf = harness.Elf(harness.EM_X86_64, bits=64)
        elf.function("main", b"\xe8\xfb\xef\x00\x00\xc3")
        elf.section(".ramfunc", 0x10000)
        elf.function("in_ram", b"\xff\xd0\xc3")
        files = self.files(elf, [harness.histogram(0x10000, 0x10004, {0x10000: 1})])
        self.assertEqual(self.arcs("-c", *files),
                         {("main", "in_ram"): 0, ("in_ram", "<indirect child>"): 0})
        self.assertRegex(self.run_program("-b", "-c", "-q", *files).stdout, r"0/0 +main \[")

    def test_machine_without_a_scanner(self):
        elf = harness.Elf()
        elf.function("main")
        elf.function("leaf")
        files = self.files(elf, arcs=[(elf["main"] + 4, elf["leaf"] + 4, 3)])
        self.assertIn("no call scanner", self.run_program("-c", *files).stderr)
        self.assertEqual(self.arcs("-c", *files), {("main", "leaf"): 3})
        self.assertIn("no call scanner", self.run_program("--no-profile", files[0]).stderr)


if __name__ == "__main__":
    harness.main()
