"""What the workers of a Dask cluster do for `cluster`. The other steps see a sample of the rows."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.base import clone

from kernelclust._utils.parameters import parameter
from kernelclust.cmeans._base import CentralClusterer
from kernelclust.io._spelling import counted, shape
from kernelclust.model import Model
from kernelclust.pipeline._request import Request
from kernelclust.pipeline._source import Source
from kernelclust.pipeline._status import count_statuses
from kernelclust.preprocessing._partitions import prepare_partitions, read_partitions, sample_rows
from kernelclust.preprocessing._recipe import Prepared, Recipe
from kernelclust.preprocessing._table_preparer import TablePreparer
from kernelclust.selection._fit_method import Fit


def read_on_workers(request: Request) -> tuple[Source, Any]:
    """A source that holds a sample of a Parquet folder's rows, and all of them as a Dask frame."""
    if unused := request.reading.keys() - request.preparing.keys():
        option, scheduler = parameter(min(unused)), parameter("scheduler")
        raise ValueError(f"{option} does not apply with {scheduler}, which reads Parquet.")
    partitions = read_partitions(request.data)
    preparer, sample = TablePreparer(**request.preparing).fit(partitions), sample_rows(partitions)
    name, n_rows = Path(request.data).absolute().name, preparer.recipe_.n_rows
    parts = counted(partitions.npartitions, "Parquet partition")
    summary = f"{shape(n_rows, sample.shape[1])}; {parts}"
    return Source(name, sample, summary, preparer, n_elsewhere=n_rows - len(sample)), partitions


def refit_on_workers(fit: Fit, sample: Prepared, recipe: Recipe, partitions: Any) -> Fit:
    """The sample's fit, repeated on all rows with its fitted values, if its method can be."""
    size = f"a sample of {len(sample.X):,} rows"
    if not isinstance(fit.estimator, CentralClusterer):
        note = f"The clusters were found on {size}; the workers then labelled every row."
        return replace(fit, notes=(*fit.notes, note))
    estimator = clone(fit.estimator).set_params(**fit.parameters)
    predictor = estimator.fit(prepare_partitions(recipe, partitions).persist()).predictor_
    note = f"The fit and the sizes use every row; the other figures come from {size}."
    return replace(
        fit, labels=predictor.labels(sample.X), predictor=predictor, notes=(*fit.notes, note)
    )


def label_on_workers(model: Model, partitions: Any) -> tuple[Iterator[pd.DataFrame], pd.DataFrame]:
    """Each partition's labels, which wait on the workers until read, and their `count_statuses`."""
    import dask

    shared = dask.delayed(model, traverse=False)
    tables = dask.persist(*(shared.assign(part).table for part in partitions.to_delayed()))
    counts = pd.concat(dask.compute(*map(dask.delayed(count_statuses), tables)))
    return (table.compute() for table in tables), counts.groupby(level="cluster").sum()
