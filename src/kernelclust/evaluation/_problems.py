"""The data of a comparison: checked, sampled where large, and with its numbers of clusters."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kernelclust import datasets
from kernelclust._numerics.coordinates import MetricLike, MetricSpace
from kernelclust._utils.arrays import Ints, Matrix
from kernelclust._utils.checks import check_enough_rows, check_number
from kernelclust._utils.sampling import generator, sample_indices
from kernelclust.metrics._rows import checked_rows
from kernelclust.selection._auto_cluster import SEVERAL, AutoCluster, fit_coordinates

UNLABELLED = -1

_SAMPLE_ROWS = 1000
_ROWS_PER_CLUSTER = 20


@dataclass(frozen=True, eq=False)
class Problem:
    """One data set as every method sees it."""

    name: str
    space: MetricSpace
    rows: Ints  # the number of each row in the user's data
    truth: Ints | None  # class numbers, or UNLABELLED
    ks: tuple[int, ...]
    notes: tuple[str, ...] = ()

    @property
    def X(self) -> Matrix:
        return self.space.rows

    @property
    def index(self) -> pd.MultiIndex:
        return pd.MultiIndex.from_product([[self.name], self.rows], names=["dataset", "row"])


def named_data(X: Any, y: Any) -> dict[str, tuple[Any, Any]]:
    """`compare`'s first two arguments as rows and labels (or None) by name."""
    names = [X] if isinstance(X, str) else X
    bundled = isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)
    if not bundled and not isinstance(X, Mapping):
        return {"data": (X, y)}
    if y is not None:
        raise ValueError("y must be None when X names data sets: each brings its own labels.")
    if bundled:
        data = {name.lower(): datasets.load(name) for name in names}
    else:
        data = {
            str(name): item if isinstance(item, tuple) else (item, None) for name, item in X.items()
        }
    if not data:
        raise ValueError("X is empty: there is no data set to compare methods on.")
    if len({labels is None for _, labels in data.values()}) > 1:
        raise ValueError("Some data sets have labels and some have none: give all or none.")
    return data


def cluster_counts(n_clusters: int | Iterable[int] | None) -> tuple[int, ...]:
    if n_clusters is None:
        return ()
    counts = list(n_clusters) if isinstance(n_clusters, Iterable) else [n_clusters]
    if not counts:
        raise ValueError("n_clusters is an empty range.")
    for count in counts:
        check_number("n_clusters", count, at_least=2, whole=True)
    return tuple(sorted({int(count) for count in counts}))


def make_problem(
    name: str,
    X: Any,
    y: Any,
    ks: tuple[int, ...],
    max_rows: int | str | None,
    seed: int,
    metric: MetricLike = "auto",
) -> Problem:
    space, notes = MetricSpace.of(checked_rows(X), metric), []
    n_rows = space.X.shape[0]
    truth = None if y is None else _class_numbers(y, n_rows)
    if not ks and truth is not None:
        ks = (_class_count(truth),)
        notes.append(f"k = {ks[0]}, the number of classes, is given to both kinds of tuning.")
    elif not ks:
        auto = fit_coordinates(AutoCluster(SEVERAL, random_state=seed), space)
        ks = (auto.n_clusters_,)
        if auto.structure_ is None or auto.structure_.has_clusters:
            notes.append(f"k = {ks[0]} was chosen from the data by AutoCluster.")
        else:
            notes.append(f"There is no evidence of clusters, so the rows are only cut in {ks[0]}.")
    check_enough_rows(space.rows, ks[0])

    if isinstance(max_rows, str):
        max_rows = max(_SAMPLE_ROWS, _ROWS_PER_CLUSTER * ks[-1])
    rows = sample_indices(n_rows, max_rows or n_rows, generator(seed))
    if len(rows) < n_rows:
        space = space.subset(rows)
        notes.append(f"The methods were compared on a sample of {len(rows):,} of {n_rows:,} rows.")
        if truth is not None:
            if n_lost := np.setdiff1d(truth, [UNLABELLED, *truth[rows]]).size:
                notes.append(f"The sample has no row of {n_lost} rare class(es).")
            truth = truth[rows]
    if truth is not None and (n_unlabelled := int(np.sum(truth == UNLABELLED))):
        if n_unlabelled == len(truth):
            raise ValueError("No row of the sample has a label: raise max_rows.")
        notes.append(f"{n_unlabelled:,} row(s) without a label were clustered but not scored.")
    return Problem(name, space, rows, truth, ks, tuple(notes))


def _class_numbers(y: Any, n_rows: int) -> Ints:
    labels = np.asarray(y, dtype=object)
    if labels.shape not in {(n_rows,), (n_rows, 1)}:
        raise ValueError(f"y has shape {labels.shape}, but X has {n_rows} rows.")
    numbers, classes = pd.factorize(labels.ravel())
    if len(classes) < 2:
        raise ValueError(f"The labels hold {len(classes)} class(es); scoring needs at least 2.")
    return np.asarray(numbers)


def _class_count(truth: Ints) -> int:
    n_classes, n_labelled = int(truth.max()) + 1, int(np.sum(truth != UNLABELLED))
    if n_classes > max(10, n_labelled // 3):
        raise ValueError(
            f"The labels have {n_classes:,} distinct values in {n_labelled:,} rows, like ids or "
            "measurements. If they are classes, give the number of clusters."
        )
    return n_classes
