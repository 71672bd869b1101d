"""The ways in which a clustering problem can be changed a little before it is solved again."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self, TypeAlias

import numpy as np
from scipy import sparse
from scipy.stats import iqr
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import Pipeline

from kernelclust._numerics.coordinates import MetricLike, MetricSpace
from kernelclust._utils.arrays import Floats, Ints, Matrix, dense
from kernelclust._utils.checks import check_choice, check_number
from kernelclust._utils.sampling import draw_seed, generator, sample_indices, some_rows
from kernelclust._utils.threads import row_slices
from kernelclust.methods._fitting import Solution, fit_sample, takes_pairs
from kernelclust.methods._method import Method, seeded
from kernelclust.methods._metric import in_space, own_metric
from kernelclust.metrics._rows import checked_rows

# A name, several names, or names with their amounts.
Perturbation: TypeAlias = str | Sequence[str] | Mapping[str, Any]
# From a trial, its number and its own generator, to the changed trial.
Step: TypeAlias = Callable[["Trial", int, np.random.Generator], "Trial"]

_WIDTHS = ("sigma", "lam", "eps", "gamma", "bandwidth", "threshold", "distance_threshold")
_COUNTS = ("min_samples", "min_cluster_size", "n_neighbors")
# Parameters that set a scale, with the value that each must stay above.
_SCALES = {"m": 1, "resolution": 0} | dict.fromkeys(_WIDTHS + _COUNTS, 0)
_LARGEST_FACTOR = 1.25
_SPREADS = ("standard", "range", "robust", "absolute")
_SPREAD_ROWS = 5000
_MOST_DIMENSIONS = 100


@dataclass(frozen=True)
class Trial:
    """An estimator, all the rows, and the numbers of those on which it is to be fitted."""

    estimator: Any
    X: Matrix
    rows: Ints
    n_clusters: int | None = None  # of the partition that is judged
    has_columns: bool = True  # that mean something, as coordinates and matrices of pairs do not

    @classmethod
    def of(cls, estimator: Any, X: Matrix, metric: MetricLike = "auto") -> Self:
        """The unperturbed trial. A pipeline's earlier steps are fitted once, on all rows."""
        Method(type(estimator).__name__, estimator).check()
        while isinstance(estimator, Pipeline):
            X = clone(estimator[:-1]).fit_transform(X) if len(estimator) > 1 else X
            estimator = estimator[-1]
        estimator, metric = own_metric(estimator, metric)
        return cls.within(MetricSpace.of(checked_rows(X), metric), estimator)

    @classmethod
    def within(cls, space: MetricSpace, estimator: Any) -> Self:
        estimator, X = in_space(space, estimator)
        has_columns = space.coordinates is None and not takes_pairs(estimator)
        return cls(estimator, X, np.arange(X.shape[0]), has_columns=has_columns)

    def sampled(self, size: int, rng: np.random.Generator) -> Self:
        return replace(self, rows=self.rows[sample_indices(len(self.rows), size, rng)])

    def solve(self, rng: np.random.Generator) -> Solution:
        return fit_sample(seeded(self.estimator, draw_seed(rng)), self.X, self.rows)


def chosen_amounts(perturbation: Perturbation) -> dict[str, Any]:
    """The amount of each perturbation asked for, in the order in which they apply."""
    names = [perturbation] if isinstance(perturbation, str) else perturbation
    if not isinstance(names, Sequence | Mapping) or not names:
        raise ValueError(f"perturbation must be a name, a list or a dict; got {perturbation!r}.")
    for name in names:
        check_choice("perturbation", name, PERTURBATIONS)
    given = names if isinstance(names, Mapping) else {}
    return {name: given.get(name) for name in PERTURBATIONS if name in names}


