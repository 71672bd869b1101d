"""A clusterer that fits many partitions and keeps what they agree on."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.exceptions import FitFailedWarning
from sklearn.utils.validation import check_is_fitted

from kernelclust._base import Clusterer
from kernelclust._numerics.coordinates import MetricLike, MetricSpace, check_metric
from kernelclust._numerics.distances import squared_norms
from kernelclust._numerics.predictors import NeighbourVote, Predictor
from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.checks import check_choice, check_enough_rows, check_number, distinct_rows
from kernelclust._utils.parameters import parameter
from kernelclust._utils.sampling import Seed, draw_seed, generator, sample_indices
from kernelclust.cmeans._kernel_kmeans import KernelKMeans
from kernelclust.evaluation._consensus import CUTS, combine
from kernelclust.evaluation._ensemble import Ensemble, EnsembleVote, narrowed
from kernelclust.evaluation._perturbations import Perturbation, Trial, chosen_amounts, perturber
from kernelclust.evaluation._runner import Failure, check_some_ran, check_workers, run_fits
from kernelclust.methods._fitting import takes_pairs
from kernelclust.methods._method import Method
from kernelclust.metrics._rows import centred, checked_rows
from kernelclust.selection._auto_cluster import likely_cluster_count

_FINEST = 4  # times n_clusters: small pieces can follow a cluster that is not round
_AMBIGUOUS = (0.1, 0.9)
_SAME_PAC = 0.01
_RESTARTS = 3
_PAC_ROWS, _PAC_ROWS_PER_CLUSTER = 2000, 20


class ConsensusClustering(Clusterer):
    """One partition from many fits to perturbed copies of the data.

    To combine partitions that exist already, use `consensus`.

    Parameters
    ----------
    n_clusters : int or range, optional
        By default, the median number that `estimators` find or, without them, the number
        that `AutoCluster` chooses. Of a range, the number with the fewest ambiguous pairs.
    metric : str or callable, default="auto"
        As in `AutoCluster`.
    estimators : scikit-learn clusterer or list of them, optional
        They take turns. By default, k-means with `n_clusters` to 4 times as many clusters.
    n_partitions : int, default=30
    perturbation : str, list of str or dict, default="subsample"
        As in `stability`. Rows that are left out of a fit are assigned afterwards.
    method : {"bipartite", "coassociation"}, default="bipartite"
        As in `consensus`.
    max_rows : int or None, default=10000
        Each fit sees at most this many rows, drawn afresh.
    random_state : int, Generator or None, default=None
    n_jobs : int, optional
        As in `compare`. It changes no result.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Noise (-1) where most partitions call the row noise.
    confidence_ : ndarray of shape (n_rows,)
        The row's mean co-association with its own cluster, as a share of that with all clusters.
    n_clusters_ : int
    partitions_ : ndarray of shape (n_partitions, n_rows)
        Without those whose fit failed, which a warning reports.
    pac_ : Series or None
        Given a range: for each number, the proportion of ambiguous clustering. That is the share
        of pairs of rows that fits with so many clusters put together 10% to 90% of the time.
    """

    _accepts_sparse = True

    def __init__(
        self,
        n_clusters: int | range | None = None,
        *,
        metric: MetricLike = "auto",
        estimators: Any = None,
        n_partitions: int = 30,
        perturbation: Perturbation = "subsample",
        method: str = "bipartite",
        max_rows: int | None = 10_000,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.estimators = estimators
        self.n_partitions = n_partitions
        self.perturbation = perturbation
        self.method = method
        self.max_rows = max_rows
        self.random_state = random_state
        self.n_jobs = n_jobs

    def check_params(self) -> None:
        given = self._given_estimators()
        if not isinstance(counts := self.n_clusters, range):
            check_number("n_clusters", counts, at_least=1, whole=True, also=[None])
        elif not counts or counts.step < 0 or counts[0] < 2:
            raise ValueError(
                f"{parameter('n_clusters')} must be a range that rises from 2 or more, since one "
                f"cluster is never ambiguous; got {counts!r}."
            )
        check_metric(self.metric)
        for estimator in given:
            Method(type(estimator).__name__, estimator).check()
        check_number("n_partitions", self.n_partitions, at_least=max(len(given), 1), whole=True)
        check_number("max_rows", self.max_rows, at_least=2, whole=True, also=[None])
        check_choice("method", self.method, CUTS)
        check_workers(self.n_jobs)
        chosen_amounts(self.perturbation)
        if self.metric != "precomputed" and any(map(takes_pairs, given)):
            raise ValueError(
                f"These estimators take a precomputed matrix: give "
                f"{parameter('metric', 'precomputed')} for distances, or fit them yourself and "
                "pass their labels to consensus()."
            )

    def fit(self, X: Matrix, y: Any = None) -> Self:
        """Fit the partitions of `X`, of shape (n_rows, n_columns), and combine them."""
        space = MetricSpace.of(checked_rows(self._training_rows(X)), self.metric)
        X, k, self.pac_ = space.rows, self.n_clusters, None
        check_enough_rows(X, k[-1] if isinstance(k, range) else k or 1)
        rng, estimators = generator(self.random_state), self._given_estimators()
        if isinstance(k, range):
            self.pac_ = self._ambiguity(space, k, rng)
            # Joining whole clusters can be as stable as finding them, so a tie goes to the finest.
            k = int(self.pac_.index[self.pac_ <= self.pac_.min() + _SAME_PAC][-1])
            estimators = [_with_count(estimator, k) for estimator in estimators]
        if not estimators:
            k = k or likely_cluster_count(space, draw_seed(rng))
            estimators = _kmeans_pool(X, k, self.n_partitions)

        partitions = self._partitions(estimators, space, rng)
        ensemble = Ensemble.of([labels for labels, _ in partitions])
        self._consensus = combine(ensemble, k, self.method, rng)
        self.labels_, self.confidence_ = self._consensus.labels, self._consensus.confidence
        self.n_clusters_, self.partitions_ = int(self.labels_.max()) + 1, ensemble.codes
        rules = tuple(rule for _, rule in partitions if rule)
        if len(rules) == len(partitions):
            self.predictor_ = space.predictor(EnsembleVote(rules, self._consensus.tally))
        else:
            self.predictor_ = space.predictor(NeighbourVote(X, self.labels_))
        return self

    def consensus_matrix(self, rows: ArrayLike | None = None) -> Floats:
        """The share of partitions that put each pair of training rows together.

        Parameters
        ----------
        rows : array-like of int, optional
            The rows to show, in this order; at most 20,000. By default, all.

        Returns
        -------
        ndarray of shape (len(rows), len(rows))
        """
        check_is_fitted(self, "predictor_")
        return self._consensus.matrix(rows)

    def _ambiguity(
        self, space: MetricSpace, counts: range, rng: np.random.Generator
    ) -> "pd.Series[float]":
        """PAC (Senbabaoglu et al., 2014). Restarts keep poor optima from passing for ambiguity."""
        members = self._given_estimators() or [KMeans(n_init=_RESTARTS)]
        size = max(_PAC_ROWS, _PAC_ROWS_PER_CLUSTER * counts[-1])
        space, shares = space.subset(sample_indices(space.X.shape[0], size, rng)), {}
        for k in counts:
            fits = self._partitions([_with_count(each, k) for each in members], space, rng)
            matrix = Ensemble.of([labels for labels, _ in fits]).coassociation()
            n_ambiguous = np.count_nonzero((matrix > _AMBIGUOUS[0]) & (matrix < _AMBIGUOUS[1]))
            shares[k] = float(n_ambiguous / (matrix.size - len(matrix)))
        return pd.Series(shares, dtype=float, name="pac").rename_axis("n_clusters")

    def _given_estimators(self) -> list[Any]:
        if self.estimators is None:
            return []
        return list(self.estimators) if isinstance(self.estimators, Sequence) else [self.estimators]

    def _partitions(
        self, estimators: list[Any], space: MetricSpace, rng: np.random.Generator
    ) -> list[tuple[Ints, Predictor | None]]:
        X = space.rows
        bases = [
            Trial.within(space, each) if space.coordinates else Trial.of(each, X, self.metric)
            for each in estimators
        ]
        steps = [perturber(base, self.perturbation) for base in bases]
        max_rows, norms = self.max_rows or X.shape[0], squared_norms(centred(X))

        def solve(number: int, rng: np.random.Generator) -> tuple[Ints, Predictor | None]:
            turn, which = divmod(number, len(bases))
            trial = steps[which](bases[which], turn + which, rng)
            # A fit cannot place a row that is farther from all its rows than they are from each
            # other: |x| > 3 max |row|. Its guesses would tie such an outlier to some cluster.
            far = np.flatnonzero(norms > 9 * norms[trial.rows].max())
            trial = replace(trial, rows=np.union1d(trial.rows, far)) if len(far) else trial
            solution = trial.sampled(max_rows, rng).solve(rng)
            # A rule that was fitted on changed columns cannot label new rows.
            has_rule = trial.X is X and not solution.by_predict
            return narrowed(solution.labels), solution.predictor if has_rule else None

        results: list[Any] = []
        streams = enumerate(rng.spawn(self.n_partitions))
        run_fits(solve, streams, results.insert, n_rows=X.shape[0], n_jobs=self.n_jobs)
        if failures := [result.reason for result in results if isinstance(result, Failure)]:
            check_some_ran(failures, len(results))
            message = f"{len(failures)} of {len(results)} fits failed. The first: {failures[0]}"
            warnings.warn(message, FitFailedWarning, stacklevel=3)
        return [result for result in results if not isinstance(result, Failure)]


def _with_count(estimator: Any, k: int) -> Any:
    name = Method("", estimator).k_parameter
    if name is None:
        raise ValueError(
            f"{type(estimator).__name__} takes no number of clusters, so "
            f"{parameter('n_clusters')} cannot be a range."
        )
    return clone(estimator).set_params(**{name: k})


def _kmeans_pool(X: Matrix, k: int, size: int) -> list[Any]:
    """No fit has more clusters than half of the distinct rows, unless `k` itself does."""
    finest = max(k, len(distinct_rows(X, 2 * _FINEST * k)) // 2)
    counts = np.unique(np.linspace(k, finest, size).round().astype(int))
    # The members are meant to differ, so none needs to converge.
    return [KernelKMeans(int(count), kernel="linear", n_init=1, tol=0.05) for count in counts]
