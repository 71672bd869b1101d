"""A clusterer that fits many partitions and keeps what they agree on."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.cluster import KMeans
from sklearn.exceptions import FitFailedWarning
from sklearn.utils.validation import check_is_fitted

from kernelclust._base import Clusterer
from kernelclust._numerics.distances import squared_norms
from kernelclust._numerics.predictors import NeighbourVote, Predictor
from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.checks import check_choice, check_enough_rows, check_number, distinct_rows
from kernelclust._utils.sampling import Seed, draw_seed, generator
from kernelclust.evaluation._consensus import CUTS, combine
from kernelclust.evaluation._ensemble import Ensemble, EnsembleVote, narrowed
from kernelclust.evaluation._perturbations import Perturbation, Trial, chosen_amounts, perturber
from kernelclust.evaluation._runner import Failure, check_some_ran, check_workers, run_fits
from kernelclust.methods._fitting import takes_pairs
from kernelclust.metrics._rows import centred, checked_rows
from kernelclust.selection._auto_cluster import likely_cluster_count

_FINEST = 4  # times n_clusters: small pieces can follow a cluster that is not round


class ConsensusClustering(Clusterer):
    """One partition from many fits to perturbed copies of the data.

    To combine partitions that exist already, use `consensus`.

    Parameters
    ----------
    n_clusters : int, optional
        By default, the median number that `estimators` find or, without them, the number
        that `AutoCluster` chooses.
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
    """

    _accepts_sparse = True

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        estimators: Any = None,
        n_partitions: int = 30,
        perturbation: Perturbation = "subsample",
        method: str = "bipartite",
        max_rows: int | None = 10_000,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.estimators = estimators
        self.n_partitions = n_partitions
        self.perturbation = perturbation
        self.method = method
        self.max_rows = max_rows
        self.random_state = random_state
        self.n_jobs = n_jobs

    def check_params(self) -> None:
        given = self._given_estimators()
        check_number("n_clusters", self.n_clusters, at_least=1, whole=True, also=[None])
        check_number("n_partitions", self.n_partitions, at_least=max(len(given), 1), whole=True)
        check_number("max_rows", self.max_rows, at_least=2, whole=True, also=[None])
        check_choice("method", self.method, CUTS)
        check_workers(self.n_jobs)
        chosen_amounts(self.perturbation)
        if any(map(takes_pairs, given)):
            raise ValueError(
                "These estimators take a precomputed matrix: fit them yourself, and pass their "
                "labels to consensus()."
            )

    def fit(self, X: Matrix, y: Any = None) -> Self:
        """Fit the partitions of `X`, of shape (n_rows, n_columns), and combine them."""
        X = checked_rows(self._training_rows(X))
        check_enough_rows(X, self.n_clusters or 1)
        rng, estimators, k = generator(self.random_state), self._given_estimators(), self.n_clusters
        if not estimators:
            k = k or likely_cluster_count(X, draw_seed(rng))
            estimators = _kmeans_pool(X, k, self.n_partitions)

        partitions = self._partitions(estimators, X, rng)
        ensemble = Ensemble.of([labels for labels, _ in partitions])
        self._consensus = combine(ensemble, k, self.method, rng)
        self.labels_, self.confidence_ = self._consensus.labels, self._consensus.confidence
        self.n_clusters_, self.partitions_ = int(self.labels_.max()) + 1, ensemble.codes
        rules = tuple(rule for _, rule in partitions if rule)
        if len(rules) == len(partitions):
            self.predictor_ = EnsembleVote(rules, self._consensus.tally)
        else:
            self.predictor_ = NeighbourVote(X, self.labels_)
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

    def _given_estimators(self) -> list[Any]:
        if self.estimators is None:
            return []
        return list(self.estimators) if isinstance(self.estimators, Sequence) else [self.estimators]

    def _partitions(
        self, estimators: list[Any], X: Matrix, rng: np.random.Generator
    ) -> list[tuple[Ints, Predictor | None]]:
        bases = [Trial.of(estimator, X) for estimator in estimators]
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


def _kmeans_pool(X: Matrix, k: int, size: int) -> list[Any]:
    """No fit has more clusters than half of the distinct rows, unless `k` itself does."""
    finest = max(k, len(distinct_rows(X, 2 * _FINEST * k)) // 2)
    counts = np.unique(np.linspace(k, finest, size).round().astype(int))
    return [KMeans(int(count), n_init=1, max_iter=30) for count in counts]
