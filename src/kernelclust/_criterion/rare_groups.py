"""Small compact groups far from all other rows, which a sample would miss or a score ignore."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kernelclust._numerics.distances import DistancesTo, squared_distances
from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.labels import NOISE
from kernelclust._utils.sampling import generator, sample_indices, weighted_sample
from kernelclust._utils.threads import stacked_blocks

LEAST_ROWS = 5
_RARE = 0.05  # the largest share of the rows in a rare group
_REFERENCES = 64
_REFERENCE_RANK = 8  # so many of the references seldom fall in one rare group
_MOST_REMOTE = 1000
_OTHERS = 2000
_LINK = 0.75  # of a row's remoteness
_CLEAR = 1.4
_DOUBT = 20  # a handful of rows often lie apart by chance
_TRIES = 20
_BLOCK_CELLS = 2**19


@dataclass(frozen=True)
class Balls:
    """Rare groups, the largest first, each as a ball that holds no other row."""

    centres: Floats
    radii: Floats

    def labels(self, X: Matrix) -> Ints:
        """The ball of each row, or -1."""
        if not len(self.radii):
            return np.full(X.shape[0], NOISE)
        inside = _by_blocks(X, self.centres, lambda squared: squared < self.radii**2)
        return np.where(inside.any(axis=1), inside.argmax(axis=1), NOISE)


def rare_groups(X: Matrix, rows: Ints, least_rows: int = LEAST_ROWS) -> Balls:
    """The rare groups among the distinct rows of `X` that are numbered in `rows`.

    A row's remoteness is its distance to the nearest eighth of all rows. Around each remote row
    that has company, m rows are a group if the next row is `1.4 + 20 / m` times as far from their
    centre as the last of them, and as a typical row's remoteness.
    """
    centres, radii = np.empty((0, X.shape[1])), np.empty(0)
    if _RARE * len(rows) < least_rows:
        return Balls(centres, radii)
    rng = generator(0)
    references = X[rows[sample_indices(len(rows), _REFERENCES, rng)]]
    squared_remoteness = _by_blocks(
        X,
        references,
        lambda squared: np.partition(squared, _REFERENCE_RANK)[:, _REFERENCE_RANK].copy(),
    )
    remoteness = np.sqrt(squared_remoteness[rows], dtype=np.float64) + 1e-300
    remote = np.flatnonzero(remoteness >= np.quantile(remoteness, 1 - 1.2 * _RARE))
    odds = (remoteness[remote] / remoteness.max()) ** 4 + 1e-100
    remote = remote[weighted_sample(odds, _MOST_REMOTE, rng)]
    far, reach = X[rows[remote]].astype(np.float64), _LINK * remoteness[remote]
    linked = squared_distances(far, far) < np.minimum.outer(reach, reach) ** 2
    others = sample_indices(len(rows), _OTHERS, rng)
    probed = np.union1d(remote, others)
    to_probes = DistancesTo(X[rows[probed]], np.float64)
    shares = np.isin(probed, others) / len(others)
    least_jumps = _CLEAR + _DOUBT / np.arange(1, len(probed))
    untried = linked.sum(axis=1) >= least_rows
    for _ in range(_TRIES):
        if not untried.any():
            break
        members = linked[np.argmax(reach * untried)]
        untried &= ~members
        centre = (members / members.sum()) @ far
        distances = np.sqrt(to_probes(centre[None])[0])
        order = np.argsort(distances)
        inner, outer = distances[order[:-1]], distances[order[1:]]
        is_edge = outer > least_jumps * np.maximum(inner, np.median(remoteness))
        is_edge &= np.cumsum(shares[order[:-1]]) <= _RARE
        is_edge[: max(least_rows, members.sum() // 2) - 1] = False
        if is_edge.any():
            radius = (inner + outer)[is_edge.argmax()] / 2
            if (np.linalg.norm(centres - centre, axis=1) > np.maximum(radii, radius)).all():
                centres, radii = np.vstack([centres, centre]), np.r_[radii, radius]
    found = Balls(centres, radii).labels(X)[rows]
    sizes = np.bincount(found + 1, minlength=len(radii) + 1)[1:]
    kept = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes >= least_rows)]
    return Balls(centres[kept], radii[kept])


def _by_blocks(X: Matrix, targets: Matrix, reduce: Callable[[Floats], Floats]) -> Floats:
    squared_to = DistancesTo(targets, np.result_type(X.dtype, np.float32))
    size = max(256, _BLOCK_CELLS // max(X.shape[1], _REFERENCES))
    return stacked_blocks(lambda rows: reduce(squared_to(X[rows])), X.shape[0], size)
