"""The stack sampler on emulated boards, from compiler to report."""
import collections
import json
import re
import statistics
import subprocess

import boards
import harness
import paths
import paths_program

PROGRAM = paths_program.Program()
# Every stack that the program has at some time, from paths_round on.
TRUE_STACKS = {stack[:depth] for stack in PROGRAM.stacks for depth in range(len(stack) + 1)}
PORTS = ["ARMv7M", "NiosII", "RV32IMAFDC"]


class Sampling(harness.TestCase):
    def build(self, name, *arguments, program="sampled.c", sampler=(boards.SAMPLER,)):
        board = boards.BOARDS[name]
        if program == "sampled.c":
            arguments += (self.write("paths.c", PROGRAM.source),
                          *paths.AS_WRITTEN.split() * (not board.with_clang))
        return board.build(self.folder / f"{name}.elf", program, "-DSTACKS", *sampler, *arguments)

    def sample(self, name, *arguments, **options):
        """The image and its console's log."""
        image = self.build(name, *arguments, **options)
        return image, self.write("uart.log", boards.BOARDS[name].run(image))

    def assert_true_stacks(self, files, inline=True, fewest=1):
        """Returns the score and the samples. None may be on a stack that the program never has."""
        folded = self.run_program("--export=folded", *files).stdout
        stacks = paths_program.parse_folded(folded)
        true_stacks = {tuple(name for name in stack if inline or PROGRAM.form[name] != "inline")
                       for stack in TRUE_STACKS}
        incomplete = 0
        for stack, samples in stacks.items():
            frames = tuple(name for name in stack if name in PROGRAM.form)
            if "<incomplete>" in stack:
                incomplete += samples
                self.assertTrue(any(true[len(true) - len(frames):] == frames
                                    for true in true_stacks), stack)
            else:
                self.assertIn(frames, true_stacks)
        self.assertLessEqual(incomplete, stacks.total() * 0.01)  # too deep for a line
        self.assertGreaterEqual(stacks.total(), fewest)
        return PROGRAM.score(folded, inline), stacks.total()

    def check_paths(self, name, *flags, **options):
        with self.subTest(" ".join([name, *flags])):
            files = self.sample(name, *flags, **options)
            score, samples = self.assert_true_stacks(files, "-g" in flags, fewest=1800)
            self.assertGreaterEqual(score, 96 - paths_program.cost_of_chance(samples))
            lines = [len(line) for line in files[1].read_bytes().splitlines(keepends=True)]
            print(f"# {name} {' '.join(flags)}: score {score:.1f} from {samples} samples, "
                  f"a median of {statistics.median(lines):.0f} bytes a sample")


class Stacks(Sampling):
    def test_cortex_m_with_gcc(self):
        self.check_paths("ARMv6M", "-Os", "-g")
        self.check_paths("ARMv7M", "-O0", "-DRATE=1200")
        self.check_paths("ARMv7M_FPU_process_stack", "-O2", "-g")

    def test_nios_ii(self):
        self.check_paths("NiosII", "-O2", "-g")

    def test_rv32_with_gcc(self):
        self.check_paths("RV32I", "-O2", "-g")
        self.check_paths("RV32EMAC", "-Os", "-g", "-msave-restore")

    def test_with_clang(self):
        self.check_paths("ARMv6M_clang", "-O2", "-g")
        self.check_paths("RV32IMAFDC_clang", "-O2", "-g")

    def test_from_cxx_with_link_time_optimisation(self):
        self.check_paths("ARMv7M", "-O2", "-g", "-flto", sampler=[
            "-fno-exceptions", "-xc++", boards.SAMPLER, boards.HERE / "headers.cpp", "-xnone"])

    def test_beside_call_counting(self):
        for name in PORTS:
            files = self.sample(name, "-O2", "-g", "-DCALLS",
                                *boards.BOARDS[name].counting)
            told, arcs = boards.told_by(files[1].read_text()), self.arcs(*files)
            self.assertEqual({arc: arcs.get(arc) for arc in PROGRAM.calls},
                             {arc: told["rounds"] * count for arc, count in PROGRAM.calls.items()})
            report = json.loads(self.run_program("--export=json", *files).stdout)
            self.assertEqual((report["stacks"], report["total_samples"]),
                             ("measured", told["ticks"]))
            self.assert_true_stacks(files)


