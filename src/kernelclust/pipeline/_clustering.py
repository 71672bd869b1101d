"""One partition of a table: what was asked, and what came of it."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import pandas as pd

from kernelclust._utils.arrays import Matrix
from kernelclust.methods._registry import find_method
from kernelclust.model import Model
from kernelclust.pipeline._source import Source
from kernelclust.preprocessing._recipe import Prepared
from kernelclust.selection._auto_cluster import AutoCluster
from kernelclust.selection._fit_method import Fit, fit_method

Announce: TypeAlias = Callable[[str], object]  # is told of each step as it begins


@dataclass(frozen=True)
class Request:
    """The method to fit, and the command or call that asked for it."""

    method: Any
    n_clusters: int | None
    seed: int
    rerun: str
    parameters: Mapping[str, Any] = field(default_factory=dict)

    @property
    def k_given(self) -> bool:
        in_estimator = not isinstance(self.method, str) and find_method(self.method).needs_k
        return self.n_clusters is not None or in_estimator

    def check(self) -> None:
        """Refuse an unknown method or an illegal parameter before the table is read."""
        if own_flag := self.parameters.keys() & {"n_clusters", "random_state"}:
            raise ValueError(f"{min(own_flag)} is no parameter of the method: use -k or --seed.")
        grid = {name: [value] for name, value in self.parameters.items()}
        find_method(self.method).with_grid(grid).check()

    def fit(self, X: Matrix, n_clusters: int | None) -> Fit:
        return fit_method(self.method, X, n_clusters, random_state=self.seed, **self.parameters)


@dataclass(frozen=True)
class Clustering:
    """On a Dask cluster, `source`, `rows`, `fit` and `table` are those of a sample."""

    request: Request
    source: Source
    rows: Prepared
    fit: Fit
    model: Model
    table: pd.DataFrame  # as in labels.csv

    @classmethod
    def of(cls, request: Request, source: Source, rows: Prepared, fit: Fit) -> "Clustering":
        model = Model.build(
            fit.predictor, rows.X, fit.labels, preparer=source.preparer, dialect=source.dialect
        )
        known = fit.estimator.confidence_ if isinstance(fit.estimator, AutoCluster) else None
        table = model.label_table(rows, fit.labels, confidence=known)
        return cls(request, source, rows, fit, model, table)


@contextmanager
def recorded_warnings() -> Iterator[list[str]]:
    """The texts of the block's warnings, for a report. They are still issued, afterwards."""
    texts: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield texts
    for text, category in {str(warning.message): warning.category for warning in caught}.items():
        if issubclass(category, UserWarning):
            texts.append(text)
        warnings.warn(text, category, stacklevel=4)
