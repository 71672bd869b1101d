"""The label-free criterion: which of several partitions of the same rows to trust.

Two small log-linear models give each partition a vote: the chance that its number of clusters is
the right one, times the chance that it is the best with that number. A partition's score is its
adjusted Rand index with all partitions, averaged by vote. docs/quality.md has the formulas, and
`python -m benchmarks.criterion` fits the weights.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import entr, softmax

from kernelclust._criterion.dips import graph_dips, leaks, line_dips
from kernelclust._criterion.knn_graph import KnnGraph, graph_as_given
from kernelclust._criterion.sample import choice_sample, rows_that_count
from kernelclust._numerics.distances import squared_norms
from kernelclust._numerics.neighbours import nearest_neighbours, other_neighbours
from kernelclust._utils.arrays import Bools, Floats, Ints, Matrix
from kernelclust._utils.cache import Cache, once, shared
from kernelclust._utils.labels import NOISE, indicators, renumber
from kernelclust._utils.threads import parallel_map, row_slices, serial_blas
from kernelclust.metrics._contingency import Contingency, count_pairs

SAMPLE_ROWS = 4000
PARTITION_WEIGHTS = {"balance": 2.0, "closure": 3.2, "mean closure": -1.7, "dip": 32.0}
LEVEL_WEIGHTS = {
    "dips": 7.7,
    "graph dips": 8.3,
    "silhouette": 3.8,
    "agreement": 6.0,
    "log k": -2.1,
}
_LEAST_LEAK = 0.003
_COARSE, _FINE = 15, 7  # neighbours by which density is measured
_MOST_VOTERS = 16
_PARTED = 0.95  # the difference between two clusters in the share that has a code


class Partition:
    """A partition of the sample, and the terms of both models. Each is computed once, if asked."""

    def __init__(
        self, graphs: Sequence[KnnGraph], weights: Floats, codes: Floats | None, labels: Ints
    ) -> None:
        self._graphs, self._codes = graphs, codes
        self.cache: Cache = {}
        self.coverage = float(weights @ (labels != NOISE) / weights.sum())
        self.labels = without_noise(graphs[0].rows, labels)
        self.shares = np.bincount(self.labels, weights) / weights.sum()
        self.information = entr(self.shares)  # cutting off a few rows says little

    @property
    def n_clusters(self) -> int:
        return len(self.shares)

    def graph_dips(self, smoothing: int) -> Floats:
        """Each cluster's dip where `smoothing` neighbours measure density, over all graphs."""
        dips = [graph_dips(graph, self.labels, smoothing) for graph in self._graphs]
        return np.asarray(np.mean(dips, axis=0))

    @once
    def _is_new(self) -> Bools:
        """False for a cluster that one coded column alone parts from the nearest other.

        It restates that column, and the step between two codes is no finding.
        """
        if self._codes is None or self.n_clusters < 2:
            return np.ones(self.n_clusters, bool)
        means = indicators(self.labels) / np.bincount(self.labels)[:, None]
        nearest = other_neighbours(means @ self._graphs[0].rows, 1)[1][:, 0]
        shares = means @ self._codes
        return np.asarray((abs(shares - shares[nearest]) > _PARTED).sum(axis=1) != 1)

    @once
    def terms(self) -> dict[str, float]:
        """What sets it apart from others with as many clusters."""
        leaked = np.array([leaks(graph, self.labels) for graph in self._graphs])
        closures = -np.log(leaked + _LEAST_LEAK).mean(axis=0) * self._is_new
        return {
            "balance": np.log(self.shares * self.n_clusters).mean(),
            "closure": self.information @ closures,
            "mean closure": self.shares @ closures,
            "dip": (self.graph_dips(_COARSE) * self._is_new).mean(),
        }

    @once
    def _fine_dips(self) -> Floats:
        return self.graph_dips(_FINE)

    @once
    def dips(self) -> Floats:
        """Each cluster's dip, from 0 to 1: the deeper of those on the graph and between centres."""
        return np.maximum(self._fine_dips, line_dips(self._graphs[-1].rows, self.labels))

    @property
    def mean_dip(self) -> float:
        return float(self.shares @ self.dips)

    @once
    def level_terms(self) -> dict[str, float]:
        """What sets it apart from those with other numbers of clusters."""
        return {
            "dips": self.information @ self.dips,
            "graph dips": self.information @ self._fine_dips,
            "silhouette": self.information @ _silhouettes(self._graphs[-1].rows, self.labels),
            "log k": np.log(self.n_clusters),
        }


