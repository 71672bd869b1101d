"""Parameter values scaled to the data, so that no sweep depends on the units.

Each function takes the scales of the data and the parameters fixed so far.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from kernelclust._numerics.distances import squared_distances
from kernelclust._numerics.kernels import Kernel
from kernelclust._numerics.neighbours import nearest_neighbours
from kernelclust._utils.arrays import Floats, Matrix, dense
from kernelclust._utils.sampling import generator, sample_indices
from kernelclust.cmeans._covariance import MOST_COLUMNS
from kernelclust.cmeans._fuzziness import critical_values

Params: TypeAlias = Mapping[str, Any]

METRIC_OF_POWER = {2.0: "euclidean", 1.0: "manhattan"}
_PROBE_ROWS = 500
_FAR = 10  # median distances
_N_WIDTHS = 6
_LARGEST_EXPONENT = 3.0
_EXPONENT_SHARES = (0.1, 0.3, 0.7)  # of the way from 1 to the critical m
_TEMPERATURE_SHARES = (0.03, 0.1, 0.4)  # of the critical lam


class Scales:
    """Typical lengths in one data set, each measured once and only when asked for."""

    def __init__(self, X: Matrix) -> None:
        self._X = X
        self.n_rows: int = X.shape[0]
        self.n_columns: int = X.shape[1]
        self._probes = sample_indices(self.n_rows, _PROBE_ROWS, generator(0))
        self._critical: dict[tuple[str, float] | None, tuple[float, float]] = {}

    @cached_property
    def median_distance(self) -> float:
        return Kernel().natural_width(self._X)

    @cached_property
    def widths(self) -> list[float]:
        """From twice the median distance to 1/16 of it, or to where rows see no others."""
        nearest = min(float(np.median(self.neighbour_distances(1))), self.median_distance)
        narrowest = max(self.median_distance / 16, nearest / 3)
        return list(map(float, np.geomspace(2 * self.median_distance, narrowest, _N_WIDTHS)))

    @cached_property
    def column_variances(self) -> Floats:
        rows = dense(self._typical_rows)
        return np.asarray((rows - rows[0]).var(axis=0, dtype=np.float64))

    @cached_property
    def outlier_pull(self) -> float:
        """The squared distance by which far outliers drag the mean."""
        means = [rows.mean(axis=0, dtype=np.float64) for rows in (self._X, self._typical_rows)]
        return float(np.square(means[0] - means[1]).sum())

    @cached_property
    def _typical_rows(self) -> Matrix:
        """The probes without far outliers, one of which could inflate a variance a billionfold."""
        probes = self._X[self._probes]
        remoteness = np.sqrt(np.median(squared_distances(probes, probes), axis=1))
        return probes[remoteness <= _FAR * max(self.median_distance, np.median(remoteness))]

    def critical_values(self, point: Params) -> tuple[float, float]:
        """The m and lam at which memberships go flat, with the point's kernel if it has one."""
        sigma, key = point.get("sigma"), None
        if sigma is not None:
            key = point.get("kernel", "rbf"), self.median_distance if sigma == "auto" else sigma
        if key not in self._critical:
            self._critical[key] = critical_values(self._typical_rows, Kernel(*key) if key else None)
        return self._critical[key]

    def neighbour_distances(self, rank: int, metric: Any = "minkowski", power: float = 2) -> Floats:
        """For some rows, the distance to the neighbour of that rank, where it is not a copy."""
        X, params = self._X, {}
        if metric == "minkowski":
            metric = METRIC_OF_POWER.get(power, metric)
        if metric == "minkowski":
            X, params = dense(X), {"p": power}
        distances = nearest_neighbours(X, X[self._probes], rank + 1, metric, **params)[0][:, -1]
        apart = distances[distances > 0]
        return np.asarray(apart if apart.size else [self.median_distance / 10])

    def reach(self, share: float) -> float:
        """The radius within which a typical row finds that share of the rows."""
        return float(np.median(self.neighbour_distances(max(2, round(share * self.n_rows)))))


