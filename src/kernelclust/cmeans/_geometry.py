"""Geometries. A geometry gives squared distances and moves centres; it never sees m or lam.

Centres are arrays of shape (runs, clusters, coordinates), so that restarts share each pass.
Any affine mix of centres is a centre, which is all that the loop and the search rely on.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from kernelclust._numerics.distances import to_distances
from kernelclust._numerics.products import centre_distances, weighted_rows
from kernelclust._numerics.rows import Block, Reducible, Rows, Total
from kernelclust._utils.arrays import Floats, Ints, Matrix, dense
from kernelclust.cmeans._centres import kernelise, nearest
from kernelclust.cmeans._rules import Hard, Rule


@dataclass
class Step:
    """The centres after one update, their total weights, and the cost before the update."""

    centres: Floats
    mass: Floats
    cost: Floats

    def __iadd__(self, other: "Step") -> "Step":
        self.centres += other.centres
        self.mass += other.mass
        self.cost += other.cost
        return self


class TwoNearest(NamedTuple):
    first: Ints
    distance: Floats
    second: Ints
    second_distance: Floats


class Geometry(ABC):
    """`step` and `cost` read rows wherever they lie; the rest is for rows in memory."""

    metric_width: float | None = None

    def __init__(self, rows: Reducible) -> None:
        self.source = rows

    @property
    def rows(self) -> Rows:
        assert isinstance(self.source, Rows)
        return self.source

    @property
    def weights(self) -> Floats:
        return np.ones(len(self.rows)) if self.rows.weights is None else self.rows.weights

    @abstractmethod
    def step(self, centres: Floats, rule: Rule) -> Step: ...

    @abstractmethod
    def cost(self, centres: Floats, rule: Rule) -> Floats: ...

    @abstractmethod
    def distances(self, centres: Floats) -> Floats:
        """From every centre to every row: (runs, clusters, rows)."""

    @abstractmethod
    def from_rows(self, indices: Ints) -> Floats:
        """From the given rows to every row: (len(indices), rows)."""

    @abstractmethod
    def means(self, weights: Floats) -> Floats:
        """Centres as weighted means, from weights of shape (runs, clusters, rows)."""

    @abstractmethod
    def at(self, indices: Ints) -> Floats:
        """Centres on the rows with these numbers, of shape (runs, clusters)."""

    @abstractmethod
    def near(self, points: Floats, rule: Rule) -> Floats:
        """One run of centres that starts from points in input space."""

    def labels(self, centres: Floats) -> Ints:
        """Each row's nearest centre, of one run."""
        return nearest(self.distances(centres)[0])

    def two_nearest(self, centres: Floats) -> TwoNearest:
        """Each row's two nearest centres, of one run."""
        distances, rows = self.distances(centres)[0], np.arange(len(self.rows))
        first = nearest(distances)
        distance = np.maximum(distances[first, rows], 0, dtype=np.float64)
        distances[first, rows] = np.inf
        second = nearest(distances)
        return TwoNearest(first, distance, second, np.maximum(distances[second, rows], distance))

    def vectors(self, centres: Floats) -> Floats:
        """What to multiply embedded rows by, for their inner products with the centres."""
        return centres

    def duals(self, centres: Floats) -> Floats:
        """What to multiply `vectors` by, for inner products between centres."""
        return centres

    def norms(self, centres: Floats) -> Floats:
        return np.asarray(np.vecdot(self.vectors(centres), self.duals(centres)))

    def gaps(self, centres: Floats) -> Floats:
        """Squared distances between centres, (runs, clusters, clusters), with inf for i = j."""
        norms = self.norms(centres)
        products = self.vectors(centres) @ self.duals(centres).mT
        total = norms[:, :, None] + norms[:, None, :]
        gaps = total - 2 * products
        gaps[:, *np.diag_indices(centres.shape[1])] = np.inf
        run, one, other = np.nonzero(gaps < 1e-8 * total)  # too close for so few digits
        gaps[run, one, other] = abs(self.norms(centres[run, one] - centres[run, other]))
        return np.asarray(gaps)


