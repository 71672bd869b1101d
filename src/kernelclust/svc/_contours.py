"""Support Vector Clustering at one kernel width, and its rule for new rows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kernelclust._numerics.coreset import coreset
from kernelclust._numerics.distances import DistancesTo
from kernelclust._numerics.neighbours import nearest_neighbours, other_neighbours
from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.labels import NOISE
from kernelclust._utils.threads import parallel_map, row_slices
from kernelclust.svc._segments import connected_rows, segments_inside
from kernelclust.svc._sphere import Sphere, TabulatedRows, enclosing_sphere

_FIRST_NEIGHBOURS = 6
_TABULATED_COLUMNS = 48
_CANDIDATE_ANCHORS = 3
_DISPUTED_BLOCK = 512
_COMPANIONS = 6  # rows that join the sample with each support vector, so that it is not cut off
_MAX_SAMPLE_SUPPORT = 500
_MAX_OUTLIERS = 2000
_ROUNDED = 1 - 1e-9
_FRAGMENT_ROWS = 10
_FRAGMENT_SIZE = 0.1  # of the average cluster
_FRAGMENT_REACH = 8  # widths


@dataclass(frozen=True)
class Contours:
    """The sphere, and anchors: rows inside it that the all-pairs segment test has labelled.

    A row takes the label of the nearest anchor that an inside segment joins it to, among the
    nearest few; failing that, of the nearest anchor.
    """

    sphere: Sphere
    anchors: Matrix
    anchor_labels: Ints
    outlier_level: float = 0.0  # rows lower than this are noise

    @property
    def holds_rows(self) -> bool:
        return True

    @property
    def n_clusters(self) -> int:
        return int(self.anchor_labels.max()) + 1

    def labels(self, X: Matrix) -> Ints:
        labels = self._joined(X) if self.n_clusters > 1 else np.zeros(X.shape[0], dtype=np.intp)
        if self.outlier_level:
            labels[self.sphere.heights(X) < self.outlier_level] = NOISE
        return labels

    def memberships(self, X: Matrix) -> None:
        return None

    def count_fragments(self) -> int:
        """How many clusters are a few rows at the edge of another one, and not far from it."""
        sizes = np.bincount(self.anchor_labels)
        is_small = (sizes <= _FRAGMENT_ROWS) & (sizes < _FRAGMENT_SIZE * sizes.mean())
        in_small = is_small[self.anchor_labels]
        distances = nearest_neighbours(self.anchors[~in_small], self.anchors[in_small], 1)[0][:, 0]
        reach = _FRAGMENT_REACH * self.sphere.sigma
        return len(set(self.anchor_labels[in_small][distances < reach]))

    def _joined(self, X: Matrix) -> Ints:
        distances, nearest = nearest_neighbours(self.anchors, X, _CANDIDATE_ANCHORS)
        options = self.anchor_labels[nearest]
        labels = options[:, 0].copy()
        disputed = np.flatnonzero((np.ptp(options, axis=1) > 0) & (distances[:, 0] > 0))

        def settle(block: slice) -> None:
            rows = disputed[block]
            for rank in range(nearest.shape[1]):
                ends = self.anchors[nearest[rows, rank]]
                joined = segments_inside(self.sphere, X[rows], ends, distances[rows, rank])
                labels[rows[joined]] = options[rows[joined], rank]
                rows = rows[~joined]

        parallel_map(settle, row_slices(len(disputed), _DISPUTED_BLOCK))
        return np.asarray(labels)


@dataclass(frozen=True)
class Cloud:
    """Distinct rows to be enclosed. At most a share `nu` of their weight may stay outside."""

    rows: Matrix
    weights: Floats
    nu: float

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def neighbours(self) -> tuple[Floats, Ints]:
        return other_neighbours(self.rows, _FIRST_NEIGHBOURS)

    @cached_property
    def tabulated(self) -> TabulatedRows:
        return TabulatedRows(DistancesTo(self.rows, np.float64)(self.rows), np.arange(len(self)))

    @property
    def upper(self) -> Floats:
        """The bound on each row's coefficient; out of reach where no row may stay outside."""
        return self.weights / (self.nu * self.weights.sum()) if self.nu else np.full(len(self), 2.0)

    def subset(self, kept: Ints) -> "Cloud":
        return Cloud(self.rows[kept], self.weights[kept], self.nu)

    def sample(self, size: int, rng: np.random.Generator) -> "Cloud":
        kept, weights = coreset(self.rows, self.weights, size, rng)
        return self if len(self) <= size else Cloud(self.rows[kept], weights, self.nu)

    def sphere(self, sigma: float) -> Sphere:
        is_wide = self.rows.shape[1] > _TABULATED_COLUMNS
        return enclosing_sphere(self.tabulated if is_wide else self.rows, self.upper, sigma)

    def contours(self, sphere: Sphere) -> Contours:
        """Label these rows by the segment test, and make anchors of those inside."""
        if isinstance(sphere.vectors, TabulatedRows):
            labels = connected_rows(sphere, self.tabulated, self.neighbours)
            sphere = replace(sphere, vectors=self.rows[sphere.vectors.numbers])
        else:
            labels = connected_rows(sphere, self.rows, self.neighbours)
        inside = labels != NOISE
        return Contours(sphere, self.rows[inside], labels[inside])


def fit_contours(
    cloud: Cloud, sigma: float, max_exact_rows: int, rng: np.random.Generator
) -> Contours:
    """Exact up to `max_exact_rows`. Beyond, only a sample and the boundary rows are anchors."""
    if len(cloud) <= max_exact_rows:
        return cloud.contours(cloud.sphere(sigma))
    sampled, weights = coreset(cloud.rows, cloud.weights, max_exact_rows, rng)
    sample = Cloud(cloud.rows[sampled], weights, cloud.nu)
    sphere = sample.sphere(sigma)
    if needs_sample(cloud, sphere):
        return sample.contours(sphere)
    sphere = enclosing_sphere(cloud.rows, cloud.upper, sigma)
    _, boundary = nearest_neighbours(cloud.rows, sphere.vectors, _COMPANIONS)
    return cloud.subset(np.union1d(sampled, boundary)).contours(sphere)


def needs_sample(cloud: Cloud, sphere_of_sample: Sphere) -> bool:
    """Whether the sphere around the whole cloud would have thousands of support vectors."""
    n_support = len(sphere_of_sample.coefficients)
    return n_support > _MAX_SAMPLE_SUPPORT or cloud.nu * len(cloud) > _MAX_OUTLIERS


def marking_outliers(contours: Contours, cloud: Cloud) -> Contours:
    """The same contours, calling rows outside them noise.

    A sphere fitted to a sample can leave out more than the share `nu`, so its level is lowered.
    """
    heights = contours.sphere.heights(cloud.rows)
    highest = np.quantile(heights, cloud.nu, weights=cloud.weights, method="inverted_cdf")
    return replace(contours, outlier_level=min(contours.sphere.level, float(highest) * _ROUNDED))
