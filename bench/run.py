"""Measures Heddle beside its peers, and prints the table in Markdown. `./dev bench` calls it."""

import argparse
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import array_rows
import cluster_rows
import device_rows
import directive_rows
import flow_rows
import grid_rows
import openmp_rows
import psy_rows
import report_rows
import rows
import small_rows
from programs import BenchmarkError, Program, find_runtimes

BENCHMARKS = (
    rows.BENCHMARKS
    | small_rows.BENCHMARKS
    | openmp_rows.BENCHMARKS
    | device_rows.BENCHMARKS
    | report_rows.BENCHMARKS
    | array_rows.BENCHMARKS
    | cluster_rows.BENCHMARKS
    | grid_rows.BENCHMARKS
    | directive_rows.BENCHMARKS
    | flow_rows.BENCHMARKS
    | psy_rows.BENCHMARKS
)
GROUPS = {
    "api": [*rows.BENCHMARKS, *small_rows.BENCHMARKS],
    "openmp": list(openmp_rows.BENCHMARKS),
    "devices": list(device_rows.BENCHMARKS),
    "report": list(report_rows.BENCHMARKS),
    "arrays": list(array_rows.BENCHMARKS),
    "cluster": list(cluster_rows.BENCHMARKS),
    "grids": list(grid_rows.BENCHMARKS),
    "directives": list(directive_rows.BENCHMARKS),
    "flow": list(flow_rows.BENCHMARKS),
    "psy": list(psy_rows.BENCHMARKS),
}
VERDICTS = {True: "yes", False: "**no**", None: ""}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    choices = ", ".join([*GROUPS, *BENCHMARKS])
    parser.add_argument("names", nargs="*", metavar="NAME", help=choices)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--rounds", type=int, default=5, help="interleaved runs of each program")
    parser.add_argument("--threads", type=int, default=2, help="the targets are for 2")
    parser.add_argument(
        "--peers", type=Path, help="a prefix whose lib/ has newer libgomp, libomp and oneTBB"
    )
    parser.add_argument("--devito", type=Path, help="a Python that has Devito, for grids.devito")
    parser.add_argument("--psyclone", type=Path, help="PSyclone's command, for psy.psyclone")
    arguments = parser.parse_args()
    asked = arguments.names or GROUPS
    arguments.names = [name for each in asked for name in GROUPS.get(each, [each])]
    for name in arguments.names:
        if name not in BENCHMARKS:
            parser.error(f"there is no benchmark {name!r}; choose from {choices}")
    if arguments.rounds < 1 or not 2 <= arguments.threads <= len(os.sched_getaffinity(0)):
        parser.error("it needs at least one round, and from 2 threads up to one for each CPU")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    runtimes = find_runtimes(arguments.build.resolve(), arguments.threads, arguments.peers)
    if arguments.devito is not None:
        runtimes = replace(runtimes, devito=Program("Devito", arguments.devito, 1))
    runtimes = replace(runtimes, psyclone=arguments.psyclone)
    print("| Work | Target | Met | Heddle | Peers (their time over Heddle's) |")
    print("|---|---|---|---|---|")
    round_trips = []
    for name in arguments.names:
        for row in BENCHMARKS[name](runtimes, arguments.rounds):
            cells = (row.work, row.target, VERDICTS[row.met], row.heddle, row.peers)
            print(f"| {' | '.join(cells)} |", flush=True)
            round_trips.append(runtimes.machine.run("round_trip")["ns"])
    print(f"\nA cache line's round trip took {min(round_trips):.0f} to {max(round_trips):.0f} ns.")


if __name__ == "__main__":
    try:
        main()
    except (BenchmarkError, subprocess.TimeoutExpired) as error:
        sys.exit(f"bench: {error}")
