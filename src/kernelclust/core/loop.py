"""The one loop: any rule in any geometry, for many runs at once."""

from dataclasses import dataclass

import numpy as np

from kernelclust.core.arrays import Bools, Floats, Ints
from kernelclust.core.geometry import Geometry, Step
from kernelclust.core.rules import Hard, Rule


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
    watched: Geometry | None = None,
) -> Runs:
    """Update each run's centres until they settle; a run that has settled costs nothing more.

    `watched` is a sample in memory that shares the geometry's coordinates, where the geometry's
    own rows are too many to search for a new centre or to keep the memberships of.
    """
    watched = watched or geometry
    n_runs = len(centres)
    centres = centres.copy()  # the leaps overwrite it
    runs = Runs(
        np.empty_like(centres), np.empty(n_runs), np.zeros(n_runs, int), np.zeros(n_runs, bool)
    )
    active = np.arange(n_runs)
    watch = (_CentreWatch if schedule.accelerate else _MembershipWatch)(watched, rule, schedule.tol)
    leaper = (
        _Leaper(watched, n_runs) if schedule.accelerate and not isinstance(rule, Hard) else None
    )

    for iteration in range(1, schedule.max_iter + 1):
        step = geometry.step(centres, rule)
        if not step.mass.all():
            _refill_empty(step, centres, watched)
        settled = watch.settled(centres, step.centres, active)
        if leaper:
            settled &= ~leaper.retract(step)
            centres = leaper.advance(centres, step)
        else:
            centres = step.centres
        if (done := settled | (iteration == schedule.max_iter)).any():
            finished = active[done]
            runs.centres[finished], runs.cost[finished] = step.centres[done], step.cost[done]
            runs.n_iter[finished], runs.converged[finished] = iteration, settled[done]
            if done.all():
                break
            active, centres = active[~done], centres[~done]
            if leaper:
                leaper.keep(~done)
    return runs


def _refill_empty(step: Step, previous: Floats, watched: Geometry) -> None:
    """Move each centre that no row pulls on to a row that the others serve worst."""
    for run in np.flatnonzero(~step.mass.all(axis=1)):
        empty = np.flatnonzero(step.mass[run] == 0)
        loss = watched.distances(previous[run, None])[0].min(axis=0)
        worst = np.resize(np.argsort(-loss, kind="stable"), len(empty))
        step.centres[run, empty] = watched.at(worst[None])[0]


class _MembershipWatch:
    """The textbook test: no membership moves by `tol`."""

    def __init__(self, geometry: Geometry, rule: Rule, tol: float) -> None:
        self.geometry, self.rule, self.tol = geometry, rule, tol
        self.last: Floats | None = None

    def settled(self, before: Floats, after: Floats, active: Ints) -> Bools:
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


class _CentreWatch:
    """No centre moves by `tol` times its distance from the next one, as of the first update.

    It needs no memory per row, and neither units nor a far outlier can loosen it.
    """

    def __init__(self, geometry: Geometry, rule: Rule, tol: float) -> None:
        self.geometry, self.tol = geometry, tol
        # With a tolerance of 0 only a hard fit can end early: it has nothing more to do.
        self.rounding = 1e-26 if tol or isinstance(rule, Hard) else 0.0
        self.limits: Floats | None = None

    def settled(self, before: Floats, after: Floats, active: Ints) -> Bools:
        if self.limits is None:
            norms = self.geometry.norms(after)
            room = self.geometry.gaps(after).min(axis=2) if after.shape[1] > 1 else norms
            self.limits = self.tol**2 * room + self.rounding * (abs(norms) + 1e-280)
        moves = abs(self.geometry.norms(after - before))
        return np.asarray((moves < self.limits[active]).all(axis=1))


class _Leaper:
    """Squared extrapolation (Varadhan and Roland, 2008): after two updates, leap along them.

    A leap stands only if it gains about as much as a third update would have. Unlike Anderson
    mixing, it is repelled by saddle points, of which centres that coincide are one.
    """

    def __init__(self, geometry: Geometry, n_runs: int) -> None:
        self.geometry = geometry
        self.reach = np.full(n_runs, 4.0)
        self.turn = 0
        self.anchor = self.anchor_cost = self.safe = self.safe_cost = self.bound = np.empty(n_runs)

    def retract(self, step: Step) -> Bools:
        """Put the plain update in place of each leap that failed, and say which did."""
        self.failed = np.zeros(len(step.cost), bool)
        if self.turn and self.turn % 2 == 0:
            self.failed = ~(step.cost <= self.bound)
            step.centres[self.failed] = self.safe[self.failed]
            step.cost[self.failed] = self.safe_cost[self.failed]
        return self.failed

    def advance(self, centres: Floats, step: Step) -> Floats:
        """Where to take the next step from."""
        self.turn += 1
        if self.turn % 2:
            if self.failed.any():
                centres = np.where(self.failed[:, None, None], self.anchor, centres)
                self.reach[self.failed] = np.maximum(self.reach[self.failed] / 16, 2)
            self.anchor, self.anchor_cost = centres, step.cost
            return step.centres
        # In place, since each fresh array of this size costs more in page faults than in sums.
        first = np.subtract(centres, self.anchor, out=self.anchor)
        leap = step.centres - centres
        first_size, second_size = self._sizes(first), self._sizes(leap)
        leap -= first  # how the path bends
        length = np.clip(np.sqrt(first_size / self._sizes(leap)), 1, self.reach)
        self.reach[length == self.reach] *= 4
        expected_gain = (self.anchor_cost - step.cost) * np.minimum(second_size / first_size, 1)
        self.bound = np.where(length > 1, step.cost - expected_gain / 2, np.inf)
        leap *= length[:, None, None] ** 2
        first *= 2 * length[:, None, None] - 1
        leap += first
        leap += centres
        self.anchor, self.safe, self.safe_cost = centres, step.centres, step.cost
        return np.asarray(leap)

    def keep(self, runs: Bools) -> None:
        for name in ("reach", "anchor", "anchor_cost", "safe", "safe_cost", "bound"):
            setattr(self, name, getattr(self, name)[runs])

    def _sizes(self, moves: Floats) -> Floats:
        return np.asarray(abs(self.geometry.norms(moves)).sum(axis=1) + 1e-300)
