"""The rows for small programs: how long they take to compile, and to start."""

import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import median

from programs import Runtimes
from rows import Row, number

HERE = Path(__file__).resolve().parent / "small"
Command = Sequence[str | Path]


def median_seconds(commands: Sequence[Command], rounds: int) -> list[float]:
    def seconds(command: Command) -> float:
        start = time.perf_counter()
        subprocess.run(command, check=True)
        return time.perf_counter() - start

    times = [[seconds(command) for command in commands] for _ in range(rounds)]
    return [median(each) for each in zip(*times, strict=True)]


def starting(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    names = ("one_task", "empty", "empty_with_libstdcxx")
    commands = [[runtimes.heddle.path.with_name(name)] for name in names]
    own, empty, with_library = (1000 * each for each in median_seconds(commands, 200 * rounds))
    yield Row(
        "A program of one task, from start to end",
        "under 1 ms more than an empty one",
        f"{own:.2f} ms, +{own - empty:.2f}",
        f"empty {empty:.2f} ms; with the C++ library loaded {with_library:.2f} ms",
        own - empty < 1,
    )


def compiling(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    headers = runtimes.command.path.parents[1] / "include"
    flags = ("-std=c++20", "-O2", f"-I{headers}", "-c", "-o", "/dev/null")
    for name, compiler in (("GCC", "g++"), ("Clang", "clang++-19")):
        commands = [(compiler, *flags, HERE / source) for source in ("heddle.cpp", "tbb.cpp")]
        own, peer = median_seconds(commands, 3 * rounds)
        yield Row(
            f"Compiling a small program with {name}",
            "no slower than oneTBB",
            f"{number(own)} s",
            f"oneTBB {number(peer)} s ({peer / own:.2f}x)",
            own <= peer,
        )


BENCHMARKS: dict[str, Callable[[Runtimes, int], Iterator[Row]]] = {
    benchmark.__name__: benchmark for benchmark in (starting, compiling)
}
