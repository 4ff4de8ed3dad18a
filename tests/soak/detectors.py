"""Runs one trial, and finds what is wrong with it."""

import json
import os
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import growth
from sessions import Session, running, stop_if_interrupted
from trials import Trial

MEGABYTE = 1 << 20
# While something rises in a long-lived process, it is judged again at twice the age.
DOUBLINGS = 3
# Settings of the caller's would keep a seed from repeating its trial.
OWN_PREFIXES = ("HEDDLE_", "OMP_", "GOMP_", "KMP_", "GTEST_", "ASAN_", "LSAN_")


@dataclass
class Limits:
    patience: float = 180  # Seconds for one round.
    memory: int = 1024  # Resident megabytes of each process.
    settling: float = 30  # Seconds before a long-lived process is first judged.


@dataclass
class Fault:
    kind: str
    detail: str


class Watch:
    def __init__(self, session: Session, limits: Limits, log: Path, usage: Path) -> None:
        self._session = session
        self._limits = limits
        self._log = log
        self._usage = usage
        self._start = self._progress_at = time.monotonic()
        self._usage_bytes = 0

    def _lines(self) -> list[growth.Usage]:
        whole_lines = self._usage.read_text().split("\n")[:-1]
        return [json.loads(line) for line in whole_lines]

    def rounds(self) -> int:
        return growth.rounds_done(self._lines())

    def _has_ended(self) -> bool:
        stop_if_interrupted()
        try:
            self._session.leader.wait(timeout=min(0.25, self._limits.settling))
        except subprocess.TimeoutExpired:
            return False
        return True

    def _find_hang(self) -> Fault | None:
        if (size := self._usage.stat().st_size) != self._usage_bytes:
            self._usage_bytes, self._progress_at = size, time.monotonic()
        if time.monotonic() - self._progress_at < self._limits.patience:
            return None
        self._ask_for_stall_description()
        return Fault("hang", f"no round ended in {self._limits.patience:g} s")

    def _ask_for_stall_description(self) -> None:
        before = len(self._session.processes())
        length = self._log.stat().st_size
        self._session.send(signal.SIGURG)
        for _ in range(60):  # Each process forks a twin, which writes and ends within 5 s.
            time.sleep(0.1)
            if self._log.stat().st_size > length and len(self._session.processes()) <= before:
                return

    def _find_excess(self) -> Fault | None:
        peak = self._session.peak_bytes() // MEGABYTE
        if peak <= self._limits.memory:
            return None
        return Fault("memory", f"a process took {peak} MB, and the cap is {self._limits.memory}")

    def _judge_end(self, rounds: int | None) -> Fault | None:
        status = self._session.leader.returncode
        output = self._log.read_text(errors="replace")
        if "LeakSanitizer: detected memory leaks" in output:
            return Fault("leak", "LeakSanitizer found memory that nothing points to")
        if ": Failure\n" in output:
            return Fault("wrong result", "an assertion failed")
        if status != 0:
            return Fault(
                "crash", signal.strsignal(-status) or "" if status < 0 else f"status {status}"
            )
        if self.rounds() != rounds:
            return Fault("crash", f"it ended early, after {self.rounds()} rounds")
        if not self._session.ends_within(min(5, self._limits.patience)):
            return Fault("leak", "it left a process behind")
        return None

    def until_end(self, rounds: int) -> Fault | None:
        while not self._has_ended():
            if fault := self._find_excess() or self._find_hang():
                return fault
        return self._judge_end(rounds)

    def _until_age(self, seconds: float, rounds: int) -> Fault | None:
        while time.monotonic() - self._start < seconds or self.rounds() < rounds:
            if self._has_ended():
                return self._judge_end(None)
            if fault := self._find_excess() or self._find_hang():
                return fault
        return None

    def until_level(self) -> Fault | None:
        """A cache stops growing in the end, and a leak does not."""
        if fault := self._until_age(self._limits.settling, growth.FEWEST_ROUNDS):
            return fault
        history = [growth.rises(self._lines())]
        for _ in range(DOUBLINGS):
            if not growth.persistent(history):
                return None
            if fault := self._until_age(0, 2 * self.rounds()):
                return fault
            history.append(growth.rises(self._lines()))
        growing = growth.sustained(history)
        details = "; ".join(f"{name} rose by {rise:,.0f}" for name, rise in growing.items())
        return Fault("growth", f"in {self.rounds() // 4} rounds, {details}") if growing else None


def examine(trial: Trial, limits: Limits, log: Path) -> tuple[Fault | None, int]:
    """Also returns the rounds that ended. The log gets the output, and the usage goes beside it."""
    usage = log.with_suffix(".usage")
    usage.write_text("")
    log.write_text(trial.command_line() + "\n")
    inherited = {
        name: text for name, text in os.environ.items() if not name.startswith(OWN_PREFIXES)
    }
    with tempfile.TemporaryDirectory() as scratch, log.open("a") as output:
        environment = inherited | trial.settings | {"SOAK_USAGE": str(usage), "TMPDIR": scratch}
        with running(trial.command(), env=environment, stdout=output, stderr=output) as session:
            watch = Watch(session, limits, log, usage)
            fault = watch.until_end(trial.rounds) if trial.rounds else watch.until_level()
            return fault, watch.rounds()
