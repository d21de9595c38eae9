"""--attach against scripted servers."""
import dataclasses
import itertools
import json
import os
import pty
import re
import select
import signal
import socket
import subprocess
import time

import gdb_server
import harness
import paths_program
from board_scenes import (AT, BOARD, DEEP, DEEP_STACK, IMAGE, STARTING, TASK_STACK, TO_TASK,
                          TO_THREAD, WORKING, in_main, scene)
from gdb_server import DEMCR, MANNERS, PCSR, STACK_TOP, Scene, endless

KERNELS = ["pxCurrentTCB", "pxCurrentTCBs", "_kernel", "_tx_thread_current_ptr", "OSTCBCur",
           "g_readytorun"]


class Attach(harness.TestCase):
    def serve(self, scenes=(), manner="openocd", **options):
        manner = MANNERS[manner] if isinstance(manner, str) else manner
        server = gdb_server.Server(manner, IMAGE, scenes, **options)
        server.start()
        return server

    def image(self, kernel=None):
        content = BOARD.read_bytes()
        for name in set(KERNELS) - {kernel}:
            content = content.replace(name.encode() + b"\0", name[:-1].encode() + b"!\0")
        return self.write("board.elf", content)

    def arguments(self, server, kernel=None):
        """The server's script or the test ends the run, and never the clock."""
        return [f"--attach={server.address}", "--duration=100", "--rate=1000", "--export=folded",
                self.image(kernel)]

    def attach(self, server, *options, kernel=None, status=0, until=None, number=signal.SIGINT):
        """Returns the stacks, and keeps stderr."""
        arguments = [*self.arguments(server, kernel), *options]
        run = (gdb_server.interrupt_when(until, [harness.PROGRAM, *arguments], number) if until
               else self.run_program(*arguments, status=None))
        self.assertEqual(run.returncode, status, run.stderr)
        self.said = run.stderr
        self.check_conduct(server)
        return {";".join(stack): count
                for stack, count in paths_program.parse_folded(run.stdout).items()}

    def check_conduct(self, server):
        server.join(10)
        self.assertFalse(server.is_alive())
        self.assertTrue(server.running or server.scene.stop == "W00" or b"W00" in server.last_sent,
                        server.requests[-5:])
        for request in server.requests:
            self.assertRegex(request, rf"^([qQ?cgpmDF^]|vCont;c$|vAttach|M{DEMCR:x},4:)")
            self.assertNotIn(b"reset".hex(), request)

    def stack(self, shown, **options):
        (stack,) = self.attach(self.serve([shown]), **options)
        return re.sub(r"^\[.*?\];", "", stack)

    def contexts(self, *scenes, kernel=None):
        """A report names its contexts only where there are several."""
        other = scene("shared_handler", TO_THREAD, xpsr=16)
        stacks = self.attach(self.serve([other, *scenes]), kernel=kernel)
        del stacks["[interrupt shared_handler 16];shared_handler"]
        return stacks


