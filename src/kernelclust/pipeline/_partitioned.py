"""`cluster` on a Dask cluster. The rows stay on the workers; a sample explains the result."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.base import clone

from kernelclust.cmeans._base import CentralClusterer
from kernelclust.io._writing import write_csv
from kernelclust.model import save
from kernelclust.pipeline._checks import gather_evidence
from kernelclust.pipeline._clustering import Announce, Clustering, Request, recorded_warnings
from kernelclust.pipeline._source import Source, shape
from kernelclust.pipeline._standing import standings, tally
from kernelclust.pipeline._summary import draw_clustering, summarise_clustering
from kernelclust.preprocessing._partitions import prepare_partitions, read_partitions, sample_rows
from kernelclust.preprocessing._recipe import Prepared
from kernelclust.preprocessing._table_preparer import TablePreparer
from kernelclust.report._folder import LABELS_FILE, MODEL_FILE, staged
from kernelclust.report._report import Report
from kernelclust.report._summary import Summary
from kernelclust.selection._fit_method import Fit


def open_partitions(
    folder: str, reading: Mapping[str, Any], preparing: Mapping[str, Any]
) -> tuple[Any, Source]:
    """A Parquet folder as a Dask frame, and a source that holds a sample of its rows."""
    if unused := reading.keys() - preparing.keys():
        raise ValueError(f"--{min(unused)} does not apply with --scheduler, which reads Parquet.")
    partitions = read_partitions(folder)
    preparer, sample = TablePreparer(**preparing).fit(partitions), sample_rows(partitions)
    name, n_rows = Path(folder).absolute().name, preparer.recipe_.n_rows
    summary = f"{shape(n_rows, sample.shape[1])}; {partitions.npartitions:,} Parquet partition(s)"
    return partitions, Source(name, sample, summary, preparer, n_elsewhere=n_rows - len(sample))


def segment_partitions(
    partitions: Any, source: Source, request: Request, announce: Announce, out: Path, *, force: bool
) -> Summary:
    """Cluster and write the result. The labels go to the file a partition at a time."""
    announce("Clustering")
    rows = source.prepare()
    with recorded_warnings() as cautions:
        fit = request.fit(rows.X, request.n_clusters)
        if source.n_elsewhere:
            fit = _on_all_rows(fit, rows, source, partitions)
    clustering = Clustering.of(request, source, rows, fit)
    evidence = gather_evidence(clustering, announce)
    tallies = []

    def tallied() -> Iterator[pd.DataFrame]:
        for table in clustering.model.assign_partitions(partitions):
            tallies.append(tally(standings(table)))
            yield table

    with staged(out, force=force) as stage:
        announce("Labelling every row")
        write_csv(tallied(), stage / LABELS_FILE)
        announce("Writing the report")
        counts = pd.concat(tallies).groupby(level="cluster").sum()
        summary = summarise_clustering(clustering, evidence, counts, cautions)
        draw = partial(draw_clustering, clustering, evidence)
        Report(summary, draw, {MODEL_FILE: partial(save, clustering.model)}).write(stage)
    return summary


def _on_all_rows(fit: Fit, sample: Prepared, source: Source, partitions: Any) -> Fit:
    """The sample's fit, repeated on the workers if its method can be."""
    size = f"a sample of {len(sample.X):,} rows"
    if not isinstance(fit.estimator, CentralClusterer):
        note = f"The clusters were found on {size}; the workers then labelled every row."
        return replace(fit, notes=(*fit.notes, note))
    estimator = clone(fit.estimator).set_params(**fit.parameters)
    predictor = estimator.fit(prepare_partitions(source.preparer, partitions).persist()).predictor_
    note = f"The fit and the sizes use every row; the other figures come from {size}."
    return replace(
        fit, labels=predictor.labels(sample.X), predictor=predictor, notes=(*fit.notes, note)
    )
