"""From all rows to a partition at any k: the sample, rare groups, and the choice of k."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from kernelclust._criterion.criterion import SAMPLE_ROWS
from kernelclust._criterion.rare_groups import LEAST_ROWS, rare_groups
from kernelclust._criterion.sample import choice_sample, rows_that_count
from kernelclust._numerics.neighbours import nearest_neighbours
from kernelclust._numerics.representation import WIDE, Representations
from kernelclust._numerics.wild_values import wild_bounds
from kernelclust._utils.arrays import Floats, Ints, Matrix, dense
from kernelclust._utils.cache import Cache, shared
from kernelclust._utils.checks import distinct_rows
from kernelclust._utils.labels import NOISE
from kernelclust._utils.threads import row_slices, stacked_blocks
from kernelclust.methods._method import Method
from kernelclust.selection import _pool
from kernelclust.selection._search import Search

MOST_CLUSTERS = 5000
_SAMPLE_SIZES = tuple(SAMPLE_ROWS * 2**step for step in range(5))
_ROWS_PER_CLUSTER = 20
_LEAST_MEAN_SIZE = 5
_PROBES, _PROBED_ROWS, _PROBE_DEPTH = 64, 40_000, 200
_CLEAR_JUMP = 5.0
_CLEAR_DIP = 0.3
_COLUMNS = ["n_clusters", "score", "vote", "dip"]


@dataclass(frozen=True)
class Options:
    methods: list[Method] | None
    representations: list[str] | None
    min_cluster_size: int
    seed: int


class Levels:
    """The rows that count, less the rare groups, and a search on a sample that suits each k."""

    def __init__(self, X: Matrix, weights: Floats | None, options: Options) -> None:
        self.X = self.counted = X
        self.options, self.counted_rows = options, np.arange(X.shape[0])
        if weights is not None and not weights.all():
            self.counted_rows = np.flatnonzero(weights)
            self.counted, weights = X[self.counted_rows], weights[self.counted_rows]
        X = self.counted
        rows, weights = rows_that_count(X, weights)
        self._bounds = _bounds(X, rows)
        least = max(LEAST_ROWS, options.min_cluster_size)
        self.rare = rare_groups(X, rows[_within(X, self._bounds)[rows]], least)
        is_bulk = self.rare.labels(X) == NOISE
        self.rows, self._weights = self.counted_rows[rows[is_bulk[rows]]], weights[is_bulk[rows]]
        self._n_rows = int(is_bulk.sum())
        self._cache: Cache = {}

    def search(self, k: int) -> tuple[Search, Ints]:
        """The search for k clusters in the bulk, and the numbers of the rows of its sample."""
        enough = min(_ROWS_PER_CLUSTER * k, len(self.rows))
        size = next((size for size in _SAMPLE_SIZES if size >= enough), _SAMPLE_SIZES[-1])
        return shared(self._cache, size, partial(self._search, size))

    def _search(self, size: int) -> tuple[Search, Ints]:
        options = self.options
        sample, weights = choice_sample(self.rows, self._weights, size)
        if len(sample) < len(self.rows):  # nearly all rows may be alike
            sample = np.r_[sample, self._missed(sample)]
            weights = np.ones(len(sample))
        fits = Representations(self.X[sample], self._bounds)
        default = (
            _pool.LARGE if size > SAMPLE_ROWS else _pool.WIDE if fits.is_wide else _pool.NARROW
        )
        pool = _pool.entries(default, options.methods, options.representations)
        least = int(np.ceil(options.min_cluster_size * len(sample) / self._n_rows))
        return Search(fits, weights, pool, least, options.seed), sample

    def _missed(self, sample: Ints) -> Ints:
        enough = len(sample) // _ROWS_PER_CLUSTER
        if len(distinct_rows(self.X[sample], enough)) == enough:
            return sample[:0]
        return np.asarray(self.rows[distinct_rows(self.X[self.rows], enough)])

    def scout(self, counts: range) -> tuple[pd.DataFrame, bool]:
        """A row for each k of the bulk that was tried, best first; and whether the search was cut
        short while its evidence was still high."""
        most = min(
            len(self.rows) // _LEAST_MEAN_SIZE, self._n_rows // self.options.min_cluster_size
        )
        most = len(distinct_rows(self.X[self.search(1)[1]], max(most, 2))) if most < 1000 else most
        counts = _up_to(counts, most) or _up_to(
            counts[:1], len(distinct_rows(self.counted, counts.start))
        )
        if not counts:
            return pd.DataFrame(columns=_COLUMNS), False
        if (guess := self._small_groups()) * _ROWS_PER_CLUSTER > SAMPLE_ROWS:
            near = _up_to(counts, int(1.4 * guess))[len(_up_to(counts, int(guess / 1.4))) :]
            if (
                near
                and len(table := self._scouted(near, guess)[0])
                and table["dip"][0] > _CLEAR_DIP
            ):
                return table, near[-1] == counts[-1] == table["n_clusters"][0]
        n_sampled = self.search(counts[0])[0].n_rows
        return self._scouted(_up_to(counts, n_sampled // _LEAST_MEAN_SIZE) or counts[:1], counts[0])

    def _scouted(self, counts: range, k: int) -> tuple[pd.DataFrame, bool]:
        search = self.search(k)[0]
        _, levels, exhausted = search.scout(counts)
        if not levels:
            return pd.DataFrame(columns=_COLUMNS), False
        best, votes = [each.best for each in levels], np.array([each.vote for each in levels])
        table = pd.DataFrame(
            {
                "n_clusters": [each.n_clusters for each in best],
                "score": search.criterion.expected_agreement(best, votes),
                "vote": votes,
                "dip": [each.mean_dip for each in best],
            }
        ).sort_values("score", ascending=False, kind="stable", ignore_index=True)
        return table, exhausted and table["n_clusters"][0] == best[-1].n_clusters

    def _small_groups(self) -> int:
        """About how many groups there are, if they are too small to show in the first sample.

        Around a row of such a group, the distances to all rows jump after its last member.
        """
        if len(self.rows) <= SAMPLE_ROWS:
            return 0
        representation = next(iter(self.search(1)[0].views.values())).representation
        probed = self.rows[:_PROBED_ROWS]
        rows = stacked_blocks(lambda at: representation(self.X[probed[at]]), len(probed), 2048)
        distances = nearest_neighbours(rows, rows[:_PROBES], _PROBE_DEPTH)[0]
        if not np.median(distances[:, 1]):  # on a coarse grid, every cell would be a group
            return 0
        sizes = np.arange(_LEAST_MEAN_SIZE, _PROBE_DEPTH)
        # By chance, size * log(ratio) is exponential with a mean of at most 1.
        jumps = sizes * np.diff(np.log(distances + 1e-300))[:, _LEAST_MEAN_SIZE - 1 :]
        if np.median(jumps.max(axis=1)) < _CLEAR_JUMP:
            return 0
        return min(int(len(rows) / np.median(sizes[jumps.argmax(axis=1)])), MOST_CLUSTERS)


def _up_to(counts: range, most: int) -> range:
    return range(counts.start, min(counts.stop, most + 1), counts.step)


def _bounds(X: Matrix, rows: Ints) -> Floats | None:
    if sparse.issparse(X) and X.shape[1] > WIDE:
        return None
    X = X.toarray() if sparse.issparse(X) else X
    sample = X[rows[: max(200, min(2000, 2**21 // X.shape[1]))]]
    bounds = wild_bounds(X, sample)
    if X.shape[1] > WIDE:  # in a column that is mostly 0, such as a word's, large values are usual
        mostly_equal = np.equal(*np.quantile(sample, [0.25, 0.75], axis=0, method="nearest"))
        bounds[:, mostly_equal] = [[-np.inf], [np.inf]]
    return bounds if np.isfinite(bounds).any() else None


def _within(X: Matrix, bounds: Floats | None) -> Ints:
    inside = np.ones(X.shape[0], bool)
    if bounds is not None:
        for block in row_slices(X.shape[0], 4096):
            rows = dense(X[block])
            inside[block] = ((rows >= bounds[0]) & (rows <= bounds[1])).all(axis=1)
    return inside
