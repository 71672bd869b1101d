"""The default kernel widths. Each starts from `Kernel.natural_width`, the median distance."""

from dataclasses import replace

import numpy as np

from kernelclust._numerics.coreset import Sample
from kernelclust._numerics.embeddings import kernel_dtype
from kernelclust._numerics.kernels import Kernel
from kernelclust._utils.arrays import Floats, Ints
from kernelclust._utils.sampling import generator
from kernelclust.cmeans._centres import nearest
from kernelclust.cmeans._geometry import Euclidean, Geometry
from kernelclust.cmeans._graph_starts import GraphStarts
from kernelclust.cmeans._search import best_centres, best_partitions
from kernelclust.cmeans._seeding import draw_starts, from_labels
from kernelclust.cmeans._spaces import exact_geometry, input_space

_DIVISORS = (1, 2, 4, 8, 16, 32)
_DRAWN_STARTS = 4
_SLACK = 0.02  # the score that a wider kernel may lose and still be preferred
_LEAST_CLUSTER = 5  # rows; fewer are the outliers that the kernelised metric is meant to ignore


def feature_width(
    kernel: Kernel, sample: Sample, starts: GraphStarts | None, n_clusters: int
) -> float:
    """Cluster a pilot at ever narrower widths, and let the label-free criterion pick the result.

    Objectives are never compared across widths: a narrower kernel always has a larger one.
    """
    natural = _natural_width(kernel, sample)
    if starts is None:
        return natural
    X, places = sample.X[starts.pilot].astype(np.float64), np.arange(len(starts.pilot))
    starts = replace(starts, pilot=places, nearest=places)
    optima, found = list[Ints](), list[Ints]()
    for divisor in _DIVISORS:
        narrowed = replace(kernel, sigma=natural / divisor)
        geometry = exact_geometry(narrowed, X, starts.weights, kernel_dtype(narrowed, X))
        if optima:
            centres = from_labels(geometry, optima[-1][None], n_clusters)
        else:
            centres = draw_starts(geometry, "k-means++", n_clusters, _DRAWN_STARTS, generator(0))
        centres = best_partitions(geometry, centres, 1, improve=False)
        optima.append(geometry.labels(centres))
        rival = starts.overruling(geometry, centres)
        found.append(_labels_if_new(geometry, centres if rival is None else rival))
        if divisor == 1 and rival is None and starts.endorses(found[0]):
            return natural
        if divisor > 1 and (starts.endorses(found[-2]) or not starts.rivals(optima[-2])):
            break

    scores = starts.scores(found + starts.partition() + optima[:2])
    best = int(np.argmax(scores >= scores[: len(found)].max() - _SLACK))
    # The first width to keep a curved partition barely does, and fuzzy rules drift off it.
    if 0 < best < len(found) - 1 and scores[best + 1] >= scores[best] - _SLACK / 4:
        best += 1
    return natural / _DIVISORS[best]


def metric_width(sample: Sample, n_clusters: int) -> float:
    """The median distance, or the largest distance from a cluster to the next if that is larger.

    Where one cluster holds most rows the median is that cluster's own width, at which the
    kernelised metric could not see the others.
    """
    natural = _natural_width(Kernel(), sample)
    geometry = input_space(sample.X, sample.weights, sample, Euclidean()).small
    centres = best_centres(geometry, n_clusters, 2, generator(0), improve=False)
    labels = geometry.labels(centres)
    counts = np.bincount(labels, minlength=n_clusters)
    shares = np.bincount(labels, sample.weights, n_clusters) / sample.weights.sum()
    real = (counts >= _LEAST_CLUSTER) & (shares > 1e-6)
    if real.sum() < 2:
        return natural
    return max(natural, float(np.sqrt(geometry.separations(centres[:, real])[0].min(axis=1).max())))


def _natural_width(kernel: Kernel, sample: Sample) -> float:
    return kernel.natural_width(sample.X.astype(np.float64), sample.weights)


def _labels_if_new(geometry: Geometry, centres: Floats) -> Ints:
    """Each row's label when it is left out of its centre: a narrow kernel lets it hold itself."""
    distances, weights = geometry.distances(centres)[0], geometry.weights
    labels = nearest(distances)
    rest = 1 - weights / np.bincount(labels, weights)[labels]
    distances[labels, np.arange(len(labels))] /= np.where(rest > 0, rest, 1) ** 2
    return nearest(distances)
