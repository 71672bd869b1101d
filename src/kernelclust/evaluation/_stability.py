"""How much of a partition survives when the problem is changed a little."""

from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone

from kernelclust._numerics.coordinates import MetricLike
from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.checks import check_number
from kernelclust._utils.labels import NOISE
from kernelclust._utils.sampling import Seed, draw_seed, generator
from kernelclust.evaluation._perturbations import Perturbation, Trial, chosen_amounts, perturber
from kernelclust.evaluation._runner import (
    Failure,
    Progress,
    check_some_ran,
    check_workers,
    run_fits,
)
from kernelclust.methods._fitting import fit_sample
from kernelclust.methods._method import seeded
from kernelclust.metrics._contingency import Contingency
from kernelclust.metrics._labels import cluster_codes, encode

_Scores: TypeAlias = tuple[float, Floats, Floats]  # adjusted Rand, Jaccard and confidences


@dataclass(frozen=True)
class Stability:
    """The result of `stability`. A partition with fewer than two clusters scores 0 throughout.

    Attributes
    ----------
    agreement : float
        The mean of `per_repeat`.
    per_cluster : ndarray of shape (n_clusters,)
        Each cluster's mean Jaccard similarity to the most similar cluster of a repeat, among
        the rows of that fit. From 0.75 it is stable; at 0.5 or below it has dissolved.
    per_row : ndarray of shape (n_rows,)
        The share of repeats in which the row returns to its cluster or, where the method has
        memberships, its mean membership of that cluster. Noise gets 0.
    per_repeat : ndarray of shape (n_repeats - len(failures),)
        The adjusted Rand index of each repeat with `labels`, multiplied by `coverage`.
    labels : ndarray of shape (n_rows,)
        The partition that was judged.
    clusters : ndarray of shape (n_clusters,)
        Its labels without noise, in the order of `per_cluster`.
    coverage : float
        The share of its rows that are not noise.
    failures : tuple of str
        The error of each repeat that failed. Such a repeat enters no score.
    """

    agreement: float
    per_cluster: Floats
    per_row: Floats = field(repr=False)
    per_repeat: Floats = field(repr=False)
    labels: NDArray[Any] = field(repr=False)
    clusters: NDArray[Any]
    coverage: float
    failures: tuple[str, ...]


