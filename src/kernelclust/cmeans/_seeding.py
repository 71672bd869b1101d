"""Starting centres, drawn in the method's own geometry."""

import numpy as np

from kernelclust._utils.arrays import Floats, Ints
from kernelclust._utils.jit import jit
from kernelclust.cmeans._geometry import Geometry

INITS = ("k-means++", "random-rows", "random-memberships")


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
    """Greedy k-means++: of a few rows drawn by their distance, keep the one that helps most."""
    weights = geometry.weights
    n_trials = 2 + int(np.log(n_clusters))
    chosen = np.empty((n_runs, n_clusters), np.intp)
    loss = np.full((n_runs, len(weights)), np.inf)
    odds = np.cumsum(weights)[None].repeat(n_runs, axis=0)
    for cluster in range(n_clusters):
        draws = rng.random((n_runs, n_trials if cluster else 1)) * odds[:, -1:]
        trials = np.array([row.searchsorted(draw) for row, draw in zip(odds, draws, strict=True)])
        distances = geometry.from_rows(trials.ravel()).reshape(*trials.shape, -1)
        best = _keep_best_trial(distances, weights, loss, odds)
        chosen[:, cluster] = trials[np.arange(n_runs), best]
    return chosen


@jit
def _keep_best_trial(distances: Floats, weights: Floats, loss: Floats, odds: Floats) -> Ints:
    """Pick each run's best trial; update each row's `loss` and their running total, `odds`."""
    best = np.empty(len(distances), np.intp)
    for run in range(len(distances)):
        least, best[run] = np.inf, 0
        for trial in range(distances.shape[1]):
            total = 0.0
            for row in range(len(weights)):
                distance, current = distances[run, trial, row], loss[run, row]
                total += weights[row] * (distance if distance < current else current)
            if total < least * (1 - 1e-9):  # so that rounding never settles a tie
                least, best[run] = total, trial
        total = 0.0
        for row in range(len(weights)):
            distance = distances[run, best[run], row]
            if distance < loss[run, row]:
                loss[run, row] = distance if distance > 0 else 0.0
            total += weights[row] * loss[run, row]
            odds[run, row] = total
    return best