class Stacks(Attach):
    def test_prologue_body_and_epilogue(self):
        above = in_main("after_outer")
        stacks = self.attach(self.serve([
            scene("outer", "after_outer", *above[3:]), scene("outer_pushed", "after_outer", *above),
            scene("outer_leaving", "after_relay", *above), DEEP]))
        self.assertEqual(stacks, {"reset;main;outer": 3, DEEP_STACK: 1})

    def test_of_two_routes_only_what_is_certain_comes_back(self):
        self.assertEqual(self.stack(scene("in_leaf", "after_fork", 0, "after_main")),
                         "reset;main;fork;leaf")

    def test_the_only_route_from_a_pointer_comes_back(self):
        self.assertEqual(self.stack(scene("deep", "after_pointer", 0, "after_main")),
                         "reset;main;callback;deep")

    def test_cfi_serves_where_the_code_does_not_show_the_frame(self):
        self.assertEqual(self.stack(scene("in_opaque", 0, 0, 0, 0, *in_main("after_opaque"))),
                         "reset;main;opaque")

    def test_a_function_without_a_return_address_has_its_only_caller(self):
        self.assertEqual(self.stack(scene("in_leaf", "after_giving_up", 0, "after_main")),
                         "reset;main;give_up;leaf")
        self.assertEqual(self.stack(scene("in_leaf", "after_panic", 0, "after_main")),
                         "<incomplete>;panic;leaf")

    def test_a_return_address_must_follow_a_call_that_leads_here(self):
        for wrong in ("after_opaque", "outer_pushed", "after_fork", 0x12345679):
            self.assertEqual(self.stack(scene("outer", wrong, 0, "after_main")),
                             "<incomplete>;outer", wrong)

    def test_a_core_that_waits_is_asleep(self):
        self.assertRegex(self.stack(scene("after_wfi", "after_idle", 0, "after_main")),
                         "^reset;main;idle;.*sleep")

    def test_interrupts_are_roots_named_from_the_vector_table(self):
        self.assertEqual(self.contexts(
            scene("in_leaf", "after_tick", 0, TO_TASK, xpsr=15),
            scene("in_leaf", "after_switch", xpsr=14), scene("shared_handler", TO_THREAD, xpsr=17),
            scene("in_leaf", 0x1235, xpsr=15), kernel="pxCurrentTCB"
        ), {"[interrupt SysTick_Handler];SysTick_Handler;tick;leaf": 1,
            "[interrupt PendSV_Handler];PendSV_Handler;leaf": 1,
            "[interrupt shared_handler 17];shared_handler": 1,
            "[interrupt SysTick_Handler];<incomplete>;leaf": 1})

    def test_each_kernel_names_its_task(self):
        for kernel, name in {"pxCurrentTCB": "twelve chars", "_kernel": "sysworkq",
                             "_tx_thread_current_ptr": r"thread \x1b[1m0",
                             "OSTCBCur": "a name in RAM that is long enough to need two reads",
                             "g_readytorun": "nsh_main"}.items():
            self.assertEqual(self.contexts(WORKING, kernel=kernel),
                             {f"[task {name}];worker;leaf": 1})

    def test_other_tasks_are_named_by_their_entry(self):
        wrapped = scene("in_leaf", "after_work", 0, "after_entry", 0, "after_relay", top=TASK_STACK)
        for kernel in (None, "pxCurrentTCBs"):  # which has two cores
            self.assertEqual(self.contexts(WORKING, wrapped, kernel=kernel),
                             {"[task worker];worker;leaf": 1,
                              "[task worker];z_thread_entry;worker;leaf": 1})

    def test_a_control_block_that_is_used_again_has_its_new_name(self):
        renamed = dataclasses.replace(WORKING,
                                      words={**WORKING.words, AT["freertos_task"] + 28: ord("b")})
        self.assertEqual(self.contexts(WORKING, renamed, kernel="pxCurrentTCB"),
                         {"[task twelve chars];worker;leaf": 1, "[task b];worker;leaf": 1})


