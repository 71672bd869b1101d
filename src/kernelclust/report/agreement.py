"""How alike several partitions of the same rows are."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.optimize import linear_sum_assignment

from kernelclust import metrics
from kernelclust.core.arrays import NOISE, Ints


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


def numbered_like(reference: Ints, labels: Ints) -> Ints:
    """`labels`, renumbered so that a cluster gets the colour of its match in `reference`."""
    size = max(reference.max(), labels.max()) + 1
    both = (reference != NOISE) & (labels != NOISE)
    overlap = np.zeros((labels.max() + 1, size))
    np.add.at(overlap, (labels[both], reference[both]), 1)
    return np.asarray(np.append(linear_sum_assignment(overlap, maximize=True)[1], NOISE)[labels])