def widths(scales: Scales, point: Params) -> Sequence[float | str]:
    return scales.widths if _is_radial(point) else ["auto"]


def exponents(scales: Scales, point: Params) -> Sequence[float | str]:
    if not _is_radial(point):
        return ["auto"]
    critical = min(scales.critical_values(point)[0], _LARGEST_EXPONENT)
    return [1 + share * (critical - 1) for share in _EXPONENT_SHARES]


def temperatures(scales: Scales, point: Params) -> Sequence[float | str]:
    if not _is_radial(point):
        return ["auto"]
    return [share * scales.critical_values(point)[1] for share in _TEMPERATURE_SHARES]


def _is_radial(point: Params) -> bool:
    """Other kernels, from a user's grid, have scales that only their estimator knows."""
    return Kernel(point.get("kernel", "rbf")).is_radial


def covariances(scales: Scales, point: Params) -> list[str]:
    return [covariance(scales, point), "diag"]


def covariance(scales: Scales, point: Params) -> str:
    return "full" if scales.n_columns <= MOST_COLUMNS["full"] else "diag"


def core_radii(scales: Scales, point: Params) -> list[float]:
    """DBSCAN radii that make from half of the rows to nearly all of them core rows."""
    distances = _core_distances(scales, point)
    return [*np.quantile(distances, [0.5, 0.7, 0.85, 0.95]).tolist(), core_radius(scales, point)]


def core_radius(scales: Scales, point: Params) -> float:
    """Tukey's far-out fence on the core distances: only rows far from all others are noise."""
    low, high = np.quantile(_core_distances(scales, point), [0.25, 0.75])
    return float(max(high + 3 * (high - low), 1.01 * high))


def _core_distances(scales: Scales, point: Params) -> Floats:
    metric, power = point.get("metric", "minkowski"), point.get("minkowski_p", point.get("p", 2))
    return scales.neighbour_distances(point.get("min_samples", 5), metric, power)


def cluster_sizes(scales: Scales, point: Params) -> list[int]:
    return [max(2, round(share * scales.n_rows)) for share in (0.01, 0.02, 0.05, 0.1)]


def cluster_size(scales: Scales, point: Params) -> int:
    return max(5, scales.n_rows // 100)


def bandwidths(scales: Scales, point: Params) -> list[float]:
    return [scales.reach(share) for share in (0.03, 0.06, 0.12, 0.2, 0.3)]


def bandwidth(scales: Scales, point: Params) -> float:
    return scales.reach(0.2)


def subcluster_radii(scales: Scales, point: Params) -> list[float]:
    return [factor * subcluster_radius(scales, point) for factor in (0.5, 0.75, 1, 1.25)]


def subcluster_radius(scales: Scales, point: Params) -> float:
    """A BIRCH radius that leaves several subclusters in each cluster."""
    return 0.6 * scales.reach(0.1 / point["n_clusters"])


def variance_floor(scales: Scales, point: Params) -> float:
    """Too little to blur the narrowest column, yet enough to keep covariances invertible."""
    variances = scales.column_variances[scales.column_variances > 0]
    return float(max(1e-6 * variances.min(), 1e-12 * variances.max())) if variances.size else 1.0


def covariance_prior(scales: Scales, point: Params) -> Floats | float:
    """The variances alone: the usual prior, the covariance, is singular for coded categories."""
    variances = scales.column_variances + variance_floor(scales, point)
    match point.get("covariance_type"):
        case "diag":
            return variances
        case "spherical":
            return float(variances.mean())
    return np.diag(variances)


def mean_precision(scales: Scales, point: Params) -> float:
    """The usual 1, unless outliers have dragged the prior mean away from all other rows."""
    spread = scales.column_variances.sum() + variance_floor(scales, point)
    return float(spread / (spread + scales.outlier_pull))


def most_components(scales: Scales, point: Params) -> int:
    return min(20, max(2, scales.n_rows // 10))
