"""Membership rules. A rule turns squared distances into memberships, weights and cost.

Distances come as (runs, clusters, rows), so that the inner loops run along the rows and
vectorise. Each rule works relative to a row's least distance, and so cannot overflow.
"""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from kernelclust._utils.arrays import Floats, Ints
from kernelclust._utils.jit import jit
from kernelclust._utils.vectormath import LOG2_E, exp2, log2

# Stands in for a distance of 0, so that a row on a centre belongs to it.
_TINY = 1e-290
_TILE = 520  # rows at a time, so that their figures stay in the nearest cache

RULES: dict[str, type["Rule"]] = {}  # by `membership`; a subclass of `Rule` enters itself


class Rule:
    """A frozen dataclass that turns squared distances into memberships.

    A subclass names its `membership` and writes `evaluate`. Its fields are its fuzziness, if it
    has one, and any state. A field that is an array holds a value for each cluster.
    """

    membership: ClassVar[str]
    fuzziness: ClassVar[str | None] = None  # the estimator's parameter that it takes: "m" or "lam"
    is_fuzzy: ClassVar[bool] = True
    sums_to_one: ClassVar[bool] = True  # whether clusters compete for a row's membership
    has_state: ClassVar[bool] = False  # whether it needs `calibrated` before it runs
    nearest_wins: ClassVar[bool] = False  # whether `labels` is always the nearest centre
    # Whether adding a constant to a row's distances changes its memberships. A precomputed kernel
    # gives a new row's distances only up to that constant.
    needs_norms: ClassVar[bool] = True

    def __init_subclass__(cls) -> None:
        if "membership" in vars(cls):
            RULES[cls.membership] = cls

    def evaluate(self, distances: Floats) -> tuple[Floats, Floats, Floats]:
        """The memberships, each row's weight in each centre, and each row's cost (runs, rows)."""
        raise NotImplementedError

    def calibrated(self, distances: Floats, weights: Floats) -> Self:
        """The rule with its state, from the distances (clusters, rows) to a hard fit's centres."""
        return self

    def labels(self, distances: Floats) -> Ints:
        """Each row's cluster, or -1 for noise: (runs, rows)."""
        memberships = distances.copy()
        self.share(memberships)
        return np.asarray(memberships.argmax(axis=1))

    def reordered(self: Any, order: Ints) -> Any:
        """The rule for the same clusters, taken in this order."""
        state = {name: each[order] for name, each in vars(self).items() if np.ndim(each)}
        return replace(self, **state)

    def weigh(self, distances: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """Overwrite distances with each row's weight in each centre.

        Returns the total weight of each centre (runs, clusters) and the cost (runs,).
        """
        mass, cost = np.zeros(distances.shape[:2]), np.zeros(len(distances))
        self._apply(distances, weights, mass, cost, True)
        return mass, cost

    def share(self, distances: Floats, weights: Floats | None = None) -> Floats:
        """Overwrite distances with memberships, and return the weighted cost (runs,)."""
        mass, cost = np.zeros(distances.shape[:2]), np.zeros(len(distances))
        weights = np.ones(distances.shape[2]) if weights is None else weights
        self._apply(distances, weights, mass, cost, False)
        return cost

    def _apply(
        self, block: Floats, weights: Floats, mass: Floats, cost: Floats, raised: bool
    ) -> None:
        """`evaluate`, in place. A compiled rule overrides this instead."""
        memberships, pulls, costs = self.evaluate(np.maximum(block, _TINY, dtype=np.float64))
        block[:] = pulls * weights if raised else memberships
        mass[:], cost[:] = block.sum(axis=2), costs @ weights


@jit
def _least_distances(distances: Floats, start: int, least: Floats) -> None:
    for row in range(len(least)):
        least[row] = np.inf
    for cluster in range(len(distances)):
        cells = distances[cluster, start:]
        for row in range(len(least)):
            least[row] = cells[row] if cells[row] < least[row] else least[row]


@jit
def _scale_rows(shares: Floats, start: int, factors: Floats, mass: Floats) -> None:
    for cluster in range(len(shares)):
        cells, total = shares[cluster, start:], 0.0
        for row in range(len(factors)):
            cells[row] *= factors[row]
            total += cells[row]
        mass[cluster] += total


@jit
def _hard(block: Floats, weights: Floats, mass: Floats, cost: Floats, raised: bool) -> None:
    least = np.empty(len(weights))
    for run in range(len(block)):
        _least_distances(block[run], 0, least)
        total = 0.0
        for row in range(len(least)):
            total += weights[row] * least[row]
        cost[run] = total
        for cluster in range(block.shape[1]):
            cells, total = block[run, cluster], 0.0
            for row in range(len(least)):
                wins = cells[row] == least[row]
                least[row] = -np.inf if wins else least[row]  # a tie goes to the first
                cells[row] = (weights[row] if raised else 1.0) * wins
                total += weights[row] * wins
            mass[run, cluster] = total


@jit
def _power(
    block: Floats, weights: Floats, mass: Floats, cost: Floats, m: float, raised: bool
) -> None:
    real = block.dtype.type
    scratch, zero, one = np.empty((4, _TILE), real), real(0), real(1)
    exponent = real(1 / (m - 1))
    for run in range(len(block)):
        for start in range(0, len(weights), _TILE):
            weight = weights[start : start + _TILE]
            least, sums = scratch[0, : len(weight)], scratch[1, : len(weight)]
            ratios, logs, factors = scratch[2], scratch[3], np.empty(len(weight))
            _least_distances(block[run], start, least)
            for row in range(len(weight)):
                least[row], sums[row] = least[row] if least[row] > 0 else zero, zero
            for cluster in range(block.shape[1]):
                cells = block[run, cluster, start:]
                if m == 2:
                    for row in range(len(weight)):
                        share = least[row] / cells[row] if cells[row] > least[row] else one
                        sums[row] += share
                        cells[row] = share * share if raised else share
                    continue
                # Two short loops run faster than one long one.
                for row in range(len(weight)):
                    ratios[row] = least[row] / cells[row] if cells[row] > least[row] else one
                    logs[row] = log2(ratios[row])
                for row in range(len(weight)):
                    share = exp2(exponent * logs[row]) if ratios[row] > 0 else zero
                    sums[row] += share
                    cells[row] = share * ratios[row] if raised else share
            for row in range(len(weight)):
                factors[row] = (1 - m) * log2(np.float64(sums[row]))
            total = 0.0
            for row in range(len(weight)):
                damping = exp2(factors[row])
                total += weight[row] * least[row] * damping
                factors[row] = (weight[row] * damping if raised else 1.0) / sums[row]
            cost[run] += total
            _scale_rows(block[run], start, factors, mass[run])


@jit
def _entropy(
    block: Floats, weights: Floats, mass: Floats, cost: Floats, lam: float, raised: bool
) -> None:
    real = block.dtype.type
    scratch, rate = np.empty((2, _TILE), real), real(min(LOG2_E / lam, np.finfo(real).max))
    for run in range(len(block)):
        for start in range(0, len(weights), _TILE):
            weight = weights[start : start + _TILE]
            least, sums = scratch[0, : len(weight)], scratch[1, : len(weight)]
            factors = np.empty(len(weight))
            _least_distances(block[run], start, least)
            for row in range(len(weight)):
                sums[row] = 0.0
            for cluster in range(block.shape[1]):
                cells = block[run, cluster, start:]
                for row in range(len(weight)):
                    share = exp2((least[row] - cells[row]) * rate)
                    sums[row] += share
                    cells[row] = share
            total = 0.0
            for row in range(len(weight)):
                total += weight[row] * (least[row] - log2(sums[row]) * (lam / LOG2_E))
                factors[row] = (weight[row] if raised else 1.0) / sums[row]
            cost[run] += total
            _scale_rows(block[run], start, factors, mass[run])


@dataclass(frozen=True)
class Hard(Rule):
    """Each row belongs to its nearest centre alone, as in k-means."""

    membership = "hard"
    is_fuzzy = False
    nearest_wins = True
    needs_norms = False

    def _apply(
        self, block: Floats, weights: Floats, mass: Floats, cost: Floats, raised: bool
    ) -> None:
        _hard(block, weights, mass, cost, raised)


@dataclass(frozen=True)
class Power(Rule):
    """FCM-I: memberships fall as distance^(-1/(m-1)), and weigh in as u^m."""

    membership = "power"
    fuzziness = "m"
    nearest_wins = True

    m: float

    def _apply(
        self, block: Floats, weights: Floats, mass: Floats, cost: Floats, raised: bool
    ) -> None:
        _power(block, weights, mass, cost, float(self.m), raised)


@dataclass(frozen=True)
class Entropy(Rule):
    """FCM-II: memberships fall as exp(-distance / lam)."""

    membership = "entropy"
    fuzziness = "lam"
    nearest_wins = True
    needs_norms = False

    lam: float

    def _apply(
        self, block: Floats, weights: Floats, mass: Floats, cost: Floats, raised: bool
    ) -> None:
        _entropy(block, weights, mass, cost, float(self.lam), raised)
