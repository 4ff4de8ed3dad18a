"""Each of the soak's detectors finds its specimen. The first argument is the build folder."""

import json
import shlex
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from dataclasses import asdict
from pathlib import Path

import growth
import trials
from detectors import Limits, examine
from sessions import all_processes, status_of

FOLDER = Path(sys.argv.pop(1))
BUILD = trials.Build.read(FOLDER)
RUN = Path(__file__).with_name("run.py")


class Case(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="soak test ")))


class Detectors(Case):
    def examine(self, specimen, rounds=1, launcher=(), **limits):
        settings = trials.common_settings(BUILD) | {"TEST_SEED": "10", "HEDDLE_THREADS": "2"}
        program = BUILD.programs["soak_tests"]
        trial = trials.Trial(program, f"Specimen.{specimen}", settings, list(launcher), rounds)
        self.log = self.scratch / "specimen.log"
        fault, self.rounds = examine(trial, Limits(settling=0.02, **limits), self.log)
        return fault and f"{fault.kind}: {fault.detail}"

    def test_healthy_programs_pass(self):
        self.assertIsNone(self.examine("IsHealthy", rounds=3))
        self.assertEqual(self.rounds, 3)
        self.assertIsNone(self.examine("FillsACache", rounds=None))

    def test_each_round_has_its_own_seed_and_a_wrong_result_ends_them(self):
        self.assertRegex(self.examine("FailsAtSeed210", rounds=5), "^wrong result")
        self.assertEqual(self.rounds, 2)
        self.assertRegex(self.examine("FailsAtSeed210", rounds=None), "^wrong result")

    def test_a_crash(self):
        self.assertEqual(self.examine("Crashes"), "crash: Aborted")

    def test_a_program_that_runs_no_test_does_not_pass(self):
        self.assertRegex(self.examine("DoesNotExist"), "ended early")

    def test_a_hang_is_described(self):
        self.assertRegex(self.examine("Hangs", patience=2), "^hang")
        self.assertRegex(self.log.read_text(), r"(?s)what process \d+ is doing.*the sleeper")

    def test_a_leak(self):
        self.assertIsNone(self.examine("IsHealthy", launcher=trials.leak_seeker(BUILD)))
        self.assertRegex(self.examine("Leaks", 5, trials.leak_seeker(BUILD)), "^leak: Leak")

    def test_a_process_left_behind(self):
        self.assertEqual(self.examine("LeavesAProcess"), "leak: it left a process behind")

    def test_the_memory_cap(self):
        self.assertRegex(self.examine("TakesTooMuchMemory", memory=80), "^memory")

    def test_growth(self):
        for specimen, measure in {
            "Heap": "heap bytes",
            "ResidentMemory": "resident bytes",
            "Threads": "threads",
            "Files": "files",
            "Mappings": "mappings",
        }.items():
            with self.subTest(specimen):
                self.assertRegex(self.examine(f"GrowsIn{specimen}", None), f"^growth.*{measure}")


class Growth(unittest.TestCase):
    # Kilobytes, from a trial of `mixed` in which the workers' caches were still filling.
    STEPS = (190, 227, 610, 387)

    def judge(self, *rises):
        return growth.sustained([{"heap": rise} if rise else {} for rise in rises])

    def test_caches_that_fill_in_steps_are_no_leak(self):
        self.assertEqual(self.judge(*self.STEPS), {})

    def test_the_smallest_leak_above_noise_shows_beside_them(self):
        leak = (128, 256, 512, 1024)
        rises = [step + lost for step, lost in zip(self.STEPS, leak, strict=True)]
        self.assertEqual(self.judge(*rises), {"heap": 1411})

    def test_a_rise_that_pauses_is_no_leak(self):
        self.assertEqual(self.judge(190, 227, 0, 900), {})


class Command(Case):
    def soak_with(self, script, *options):
        """The script stands in for the programs of the kind `tasks`."""
        program = self.scratch / "program"
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
        build = asdict(BUILD)
        build["programs"]["api_tests"] = str(program)
        (self.scratch / "soak.json").write_text(json.dumps(build))
        command = [sys.executable, RUN, "--build", self.scratch, *options]
        soak = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self.addCleanup(soak.terminate)
        return soak

    def test_a_failure_keeps_its_log_and_says_how_to_repeat_it(self):
        script = 'echo "$TEST_SEED $HEDDLE_THREADS $*"; exit 3'
        soak = self.soak_with(script, "--only", "tasks", "--minutes", "0.01", "--load", "0")
        *_, failure, log, repeat, summary = soak.communicate()[0].splitlines()
        self.assertEqual(soak.returncode, 1)
        self.assertRegex(failure, "FAILED tasks.*: crash: status 3")
        self.assertRegex(summary, r"(\d+) of \1 trials failed")

        log = Path(shlex.split(log)[1])
        first_output = log.read_text()
        log.unlink()
        self.soak_with(script, *shlex.split(repeat)[3:]).communicate()
        self.assertEqual(log.read_text(), first_output)

    def test_ctrl_c_leaves_no_process(self):
        grandchild = self.scratch / "grandchild"
        script = f"sleep 300 & echo $! > {shlex.quote(str(grandchild))}; wait"
        soak = self.soak_with(script, "--only", "tasks", "--life", "long", "--load", "2")
        while soak.poll() is None and not (grandchild.exists() and grandchild.read_text()):
            time.sleep(0.02)
        children = [each for each in all_processes() if f"PPid:\t{soak.pid}\n" in status_of(each)]
        self.assertEqual(len(children), 3)

        soak.send_signal(signal.SIGINT)
        self.assertIn("0 of 0 trials failed", soak.communicate()[0])
        self.assertEqual(soak.returncode, 130)
        for process in [*children, int(grandchild.read_text())]:
            self.assertRegex(status_of(process), r"^$|\(zombie\)")

    def test_ctrl_c_while_a_trial_starts(self):
        trial = self.scratch / "trial"
        script = f"echo $$ > {shlex.quote(str(trial))}; kill -INT $PPID; exec sleep 300"
        for _ in range(10):
            soak = self.soak_with(script, "--only", "tasks", "--life", "long", "--load", "0")
            soak.communicate()
            self.assertEqual(soak.returncode, 130)
            self.assertRegex(status_of(int(trial.read_text())), r"^$|\(zombie\)")


if __name__ == "__main__":
    unittest.main(verbosity=2)  # So that a timeout shows which test it was.
