"""From a raw table to clusters that a person can explain and reuse."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from inspect import signature
from pathlib import Path
from typing import Any

import pandas as pd

from kernelclust._numerics.coordinates import MetricLike, MetricSpace
from kernelclust._utils.parameters import parameter
from kernelclust._utils.wording import listed
from kernelclust._warnings import kept_filters, recorded_warnings
from kernelclust.io._read_table import read_table
from kernelclust.io._writing import write_csv
from kernelclust.model import Model, save
from kernelclust.pipeline._checks import run_checks
from kernelclust.pipeline._clustering import Clustering
from kernelclust.pipeline._columns import readable_columns
from kernelclust.pipeline._commands import metric_argument
from kernelclust.pipeline._continuing import changes, continued_fit, numbers_like
from kernelclust.pipeline._dask import label_on_workers, read_on_workers, refit_on_workers
from kernelclust.pipeline._earlier import Earlier
from kernelclust.pipeline._numbering import numbers_by_size, renumbered
from kernelclust.pipeline._pictures import illustrate
from kernelclust.pipeline._profile import Profile
from kernelclust.pipeline._request import Announce, Request
from kernelclust.pipeline._rules import find_rules
from kernelclust.pipeline._source import open_source
from kernelclust.pipeline._status import count_statuses
from kernelclust.pipeline._summary import summarise
from kernelclust.preprocessing._table_preparer import TablePreparer
from kernelclust.report._folder import (
    LABELS_FILE,
    MODEL_FILE,
    PROFILE_FILE,
    RESULT_FILES,
    RULES_FILE,
)
from kernelclust.report._report import Report
from kernelclust.selection._auto_cluster import AutoCluster


@dataclass(repr=False, eq=False, kw_only=True)
class Segmentation(Report):
    """The result of `cluster`. `print` gives its text; a notebook shows its page.

    Attributes
    ----------
    labels : pandas.DataFrame
        What labels.csv holds: for each input row, in order, its ids, its `cluster`, its
        memberships if any, its `confidence`, and whether it is `unlike_any_cluster`.
    profile : pandas.DataFrame
        What profile.csv holds: a line for each mean, total and share of each `column`, clustered
        or not, with its figure in `cluster_0` and so on, and in `all` rows.
    rules : str or None
        What rules.sql holds: one SQL `CASE` expression that gives most rows their cluster.
    model : Model
        The preparation and the fitted rule. `model.assign(new_rows)` labels new rows.
    estimator : scikit-learn estimator
        The method as it was fitted to the prepared columns, or to a metric's coordinates.
    summary : dict
        Every figure and sentence of the report, as the plain data that summary.json holds.
    """

    labels: pd.DataFrame
    profile: pd.DataFrame
    rules: str | None
    model: Model
    estimator: Any


def cluster(
    data: Any,
    n_clusters: int | range | None = None,
    *,
    metric: MetricLike | None = None,
    method: Any = None,
    parameters: Mapping[str, Any] | None = None,
    min_cluster_size: int | None = None,
    like: Any = None,
    names: Mapping[int, str] | None = None,
    show_rows: bool = False,
    random_state: int = 0,
    **options: Any,
) -> Segmentation:
    """Prepare a raw table, cluster it and explain the result, as `kernelclust cluster` does.

    Parameters
    ----------
    data : path, name of a bundled data set, pandas or polars frame, array, or AnnData
    n_clusters : int or range, optional
        The number of clusters, or those to choose from. By default it is chosen from the data.
    metric : str or callable, optional
        As in `AutoCluster`, between the prepared rows. With "precomputed" or "similarity" the
        table's numbers are a square matrix.
    method : str or scikit-learn clusterer, optional
        A name from `kernelclust methods`. By default "auto", which is `AutoCluster`.
    parameters : mapping, optional
        Values for the method's parameters, in place of its defaults.
    min_cluster_size : int, optional
        The fewest rows in a cluster, for "auto" or a method with this parameter, such as HDBSCAN.
    like : Segmentation or path, optional
        An earlier result or its folder. The fit starts from its clusters, keeps their numbers and
        names, and takes over its method and column options unless others are given.
    names : mapping of cluster number to str, optional
        Names for the clusters, such as `{0: "Regulars"}`. Clusters are numbered largest first.
    show_rows : bool, default=False
        Whether the report and the summary may hold ids and single rows.
    random_state : int, default=0
    **options
        Those of `TablePreparer`, such as `label`, `ids` and `drop`, and for a file those of
        `read_table`, such as `sheet`. For AnnData, `use_rep` names what to cluster.

    Returns
    -------
    Segmentation
        With `labels`, `profile`, `model` and `summary`. `save(folder)` writes the command's files.
    """
    reading, preparing = (
        {name: value for name, value in options.items() if name in signature(taker).parameters}
        for taker in (read_table, TablePreparer)
    )
    if unknown := options.keys() - reading.keys() - preparing.keys():
        raise TypeError(f"cluster() got an unexpected keyword argument {min(unknown)!r}")
    if min_cluster_size is not None:
        parameters = {**(parameters or {}), "min_cluster_size": min_cluster_size}
    given = {"n_clusters": n_clusters, "method": method, "parameters": parameters, **options}
    given |= {"names": names, "show_rows": show_rows or None}
    arguments = [
        _as_argument(data, "table"),
        *(f"{name}={value!r}" for name, value in given.items() if value is not None),
        *([] if metric is None else [metric_argument(metric)]),
        *([] if like is None else [f"like={_as_argument(like, 'earlier')}"]),
        f"random_state={random_state}",
    ]
    request = Request(
        data=data,
        reading=reading,
        preparing=preparing,
        metric=metric,
        method=method,
        parameters=parameters or {},
        n_clusters=n_clusters,
        seed=random_state,
        rerun=f"kernelclust.cluster({', '.join(arguments)})",
        like=like,
        names=names or {},
        show_rows=show_rows,
    )
    with kept_filters:
        return segment(request)


def _as_argument(value: Any, variable: str) -> str:
    return repr(str(value)) if isinstance(value, str | Path) else variable


def segment(request: Request, announce: Announce = lambda step: None) -> Segmentation:
    """The steps of `cluster` and of its command.

    On Dask, the result's `labels` are those of a sample, and its `save` writes those of all rows.
    """
    earlier = None if request.like is None else Earlier.of(request.like)
    if earlier:
        request = request.following(earlier.settings(request.data, request.reading))
    if request.method is None:
        request = replace(request, method="auto")
    request.check()
    metric = request.metric or "auto"

    announce("Reading")
    if request.on_dask:
        source, partitions = read_on_workers(request)
    else:
        source = open_source(request.data, request.reading, request.preparing, metric)
        partitions = None

    announce("Preparing the columns")
    prepared = source.prepare(metric)
    # For "auto", `open_source` has looked for a matrix of pairs, before any scaling.
    X = prepared.X
    space = MetricSpace(X, metric, None, X) if metric == "auto" else MetricSpace.of(X, metric)
    rows = replace(prepared, X=space.rows)
    request = replace(request, space=space, scale_is_fixed=source.preparer.scale_is_fixed)

    announce("Clustering")
    places = earlier.places(source, prepared) if earlier else None
    with recorded_warnings() as warnings:
        if earlier and places:
            afresh, fit = continued_fit(request, earlier, places, rows.X)
        else:
            afresh, fit = request, request.fit(rows.X, request.n_clusters)
        if source.n_elsewhere:
            fit = refit_on_workers(fit, rows, source.preparer.recipe_, partitions)
    numbers = numbers_by_size(fit, rows.X)
    if earlier and places:
        numbers = numbers_like(earlier, places, fit.labels, numbers)
    fit, estimator = renumbered(fit, numbers, rows.X)
    changed = changes(earlier, places, fit.labels) if earlier and places else None

    announce("Labelling every row")
    model = Model.build(
        space.predictor(fit.predictor),
        prepared.X,
        fit.labels,
        preparer=source.preparer,
        dialect=source.dialect,
    )
    model = replace(model, names=_names(request, earlier, numbers.tolist()))
    confidence = fit.estimator.confidence_ if isinstance(fit.estimator, AutoCluster) else None
    table = model.label_table(prepared, fit.labels, confidence=confidence)
    all_labels, counts = (
        label_on_workers(model, partitions) if request.on_dask else (table, count_statuses(table))
    )

    # Refits from the earlier centres would call any clusters stable. The checks make a new
    # estimator for a fit of more rows than they have.
    checked = replace(fit, n_fitted=len(rows.X) + 1) if earlier else fit
    checks = run_checks(afresh, space, checked, announce, rows.missing)

    announce("Describing the clusters")
    columns = readable_columns(source, rows)
    clustering = Clustering(
        request, source, rows, columns, fit, model, table, counts, checks, warnings
    )
    profile = Profile(
        columns, fit.labels, totals=not source.n_elsewhere, show_rows=request.show_rows
    )
    rules = find_rules(source, rows, fit.labels)
    files: dict[str, Callable[[Path], object]] = {
        LABELS_FILE: partial(write_csv, all_labels),
        MODEL_FILE: partial(save, model),
        PROFILE_FILE: partial(write_csv, profile.frame()),
    }
    if rules:
        files[RULES_FILE] = partial(Path.write_text, data=rules.sql, encoding="utf-8", newline="")
    return Segmentation(
        summarise(clustering, profile, rules, changed) | {"files": [*files, *RESULT_FILES]},
        partial(illustrate, clustering),
        files,
        labels=table,
        profile=profile.frame(),
        rules=rules.sql if rules else None,
        model=model,
        estimator=estimator,
    )


def _names(request: Request, earlier: Earlier | None, numbers: list[int]) -> tuple[str, ...]:
    """A name or "" for every number used so far, so that a later fit reuses none of them."""
    if unknown := [number for number in request.names if number not in numbers]:
        raise ValueError(
            f"{parameter('names')}: there is no cluster {unknown[0]!r}. "
            f"The clusters are {listed(sorted(numbers), 20)}."
        )
    names = dict(enumerate(earlier.model.names if earlier else ())) | dict(request.names)
    return tuple(str(names.get(at, "")) for at in range(max([*names, *numbers], default=-1) + 1))