def perturber(base: Trial, perturbation: Perturbation) -> Step:
    """The step that applies every perturbation asked for.

    If the estimator of `base` is fitted, parameters vary around the values that it chose.
    """
    steps = []
    for name, amount in chosen_amounts(perturbation).items():
        if name in _OF_COLUMNS and not base.has_columns:
            raise ValueError(
                f"{name!r} changes columns, which a precomputed matrix does not have, "
                "nor the coordinates of a metric."
            )
        make = PERTURBATIONS[name]
        steps.append(make(base) if amount is None else make(base, amount))

    def perturb(trial: Trial, number: int, rng: np.random.Generator) -> Trial:
        for step in steps:
            trial = step(trial, number, rng)
        return trial

    return perturb


def _seed(base: Trial, amount: None = None) -> Step:
    if amount is not None:
        raise ValueError(f"The perturbation 'seed' takes no amount; got {amount!r}.")
    return lambda trial, number, rng: trial  # every trial has a seed of its own


def _parameter(base: Trial, grid: Mapping[str, Any] | None = None) -> Step:
    if grid is None:
        return _jittered_scales(base.estimator)
    if not isinstance(grid, Mapping):
        raise ValueError(f"'parameter' takes a dict of values for each parameter; got {grid!r}.")
    method = Method(type(base.estimator).__name__, base.estimator).with_grid(grid)
    method.check()
    points = ParameterGrid(dict(method.grid))
    # Spread the trials over the grid, even where it has more points than there are trials.
    order = generator(0).permutation(len(points))
    return lambda trial, number, rng: _with(trial, points[order[number % len(order)]])


def _jittered_scales(estimator: Any) -> Step:
    params = estimator.get_params()
    in_use = {
        name: getattr(estimator, f"{name}_", params[name]) for name in _SCALES.keys() & params
    }
    values = {name: in_use[name] for name in sorted(in_use) if isinstance(in_use[name], Real)}
    if not values:
        raise ValueError(
            f"{type(estimator).__name__} has no width, radius or fuzziness to vary. Name the "
            "values to try, as in perturbation={'parameter': {'linkage': ['ward', 'average']}}."
        )

    held = {"nu": estimator.nu_} if hasattr(estimator, "nu_") else {}  # chosen with the width

    def scaled(name: str, factor: float) -> float:
        value: float = _SCALES[name] + factor * (values[name] - _SCALES[name])
        return round(value) if name in _COUNTS else value

    return lambda trial, number, rng: _with(
        trial, held | {name: scaled(name, _LARGEST_FACTOR ** rng.uniform(-1, 1)) for name in values}
    )


def _n_clusters(base: Trial, values: Sequence[int] | None = None) -> Step:
    name = Method("", base.estimator).k_parameter
    if name is None:
        raise ValueError(
            f"{type(base.estimator).__name__} takes no number of clusters: perturb 'parameter'."
        )
    if values is None:
        k = base.n_clusters or base.estimator.get_params()[name]
        check_number("n_clusters", k, at_least=1, whole=True)
        values = [k - 1, k + 1] if k > 2 else [k + 1]
    return _parameter(base, {name: values})


def _with(trial: Trial, params: Mapping[str, Any]) -> Trial:
    return replace(trial, estimator=clone(trial.estimator).set_params(**params))


def _subsample(base: Trial, share: float = 0.8) -> Step:
    check_number("The share of rows in a subsample", share, above=0, at_most=1)
    return lambda trial, number, rng: trial.sampled(math.ceil(share * len(trial.rows)), rng)


def _bootstrap(base: Trial, draws: float = 1.0) -> Step:
    """Rows drawn twice are used once: copies would look like clusters to a density method."""
    check_number("The draws per row of a bootstrap", draws, above=0)

    def step(trial: Trial, number: int, rng: np.random.Generator) -> Trial:
        n_rows = len(trial.rows)
        drawn = np.zeros(n_rows, dtype=bool)
        drawn[rng.integers(n_rows, size=math.ceil(draws * n_rows))] = True
        return replace(trial, rows=trial.rows[drawn])

    return step


