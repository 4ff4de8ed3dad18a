"""Judges whether a long-lived process has levelled off."""

from collections import defaultdict
from statistics import median

Usage = dict[str, int]  # One line of rounds.cpp.

FEWEST_ROUNDS = 16
# A rise within these is noise. What a process holds depends on the programs that it ran last.
TOLERANCES = {
    "heap bytes": 256 << 10,
    "resident bytes": 4 << 20,
    "threads": 0,
    "files": 0,
    "mappings": 4,
}


def by_process(lines: list[Usage]) -> dict[int, list[Usage]]:
    rounds = defaultdict(list)
    for usage in lines:
        rounds[usage["process"]].append(usage)
    return rounds


def rounds_done(lines: list[Usage]) -> int:
    return min(map(len, by_process(lines).values()), default=0)


def rises(lines: list[Usage]) -> list[str]:
    """What is higher in the last quarter of the rounds than in the third.

    The first half fills caches and pools. Medians overlook a single large program.
    """
    found = []
    for process, rounds in by_process(lines).items():
        quarter = len(rounds) // 4
        for measure, tolerance in TOLERANCES.items():
            values = [usage[measure] for usage in rounds]
            before, after = median(values[-2 * quarter : -quarter]), median(values[-quarter:])
            if after - before > tolerance:
                found.append(f"{measure} of process {process} from {before:,.0f} to {after:,.0f}")
    return found
