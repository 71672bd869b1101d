"""The two searches for medoids: PAM on a matrix of distances, and CLARANS without one."""

from collections.abc import Callable
from itertools import cycle

import numpy as np

from kernelclust.core.arrays import Floats, Ints
from kernelclust.core.parallel import parallel_map, row_slices
from kernelclust.core.swaps import Medoids, medoids_at, swap_in

_SMALL_WORK = 10**7  # rows x rows x clusters
_SMALL_STARTS = 4
_MATRIX_BLOCK = 256
_CANDIDATE_BLOCK = 32
_NEGLIGIBLE_GAIN = 1e-4  # of the cost
_IDLE_ROUNDS = 2
_TIE = 1 - 1e-10


def pam(
    distances: Floats,
    weights: Floats,
    n_clusters: int,
    n_init: int | None,
    rng: np.random.Generator,
) -> Medoids:
    """Medoids that no single swap improves: the best of several starts.

    By default, a small problem also gets the original PAM, so the cost is never above its cost.
    """
    n_rows = len(weights)
    is_small = n_init is None and n_rows**2 * n_clusters <= _SMALL_WORK

    def run(stream: np.random.Generator | None) -> Medoids:
        rows = _greedy_start(distances, weights, n_clusters, stream)
        medoids = medoids_at(rows, distances[:, rows], weights)
        if stream is None:
            _swap_until_settled(medoids, distances, n_rows, 1)
        else:
            _swap_until_settled(medoids, distances, _MATRIX_BLOCK, n_clusters)
        return medoids

    streams = [None, *rng.spawn(_SMALL_STARTS)] if is_small else rng.spawn(n_init or 1)
    runs = parallel_map(run, streams)
    least = min(run.cost for run in runs)
    return next(run for run in runs if run.cost * _TIE <= least)


def clarans(
    distances_to: Callable[[Ints], Floats], weights: Floats, start: Ints, rng: np.random.Generator
) -> Medoids:
    """Try random swaps, priced on all rows, until they stop paying (Ng and Han, 2002).

    `distances_to` gives the distances from every row to the rows with the given numbers.
    """
    medoids = medoids_at(start, distances_to(start), weights)
    idle_rounds = 0
    while idle_rounds < _IDLE_ROUNDS:
        before = medoids.cost
        drawn = _draw_candidates(medoids, rng)
        for block in row_slices(len(drawn), _CANDIDATE_BLOCK):
            candidates = drawn[block]
            swap_in(medoids, distances_to(candidates), candidates, 0, len(candidates), len(start))
        idle_rounds = 0 if medoids.cost < (1 - _NEGLIGIBLE_GAIN) * before else idle_rounds + 1
    return medoids


def _greedy_start(
    distances: Floats, weights: Floats, n_clusters: int, rng: np.random.Generator | None
) -> Ints:
    """Add the medoid that helps most: of all rows, or of a few drawn by their distance."""
    rows = np.empty(n_clusters, dtype=np.intp)
    first = np.full(len(weights), np.inf, dtype=distances.dtype)
    odds = weights
    for slot in range(n_clusters):
        if not odds.any():
            raise ValueError(
                f"n_clusters={n_clusters} is more than the {slot} distinct "
                f"row{'s' * (slot != 1)} that the distances tell apart."
            )
        if rng is None:
            trials, offered = np.arange(len(weights)), distances
        else:
            bounds = np.cumsum(odds)
            trials = bounds.searchsorted(rng.random(2 + int(np.log(n_clusters))) * bounds[-1])
            offered = distances[trials]
        costs = np.minimum(offered, first) @ weights
        costs[odds[trials] == 0] = np.inf
        # Of tied rows the last, as in the original PAM.
        rows[slot] = trials[costs * _TIE <= costs.min()][-1]
        np.minimum(first, distances[rows[slot]], out=first)
        first[rows[slot]] = 0
        odds = weights * first
    return rows


def _swap_until_settled(medoids: Medoids, distances: Floats, width: int, max_swaps: int) -> None:
    rows = np.arange(len(distances))
    blocks = row_slices(len(rows), width)
    idle_blocks = 0
    for block in cycle(blocks):
        swapped = swap_in(medoids, distances, rows, block.start, block.stop, max_swaps)
        idle_blocks = 0 if swapped else idle_blocks + 1
        if idle_blocks == len(blocks):
            return


def _draw_candidates(medoids: Medoids, rng: np.random.Generator) -> Ints:
    """Rows of every cluster. Among many rows few would make a better medoid, and those lie near
    the present one, so the rank by distance from it is drawn on a logarithmic scale.
    """
    n_clusters = len(medoids.rows)
    order = np.argsort(medoids.nearest + medoids.first / (2 * medoids.first.max() or 1))
    sizes = np.bincount(medoids.nearest, minlength=n_clusters)
    ranks = sizes ** rng.random((-(-_CANDIDATE_BLOCK // n_clusters), n_clusters))
    return np.unique(order.take(np.cumsum(sizes) - sizes + ranks.astype(np.intp), mode="clip"))