class Contexts(Sampling):
    def test_tasks_and_nested_interrupts(self):
        """The logger has no name, and RV32 and Nios II enter all interrupts at one place."""
        for name, outer, inner in [
                ("ARMv7M_FPU_process_stack", "request_handler", "nested_handler"),
                ("ARMv6M_clang", "request_handler", "nested_handler"),
                ("NiosII", "exception", "exception"), ("RV32I", "trap_entry", "trap_entry")]:
            files = self.sample(name, "-O2", program="tasks.c")
            stacks = paths_program.parse_folded(self.run_program("--export=folded", *files).stdout)
            spins = collections.Counter()
            for stack, samples in stacks.items():
                if stack[-1] == "spin":
                    spins[stack[0], stack[-2]] += samples
            truth = {("[task control]", "control_task"): 40,
                     ("[task logger_task]", "logger_task"): 30,
                     (f"[interrupt {outer}]", "outer_work"): 20,
                     (f"[interrupt {inner}]", "inner_work"): 10}
            self.assertEqual(spins.keys(), truth.keys())
            error = max(abs(100 * spins[key] / spins.total() - truth[key]) for key in truth)
            incomplete = sum(stacks[stack] for stack in stacks if "<incomplete>" in stack)
            print(f"# {name}: within {error:.2f} points from {stacks.total()} samples")
            self.assertLessEqual(error, 2)
            self.assertLessEqual(incomplete, stacks.total() / 100)


class WaysOut(Sampling):
    def test_semihosting(self):
        for name in PORTS:
            self.assert_true_stacks(self.sample(name, "-O2", "-g", "-DSEMIHOSTING", "-DTICKS=70"),
                                    fewest=70)

    def test_rtt(self):
        files = self.sample("ARMv7M", "-O2", "-g", "-DRTT", "-DTICKS=70")
        self.assertRegex(files[1].read_text(), "^SEGGER RTT@stk ")
        self.assert_true_stacks(files, fewest=70)

    def test_a_ram_dump(self):
        self.assert_true_stacks(self.sample("ARMv7M", "-O2", "-g", "-DIN_MEMORY", "-DTICKS=70"),
                                fewest=8)


class Building(Sampling):
    def test_the_cmake_target_gives_the_ports_the_flags_of_c(self):
        board, here = boards.BOARDS["ARMv7M"], boards.HERE
        self.write("CMakeLists.txt", f"""
            cmake_minimum_required(VERSION 3.13)
            project(firmware C)
            include({boards.RUNTIME}/nios_gprof.cmake)
            add_executable(firmware {here}/allocations.c {here}/start.c {here}/cortex_m.c)
            target_compile_options(firmware PRIVATE -pg)
            target_link_libraries(firmware PRIVATE nios_gprof -T{here}/firmware.ld gcc
                                  -Wl,--defsym=CODE=0,--defsym=RAM=0x20000000)""")
        cmake = self.need("cmake")
        for arguments in (["-DCMAKE_SYSTEM_NAME=Generic", "-DCMAKE_C_COMPILER_WORKS=1",
                           f"-DCMAKE_C_COMPILER={self.need('arm-none-eabi-gcc')}",
                           f"-DCMAKE_C_FLAGS={board.flags} -O2 -ffreestanding -nostdlib"],
                          ["--build"]):
            subprocess.run([cmake, *arguments, "."], cwd=self.folder, check=True,
                           stdout=subprocess.DEVNULL)
        image = self.folder / "firmware"
        arcs = self.arcs(image, self.write("uart.log", board.run(image)))
        self.assertEqual(arcs["packets", "allocate"], 1000)

    def test_cost(self):
        """The figures of the manual, from about one round of the paths program."""
        for name, most_instructions in [("ARMv6M", 5300), ("ARMv7M", 4100), ("NiosII", 3500),
                                        ("RV32I", 3700), ("RV32IMAFDC", 3000)]:
            board, trace = boards.BOARDS[name], self.folder / "trace"
            code, variables = board.sizes(
                board.compile(self.folder / "alone.elf", "-O2", "-Wl,-e,0", boards.SAMPLER))
            image = self.build(name, "-O2", "-DTICKS=100", "-DRATE=150")
            ranges = [f"0x{start}+0x{size}" for start, size in re.findall(
                r"(\w+) (\w+) [Tt] (?:nios_gprof_|\w+_entry)", board.tool("nm", "-S", image))]
            console = board.run(image, ["-dfilter", ",".join(ranges), *boards.TRACE, str(trace)])
            counts = collections.Counter(boards.functions_in(trace))
            del counts["nios_gprof_stacks_init"]
            both, sending = counts.total() / 100, counts["nios_gprof_stacks_send"] / 100
            text = statistics.median(map(len, console.splitlines(keepends=True)))
            print(f"# {name}: {code} bytes of code, {variables} of variables; a sample takes "
                  f"{both - sending:.0f} instructions, {sending:.0f} to send, and {text:.0f} bytes")
            self.assertLessEqual(code, 2048)
            self.assertLessEqual(variables + 1920, 2048 + 3)  # with the linker's padding
            self.assertLessEqual(both, most_instructions)
            self.assertLessEqual(text, 110)


if __name__ == "__main__":
    harness.main()
