"""The search for good hard partitions, from which every default fit starts."""

from dataclasses import dataclass

import numpy as np

from kernelclust.core.arrays import Floats, Ints, Matrix
from kernelclust.core.blocks.embeddings import InputSpace
from kernelclust.core.blocks.rows import Rows
from kernelclust.core.central.centres import nearest
from kernelclust.core.central.geometry import Euclidean, Geometry
from kernelclust.core.central.loop import Runs, Schedule, iterate
from kernelclust.core.central.rules import Hard
from kernelclust.core.central.seeding import draw_starts
from kernelclust.core.graph import local_affinity, normalised_cut, spectral_embedding

ROUGH = Schedule(max_iter=50, tol=5e-3)
_TRIAL = Schedule(max_iter=12, tol=1e-2)
_NEIGHBOURS = 10


def best_partitions(geometry: Geometry, starts: Floats, most: int, *, improve: bool) -> Floats:
    """The centres of up to `most` different hard optima reached from `starts`, best first."""
    runs = iterate(geometry, Hard(), starts, ROUGH)
    order = np.argsort(runs.cost, kind="stable")
    cost = runs.cost[order]
    different = np.r_[True, np.diff(cost) > 1e-6 * abs(cost[1:])]
    runs = runs[order[different][:most]]
    if improve:
        runs.centres[0] = _relocate(geometry, runs[:1]).centres[0]
    return runs.centres


def _relocate(geometry: Geometry, best: Runs) -> Runs:
    """Escape optima in which one group has two centres while two others share one.

    Restarts alone stop finding the right partition as clusters or columns grow in number.
    """
    n_clusters = best.centres.shape[1]
    for _ in range(n_clusters - 1):
        if best.cost[0] <= 0:
            break
        trial = iterate(geometry, Hard(), _relocations(geometry, best.centres), _TRIAL).best()
        if trial.cost[0] >= best.cost[0] - 1e-3 * abs(best.cost[0]) / n_clusters:
            break
        gain = 1 - trial.cost[0] / best.cost[0]
        best = trial
        if gain < 0.02 / n_clusters:
            break
    return best


def _relocations(geometry: Geometry, centres: Floats) -> Floats:
    """Copies of one run in which the least useful centres split the most costly clusters."""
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
    plans = [[(old, new)] for old in spare[:2] for new in costly[costly != old][:2]]
    pairs = list(zip(spare, costly[~np.isin(costly, spare)], strict=False))
    plans += [pairs[:size] for size in (2, 4, 16, 64) if len(pairs) >= max(size, 4)]
    if n_clusters > 32:
        plans = plans[:1] + plans[4:]

    trials = centres.repeat(len(plans), axis=0)
    for trial, plan in zip(trials, plans, strict=True):
        old, new = np.transpose(plan)
        # A centre put on a row would win that row alone where there are many columns.
        nudge = 0.01 * (geometry.at(farthest[new][None])[0] - trial[new])
        trial[old] = trial[new] + nudge
        trial[new] -= nudge
    # A lone far row is better served by a centre of its own than by a split.
    lone = centres.copy()
    lone[0, spare[0]] = geometry.at((weights * loss).argmax().reshape(1, 1))[0, 0]
    return np.concatenate([trials, lone])


def kmeans_labels(
    rows: Floats, k: int, n_starts: int, rng: np.random.Generator, *, improve: bool
) -> Ints:
    """The best of `n_starts` runs; `improve` also moves idle centres to crowded clusters."""
    geometry = Euclidean(Rows(rows, InputSpace(None, "float64", rows.shape[1])).stored())
    starts = draw_starts(geometry, "k-means++", k, n_starts, rng)
    return geometry.labels(best_partitions(geometry, starts, 1, improve=improve))


def spectral_labels(affinity: Matrix, n_clusters: int, rng: np.random.Generator) -> Ints:
    """A partition of a graph by k-means on its leading eigenvectors."""
    points = spectral_embedding(affinity, n_clusters)
    points /= np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-300)
    return kmeans_labels(points, n_clusters, 3, rng, improve=n_clusters > 5)


@dataclass(frozen=True)
class Chains:
    """A partition that follows chains of neighbours, which k-means++ seldom stumbles on."""

    labels: Ints
    pilot: Ints
    affinity: Matrix

    @classmethod
    def follow(
        cls, distances: Floats, pilot: Ints, n_clusters: int, rng: np.random.Generator
    ) -> "Chains":
        """From the squared distances of the rows numbered in `pilot` to all rows."""
        between = distances.take(pilot, axis=1)
        np.fill_diagonal(between, np.inf)
        n_neighbours = min(_NEIGHBOURS, len(pilot) - 1)
        indices = np.argpartition(between, n_neighbours - 1, axis=1)[:, :n_neighbours]
        near = np.take_along_axis(between, indices, axis=1)
        order = np.argsort(near, axis=1)
        affinity = local_affinity(
            np.sqrt(np.maximum(np.take_along_axis(near, order, axis=1), 0, dtype=np.float64)),
            np.take_along_axis(indices, order, axis=1),
        )
        labels = spectral_labels(affinity, n_clusters, rng)
        return cls(labels[nearest(distances)], pilot, affinity)

    def cut_far_less_than(self, rival: Ints) -> bool:
        """Whether the chains keep to gaps in the graph where `rival` cuts through its rows."""
        own, other = (normalised_cut(self.affinity, z[self.pilot]) for z in (self.labels, rival))
        return own < 0.1 * other
