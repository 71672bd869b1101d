"""The two searches for medoids: PAM on a matrix of distances, and CLARANS without one."""

from itertools import cycle

import numpy as np

from kernelclust._numerics.dissimilarity import Metric
from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.threads import parallel_map, row_slices
from kernelclust.kmedoids._swaps import Medoids, costs_with, medoids_at, swap_in

_SMALL_WORK = 10**7  # rows x rows x clusters
_SMALL_STARTS = 4
_MATRIX_BLOCK = 256
_CANDIDATE_BLOCK = 32
_NEGLIGIBLE_GAIN = 2e-4  # of the cost
_FIRST_PROBES = 24
_NARROWING = 8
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
    X: Matrix, metric: Metric, weights: Floats, start: Ints, rng: np.random.Generator
) -> Medoids:
    """Try a few swaps at a time, priced on all rows, until they stop paying (Ng and Han, 2002).

    Among many rows a random one is rarely a better medoid, so the rows that seem most central to
    each cluster are tried as well.
    """
    medoids = medoids_at(start, metric(X, X[start]), weights)
    per_cluster = -(-_CANDIDATE_BLOCK // (2 * len(start)))

    def central_rows(task: tuple[int, np.random.Generator]) -> Ints:
        members = np.flatnonzero(medoids.nearest == task[0])
        return members[_most_central(X[members], metric, weights[members], per_cluster, task[1])]

    before = np.inf
    while medoids.cost < (1 - _NEGLIGIBLE_GAIN) * before:
        before = medoids.cost
        central = parallel_map(central_rows, enumerate(rng.spawn(len(start))))
        random = _draw(weights * medoids.first, max(_CANDIDATE_BLOCK // 4, len(start)), rng)
        drawn = np.setdiff1d(np.concatenate([*central, random]), medoids.rows)
        for block in row_slices(len(drawn), _CANDIDATE_BLOCK):
            candidates = drawn[block]
            swap_in(medoids, metric(X, X[candidates]), candidates, 0, len(candidates), len(start))
    return medoids


def too_few_rows(n_clusters: int, n_distinct: int) -> ValueError:
    return ValueError(
        f"n_clusters={n_clusters} is more than the {n_distinct} distinct "
        f"row{'s' * (n_distinct != 1)} that the distances tell apart."
    )


def _most_central(
    X: Matrix, metric: Metric, weights: Floats, count: int, rng: np.random.Generator
) -> Ints:
    """Rows with a low total distance: ever fewer candidates, measured against ever more rows."""
    candidates, n_probes = np.arange(len(weights)), _FIRST_PROBES
    while len(candidates) > count:
        if n_probes < len(weights):
            totals = metric(X[candidates], X[_draw(weights, n_probes, rng)]).sum(axis=1)
        else:
            totals = metric(X[candidates], X) @ weights
        n_kept = max(count, len(candidates) // _NARROWING) if n_probes < len(weights) else count
        candidates = candidates[np.argpartition(totals, n_kept)[:n_kept]]
        n_probes *= _NARROWING
    return candidates


def _draw(odds: Floats, count: int, rng: np.random.Generator) -> Ints:
    bounds = np.cumsum(odds)
    return np.asarray(bounds.searchsorted(rng.random(count) * bounds[-1]))


def _greedy_start(
    distances: Floats, weights: Floats, n_clusters: int, rng: np.random.Generator | None
) -> Ints:
    """Add the medoid that helps most: of all rows, or of a few drawn by their distance."""
    rows = np.empty(n_clusters, dtype=np.intp)
    first = np.full(len(weights), np.inf)
    odds, n_trials = weights, 2 + int(np.log(n_clusters))
    for slot in range(n_clusters):
        if not odds.any():
            raise too_few_rows(n_clusters, slot)
        trials = np.flatnonzero(odds) if rng is None else _draw(odds, n_trials, rng)
        costs = costs_with(distances, trials, first, weights)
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
