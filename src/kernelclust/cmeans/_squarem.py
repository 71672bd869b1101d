"""Fewer iterations by squared extrapolation (SQUAREM: Varadhan and Roland, 2008)."""

from typing import NamedTuple

import numpy as np

from kernelclust._utils.arrays import Bools, Floats
from kernelclust._utils.jit import jit
from kernelclust.cmeans._geometry import Geometry, Step

_TINY = 1e-300


class _Update(NamedTuple):
    """One plain update of each run."""

    centres: Floats  # where it ended
    move: Floats
    size: Floats  # of the move, squared
    cost: Floats  # where it began


class Squarem:
    """After every two updates, leap along them.

    A leap stands only if it gains about as much as a third update would have. Unlike Anderson
    mixing, it is repelled by saddle points, of which centres that coincide are one.
    """

    def __init__(self, geometry: Geometry) -> None:
        self.geometry = geometry
        self.last: _Update | None = None
        self.bound: Floats | None = None  # the cost that the leap now on trial must reach
        self.reach = np.empty(0)

    def follow(self, step: Step, move: Floats, size: Floats) -> tuple[Floats, Bools]:
        """Where to step from next, and which runs' leaps failed. Those are undone in `step`."""
        first, update = self.last, _Update(step.centres, move, size + _TINY, step.cost)
        self.last, failed = update, np.zeros(len(size), bool)
        if first is None:
            self.reach = np.full(len(size), 4.0)
        elif self.bound is None:
            return self._leap(first, update), failed
        else:
            failed, self.bound = ~(step.cost <= self.bound), None
            if failed.any():
                self.reach[failed] = np.maximum(self.reach[failed] / 16, 2)
                for leapt, plain in zip(update, first, strict=True):
                    leapt[failed] = plain[failed]
        return step.centres, failed

    def _leap(self, first: _Update, second: _Update) -> Floats:
        bend = np.subtract(second.move, first.move, out=first.move)
        bend_size = abs(self.geometry.norms(bend)).sum(axis=1) + _TINY
        length = np.minimum(np.sqrt(np.maximum(first.size / bend_size, 1)), self.reach)
        self.reach[length == self.reach] *= 4
        third_gain = (first.cost - second.cost) * np.minimum(second.size / first.size, 1)
        self.bound = np.where(length > 1, second.cost - third_gain / 2, np.inf)
        _extrapolate(bend, second.move, second.centres, length - 1)
        return np.asarray(bend)

    def keep(self, runs: Bools) -> None:
        assert self.last is not None
        self.last, self.reach = _Update(*(part[runs] for part in self.last)), self.reach[runs]
        self.bound = None if self.bound is None else self.bound[runs]


@jit
def _extrapolate(bend: Floats, move: Floats, end: Floats, beyond: Floats) -> None:
    """Overwrite `bend` with end + 2 beyond move + beyond^2 bend."""
    for run in range(len(bend)):
        for cluster in range(bend.shape[1]):
            cells, moves, ends = bend[run, cluster], move[run, cluster], end[run, cluster]
            for place in range(len(cells)):
                leap = beyond[run] * (2 * moves[place] + beyond[run] * cells[place])
                cells[place] = ends[place] + leap
