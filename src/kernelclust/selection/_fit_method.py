"""Fitting one method, whichever it is, so that it labels every row and new rows too."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

from kernelclust._criterion.criterion import scorer
from kernelclust._numerics.coordinates import MetricSpace
from kernelclust._numerics.predictors import NeighbourVote, Predictor
from kernelclust._utils.arrays import Ints, Matrix
from kernelclust._utils.checks import check_enough_rows, check_number, distinct_rows
from kernelclust._utils.sampling import Seed, draw_seeds
from kernelclust._utils.threads import parallel_map
from kernelclust._warnings import ignored_warnings
from kernelclust.methods._fitting import Renumbered, Solution, fit_sample
from kernelclust.methods._grids import Params
from kernelclust.methods._method import describe, seeded
from kernelclust.methods._metric import in_space, scales_in
from kernelclust.methods._registry import find_method
from kernelclust.metrics._rows import checked_rows
from kernelclust.selection._auto_cluster import (
    SEVERAL,
    AutoCluster,
    fit_coordinates,
    likely_cluster_count,
)

_AUTOMATIC = ("sigma", "m", "lam", "nu")


@dataclass(frozen=True)
class Fit:
    """A fitted method.

    Attributes
    ----------
    method : str
    labels : ndarray of shape (n_rows,)
        The cluster of every row, sampled or not; -1 is noise.
    predictor : Predictor
        Plain data; `predictor.labels(X)` assigns new rows.
    estimator : scikit-learn clusterer
        Fitted, with its clusters numbered as in `labels`. One that cannot be renumbered, such as
        BIRCH, comes in a wrapper whose `estimator_` it is.
    parameters : dict
        The values that were given, swept by `compare` or chosen from the data.
    n_fitted : int
        The number of rows in the fit.
    notes : tuple of str
        What the user should be told, such as that a sample was used.
    """

    method: str
    labels: Ints
    predictor: Predictor
    estimator: Any
    parameters: dict[str, Any]
    n_fitted: int
    notes: tuple[str, ...] = ()

    @property
    def n_clusters(self) -> int:
        return int(self.labels.max()) + 1


def fit_method(
    method: Any,
    /,
    X: Matrix,
    n_clusters: int | range | None = None,
    *,
    random_state: Seed = 0,
    **params: Any,
) -> Fit:
    """Fit a method with its defaults scaled to the data, on a sample past its size limit.

    Parameters
    ----------
    method : str, Method or scikit-learn clusterer
        A name from `kernelclust methods`, in any case.
    X : array-like or sparse matrix of shape (n_rows, n_columns)
    n_clusters : int or range, optional
        From a range, or from 2 up where a named method needs one, `AutoCluster` chooses it. A
        method that takes no such number, such as DBSCAN, gets the setting that comes nearest.
    random_state : int, Generator or None, default=0
    **params
        Parameters of the estimator.
    """
    find_method(method).with_values(params).check()
    if not isinstance(n_clusters, range):
        check_number("n_clusters", n_clusters, at_least=1, whole=True, also=[None])
    X = checked_rows(X)
    return fit_in_space(method, MetricSpace(X, "auto", None, X), n_clusters, random_state, params)


def fit_in_space(
    method: Any,
    space: MetricSpace,
    n_clusters: int | range | None,
    random_state: Seed,
    params: Params,
) -> Fit:
    """As `fit_method`. The predictor is one for `space.rows`."""
    chosen, X, notes = find_method(method), space.rows, []
    (seed,) = draw_seeds(random_state, 1)
    given = list(params)
    is_named = isinstance(method, str)
    if isinstance(chosen.estimator, AutoCluster) and not isinstance(n_clusters, Integral):
        if n_clusters or (is_named and len(distinct_rows(X, 2)) > 1):
            params = {"n_clusters": n_clusters or SEVERAL, **params}
        n_clusters = None
    elif isinstance(n_clusters, range) or (n_clusters is None and chosen.needs_k and is_named):
        n_clusters = likely_cluster_count(
            space, seed, SEVERAL if n_clusters is None else n_clusters
        )
        verb = "needs" if chosen.needs_k else "aims at"
        notes.append(f"{chosen.name} {verb} a number of clusters; AutoCluster chose {n_clusters}.")
    check_enough_rows(X, n_clusters or 1)

    rows = chosen.sample(X.shape[0], seed)
    scales = scales_in(space.subset(rows), chosen.estimator)

    def fit_at(point: Params) -> Fit:
        estimator = seeded(chosen.configure(scales, point), seed)
        solution, fitted = _solve(estimator, space, rows, in_row_order=is_named)
        used = _values_used(solution.estimator, [*chosen.grid, *given, *_AUTOMATIC])
        return Fit(chosen.name, solution.labels, solution.predictor, fitted, used, len(rows))

    takes_k = n_clusters is not None and chosen.k_parameter is not None
    fit = fit_at({"n_clusters": n_clusters, **params} if takes_k else params)
    can_steer = not takes_k and chosen.grid.keys() - params.keys()
    if n_clusters is not None and fit.n_clusters != n_clusters and can_steer:
        points = chosen.with_values(params).points(scales)
        others = [point for point in points if describe(point) != describe(fit.parameters)]
        with ignored_warnings():  # most would speak of fits that are thrown away
            fit = _nearest_count([fit, *parallel_map(fit_at, others)], X, n_clusters)
    if len(rows) < X.shape[0]:
        notes.append(chosen.sample_note(X.shape[0]))
    if n_clusters is not None and fit.n_clusters != n_clusters:
        notes.append(f"{chosen.name} found {fit.n_clusters} cluster(s), not {n_clusters}.")
    return replace(fit, notes=tuple(notes))


def _solve(given: Any, space: MetricSpace, rows: Ints, in_row_order: bool) -> tuple[Solution, Any]:
    """The solution and a fitted estimator, both for `space.rows`."""
    estimator, X = in_space(space, given)
    if space.coordinates and isinstance(estimator, AutoCluster):
        fit_coordinates(estimator, space)
        return Solution(estimator, estimator.labels_, estimator.predictor_), estimator
    solution = fit_sample(estimator, X, rows, in_row_order=in_row_order)
    if X is space.rows:
        return solution, solution.matching_estimator(X)
    solution = replace(solution, predictor=NeighbourVote(space.rows, solution.labels))
    return solution, Renumbered(given).adopt(solution)


def _values_used(estimator: Any, names: list[str]) -> dict[str, Any]:
    given, values = estimator.get_params(), {}
    for name in names:
        value = given.get(name)
        is_automatic = isinstance(value, str) and value == "auto"
        values[name] = getattr(estimator, f"{name}_", None) if is_automatic else value
    return {name: value for name, value in values.items() if value is not None}


def _nearest_count(fits: list[Fit], X: Matrix, n_clusters: int) -> Fit:
    """Steer a method that takes no k: of the grid's fits nearest to it, the criterion's choice."""
    # One cluster is near to two in number, but is no partition.
    fits = [fit for fit in fits if fit.n_clusters >= min(2, n_clusters)] or fits
    least = min(abs(fit.n_clusters - n_clusters) for fit in fits)
    nearest = [fit for fit in fits if abs(fit.n_clusters - n_clusters) == least]
    return nearest[scorer(X)([fit.labels for fit in nearest]).best]
