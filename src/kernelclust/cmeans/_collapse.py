"""Whether a fit found as many real clusters as were asked for."""

from dataclasses import dataclass

import numpy as np

from kernelclust._utils.arrays import Bools, Floats, Ints
from kernelclust._utils.sampling import some_rows
from kernelclust.cmeans._loop import MANY_CLUSTERS
from kernelclust.cmeans._rules import Hard, Rule
from kernelclust.cmeans._spaces import Space

_ALIKE = 0.01  # memberships that differ by less, relatively, do not tell two centres apart
_NARROW_LOSS = 0.8  # 1 less the mean kernel within a cluster


@dataclass(frozen=True)
class Diagnosis:
    """Per run."""

    n_distinct: Ints  # centres that hold rows and differ from each other
    n_used: Ints  # clusters in which some row has its largest membership
    flat: Bools  # whether every membership is all but 1 / clusters
    decided: Floats  # the share of rows whose two largest memberships are no tie


def diagnose(space: Space, rule: Rule, distances: Floats) -> Diagnosis:
    """Judged by the memberships of the sample, so that it holds in any geometry and unit.

    `distances` are those of `space.in_memory`, and are overwritten.
    """
    n_clusters = distances.shape[1]
    memberships = distances.astype(np.float64, copy=False)
    rule.share(memberships)
    probe = memberships
    if n_clusters >= MANY_CLUSTERS:  # each cluster's most typical row tells it from the others
        probe = np.take_along_axis(memberships, memberships.argmax(axis=2)[:, None], axis=2)
    overlap = probe @ probe.mT
    sizes = np.diagonal(overlap, axis1=1, axis2=2)
    total = sizes[:, :, None] + sizes[:, None, :]
    repeats = np.tril(total - 2 * overlap <= _ALIKE**2 * total, -1).any(axis=2)
    largest = memberships.max(axis=1, keepdims=True)
    on_top = memberships >= largest * (1 - 1e-9)
    return Diagnosis(
        n_distinct=((sizes > 0) & ~repeats).sum(axis=1),
        n_used=on_top.any(axis=2).sum(axis=1),
        flat=(largest.max(axis=(1, 2)) * n_clusters < 1 + _ALIKE) & (n_clusters > 1),
        decided=np.average(on_top.sum(axis=1) == 1, axis=1, weights=space.in_memory.weights),
    )


def fault(space: Space, diagnosis: Diagnosis, centres: Floats) -> str | None:
    """What is wrong with one run, in words."""
    n_clusters = centres.shape[1]
    if diagnosis.n_distinct[0] < n_clusters:
        return f"only {diagnosis.n_distinct[0]} of its {n_clusters} centres are distinct"
    if diagnosis.flat[0] or diagnosis.decided[0] < 0.5:
        return "most rows belong to all clusters alike"
    if diagnosis.n_used[0] < n_clusters:
        return f"only {diagnosis.n_used[0]} of its {n_clusters} clusters are any row's first choice"
    if rows_are_isolated(space):
        return "the kernel finds most rows unrelated to every other row"
    if _has_lost_clusters(space, centres):
        return "the kernel is too narrow to hold the clusters that the neighbour graph shows"
    return None


def _has_lost_clusters(space: Space, centres: Floats) -> bool:
    """A narrow kernel hands each cluster's edge rows to the most diffuse one, layer by layer."""
    geometry = space.in_memory
    if not (space.is_radial and space.graph_starts):
        return False
    if geometry.cost(centres, Hard())[0] < _NARROW_LOSS * geometry.weights.sum():
        return False
    graph, labels = space.graph_starts(centres.shape[1]), geometry.labels(centres)
    if geometry is not space.small:
        labels = labels[space.sample.indices]
    return bool(graph and graph.rivals(labels[graph.pilot], 0.1))


def rows_are_isolated(space: Space) -> bool:
    """Whether a Gaussian or Laplacian kernel is all but the identity, so labels are arbitrary."""
    geometry = space.in_memory
    if not (space.is_radial or geometry.is_bounded) or len(space.sample) < 10:
        return False
    probe = some_rows(np.arange(len(geometry.rows)), 32)
    nearest_other = np.partition(geometry.from_rows(probe), 1, axis=1)[:, 1]
    return bool(np.average(nearest_other > 2 - 1e-6, weights=geometry.weights[probe]) > 0.5)
