"""Clustering that chooses its own method, parameters and number of clusters."""

from collections.abc import Sequence
from itertools import product
from typing import Any, Self

import numpy as np
import pandas as pd

from kernelclust._base import Clusterer
from kernelclust._criterion.knn_graph import (
    KnnGraph,
    continuous_rows,
    has_linked_categories,
    stray_rows,
    survey_rows,
)
from kernelclust._criterion.scores import SAMPLE_ROWS, Criterion, Scores
from kernelclust._numerics.coreset import coreset
from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.checks import (
    check_choice,
    check_enough_rows,
    check_number,
    check_weights,
    distinct_rows,
)
from kernelclust._utils.sampling import Seed, draw_seed, generator
from kernelclust._utils.threads import serial_blas
from kernelclust.methods._method import Method
from kernelclust.methods._registry import register
from kernelclust.selection._extension import Endorsed, endorse, extend
from kernelclust.selection._pool import METHODS, NEIGHBOURS, Candidate, Pool
from kernelclust.selection._structure_test import structure_test

_MOST_CLUSTERS = 64
_LEAST_MEAN_SIZE = 5
# Quick methods that look for the number of clusters, and how far each of them looks.
_SCOUTS = {
    "graph linkage": _MOST_CLUSTERS,
    "density modes, 5 neighbours": _MOST_CLUSTERS,
    "spanning tree": 20,
    "k-means": 16,
    "k-means of directions": 6,
}
_ROUNDS = (12, 24, 40, _MOST_CLUSTERS)  # the largest k in each round of scouting
_SHORTLIST = 3