class Link(Attach):
    def test_every_server_gives_the_stack_and_is_left_running(self):
        for name in MANNERS:
            with self.subTest(name):
                server = self.serve(endless(DEEP), name)
                self.assertEqual(list(self.attach(server, "--duration=0.05")), [DEEP_STACK])
                self.assertRegex(self.said, r"(?s)will be halted.*halted \d+\.\d% of the time")
                self.assertFalse([request for request in server.requests if request[0] == "M"])
                self.assertFalse(name == "black-magic" and server.attached)

    def test_a_sample_takes_one_read_of_the_stack(self):
        server = self.serve([DEEP] * 30)
        self.attach(server)
        self.assertEqual([request[0] for request in server.requests[-8:]], list("^gmc" * 2))

    def test_no_device_is_read(self):
        lost = [scene("outer_leaving", 0, top=sp) for sp in (0x40004000, 0xE000E010, 0x90000000,
                                                             STACK_TOP - 8)]
        wild = dataclasses.replace(WORKING, words={**WORKING.words, AT["pxCurrentTCB"]: 0x40004000})
        server = self.serve([*lost, wild])
        self.assertEqual(self.attach(server, kernel="pxCurrentTCB"),
                         {"[task twelve chars];<incomplete>;outer": 4,
                          "[task worker];worker;leaf": 1})
        for address, size in server.reads:
            self.assertTrue(any(start <= address <= start + len(content) - size
                                for start, content in server.memory.items()), hex(address))

    def test_another_build_is_refused_wherever_it_differs(self):
        for label, name in (("in_leaf", "leaf"), ("end_of_bulk", "bulk")):
            for options in ([], ["--force"]):
                server = self.serve([DEEP] * 20)
                server.memory[AT["vectors"]][AT[label] - AT["vectors"]] ^= 1
                self.assertEqual(self.attach(server, *options, status=int(not options)),
                                 {DEEP_STACK: 20} if options else {})
                self.assertEqual(f"another build than {self.image()}: at {AT[label]:#x}, in {name}"
                                 in self.said, not options)

    def test_a_checksum_in_the_vector_table_is_no_other_build(self):
        server = self.serve([DEEP])
        server.memory[AT["vectors"]][28] = 0x5A
        self.assertEqual(self.attach(server), {DEEP_STACK: 1})

    def test_another_board_or_processor_is_refused(self):
        server = self.serve(endless(DEEP))
        del server.memory[AT["vectors"]]
        self.attach(server, status=1)
        self.assertIn("cannot read the memory where", self.said)
        other = dataclasses.replace(MANNERS["openocd"], registers=("zero", "ra", "sp", "pc"))
        self.attach(self.serve(endless(DEEP), other), status=1)
        self.assertIn("registers are not those of", self.said)

    def test_seconds_are_those_that_the_core_ran(self):
        server = self.serve([DEEP] * 4)
        server.tamper = lambda request, reply: time.sleep(0.25 * (request == "g")) or reply
        start = time.monotonic()
        run = self.run_program(f"--attach={server.address}", "--export=json", "--rate=100",
                               "--duration=100", self.image())
        self.assertLess(json.loads(run.stdout)["total_time"], time.monotonic() - start - 4 * 0.25)

    def test_the_default_rate_leaves_the_core_most_of_the_time(self):
        server, slow_reply, count = self.serve([DEEP] * 20), 0.004, 20
        server.tamper = lambda request, reply: time.sleep(slow_reply * (request == "g")) or reply
        run = self.run_program(f"--attach={server.address}", "--export=json", "--duration=100",
                               self.image())
        # Chance takes under half off the 11.5 times that are aimed at, and load only adds.
        self.assertGreater(json.loads(run.stdout)["total_time"], 5 * slow_reply * count)

    def test_code_that_was_loaded_elsewhere(self):
        offset, code = 0x40000, AT["vectors"]
        moved = Scene(*({key: value + offset * (value >> 24 == code >> 24)
                         for key, value in values.items()}
                        for values in (DEEP.registers, DEEP.words)))
        server = self.serve([moved])
        server.memory[code + offset] = server.memory.pop(code)
        self.assertEqual(self.attach(server, f"--load-offset={offset:#x}"), {DEEP_STACK: 1})

    def test_a_saved_run_gives_the_same_report(self):
        stacks = self.attach(self.serve([DEEP, WORKING]), "--save=run.saved")
        again = self.run_program("--export=folded", self.image(), "run.saved").stdout
        self.assertEqual(again.splitlines(), [f"{stack} 1" for stack in stacks])


