"""A command with all its descendants, as one session of processes."""

import contextlib
import os
import re
import signal
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

INTERRUPTS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}


def all_processes() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def status_of(process: int) -> str:
    """Empty if it has ended."""
    try:
        return Path(f"/proc/{process}/status").read_text(errors="replace")
    except OSError:
        return ""


class Session:
    """MPI launchers give each rank a process group of its own, but leave it in their session."""

    def __init__(self, command: list[str], **options: Any) -> None:
        self.leader = subprocess.Popen(command, start_new_session=True, **options)

    def _holds(self, process: int) -> bool:
        try:
            return os.getsid(process) == self.leader.pid and "(zombie)" not in status_of(process)
        except OSError:
            return False

    def processes(self) -> list[int]:
        return [process for process in all_processes() if self._holds(process)]

    def peak_bytes(self) -> int:
        """The most that any one of the processes has had resident."""
        statuses = "".join(map(status_of, self.processes()))
        return 1024 * max(map(int, re.findall(r"VmHWM:\s*(\d+)", statuses)), default=0)

    def send(self, number: signal.Signals) -> None:
        for process in self.processes():
            with contextlib.suppress(ProcessLookupError):
                os.kill(process, number)

    def ends_within(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while self.processes():
            if time.monotonic() > deadline:
                return False
            time.sleep(0.02)
        return True

    def end(self) -> None:
        """Gently at first, so that a launcher removes its files. A second Ctrl-C has to wait."""
        before = signal.pthread_sigmask(signal.SIG_BLOCK, INTERRUPTS)
        self.send(signal.SIGTERM)
        while not self.ends_within(5):
            self.send(signal.SIGKILL)
        self.leader.wait()
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextlib.contextmanager
def running(command: list[str], **options: Any) -> Iterator[Session]:
    session = Session(command, stdin=subprocess.DEVNULL, **options)
    try:
        yield session
    finally:
        session.end()
