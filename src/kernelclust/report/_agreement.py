"""How alike several partitions of the same rows are."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import leaves_list, linkage

from kernelclust import metrics


def agreement(partitions: pd.DataFrame) -> pd.DataFrame:
    """The adjusted Rand index between each pair of columns, with like columns side by side."""
    complete = partitions.dropna(axis="columns")
    labellings = [complete[name].to_numpy() for name in complete]
    matrix = np.eye(len(labellings))
    for a, b in combinations(range(len(labellings)), 2):
        matrix[a, b] = matrix[b, a] = metrics.adjusted_rand(labellings[a], labellings[b])
    distances = 1 - matrix[np.triu_indices_from(matrix, 1)]
    order = leaves_list(linkage(distances, "average")) if len(matrix) > 2 else slice(None)
    return pd.DataFrame(matrix, complete.columns, complete.columns).iloc[order, order]