class Events(Attach):
    def ends_with(self, words, *scenes, manner="openocd", kernel=None):
        server = self.serve(itertools.chain([DEEP, DEEP], endless(*scenes)), manner)
        if scenes[0].stop:
            server.scenes = itertools.chain([DEEP, DEEP], scenes, endless(DEEP))
        stacks = self.attach(server, kernel=kernel)
        self.assertIn(f"the target {words}; the profile ends before that", self.said)
        return stacks

    def test_a_breakpoint_is_no_sample(self):
        words = f"stopped at a breakpoint at {AT['after_giving_up']:#x}, in give_up"
        for manner in MANNERS:
            shown = scene("after_giving_up", 0, stop="T05")
            self.assertEqual(self.ends_with(words, shown, manner=manner), {DEEP_STACK: 2})

    def test_a_fault_is_no_sample_and_its_place_is_told(self):
        words = f"took a fault at {AT['outer_pushed']:#x}, in outer, and went to HardFault_Handler"
        # A non-secure handler finds ten more words below the frame of secure code.
        for link, below_pc in (TO_TASK, 6), (TO_TASK - 1, 16), (TO_THREAD, 6):
            stored = scene(0, 0, *[0] * below_pc, AT["outer_pushed"], 1 << 24, top=TASK_STACK)
            stack = {"sp" if link == TO_THREAD else "psp": stored.registers["sp"]}
            fault = scene("HardFault_Handler", link, xpsr=3, **stack)
            self.assertEqual(self.ends_with(words, dataclasses.replace(fault, words=stored.words)),
                             {DEEP_STACK: 2})

    def test_a_breakpoint_that_is_hit_as_we_halt_is_no_sample(self):
        at_breakpoint = scene("after_giving_up", 0)
        for manner, shown, reply in (("openocd", DEEP, "T05"), ("j-link", DEEP, "T05hwbreak:;"),
                                     ("j-link", at_breakpoint, "T05")):
            server = self.serve(itertools.chain([DEEP], endless(shown)), manner)
            server.tamper = lambda request, sent: (
                gdb_server.frame(reply) if request == "^C" and server.halts == 2 else sent)
            self.assertEqual(self.attach(server), {DEEP_STACK: 1})
            self.assertIn("stopped at a breakpoint", self.said)

    def test_a_fault_that_is_mended_does_not_end_the_run(self):
        server = self.serve([scene("HardFault_Handler", TO_TASK, xpsr=3), DEEP] * 3, "qemu")
        self.assertEqual(self.attach(server), {DEEP_STACK: 3})
        self.assertIn("went to HardFault_Handler; the 3 samples in faults are left out", self.said)

    def test_semihosting_calls_are_answered_and_touch_no_file(self):
        calls = [Scene({}, stop=call) for call in ("Fwrite,1,20000100,2a", "Funlink,20000100/5")]
        server = self.serve([DEEP, calls[0], DEEP, calls[1], DEEP])
        self.assertEqual(self.attach(server), {DEEP_STACK: 3})
        self.assertEqual([request for request in server.requests if request[0] == "F"],
                         ["F2a", "F-1,1"])
        self.assertIn("semihosting calls were not served", self.said)

    def test_a_reset_is_told(self):
        logged = dataclasses.replace(STARTING, log="[stm32.cpu] external reset detected\n")
        for shown in (logged, scene("reset", 0xFFFFFFFF)):
            self.assertEqual(self.ends_with("was reset", shown), {DEEP_STACK: 2})
        stacks = self.ends_with("was reset", WORKING, STARTING, kernel="pxCurrentTCB")
        self.assertEqual(sum(stacks.values()), 3)


