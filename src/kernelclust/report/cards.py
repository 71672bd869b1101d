"""A card for each cluster: its size, what sets it apart, its typical rows and its stability."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from kernelclust.core.arrays import NOISE, Ints, generator, sample_indices
from kernelclust.report.clustering import Clustering
from kernelclust.report.traits import traits
from kernelclust.report.verdict import steadiness
from kernelclust.report.wording import listed

MOST_DESCRIBED = 50  # the largest clusters; smaller ones get a size and a stability only
_MOST_CELLS = 400_000  # of a cluster, and of the other rows, to take medians and shares from
_TYPICAL_ROWS = 3
_MOST_IDS = 2


def cluster_cards(
    clustering: Clustering, counts: pd.DataFrame, jaccard: dict[int, float]
) -> list[dict[str, Any]]:
    sizes = counts.sum(axis="columns")
    total, sizes = sizes.sum(), sizes.drop(NOISE, errors="ignore")
    described = set(sizes.nlargest(MOST_DESCRIBED).index)
    return [
        {
            "cluster": cluster,
            "size": size,
            "share": size / total,
            "stability": jaccard.get(cluster),
            "steadiness": steadiness(jaccard.get(cluster)),
            **counts.loc[cluster].to_dict(),
            **(_portrait(clustering, cluster) if cluster in described else _BLANK),
        }
        for cluster, size in zip(sizes.index.tolist(), sizes.tolist(), strict=True)
    ]


_BLANK: dict[str, Any] = {"description": "", "traits": [], "typical_rows": [], "classes": {}}


def _portrait(clustering: Clustering, cluster: int) -> dict[str, Any]:
    rows, inside = clustering.rows, clustering.fit.labels == cluster
    if not inside.any():  # on a Dask cluster, the sample may have missed it
        return _BLANK
    most, rng = max(_MOST_CELLS // rows.X.shape[1], 500), generator(0)
    members, others = (
        among[sample_indices(len(among), most, rng)]
        for among in (np.flatnonzero(inside), np.flatnonzero(~inside))
    )
    found = traits(rows.values.iloc[members], rows.values.iloc[others])
    columns = [trait["column"] for trait in found[:3]] or list(rows.values.columns[:3])
    phrases = listed([trait["phrase"] for trait in found[:3]])
    classes = {}
    if rows.label is not None:
        counted = pd.Series(rows.label[inside]).value_counts().head(3)
        classes = counted[counted > 0].to_dict()
    return {
        "description": phrases or ("no one column sets it apart" if len(others) else "all rows"),
        "traits": found,
        "typical_rows": shown_rows(clustering, _typical(clustering, members), columns),
        "classes": classes,
    }


def _typical(clustering: Clustering, members: Ints) -> Ints:
    """The rows nearest to the mean. A gap filled with a middling value makes no row typical."""
    points = clustering.rows.X[members]
    distances = ((points - points.mean(axis=0)) ** 2).sum(axis=1)
    gaps = clustering.rows.values.iloc[members].isna().sum(axis="columns")
    return members[np.lexsort((distances, gaps))[:_TYPICAL_ROWS]]


def shown_rows(
    clustering: Clustering, chosen: Ints, columns: Sequence[str] = ()
) -> list[dict[str, Any]]:
    """Each chosen row's place in the input, counted from 1, with its ids and some values."""
    rows = clustering.rows
    places = np.flatnonzero(rows.kept)[chosen]
    return [
        {
            "row": place + 1,
            "ids": rows.ids.iloc[place, :_MOST_IDS].to_dict(),
            "values": {column: rows.values[column].iloc[index] for column in columns},
        }
        for place, index in zip(places, chosen, strict=True)
    ]
