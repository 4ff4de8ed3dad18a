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


def persistent(history: list[Rises]) -> list[str]:
    """What rose at every judgement."""
    return [name for name in history[0] if all(name in found for found in history)]


def sustained(history: list[Rises]) -> Rises:
    """For judgements at ages that double, the last at eight times the first.

    A leak's rise doubles too, so its last is by far its largest. A pool that keeps the size of the
    largest program so far rises ever more seldom, and in steps: any one rise may be the largest.
    """
    first, *between, last = history
    growing = {}
    for name in persistent(history):
        if last[name] > 2 * first[name] and all(last[name] > found[name] for found in between):
            growing[name] = last[name]
    return growing
