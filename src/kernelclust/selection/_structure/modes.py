"""Dips in the joint density of measured columns, set against those in a uniform box."""

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree

from kernelclust._criterion.density_tree import DensityTree
from kernelclust._criterion.dips import line_counts
from kernelclust._criterion.knn_graph import KnnGraph, continuous_rows
from kernelclust._numerics.principal_axes import principal_components
from kernelclust._utils.arrays import Floats, Matrix
from kernelclust._utils.labels import renumber
from kernelclust._utils.sampling import generator
from kernelclust.cmeans._kmeans import kmeans_labels
from kernelclust.selection._structure.simulation import Simulation

_AXES = 20
_SMOOTHING = 7
_TAPER = 1.2  # cells of a flat triangle or disc narrow by this much where they meet
_COUNTS = (2, 3, 4, 5, 6, 9, 14)
# Few draws can agree by luck, the more so as counts are whole numbers.
_LEAST_SPREAD = 0.25


def modes(rows: Matrix) -> Simulation:
    """A box is the flattest shape with one mode, so it makes the deepest false dips."""
    scores = principal_components(continuous_rows(rows))
    spreads = scores.std(axis=0)
    return Simulation(
        _dips(scores, generator(0)),
        lambda rng: _dips(principal_components(rng.uniform(-1, 1, scores.shape) * spreads), rng),
        _LEAST_SPREAD,
    )


def _dips(scores: Floats, rng: np.random.Generator) -> Floats:
    """Two sets of depths in standard errors, each summed so that the deepest count most."""
    rows = np.ascontiguousarray(scores[:, :_AXES])
    tree = DensityTree.of(KnnGraph.of(rows, 2 * _SMOOTHING), _SMOOTHING)
    drops = np.concatenate([_line_dips(rows, k, rng) for k in _COUNTS if 4 * k <= len(rows)])
    depths = tree.masses / np.sqrt(tree.sizes), drops
    return np.array([np.linalg.norm(np.maximum(each, 0), 4) for each in depths])


def _line_dips(rows: Floats, k: int, rng: np.random.Generator) -> Floats:
    """The dips that cannot be walked around, from one k-means centre to the next."""
    _, peaks, middles = line_counts(rows, renumber(kmeans_labels(rows, k, 1, rng, improve=False)))
    if len(peaks) < 2:
        return np.empty(0)
    # Square roots give counts of any size the same variance.
    drops = np.sqrt(np.minimum(peaks, peaks.T) + 3 / 8) - np.sqrt(_TAPER * middles + 3 / 8)
    lift = 1 - drops.min()  # a spanning tree needs positive lengths
    return np.asarray(minimum_spanning_tree(drops + lift).data - lift)
