"""Membership rules. A rule turns squared distances into memberships, weights and cost.

Distances come as (runs, clusters, rows), so that the inner loops run along the rows and
vectorise. Each rule works relative to a row's least distance, and so cannot overflow.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from kernelclust.core.arrays import Floats
from kernelclust.core.jit import jit
from kernelclust.core.vectormath import LOG2_E, exp2, log2

# Stands in for a distance of 0, so that a row on a centre belongs to it.
_TINY = 1e-290


@jit
def _least_distances(distances: Floats, least: Floats) -> None:
    for row in range(len(least)):
        least[row] = np.inf
    for cluster in range(len(distances)):
        for row in range(len(least)):
            distance = distances[cluster, row]
            least[row] = distance if distance < least[row] else least[row]


@jit
def _raise(bases: Floats, exponent: float, powers: Floats) -> None:
    """Powers of numbers in [0, 1]. Two short loops keep the processor busier than one long one."""
    if exponent == 1:
        for row in range(len(bases)):
            powers[row] = bases[row]
        return
    for row in range(len(bases)):
        powers[row] = exponent * log2(bases[row])
    for row in range(len(bases)):
        powers[row] = exp2(powers[row])


@jit
def _scale_rows(shares: Floats, factors: Floats, mass: Floats) -> None:
    for cluster in range(len(shares)):
        total = 0.0
        for row in range(len(factors)):
            shares[cluster, row] *= factors[row]
            total += shares[cluster, row]
        mass[cluster] = total


@jit
def _hard(block: Floats, weights: Floats, mass: Floats, cost: Floats) -> None:
    n_runs, n_clusters, n_rows = block.shape
    least = np.empty(n_rows)
    for run in range(n_runs):
        cells = block[run]
        _least_distances(cells, least)
        total = 0.0
        for row in range(n_rows):
            total += weights[row] * least[row]
        cost[run] = total
        for cluster in range(n_clusters):
            total = 0.0
            for row in range(n_rows):
                wins = cells[cluster, row] == least[row]
                least[row] = -np.inf if wins else least[row]  # a tie goes to the first
                share = weights[row] * wins
                cells[cluster, row] = share
                total += share
            mass[run, cluster] = total


@jit
def _power(
    block: Floats, weights: Floats, mass: Floats, cost: Floats, m: float, raised: bool
) -> None:
    n_runs, n_clusters, n_rows = block.shape
    least, sums, bases, powers = (
        np.empty(n_rows),
        np.empty(n_rows),
        np.empty(n_rows),
        np.empty(n_rows),
    )
    for run in range(n_runs):
        cells = block[run]
        _least_distances(cells, least)
        for row in range(n_rows):
            least[row], sums[row] = least[row] if least[row] > _TINY else _TINY, 0.0
        for cluster in range(n_clusters):
            for row in range(n_rows):
                distance = cells[cluster, row]
                bases[row] = least[row] / (distance if distance > _TINY else _TINY)
            _raise(bases, 1 / (m - 1), powers)
            for row in range(n_rows):
                sums[row] += powers[row]
                cells[cluster, row] = powers[row] * bases[row] if raised else powers[row]
        for row in range(n_rows):
            bases[row] = 1 / sums[row]
        _raise(bases, m - 1, powers)
        total = 0.0
        for row in range(n_rows):
            total += weights[row] * least[row] * powers[row]
            sums[row] = weights[row] * bases[row] * (powers[row] if raised else 1.0)
        cost[run] = total
        _scale_rows(cells, sums, mass[run])


@jit
def _entropy(block: Floats, weights: Floats, mass: Floats, cost: Floats, lam: float) -> None:
    n_runs, n_clusters, n_rows = block.shape
    least, sums = np.empty(n_rows), np.empty(n_rows)
    rate = LOG2_E / lam
    for run in range(n_runs):
        cells = block[run]
        _least_distances(cells, least)
        for row in range(n_rows):
            sums[row] = 0.0
        for cluster in range(n_clusters):
            for row in range(n_rows):
                share = exp2((least[row] - cells[cluster, row]) * rate)
                sums[row] += share
                cells[cluster, row] = share
        total = 0.0
        for row in range(n_rows):
            total += weights[row] * (least[row] - log2(sums[row]) / rate)
            sums[row] = weights[row] / sums[row]
        cost[run] = total
        _scale_rows(cells, sums, mass[run])


class _Rule:
    def _apply(
        self, block: Floats, weights: Floats, mass: Floats, cost: Floats, raised: bool
    ) -> None:
        raise NotImplementedError

    def weigh(self, distances: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """Overwrite distances with each row's weight in each centre.

        Returns the total weight of each centre (runs, clusters) and the cost (runs,).
        """
        mass, cost = np.empty(distances.shape[:2]), np.empty(len(distances))
        self._apply(distances, weights, mass, cost, True)
        return mass, cost

    def share(self, distances: Floats, weights: Floats | None = None) -> Floats:
        """Overwrite distances with memberships, and return the cost (runs,)."""
        mass, cost = np.empty(distances.shape[:2]), np.empty(len(distances))
        weights = np.ones(distances.shape[2]) if weights is None else weights
        self._apply(distances, weights, mass, cost, False)
        return cost


@dataclass(frozen=True)
class Hard(_Rule):
    """Each row belongs to its nearest centre alone, as in k-means."""

    def _apply(
        self, block: Floats, weights: Floats, mass: Floats, cost: Floats, raised: bool
    ) -> None:
        _hard(block, weights, mass, cost)


@dataclass(frozen=True)
class Power(_Rule):
    """FCM-I: memberships fall as distance^(-1/(m-1)), and weigh in as u^m."""

    m: float

    def _apply(
        self, block: Floats, weights: Floats, mass: Floats, cost: Floats, raised: bool
    ) -> None:
        _power(block, weights, mass, cost, float(self.m), raised)


@dataclass(frozen=True)
class Entropy(_Rule):
    """FCM-II: memberships fall as exp(-distance / lam)."""

    lam: float

    def _apply(
        self, block: Floats, weights: Floats, mass: Floats, cost: Floats, raised: bool
    ) -> None:
        _entropy(block, weights, mass, cost, float(self.lam))


Rule: TypeAlias = Hard | Power | Entropy
