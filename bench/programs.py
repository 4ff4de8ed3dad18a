"""Runs the benchmark programs, each runtime with its best settings."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median
from typing import Any

Figures = dict[str, float]

TIME_LIMIT_SECONDS = 300
DEBIAN_LIBOMP = Path("/usr/lib/llvm-19/lib/libomp.so.5")


class BenchmarkError(Exception):
    """A program failed, gave a wrong result, or is not there."""


@dataclass(frozen=True)
class Program:
    """A runtime's benchmark program. Each round tries every one of its settings."""

    name: str
    path: Path
    threads: int
    environment: Mapping[str, str] = field(default_factory=dict)
    settings: Sequence[Mapping[str, str]] = ({},)

    def with_threads(self, threads: int) -> "Program":
        return replace(self, name=f"{self.name} on {threads}", threads=threads)

    def full_environment(self) -> dict[str, str]:
        counts = ("BENCH_THREADS", "HEDDLE_THREADS", "OMP_NUM_THREADS", "STARPU_NCPU")
        return {**os.environ, **dict.fromkeys(counts, str(self.threads)), **self.environment}

    def run(self, *arguments: str, setting: Mapping[str, str] | None = None) -> Figures:
        lines = self.output(arguments, setting).splitlines()
        return {name: float(value) for name, value in map(str.split, lines)}

    def json(self, *arguments: str, setting: Mapping[str, str] | None = None) -> Any:
        """For the `heddle` command."""
        return json.loads(self.output([*arguments, "--json"], setting))

    def output(self, arguments: Sequence[str], setting: Mapping[str, str] | None) -> str:
        command = [str(self.path), *arguments]
        result = subprocess.run(
            command,
            env={**self.full_environment(), **(setting or {})},
            capture_output=True,
            text=True,
            timeout=TIME_LIMIT_SECONDS,
            check=False,
        )
        if result.returncode != 0:
            raise BenchmarkError(f"{self.name}: {' '.join(command)}: {result.stderr.strip()}")
        return result.stdout


@dataclass(frozen=True)
class Runtimes:
    heddle: Program
    command: Program
    heddle_openmp: list[Program]  # GCC's binary, then Clang's.
    libomp_under_gcc: Program
    limits: Program
    machine: Program
    libgomp: list[Program]
    libomp: list[Program]
    tbb: list[Program]
    starpu: Program
    devito: Program | None = None  # A Python that has it.
    psyclone: Path | None = None

    @property
    def openmp(self) -> list[Program]:
        return [*self.libgomp, *self.libomp]

    @property
    def peers(self) -> list[Program]:
        return [*self.openmp, *self.tbb, self.starpu]


def on_library(program: Program, name: str, soname: str, library: Path, links: Path) -> Program:
    """The same program on another runtime, which it must find as `soname`."""
    if not library.exists():
        raise BenchmarkError(f"{library} does not exist")
    folder = links / name
    folder.mkdir(parents=True, exist_ok=True)
    (folder / soname).unlink(missing_ok=True)
    (folder / soname).symlink_to(library.resolve())
    # Its own folder comes second, for the libraries that it needs in turn.
    environment = {**program.environment, "LD_LIBRARY_PATH": f"{folder}:{library.parent}"}
    moved = replace(program, name=name, environment=environment)
    require_loaded(moved, folder / soname)
    return moved


def on_heddle(program: Program, name: str, folder: Path) -> Program:
    moved = Program(name, program.path, program.threads, {"LD_LIBRARY_PATH": str(folder)})
    require_loaded(moved, folder)
    return moved


def require_loaded(program: Program, library: Path) -> None:
    listing = subprocess.check_output(["ldd", program.path], env=program.full_environment())
    if bytes(library) not in listing:
        raise BenchmarkError(f"{program.path} does not load {library}")


def find_runtimes(build: Path, threads: int, newer_peers: Path | None) -> Runtimes:
    gcc = build / "gcc"
    active = {"OMP_WAIT_POLICY": "active"}
    policies: list[Mapping[str, str]] = [{}, {**active, "OMP_PROC_BIND": "true"}]
    libgomp = [Program("libgomp", gcc / "on_openmp", threads, settings=policies)]
    libomp = [Program("libomp", build / "clang/on_openmp", threads, settings=policies)]
    tbb = [Program("oneTBB", gcc / "on_tbb", threads)]
    links, heddle = build / "links", build.parent / "prefix/lib/heddle/openmp"
    if newer_peers is not None:
        for builds, soname, file in (
            (libgomp, "libgomp.so.1", "libgomp.so.1"),
            (libomp, "libomp.so.5", "libomp.so"),
            (tbb, "libtbb.so.12", "libtbb.so.12"),
        ):
            name = f"new {builds[0].name}"
            builds.append(on_library(builds[0], name, soname, newer_peers / "lib" / file, links))
    starpu_environment = {"STARPU_SCHED": "lws", "STARPU_NOPENCL": "0", "STARPU_HOME": str(build)}
    return Runtimes(
        heddle=Program("Heddle", gcc / "on_heddle", threads),
        command=Program("heddle", build.parent / "prefix/bin/heddle", threads),
        heddle_openmp=[
            on_heddle(libgomp[0], "Heddle under GCC", heddle),
            on_heddle(libomp[0], "Heddle under Clang", heddle),
        ],
        libomp_under_gcc=on_library(
            libgomp[0], "libomp under GCC", "libgomp.so.1", DEBIAN_LIBOMP, links
        ),
        limits=Program("Heddle", gcc / "limits", threads),
        machine=Program("machine", gcc / "machine", threads),
        libgomp=libgomp,
        libomp=libomp,
        tbb=tbb,
        starpu=Program("StarPU", gcc / "on_starpu", threads, starpu_environment),
    )


def medians(runs: Sequence[Figures]) -> Figures:
    return {name: median(run[name] for run in runs) for name in runs[0]}


def interleave(
    programs: Sequence[Program], arguments: Sequence[str], rounds: int
) -> dict[str, list[Figures]]:
    """Runs the programs in turn. Gives, by name, the median figures of each of its settings."""
    runs: dict[str, list[list[Figures]]] = {p.name: [[] for _ in p.settings] for p in programs}
    for number in range(rounds):
        print(f"  {' '.join(arguments)}: round {number + 1} of {rounds}", file=sys.stderr)
        for program in programs:
            for setting, so_far in zip(program.settings, runs[program.name], strict=True):
                so_far.append(program.run(*arguments, setting=setting))
    return {name: [medians(each) for each in settings] for name, settings in runs.items()}


def least(results: Mapping[str, list[Figures]], figure: str) -> Figures:
    """Each program's figure at its best setting."""
    return {name: min(each[figure] for each in settings) for name, settings in results.items()}
