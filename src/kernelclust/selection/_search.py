"""The search on one sample: the best partition at each k, and the evidence for each k."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from kernelclust._criterion.criterion import SAMPLE_ROWS, Criterion, Level, Partition, Scores
from kernelclust._criterion.knn_graph import KnnGraph
from kernelclust._criterion.mixture_fit import is_gaussian_mixture
from kernelclust._numerics.distances import squared_norms
from kernelclust._numerics.representation import AS_GIVEN, WIDE, Representation, Representations
from kernelclust._utils.arrays import Floats, Ints
from kernelclust._utils.cache import Cache, shared
from kernelclust._utils.threads import one_thread, parallel_map
from kernelclust._warnings import ignored_warnings
from kernelclust.methods._fitting import fit_sample
from kernelclust.methods._grids import Scales
from kernelclust.methods._knn_methods import KnnClusterer, RegularisedMixture
from kernelclust.methods._method import seeded
from kernelclust.selection._pool import FALLBACK, REPRODUCIBLE, Entry

_EVERY_COUNT = 24  # past this, k rises in steps
_STEPS = 4  # for each doubling of k
_NEAR = 0.08
_HOPELESS = 5.0  # in evidence, below the best so far
_LEAST_GRAPH_ROWS = 10
_SOME_DIP = 0.15
_AGREED = 0.7  # an adjusted Rand index
_NEAR_EQUAL = 0.05
_FEW_COLUMNS = 4


@dataclass(frozen=True)
class View:
    """The sample in one representation."""

    representation: Representation
    rows: Floats
    graph: KnnGraph


@dataclass(frozen=True)
class Candidate:
    entry: Entry
    view: View
    partition: Partition


@dataclass(frozen=True)
class Contest:
    """The candidates with one number of clusters, and their scores."""

    candidates: list[Candidate]
    scores: Scores
    winner: Candidate


class Search:
    """What it finds at one k does not depend on what else it was asked."""

    def __init__(
        self, fits: Representations, weights: Floats, pool: list[Entry], least_rows: int, seed: int
    ) -> None:
        """No cluster of a candidate has fewer than `least_rows` rows of the sample."""
        self._least_rows, self._seed, self.n_rows = least_rows, seed, len(weights)
        if self.n_rows < _LEAST_GRAPH_ROWS:
            pool = [each for each in pool if not isinstance(each.method.estimator, KnnClusterer)]
        fitted = {name: fits.fit(name) for name in dict.fromkeys(e.representation for e in pool)}
        chosen = [each for each in fitted.values() if each] or [fits.plain()]

        def view(representation: Representation) -> View:
            graph = KnnGraph.of(fits.untied_rows(representation))
            rows = graph.rows if fits.is_wide else fits.rows(representation)
            return View(representation, rows, graph)

        self.views = {each.representation.name: each for each in parallel_map(view, chosen)}
        self._first = next(iter(self.views.values()))
        self._pool = [each for each in pool if each.representation in self.views] or pool
        self.criterion = Criterion(
            [each.graph for each in self.views.values()], weights, fits.codes()
        )
        self._cache: Cache = {}

    def contest(self, k: int) -> Contest:
        """All methods at this k. If none of them gives k clusters, k-means does."""

        def run() -> Contest:
            found = self._candidates([(entry, k) for entry in self._pool if k <= entry.most])
            found = [each for each in found if each.partition.n_clusters == k]
            found = found or self._candidates([(FALLBACK, k)])
            if len(found) == 1:
                return Contest(found, Scores(np.ones(1), np.ones(1)), found[0])
            scores = self.criterion.score_rivals([each.partition for each in found])
            starts = [self._head_start(each.view.representation) for each in found]
            ranked = [found[place] for place in np.argsort(-scores.scores - starts, kind="stable")]
            winner = ranked[0]
            if mixture := next(filter(_explains_rows, ranked), None):
                winner = mixture
            elif found[0].entry == FALLBACK and self._is_arbitrary(
                winner.partition, scores.scores.max()
            ):
                winner = found[0] = self._fit(REPRODUCIBLE, k)
            return Contest(found, scores, winner)

        return shared(self._cache, k, run)

    def _head_start(self, representation: Representation) -> float:
        """Of near equals, clusters in a table's own columns are the easiest to describe."""
        return _NEAR_EQUAL * (
            representation.name == AS_GIVEN and len(representation.centre) <= WIDE
        )

    def _is_arbitrary(self, partition: Partition, score: float) -> bool:
        """Whether its rivals disagree and no dip backs it, in so few columns that one would show.

        The rows are then one cloud, which k-means cuts in the most reproducible way.
        """
        few_columns = len(self._first.representation.centre) <= _FEW_COLUMNS
        return few_columns and score < _AGREED and partition.mean_dip < _SOME_DIP

    def scout(self, counts: range) -> tuple[list[Candidate], list[Level], bool]:
        """The levels that the quick methods find, and whether k may lie beyond `counts`."""
        scouts = [entry for entry in self._pool if entry.scouts] or [FALLBACK]
        found: list[Candidate] = []
        levels: list[Level] = []
        for ks in self._rounds(counts, scouts):
            requests = [(entry, k) for k in ks for entry in scouts if k <= entry.scouts]
            new = self._candidates(requests or [(scouts[0], k) for k in ks])
            found += [each for each in new if each.partition.n_clusters in counts]
            levels = self.criterion.levels([each.partition for each in found])
            best = max((level.evidence for level in levels), default=-np.inf)
            latest = [level.evidence for level in levels if level.best.n_clusters >= ks[0]]
            if ks[-1] >= _EVERY_COUNT and max(latest, default=-np.inf) < best - _HOPELESS:
                return found, levels, False
        return found, levels, True

    def _rounds(self, counts: range, scouts: Sequence[Entry]) -> Iterator[list[int]]:
        """Every small k; then for each doubling a few, and those at which a hierarchy jumps."""
        if len(counts) <= _EVERY_COUNT:
            yield list(counts)
            return
        if small := [k for k in counts[:_EVERY_COUNT] if k <= _EVERY_COUNT]:
            yield small
        low = max(counts[0], _EVERY_COUNT + 1)
        while low <= counts[-1]:
            high = min(2 * low - 2, counts[-1])
            ks: set[float] = set()
            for entry in scouts:
                if isinstance(estimator := entry.method.estimator, KnnClusterer):
                    heights = estimator.merge_heights(self._view(entry).graph, self._seed)
                    falls = -np.diff(np.log(heights[low - 2 : high] + 1e-300))
                    ks.update(low + np.argsort(-falls, kind="stable")[:1])
            if self.n_rows <= SAMPLE_ROWS or not ks:
                # A step beside a jump would only rival it with nearly the same partition.
                steps = np.geomspace(low, high, _STEPS + 1)[1:].round()
                ks.update([k for k in steps if all(abs(k / jump - 1) > _NEAR for jump in ks)])
            yield sorted({counts[(int(k) - counts[0]) // counts.step] for k in ks})
            low = high + 1

    def _view(self, entry: Entry) -> View:
        return self.views.get(entry.representation, self._first)

    def _candidates(self, requests: Sequence[tuple[Entry, int]]) -> list[Candidate]:
        def candidate(request: tuple[Entry, int]) -> Candidate:
            return shared(self._cache, request, partial(self._fit, *request))

        # So that no thread waits: each method's first fit builds what its others share, and the
        # slow methods, which stand last in the pool, start first.
        ranks = {entry: rank for rank, entry in enumerate(dict(requests))}
        firsts = reversed(dict(requests).items())
        with ignored_warnings():  # they would speak of trial fits, not of the result
            parallel_map(candidate, [*firsts, *sorted(requests, key=lambda pair: ranks[pair[0]])])
        return list(map(candidate, requests))

    def _fit(self, entry: Entry, k: int) -> Candidate:
        view, method = self._view(entry), entry.method
        if isinstance(method.estimator, KnnClusterer):
            labels = method.estimator.partition(view.graph, k, self._seed)
        else:
            point = {"n_clusters": k} if method.k_parameter else {}
            estimator = seeded(method.configure(Scales(view.rows), point), self._seed)
            with one_thread():
                labels = fit_sample(
                    estimator, view.rows, method.sample(self.n_rows, self._seed)
                ).labels
        partition = self.criterion.examine(labels)
        if np.bincount(partition.labels).min() < self._least_rows:
            grown = with_least_size(view.rows, partition.labels, self._least_rows)
            partition = self.criterion.examine(grown)
        return Candidate(entry, view, partition)


def _explains_rows(candidate: Candidate) -> bool:
    """Where groups are Gaussian no border is better than their mixture's, however uneven."""
    is_mixture = isinstance(candidate.entry.method.estimator, RegularisedMixture)
    return is_mixture and is_gaussian_mixture(candidate.view.rows, candidate.partition.labels)


def with_least_size(rows: Floats, labels: Ints, least: int) -> Ints:
    """Each cluster that is too small takes the nearest rows that other clusters can spare."""
    labels = labels.copy()
    sizes = np.bincount(labels)
    least = min(least, len(labels) // len(sizes))
    for cluster in np.flatnonzero(sizes < least):
        for row in np.argsort(squared_norms(rows - rows[labels == cluster].mean(axis=0))):
            if sizes[cluster] >= least:
                break
            if sizes[labels[row]] > least:
                sizes[labels[row]] -= 1
                sizes[cluster] += 1
                labels[row] = cluster
    return labels
