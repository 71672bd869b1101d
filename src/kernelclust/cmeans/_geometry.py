"""Geometries. A geometry gives squared distances and moves centres; it never sees m or lam.

Centres are arrays of shape (runs, clusters, coordinates), so that restarts share each pass.
Any affine mix of centres is a centre, which is all that the loop and the search rely on.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, NamedTuple, Self

import numpy as np

from kernelclust._numerics.distances import to_distances
from kernelclust._numerics.products import centre_distances, weighted_rows
from kernelclust._numerics.rows import Block, Embedding, Reducible, Rows, Total
from kernelclust._utils.arrays import Floats, Ints, Matrix, dense, weighted_median
from kernelclust.cmeans._centres import Centres, nearest
from kernelclust.cmeans._rules import Rule

_MEDIAN_OF_SQUARED_NORMAL = 0.455
_TOP_DECILE_OF_SQUARED_NORMAL = 2.706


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


GEOMETRIES: dict[str, type["Geometry"]] = {}  # by `name`; a subclass enters itself


class Geometry(ABC):
    """A dataclass of its own parameters alone, which is all that a worker or a model file gets.

    `on` gives it rows. `step` and `cost` read them wherever they lie; the rest needs them in
    memory.
    """

    name: ClassVar[str]
    is_bounded: ClassVar[bool] = False  # whether all far rows are at a distance of 2

    source: Reducible

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            GEOMETRIES[cls.name] = cls

    def on(self, rows: Reducible) -> Self:
        bound = copy(self)
        bound.source = rows
        return bound

    def without_rows(self) -> Self:
        return replace(self)  # type: ignore[type-var]

    def predictor(self, embedding: Embedding, rule: Rule, centres: Floats) -> Centres:
        """One run of centres, ready for new rows."""
        vectors, norms = self.vectors(centres)[0].copy(), self.norms(centres)[0]
        return Centres(embedding, vectors, norms, rule, self.without_rows())

    def squared_distances(self, block: Block, vectors: Floats, norms: Floats) -> Floats:
        """From centres to the rows of a block, before `rescale`: (runs, clusters, rows)."""
        return centre_distances(block, vectors, norms)

    def rescale(self, squares: Floats) -> Floats:
        """Turn squared distances into the geometry's own, in place and keeping their order."""
        return squares

    def block_cost(self, vectors: Floats, norms: Floats, rule: Rule, block: Block) -> Floats:
        distances = self.rescale(self.squared_distances(block, vectors, norms))
        return rule.share(distances, block.weights)

    def allows_float32(self, sample: Matrix) -> bool:
        return True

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

    def variance_across(self, near: TwoNearest, centres: Floats) -> float:
        """Of the rows, along the line from their centre to the next. Outliers have no say."""
        between = self.rescale(self.separations(centres)[0, near.first, near.second])
        between = np.maximum(between, 1e-300)
        across = (near.second_distance - near.distance - between) ** 2 / (4 * between)
        core = weighted_median(across, self.weights) / _MEDIAN_OF_SQUARED_NORMAL
        # Where clusters have dense cores, it is the tails that reach the borders.
        tail = np.quantile(across, 0.9, weights=self.weights, method="inverted_cdf")
        return float(np.clip(tail / _TOP_DECILE_OF_SQUARED_NORMAL, core, 4 * core))

    def vectors(self, centres: Floats) -> Floats:
        """What to multiply embedded rows by, for their inner products with the centres."""
        return centres

    def duals(self, centres: Floats) -> Floats:
        """What to multiply `vectors` by, for inner products between centres."""
        return centres

    def points(self, vectors: Floats) -> Floats:
        """Where the centres lie in the embedding, without anything else that they carry."""
        return vectors

    def norms(self, centres: Floats) -> Floats:
        return np.asarray(np.vecdot(self.vectors(centres), self.duals(centres)))

    def separations(self, centres: Floats) -> Floats:
        """Squared distances between centres, (runs, clusters, clusters), with inf for i = j."""
        norms = self.norms(centres)
        products = self.vectors(centres) @ self.duals(centres).mT
        total = norms[:, :, None] + norms[:, None, :]
        squares = total - 2 * products
        squares[:, *np.diag_indices(centres.shape[1])] = np.inf
        run, one, other = np.nonzero(squares < 1e-8 * total)  # too close for so few digits
        squares[run, one, other] = abs(self.norms(centres[run, one] - centres[run, other]))
        return np.asarray(squares)


@dataclass(eq=False)
class Euclidean(Geometry):
    """Centres are points in the embedding: input space, or a low-rank feature space.

    A subclass whose centres carry more, such as a covariance, makes them weighted means of its
    `statistics`.
    """

    name = "euclidean"

    def statistics(self, values: Matrix) -> Matrix:
        """For each embedded row, the coordinates of which a centre is the weighted mean."""
        return values

    def pulls(self, squares: Floats, rule: Rule, weights: Floats) -> tuple[Floats, Floats]:
        """As `Rule.weigh`, from the result of `squared_distances`."""
        return rule.weigh(self.rescale(squares), weights)

    def step(self, centres: Floats, rule: Rule) -> Step:
        total = self._reduce(self.without_rows().block_step, centres, rule)
        total.centres = _divided(total.centres, total.mass)
        return total

    def block_step(self, centres: Floats, norms: Floats, rule: Rule, block: Block) -> Step:
        cells = self.squared_distances(block, centres, norms)
        mass, cost = self.pulls(cells, rule, block.weights)
        sums = weighted_rows(cells.reshape(-1, cells.shape[2]), self.statistics(block.values))
        return Step(sums.reshape(centres.shape), mass, cost)

    def cost(self, centres: Floats, rule: Rule) -> Floats:
        return self._reduce(self.without_rows().block_cost, centres, rule)

    def _reduce(self, work: Callable[..., Total], centres: Floats, rule: Rule) -> Total:
        bound = partial(work, centres, self.norms(centres), rule)
        return self.source.reduce(bound, centres.shape[0] * centres.shape[1])

    def distances(self, centres: Floats) -> Floats:
        return self.rescale(self.squared_distances(self.rows.block(), centres, self.norms(centres)))

    def from_rows(self, indices: Ints) -> Floats:
        values, norms = self.rows.take(indices)
        squares = centre_distances(self.rows.block(), dense(values)[None], norms[None])
        return self.rescale(squares[0])

    def means(self, weights: Floats) -> Floats:
        values = self.statistics(self.rows.block().values)
        sums = weighted_rows(weights.reshape(-1, weights.shape[2]).astype(values.dtype), values)
        return _divided(sums.reshape(*weights.shape[:2], -1), weights.sum(axis=2))

    def at(self, indices: Ints) -> Floats:
        return self._at_values(self.rows.take(indices.ravel())[0]).reshape(*indices.shape, -1)

    def near(self, points: Floats, rule: Rule) -> Floats:
        return self._at_values(self.rows.embedding(points)[0])[None]

    def _at_values(self, values: Matrix) -> Floats:
        return dense(self.statistics(values)).astype(np.float64)


@dataclass(eq=False)
class FeatureSpace(Geometry):
    """The exact feature space, whose embedded rows are the kernel matrix K.

    A centre is its coefficients `a` over the rows, then `K a`, then the mass that `a` was
    divided by. Holding `K a` makes distances free, and an update costs one product with K.
    """

    name = "feature-space"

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
        if rule.is_fuzzy:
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
