"""A sample of rows made ready for a search for gaps: uncoded, few columns, with neighbours."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import ndtri
from sklearn.utils.extmath import randomized_svd

from kernelclust._numerics.graphs import local_affinity
from kernelclust._numerics.neighbours import nearest_neighbours, other_neighbours
from kernelclust._numerics.ties import untied
from kernelclust._utils.arrays import Floats, Ints, Matrix, dense
from kernelclust._utils.cache import Cache
from kernelclust._utils.checks import unique_rows
from kernelclust._utils.sampling import weighted_sample

_MOST_COLUMNS = 64
_MOST_UNCODED_COLUMNS = 512  # the steps of single columns make no gaps among more than these
_GRAPH_NEIGHBOURS = 12
_FEW_ROWS = 20
_CLEAR_LINK = 0.3  # a correlation
_MOST_STRAYS = 50
_STRAY_RATIO = 4


@dataclass(frozen=True)
class KnnGraph:
    """Rows from `continuous_rows`, each row's nearest others, and their affinity matrix."""

    rows: Floats
    distances: Floats
    indices: Ints
    affinity: Matrix
    cache: Cache = field(default_factory=dict)  # for work that the methods on this graph share

    @classmethod
    def of(cls, rows: Floats, n_neighbours: int = 15) -> Self:
        # A neighbourhood must fit inside a cluster, however few the rows.
        distances, indices = other_neighbours(rows, min(n_neighbours, max(2, rows.shape[0] // 3)))
        nearest = slice(_GRAPH_NEIGHBOURS)
        affinity = local_affinity(distances[:, nearest], indices[:, nearest])
        return cls(rows, distances, indices, affinity)

    def affinity_of(self, n_neighbours: int) -> Matrix:
        return local_affinity(self.distances[:, :n_neighbours], self.indices[:, :n_neighbours])

    def radii(self, n_neighbours: int) -> Floats:
        """Each row's distance to its n-th neighbour: the smaller, the denser its surroundings."""
        return self.distances[:, :n_neighbours][:, -1]

    def reach(self, n_neighbours: int) -> Floats:
        """The length of each edge, stretched to the radius of its sparser end."""
        radii = self.radii(n_neighbours)
        return np.asarray(
            np.maximum(self.distances, np.maximum(radii[:, None], radii[self.indices]))
        )


def survey_rows(
    X: Matrix, weights: Floats | None, size: int, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """The numbers of at most `size` rows that stand for all, and the weight of each.

    Copies of a finely measured row are repeats, not a dense spot, so they become one row.
    """
    weights = np.ones(X.shape[0]) if weights is None else weights
    kept = np.flatnonzero(weights)
    if len(kept) > size:
        kept = kept[weighted_sample(weights[kept], size, rng)]
        weights = np.ones(size)
    else:
        weights = weights[kept]
    first, place = unique_rows(X[kept])
    if _FEW_ROWS < len(first) < len(kept) and not _is_coarse(X[kept[first]]):
        return kept[first], np.bincount(place, weights)
    return kept, weights


def stray_rows(sampled: Matrix, others: Matrix) -> Ints:
    """The places of a few `others` that lie far from all `sampled` rows: groups that it missed."""
    distances = nearest_neighbours(sampled, others, 1)[0][:, 0]
    farthest = np.argsort(-distances, kind="stable")[:_MOST_STRAYS]
    usual = np.quantile(other_neighbours(sampled, 1)[0], 0.99) if sampled.shape[0] > 1 else 0
    return np.sort(farthest[distances[farthest] > _STRAY_RATIO * usual])


def _is_coarse(distinct: Matrix) -> bool:
    """Whether the columns have so few values that equal rows can arise by chance."""
    if distinct.shape[1] > _MOST_UNCODED_COLUMNS:
        return False
    n_steps = np.count_nonzero(np.diff(np.sort(dense(distinct), axis=0), axis=0), axis=0)
    return bool(n_steps.max() < distinct.shape[0] / 2)


def has_linked_categories(X: Matrix) -> bool:
    """Whether some two-valued column goes clearly with another column.

    Columns that code one category exclude each other, which is no link.
    """
    if X.shape[1] > _MOST_UNCODED_COLUMNS:
        return False
    rows = dense(X).astype(np.float64)
    rows = rows[:, np.ptp(rows, axis=0) > 0]
    high = rows == rows.max(axis=0)
    coded = np.flatnonzero((high | (rows == rows.min(axis=0))).all(axis=0))
    if not coded.size:
        return False
    links = np.abs(np.atleast_2d(np.corrcoef(rows.T))[coded])
    flags = np.hstack([high[:, coded], ~high[:, coded]]).astype(np.float64)
    all_pairs_occur = (flags.T @ flags).reshape(2, len(coded), 2, -1).all(axis=(0, 2))
    links[:, coded] *= all_pairs_occur
    # A flag that few rows carry can match an extreme value by luck.
    links[np.minimum(*np.split(flags.sum(axis=0), 2)) < _FEW_ROWS] = 0
    by_chance = -ndtri(0.005 / links.size) / np.sqrt(len(rows))
    return bool(links.max() > max(_CLEAR_LINK, by_chance))


def continuous_rows(X: Matrix) -> Floats:
    """Dense rows of unit size, in at most 64 columns, without the gaps that coding makes."""
    rows = X.astype(np.float64)
    if not sparse.issparse(rows) or rows.shape[1] <= _MOST_UNCODED_COLUMNS:
        rows = dense(rows)
        rows = rows - np.median(rows, axis=0)
    rows = rows / (abs(rows).max() or 1.0)
    if rows.shape[1] <= _MOST_UNCODED_COLUMNS:
        rows = untied(rows)
    if rows.shape[1] > _MOST_COLUMNS:
        # Transposed, the random draws belong to rows, so the order of the columns has no effect.
        _, spreads, scores = randomized_svd(
            rows.T, min(_MOST_COLUMNS, rows.shape[0]), n_iter=2, transpose=False, random_state=0
        )
        rows = scores.T * spreads
    return np.ascontiguousarray(rows)
