"""The rows for grid models. Times are for one point, or one column, in one step."""

import math
import os
import shlex
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

from array_rows import on_ranks
from programs import BenchmarkError, Figures, Runtimes
from rows import Row, number

Contender = Callable[[], Figures]
SHALLOW_STEPS = {64: 400, 256: 60, 2048: 16}


def contender(runtimes: Runtimes, name: str, threads: int, *work: str | int) -> Contender:
    program = replace(runtimes.heddle, path=runtimes.heddle.path.with_name(name), threads=threads)
    active = {"OMP_WAIT_POLICY": "active", "OMP_PROC_BIND": "true"}
    setting = active if name == "grid_by_hand" and threads > 1 else None
    return partial(program.run, *map(str, work), setting=setting)


def compared(work: str, target: float, pair: Sequence[Contender], peer: str, rounds: int) -> Row:
    """The first of the pair is Heddle."""
    runs = [[run() for run in pair] for _ in range(rounds)]
    if not all(math.isclose(a["checksum"], b["checksum"], rel_tol=1e-11) for a, b in runs):
        raise BenchmarkError(f"{work}: the results differ")
    ratio = median(other["ns"] / own["ns"] for own, other in runs)
    own_time, other_time = (median(run[side]["ns"] for run in runs) for side in (0, 1))
    return Row(
        work,
        "no slower" if target == 1 else f"{target}x",
        f"{number(own_time)} ns",
        f"{peer} {number(other_time)} ns ({number(ratio)}x)",
        ratio >= target,
    )


def beside_loops(runtimes: Runtimes, threads: int, *work: str | int) -> list[Contender]:
    return [contender(runtimes, name, threads, *work) for name in ("grid_kernels", "grid_by_hand")]


def shallow(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    for size, target in ((64, 1), (256, 2), (2048, 4)):
        pair = beside_loops(runtimes, 1, "shallow", size, SHALLOW_STEPS[size])
        yield compared(f"shallow, {size} x {size}, 1 core", target, pair, "by hand", rounds)


def scaling(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    cores = runtimes.heddle.threads
    for size in (256, 2048):
        work = ("shallow", str(size), str(SHALLOW_STEPS[size]))
        alone = contender(runtimes, "grid_kernels", 1, *work)
        ways: dict[str, Contender] = {
            "threads": contender(runtimes, "grid_kernels", cores, *work),
            "ranks": partial(on_ranks, runtimes, "grid_kernels", *work),
        }
        for way, run in ways.items():
            title = f"shallow, {size} x {size}, {cores} {way}"
            yield compared(title, 1.7, [run, alone], "1 core", rounds)


def basin(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    pair = beside_loops(runtimes, 1, "basin", 2048, 16)
    yield compared("The basin, 2048 x 2048, 1 core", 2, pair, "by hand", rounds)


def tracer(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    pair = beside_loops(runtimes, 1, "tracer", 512, 24)
    title = "Advection and diffusion, 512 x 512 columns of 32 levels, 1 core"
    yield compared(title, 2, pair, "by hand", rounds)


def columns(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    pair = beside_loops(runtimes, runtimes.heddle.threads, "columns", 128, 2)
    title = "The mass matrix's action, 128 x 128 columns of 30 layers"
    yield compared(title, 1, pair, "coloured OpenMP", rounds)


def devito(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    if runtimes.devito is None:
        return
    script = str(Path(__file__).parent / "grids/with_devito.py")
    for size in (256, 2048):
        work = (str(size), str(SHALLOW_STEPS[size]))
        forms = [
            partial(runtimes.devito.run, script, form, *work) for form in ("stored", "inlined")
        ]
        pair: list[Callable[[], Figures]] = [
            contender(runtimes, "grid_kernels", 1, "shallow", *work),
            min(forms, key=lambda run: run()["ns"]),
        ]
        yield compared(f"shallow, {size} x {size}, 1 core", 1, pair, "Devito", rounds)


def compiling(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    root, prefix = Path(__file__).parent.parent, runtimes.command.path.parent.parent
    found = {**os.environ, "PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    flags = subprocess.check_output(["pkg-config", "--cflags", "heddle-grid"], env=found, text=True)
    command = ["g++", "-std=c++20", "-O3", *shlex.split(flags), f"-I{root}/examples", "-c"]

    def seconds() -> float:
        start = time.perf_counter()
        subprocess.run(
            [*command, root / "examples/grids/shallow.cpp", "-o", os.devnull], check=True
        )
        return time.perf_counter() - start

    taken = median(seconds() for _ in range(rounds))
    yield Row("Compiling the shallow demo with GCC", "under 20 s", f"{taken:.3g} s", "", taken < 20)


def tiny(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    def microseconds(work: str) -> float:
        run = contender(runtimes, "grid_kernels", runtimes.heddle.threads, work, 8, 20_000)
        return median(run()["ns"] for _ in range(rounds)) * 8 * 8 / 1000

    taken = microseconds("tiny")
    yield Row("An invoke of a stencil on 8 x 8", "under 2 µs", f"{taken:.2g} µs", "", taken < 2)
    taken = microseconds("tiny_waiting")
    yield Row("The same, with a wait after each", "none", f"{taken:.2g} µs", "", None)


BENCHMARKS: dict[str, Callable[[Runtimes, int], Iterator[Row]]] = {
    f"grids.{benchmark.__name__}": benchmark
    for benchmark in (shallow, scaling, basin, tracer, columns, devito, tiny, compiling)
}