@dataclass(frozen=True)
class Scores:
    """For each candidate, its score (higher is better) and its vote. The votes sum to 1."""

    scores: Floats
    votes: Floats

    @property
    def best(self) -> int:
        """The place of the best candidate; of equals, the first."""
        return int(self.scores.argmax())


@dataclass
class Level:
    """The candidates with one number of clusters."""

    places: Ints  # among all candidates
    votes: Floats  # among themselves
    best: Partition
    terms: dict[str, float]  # of the best candidate, and its mean agreement with the others
    vote: float = 0.0  # among all levels

    @property
    def evidence(self) -> float:
        return _weighted(LEVEL_WEIGHTS, self.terms)


class Criterion:
    """Scores partitions of one sample, given as a kNN graph in each of its representations."""

    def __init__(
        self, graphs: Sequence[KnnGraph], weights: Floats, codes: Floats | None = None
    ) -> None:
        """`codes` holds 0/1 indicators for the columns of the sample that code categories."""
        self._graphs, self._weights, self._codes = graphs, weights, codes
        self._cache: Cache = {}

    def examine(self, labels: Ints) -> Partition:
        """Candidates that are the same partition get the same object."""

        def numbered() -> Partition:
            ordered = renumber(labels)
            build = partial(Partition, self._graphs, self._weights, self._codes, ordered)
            return shared(self._cache, ordered.tobytes(), build)

        return shared(self._cache, (labels.dtype.str, labels.tobytes()), numbered)

    def agreement(self, one: Partition, other: Partition) -> float:
        """Their adjusted Rand index."""

        def index() -> float:
            cells = count_pairs(one.labels, other.labels, other.n_clusters)
            table = Contingency(np.arange(one.n_clusters), np.arange(other.n_clusters), *cells)
            return table.adjusted_rand

        return 1.0 if one is other else shared(self._cache, frozenset([one, other]), index)

    @serial_blas()
    def score(self, candidates: Sequence[Ints]) -> Scores:
        """The candidates may differ in their number of clusters, and may hold noise."""
        partitions = [self.examine(labels) for labels in candidates]
        counts = {partition.n_clusters for partition in partitions} - {1}
        if not counts:
            return Scores(np.zeros(len(partitions)), np.full(len(partitions), 1 / len(partitions)))
        votes = np.zeros(len(partitions))
        if len(counts) == 1:
            splits = np.flatnonzero([partition.n_clusters > 1 for partition in partitions])
            votes[splits] = self._votes([partitions[place] for place in splits.tolist()])
        else:
            for level in self.levels(partitions):
                votes[level.places] = level.vote * level.votes
        return Scores(self.expected_agreement(partitions, votes), votes)

    def score_rivals(self, rivals: Sequence[Partition]) -> Scores:
        """Of partitions with one number of clusters."""
        votes = self._votes(rivals)
        return Scores(self.expected_agreement(rivals, votes), votes)

    def _votes(self, rivals: Sequence[Partition]) -> Floats:
        terms = parallel_map(lambda rival: rival.terms, rivals)
        evidence = [_weighted(PARTITION_WEIGHTS, each) for each in terms]
        return np.asarray(softmax(evidence + np.log([rival.coverage for rival in rivals])))

    def levels(self, partitions: Sequence[Partition]) -> list[Level]:
        """The best candidate is found for each k first, so that it has no rivals with another k."""
        counts = np.array([partition.n_clusters for partition in partitions])
        if not (counts > 1).any():
            return []

        def level(k: int) -> Level:
            places = np.flatnonzero(counts == k)
            rivals = [partitions[place] for place in places.tolist()]
            scores = self.score_rivals(rivals)
            best = rivals.pop(scores.best)
            agreement = float(np.mean([self.agreement(best, rival) for rival in rivals] or np.nan))
            return Level(places, scores.votes, best, {**best.level_terms, "agreement": agreement})

        levels = parallel_map(level, np.unique(counts[counts > 1]))
        known = [each.terms["agreement"] for each in levels if len(each.places) > 1]
        for each in levels:
            if len(each.places) == 1:
                each.terms["agreement"] = float(np.mean(known or 0))
        for each, vote in zip(levels, softmax([each.evidence for each in levels]), strict=True):
            each.vote = vote
        return levels

    def expected_agreement(self, partitions: Sequence[Partition], votes: Floats) -> Floats:
        """Each one's adjusted Rand index with all, averaged by vote. Noise lowers it."""
        totals = dict.fromkeys(partitions, 0.0)
        for partition, vote in zip(partitions, votes, strict=True):
            totals[partition] += vote
        voters = sorted(totals, key=lambda voter: -totals[voter])[:_MOST_VOTERS]
        voters = [voter for voter in voters if totals[voter] > 1e-3 * totals[voters[0]]]
        weights = np.array([totals[voter] for voter in voters])
        scores = {
            # A little noise costs next to nothing, and calling most rows noise costs nearly all.
            each: weights
            @ [self.agreement(each, voter) for voter in voters]
            / weights.sum()
            * (1 - (1 - each.coverage) ** 2)
            for each in totals
        }
        return np.array([scores[partition] for partition in partitions])


