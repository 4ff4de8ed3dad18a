"""The rows for Fortran models. Every program is built here, with the same flags."""

import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median

from programs import BenchmarkError, Program, Runtimes
from rows import Row, number

HERE = Path(__file__).resolve().parent / "psy"
SHALLOW = HERE.parents[1] / "examples/psy/shallow"
FLAGS = ("-O3", "-march=native", "-ffp-contract=off", "-fno-trapping-math")
# Without it, gfortran vectorises neither of PSyclone's loops.
FOR_PSYCLONE = "--param=vect-max-version-for-alias-checks=1000"
SIZES = (64, 128, 256, 512, 1024, 2048)


def generate(generator: Sequence[str | Path], source: Path, folder: Path) -> float:
    """Returns the seconds."""
    outputs = ("-oalg", folder / "alg.f90", "-opsy", folder / "psy.f90")
    start = time.perf_counter()
    subprocess.run(
        [*generator, "-api", "gocean", "-dm", "-d", SHALLOW / "kernels", *outputs, source],
        check=True,
    )
    return time.perf_counter() - start


def build(runtimes: Runtimes, name: str, *arguments: str | Path) -> Program:
    folder = folder_for(runtimes, name)
    subprocess.run(["gfortran", *FLAGS, *arguments, "-o", "model"], cwd=folder, check=True)
    return Program(name, folder / "model", 1)


def folder_for(runtimes: Runtimes, name: str) -> Path:
    folder = runtimes.heddle.path.with_name("psy") / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def model(runtimes: Runtimes, name: str, generator: Sequence[str | Path], *flags: str) -> Program:
    generate(generator, SHALLOW / "shallow.f90", folder_for(runtimes, name))
    found = {
        **os.environ,
        "PKG_CONFIG_PATH": str(runtimes.command.path.parents[1] / "lib/pkgconfig"),
    }
    query = ["pkg-config", "--cflags", "--libs", "heddle-gocean"]
    library = shlex.split(subprocess.check_output(query, env=found, text=True))
    return build(
        runtimes, name, *flags, *SHALLOW.rglob("*_mod.f90"), "psy.f90", "alg.f90", *library
    )


def optimised(runtimes: Runtimes) -> Program:
    return model(runtimes, "optimised", [runtimes.command.path, "psy", "--optimise"], "-fopenmp")


def times_of(programs: Sequence[Program], size: int, rounds: int) -> list[list[float]]:
    """By round and by program, in ns for a point and a step."""
    steps = max(12, 30_000_000 // size**2)
    runs = [
        [each.run(str(size), str(size), str(steps)) for each in programs] for _ in range(rounds)
    ]
    if any(abs(run["sum_u"] / runs[0][0]["sum_u"] - 1) > 1e-11 for each in runs for run in each):
        raise BenchmarkError(f"the shallow models disagree at {size} x {size}")
    return [[run["ns"] for run in each] for each in runs]


def compared(pair: Sequence[Program], size: int, target: float, rounds: int) -> Row:
    times = times_of(pair, size, rounds)
    own, peer = (median(each[at] for each in times) for at in (0, 1))
    ratio = median(peer / own for own, peer in times)
    return Row(
        f"Optimised shallow, {size} x {size}",
        f"{target}x" if target > 1 else "no slower",
        f"{number(own)} ns",
        f"{pair[1].name} {number(peer)} ns ({ratio:.2f}x)",
        ratio >= target,
    )


def by_hand(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    pair = (optimised(runtimes), build(runtimes, "by hand", HERE / "by_hand.f90"))
    for size in SIZES:
        yield compared(pair, size, 1.5 if size == 2048 else 1, rounds)


def steps(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    psy: list[str | Path] = [runtimes.command.path, "psy"]
    programs = [model(runtimes, "plain", psy)]
    for step in ("bounds", "inlined", "fused"):
        programs.append(model(runtimes, step, [*psy, "-s", SHALLOW / f"recipes/{step}.txt"]))
    programs += [optimised(runtimes), optimised(runtimes).with_threads(runtimes.heddle.threads)]
    for size in (128, 2048):
        times = times_of(programs, size, rounds)
        cells = (
            f"{program.name} {number(median(each[at] for each in times))}"
            for at, program in enumerate(programs)
        )
        yield Row(f"The steps, {size} x {size}", "none", f"{', '.join(cells)} ns", "", None)


def psyclone(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    if runtimes.psyclone is None:
        return
    plain: list[str | Path] = [runtimes.psyclone, "-l", "output"]
    scripted = [*plain, "-s", HERE / "psyclone_script.py"]
    pair = (optimised(runtimes), model(runtimes, "PSyclone", scripted, FOR_PSYCLONE))
    for size in (64, 256, 2048):
        yield compared(pair, size, 1, rounds)
    seconds = partial(
        generate, source=SHALLOW / "shallow.f90", folder=folder_for(runtimes, "timed")
    )
    own: list[str | Path] = [runtimes.command.path, "psy"]
    for layer, commands in (
        ("plain", (own, plain)),
        ("optimised", ([*own, "--optimise"], scripted)),
    ):
        times = [[seconds(command) for command in commands] for _ in range(rounds)]
        ours, theirs = (median(each[at] for each in times) for at in (0, 1))
        peer = f"PSyclone {number(theirs)} s ({number(theirs / ours)}x)"
        yield Row(
            f"Generating shallow, {layer}", "10x", f"{number(ours)} s", peer, theirs >= 10 * ours
        )


def many_invokes(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    invoke = "call invoke(flux_u(cu, p, u), height(h, p, u, v), copy_p(p, h))\n"
    each = []
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "many.f90")
        for count in (100, 1000, 10_000):
            source.write_text(f"use diagnostics_mod\nuse rotate_mod\n{invoke * count}end\n")
            command: list[str | Path] = [runtimes.command.path, "psy", "--optimise"]
            seconds = median(generate(command, source, Path(folder)) for _ in range(rounds))
            each.append(1000 * seconds / count)
    result = f"{', '.join(map(number, each))} ms an invoke"
    yield Row(
        "Optimising 100, 1,000 and 10,000 invokes", "linear", result, "", each[2] < 1.3 * each[1]
    )


BENCHMARKS: dict[str, Callable[[Runtimes, int], Iterator[Row]]] = {
    f"psy.{benchmark.__name__}": benchmark for benchmark in (by_hand, steps, psyclone, many_invokes)
}
