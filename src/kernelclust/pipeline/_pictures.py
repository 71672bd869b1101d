"""What only the page shows: maps, other numbers of clusters, and the rows to search."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from kernelclust._utils.arrays import Ints
from kernelclust._utils.labels import NOISE
from kernelclust._utils.sampling import stratified_sample
from kernelclust._utils.wording import listed, percent
from kernelclust._warnings import ignored_warnings
from kernelclust.io._frames import as_text
from kernelclust.methods._registry import find_method
from kernelclust.pipeline._cards import portraits
from kernelclust.pipeline._checks import count_clusters
from kernelclust.pipeline._clustering import Clustering
from kernelclust.pipeline._numbering import numbers_by_size
from kernelclust.pipeline._status import statuses
from kernelclust.preprocessing._places import PlaceCoding
from kernelclust.selection._auto_cluster import AutoCluster

_MOST_LEVELS = 3  # besides the result's own
_MOST_IN_LEVEL = 30  # clusters
_MOST_REFIT_CELLS = 2_000_000
_LEAST_PART = 0.1  # of a cluster, to be named among those that it is made from
_MOST_ROW_BYTES = 2_000_000


def illustrate(clustering: Clustering) -> dict[str, Any]:
    from kernelclust.report import _galleries as galleries  # Matplotlib is slow to load
    from kernelclust.report.plots._maps import MOST_POINTS
    from kernelclust.report.plots._style import cluster_colours

    rows, labels, checks = clustering.rows, clustering.fit.labels, clustering.checks
    shown = stratified_sample(labels, MOST_POINTS)
    view = _view(clustering, shown)
    confidence = statuses(clustering.table.iloc[np.flatnonzero(rows.kept)[shown]])["confidence"]
    own_map = galleries.map_picture(view, labels[shown], confidence)
    levels: list[dict[str, Any]] = [{"k": count_clusters(labels), "map": own_map, "clusters": []}]
    for other in list(_other_levels(clustering)):
        picture, clusters = galleries.map_picture(view, other[shown]), _level(clustering, other)
        levels.append({"k": count_clusters(other), "map": picture, "clusters": clusters})
    checked = rows.X[checks.sample], labels[checks.sample]
    return {
        "levels": sorted(levels, key=lambda level: level["k"]),
        "caption": view.caption,
        "n_drawn": len(shown),
        "colours": cluster_colours(max(len(clustering.model.names), _MOST_IN_LEVEL)),
        "silhouette": None if checks.silhouette is None else galleries.silhouette_picture(*checked),
        "rows": _searchable(clustering) if clustering.request.show_rows else None,
    }


def _view(clustering: Clustering, shown: Ints) -> Any:
    from kernelclust.report import _projection as projection

    rows, columns, labels = clustering.rows, clustering.columns, clustering.fit.labels[shown]

    def in_own_units(names: list[str]) -> Any:
        values = columns.values[names].iloc[shown]
        return values.fillna(values.median()).to_numpy(), names

    for column in clustering.source.preparer.columns_:
        if isinstance(column.coding, PlaceCoding):
            return projection.places(*in_own_units([column.name, column.coding.latitude]))
    names = list(clustering.source.preparer.get_feature_names_out())
    if (space := clustering.request.space) and space.coordinates is not None:
        names = [f"Coordinate {place + 1}" for place in range(rows.X.shape[1])]
    drawable = {name for name, style in columns.styles.items() if style.kind != "date"}
    if len(names) <= 2 and set(names) <= drawable:
        return projection.project_bulk(*in_own_units(names))
    # The rows as the method saw them.
    rule = getattr(clustering.fit.estimator, "predictor_", None)
    represent = getattr(rule, "representation", None) or np.asarray
    return projection.revealing(rows.X[shown], names, labels, represent)


def _other_levels(clustering: Clustering) -> Iterator[Ints]:
    """The labels that asking for a few other numbers of clusters gives, exactly."""
    request, X, k = clustering.request, clustering.rows.X, count_clusters(clustering.fit.labels)
    estimator = clustering.fit.estimator
    if request.like is not None or request.on_dask or X.size > _MOST_REFIT_CELLS:
        return
    if find_method(request.method).k_parameter is None or k > _MOST_IN_LEVEL:
        return
    runners_up = list(getattr(estimator, "alternatives_", {"n_clusters": []})["n_clusters"])
    asked = request.n_clusters if isinstance(request.n_clusters, range) else range(len(X))
    near = dict.fromkeys([*runners_up[:_MOST_LEVELS], k + 1, k - 1, k + 2])
    counts = [int(count) for count in near if count != k and 1 < count <= _MOST_IN_LEVEL]
    for count in [count for count in counts if count in asked][:_MOST_LEVELS]:
        with suppress(ValueError), ignored_warnings():  # such as too few distinct rows
            if isinstance(estimator, AutoCluster):
                labels = estimator.labels_at(count)
            else:
                fit = request.fit(X, count)
                labels = np.append(numbers_by_size(fit, X), NOISE)[fit.labels]
            if count_clusters(labels) == count:
                yield labels


def _level(clustering: Clustering, labels: Ints) -> list[dict[str, Any]]:
    """Each cluster at another level, and which of the result's clusters it merges or splits."""
    overlaps = pd.crosstab(labels, clustering.fit.labels)
    taken = overlaps / overlaps.sum()
    clusters = overlaps.index.drop([NOISE], errors="ignore")
    described, records = portraits(clustering, labels, clusters), []
    for cluster in clusters:
        counts, shares = overlaps.loc[cluster].sort_values(ascending=False), taken.loc[cluster]
        named = (counts >= _LEAST_PART * counts.sum()) | (shares[counts.index] >= 0.5)
        parts = [
            f"{'all' if shares[own] == 1 else percent(shares[own])} of "
            + ("the noise" if own == NOISE else f"cluster {own}")
            for own in counts.index[named | (counts == counts.max())]
        ]
        description = described[cluster]["description"]
        record = {"cluster": cluster, "size": counts.sum(), "description": description}
        records.append(record | {"origin": listed(parts, _MOST_IN_LEVEL)})
    return records


def _searchable(clustering: Clustering) -> dict[str, Any]:
    """As many rows as the page has room for: each one's number, ids and cluster, as text."""
    table = clustering.table.loc[:, :"cluster"].head(_MOST_ROW_BYTES // 16)
    numbers = [str(clustering.source.row_number(place)) for place in range(len(table))]
    cells = [as_text(column).fill_null("").to_pylist() for _, column in table.items()]
    lines = list(zip(numbers, *cells, strict=True))
    # In a page, each of <, >, & and ' takes six letters.
    texts = map(json.dumps, lines)
    sizes = np.cumsum([len(text) + 5 * sum(map(text.count, "<>&'")) for text in texts])
    room = np.searchsorted(sizes, _MOST_ROW_BYTES)
    return {"headers": ["Row", *table.columns[:-1], "Cluster"], "lines": lines[:room]}
