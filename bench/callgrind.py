"""Counts instructions, which do not vary with load. The benchmarks and the tests share it."""

import re
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from programs import BenchmarkError


def count(command: Sequence[str | Path], environment: Mapping[str, str]) -> tuple[int, float]:
    """Gives a whole run's instructions, and its units of work: the second word that it prints."""
    with tempfile.NamedTemporaryFile() as profile:
        result = subprocess.run(
            ["valgrind", "--tool=callgrind", f"--callgrind-out-file={profile.name}", *command],
            env=environment,
            capture_output=True,
            text=True,
            check=False,
        )
    collected = re.search(r"Collected : (\d+)", result.stderr)
    if result.returncode != 0 or collected is None:
        raise BenchmarkError(f"{command[0]} under callgrind: {result.stderr[-500:]}")
    return int(collected[1]), float(result.stdout.split()[1])


def for_each_unit(
    small: Sequence[str | Path], large: Sequence[str | Path], environment: Mapping[str, str]
) -> float:
    """The difference of two runs leaves out starting and ending."""
    less, more = count(small, environment), count(large, environment)
    return (more[0] - less[0]) / (more[1] - less[1])