class AutoCluster(Clusterer):
    """Fit a varied pool of methods and keep the partition that the evidence favours.

    The pool holds k-means, fuzzy and kernel methods, Gaussian mixtures, spectral cuts, spanning
    trees and density modes. Partitions that follow valleys in the density get the most votes, and
    the one that agrees best with all votes wins. Past 4,000 rows the choice is made on a sample
    and then carried to all rows. Distances are Euclidean: scale columns of unlike units first.

    Parameters
    ----------
    n_clusters : int, optional
        By default it is chosen, from 1 to 64. It is 1 where `structure_test` finds no evidence,
        unless categories that go with other columns mark groups which that test cannot see.
    methods : sequence of str, optional
        Limits the pool to these names from `candidates_`.
    random_state : int, Generator or None, default=0

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
    n_clusters_ : int
    confidence_ : ndarray of shape (n_rows,)
        From 0 to 1: how far the candidates, by vote, put the row's surroundings in its cluster.
    method_ : str
        The method that won.
    winner_ : AutoCluster
        An unfitted estimator for that method alone, which is quick to refit.
    candidates_ : DataFrame
        A row for each candidate, best first: `method`, `n_clusters`, `score`, and the `vote`,
        `evidence`, `valley` depth and `cohesion` behind the score.
    alternatives_ : DataFrame
        The best candidate for each number of clusters: the winner, then the runners-up by the
        depth of their valleys. Groups within groups show as several rows with deep valleys.
    structure_ : StructureTest or None
        The test for any clusters at all; None where `n_clusters` was given.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> X, _ = make_moons(400, noise=0.05, random_state=0)
    >>> AutoCluster().fit(X).n_clusters_
    2
    """

    _accepts_sparse = True

    predictor_: Endorsed

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        methods: Sequence[str] | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.methods = methods
        self.random_state = random_state

    def check_params(self) -> None:
        """Raise `ValueError` for an illegal parameter. `fit` calls it before any work."""
        most = SAMPLE_ROWS // _LEAST_MEAN_SIZE
        check_number(
            "n_clusters", self.n_clusters, at_least=1, at_most=most, whole=True, also=[None]
        )
        if self.methods is not None:
            if np.ndim(self.methods) != 1 or not len(self.methods):
                raise ValueError(f"methods must be a list of names or None; got {self.methods!r}.")
            for method in self.methods:
                check_choice("Each of methods", method, METHODS)

    @serial_blas()
    def fit(self, X: Matrix, y: None = None, sample_weight: Any = None) -> Self:
        """Find the clusters.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n_rows, n_columns)
        y : ignored
        sample_weight : array of shape (n_rows,), optional
            A row's share of its cluster in the criterion, or on large data its chance to be
            sampled. A row of weight 0 is labelled but has no say.
        """
        X = self._training_rows(X)
        weights = check_weights(sample_weight, X.shape[0])
        counted = X
        if weights is not None and not weights.all():
            counted, weights = X[np.flatnonzero(weights)], weights[weights > 0]
        check_enough_rows(counted, self.n_clusters or 1)
        rng = generator(self.random_state)
        seed = draw_seed(rng)
        sample, weights = _sample(counted, weights, self.n_clusters or 1, rng)
        rows = counted[sample]

        self.structure_ = None if self.n_clusters else structure_test(counted, self.random_state)
        candidates, verdict = self._contest(rows, weights, seed)
        table = _ranking(candidates, verdict)
        best = int(table.index[0])
        # Groups marked by categories leave no valley, so there the test cannot rule them out.
        if self.structure_ and not (self.structure_.has_clusters or has_linked_categories(rows)):
            best = len(candidates) - 1
        winner = candidates[best]
        self.candidates_ = table.loc[[best, *table.index.drop([best])]].reset_index(drop=True)
        self.alternatives_ = _alternatives(self.candidates_)
        self.method_, self.n_clusters_ = winner.method, winner.n_clusters
        methods = [winner.method] if winner.method in METHODS else None
        self.winner_ = AutoCluster(winner.n_clusters, methods=methods, random_state=seed)

        coverage = 1.0 if counted.shape[0] <= SAMPLE_ROWS else len(sample) / counted.shape[0]
        rivals = [candidate.labels for candidate in candidates]
        rule = extend(counted, sample, winner.labels, coverage)
        self.predictor_ = endorse(rule, rows, winner.labels, rivals, verdict.evidence["vote"])
        self.labels_ = self.predictor_.labels(X)
        self.confidence_ = self.predictor_.confidence(X, self.labels_)
        return self

    def predict_confidence(self, X: Matrix) -> Floats:
        """The confidence in the cluster that `predict` gives each row, as in `confidence_`."""
        X = self._new_rows(X)
        return self.predictor_.confidence(X)

    def _contest(self, rows: Matrix, weights: Floats, seed: int) -> tuple[list[Candidate], Scores]:
        """The candidates, with a single cluster last where that is allowed, and their scores."""
        terrain = KnnGraph.of(continuous_rows(rows), NEIGHBOURS)
        court, pool = Criterion(terrain, weights), Pool(rows, terrain, seed)
        methods = list(METHODS if self.methods is None else self.methods)
        candidates = []
        if self.n_clusters is None:
            most = len(
                distinct_rows(rows, max(2, min(_MOST_CLUSTERS, len(weights) // _LEAST_MEAN_SIZE)))
            )
            candidates = _search(pool, court, methods, most)
        elif self.n_clusters > 1:
            request = [(method, self.n_clusters) for method in methods]
            candidates = pool.fit(request) or pool.fit([("k-means", self.n_clusters)])
        if self.n_clusters in (None, 1):
            candidates.append(Candidate("one cluster", np.zeros(len(weights), np.intp)))
        return candidates, court.verdict([candidate.labels for candidate in candidates])


def _sample(
    X: Matrix, weights: Floats | None, n_clusters: int, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """The rows on which to choose, with their weights. Small far groups are among them."""
    sample, sample_weights = survey_rows(X, weights, SAMPLE_ROWS, rng)
    if X.shape[0] > SAMPLE_ROWS:
        remote = coreset(X, weights, SAMPLE_ROWS // 2)[0]
        sample = np.r_[sample, remote[stray_rows(X[sample], X[remote])]]
        if len(distinct_rows(X[sample], n_clusters)) < n_clusters:  # nearly all rows are alike
            sample = np.r_[sample, distinct_rows(X, n_clusters)]
    return sample, np.r_[sample_weights, np.ones(len(sample) - len(sample_weights))]


def _search(pool: Pool, court: Criterion, methods: list[str], most: int) -> list[Candidate]:
    """Let quick methods try every number of clusters, and all methods the most promising ones."""
    scouts = {name: _SCOUTS[name] for name in methods if name in _SCOUTS} or {methods[0]: most}
    for reach in _ROUNDS:
        requests = [
            (name, k) for name, far in scouts.items() for k in range(2, min(far, reach, most) + 1)
        ]
        if not (scouted := pool.fit(requests)):
            return []
        evidence = court.verdict([candidate.labels for candidate in scouted]).evidence["evidence"]
        many = np.array([candidate.n_clusters > reach * 2 / 3 for candidate in scouted])
        if not (evidence[many] > evidence.max() / 2).any():
            break
    by_promise = dict.fromkeys(scouted[i].n_clusters for i in np.argsort(-evidence, kind="stable"))
    return pool.fit(dict.fromkeys([*product(methods, list(by_promise)[:_SHORTLIST]), *requests]))


def _ranking(candidates: list[Candidate], verdict: Scores) -> pd.DataFrame:
    table = pd.DataFrame(
        {
            "method": [candidate.method for candidate in candidates],
            "n_clusters": [candidate.n_clusters for candidate in candidates],
            "score": verdict.scores,
            **verdict.evidence,
        }
    )
    return table.drop(columns="coverage").sort_values("score", ascending=False, kind="stable")


def _alternatives(ranking: pd.DataFrame) -> pd.DataFrame:
    best = ranking.drop_duplicates("n_clusters")
    runners_up = best.iloc[1:].sort_values("valley", ascending=False, kind="stable")
    return pd.concat([best.iloc[:1], runners_up], ignore_index=True)


def likely_cluster_count(X: Matrix, seed: int) -> int:
    """The best number of clusters above one, found without labels."""
    check_enough_rows(X, 2)
    counts = AutoCluster(random_state=seed).fit(X).alternatives_["n_clusters"]
    return int(next((count for count in counts if count > 1), 2))


register(
    Method(
        "Auto",
        AutoCluster(),
        family="automatic",
        summary="Chooses the method, its parameters and k without labels",
        repeated=False,
    ),
)