def _noise(base: Trial, share: float = 0.1) -> Step:
    check_number("The amount of noise", share, at_least=0)
    deviations = (share * _spreads(base.X, "robust")).astype(base.X.dtype)

    def step(trial: Trial, number: int, rng: np.random.Generator) -> Trial:
        X = trial.X.copy()
        values, sizes = (X.data, deviations[X.indices]) if sparse.issparse(X) else (X, deviations)
        values += sizes * rng.standard_normal(values.shape, dtype=X.dtype)
        return replace(trial, X=X)

    return step


def _normalisation(base: Trial, kinds: Sequence[str] = _SPREADS) -> Step:
    """The total variance is kept, so that a width or radius that the user set still fits."""
    deviations = _spreads(base.X, "standard")
    factors = []
    for kind in np.atleast_1d(kinds).tolist() or [None]:
        check_choice("A normalisation", kind, _SPREADS)
        spreads = _spreads(base.X, kind)
        inverse = np.divide(1, spreads, out=np.zeros(len(spreads)), where=spreads > 0)
        gain = np.linalg.norm(deviations) / (np.linalg.norm(deviations * inverse) or 1)
        factors.append(np.where(spreads > 0, gain * inverse, 1).astype(base.X.dtype))

    def step(trial: Trial, number: int, rng: np.random.Generator) -> Trial:
        X, factor = trial.X, factors[number % len(factors)]
        return replace(
            trial, X=X @ sparse.diags_array(factor) if sparse.issparse(X) else X * factor
        )

    return step


def _features(base: Trial, share: float = 0.2) -> Step:
    check_number("The share of columns to drop", share, above=0, at_most=1)
    n_columns = base.X.shape[1]
    if n_columns == 1:
        raise ValueError("X has only one column, so none can be dropped.")
    n_kept = int(np.clip(round(n_columns * (1 - share)), 1, n_columns - 1))
    return lambda trial, number, rng: replace(
        trial, X=trial.X[:, sample_indices(n_columns, n_kept, rng)]
    )


def _projection(base: Trial, dimensions: int | None = None) -> Step:
    check_number("The dimensions of a projection", dimensions, at_least=1, whole=True, also=[None])
    size = dimensions or int(np.clip(math.ceil(base.X.shape[1] / 2), 2, _MOST_DIMENSIONS))

    def step(trial: Trial, number: int, rng: np.random.Generator) -> Trial:
        directions = rng.standard_normal((trial.X.shape[1], size), dtype=trial.X.dtype)
        return replace(trial, X=trial.X @ (directions / math.sqrt(size)))

    return step


def _spreads(X: Matrix, kind: str) -> Floats:
    """The spread of each column; the robust one equals the standard one on normal data."""
    probe = some_rows(X, _SPREAD_ROWS)
    probe = probe.tocsc() if sparse.issparse(probe) else probe
    spreads = []
    for columns in row_slices(X.shape[1], 512):
        block = dense(probe[:, columns]).astype(np.float64)
        block -= block[0]  # so that a constant column has no spread from rounding
        spread = block.std(axis=0)
        if kind == "range":
            spread = np.ptp(block, axis=0)
        elif kind == "absolute":
            spread = np.abs(block - block.mean(axis=0)).mean(axis=0)
        elif kind == "robust":
            middle = iqr(block, axis=0, scale="normal")
            spread = np.where(middle > 0, middle, spread)
        spreads.append(spread)
    return np.concatenate(spreads)


_OF_COLUMNS: dict[str, Callable[..., Step]] = {
    "noise": _noise,
    "normalisation": _normalisation,
    "features": _features,
    "projection": _projection,
}
PERTURBATIONS: dict[str, Callable[..., Step]] = {
    "seed": _seed,
    "parameter": _parameter,
    "n_clusters": _n_clusters,
    "subsample": _subsample,
    "bootstrap": _bootstrap,
    **_OF_COLUMNS,
}
