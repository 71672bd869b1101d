"""Where a fit starts from, and the plan that says so."""

from dataclasses import dataclass, replace

import numpy as np

from kernelclust._numerics.distances import squared_distances
from kernelclust._numerics.graphs import local_affinity, normalised_cut
from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust.cmeans._centres import nearest
from kernelclust.cmeans._kmeans import spectral_labels
from kernelclust.cmeans._loop import Schedule, iterate
from kernelclust.cmeans._rules import Entropy, Hard, Power, Rule
from kernelclust.cmeans._search import best_partitions
from kernelclust.cmeans._seeding import draw_starts, from_labels
from kernelclust.cmeans._spaces import Space

_FUZZY_STARTS = 3
_NEIGHBOURS = 10
_GRAPH_PILOT_ROWS = 1000
_HELD = 0.9  # the share of rows that must stay in their cluster for a partition to have held
_NARROW_LOSS = 0.8  # 1 less the mean kernel within a cluster


@dataclass(frozen=True)
class Plan:
    """What to fit. `rule` is a rule, or "power" or "entropy" for one with automatic fuzziness."""

    n_clusters: int
    rule: Rule | str
    init: str | Floats
    n_init: int
    schedule: Schedule
    curved: bool = False  # whether clusters may be chains, as in a kernel's feature space
    start_labels: Ints | None = None  # a partition of the sample, chosen for its gaps

    @property
    def searches(self) -> bool:
        return isinstance(self.init, str) and self.init == "k-means++"


def plain_starts(space: Space, plan: Plan, rng: np.random.Generator) -> Floats:
    """`plan.n_init` independent starts on the sample, or the one that `plan.init` gives."""
    geometry, n_clusters = space.small, plan.n_clusters
    if isinstance(plan.init, str) and not (plan.searches and space.affinity is not None):
        return draw_starts(geometry, plan.init, n_clusters, plan.n_init, rng)
    if isinstance(plan.init, str):  # on a graph, a centre on a row reaches only its neighbours
        labels = [spectral_labels(space.affinity, n_clusters, rng) for _ in range(plan.n_init)]
    elif space.affinity is not None:
        labels = [nearest(squared_distances(plan.init, space.sample.X))]
    else:
        return geometry.near(plan.init, Hard() if isinstance(plan.rule, str) else plan.rule)
    return from_labels(geometry, np.array(labels), n_clusters)


def best_starts(space: Space, plan: Plan, rng: np.random.Generator) -> tuple[Floats, Plan]:
    """The default search: the best few hard optima, or one partition chosen for its gaps.

    The plan that comes back has `start_labels` in the second case.
    """
    geometry, n_clusters = space.small, plan.n_clusters
    if space.affinity is not None:
        plan = replace(plan, start_labels=spectral_labels(space.affinity, n_clusters, rng))
    if plan.start_labels is not None:
        chosen = from_labels(geometry, plan.start_labels[None], n_clusters)
        return best_partitions(geometry, chosen, 1, improve=False), plan

    starts = plain_starts(space, plan, rng)
    most = _FUZZY_STARTS if isinstance(plan.rule, Power | Entropy) else 1
    if plan.n_init == 1 or not (plan.curved and 1 < n_clusters < len(space.sample) / 3):
        return best_partitions(geometry, starts, most, improve=plan.n_init > 1), plan
    chains = _chains(space, n_clusters, rng)
    chained = from_labels(geometry, chains.labels[None], n_clusters)
    best = best_partitions(geometry, np.concatenate([starts, chained]), most, improve=True)
    if not chains.cut_far_less_than(geometry.labels(best[:1])):
        return best, plan
    return _kept_to_gaps(space, plan, chains.labels, chained) or (best, plan)


def _kept_to_gaps(
    space: Space, plan: Plan, labels: Ints, centres: Floats
) -> tuple[Floats, Plan] | None:
    """A start that keeps to real gaps where the lowest objective does not, if the kernel holds it.

    A narrow kernel's objective rewards a small dense patch more than a true cluster. It can even
    wear a true cluster away from the edge inwards, and the fit then stops after one update.
    """
    geometry, plan = space.small, replace(plan, start_labels=labels)
    settled = iterate(geometry, Hard(), centres, Schedule(max_iter=300, tol=0)).centres
    if (geometry.labels(settled) == labels).mean() > _HELD:
        return settled, plan
    loss = geometry.cost(centres, Hard())[0] / geometry.weights.sum()
    if (
        space.is_radial
        and loss > _NARROW_LOSS
        and (geometry.labels(centres) == labels).mean() > _HELD
    ):
        return centres, replace(plan, schedule=replace(plan.schedule, max_iter=1))
    return None


def _chains(space: Space, n_clusters: int, rng: np.random.Generator) -> "SpectralStart":
    sample = space.sample
    pilot = sample.pilot(max(_GRAPH_PILOT_ROWS, 5 * n_clusters))
    if space.is_radial:  # a narrow kernel cannot rank the neighbours that lie beyond its reach
        distances = squared_distances(sample.X[pilot], sample.X)
    else:
        distances = space.small.from_rows(pilot)
    return SpectralStart.follow(distances, pilot, n_clusters, rng)


@dataclass(frozen=True)
class SpectralStart:
    """A partition that follows chains of neighbours, which k-means++ seldom stumbles on."""

    labels: Ints
    pilot: Ints
    affinity: Matrix

    @classmethod
    def follow(
        cls, distances: Floats, pilot: Ints, n_clusters: int, rng: np.random.Generator
    ) -> "SpectralStart":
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
