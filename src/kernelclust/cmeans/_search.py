"""The search for good hard partitions, from which every default fit starts."""

import numpy as np

from kernelclust._utils.arrays import Floats, Ints
from kernelclust.cmeans._geometry import Geometry
from kernelclust.cmeans._loop import MANY_CLUSTERS, Runs, Schedule, iterate
from kernelclust.cmeans._rules import Hard
from kernelclust.cmeans._seeding import draw_starts

ROUGH = Schedule(max_iter=50, tol=5e-3)
_TRIAL = Schedule(max_iter=12, tol=1e-2)
_MOST_ROUNDS = 8  # of relocation, with many clusters
_LEAST_PROMISE = 0.5  # of an average cluster's cost; a lesser move mends no merged groups
_CLOSE = 0.1  # of the cost of one average cluster


def best_partitions(
    geometry: Geometry, starts: Floats, most: int, schedule: Schedule = ROUGH, *, improve: bool
) -> Floats:
    """The centres of up to `most` different hard optima reached from `starts`, best first.

    Only close rivals of the best are kept: a fuzzy rule does not make up for a much worse start.
    """
    runs = iterate(geometry, Hard(), starts, schedule)
    order = np.argsort(runs.cost, kind="stable")
    cost = runs.cost[order]
    different = np.r_[True, np.diff(cost) > 1e-6 * abs(cost[1:])]
    runs = runs[order[different][:most]]
    best = _relocate(geometry, runs[:1]) if improve else runs[:1]
    is_close = runs.cost[1:] < best.cost[0] * (1 + _CLOSE / starts.shape[1])
    return np.concatenate([best.centres, runs.centres[1:][is_close]])


def best_centres(
    geometry: Geometry, n_clusters: int, n_starts: int, rng: np.random.Generator, *, improve: bool
) -> Floats:
    """The best hard optimum from k-means++ starts, as one run."""
    starts = draw_starts(geometry, "k-means++", n_clusters, n_starts, rng)
    return best_partitions(geometry, starts, 1, improve=improve)


def _relocate(geometry: Geometry, best: Runs) -> Runs:
    """Escape optima in which one group has two centres while two others share one.

    Restarts alone stop finding the right partition as clusters or columns grow in number.
    """
    n_clusters = best.centres.shape[1]
    is_many = n_clusters >= MANY_CLUSTERS
    for _ in range(_MOST_ROUNDS if is_many else n_clusters - 1):
        if best.cost[0] <= 0:
            break
        starts, promise = _relocations(geometry, best.centres)
        trial = iterate(geometry, Hard(), starts, _TRIAL).best()
        gain = n_clusters * (best.cost[0] - trial.cost[0]) / best.cost[0]  # in average clusters
        if gain > 1e-3:
            best = trial
        if gain < 0.02 or promise < _LEAST_PROMISE * best.cost[0] / n_clusters:
            break
    return best


def _relocations(geometry: Geometry, centres: Floats) -> tuple[Floats, float]:
    """Copies of one run in which the least useful centres split the most costly clusters.

    With many clusters there is one copy, which makes all the moves that look worth making, and
    the number is what the best of them should gain. Otherwise it is infinite.
    """
    near, weights = geometry.two_nearest(centres), geometry.weights
    n_clusters, labels, runner_up, loss = centres.shape[1], near.first, near.second, near.distance
    use = np.bincount(labels, weights * (near.second_distance - loss), n_clusters)
    costly = np.argsort(-np.bincount(labels, weights * loss, n_clusters), kind="stable")
    by_loss = np.argsort(loss, kind="stable")
    farthest = np.zeros(n_clusters, np.intp)
    farthest[labels[by_loss]] = by_loss

    spare: list[int] = []
    heirs: set[int] = set()  # of twin centres only one is spare: the other takes its rows
    for cluster in np.argsort(use, kind="stable")[: max(3, n_clusters // 2)]:
        if cluster not in heirs:
            spare.append(cluster)
            heirs.add(int(np.bincount(runner_up[labels == cluster], minlength=1).argmax()))
    if n_clusters >= MANY_CLUSTERS:
        crowded = costly[: n_clusters // 4]
        gains = np.zeros(n_clusters)
        gains[crowded] = _split_gains(geometry, centres[0], crowded, farthest)
        old, new = np.array(spare), np.argsort(-gains, kind="stable")
        count = np.count_nonzero(use[old] < gains[new[: len(old)]])
        old = old[: np.clip(count, 1, n_clusters // 8)]
        new = new[~np.isin(new, old)][: len(old)]
        return _split(geometry, centres[0], old, new, farthest), gains[new[0]] - use[old[0]]

    plans = [[(old, new)] for old in spare[:2] for new in costly[costly != old][:2]]
    pairs = list(zip(spare, costly[~np.isin(costly, spare)], strict=False))
    plans += [pairs[:size] for size in (2, 4, 16) if len(pairs) >= max(size, 4)]
    if n_clusters > 32:
        plans = plans[:1] + plans[4:]
    trials = [
        _split(geometry, centres[0], old, new, farthest) for old, new in map(np.transpose, plans)
    ]
    # A lone far row is better served by a centre of its own than by a split.
    lone = centres.copy()
    lone[0, spare[0]] = geometry.at((weights * loss).argmax().reshape(1, 1))[0, 0]
    return np.concatenate([*trials, lone]), np.inf


def _split(geometry: Geometry, centres: Floats, old: Ints, new: Ints, farthest: Ints) -> Floats:
    """One run, in which the centres `old` share the clusters `new` with their own centres."""
    # A centre put on a row would win that row alone where there are many columns.
    nudge = 0.01 * (geometry.at(farthest[new][None])[0] - centres[new])
    trial = centres.copy()
    trial[old], trial[new] = centres[new] + nudge, centres[new] - nudge
    return trial[None]


def _split_gains(geometry: Geometry, centres: Floats, clusters: Ints, farthest: Ints) -> Floats:
    """What one update gains if each of `clusters` has a second centre.

    A cluster's cost is a poor guide: no split lowers the part that a low rank leaves out.
    """
    added = len(centres) + np.arange(len(clusters))
    start = _split(
        geometry, np.concatenate([centres, centres[clusters]]), added, clusters, farthest
    )
    step = geometry.step(start, Hard())
    apart = geometry.rescale(
        abs(geometry.norms(step.centres[:, added] - step.centres[:, clusters]))
    )
    one, other = step.mass[0, added], step.mass[0, clusters]
    return np.asarray(apart[0] * one * other / np.maximum(one + other, 1e-300))