class Euclidean(Geometry):
    """Centres are points in the embedding: input space, or a low-rank feature space.

    With `metric_width` it is the kernelised metric: the distance is `2 - 2 k(x, v)` for a
    Gaussian of that width, and each row's pull on a centre is multiplied by `k(x, v)`.
    """

    def __init__(self, rows: Reducible, metric_width: float | None = None) -> None:
        super().__init__(rows)
        self.metric_width = metric_width

    def step(self, centres: Floats, rule: Rule) -> Step:
        total = self._reduce(_block_step, centres, rule)
        total.centres = _divided(total.centres, total.mass)
        return total

    def cost(self, centres: Floats, rule: Rule) -> Floats:
        return self._reduce(block_cost, centres, rule)

    def _reduce(self, work: Callable[..., Total], centres: Floats, rule: Rule) -> Total:
        bound = partial(work, centres, self.norms(centres), rule, self.metric_width)
        return self.source.reduce(bound, centres.shape[0] * centres.shape[1])

    def distances(self, centres: Floats) -> Floats:
        return self._to_all(centres, self.norms(centres))

    def from_rows(self, indices: Ints) -> Floats:
        values, norms = self.rows.take(indices)
        return np.asarray(self._to_all(dense(values)[None], norms[None])[0])

    def _to_all(self, vectors: Floats, norms: Floats) -> Floats:
        distances = centre_distances(self.rows.block(), vectors, norms)
        if self.metric_width:
            kernelise(distances, self.metric_width)
        return distances

    def means(self, weights: Floats) -> Floats:
        sums = self.rows.weighted_sums(weights.reshape(-1, weights.shape[2]))
        return _divided(sums.reshape(*weights.shape[:2], -1), weights.sum(axis=2))

    def at(self, indices: Ints) -> Floats:
        values = dense(self.rows.take(indices.ravel())[0])
        return values.astype(np.float64).reshape(*indices.shape, -1)

    def near(self, points: Floats, rule: Rule) -> Floats:
        return dense(self.rows.embedding(points)[0]).astype(np.float64)[None]


def _block_step(
    centres: Floats, norms: Floats, rule: Rule, width: float | None, block: Block
) -> Step:
    cells = centre_distances(block, centres, norms)
    closeness = kernelise(cells, width) if width else None
    mass, cost = rule.weigh(cells, block.weights)
    if closeness is not None:
        cells *= closeness
        mass = cells.sum(axis=2, dtype=np.float64)
    sums = weighted_rows(cells.reshape(-1, cells.shape[2]), block.values)
    return Step(sums.reshape(centres.shape), mass, cost)


def block_cost(
    centres: Floats, norms: Floats, rule: Rule, width: float | None, block: Block
) -> Floats:
    cells = centre_distances(block, centres, norms)
    if width:
        kernelise(cells, width)
    return rule.share(cells, block.weights)


class FeatureSpace(Geometry):
    """The exact feature space, whose embedded rows are the kernel matrix K.

    A centre is its coefficients `a` over the rows, then `K a`, then the mass that `a` was
    divided by. Holding `K a` makes distances free, and an update costs one product with K.
    """

    def vectors(self, centres: Floats) -> Floats:
        return centres[..., : len(self.rows)]

    def duals(self, centres: Floats) -> Floats:
        return centres[..., len(self.rows) : -1]

    def distances(self, centres: Floats) -> Floats:
        products = self.duals(centres).copy().reshape(-1, len(self.rows))
        distances = to_distances(products, self.norms(centres).ravel(), self._diagonal)
        return distances.reshape(*centres.shape[:2], -1)

    def from_rows(self, indices: Ints) -> Floats:
        return np.asarray(self._to_all(*self.rows.take(indices))[0])

    def _to_all(self, values: Matrix, norms: Floats) -> Floats:
        products = dense(values).astype(np.float64, order="C")
        return to_distances(products, norms, self._diagonal)[None]

    def at(self, indices: Ints) -> Floats:
        values = dense(self.rows.take(indices.ravel())[0]).reshape(*indices.shape, -1)
        return _packed(
            indices[..., None] == np.arange(len(self.rows)), values, np.ones(indices.shape)
        )

    def near(self, points: Floats, rule: Rule) -> Floats:
        # The image of a point is no weighting of the rows, but its first update is.
        weights = self._to_all(*self.rows.embedding(points))
        rule.weigh(weights, self.weights)
        return self.means(weights)

    @property
    def _diagonal(self) -> Floats:
        assert self.rows.norms is not None
        return self.rows.norms

    def cost(self, centres: Floats, rule: Rule) -> Floats:
        return rule.share(self.distances(centres), self.weights)

    def step(self, centres: Floats, rule: Rule) -> Step:
        weights = self.distances(centres)
        mass, cost = rule.weigh(weights, self.weights)
        if not isinstance(rule, Hard):
            return Step(self.means(weights), mass, cost)
        # Only rows that changed cluster touch K.
        old_mass = centres[..., -1:]
        change = weights - self.vectors(centres) * old_mass
        change[abs(change) <= 1e-9 * weights] = 0
        sums = self.duals(centres) * old_mass + self._times_kernel(change)
        return Step(_packed(weights, sums, mass), mass, cost)

    def means(self, weights: Floats) -> Floats:
        return _packed(weights, self._times_kernel(weights), weights.sum(axis=2))

    def _times_kernel(self, weights: Floats) -> Floats:
        return self.rows.weighted_sums(weights.reshape(-1, weights.shape[2])).reshape(weights.shape)


def _packed(weights: Floats, sums: Floats, mass: Floats) -> Floats:
    centres = np.concatenate([weights, sums, mass[..., None]], axis=2, dtype=np.float64)
    _divided(centres, mass)[..., -1] = mass
    return centres


def _divided(sums: Floats, mass: Floats) -> Floats:
    sums *= 1 / np.maximum(mass, 1e-300)[..., None]
    return sums
