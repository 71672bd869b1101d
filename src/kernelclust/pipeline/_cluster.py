"""From a raw table to clusters that a person can explain and reuse."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from inspect import signature
from pathlib import Path
from typing import Any

import pandas as pd

from kernelclust._warnings import kept_filters, recorded_warnings
from kernelclust.io._read_table import read_table
from kernelclust.io._writing import write_csv
from kernelclust.model import Model, save
from kernelclust.pipeline._checks import run_checks
from kernelclust.pipeline._clustering import Clustering
from kernelclust.pipeline._dask import label_on_workers, read_on_workers, refit_on_workers
from kernelclust.pipeline._request import Announce, Request
from kernelclust.pipeline._source import open_source
from kernelclust.pipeline._status import count_statuses
from kernelclust.pipeline._summary import illustrate, summarise
from kernelclust.preprocessing._table_preparer import TablePreparer
from kernelclust.report._folder import LABELS_FILE, MODEL_FILE
from kernelclust.report._report import Report
from kernelclust.selection._auto_cluster import AutoCluster


@dataclass(repr=False, eq=False, kw_only=True)
class Segmentation(Report):
    """The result of `cluster`. `print` gives its text; a notebook shows its page.

    Attributes
    ----------
    labels : pandas.DataFrame
        What labels.csv holds: for each input row, in order, its ids, its `cluster`, its
        memberships or confidence, and whether it is `unlike_any_cluster`.
    model : Model
        The preparation and the fitted rule. `model.assign(new_rows)` labels new rows.
    estimator : scikit-learn estimator
        The method as it was fitted to the prepared columns.
    summary : dict
        Every figure and sentence of the report, as the plain data that summary.json holds.
    """

    labels: pd.DataFrame
    model: Model
    estimator: Any


def cluster(
    data: Any,
    n_clusters: int | None = None,
    *,
    method: Any = "auto",
    parameters: Mapping[str, Any] | None = None,
    random_state: int = 0,
    **options: Any,
) -> Segmentation:
    """Prepare a raw table, cluster it and explain the result, as `kernelclust cluster` does.

    Parameters
    ----------
    data : path, name of a bundled data set, pandas or polars frame, or array
    n_clusters : int, optional
        By default it is chosen from the data, and may be one.
    method : str or scikit-learn clusterer, default="auto"
        A name from `kernelclust methods`. "auto" is `AutoCluster`.
    parameters : mapping, optional
        Values for the method's parameters, in place of its defaults.
    random_state : int, default=0
    **options
        Those of `TablePreparer`, such as `label`, `ids` and `drop`, and for a file those of
        `read_table`, such as `sheet`.

    Returns
    -------
    Segmentation
        With `labels`, `model` and `summary`. Its `save(folder)` writes the command's files.
    """
    reading, preparing = (
        {name: value for name, value in options.items() if name in signature(taker).parameters}
        for taker in (read_table, TablePreparer)
    )
    if unknown := options.keys() - reading.keys() - preparing.keys():
        raise TypeError(f"cluster() got an unexpected keyword argument {min(unknown)!r}")
    given = {"n_clusters": n_clusters, "method": method, "parameters": parameters, **options}
    arguments = [
        repr(str(data)) if isinstance(data, str | Path) else "table",
        *(f"{name}={value!r}" for name, value in given.items() if value is not None),
        f"random_state={random_state}",
    ]
    request = Request(
        data=data,
        reading=reading,
        preparing=preparing,
        method=method,
        parameters=parameters or {},
        n_clusters=n_clusters,
        seed=random_state,
        rerun=f"kernelclust.cluster({', '.join(arguments)})",
    )
    with kept_filters:
        return segment(request)


def segment(request: Request, announce: Announce = lambda step: None) -> Segmentation:
    """The steps of `cluster` and of its command.

    On Dask, the result's `labels` are those of a sample, and its `save` writes those of all rows.
    """
    request.check()

    announce("Reading")
    if request.on_dask:
        source, partitions = read_on_workers(request)
    else:
        source, partitions = open_source(request.data, request.reading, request.preparing), None

    announce("Preparing the columns")
    rows = source.prepare()

    announce("Clustering")
    with recorded_warnings() as warnings:
        fit = request.fit(rows.X, request.n_clusters)
        if source.n_elsewhere:
            fit = refit_on_workers(fit, rows, source.preparer, partitions)

    announce("Labelling every row")
    model = Model.build(
        fit.predictor, rows.X, fit.labels, preparer=source.preparer, dialect=source.dialect
    )
    confidence = fit.estimator.confidence_ if isinstance(fit.estimator, AutoCluster) else None
    table = model.label_table(rows, fit.labels, confidence=confidence)
    all_labels, counts = (
        label_on_workers(model, partitions) if request.on_dask else (table, count_statuses(table))
    )

    checks = run_checks(request, rows.X, fit, announce)

    announce("Describing the clusters")
    clustering = Clustering(request, source, rows, fit, model, table, counts, checks, warnings)
    return Segmentation(
        summarise(clustering),
        partial(illustrate, clustering),
        {LABELS_FILE: partial(write_csv, all_labels), MODEL_FILE: partial(save, model)},
        labels=table,
        model=model,
        estimator=fit.estimator,
    )
