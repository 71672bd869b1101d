"""A covariance for each cluster (Gustafson and Kessel, 1979)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from kernelclust._numerics.coreset import Sample
from kernelclust._numerics.distances import distant_origin, moved, squared_norms
from kernelclust._numerics.neighbours import other_neighbours
from kernelclust._numerics.rows import Block
from kernelclust._utils.arrays import Floats, Ints, Matrix, dense, weighted_median
from kernelclust._utils.checks import unique_rows
from kernelclust._utils.jit import jit
from kernelclust._utils.threads import row_slices
from kernelclust.cmeans._geometry import Euclidean, Step, TwoNearest
from kernelclust.cmeans._rules import Rule

MOST_COLUMNS = {"diag": 4096, "full": 64}
_PILOT_ROWS = 1000
_STRIP_CELLS = 2**17  # so that the moments of a strip of rows stay in the cache


@dataclass(eq=False)
class GustafsonKessel(Euclidean):
    """A centre is its cluster's mean and second moments, and so holds its covariance `C`.

    The distance is `(x - v)' A (x - v) + tr(A R)`, where `A` is the inverse of `C + R` scaled to
    a determinant of 1. It is as if each row were blurred by the diagonal `ridge` R, which keeps
    a cluster of few rows from going flat.
    """

    name = "gustafson-kessel"

    full: bool
    ridge: Floats
    length: float  # divides the second moments, so that all of a centre is in units of length

    @classmethod
    def of(cls, sample: Sample, *, full: bool) -> Self:
        """The ridge follows the steps between neighbours, which are long where rows are few."""
        rows = dense(sample.X[sample.pilot(_PILOT_ROWS)]).astype(np.float64)
        rows = moved(rows[unique_rows(rows)[0]], distant_origin(sample.X), np.float64)
        if len(rows) == 1:
            return cls(full, np.ones(rows.shape[1]), 1.0)
        steps = rows - rows[other_neighbours(rows, 1)[1][:, 0]]
        lengths = squared_norms(steps)
        ridge = np.mean(steps[lengths <= np.quantile(lengths, 0.9)] ** 2, axis=0) / 2
        gaps = np.diff(np.sort(rows, axis=0), axis=0)
        rounding = gaps.min(axis=0, where=gaps > 0, initial=np.inf) ** 2 / 12
        ridge = np.where(np.isfinite(rounding), np.maximum(ridge, rounding), ridge.max())
        return cls(full, ridge, 2 * float(np.sqrt(squared_norms(rows).mean())))

    def variance_across(self, near: TwoNearest, centres: Floats) -> float:
        # Each cluster is round in its own metric, so all directions have the same share.
        return weighted_median(near.distance, self.weights) / len(self.ridge)

    def allows_float32(self, sample: Matrix) -> bool:
        return False

    def statistics(self, values: Matrix) -> Floats:
        columns = np.ascontiguousarray(dense(values).T, np.float64)
        return _moments(columns, *_pairs(len(self.ridge), self.full), 1 / self.length).T

    def points(self, vectors: Floats) -> Floats:
        return vectors[..., : len(self.ridge)]

    def covariances(self, vectors: Floats) -> Floats:
        """`C + R` of each centre: a matrix, or only its diagonal."""
        means, moments = self.points(vectors), vectors[..., len(self.ridge) :] * self.length
        if not self.full:
            return np.asarray(np.maximum(moments - means**2, 0) + self.ridge)
        first, second = _pairs(len(self.ridge), True)
        matrices = np.empty((*means.shape, len(self.ridge)))
        products = moments - means[..., first] * means[..., second]
        matrices[..., first, second] = matrices[..., second, first] = products
        # A leap of the accelerated loop can leave negative variances.
        units = np.sqrt(np.outer(self.ridge, self.ridge))
        variances, axes = np.linalg.eigh(matrices / units)
        return np.asarray((axes * (np.maximum(variances, 0) + 1)[..., None, :]) @ axes.mT * units)

    def squared_distances(self, block: Block, vectors: Floats, norms: Floats) -> Floats:
        return np.concatenate([cells for *_, cells in self._strips(block, vectors)], axis=2)

    def block_step(self, centres: Floats, norms: Floats, rule: Rule, block: Block) -> Step:
        total = Step(np.zeros(centres.shape), np.zeros(norms.shape), np.zeros(len(norms)))
        for rows, statistics, cells in self._strips(block, centres):
            mass, cost = rule.weigh(cells, block.weights[rows])
            sums = cells.reshape(norms.size, -1) @ statistics
            total += Step(sums.reshape(centres.shape), mass, cost)
        return total

    def _strips(self, block: Block, vectors: Floats) -> Iterator[tuple[slice, Floats, Floats]]:
        """Rows, their statistics, and their distances, which are linear in those."""
        slopes, constants = self._linear_form(vectors.reshape(-1, vectors.shape[2]))
        for rows in row_slices(len(block.norms), max(_STRIP_CELLS // vectors.shape[2], 256)):
            statistics = self.statistics(block.values[rows])
            cells = slopes @ statistics.T
            cells += constants[:, None]
            yield rows, statistics, cells.reshape(*vectors.shape[:2], -1)

    def _linear_form(self, vectors: Floats) -> tuple[Floats, Floats]:
        means, covariances = self.points(vectors), self.covariances(vectors)
        if self.full:
            first, second = _pairs(len(self.ridge), True)
            size = np.exp(np.linalg.slogdet(covariances)[1] / len(self.ridge))
            shapes = np.linalg.inv(covariances) * size[:, None, None]
            turned, diagonal = (shapes @ means[..., None])[..., 0], shapes.diagonal(0, 1, 2)
            quadratic = shapes[:, first, second] * np.where(first == second, 1, 2)
        else:
            size = np.exp(np.log(covariances).mean(axis=1, keepdims=True))
            quadratic = diagonal = size / covariances
            turned = diagonal * means
        slopes = np.hstack([-2 * turned, quadratic * self.length])
        return slopes, np.vecdot(turned, means) + diagonal @ self.ridge


@cache
def _pairs(n_columns: int, full: bool) -> tuple[Ints, Ints]:
    first, second = np.triu_indices(n_columns) if full else np.diag_indices(n_columns)
    return np.ascontiguousarray(first), np.ascontiguousarray(second)


@jit
def _moments(columns: Floats, first: Ints, second: Ints, factor: float) -> Floats:
    """The columns, and below them their products in pairs."""
    moments = np.empty((len(columns) + len(first), columns.shape[1]))
    for column in range(len(columns)):
        cells, one = moments[column], columns[column]
        for row in range(len(cells)):
            cells[row] = one[row]
    for pair in range(len(first)):
        cells = moments[len(columns) + pair]
        one, other = columns[first[pair]], columns[second[pair]]
        for row in range(len(cells)):
            cells[row] = one[row] * other[row] * factor
    return moments