class WaysOut(Attach):
    def start(self, server, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, **options}
        process = self.enterContext(subprocess.Popen(
            [harness.PROGRAM, *(arguments or self.arguments(server))],
            **options))
        self.addCleanup(process.kill)
        while server.halts < 3:
            self.assertIsNone(process.poll())
            time.sleep(0.01)
        return process

    def test_a_signal_ends_the_run_and_the_report_is_written(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            server = self.serve(endless(DEEP))
            stacks = self.attach(server, until=lambda: server.halts > 2, number=number)
            self.assertEqual(list(stacks), [DEEP_STACK])

    def test_a_closed_pipe_ends_the_run(self):
        server = self.serve(endless(DEEP))
        process = self.start(server)
        process.stdout.close()
        process.wait(20)
        self.check_conduct(server)

    def test_a_terminal_shows_the_top_until_q(self):
        server = self.serve(endless(DEEP))
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        process = self.start(
            server, f"--attach={server.address}", "--rate=1000", self.image(),
            stdin=theirs, stdout=theirs,
            env={**os.environ, "TERM": "xterm"}, start_new_session=True,
            preexec_fn=lambda: os.close(os.open(os.ttyname(0), os.O_RDWR)))
        shown = b""
        while shown.count(b"\033[H") < 2 and select.select([ours], [], [], 20)[0]:
            shown += os.read(ours, 65536)
        self.assertRegex(shown, rb"(?s)leaf.*\033\[H")
        os.write(ours, b"q")
        while process.poll() is None:
            if select.select([ours], [], [], 0.05)[0]:
                os.read(ours, 65536)
        self.assertEqual(process.returncode, 0)
        self.check_conduct(server)

    def test_an_absent_server_or_a_wrong_address(self):
        with socket.socket() as unused:
            unused.bind(("127.0.0.1", 0))
            address = f"127.0.0.1:{unused.getsockname()[1]}"
            self.assertIn(f"{address}: cannot connect: Connection refused",
                          self.refusal(f"--attach={address}", BOARD))
        for address in ("board", "127.0.0.1:", "127.0.0.1:65536", "127.0.0.1:1x"):
            self.assertIn("this is not HOST:PORT", self.refusal(f"--attach={address}", BOARD))

    def fail_at_third_sample(self, manner, change):
        server = self.serve(endless(DEEP), manner)
        server.tamper = lambda request, reply: (
            change(server, reply) if server.halts == 3 and request in ("g", "-") else reply)
        return server

    def test_a_silent_or_garbled_server_leaves_the_samples_so_far(self):
        for manner, change, words in (
                ("openocd", lambda server, reply: b"", "does not answer"),
                ("openocd", lambda server, reply: b"$1" + reply[1:], "replies are garbled"),
                ("qemu", lambda server, reply: b"$1" + reply[1:], "replies are garbled"),
                ("qemu", lambda server, reply: b"login: " * 200, "replies are garbled"),
                ("plain", lambda server, reply: gdb_server.frame("E01"), "could not read")):
            with self.subTest(manner=manner, words=words):
                server = self.fail_at_third_sample(manner, change)
                self.assertEqual(self.attach(server, status=1), {DEEP_STACK: 2})
                self.assertRegex(self.said, f"{server.address}: the server.*{words}")

    def test_a_server_that_is_gone_leaves_the_samples_so_far(self):
        server = self.fail_at_third_sample(
            "openocd", lambda server, reply: server.peer.shutdown(socket.SHUT_RDWR) or b"")
        run = self.run_program(*self.arguments(server), status=1)
        self.assertEqual(run.stdout, f"{DEEP_STACK} 2\n")
        self.assertRegex(run.stderr, "(?s)may still be halted.*closed the connection")

    def test_a_damaged_packet_is_asked_for_again(self):
        server = self.serve([DEEP] * 3, "qemu")
        server.tamper = lambda request, reply: b"$1" + reply[1:] if request == "g" else reply
        self.assertEqual(self.attach(server), {DEEP_STACK: 3})


class NoHalt(Attach):
    def test_pcs_come_without_a_halt_and_the_enable_is_restored(self):
        for manner, before in (("openocd", 0), ("pyocd", 0), ("j-link", gdb_server.TRCENA | 1)):
            with self.subTest(manner):
                pcs = itertools.cycle([AT["in_leaf"], AT["outer"]])
                server = self.serve(manner=manner, pcs=pcs)
                server.memory[DEMCR][:] = before.to_bytes(4, "little")
                stacks = self.attach(server, "--no-halt",
                                     until=lambda: server.reads.count((PCSR, 4)) > 6)
                self.assertEqual(sorted(stacks), ["leaf", "outer"])
                self.assertEqual((server.halts, server.memory[DEMCR]),
                                 (0, before.to_bytes(4, "little")))
                self.assertEqual({size for address, size in server.reads if address == PCSR}, {4})
                self.assertNotIn("halted", self.said)

    def test_no_pc_is_sleep_unless_the_core_has_stopped(self):
        pcs = [0, *[AT["in_leaf"], 0xFFFFFFFF] * 3, 0xFFFFFFFF, Scene({}, stop="T05")]
        stacks = self.attach(self.serve(pcs=pcs), "--no-halt")
        self.assertEqual(sorted(stacks.values()), [2, 3])
        self.assertIn("stopped at a breakpoint", self.said)

    def test_a_fault_ends_the_run(self):
        server = self.serve(pcs=[0, AT["in_leaf"], AT["shared_handler"], AT["HardFault_Handler"]])
        self.assertEqual(self.attach(server, "--no-halt"), {"leaf": 1, "shared_handler": 1})
        self.assertIn("took a fault and went to HardFault_Handler", self.said)

    def test_a_core_without_the_register_says_so(self):
        server = self.serve(endless(DEEP), "qemu")
        self.attach(server, "--no-halt", status=1)
        self.assertIn("has no PC sample register", self.said)
        self.assertEqual(server.memory[DEMCR], bytes(4))

    def test_a_server_that_cannot_read_meanwhile_says_so(self):
        server = self.serve(manner="black-magic", pcs=itertools.repeat(AT["in_leaf"]))
        self.attach(server, "--no-halt", status=1)
        self.assertIn("does not read memory while the core runs", self.said)
        self.assertEqual(server.memory[DEMCR], bytes(4))


if __name__ == "__main__":
    harness.main()
