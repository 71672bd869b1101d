"""Starting centres, drawn in the method's own geometry."""

import numpy as np

from kernelclust._utils.arrays import Floats, Ints
from kernelclust._utils.jit import jit
from kernelclust.cmeans._geometry import Geometry
from kernelclust.cmeans._loop import MANY_CLUSTERS

INITS = ("k-means++", "random-rows", "random-memberships")
_MOST_PER_ROUND = 64


def draw_starts(
    geometry: Geometry, init: str, n_clusters: int, n_runs: int, rng: np.random.Generator
) -> Floats:
    """Centres of shape (n_runs, n_clusters, coordinates). Heavier rows are drawn more often."""
    weights = geometry.weights
    if init == "random-memberships":
        memberships = rng.random((n_runs, n_clusters, len(weights)))
        return geometry.means(memberships * (weights / memberships.sum(axis=1, keepdims=True)))
    if init == "random-rows":
        arrival = rng.exponential(size=(n_runs, len(weights))) / weights
        return geometry.at(np.argsort(arrival, axis=1)[:, :n_clusters])
    return geometry.at(_plus_plus(geometry, n_clusters, n_runs, rng))


def from_labels(geometry: Geometry, labels: Ints, n_clusters: int) -> Floats:
    """The means of the clusters of each labelling in `labels` (runs, rows)."""
    return geometry.means((labels[:, None] == np.arange(n_clusters)[:, None]) * geometry.weights)


def _plus_plus(geometry: Geometry, n_clusters: int, n_runs: int, rng: np.random.Generator) -> Ints:
    """Greedy k-means++: of a few rows drawn by their distance, keep those that help most.

    Each round reads all rows. It keeps one, or with many clusters up to a quarter of those that
    are placed or of those that are not.
    """
    weights, runs = geometry.weights, np.arange(n_runs)[:, None]
    chosen = np.empty((n_runs, n_clusters), np.intp)
    loss = np.full((n_runs, len(weights)), np.inf)
    odds = np.cumsum(weights)[None].repeat(n_runs, axis=0)
    most, done = 1 if n_clusters < MANY_CLUSTERS else _MOST_PER_ROUND, 0
    while done < n_clusters:
        size = max(min(done // 4, (n_clusters - done) // 4, most), 1)
        n_trials = max(2 + int(np.log(n_clusters)), 3 * size) if done else 1
        draws = rng.random((n_runs, n_trials)) * odds[:, -1:]
        trials = np.array([row.searchsorted(draw) for row, draw in zip(odds, draws, strict=True)])
        distances = geometry.from_rows(trials.ravel()).reshape(*trials.shape, -1)
        best = _keep_best(distances, weights, np.full(trials.shape, np.inf), loss, odds, size)
        chosen[:, done : done + best.shape[1]] = trials[runs, best]
        done += best.shape[1]
    return chosen


@jit
def _keep_best(
    distances: Floats, weights: Floats, gains: Floats, loss: Floats, odds: Floats, most: int
) -> Ints:
    """Each run's best trials, one after another while any helps.

    It updates each row's `loss` and their running total, `odds`.
    """
    best = np.empty((len(distances), most), np.intp)
    for count in range(most):
        for run in range(len(distances)):
            best[run, count] = _best_trial(distances[run], weights, gains[run], loss[run])
            if count and not gains[run, best[run, count]]:
                return best[:, :count]
        for run in range(len(distances)):
            cells, current = distances[run, best[run, count]], loss[run]
            for row in range(len(weights)):
                distance = cells[row] if cells[row] > 0 else 0.0
                current[row] = distance if distance < current[row] else current[row]
            total = 0.0
            for row in range(len(weights)):
                total += weights[row] * current[row]
                odds[run, row] = total
    return best


@jit
def _best_trial(distances: Floats, weights: Floats, gains: Floats, loss: Floats) -> int:
    """`gains` only fall, so a trial whose last gain is below the best so far is passed over."""
    best, most = 0, -1.0
    for trial in range(len(gains)):
        if gains[trial] > most:
            cells, gain = distances[trial], 0.0
            for row in range(len(weights)):
                saved = loss[row] - (cells[row] if cells[row] > 0 else 0.0)
                gain += weights[row] * (saved if saved > 0 else 0.0)
            gains[trial] = gain
            if gain > most * (1 + 1e-9):  # so that rounding never settles a tie
                best, most = trial, gain
    return best
