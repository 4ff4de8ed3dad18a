"""Runs random programs on a busy machine, and looks for wrong results, hangs, leaks and growth."""

import argparse
import contextlib
import itertools
import os
import shlex
import sys
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

import trials
from detectors import Limits, examine
from sessions import defer_interrupts, running

SEEDS = 1 << 30


@dataclass
class Ticket:
    """All that is needed to draw a trial again."""

    kind: str
    seed: int
    is_long_lived: bool

    def label(self) -> str:
        return self.kind + ", long-lived" * self.is_long_lived


def not_negative(text: str) -> float:
    if not float(text) >= 0:
        raise argparse.ArgumentTypeError(f"{text} is not zero or more")
    return float(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev soak", description=__doc__)
    add = parser.add_argument
    add("--build", type=Path, required=True, help=argparse.SUPPRESS)
    add(
        "--minutes", type=not_negative, default=60, help="start trials for so long; 0 runs one (60)"
    )
    add("--seed", type=int, default=Random().randrange(SEEDS), help="of the first trial (random)")
    add("--only", choices=trials.KINDS, action="append", help="this kind of program; repeatable")
    add("--life", choices=["short", "long"], help="only short or only long-lived processes")
    add("--load", type=int, default=os.cpu_count(), help="busy processes beside (one a CPU)")
    add(
        "--memory",
        type=int,
        default=Limits.memory,
        help="MB resident in each process (%(default)s)",
    )
    add(
        "--patience",
        type=not_negative,
        default=Limits.patience,
        help="seconds without progress that make a hang (%(default)s)",
    )
    add("--logs", type=Path, help="the folder for failures' logs (build/soak/logs)")
    return parser.parse_args()


def deal(options: argparse.Namespace) -> Iterator[Ticket]:
    """Each pass has two short trials of every kind, and a long-lived one of the next kind."""
    dice = Random(options.seed)
    seeds = itertools.chain([options.seed % SEEDS], iter(lambda: dice.randrange(SEEDS), None))
    kinds = options.only or list(trials.KINDS)
    for long_lived in itertools.cycle(dice.sample(kinds, len(kinds))):
        if options.life != "long":
            for kind in dice.sample(kinds, len(kinds)) * 2:
                yield Ticket(kind, next(seeds), False)
        if options.life != "short":
            yield Ticket(long_lived, next(seeds), True)


def command_to_repeat(ticket: Ticket, options: argparse.Namespace) -> str:
    life = "long" if ticket.is_long_lived else "short"
    return (
        f"./dev soak --minutes 0 --only {ticket.kind} --life {life} --seed {ticket.seed} "
        f"--load {options.load} --memory {options.memory} --patience {options.patience:g}"
    )


class Soak:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.build = trials.Build.read(options.build)
        self.limits = Limits(patience=options.patience, memory=options.memory)
        self.logs = (options.logs or options.build / "logs").resolve()
        self.logs.mkdir(parents=True, exist_ok=True)
        self.start = time.monotonic()
        self.trials: Counter[str] = Counter()
        self.rounds: Counter[str] = Counter()
        self.failures: list[str] = []

    def minutes(self) -> float:
        return (time.monotonic() - self.start) / 60

    def run(self) -> None:
        for ticket in deal(self.options):
            self.try_one(ticket)
            if self.minutes() >= self.options.minutes:
                return

    def try_one(self, ticket: Ticket) -> None:
        trial = trials.draw(self.build, ticket.kind, ticket.seed, ticket.is_long_lived)
        log = self.logs / f"{ticket.kind}-{ticket.seed}.log"
        print(f"{self.minutes():5.1f} min  {ticket.label()}, seed {ticket.seed}", file=sys.stderr)
        fault, rounds = examine(trial, self.limits, log)
        self.trials[ticket.label()] += 1
        self.rounds[ticket.label()] += rounds
        if fault is None:
            log.unlink()
            log.with_suffix(".usage").unlink()
            return
        self.failures.append(
            f"FAILED {ticket.label()}: {fault.kind}: {fault.detail}\n"
            f"  log:    {shlex.quote(str(log))}\n"
            f"  repeat: {command_to_repeat(ticket, self.options)}"
        )
        print(self.failures[-1], file=sys.stderr)

    def print_summary(self) -> None:
        print(f"{'programs':20}{'trials':>8}{'rounds':>8}")
        for label, count in sorted(self.trials.items()):
            print(f"{label:20}{count:8}{self.rounds[label]:8}")
        for failure in self.failures:
            print(failure)
        print(
            f"seed {self.options.seed}, {self.minutes():.1f} minutes: "
            f"{len(self.failures)} of {self.trials.total()} trials failed"
        )


@contextlib.contextmanager
def busy_machine(processes: int, seed: int) -> Iterator[None]:
    script = str(Path(__file__).with_name("load.py"))
    with contextlib.ExitStack() as stack:
        for number in range(processes):
            command = [sys.executable, script, str(os.getpid()), str(seed + number)]
            stack.enter_context(running(command))
        yield


def main() -> int:
    options = parse_arguments()
    defer_interrupts()
    soak = Soak(options)
    try:
        with busy_machine(options.load, options.seed):
            soak.run()
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130
    finally:
        soak.print_summary()
    return 1 if soak.failures else 0


if __name__ == "__main__":
    sys.exit(main())
