"""Runs the CUDA tests, the GPU benchmarks and CPU scaling from a bundle, in under eight minutes."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

Figures = dict[str, float]

BUDGET_SECONDS = 440
STEP_SECONDS = 90
POLICIES = ("steal", "fifo", "locality", "heft", "dada")
THREAD_SETTINGS = ("BENCH_THREADS", "HEDDLE_THREADS", "OMP_NUM_THREADS")


@dataclass
class Step:
    name: str
    outcome: str  # passed, failed, timed out, or not run
    seconds: float = 0
    figures: Figures = field(default_factory=dict)


def figures_in(output: str) -> Figures:
    """From a demo's JSON, or a benchmark's lines of a name and a value."""
    if output.startswith("{"):
        return {k: v for k, v in json.loads(output).items() if not isinstance(v, str)}
    return {name: float(value) for name, value in map(str.split, output.splitlines())}


class Check:
    def __init__(self, root: Path, results: Path, kind: str) -> None:
        self.root, self.results, self.kind = root, results, kind
        self.deadline = time.monotonic() + BUDGET_SECONDS
        self.on_heddle = {"LD_LIBRARY_PATH": f"{root}/lib/heddle/openmp"}
        self.steps: list[Step] = []
        self.rows: list[str] = []
        (results / "log.txt").write_text("")

    def environment(self, settings: Mapping[str, str]) -> dict[str, str]:
        folders = [settings.get("LD_LIBRARY_PATH"), f"{self.root}/lib", f"{self.root}/others"]
        folders += [os.environ.get("LD_LIBRARY_PATH"), "/usr/local/cuda/lib64"]
        usual = {"HEDDLE_DEVICES": self.kind, "HEDDLE_COSTS": "none"}
        return {
            **os.environ,
            **usual,
            **settings,
            "LD_LIBRARY_PATH": ":".join(filter(None, folders)),
        }

    def run(
        self, name: str, command: Sequence[str], has_figures: bool = True, **settings: str
    ) -> Figures:
        """The figures are empty unless it passes. Results are saved after every step."""
        start = time.monotonic()
        step = Step(name, "not run")
        output = ""
        if start < self.deadline:
            try:
                result = subprocess.run(
                    [self.root / "bin" / command[0], *command[1:]],
                    env=self.environment(settings),
                    capture_output=True,
                    text=True,
                    errors="replace",
                    timeout=min(STEP_SECONDS, self.deadline - start),
                    check=False,
                )
                output = result.stdout + result.stderr
                step.outcome = "passed" if result.returncode == 0 else "failed"
                step.figures = (
                    figures_in(result.stdout) if has_figures and result.returncode == 0 else {}
                )
            except subprocess.TimeoutExpired:
                step.outcome = "timed out"
        step.seconds = time.monotonic() - start
        self.steps.append(step)
        print(f"{step.outcome:10}{step.seconds:6.1f} s  {name}", file=sys.stderr)
        with (self.results / "log.txt").open("a") as log:
            log.write(f"== {name}: {' '.join(command)} {settings}\n{output}\n")
        self.save()
        return step.figures

    def demo(self, name: str, *arguments: str, **settings: str) -> Figures:
        return self.run(name, ["heddle", "demo", *arguments, "--json"], True, **settings)

    def faults(self) -> list[Step]:
        return [step for step in self.steps if step.outcome != "passed"]

    def save(self) -> None:
        steps = [asdict(step) for step in self.steps]
        record = {"version": 1, "devices": self.kind, "steps": steps}
        (self.results / "results.json").write_text(json.dumps(record, indent=1))
        lines = [f"{len(self.steps) - len(self.faults())} of {len(self.steps)} steps passed."]
        lines += [f"- {step.outcome}: {step.name}" for step in self.faults()]
        (self.results / "summary.md").write_text("\n".join([*lines, "", *self.rows, ""]))


def run_tests(check: Check) -> None:
    program = "cuda_tests" if check.kind == "cuda" else "device_tests"

    def test(name: str, cases: str, **settings: str) -> None:
        check.run(name, [program, "--gtest_brief=1", f"--gtest_filter={cases}"], False, **settings)

    one = {"HEDDLE_DEVICES": f"{check.kind}:0", "HEDDLE_DEVICE_MEMORY": "16M"}
    test("tests on one device", "OneDevice.*:Named.*:Faults.*", **one)
    test("a lost device", "LostDevice.*", **one)
    for policy, memory in zip(POLICIES, ("4200", "auto", "400", "auto", "4200"), strict=True):
        test(
            f"random programs, {policy}",
            "Random*",
            HEDDLE_POLICY=policy,
            HEDDLE_DEVICE_MEMORY=memory,
        )
    if check.kind == "cuda":
        check.run("grid kernels", ["grid_cuda_test"])
    on_devices = str(check.root / "libexec/heddle/devices_first.so")
    for demo, size in (("cholesky", 1000), ("gemm", 1000), ("nbody", 1000), ("stream", 3000000)):
        check.demo(f"{demo} on devices", demo, "--size", str(size), HEDDLE_POLICY=on_devices)
    if check.kind == "cuda":
        settings = {"HEDDLE_POLICY": on_devices, **check.on_heddle}
        for source in ("launches", "nbody", "cholesky"):
            check.run(f"OmpSs {source}", [f"ompss_{source}_cuda"], False, **settings)


def best_seconds(
    check: Check, demo: str, size: int, tiles: Sequence[int], **settings: str
) -> float | None:
    """As for the peers, the first of several runs in one process pays for starting."""
    settings |= {"HEDDLE_DEVICES": f"{check.kind}:0", "HEDDLE_COSTS": str(check.root / demo)}
    cap = settings.get("HEDDLE_DEVICE_MEMORY", "auto")
    runs = [
        check.demo(
            f"{demo} {size}, tile {tile}, cache {cap}",
            *(demo, "--size", str(size), "--tile", str(tile), "--runs", "3"),
            **settings,
        )
        for tile in tiles
    ]
    return min((run["seconds"] for run in runs if run), default=None)


def run_gpu_rows(check: Check) -> None:
    scale = 1 if check.kind == "cuda" else 16
    cholesky, gemm = 32768 // scale, 16384 // scale
    tiles = (2048 // scale, 4096 // scale)

    def peer(workload: str, size: int) -> float | None:
        if check.kind != "cuda":
            return None
        return check.run(f"NVIDIA's {workload}", ["gpu_peers", workload, str(size)]).get("seconds")

    def add_row(work: str, own: float | None, rival: float | None) -> None:
        cells = [f"{seconds:.3g} s" if seconds else "not measured" for seconds in (own, rival)]
        met = "" if own is None or rival is None else "yes" if own <= rival else "**no**"
        check.rows.append(f"| {work} | {' | '.join(cells)} | {met} |")

    check.rows += [
        f"| Host to host, on {check.kind}:0 | Heddle | NVIDIA's | No slower |",
        "|---|---|---|---|",
    ]
    own = best_seconds(check, "cholesky", cholesky, tiles)
    add_row(
        f"Cholesky, N = {cholesky}, beside copy, cuSOLVER, copy", own, peer("cholesky", cholesky)
    )
    rival = peer("gemm", gemm)
    add_row(f"GEMM, N = {gemm}, beside cuBLASXt", best_seconds(check, "gemm", gemm, tiles), rival)
    quarter = str(24 * gemm**2 // 4)
    own = best_seconds(check, "gemm", gemm, tiles[:1], HEDDLE_DEVICE_MEMORY=quarter)
    add_row("The same, with a cache of a quarter of the data", own, rival)


def run_scaling(check: Check) -> None:
    cores = len(os.sched_getaffinity(0))
    counts = sorted({2**power for power in range(cores.bit_length())} | {cores})
    runtimes: dict[str, tuple[str, dict[str, str]]] = {
        "Heddle": ("on_heddle", {}),
        "OpenMP on Heddle": ("on_openmp", check.on_heddle),
        "libgomp": ("on_openmp", {"OMP_WAIT_POLICY": "active"}),
        "oneTBB": ("on_tbb", {}),
    }
    check.rows += [
        "",
        f"| Threads | {' | '.join(map(str, counts))} |",
        "|---" * (len(counts) + 1) + "|",
    ]

    def add_row(title: str, command: Sequence[str], figure: str, **settings: str) -> None:
        cells = []
        for count in counts:
            threads = dict.fromkeys(THREAD_SETTINGS, str(count))
            run = check.run(f"{title}, {count}", command, True, **settings, **threads)
            cells.append(f"{run[figure]:.4g}" if run else "")
        check.rows.append(f"| {title} | {' | '.join(cells)} |")

    for work, arguments, figure in (
        ("fib, ns a task", ["fib", "26", "3"], "ns"),
        ("Wavefront, ns a task", ["wavefront"], "ns"),
        ("Cholesky on 16 x 16 tiles, ms", ["cholesky"], "ms"),
        ("Cholesky with OpenBLAS, GFLOP/s", ["blas", "256"], "gflops"),
    ):
        for name, (program, settings) in runtimes.items():
            add_row(f"{work}: {name}", [program, *arguments], figure, **settings)
    for size, steps in (("256", "200"), ("2048", "32")):
        title = f"shallow, {size} x {size}, ns a point: Heddle"
        add_row(title, ["grid_kernels", "shallow", size, steps], "ns")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev gpu-check", description=__doc__)
    parser.add_argument("results", type=Path, metavar="DIR", help="where the results go")
    parser.add_argument("--rehearse", action="store_true", help="on OpenCL devices, at small sizes")
    parser.add_argument("--bundle", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if not arguments.bundle.exists():
        sys.exit(f"gpu-check: there is no {arguments.bundle}; make it with ./dev gpu-bundle")
    arguments.results.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=arguments.bundle.parent) as root:
        shutil.unpack_archive(arguments.bundle, root)
        check = Check(Path(root), arguments.results, "opencl" if arguments.rehearse else "cuda")
        check.run("heddle info", ["heddle", "info"], False)
        if check.demo("looking for devices", "stream", "--size", "1").get("devices"):
            run_tests(check)
            run_gpu_rows(check)
        else:
            check.steps.append(
                Step(f"all that needs a {check.kind} device: see log.txt", "not run")
            )
        run_scaling(check)
        check.save()
    print((arguments.results / "summary.md").read_text())
    sys.exit(1 if check.faults() else 0)


if __name__ == "__main__":
    main()
