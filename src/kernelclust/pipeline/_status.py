"""Core, border and outlying rows, read from the table that labels.csv holds."""

from typing import Any

import numpy as np
import pandas as pd

from kernelclust._utils.arrays import Floats
from kernelclust._utils.labels import NOISE

STATUSES = ("core", "border", "outlying")
_LEAST_CORE_CONFIDENCE = 2 / 3  # its own cluster is twice as likely as not


def statuses(labels: pd.DataFrame) -> pd.DataFrame:
    """The `cluster`, `confidence` and `status` of each row that has a cluster or is noise."""
    placed = labels["cluster"].notna().to_numpy()
    cluster = labels["cluster"].to_numpy(np.intp, na_value=NOISE)
    results = labels.loc[:, "cluster":]  # the ids before it may have any name
    confidence = _confidence(results)
    outlying = np.asarray(results.get("unlike_any_cluster", False)) | (cluster == NOISE)
    codes = np.where(outlying, 2, confidence < _LEAST_CORE_CONFIDENCE)
    status = pd.Categorical.from_codes(codes, pd.Index(STATUSES))
    rows = pd.DataFrame({"cluster": cluster, "confidence": confidence, "status": status})
    return rows.loc[placed]


def count_statuses(labels: pd.DataFrame) -> pd.DataFrame:
    """The number of rows with each status (columns) in each cluster (rows)."""
    return statuses(labels).groupby(["cluster", "status"], observed=False).size().unstack()


def row_totals(counts: pd.DataFrame, n_rows: int) -> dict[Any, Any]:
    """From `count_statuses`, how many of all `n_rows` rows are of each kind."""
    sizes = counts.sum(axis="columns")
    totals = {"total": n_rows, "clustered": sizes.sum(), "empty": n_rows - sizes.sum()}
    return {**totals, "noise": sizes.get(NOISE, 0), **counts.sum().to_dict()}


def _confidence(labels: pd.DataFrame) -> Floats:
    """With a model of version 1, it may be the largest membership over the two largest."""
    if "confidence" in labels:
        return labels["confidence"].to_numpy(float, na_value=np.nan)
    first, second = np.zeros((2, len(labels)))
    for _, column in labels.filter(regex=r"^membership_\d+$").items():
        membership = column.to_numpy(float, na_value=np.nan)
        first, second = np.fmax(first, membership), np.fmax(second, np.minimum(first, membership))
    return np.asarray(np.divide(first, first + second, out=np.ones_like(first), where=first > 0))
