"""The noise cluster (Davé, 1991), and a sample without outliers from which such a fit starts."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from kernelclust._numerics.coreset import Sample
from kernelclust._utils.arrays import Floats, Ints, weighted_median
from kernelclust._utils.labels import NOISE
from kernelclust.cmeans._centres import nearest
from kernelclust.cmeans._rules import Rule

_PILOT_ROWS = 1000
_LEAST_GROUP = 0.2  # of an average cluster; fewer rows that lie apart are outliers
_OUTLIER_REACH = 2.5  # to that of the median row


@dataclass(frozen=True, eq=False)
class Noise(Rule):
    """Another rule with one more cluster, which lies at the same `distance` from every row."""

    has_state = True

    rule: Rule
    distance: float | None = None
    bounded_space: str | None = None  # "feature" or "metric", where distances level off

    def __getattr__(self, name: str) -> Any:
        if name in ("m", "lam"):
            return getattr(self.rule, name)
        raise AttributeError(name)

    def calibrated(self, distances: Floats, weights: Floats) -> Self:
        distance = self.distance or _fence(distances, weights, self.bounded_space)
        return replace(self, rule=self.rule.calibrated(distances, weights), distance=distance)

    def labels(self, distances: Floats) -> Ints:
        nearest_wins = self.rule.nearest_wins
        labels = (
            [nearest(run) for run in distances] if nearest_wins else self.rule.labels(distances)
        )
        return np.where(distances.min(axis=1) > self._square, NOISE, labels)

    def reordered(self, order: Ints) -> Self:
        return replace(self, rule=self.rule.reordered(order))

    @property
    def _square(self) -> float:
        assert self.distance is not None
        return self.distance**2

    def _apply(
        self, block: Floats, weights: Floats, mass: Floats, cost: Floats, raised: bool
    ) -> None:
        if not self.rule.sums_to_one:  # then no cluster takes anything from another
            self.rule._apply(block, weights, mass, cost, raised)
            return
        cells = np.empty((len(block), block.shape[1] + 1, block.shape[2]), block.dtype)
        cells[:, :-1], cells[:, -1] = block, min(self._square, float(np.finfo(block.dtype).max))
        masses = np.zeros(cells.shape[:2])
        self.rule._apply(cells, weights, masses, cost, raised)
        block[:], mass[:] = cells[:, :-1], masses[:, :-1]


def _fence(distances: Floats, weights: Floats, bounded_space: str | None) -> float:
    """Tukey's far-out fence on the distances within the widest cluster."""
    labels, radii = nearest(distances), np.sqrt(np.maximum(distances, 0, dtype=np.float64))
    own = radii.min(axis=0)
    low, high = np.transpose(
        [
            np.quantile(own[rows], [0.25, 0.75], weights=weights[rows], method="inverted_cdf")
            for rows in (labels == cluster for cluster in np.unique(labels))
        ]
    )
    fence = np.maximum(high + 3 * (high - low), 1.1 * high).max()
    if fence <= 1e-6 * radii.max():  # the clusters are copies of their centres
        return float(radii.max(axis=1).min() / 2) or 1.0
    if bounded_space is None:
        return float(fence)
    # With k(x, x) = 1, an unrelated row lies at 1 + |v|^2. In the kernelised metric |v| is 1, and
    # in feature space a cluster's own rows lie at about 1 - |v|^2.
    if bounded_space == "metric":
        return float(min(fence, (own.max() + 3 * np.sqrt(2)) / 4))
    bound = max(np.sqrt(max(2 - high.max() ** 2, 0)), radii.max(axis=1).min(), own.max())
    return float(min(fence, (own.max() + bound) / 2))


def without_outliers(sample: Sample, squares: Callable[[Ints], Floats], n_clusters: int) -> Sample:
    """The sample without the rows that must reach far to find a small cluster's worth of others.

    `squares` gives the squared distances from some of its rows to all. Left in, outliers would
    win centres of their own at the start, and widen every scale that is taken from the sample.
    """
    pilot = sample.pilot(_PILOT_ROWS)
    rank = max(3, int(_LEAST_GROUP * len(pilot) / n_clusters))
    if rank >= len(pilot):
        return sample
    to_pilot = np.ascontiguousarray(squares(pilot).T)
    reach = np.partition(to_pilot, rank, axis=1)[:, rank]
    typical = weighted_median(reach, sample.weights)
    kept = reach <= _OUTLIER_REACH**2 * typical
    if typical <= 0 or kept.all() or kept.sum() < _LEAST_GROUP**-1 * n_clusters:
        return sample
    # A sparse cluster, unlike a background of noise, lies nearer to itself than to the dense ones.
    kept |= reach < to_pilot.min(axis=1, where=kept[pilot], initial=np.inf) / 2
    rows = np.flatnonzero(kept)
    X = None if sample.X is None else sample.X[rows]
    return Sample(X, sample.weights[rows], sample.indices[rows])
