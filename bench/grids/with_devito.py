"""The shallow-water step in Devito. The arguments are FORM, the cells on a side, and the steps.

In the "stored" form the fluxes, vorticity and head are fields. In the "inlined" form they are
expressions, and Devito decides what to keep. It prints what timing.hpp does.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import devito
import numpy as np

SPACING = 1e5
TIME_STEP = 90.0
FILTER_STRENGTH = 0.001

# The value of a field or an expression, at a distance along x and y from the present point.
Around = Callable[[int, int], Any]


class Shallow:
    def __init__(self, size: int, is_stored: bool) -> None:
        self.size = size
        self.is_stored = is_stored
        self.grid = devito.Grid(shape=(size, size), dtype=np.float64)
        self.now = [devito.TimeFunction(name=name, grid=self.grid) for name in "puv"]
        self.old = [self.one_level(f"{name}_old") for name in "puv"]
        self.tau, self.alpha = (
            devito.Constant(name=name, dtype=np.float64) for name in ("tau", "alpha")
        )
        self.equations: list[Any] = []
        self.assign_waves()
        self.add_step()
        self.operator = devito.Operator(self.equations)
        self.steps = 0

    def one_level(self, name: str) -> Any:
        """Devito would move the equations of a plain function out of the loop over time."""
        return devito.TimeFunction(name=name, grid=self.grid, time_order=0)

    def assign_waves(self) -> None:
        angle = 2 * np.pi / self.size
        j, i = np.indices((self.size, self.size))

        def stream(i: Any, j: Any) -> Any:
            return 1e6 * np.sin((i + 0.5) * angle) * np.sin((j + 0.5) * angle)

        height = (np.pi * 1e6 / (self.size * SPACING)) ** 2
        p = height * (np.cos(2 * i * angle) + np.cos(2 * j * angle)) + 50000
        u = -(stream(i, j + 1) - stream(i, j)) / SPACING
        v = (stream(i + 1, j) - stream(i, j)) / SPACING
        for now, old, values in zip(self.now, self.old, (p, u, v), strict=True):
            old.data[0] = values
            now.data_with_halo[0] = np.pad(values, 1, mode="wrap")

    def around(self, field: Any, later: int = 0) -> Around:
        j, i = self.grid.dimensions
        return lambda x, y: field[self.grid.stepping_dim + later, j + y, i + x]

    def wrap(self, fields: list[Around]) -> None:
        """Devito has no periodic boundaries, so these equations fill the halos."""
        j, i = self.grid.dimensions
        ends = ((-1, self.size - 1), (self.size, 0))
        pairs = [({i: to}, {i: source}) for to, source in ends]
        pairs += [({j: to}, {j: source}) for to, source in ends]
        pairs += [({i: a, j: c}, {i: b, j: d}) for a, b in ends for c, d in ends]
        for to, source in pairs:
            self.equations += [devito.Eq(f(0, 0).subs(to), f(0, 0).subs(source)) for f in fields]

    def diagnose(self, p: Around, u: Around, v: Around) -> list[Around]:
        def cu(x: int, y: int) -> Any:
            return 0.5 * (p(x, y) + p(x - 1, y)) * u(x, y)

        def cv(x: int, y: int) -> Any:
            return 0.5 * (p(x, y) + p(x, y - 1)) * v(x, y)

        def z(x: int, y: int) -> Any:
            curl = 4 / SPACING * (v(x, y) - v(x - 1, y) - u(x, y) + u(x, y - 1))
            return curl / (p(x - 1, y - 1) + p(x, y - 1) + p(x, y) + p(x - 1, y))

        def h(x: int, y: int) -> Any:
            squares = u(x + 1, y) ** 2 + u(x, y) ** 2 + v(x, y + 1) ** 2 + v(x, y) ** 2
            return p(x, y) + 0.25 * squares

        formulas: list[Around] = [cu, cv, z, h]
        if not self.is_stored:
            return formulas
        fields = [self.around(self.one_level(f.__name__)) for f in formulas]
        for field, formula in zip(fields, formulas, strict=True):
            self.equations.append(devito.Eq(field(0, 0), formula(0, 0)))
        self.wrap(fields)
        return fields

    def add_step(self) -> None:
        cu, cv, z, h = self.diagnose(*map(self.around, self.now))
        eighth, rate = self.tau / 8, self.tau / SPACING
        changes = (
            -rate * (cu(1, 0) - cu(0, 0) + cv(0, 1) - cv(0, 0)),
            eighth * (z(0, 1) + z(0, 0)) * (cv(0, 1) + cv(-1, 1) + cv(-1, 0) + cv(0, 0))
            - rate * (h(0, 0) - h(-1, 0)),
            -eighth * (z(1, 0) + z(0, 0)) * (cu(1, 0) + cu(0, 0) + cu(0, -1) + cu(1, -1))
            - rate * (h(0, 0) - h(0, -1)),
        )
        for now, old, change in zip(self.now, self.old, changes, strict=True):
            filtered = now + self.alpha * (now.forward - 2 * now + old)
            self.equations += [devito.Eq(now.forward, old + change), devito.Eq(old, filtered)]
        # With the halos filled first, Devito splits the loop over time, and is wrong.
        self.wrap([self.around(field, later=1) for field in self.now])

    def advance(self, steps: int) -> None:
        """Forward Euler, and from then on leapfrog."""
        if self.steps == 0:
            self.operator.apply(time_m=0, time_M=0, tau=TIME_STEP, alpha=0.0)
        last = self.steps + steps - 1
        self.operator.apply(
            time_m=max(self.steps, 1), time_M=last, tau=2 * TIME_STEP, alpha=FILTER_STRENGTH
        )
        self.steps += steps


def main(form: str, size: int, steps: int) -> None:
    devito.configuration["log-level"] = "ERROR"
    model = Shallow(size, is_stored=form == "stored")
    timings = []
    for _ in range(5):
        start = time.perf_counter()
        model.advance(steps)
        timings.append(time.perf_counter() - start)
    print("ns", 1e9 * min(timings) / steps / size / size)
    print("checksum", np.abs(np.asarray(model.now[1].data[model.steps % 2])).sum())


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
