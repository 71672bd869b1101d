"""A clustering method as the registry holds it: an estimator, a grid and a size limit."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeAlias

from sklearn.base import BaseEstimator, clone
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import Pipeline

from kernelclust._base import Clusterer
from kernelclust._utils.arrays import Ints
from kernelclust._utils.sampling import generator, sample_indices
from kernelclust.methods._grids import Params, Scales

Axis: TypeAlias = Iterable[Any] | Callable[[Scales, Params], Iterable[Any]]


@dataclass(frozen=True, eq=False)
class Method:
    """A clustering method that `compare` can sweep and `fit_method` can fit.

    Parameters
    ----------
    name : str
    estimator : scikit-learn clusterer
        Cloned for each fit, with its number of clusters and its seed replaced.
    grid : mapping of parameter name to values
        In place of values, a function of the data's `Scales` and the parameters before it.
    family, summary : str
        For listings.
    scaled : mapping of parameter name to function
        Defaults that depend on the data, used where the grid sets no value.
    distance : function, optional
        From a Minkowski power to the estimator's parameters, where it takes other distances.
    max_rows : int, optional
        Past this size the method is fitted on a sample, and the other rows are assigned.
    repeated : bool, default=True
        Whether a comparison repeats the fit with other seeds, if the estimator takes one.
    restarts : bool, default=True
        If false, a comparison sets `n_init=1`, so that each run is one start.
    with_default : bool, default=True
        Whether a comparison also tries the default fit. A user's grid turns that off.
    """

    name: str
    estimator: Any
    grid: Mapping[str, Axis] = field(default_factory=dict)
    family: str = "own"
    summary: str = ""
    scaled: Mapping[str, Callable[[Scales, Params], Any]] = field(default_factory=dict)
    distance: Callable[[float], Params] | None = None
    max_rows: int | None = None
    repeated: bool = True
    restarts: bool = True
    with_default: bool = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "grid", {name: _as_axis(v) for name, v in self.grid.items()})

    @property
    def k_parameter(self) -> str | None:
        """The parameter that takes the number of clusters; None if the method has none."""
        prefix, last = "", self.estimator
        if isinstance(last, Pipeline):
            prefix, last = f"{last.steps[-1][0]}__", last[-1]
        name = "n_components" if isinstance(last, GaussianMixture) else "n_clusters"
        cut_by_distance = getattr(last, "distance_threshold", None) is not None
        return (
            prefix + name if name in last.get_params(deep=False) and not cut_by_distance else None
        )

    @property
    def needs_k(self) -> bool:
        """Whether the method must be told the number of clusters."""
        name = self.k_parameter
        return name is not None and self.estimator.get_params()[name] is not None

    @property
    def is_random(self) -> bool:
        return self.repeated and bool(_seed_parameters(self.estimator))

    def samples(self, n_rows: int) -> bool:
        return self.max_rows is not None and n_rows > self.max_rows

    def sample(self, n_rows: int, seed: int) -> Ints:
        """The numbers of the rows to fit to: all of them, up to the size limit."""
        return sample_indices(n_rows, self.max_rows or n_rows, generator(seed))

    def sample_note(self, n_rows: int) -> str:
        return (
            f"{self.name} was fitted on a sample of {self.max_rows:,} of the {n_rows:,} rows; "
            "the others were assigned afterwards."
        )

    def with_grid(self, grid: Mapping[str, Axis]) -> Self:
        """The method with these axes in place of its own of the same names."""
        # New axes come first, since the functions among its own may depend on them.
        new = {name: axis for name, axis in grid.items() if name not in self.grid}
        return replace(self, grid={**new, **self.grid, **grid}, with_default=False)

    def with_values(self, params: Params) -> Self:
        return self.with_grid({name: [value] for name, value in params.items()})

    def check(self) -> None:
        """Refuse what is no clusterer, an unknown key in the grid, and an illegal value."""
        if not (
            isinstance(self.estimator, BaseEstimator) and hasattr(self.estimator, "fit_predict")
        ):
            raise ValueError(
                f"{self.estimator!r} is no scikit-learn clusterer: give an instance of a class "
                "that inherits from sklearn.base.BaseEstimator and has fit_predict."
            )
        known = self.estimator.get_params()
        _check_params(self.name, self.estimator)
        for name, axis in self.grid.items():
            if name not in known:
                raise ValueError(
                    f"{self.name} has no parameter {name!r}; it has {', '.join(sorted(known))}."
                )
            if name in _seed_parameters(self.estimator):
                raise ValueError(f"{name} cannot be swept: each of the repeats has its own seed.")
            if callable(axis):
                continue
            if not list(axis):
                raise ValueError(f"The grid of {self.name} has no values for {name}.")
            for value in axis:
                _check_params(self.name, clone(self.estimator).set_params(**{name: value}))

    def points(
        self, scales: Scales, ks: Sequence[int] = (), powers: Sequence[float] = (2,)
    ) -> list[Params]:
        """Every combination of a number of clusters, a Minkowski power and the grid."""
        axes: dict[str, Axis] = {}
        if self.k_parameter is not None and self.k_parameter not in self.grid:
            axes["n_clusters"] = ks
        if self.distance is not None and list(powers) != [2]:
            axes["minkowski_p"] = powers
        points: list[Params] = [{}]
        for name, axis in {**axes, **self.grid}.items():
            points = [
                {**point, name: value}
                for point in points
                for value in (dict.fromkeys(axis(scales, point)) if callable(axis) else axis)
            ]
        return points

    def configure(self, scales: Scales, point: Params) -> Any:
        """A new estimator for one of `points`."""
        params = {name: f(scales, point) for name, f in self.scaled.items() if name not in point}
        for name, value in point.items():
            if name == "minkowski_p" and self.distance is not None:
                params.update(self.distance(value))
            else:
                params[self.k_parameter or name if name == "n_clusters" else name] = value
        return clone(self.estimator).set_params(**params)


def seeded(estimator: Any, seed: int) -> Any:
    """A clone with `seed` as every `random_state` in it."""
    return clone(estimator).set_params(**dict.fromkeys(_seed_parameters(estimator), seed))


def _seed_parameters(estimator: Any) -> list[str]:
    return [name for name in estimator.get_params() if name.split("__")[-1] == "random_state"]


def _as_axis(values: Any) -> Axis:
    """A function stays one; a lone value becomes a list."""
    if isinstance(values, Iterable) and not isinstance(values, str):
        return list(values)
    axis: Axis = values if callable(values) else [values]
    return axis


def _check_params(name: str, estimator: Any) -> None:
    for part in [estimator, *estimator.get_params().values()]:
        if isinstance(part, Clusterer):
            try:
                part.check_params()
            except ValueError as error:
                raise ValueError(f"{name}: {error}") from None


def describe(point: Params) -> str:
    """A setting in short, without its number of clusters."""
    return ", ".join(
        f"{name}={_short(name, value)}" for name, value in point.items() if name != "n_clusters"
    )


def _short(name: str, value: Any) -> str:
    if not isinstance(value, float):
        return str(getattr(value, "__name__", value))
    if name == "m":  # what matters is how far it is from 1
        return f"{1 + float(f'{value - 1:.2g}'):.10g}"
    return f"{float(f'{value:.3g}'):g}"
