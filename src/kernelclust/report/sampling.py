"""The rows that stand for a large table in a report."""

import numpy as np

from kernelclust.core.arrays import Ints, generator, sample_indices

_LEAST_PER_CLUSTER = 20


def balanced_sample(labels: Ints, size: int) -> Ints:
    """About `size` row numbers, in order: each cluster in proportion, but none left out."""
    if len(labels) <= size:
        return np.arange(len(labels))
    rng = generator(0)
    order = np.argsort(labels, kind="stable")
    clusters = np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
    least = max(1, min(_LEAST_PER_CLUSTER, size // len(clusters)))
    chosen = [
        rows[sample_indices(len(rows), max(least, size * len(rows) // len(labels)), rng)]
        for rows in clusters
    ]
    return np.sort(np.concatenate(chosen))