def stability(
    estimator: Any,
    X: Matrix,
    perturbation: Perturbation = "bootstrap",
    *,
    metric: MetricLike = "auto",
    n_repeats: int = 20,
    labels: ArrayLike | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    progress: Progress = None,
) -> Stability:
    """Refit a clusterer to perturbed problems, and see how much of its partition returns.

    A stable partition need not be a real one: k-means cuts one long blob in the same place
    every time. `structure_test` says whether there are clusters at all.

    Parameters
    ----------
    estimator : scikit-learn clusterer
        It is cloned. Of a pipeline, the earlier steps are fitted once and the last is repeated.
    X : array, data frame or sparse matrix of shape (n_rows, n_columns)
    perturbation : str, list of str or dict, default="bootstrap"
        One of the names below; a list, to apply several at once; or a dict from names to
        amounts, such as ``{"subsample": 0.5}``. Every repeat also gets a new seed.

        ===============  ===========================================  ====================
        Name             Amount                                       Default
        ===============  ===========================================  ====================
        "seed"           none
        "parameter"      a dict of values for each parameter          scales x 0.8 to 1.25
        "n_clusters"     the numbers to try                           one fewer, one more
        "subsample"      the share of rows fitted                     0.8
        "bootstrap"      draws per row; each row drawn is used once   1
        "noise"          its size, as a share of a column's spread    0.1
        "normalisation"  "standard", "range", "robust", "absolute"    each in turn
        "features"       the share of columns dropped                 0.2
        "projection"     the number of random directions              half the columns
        ===============  ===========================================  ====================

        Rows that are left out of a fit are assigned afterwards.
    metric : str or callable, default="auto"
        As in `AutoCluster`. The last four perturbations need Euclidean rows.
    n_repeats : int, default=20
    labels : array-like of shape (n_rows,), optional
        The partition to judge. By default, that of the estimator on all rows.
    random_state : int, Generator or None, default=0
    n_jobs : int, optional
        As in `compare`. It changes no result.
    progress : callable, optional
        Called with the number of repeats done and their total.

    Returns
    -------
    Stability
    """
    check_number("n_repeats", n_repeats, at_least=1, whole=True)
    check_workers(n_jobs)
    chosen_amounts(perturbation)
    rng, base = generator(random_state), Trial.of(estimator, X, metric)
    fitted, seed = base.estimator, draw_seed(rng)
    if labels is None:
        fitted, labels = _reference(base, seed)
    codes = cluster_codes(labels, len(base.rows))
    n_clusters = int(codes.max()) + 1
    perturb = perturber(replace(base, estimator=fitted, n_clusters=n_clusters), perturbation)
    rand_indexes: list[float] = []
    failures: list[str] = []
    per_cluster, per_row = np.zeros(n_clusters), np.zeros(len(codes))

    def repeat(number: int, rng: np.random.Generator) -> _Scores:
        return _scores(codes, perturb(base, number, rng), rng)

    def receive(number: int, scores: _Scores | Failure) -> None:
        if isinstance(scores, Failure):
            failures.append(scores.reason)
        else:
            rand_indexes.append(scores[0])
            per_cluster[:] += scores[1]
            per_row[:] += scores[2]
        if progress is not None:
            progress(number + 1, n_repeats)

    run_fits(repeat, enumerate(rng.spawn(n_repeats)), receive, n_rows=len(codes), n_jobs=n_jobs)
    check_some_ran(failures, n_repeats)
    share = float(np.mean(codes != NOISE))
    per_repeat, names = share * np.array(rand_indexes), encode(labels)[1]
    return Stability(
        agreement=float(per_repeat.mean()),
        per_cluster=per_cluster / len(per_repeat),
        per_row=per_row / len(per_repeat),
        per_repeat=per_repeat,
        labels=np.array(labels),
        clusters=names[names != NOISE],
        coverage=share,
        failures=tuple(failures),
    )


def _reference(base: Trial, seed: int) -> tuple[Any, Ints]:
    """The fit that the user would get, with clusters numbered as the estimator numbers them."""
    has_seed = getattr(base.estimator, "random_state", None) is not None
    estimator = clone(base.estimator) if has_seed else seeded(base.estimator, seed)
    labels = fit_sample(estimator, base.X).labels
    return estimator, getattr(estimator, "labels_", labels)


def _scores(codes: Ints, trial: Trial, rng: np.random.Generator) -> _Scores:
    solution, fitted_rows = trial.solve(rng), trial.rows
    n_clusters = int(codes.max()) + 1
    if n_clusters < 2:  # a single cluster always returns, which is no evidence for it
        return 0.0, np.zeros(n_clusters), np.zeros(len(codes))
    labels, memberships = solution.labels, solution.memberships(trial.X)
    table = Contingency.of(codes, labels)
    jaccard = _best_jaccard(table, np.zeros(n_clusters))
    if len(fitted_rows) < len(codes):
        jaccard = _best_jaccard(Contingency.of(codes[fitted_rows], labels[fitted_rows]), jaccard)

    partners = np.full(len(table.classes), NOISE)
    partners[table.rows[table.matched]] = table.clusters[table.columns[table.matched]]
    partner = partners[np.searchsorted(table.classes, codes)]
    returned = (
        labels == partner if memberships is None else memberships[np.arange(len(codes)), partner]
    )
    return table.adjusted_rand, jaccard, returned * ((codes != NOISE) & (partner != NOISE))


def _best_jaccard(table: Contingency, if_absent: Floats) -> Floats:
    """Each class's highest Jaccard similarity to a cluster. Noise is neither."""
    unions = table.class_sizes[table.rows] + table.cluster_sizes[table.columns] - table.counts
    similarities = table.counts / unions * (table.clusters[table.columns] != NOISE)
    best = np.zeros(len(table.classes))
    np.maximum.at(best, table.rows, similarities)
    result, is_class = if_absent.copy(), table.classes != NOISE
    result[table.classes[is_class]] = best[is_class]
    return result
