"""Whether a fit found as many real clusters as were asked for."""

from dataclasses import dataclass

import numpy as np

from kernelclust.core.arrays import Floats, Ints

_ALIKE = 0.01  # memberships that differ by less, relatively, do not tell two centres apart


@dataclass(frozen=True)
class Health:
    """Per run."""

    n_distinct: Ints  # centres that hold rows and differ from each other
    n_used: Ints  # clusters in which some row has its largest membership
    flat: Floats  # whether every membership is all but 1 / clusters
    decided: Floats  # the share of rows whose two largest memberships are no tie


def examine(memberships: Floats) -> Health:
    """From memberships of shape (runs, clusters, rows), so it holds in any geometry and unit."""
    n_clusters = memberships.shape[1]
    memberships = memberships.astype(np.float64, copy=False)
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
        decided=(on_top.sum(axis=1) == 1).mean(axis=1),
    )
