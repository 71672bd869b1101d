"""Medoids, and the swaps of a medoid for another row that lower the total distance.

One pass over the rows prices a candidate against every medoid at once (Schubert and Rousseeuw,
2021). Here it prices a block of candidates, so that the inner loop is vectorised.
"""

from typing import NamedTuple

import numpy as np

from kernelclust._utils.arrays import Floats, Ints
from kernelclust._utils.jit import jit

_ROUNDING = 1e-12  # of the cost: smaller changes are ties


class Medoids(NamedTuple):
    """A solution, changed in place by swaps. A medoid's place in `rows` is its slot."""

    rows: Ints
    weights: Floats
    distances: Floats  # rows x slots
    nearest: Ints  # each row's slot
    first: Floats  # each row's distance to its nearest medoid
    second: Floats  # and to the next

    @property
    def cost(self) -> float:
        return float(self.weights @ self.first)


def medoids_at(rows: Ints, distances: Floats, weights: Floats) -> Medoids:
    """The solution with these medoids, which takes over every row's distances to them."""
    first, second = np.empty((2, len(weights)))
    nearest = np.empty(len(weights), dtype=np.intp)
    medoids = Medoids(rows.copy(), weights, np.ascontiguousarray(distances), nearest, first, second)
    _rank_all(medoids)
    return medoids


@jit
def costs_with(distances: Floats, candidates: Ints, first: Floats, weights: Floats) -> Floats:
    """The cost after adding each candidate to medoids that are `first` away from the rows."""
    costs = np.empty(len(candidates))
    for place in range(len(candidates)):
        offered, cost = distances[candidates[place]], 0.0
        for row in range(len(first)):
            cost += weights[row] * (offered[row] if offered[row] < first[row] else first[row])
        costs[place] = cost
    return costs


@jit
def swap_in(
    medoids: Medoids, distances: Floats, candidates: Ints, start: int, stop: int, max_swaps: int
) -> int:
    """Make the best swap with the candidates in columns `start:stop`, and count the swaps.

    The best swap of each other slot follows, up to `max_swaps`, if it still lowers the cost.
    """
    tie = 0.0
    for row in range(len(medoids.first)):
        tie += _ROUNDING * medoids.weights[row] * medoids.first[row]
    changes = _price(medoids, distances, start, stop)
    best_column = np.zeros(len(changes), np.intp)
    best_change = np.zeros(len(changes))
    for slot in range(len(changes)):
        for column in range(start, stop):
            if changes[slot, column - start] < best_change[slot] - tie:
                best_column[slot], best_change[slot] = column, changes[slot, column - start]

    n_swaps = 0
    while n_swaps < max_swaps:
        slot = 0
        for other in range(len(changes)):
            if best_change[other] < best_change[slot] - tie:
                slot = other
        if best_change[slot] == 0:
            break
        best_change[slot], column = 0, best_column[slot]
        if n_swaps == 0 or _price(medoids, distances, column, column + 1)[slot, 0] < -tie:
            medoids.rows[slot] = candidates[column]
            _replace(medoids, slot, distances, column)
            n_swaps += 1
    return n_swaps


@jit
def _price(medoids: Medoids, distances: Floats, start: int, stop: int) -> Floats:
    """Slots x candidates: the change in cost if the candidate took the slot."""
    changes = np.zeros((len(medoids.rows), stop - start))
    gains = np.zeros(stop - start)
    for row in range(len(medoids.first)):
        weight, first = medoids.weights[row], medoids.first[row]
        fallback = medoids.second[row] - first
        offered, losses = distances[row, start:stop], changes[medoids.nearest[row]]
        for column in range(len(offered)):
            extra = offered[column] - first
            gain = extra if extra < 0 else 0.0
            gains[column] += weight * gain
            losses[column] += weight * ((extra if extra < fallback else fallback) - gain)
    for slot in range(len(changes)):
        for column in range(len(gains)):
            changes[slot, column] += gains[column]
    return changes


@jit
def _replace(medoids: Medoids, slot: int, distances: Floats, column: int) -> None:
    for row in range(len(medoids.first)):
        old, new = medoids.distances[row, slot], distances[row, column]
        medoids.distances[row, slot] = new
        if min(old, new) <= medoids.second[row]:
            _rank(medoids, row)


@jit
def _rank_all(medoids: Medoids) -> None:
    for row in range(len(medoids.first)):
        _rank(medoids, row)


@jit
def _rank(medoids: Medoids, row: int) -> None:
    nearest, first, second = 0, np.inf, np.inf
    for slot in range(len(medoids.rows)):
        distance = medoids.distances[row, slot]
        if distance < first:
            nearest, first, second = slot, distance, first
        elif distance < second:
            second = distance
    medoids.nearest[row], medoids.first[row], medoids.second[row] = nearest, first, second
