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

_interrupts: list[int] = []


def defer_interrupts() -> None:
    """An exception at any point could orphan a new process, or leave a lock of Popen's held."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: _interrupts.append(received))


def stop_if_interrupted() -> None:
    if _interrupts:
        raise KeyboardInterrupt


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
        """Gently at first, so that a launcher removes its files."""
        self.send(signal.SIGTERM)
        while not self.ends_within(5):
            self.send(signal.SIGKILL)
        self.leader.wait()


@contextlib.contextmanager
def running(command: list[str], **options: Any) -> Iterator[Session]:
    session = Session(command, stdin=subprocess.DEVNULL, **options)
    try:
        yield session
    finally:
        session.end()
