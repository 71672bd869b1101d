"""The one loop: any rule in any geometry, for many runs at once."""

from dataclasses import dataclass

import numpy as np

from kernelclust._utils.arrays import Bools, Floats, Ints
from kernelclust.cmeans._geometry import Geometry, Step
from kernelclust.cmeans._rules import Rule
from kernelclust.cmeans._squarem import Squarem

MANY_CLUSTERS = 100  # from here on, no restart is right throughout and no optimum stands out
_FEW_CLUSTERS = 32
_MOST_GAIN_LEFT = 3e-3


@dataclass(frozen=True)
class Schedule:
    max_iter: int
    tol: float
    accelerate: bool = True


@dataclass(frozen=True)
class Runs:
    centres: Floats  # (runs, clusters, coordinates)
    cost: Floats  # as it was just before the last update
    n_iter: Ints
    converged: Bools

    def __getitem__(self, runs: Ints | slice) -> "Runs":
        return Runs(self.centres[runs], self.cost[runs], self.n_iter[runs], self.converged[runs])

    def best(self) -> "Runs":
        return self[self.cost.argmin(axis=0, keepdims=True)]


def iterate(
    geometry: Geometry,
    rule: Rule,
    centres: Floats,
    schedule: Schedule,
    in_memory: Geometry | None = None,
) -> Runs:
    """Update each run's centres until they settle; a run that has settled costs nothing more.

    `in_memory` is a sample that shares the geometry's coordinates, where the geometry's
    own rows are too many to search for a new centre or to keep the memberships of.
    """
    in_memory = in_memory or geometry
    n_runs = len(centres)
    runs = Runs(
        np.empty_like(centres), np.empty(n_runs), np.zeros(n_runs, int), np.zeros(n_runs, bool)
    )
    active = np.arange(n_runs)
    test = (_CentreTest if schedule.accelerate else _MembershipTest)(in_memory, rule, schedule.tol)
    gain_test = _GainTest.of(schedule, *centres.shape[:2])
    squarem = Squarem(in_memory) if schedule.accelerate and rule.is_fuzzy else None

    for iteration in range(1, schedule.max_iter + 1):
        step = geometry.step(centres, rule)
        if np.count_nonzero(step.mass) < step.mass.size:  # quicker than `all`
            _refill_empty(step, centres, in_memory)
        move = step.centres - centres
        sizes = abs(in_memory.norms(move))
        settled = test.settled(centres, step.centres, sizes, active)
        if gain_test:
            settled |= gain_test.settled(step.cost, (step.mass * sizes).sum(axis=1), active)
        if squarem:
            centres, retracted = squarem.follow(step, move, sizes.sum(axis=1))
            settled &= ~retracted
        else:
            centres = step.centres
        if np.count_nonzero(settled) or iteration == schedule.max_iter:
            done = settled | (iteration == schedule.max_iter)
            finished = active[done]
            runs.centres[finished], runs.cost[finished] = step.centres[done], step.cost[done]
            runs.n_iter[finished], runs.converged[finished] = iteration, settled[done]
            if done.all():
                break
            active, centres = active[~done], centres[~done]
            if squarem:
                squarem.keep(~done)
    return runs


def _refill_empty(step: Step, previous: Floats, in_memory: Geometry) -> None:
    """Move each centre that no row pulls on to a row that the others serve worst."""
    for run in np.flatnonzero(~step.mass.all(axis=1)):
        empty = np.flatnonzero(step.mass[run] == 0)
        loss = in_memory.distances(previous[run, None])[0].min(axis=0)
        worst = np.resize(np.argsort(-loss, kind="stable"), len(empty))
        step.centres[run, empty] = in_memory.at(worst[None])[0]


class _MembershipTest:
    """The textbook test: no membership moves by `tol`."""

    def __init__(self, geometry: Geometry, rule: Rule, tol: float) -> None:
        self.geometry, self.rule, self.tol = geometry, rule, tol
        self.last: Floats | None = None

    def settled(self, before: Floats, after: Floats, sizes: Floats, active: Ints) -> Bools:
        if self.last is None:
            self.last = self._memberships(before)
        memberships = self._memberships(after)
        moves = abs(memberships - self.last[active]).max(axis=(1, 2))
        self.last[active] = memberships
        return np.asarray(moves < self.tol)

    def _memberships(self, centres: Floats) -> Floats:
        cells = self.geometry.distances(centres)
        self.rule.share(cells)
        return cells


class _GainTest:
    """An update lowers the objective by under a small share of it.

    Of many centres some always creep on, long after the objective has stopped to gain from it.
    """

    def __init__(self, share: float, n_runs: int) -> None:
        self.share, self.last = share, np.full((2, n_runs), np.nan)

    @classmethod
    def of(cls, schedule: Schedule, n_runs: int, n_clusters: int) -> "_GainTest | None":
        if n_clusters <= _FEW_CLUSTERS or not schedule.accelerate:
            return None
        share = min(schedule.tol, 1e-4) * (n_clusters / _FEW_CLUSTERS) ** 2
        return cls(min(share, 30 * schedule.tol, _MOST_GAIN_LEFT), n_runs)

    def settled(self, cost: Floats, moved: Floats, active: Ints) -> Bools:
        last_cost, last_moved = self.last[:, active]
        self.last[:, active] = cost, moved
        # The cost is known one update late, but gains shrink as the squared moves do.
        gain = abs(last_cost - cost) * np.minimum(moved / (last_moved + 1e-300), 1)
        return np.asarray(gain < self.share * abs(cost))


class _CentreTest:
    """No centre moves by `tol` times its distance from the next one, as of the first update.

    It needs no memory per row, and neither units nor a far outlier can loosen it.
    """

    def __init__(self, geometry: Geometry, rule: Rule, tol: float) -> None:
        self.geometry, self.tol = geometry, tol
        # With a tolerance of 0 only a hard fit can end early: it has nothing more to do.
        self.rounding = 1e-26 if tol or not rule.is_fuzzy else 0.0
        self.limits: Floats | None = None

    def settled(self, before: Floats, after: Floats, sizes: Floats, active: Ints) -> Bools:
        if self.limits is None:
            norms = self.geometry.norms(after)
            room = self.geometry.separations(after).min(axis=2) if after.shape[1] > 1 else norms
            self.limits = self.tol**2 * room + self.rounding * (abs(norms) + 1e-280)
        return np.asarray((sizes < self.limits[active]).all(axis=1))
