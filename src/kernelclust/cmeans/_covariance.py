"""A covariance for each cluster (Gustafson and Kessel, 1979)."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import numpy as np

from kernelclust._numerics.coreset import Sample
from kernelclust._numerics.distances import distant_origin, moved, squared_norms
from kernelclust._numerics.neighbours import other_neighbours
from kernelclust._numerics.products import centres_by_rows, weighted_rows
from kernelclust._numerics.rows import Block
from kernelclust._utils.arrays import Floats, Matrix, dense, weighted_median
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
        return _moments(np.ascontiguousarray(dense(values), np.float64), self.full, 1 / self.length)

    def points(self, vectors: Floats) -> Floats:
        return vectors[..., : len(self.ridge)]

    def covariances(self, vectors: Floats) -> Floats:
        """`C + R` of each centre: a matrix, or only its diagonal."""
        means, moments = self.points(vectors), vectors[..., len(self.ridge) :] * self.length
        if not self.full:
            return np.asarray(np.maximum(moments - means**2, 0) + self.ridge)
        first, second = np.triu_indices(len(self.ridge))
        matrices = np.empty((*means.shape, len(self.ridge)))
        products = moments - means[..., first] * means[..., second]
        matrices[..., first, second] = matrices[..., second, first] = products
        with suppress(np.linalg.LinAlgError):  # a test at a thirtieth of the repair's cost
            np.linalg.cholesky(matrices + np.diag(1e-9 * self.ridge))
            return np.asarray(matrices + np.diag(self.ridge))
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
            sums = weighted_rows(cells.reshape(norms.size, -1), statistics)
            total += Step(sums.reshape(centres.shape), mass, cost)
        return total

    def _strips(self, block: Block, vectors: Floats) -> Iterator[tuple[slice, Floats, Floats]]:
        """Rows, their statistics, and their distances, which are linear in those."""
        slopes, constants = self._linear_form(vectors.reshape(-1, vectors.shape[2]))
        for rows in row_slices(len(block.norms), max(_STRIP_CELLS // vectors.shape[2], 256)):
            statistics = self.statistics(block.values[rows])
            cells = centres_by_rows(slopes, statistics)
            cells += constants[:, None]
            yield rows, statistics, cells.reshape(*vectors.shape[:2], -1)

    def _linear_form(self, vectors: Floats) -> tuple[Floats, Floats]:
        means, covariances = self.points(vectors), self.covariances(vectors)
        if self.full:
            first, second = np.triu_indices(len(self.ridge))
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


@jit
def _moments(rows: Floats, full: bool, factor: float) -> Floats:
    """Each row, and after it its squares, or the upper triangle of its products."""
    width = rows.shape[1]
    moments = np.empty((len(rows), width + (width * (width + 1) // 2 if full else width)))
    for row in range(len(rows)):
        values, cells = rows[row], moments[row]
        for column in range(width):
            cells[column] = values[column]
        cells = cells[width:]
        if not full:
            for column in range(width):
                cells[column] = values[column] * values[column] * factor
            continue
        place = np.uint64(0)  # unsigned, so that no index is tested for being negative
        for first in range(width):
            scaled = values[first] * factor
            for second in range(np.uint64(first), np.uint64(width)):
                cells[place] = scaled * values[second]
                place += np.uint64(1)
    return moments