@serial_blas()
def scorer(X: Matrix) -> Callable[[Sequence[Ints]], Scores]:
    """The function that scores partitions of all rows of `X`, as they are given, on a sample."""
    kept, weights = choice_sample(*rows_that_count(X, None), SAMPLE_ROWS)
    criterion = Criterion([graph_as_given(X[kept])], weights)
    return lambda candidates: criterion.score([np.asarray(labels)[kept] for labels in candidates])


def _weighted(weights: Mapping[str, float], terms: Mapping[str, float]) -> float:
    return float(sum(weight * terms[name] for name, weight in weights.items()))


def without_noise(rows: Floats, labels: Ints) -> Ints:
    """Noise joins its nearest cluster, so that dropping the rows on a border makes no dip."""
    noise = labels == NOISE
    if noise.all() or not noise.any():
        return np.maximum(labels, 0)
    filled = labels.copy()
    filled[noise] = labels[~noise][nearest_neighbours(rows[~noise], rows[noise], 1)[1][:, 0]]
    return filled


def _silhouettes(rows: Floats, labels: Ints) -> Floats:
    """Each cluster's mean silhouette, from root mean square distances, which need no pairs."""
    sizes, members, norms = np.bincount(labels), indicators(labels), squared_norms(rows)
    centres, mean_norms = members @ rows / sizes[:, None], members @ norms / sizes
    own, other = np.empty((2, len(rows)))
    for block in row_slices(len(rows), 1024):
        squares = rows[block] @ (-2 * centres.T)
        squares += mean_norms
        cells = np.arange(len(squares)), labels[block]
        own[block], squares[cells] = squares[cells], np.inf
        other[block] = squares.min(axis=1)
    others = sizes[labels] - 1
    own = np.sqrt(np.maximum(own + norms, 0) * (others + 1) / np.maximum(others, 1))
    other = np.sqrt(np.maximum(other + norms, 0))
    widths = (others > 0) * (other - own) / np.maximum(np.maximum(own, other), 1e-300)
    return np.asarray(members @ widths / sizes)
