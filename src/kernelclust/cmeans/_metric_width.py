"""The default width of the kernelised metric."""

import numpy as np

from kernelclust._numerics.coreset import Sample
from kernelclust._numerics.embeddings import InputSpace
from kernelclust._numerics.kernels import Kernel
from kernelclust._numerics.rows import Rows
from kernelclust._utils.sampling import generator
from kernelclust.cmeans._geometry import Euclidean
from kernelclust.cmeans._search import best_partitions
from kernelclust.cmeans._seeding import draw_starts

_LEAST_CLUSTER = 5  # rows; fewer are the outliers that this metric is meant to ignore


def metric_width(sample: Sample, n_clusters: int) -> float:
    """The median distance between rows, or the widest gap from a cluster to the next if larger.

    Where one cluster holds most rows the median is that cluster's own width, at which the
    kernel could not see the others.
    """
    median = Kernel().natural_width(sample.X, sample.weights)
    embedding = InputSpace.around(sample.X, allow_float32=False)
    geometry = Euclidean(Rows(sample.X, embedding, sample.weights).stored(np.inf))
    starts = draw_starts(geometry, "k-means++", n_clusters, 2, generator(0))
    centres = best_partitions(geometry, starts, 1, improve=False)
    labels = geometry.labels(centres)
    counts = np.bincount(labels, minlength=n_clusters)
    shares = np.bincount(labels, sample.weights, n_clusters) / sample.weights.sum()
    real = (counts >= _LEAST_CLUSTER) & (shares > 1e-6)
    if real.sum() < 2:
        return median
    return max(median, float(np.sqrt(geometry.gaps(centres[:, real])[0].min(axis=1).max())))
