"""The pictures of the pages: of one clustering, and of several methods on one data set."""

from typing import Any

import numpy as np
import pandas as pd

from kernelclust._utils.arrays import Floats, Ints
from kernelclust._utils.labels import numbered_like
from kernelclust._utils.sampling import generator, sample_indices
from kernelclust.evaluation._comparison import Comparison
from kernelclust.evaluation._score_tables import SCORE_TITLES
from kernelclust.metrics._rows import checked_rows
from kernelclust.report import plots
from kernelclust.report._projection import Projection, project_bulk
from kernelclust.report.plots._pictures import Picture

_MOST_POINTS = 1_500


def map_picture(view: Projection, labels: Ints, confidence: Any = None) -> Picture:
    picture = Picture("Map of the rows")
    with picture.drawing((6.4, 4.1), (0.85, 0.55)) as ax:
        if view.aspect:
            ax.set_aspect(view.aspect, "datalim")
        plots.cluster_map(view.points, labels, confidence=confidence, names=view.axes, ax=ax)
        if not any(view.axes):
            ax.set(xticks=[], yticks=[], xlabel="", ylabel="")
    return picture


def silhouette_picture(X: Floats, labels: Ints) -> Picture:
    picture = Picture("Silhouette of each row")
    with picture.drawing((4.4, 3.0), (0.55, 0.55)) as ax:
        plots.silhouette(X, labels, ax=ax)
    return picture


def gallery(name: str, X: Any, y: Any, result: Any, swept: Comparison) -> dict[str, Any]:
    """The partitions of `result` and their agreement, and the heat maps of `swept`."""
    methods = result.table.loc[result.table["dataset"] == name, "method"]
    partitions = result.partitions.loc[name].reindex(columns=methods).dropna(axis="columns")
    return {
        **_maps(checked_rows(X), y, partitions.astype(np.intp)),
        "heat_maps": _heat_maps(swept.settings[swept.settings["dataset"] == name], swept.score),
        "repeats": swept.runs["run"].nunique(),
        "score": SCORE_TITLES[swept.score],
        "agreement": _agreement(partitions) if partitions.shape[1] > 1 else None,
    }


def _maps(X: Any, y: Any, partitions: pd.DataFrame) -> dict[str, Any]:
    shown = partitions.iloc[sample_indices(len(partitions), _MOST_POINTS, generator(0))]
    rows = shown.index.to_numpy()
    labellings: dict[str, Ints] = {str(method): shown[method].to_numpy() for method in shown}
    if y is not None:
        classes = pd.factorize(np.asarray(y, dtype=object).ravel()[rows])[0]
        labellings = {"Known classes": classes, **labellings}
    view, maps = project_bulk(X[rows]), []
    for title, labels in labellings.items():
        reference = next(iter(labellings.values()))
        coloured = numbered_like(reference, labels)
        strength = None if labels is reference else np.where(coloured == reference, 0.5, 1)
        maps.append(Picture(title))
        with maps[-1].drawing((2.2, 1.8), (0.08, 0.08)) as ax:
            ax.set_axis_off()
            plots.cluster_map(view.points, coloured, confidence=strength, numbered=False, ax=ax)
    return {"maps": maps, "view": view.caption}


def _heat_maps(settings: pd.DataFrame, score: str) -> list[Picture]:
    columns = ["method", score, "param_sigma", "fuzziness"]
    scored = settings.reindex(columns=columns).dropna(subset=[score, "param_sigma"])
    # The criterion compares the settings of one method only, so it has no common scale.
    limits = None if score == "criterion" else (scored[score].min(), scored[score].max())
    pictures = []
    for method, rows in scored.groupby("method", sort=False):
        y = "fuzziness" if rows["fuzziness"].notna().any() else None
        pictures.append(Picture(str(method)))
        with pictures[-1].drawing((4.6, 1.8 if y else 1), (0.5, 0.48)) as ax:
            plots.score_heatmap(rows, score, y=y, limits=limits, ax=ax)
    return pictures


def _agreement(partitions: pd.DataFrame) -> Picture:
    picture = Picture("Agreement between the methods")
    side = min(0.42 * partitions.shape[1] + 0.4, 5.6)
    margin = 0.3 + 0.07 * min(max(len(str(method)) for method in partitions), 22)
    with picture.drawing((side + margin, 0.7 * (side + margin)), (margin, 0.75 * margin)) as ax:
        plots.agreement_matrix(partitions, ax=ax)
    return picture
