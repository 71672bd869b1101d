"""A card for each cluster: its size, what sets it apart, its typical rows and its stability."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from kernelclust._utils.arrays import Floats, Ints
from kernelclust._utils.labels import NOISE
from kernelclust._utils.sampling import generator, sample_indices, stratified_sample
from kernelclust._utils.wording import date, listed
from kernelclust.pipeline._clustering import Clustering
from kernelclust.pipeline._traits import traits
from kernelclust.pipeline._verdict import steadiness

MOST_DESCRIBED = 50  # the largest clusters; smaller ones get a size and a stability only
_MOST_CELLS = 400_000  # of a cluster, and of the other rows, to take medians and shares from
_TYPICAL_ROWS = 3
_MOST_IDS = 2
_BLANK: dict[str, Any] = {"description": "", "traits": [], "typical_rows": [], "classes": {}}


def cluster_cards(clustering: Clustering) -> list[dict[str, Any]]:
    counts, jaccard = clustering.counts, clustering.checks.jaccard
    sizes = counts.sum(axis="columns")
    total, sizes = sizes.sum(), sizes.drop(NOISE, errors="ignore")
    portraits = dict(_portraits(clustering, sizes.nlargest(MOST_DESCRIBED).index))
    return [
        {
            "cluster": cluster,
            "size": size,
            "share": size / total,
            "stability": jaccard.get(cluster),
            "steadiness": steadiness(jaccard.get(cluster)),
            **counts.loc[cluster].to_dict(),
            **portraits.get(cluster, _BLANK),
        }
        for cluster, size in zip(sizes.index.tolist(), sizes.tolist(), strict=True)
    ]


def most_rows(clustering: Clustering) -> int:
    """Past this many rows, a card's figures come from a sample."""
    return max(_MOST_CELLS // len(clustering.rows.numeric), 500)


def named_rows(clustering: Clustering, chosen: Ints) -> list[dict[str, Any]]:
    """Each chosen row's place in the input, counted from 1, and its ids."""
    rows = clustering.rows
    return [
        {
            "row": clustering.source.row_number(place),
            "ids": rows.ids.iloc[place, :_MOST_IDS].to_dict(),
        }
        for place in np.flatnonzero(rows.kept)[chosen]
    ]


def _portraits(
    clustering: Clustering, clusters: Iterable[int]
) -> Iterator[tuple[int, dict[str, Any]]]:
    rows, labels, dates = clustering.rows, clustering.fit.labels, clustering.source.dates
    most, rng = most_rows(clustering), generator(0)
    sample = stratified_sample(labels, 10 * most)
    values = rows.values.iloc[sample].copy()  # the copy joins the columns into one quick block
    n_missing = values.isna().to_numpy().sum(axis=1)
    for cluster in clusters:
        inside = labels[sample] == cluster
        if not inside.any():  # on a Dask cluster, the rows in hand may lack it
            continue
        members, others = (
            among[sample_indices(len(among), most, rng)]
            for among in (np.flatnonzero(inside), np.flatnonzero(~inside))
        )
        found = traits(values.iloc[members], values.iloc[others], dates)
        columns = [trait["column"] for trait in found[:3]] or list(values.columns[:3])
        typical = members[_typical(rows.X[sample[members]], n_missing[members])]
        shown = _records(values[columns].iloc[typical], dates)
        named = zip(named_rows(clustering, sample[typical]), shown, strict=True)
        phrases = listed([trait["phrase"] for trait in found[:3]])
        portrait = {
            "description": phrases or ("no column sets it apart" if len(others) else "all rows"),
            "traits": found,
            "typical_rows": [row | {"values": record} for row, record in named],
            "classes": {} if rows.label is None else _commonest(rows.label[labels == cluster]),
        }
        yield cluster, portrait


def _typical(points: Floats, n_missing: Ints) -> Ints:
    """The rows nearest to the mean. An imputed, middling value makes no row typical."""
    distances = ((points - points.mean(axis=0)) ** 2).sum(axis=1)
    return np.lexsort((distances, n_missing))[:_TYPICAL_ROWS]


def _records(values: pd.DataFrame, dates: set[str]) -> list[dict[Any, Any]]:
    return [
        {name: date(value) if name in dates else value for name, value in record.items()}
        for record in values.to_dict("records")
    ]


def _commonest(classes: Any) -> dict[Any, int]:
    counts = pd.Series(classes).value_counts().head(3)
    return counts[counts > 0].to_dict()
