"""Judges whether a long-lived process has levelled off."""

from collections import defaultdict
from statistics import median

Usage = dict[str, int]  # One line of rounds.cpp.
Rises = dict[str, float]  # By measure and process.

FEWEST_ROUNDS = 32
# A rise within these is noise. What a process holds depends on the programs that it ran last.
TOLERANCES = {
    "heap bytes": 128 << 10,
    "resident bytes": 2 << 20,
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


def rises(lines: list[Usage]) -> Rises:
    """What is higher in the last quarter of the rounds than in the third, and by how much.

    The first half fills caches and pools. Medians overlook a single large program.
    """
    found = {}
    for process, rounds in by_process(lines).items():
        quarter = len(rounds) // 4
        for measure, tolerance in TOLERANCES.items():
            values = [usage[measure] for usage in rounds]
            rise = median(values[-quarter:]) - median(values[-2 * quarter : -quarter])
            if rise > tolerance:
                found[f"{measure} of process {process}"] = rise
    return found


def sustained(first: Rises, last: Rises) -> Rises:
    """For judgements at ages eight times apart.

    A leak's rise is then eight times as large. A pool that keeps the size of the largest program so
    far rises ever more seldom, and so by about as much as before.
    """
    return {name: last[name] for name in first if last[name] > 2 * first[name]}
