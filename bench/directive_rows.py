"""The rows for the C API, OmpSs and XcalableMP."""

import math
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median

from array_rows import HUGE_PAGES, on_ranks
from programs import BenchmarkError, Program, Runtimes
from rows import Row, instructions_per_task, number

FUNCTIONS = {
    "--ompss": """#pragma omp task in([n]x) inout([n]y)
void add_{0}(int n, const double* x, double* y);
void step_{0}(int n, double* x, double* y) {{
  for (int i = 0; i < n; i += 8) {{
#pragma omp task in(x[i;8]) out(y[i:i + 7])
    y[i] = x[i];
    add_{0}(8, x + i, y + i);
  }}
#pragma omp taskwait
}}
""",
    "--xmp": """double a_{0}[99];
#pragma xmp align a_{0}[i] with t[i]
double step_{0}(void) {{
  double sum = 0;
#pragma xmp loop on t[i] reduction(+:sum)
  for (int i = 0; i < 99; i++) {{
    sum += a_{0}[i];
  }}
  return sum;
}}
""",
}
XMP_START = (
    "#pragma xmp nodes p[*]\n#pragma xmp template t[99]\n#pragma xmp distribute t[block] onto p\n"
)


def named(runtimes: Runtimes, name: str) -> Program:
    return replace(runtimes.heddle, name=name, path=runtimes.heddle.path.with_name(name))


def c_api(runtimes: Runtimes, _rounds: int) -> Iterator[Row]:
    own, in_cpp = map(instructions_per_task, (named(runtimes, "tasks_in_c"), runtimes.heddle))
    peer = f"C++ {number(in_cpp)} ({number(in_cpp / own)}x)"
    yield Row(
        "Instructions for an empty task from C",
        "at most 1.5x C++'s",
        number(own),
        peer,
        own <= 1.5 * in_cpp,
    )


def ompss(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    libomp = runtimes.libomp[0]
    for workload, title in (("cholesky", "Cholesky"), ("sparselu", "Sparse LU")):
        runs = [
            (
                named(runtimes, "tiles_in_ompss").run(workload)["ms"],
                runtimes.heddle.run(workload)["ms"],
                min(libomp.run(workload, setting=setting)["ms"] for setting in libomp.settings),
            )
            for _ in range(3 * rounds)
        ]
        own, in_cpp, on_libomp = map(median, zip(*runs, strict=True))
        ratios = [median(run[peer] / run[0] for run in runs) for peer in (1, 2)]
        yield Row(
            f"OmpSs {title}, 16 x 16 tiles",
            "within 5% of C++; faster than libomp",
            f"{number(own)} ms",
            f"C++ {number(in_cpp)} ms ({number(ratios[0])}x), "
            f"libomp {number(on_libomp)} ms ({number(ratios[1])}x)",
            ratios[0] >= 1 / 1.05 and ratios[1] > 1,
        )


def xmp(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    for dimensions, side, sweeps in (
        (2, 200, 2000),
        (2, 1000, 60),
        (2, 4096, 3),
        (3, 64, 200),
        (3, 256, 3),
    ):
        arguments = (str(dimensions), str(side), str(sweeps))
        runs = [
            [
                on_ranks(runtimes, name, *arguments, setting=HUGE_PAGES)
                for name in ("jacobi_xmp", "jacobi_mpi")
            ]
            for _ in range(2 * rounds)
        ]
        if not all(math.isclose(own["sum"], peer["sum"], rel_tol=1e-9) for own, peer in runs):
            raise BenchmarkError(f"the Jacobi programs differ at {arguments}")
        own_time, peer_time = (median(run[which]["us"] for run in runs) for which in (0, 1))
        ratio = median(peer["us"] / own["us"] for own, peer in runs)
        shape = " x ".join([str(side)] * dimensions)
        yield Row(
            f"XMP {'Laplace' if dimensions == 2 else 'Jacobi'}, {shape}, a sweep",
            "within 10% of MPI by hand",
            f"{number(own_time)} µs",
            f"MPI {number(peer_time)} µs ({number(ratio)}x)",
            ratio >= 1 / 1.1,
        )


def seconds_to_translate(runtimes: Runtimes, dialect: str, lines: int) -> float:
    """The whole driver, with a compiler that does nothing."""
    start = "#include <math.h>\n#include <stdio.h>\n#include <stdlib.h>\n" + (
        XMP_START if dialect == "--xmp" else ""
    )
    with tempfile.NamedTemporaryFile("w", suffix=".c") as source:
        Path(source.name).write_text(
            start + "".join(map(FUNCTIONS[dialect].format, range(lines // 10)))
        )
        began = time.perf_counter()
        subprocess.run(
            [runtimes.command.path, "cc", dialect, "--compiler=true", "-c", source.name], check=True
        )
        return time.perf_counter() - began


def translation(runtimes: Runtimes, rounds: int) -> Iterator[Row]:
    for dialect in FUNCTIONS:
        short, long = (
            median(seconds_to_translate(runtimes, dialect, lines) for _ in range(rounds))
            for lines in (2000, 20000)
        )
        yield Row(
            f"Translating 2,000 lines with `{dialect}`; 20,000",
            "under 1 s; linear",
            f"{number(short)} s; {number(long)} s",
            "",
            short < 1 and long < 10 * short,
        )


BENCHMARKS: dict[str, Callable[[Runtimes, int], Iterator[Row]]] = {
    f"directives.{benchmark.__name__}": benchmark for benchmark in (c_api, ompss, xmp, translation)
}
