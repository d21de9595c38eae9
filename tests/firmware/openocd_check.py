"""--attach through the real OpenOCD, on a mock chip."""
import itertools
import re
import subprocess
import time

import debug_port
import harness
import paths
import paths_program
from board_scenes import BOARD, DEEP, DEEP_STACK, IMAGE, TO_TASK, WORKING, scene
from gdb_server import endless, interrupt_when


class OpenOcd(harness.TestCase):
    def start(self, *scenes, has_pcsr=True, setting=""):
        """Returns the options that attach to it."""
        paths.need("openocd")
        self.core = debug_port.Core(IMAGE, endless(*scenes), has_pcsr)
        chip = debug_port.DebugPort(self.core)
        chip.start()
        script = f"""bindto 127.0.0.1; gdb_port 0; telnet_port disabled; tcl_port disabled
            adapter driver remote_bitbang; transport select jtag
            remote_bitbang host 127.0.0.1; remote_bitbang port {chip.port}
            jtag newtap chip cpu -irlen 4 -expected-id {debug_port.IDCODE:#x}
            dap create chip.dap -chain-position chip.cpu
            target create chip.cpu cortex_m -dap chip.dap
            {setting}"""
        log = self.folder / "openocd.log"
        with log.open("w") as stream:
            server = self.enterContext(subprocess.Popen(["openocd", "-c", script], stderr=stream))
        self.addCleanup(server.kill)
        while not (port := re.search(r"Listening on port (\d+) for gdb", log.read_text())):
            self.assertIsNone(server.poll(), log.read_text())
            time.sleep(0.02)
        return [f"--attach=127.0.0.1:{port[1]}", "--duration=100", "--export=folded", BOARD]

    def check_left_alone(self):
        time.sleep(0.3)  # for OpenOCD to do whatever it does when a debugger leaves
        self.assertEqual((self.core.halted, self.core.harm), (False, []))

    def stacks(self, *arguments):
        run = interrupt_when(lambda: self.core.scenes_shown > 12, [harness.PROGRAM, *arguments])
        self.assertEqual(run.returncode, 0, run.stderr)
        print("#", run.stderr.splitlines()[-1])
        self.check_left_alone()
        return {";".join(stack) for stack in paths_program.parse_folded(run.stdout)}

    def test_halting_gives_stacks_and_contexts(self):
        tick = scene("in_leaf", "after_tick", 0, TO_TASK, xpsr=15)
        options = self.start(DEEP)
        self.core.scenes = itertools.chain([DEEP, DEEP], endless(tick, WORKING))
        self.assertEqual(self.stacks("--rate=100", *options),
                         {f"[main];{DEEP_STACK}", "[task twelve chars];worker;leaf",
                          "[interrupt SysTick_Handler];SysTick_Handler;tick;leaf"})

    def test_the_end_of_the_duration_leaves_the_core_running(self):
        self.assertIn(DEEP_STACK, self.run_program(*self.start(DEEP), "--duration=0.2").stdout)
        self.check_left_alone()

    def test_another_build_is_refused_and_left_running(self):
        options = self.start(DEEP)
        for content in self.core.memory.values():
            content[100:101] = b"\xff"
        self.assertIn("another build", self.refusal("--rate=100", *options))
        self.check_left_alone()

    def test_no_halt_halts_only_as_openocd_does_on_connecting(self):
        no_halt_on_connecting = "chip.cpu configure -event gdb-attach {echo attached}"
        for setting, halts in (("", 1), (no_halt_on_connecting, 0)):
            options = self.start(DEEP, scene("outer", 0), setting=setting)
            self.assertEqual(self.stacks("--no-halt", *options), {"leaf", "outer"})
            self.assertEqual(self.core.halts, halts)

    def test_no_halt_says_when_there_is_no_pc_sample_register(self):
        self.assertIn("no PC sample register",
                      self.refusal("--no-halt", *self.start(DEEP, has_pcsr=False)))
        self.check_left_alone()

    def test_a_reset_is_reported(self):
        def scenes():
            yield from [DEEP] * 20
            self.core.was_reset = True
            yield from endless(DEEP)

        options = self.start(DEEP)
        self.core.scenes = scenes()
        self.assertIn("the target was reset", self.run_program("--no-halt", *options).stderr)


if __name__ == "__main__":
    harness.main()
