"""Choosing the kernel width of Support Vector Clustering.

As the width shrinks, one contour splits into clusters, which then crumble into single rows.
The search follows that, and the label-free criterion chooses among the partitions on the way.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise

import numpy as np

from kernelclust._criterion.criterion import Criterion
from kernelclust._criterion.knn_graph import graph_as_given
from kernelclust._numerics.distances import squared_distances
from kernelclust._utils.arrays import Ints
from kernelclust._utils.labels import NOISE, renumber
from kernelclust._utils.sampling import generator
from kernelclust.metrics._external import adjusted_rand
from kernelclust.svc._contours import Cloud, Contours, fit_contours, needs_sample

_PROBE_ROWS = 1000
_PROBE_ROWS_PER_CLUSTER = 20
_STEP = 2**0.5
_NEAR_STEP = 1.15
_FINEST_STEP = 1.03
_FINEST_STEP_TO_COUNT = 1.0002
_STRAY_SIZE = 0.005  # a cluster with no more of the weight is a stray
_CRUMBLED_SHARE = 0.04  # of the weight in strays
_CRUMBLED_STRAYS = 6
_DEBRIS_SIZE = 0.06  # of the largest cluster
_LEAST_DIPS = 0.15  # sum(-p log p * dip), which chance seldom passes
_FINE, _COARSE = 3, 15  # neighbours that measure density; chance makes fine dips in thin clusters
_CLUSTER_COST = 0.25  # in such dips, for each unit of log k
_LONG_RANGE = 2.5  # widest over narrowest
_WIDTHS_TRIED_ON_ALL = 3
_FEW_POINTS = 10
_RECURRING = 0.95  # the adjusted Rand index between the partitions of two samples


class ContourFits:
    """The fit at any width, and the best width. A fit is the same however its width was chosen."""

    def __init__(
        self, cloud: Cloud, n_clusters: int | None, max_exact_rows: int, seed: int
    ) -> None:
        if n_clusters is None and len(cloud) <= min(_FEW_POINTS, cloud.weights.min()):
            n_clusters = len(cloud)  # many copies of a few points
        self.cloud, self.n_clusters, self.seed = cloud, n_clusters, seed
        self.max_exact_rows = max_exact_rows
        self.exact = _Sweep(cloud) if len(cloud) <= max_exact_rows else None
        self.sampled: dict[float, Contours] = {}

    @cached_property
    def probe(self) -> "_Sweep":
        return self._sample(self.seed)

    def _sample(self, seed: int) -> "_Sweep":
        wanted_rows = max(_PROBE_ROWS, _PROBE_ROWS_PER_CLUSTER * (self.n_clusters or 0))
        sample = self.cloud.sample(min(wanted_rows, self.max_exact_rows), generator(seed))
        return self.exact if self.exact and sample is self.cloud else _Sweep(sample)

    def at(self, sigma: float) -> Contours:
        if self.exact:
            return self.exact.fit(sigma)
        if sigma not in self.sampled:
            self.sampled[sigma] = self._from_samples(sigma)
        return self.sampled[sigma]

    def best_width(self) -> float:
        """It gives `n_clusters`, if any width is found to."""
        widths = self.probe.search(self.n_clusters)
        if self.probe is self.exact:
            return widths[0]
        # Chance cuts a thin cluster of a sample into pieces, but elsewhere in another sample.
        lasting = [] if self.n_clusters else self.probe.lasting()
        if lasting and widths != lasting and not self._recurs(widths[0]):
            widths = lasting
        # More rows reach further between clusters, so a width may not carry over from the probe.
        chosen = self.probe.fit(widths[0])
        for sigma in widths[:_WIDTHS_TRIED_ON_ALL]:
            if self._agree(self.at(sigma), chosen):
                return sigma
        if not self.exact:
            return widths[0]
        shown = int(self.probe.main_clusters(widths[0], _DEBRIS_SIZE).max()) + 1
        return self.exact.search(self.n_clusters, self.n_clusters or shown)[0]

    def _from_samples(self, sigma: float) -> Contours:
        """The probe's contours stand if they show the clusters, and more rows would hide them or
        need thousands of support vectors."""
        probe = self.probe
        small = probe.fit(sigma)
        shows = small.n_clusters == self.n_clusters if self.n_clusters else probe.is_sound(sigma)
        if shows and needs_sample(self.cloud, small.sphere):
            return small
        large = fit_contours(self.cloud, sigma, self.max_exact_rows, generator(self.seed))
        if not shows or self._agree(large, small):
            return large
        return small if self.n_clusters or probe.beats(sigma, large) else large

    def _recurs(self, sigma: float) -> bool:
        labels = self.probe.main_clusters(sigma, _DEBRIS_SIZE)
        again = self._sample(self.seed + 1).fit(sigma).labels(self.probe.cloud.rows)
        return adjusted_rand(labels[labels != NOISE], again[labels != NOISE]) > _RECURRING

    def _agree(self, fit: Contours, of_probe: Contours) -> bool:
        if fit.n_clusters != (self.n_clusters or of_probe.n_clusters):
            return False
        rows = self.probe.cloud.rows
        return np.array_equal(renumber(fit.labels(rows)), renumber(of_probe.labels(rows)))


class _Sweep:
    """The contours of one cloud at the widths tried so far."""

    def __init__(self, cloud: Cloud) -> None:
        self.cloud = cloud
        self.fits: dict[float, Contours] = {}
        self.stray_weight = max(np.median(cloud.weights), _STRAY_SIZE * cloud.weights.sum())

    def search(self, n_clusters: int | None, expected: float = np.inf) -> list[float]:
        """The widths that give the best partition, from the middle of their range outwards.

        It tries no narrower width once the `expected` number of clusters have appeared.
        """
        if n_clusters is None:
            self._descend(
                lambda sigma: (
                    self._has_crumbled(sigma)
                    or self.main_clusters(sigma, _DEBRIS_SIZE).max() + 1 >= expected
                )
            )
            self._bisect(self._hides_a_split, _FINEST_STEP)
            convincing = list(filter(self._is_convincing, self._plateaus()))
            return self._best(convincing or [[max(self.fits)]])

        def straddle(wide: float, narrow: float) -> bool:
            fewest, most = sorted([self._count(wide), self._count(narrow)])
            return fewest < n_clusters < most

        def miss(sigma: float) -> tuple[int, int]:
            return abs(self._count(sigma) - n_clusters), self._count(sigma)

        enough = min(expected, n_clusters + 2 if n_clusters > 1 else 1)
        self._descend(lambda sigma: self._count(sigma) >= enough)
        self._bisect(straddle, _FINEST_STEP_TO_COUNT)
        if all(self._count(sigma) != n_clusters for sigma in self.fits):
            # The count can also fall as the width shrinks, so it may hide between equal counts.
            self._bisect(lambda wide, _: 1 < self._count(wide) <= n_clusters + 1, _FINEST_STEP)
        least = min(map(miss, self.fits))
        return self._best([each for each in self._plateaus() if miss(each[0]) == least])

    def fit(self, sigma: float) -> Contours:
        if sigma not in self.fits:
            self.fits[sigma] = self.cloud.contours(self.cloud.sphere(sigma))
        return self.fits[sigma]

    def _count(self, sigma: float) -> int:
        return self.fit(sigma).n_clusters

    def _descend(self, is_far_enough: Callable[[float], bool]) -> None:
        """Fit ever narrower widths, starting from one that gives a single cluster."""
        # Fits made beforehand, at a sample's best widths, are near the goal and costly.
        step = _NEAR_STEP if self.fits else _STEP
        sigma = max(self.fits, default=0) or self._radius()
        while self._count(sigma) > 1 and sigma < self._radius():
            sigma *= _STEP
        narrowest = self.cloud.neighbours[0].min(initial=sigma) / 8
        while sigma > narrowest and self._count(sigma) < len(self.cloud):
            if is_far_enough(sigma):
                break
            sigma /= step

    def _radius(self) -> float:
        """A width too large to part any rows: two part only below 0.45 of their distance."""
        mean = (self.cloud.weights / self.cloud.weights.sum()) @ self.cloud.rows
        return float(np.sqrt(squared_distances(self.cloud.rows, mean[None]).max())) or 1.0

    def _bisect(self, is_wanted: Callable[[float, float], bool], finest_step: float) -> None:
        while middles := [
            wide * (narrow / wide) ** 0.5
            for narrow, wide in pairwise(sorted(self.fits))
            if wide / narrow > finest_step and is_wanted(wide, narrow)
        ]:
            for sigma in middles:
                self.fit(sigma)

    def _hides_a_split(self, wide: float, narrow: float) -> bool:
        """With many columns, clusters appear and crumble within a few percent of one width."""
        return self._count(narrow) > 2 * self._count(wide) and not self._has_crumbled(wide)

    def _has_crumbled(self, sigma: float) -> bool:
        sizes = np.bincount(self._labels(sigma), self.cloud.weights)
        strays = sizes[sizes <= self.stray_weight]
        if len(strays) < _CRUMBLED_STRAYS:
            return False
        # The narrowest widths cost the most, so they are tried only while there is no answer.
        has_answer = any(self._follows_dips(wider) for wider in self.fits if wider > sigma)
        return has_answer or bool(strays.sum() > _CRUMBLED_SHARE * sizes.sum())

    def _labels(self, sigma: float) -> Ints:
        fit = self.fit(sigma)
        if len(fit.anchor_labels) == len(self.cloud):
            return fit.anchor_labels
        return renumber(fit.labels(self.cloud.rows))

    def main_clusters(self, sigma: float, least_share: float) -> Ints:
        """The labels, with strays and clusters under this share of the largest as noise."""
        labels = self._labels(sigma)
        sizes = np.bincount(labels, self.cloud.weights)
        is_main = sizes > max(self.stray_weight, least_share * sizes.max())
        return renumber(np.where(is_main[labels], labels, NOISE))

    @cached_property
    def _criterion(self) -> Criterion:
        return Criterion([graph_as_given(self.cloud.rows)], self.cloud.weights)

    def _follows_dips(self, sigma: float) -> bool:
        labels = self.main_clusters(sigma, _DEBRIS_SIZE)
        if labels.max() < 1:
            return False
        partition = self._criterion.examine(labels)
        dips = np.maximum(partition.dips, partition.graph_dips(_FINE))
        return bool(partition.information @ dips > _LEAST_DIPS)

    def lasting(self) -> list[float]:
        """As `search`, among the splits that hold over a long range of widths, if there are any."""
        plateaus = list(filter(self._is_convincing, filter(_lasts, self._plateaus())))
        return self._best(plateaus) if plateaus else []

    def is_sound(self, sigma: float) -> bool:
        return self._follows_dips(sigma) and not self._has_crumbled(sigma)

    def beats(self, sigma: float, other: Contours) -> bool:
        """Whether this width's partition has deeper dips than that of other contours."""
        rivals = map(self._criterion.examine, [self._labels(sigma), other.labels(self.cloud.rows)])
        own, others = (
            each.information @ each.graph_dips(_COARSE) - _CLUSTER_COST * np.log(each.n_clusters)
            for each in rivals
        )
        return bool(own > others)

    def _plateaus(self) -> list[list[float]]:
        """The widths that give each partition, widest first."""
        by_partition: dict[bytes, list[float]] = {}
        for sigma in sorted(self.fits, reverse=True):
            by_partition.setdefault(self._labels(sigma).tobytes(), []).append(sigma)
        return list(by_partition.values())

    def _is_convincing(self, plateau: list[float]) -> bool:
        """Whether it is more than the chance dips that open before everything crumbles."""
        splits = self._candidate(plateau).max() > 0
        return bool(splits) and (_lasts(plateau) or self._follows_dips(plateau[0]))

    def _candidate(self, plateau: list[float]) -> Ints:
        """A small group is debris of a larger one, unless it stays apart for long."""
        return self.main_clusters(plateau[0], 0 if _lasts(plateau) else _DEBRIS_SIZE)

    def _best(self, plateaus: list[list[float]]) -> list[float]:
        plateau = plateaus[0]
        if len(plateaus) > 1:
            plateau = plateaus[self._criterion.score(list(map(self._candidate, plateaus))).best]
        middle = len(plateau) // 2
        order = sorted(range(len(plateau)), key=lambda place: (abs(place - middle), -place))
        return [plateau[place] for place in order]


def _lasts(plateau: list[float]) -> bool:
    return plateau[0] > _LONG_RANGE * plateau[-1]
