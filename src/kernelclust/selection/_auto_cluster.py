"""Clustering that chooses its own representation, method and number of clusters."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from kernelclust._base import Clusterer
from kernelclust._numerics.coordinates import InCoordinates, MetricLike, MetricSpace, check_metric
from kernelclust._numerics.representation import AS_GIVEN, REPRESENTATIONS
from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.checks import check_choice, check_enough_rows, check_number, check_weights
from kernelclust._utils.parameters import parameter
from kernelclust._utils.sampling import Seed, draw_seed, generator
from kernelclust._utils.threads import serial_blas
from kernelclust.methods._method import Method
from kernelclust.methods._registry import register, select_methods
from kernelclust.selection._extension import Represented, label_all_rows
from kernelclust.selection._levels import MOST_CLUSTERS, Levels, Options
from kernelclust.selection._search import Contest
from kernelclust.selection._structure_test import StructureTest, structure_test

SEVERAL = range(2, MOST_CLUSTERS + 1)
_CLEAR_P_VALUE = 0.001
_FEW_SEGMENTS = 5  # numbers of clusters to choose from, where no dip backs any
_CLEAR_DIP = 0.4  # around the clusters; it counts even where the table shows no evidence
_TESTED_ROWS = 50_000


class AutoCluster(Clusterer):
    """Try several methods on several representations of the rows, and keep the best partition.

    The representations are the rows as given, rescaled, without columns of noise, whitened, and
    along the axes on which neighbours agree. A label-free criterion finds the best partition at
    each number of clusters, and then the best number. Past 4,000 rows the choice is made on a
    sample and carried to all rows. Small far groups get clusters of their own. The order of the
    rows changes nothing, and clusters are numbered by size.

    Parameters
    ----------
    n_clusters : int or range, optional
        The number of clusters, or those to choose from; at most 5,000. By default it is chosen,
        and is 1 where neither `structure_test` nor the candidates find a dip in density.
    metric : str or callable, default="auto"
        "euclidean", "cosine", "correlation", "manhattan", "jaccard" or a function of two rows;
        "precomputed" if `X` holds distances; "similarity" if it holds a kernel or a graph's
        affinities. Only "auto" tries other representations than the one that the metric gives.
    methods : list, optional
        Names from `kernelclust methods`, or scikit-learn clusterers, in place of the usual ones.
    representations : list of str, optional
        In place of the usual ones, some of "as given", "standardised", "ranges", "informative
        columns", "directions", "whitened" and "locality preserving".
    min_cluster_size : int, optional
        The fewest rows in a cluster.
    random_state : int, Generator or None, default=0

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
    n_clusters_ : int
    confidence_ : ndarray of shape (n_rows,)
        The chance that the row belongs to its cluster. It is low on a border, and far from all.
    method_, representation_ : str
        Those of the winner. `predict` applies the representation to new rows.
    winner_ : AutoCluster
        An unfitted estimator for that method and representation alone, which is quick to refit.
    candidates_ : DataFrame
        A row for each candidate with the chosen number of clusters, the winner first: its `method`,
        `representation`, `n_clusters`, `score` and `vote`.
    alternatives_ : DataFrame
        A row for each number of clusters that was tried, with its `score`, its `vote`, and the mean
        `dip` in density around its clusters, from 0 to 1. The chosen one comes first, then those
        with the deepest dips, so groups within groups show at the top. `labels_at` gives labels.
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
    predictor_: Represented | InCoordinates

    def __init__(
        self,
        n_clusters: int | range | None = None,
        *,
        metric: MetricLike = "auto",
        methods: Sequence[Any] | None = None,
        representations: Sequence[str] | None = None,
        min_cluster_size: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.methods = methods
        self.representations = representations
        self.min_cluster_size = min_cluster_size
        self.random_state = random_state

    def check_params(self) -> None:
        """Raise `ValueError` for an illegal parameter. `fit` calls it before any work."""
        counts = self.n_clusters
        if isinstance(counts, range) and (not counts or counts.step < 0):
            raise ValueError(f"{parameter('n_clusters')} must be a rising range; got {counts!r}.")
        for k in (counts[0], counts[-1]) if isinstance(counts, range) else [counts]:
            check_number(
                "n_clusters", k, at_least=1, at_most=MOST_CLUSTERS, whole=True, also=[None]
            )
        check_number("min_cluster_size", self.min_cluster_size, at_least=1, whole=True, also=[None])
        check_metric(self.metric)
        for name in ("methods", "representations"):
            given = getattr(self, name)
            if given is not None and (
                not isinstance(given, list | tuple | np.ndarray) or not len(given)
            ):
                raise ValueError(f"{name} must be a list of names or None; got {given!r}.")
        for name in () if self.representations is None else self.representations:
            check_choice("Each of representations", name, REPRESENTATIONS)
        self._methods()

    @serial_blas()
    def fit(self, X: Matrix, y: None = None, sample_weight: Any = None) -> Self:
        """Find the clusters.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n_rows, n_columns)
            It is not copied, and `labels_at` reads it again. With distances or similarities it is
            square, and `predict` takes those of new rows to the training rows.
        y : ignored
        sample_weight : array of shape (n_rows,), optional
            A row's share of its cluster in the criterion, or on large data its chance to be
            sampled. A row of weight 0 is labelled but has no say.
        """
        space = MetricSpace.of(self._training_rows(X), self.metric)
        rule = self._fit_coordinates(space, sample_weight)
        self.predictor_ = InCoordinates(space.coordinates, rule) if space.coordinates else rule
        return self

    def _fit_coordinates(self, space: MetricSpace, sample_weight: Any = None) -> Represented:
        X = space.rows
        weights = check_weights(sample_weight, X.shape[0])
        counts = range(1, MOST_CLUSTERS + 1) if self.n_clusters is None else self.n_clusters
        counts = counts if isinstance(counts, range) else range(counts, counts + 1)
        seed = draw_seed(generator(self.random_state))
        names = None if space.metric == "auto" else [AS_GIVEN]
        names = names if self.representations is None else list(self.representations)
        options = Options(self._methods(), names, self.min_cluster_size or 1, seed)
        self._levels = Levels(X, weights, options)
        self._check_count(counts[0])

        self.structure_, alternatives = None, None
        if len(counts) > 1:
            self.structure_ = self._structure(space, self._levels.counted_rows)
            # The clumps in a graph's layout would pass for clusters.
            levels = Levels(space.tested_rows, weights, options) if space.is_graph else self._levels
            alternatives = self._alternatives(space, levels, counts)
        k = counts[0] if alternatives is None else int(alternatives["n_clusters"][0])
        contest, rule, self.labels_ = label_all_rows(self._levels, k)
        self.n_clusters_ = int(self.labels_.max()) + 1
        self.confidence_ = rule.confidence(X, self.labels_)
        self._describe(contest, alternatives)
        return rule

    @serial_blas()
    def labels_at(self, n_clusters: int) -> Ints:
        """The training rows in that many clusters, as a fit with this `n_clusters` gives them."""
        check_is_fitted(self, "predictor_")
        check_number("n_clusters", n_clusters, at_least=1, at_most=MOST_CLUSTERS, whole=True)
        if n_clusters == self.n_clusters_:
            return self.labels_.copy()
        if not hasattr(self, "_levels"):
            raise ValueError(
                "labels_at needs the training rows, which a pickled or copied AutoCluster leaves "
                f"out. Fit it again, or with n_clusters={n_clusters} for the same labels."
            )
        self._check_count(n_clusters)
        return label_all_rows(self._levels, n_clusters)[2]

    def predict_confidence(self, X: Matrix) -> Floats:
        """The confidence in the cluster that `predict` gives each row, as in `confidence_`."""
        X = self._new_rows(X)
        return np.asarray(self.predictor_.confidence(X))

    def __getstate__(self) -> dict[str, Any]:
        """A copy of the whole table must not travel unseen inside a pickle."""
        state = super().__getstate__()
        return {name: value for name, value in state.items() if name != "_levels"}

    def _methods(self) -> list[Method] | None:
        if self.methods is None:
            return None
        chosen = select_methods(list(self.methods))
        return [
            method for method in chosen if not isinstance(method.estimator, AutoCluster)
        ] or None

    def _check_count(self, k: int) -> None:
        X = self._levels.counted
        check_enough_rows(X, k)
        if k * (self.min_cluster_size or 1) > X.shape[0]:
            raise ValueError(
                f"{k} cluster(s) of at least {self.min_cluster_size:,} rows "
                f"({parameter('min_cluster_size')}) need more than the table's {X.shape[0]:,} rows."
            )

    def _structure(self, space: MetricSpace, rows: Ints) -> StructureTest:
        X = space.tested_rows
        is_all = np.array_equal(rows, np.arange(X.shape[0]))
        return structure_test(X if is_all else X[rows], self.random_state, metric="euclidean")

    def _alternatives(self, space: MetricSpace, levels: Levels, counts: range) -> pd.DataFrame:
        """Each k is that of the bulk plus the number of rare groups."""
        assert self.structure_ is not None
        n_rare = min(len(levels.rare.radii), counts[-1] - 1)
        of_bulk = range(counts.start - n_rare, counts.stop - n_rare, counts.step)
        several = of_bulk[len(range(of_bulk.start, 2, of_bulk.step)) :]
        has_clusters = self.structure_.has_clusters
        if n_rare and 1 in of_bulk:  # they are evidence for themselves, not for the bulk
            has_clusters = (
                self._structure(space, levels.rows[:_TESTED_ROWS]).p_value < _CLEAR_P_VALUE
            )
        table, at_limit = levels.scout(several)
        has_clusters |= bool((table["dip"][:1] > _CLEAR_DIP).any())
        if not has_clusters:
            table = table[table["n_clusters"].isin(several[:_FEW_SEGMENTS])]
        table = pd.concat(
            [table[:1], table[1:].sort_values("dip", ascending=False, kind="stable")],
            ignore_index=True,
        )
        if 1 in of_bulk or table.empty:
            whole = pd.DataFrame(
                {"n_clusters": [max(1, of_bulk[0])], "score": 0.0, "vote": 0.0, "dip": 0.0}
            )
            parts = [table, whole] if has_clusters else [whole, table]
            table = pd.concat([part for part in parts if len(part)], ignore_index=True)
        if at_limit and has_clusters and counts[-1] == MOST_CLUSTERS and table["n_clusters"][0] > 5:
            message = (
                f"The search for the number of clusters ended at its limit of "
                f"{table['n_clusters'][0] + n_rare:,}; there may be more. Give "
                f"{parameter('n_clusters')} to ask for them."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=5)
        return table.assign(n_clusters=table["n_clusters"] + n_rare)

    def _describe(self, contest: Contest | None, alternatives: pd.DataFrame | None) -> None:
        k = self.n_clusters_
        self.winner_ = AutoCluster(k, metric=self.metric, random_state=self.random_state)
        table = pd.DataFrame({"method": ["one cluster" if k == 1 else "rare groups"]})
        table = table.assign(representation=AS_GIVEN, n_clusters=k, score=1.0, vote=1.0)
        dip = float(k > 1)
        if contest is not None:
            winner, found = contest.winner, contest.candidates
            table = pd.DataFrame(
                {
                    "method": [each.entry.method.name for each in found],
                    "representation": [each.view.representation.name for each in found],
                    "n_clusters": k,
                    "score": contest.scores.scores,
                    "vote": contest.scores.votes,
                }
            )
            order = np.argsort(
                -contest.scores.scores - [each is winner for each in found], kind="stable"
            )
            table = table.iloc[order].reset_index(drop=True)
            names = [winner.view.representation.name]
            self.winner_.set_params(methods=[winner.entry.method], representations=names)
            dip = winner.partition.mean_dip
        self.candidates_ = table
        self.method_, self.representation_ = table["method"][0], table["representation"][0]
        only = pd.DataFrame({"n_clusters": [k], "score": 1.0, "vote": 1.0, "dip": dip})
        self.alternatives_ = only if alternatives is None else alternatives


def likely_cluster_count(space: MetricSpace, seed: int, counts: range = SEVERAL) -> int:
    """The best of these numbers of clusters, found without labels."""
    return fit_coordinates(AutoCluster(counts, random_state=seed), space).n_clusters_


@serial_blas()
def fit_coordinates(estimator: AutoCluster, space: MetricSpace) -> AutoCluster:
    """Fit to `space.rows`, knowing from which metric they came. It then predicts for such rows."""
    estimator._training_rows(space.rows)
    estimator.predictor_ = estimator._fit_coordinates(space)
    return estimator


register(
    Method(
        "Auto",
        AutoCluster(),
        family="automatic",
        summary="Chooses the representation, the method and k without labels",
        repeated=False,
    )
)
