"""Whether a fit found as many real clusters as were asked for."""

from dataclasses import dataclass

import numpy as np

from kernelclust._utils.arrays import Bools, Floats, Ints
from kernelclust._utils.sampling import some_rows
from kernelclust.cmeans._rules import Rule
from kernelclust.cmeans._spaces import Space

_ALIKE = 0.01  # memberships that differ by less, relatively, do not tell two centres apart


@dataclass(frozen=True)
class Health:
    """Per run."""

    n_distinct: Ints  # centres that hold rows and differ from each other
    n_used: Ints  # clusters in which some row has its largest membership
    flat: Bools  # whether every membership is all but 1 / clusters
    decided: Floats  # the share of rows whose two largest memberships are no tie


def examine(space: Space, rule: Rule, centres: Floats) -> Health:
    """Judged by the memberships of the sample, so that it holds in any geometry and unit."""
    n_clusters = centres.shape[1]
    memberships = space.watched.distances(centres).astype(np.float64, copy=False)
    rule.share(memberships)
    overlap = memberships @ memberships.mT
    sizes = np.diagonal(overlap, axis1=1, axis2=2)
    total = sizes[:, :, None] + sizes[:, None, :]
    repeats = np.tril(total - 2 * overlap <= _ALIKE**2 * total, -1).any(axis=2)
    largest = memberships.max(axis=1, keepdims=True)
    on_top = memberships >= largest * (1 - 1e-9)
    return Health(
        n_distinct=((sizes > 0) & ~repeats).sum(axis=1),
        n_used=on_top.any(axis=2).sum(axis=1),
        flat=(largest.max(axis=(1, 2)) * n_clusters < 1 + _ALIKE) & (n_clusters > 1),
        decided=np.average(on_top.sum(axis=1) == 1, axis=1, weights=space.watched.weights),
    )


def fault(space: Space, health: Health, n_clusters: int) -> str | None:
    """What is wrong with the first run, in words."""
    if health.n_distinct[0] < n_clusters:
        return f"only {health.n_distinct[0]} of its {n_clusters} centres are distinct"
    if health.flat[0] or health.decided[0] < 0.5:
        return "most rows belong to all clusters alike"
    if health.n_used[0] < n_clusters:
        return f"only {health.n_used[0]} of its {n_clusters} clusters are any row's first choice"
    if rows_are_isolated(space):
        return "the kernel finds most rows unrelated to every other row"
    return None


def rows_are_isolated(space: Space) -> bool:
    """Whether a Gaussian or Laplacian kernel is all but the identity, so labels are arbitrary."""
    geometry = space.watched
    if not (space.is_radial or geometry.metric_width) or len(space.sample) < 10:
        return False
    probe = some_rows(np.arange(len(geometry.rows)), 32)
    nearest_other = np.partition(geometry.from_rows(probe), 1, axis=1)[:, 1]
    return bool(np.average(nearest_other > 2 - 1e-6, weights=geometry.weights[probe]) > 0.5)
