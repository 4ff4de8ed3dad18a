"""Runs GCC's libgomp test suite on Heddle, with each compiler's own runtime as the control."""

import argparse
import os
import re
import sys
import tomllib
import zlib
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from suite import COMPILERS, Test, find_tests, unpack

CONTROLS = {"gcc": "libgomp", "clang": "libomp"}
SAMPLE_ONE_IN = 8
REPEAT_THREADS = (1, 2, 8)
SLEEPERS_AT_ONCE = 25

EXCLUSIONS: dict[str, str] = tomllib.loads(Path(__file__).with_name("exclusions.toml").read_text())


class Verdict(Enum):
    BOTH_PASS = "Both pass"
    HEDDLE_ALONE_PASSES = "Only Heddle passes"
    HEDDLE_FAILS = "Only the control passes"
    BOTH_FAIL = "Both fail"
    EXCLUDED = "Excluded"


@dataclass(frozen=True)
class Result:
    test: Test
    verdict: Verdict
    reason: str = ""


def exclusion(test: Test) -> str | None:
    for pattern, reason in EXCLUSIONS.items():
        if re.search(pattern, test.name):
            return reason
    if test.directives.exclusion is not None:
        return test.directives.exclusion
    return None if test.build() else f"{test.compiler} cannot build it"


def first_fault(test: Test, settings: dict[str, str], repeats: int) -> str | None:
    with ThreadPoolExecutor(SLEEPERS_AT_ONCE if test.sleeps else 1) as pool:
        fault = next(filter(None, pool.map(test.fault, [settings] * repeats)), None)
        pool.shutdown(cancel_futures=True)
    return fault


def compare(test: Test, library: Path, settings: dict[str, str], repeats: int) -> Result:
    on_heddle = {**settings, "LD_LIBRARY_PATH": str(library)}
    for file in test.runtimes_loaded(on_heddle):
        if file.parent != library:
            return Result(test, Verdict.HEDDLE_FAILS, f"it loads {file}")
    fault = first_fault(test, on_heddle, repeats)
    control_passes = test.fault(settings) is None
    if fault is None:
        return Result(test, Verdict.BOTH_PASS if control_passes else Verdict.HEDDLE_ALONE_PASSES)
    return Result(test, Verdict.HEDDLE_FAILS if control_passes else Verdict.BOTH_FAIL, fault)


def run_all(tests: Sequence[Test], library: Path, threads: int, repeats: int) -> list[Result]:
    settings = {"OMP_NUM_THREADS": str(threads)} if threads > 0 else {}

    def run_one(test: Test) -> Result:
        reason = exclusion(test)
        if reason is not None:
            return Result(test, Verdict.EXCLUDED, reason)
        return compare(test, library, settings, repeats)

    results = []
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for result in pool.map(run_one, tests):
            if result.verdict != Verdict.BOTH_PASS:
                line = f"{result.verdict.value}: {result.test.name} {result.reason}"
                print(line.strip(), flush=True)
            results.append(result)
    return results


def table_rows(results: Sequence[Result], label: str) -> list[str]:
    rows = []
    for compiler, control in CONTROLS.items():
        counts = Counter(each.verdict for each in results if each.test.compiler == compiler)
        cells = [f"{compiler}{label}", control, *(str(counts[verdict]) for verdict in Verdict)]
        rows.append(f"| {' | '.join(cells)} |")
    return rows


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev conformance", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only the tests whose name matches")
    parser.add_argument("--sample", action="store_true", help="the fixed sample that CI runs")
    parser.add_argument(
        "--repeat", type=int, metavar="N", help="only the task tests, N times at 1, 2 and 8 threads"
    )
    for name in ("--archive", "--library", "--work"):
        parser.add_argument(name, type=Path, required=True, help=argparse.SUPPRESS)
    return parser.parse_args()


def choose_tests(arguments: argparse.Namespace) -> list[Test]:
    work = arguments.work.resolve()
    suite = unpack(arguments.archive.resolve(), work)
    tests = [test for compiler in COMPILERS for test in find_tests(suite, compiler, work)]
    if arguments.sample:
        tests = [test for test in tests if zlib.crc32(test.name.encode()) % SAMPLE_ONE_IN == 0]
    if arguments.repeat:
        tests = [test for test in tests if test.uses_tasks]
    return [test for test in tests if re.search(arguments.pattern, test.name)]


def main() -> None:
    arguments = parse_arguments()
    tests = choose_tests(arguments)
    verdicts: Counter[Verdict] = Counter()
    rows = []
    for threads in REPEAT_THREADS if arguments.repeat else (0,):
        results = run_all(tests, arguments.library.resolve(), threads, arguments.repeat or 1)
        verdicts.update(result.verdict for result in results)
        rows += table_rows(results, f", {threads} threads" if threads > 0 else "")
    print(f"\n| Compiler | Control | {' | '.join(verdict.value for verdict in Verdict)} |")
    print("|---" * (len(Verdict) + 2) + "|", *rows, sep="\n")
    if verdicts[Verdict.HEDDLE_FAILS] > 0:
        sys.exit("conformance: Heddle fails a test that the control passes")
    if verdicts[Verdict.BOTH_PASS] + verdicts[Verdict.HEDDLE_ALONE_PASSES] == 0:
        sys.exit("conformance: no test passed")


if __name__ == "__main__":
    main()
