"""Keeps one core busy in bursts of random length, until its parent ends."""

import os
import sys
import time
from random import Random


def main(parent: int, dice: Random) -> None:
    memory = bytearray(16 << 20)
    while os.getppid() == parent:
        until = time.monotonic() + 10 ** dice.uniform(-4, 0)
        while time.monotonic() < until:
            memory.reverse()  # It empties the caches too.
        time.sleep(10 ** dice.uniform(-4, -1))


if __name__ == "__main__":
    main(int(sys.argv[1]), Random(sys.argv[2]))
