"""Where the clusters lie, whatever their shape and whichever method found them."""

from dataclasses import dataclass

import numpy as np

from kernelclust._numerics.distances import DistancesTo, squared_distances, squared_norms
from kernelclust._utils.arrays import Bools, Floats, Ints, Matrix, dense
from kernelclust._utils.labels import NOISE
from kernelclust._utils.sampling import some_rows
from kernelclust._utils.threads import parallel_map, row_slices, serial_blas

_SAMPLE_ROWS = 2000  # per cluster
_SAMPLE_CELLS = 2_000_000
_PATCHES = 128  # in all
_PATCH_ROWS = 12  # on average, at least
_FEWEST_ROWS = 3  # so that no training row can be read back
_BLOCK_ROWS = 2048


@dataclass(frozen=True)
class Extent:
    """Each cluster as the means of a few patches, and how far from those its rows reach."""

    patches: Floats  # sorted by cluster
    starts: Ints  # each cluster's first patch
    clusters: Ints
    reach: Floats

    @classmethod
    def fit(cls, X: Matrix, labels: Ints) -> "Extent | None":
        """None if no cluster has enough rows."""
        order = np.argsort(labels, kind="stable")
        found, firsts = np.unique(labels[order], return_index=True)
        members = {
            int(cluster): rows
            for cluster, rows in zip(found, np.split(order, firsts[1:]), strict=True)
            if cluster != NOISE and len(rows) >= _FEWEST_ROWS
        }
        if not members:
            return None
        n_patches = int(np.clip(_PATCHES // len(members), 2, 32))
        n_rows = int(np.clip(_SAMPLE_CELLS // X.shape[1] // len(members), 100, _SAMPLE_ROWS))
        with serial_blas():
            samples = (dense(X[some_rows(rows, n_rows)]) for rows in members.values())
            patches, reach = zip(*(_cover(rows, n_patches) for rows in samples), strict=True)
        starts = np.cumsum([0, *map(len, patches[:-1])])
        return cls(np.concatenate(patches), starts, np.array(list(members)), np.array(reach))

    def judge(self, X: Matrix, labels: Ints) -> tuple[Bools, Floats]:
        """Whether each row is out of every cluster's reach, and how near it is to its own.

        The latter is the confidence in files of version 1: 0.5 for a row as near to another cluster
        as to its own, 1 as the others recede, and 0 for noise and in very small clusters.
        """
        to_patches = DistancesTo(self.patches)
        unlike, confidence = np.empty(X.shape[0], bool), np.empty(X.shape[0])

        def judge_block(rows: slice) -> None:
            squared = np.minimum.reduceat(to_patches(X[rows]), self.starts, axis=1)
            unlike[rows] = (squared > self.reach**2).all(axis=1)
            is_own = labels[rows, None] == self.clusters
            own = np.where(is_own, squared, np.inf).min(axis=1)
            other = np.where(is_own, np.inf, squared).min(axis=1)
            with np.errstate(divide="ignore", invalid="ignore"):
                confidence[rows] = np.where(own == other, 0.5, 1 / (1 + own / other))

        parallel_map(judge_block, row_slices(X.shape[0], _BLOCK_ROWS))
        return unlike, confidence


def _cover(rows: Floats, n_patches: int) -> tuple[Floats, float]:
    """Halve the most scattered patch until there are enough: their means, and the reach."""
    mean = rows.mean(axis=0, dtype=np.float64)
    rows = rows - mean
    patches, scatters = [rows], [_scatter(rows)]
    radius = np.sqrt(np.median(squared_norms(rows)))
    while len(patches) < min(n_patches, len(rows) // _PATCH_ROWS) and max(scatters) > 0:
        widest = int(np.argmax(scatters))
        halves = _halves(patches.pop(widest))
        del scatters[widest]
        patches += halves
        scatters += map(_scatter, halves) if len(halves) == 2 else [0.0]
    means = np.array([patch.mean(axis=0) for patch in patches if len(patch) >= _FEWEST_ROWS])
    distances = np.sqrt(squared_distances(rows, means).min(axis=1))
    usual, far = np.quantile(distances, [0.9, 0.99])
    # Outlying training rows must not widen the reach, nor duplicates shrink it to nothing.
    reach = max(min(1.5 * far, 3 * usual), radius / 4, 1e-12 * np.abs(mean).max())
    return means + mean, float(reach)


def _scatter(rows: Floats) -> float:
    return float(squared_norms(rows - rows.mean(axis=0)).sum())


def _halves(rows: Floats) -> list[Floats]:
    """The rows on either side of their mean, along their longest direction."""
    centred = rows - rows.mean(axis=0)
    along = centred @ centred[squared_norms(centred).argmax()]
    for _ in range(3):
        along = centred @ (along @ centred / (np.abs(along).max() or 1.0))
    return [half for half in (rows[along > 0], rows[along <= 0]) if len(half)]
