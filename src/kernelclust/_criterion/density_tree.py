"""The density tree of a kNN graph: its modes, and the partitions that they give."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from kernelclust._criterion.knn_graph import KnnGraph
from kernelclust._numerics.distances import squared_distances
from kernelclust._utils.arrays import Floats, Ints
from kernelclust._utils.jit import jit
from kernelclust._utils.sampling import stratified_sample

_BRIDGE_ROWS = 1000
_SHORTEST = 1e-100  # SciPy takes an edge of length 0 for no edge


@dataclass(frozen=True)
class DensityTree:
    """A minimum spanning tree under mutual reachability, with its edges from short to long.

    Each edge joins two branches. `sizes` counts the rows of the smaller branch, and `masses`
    holds the lesser of the two masses that stand above the density at the edge.
    """

    ends: Ints  # (2, n_rows - 1)
    sizes: Floats
    masses: Floats

    @classmethod
    def of(cls, graph: KnnGraph, smoothing: int) -> Self:
        """`smoothing` is the number of neighbours by which density is measured."""
        n_rows, n_neighbours = graph.indices.shape
        radii = graph.radii(smoothing)
        # Many edges share a reach. The shorter one wins, whatever the order of the rows.
        reach = graph.reach(smoothing) + 1e-6 * graph.distances + _SHORTEST
        starts = np.arange(n_rows + 1) * n_neighbours
        edges = sparse.csr_matrix(  # it narrows the indices to int32, as older SciPy needs
            (reach.ravel(), graph.indices.flatten(), starts), shape=(n_rows, n_rows)
        )
        forest = minimum_spanning_tree(edges).tocoo()
        bridges, spans = _bridges(graph.rows, connected_components(forest, directed=False)[1])
        ends = np.hstack([[forest.row, forest.col], bridges])
        lengths = np.r_[forest.data, np.maximum(spans, radii[bridges].max(axis=0)) + _SHORTEST]
        order = np.argsort(lengths, kind="stable")
        ends = np.ascontiguousarray(ends[:, order], dtype=np.intp)
        sizes, masses = np.empty((2, n_rows - 1))
        branches = np.arange(n_rows), np.ones(n_rows), radii**2
        _grow(ends, lengths[order] ** 2, *branches, sizes, masses)
        return cls(ends, sizes, masses)

    def strongest_modes(self, k: int) -> Ints:
        return self._cut(np.argsort(-self.masses, kind="stable")[: k - 1])

    def largest_branches(self, k: int) -> Ints:
        return self._cut(np.argsort(-self.sizes, kind="stable")[: k - 1])

    def widest_gaps(self, k: int, least_share: float) -> Ints:
        """Cut the longest edges that leave `least_share` of an even cluster on both sides."""
        least = min(least_share * (len(self.sizes) + 1) / k, np.sort(self.sizes)[1 - k])
        return self._cut(np.flatnonzero(self.sizes >= least)[1 - k :])

    def _cut(self, edges: Ints) -> Ints:
        return components(np.delete(self.ends, edges, axis=1), len(self.sizes) + 1)


def components(ends: Ints, n_rows: int) -> Ints:
    """The groups of rows that are joined by edges with these ends, of shape (2, n_edges)."""
    forest = sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(n_rows, n_rows))
    return np.asarray(connected_components(forest, directed=False)[1], dtype=np.intp)


def _bridges(rows: Floats, groups: Ints) -> tuple[Ints, Floats]:
    """The ends and lengths of the shortest edges that join samples of all groups."""
    if not groups.any():
        return np.empty((2, 0), np.intp), np.empty(0)
    kept = stratified_sample(groups, _BRIDGE_ROWS)
    kept = kept[np.argsort(groups[kept], kind="stable")]
    starts = np.flatnonzero(np.diff(groups[kept], prepend=-1))
    squared = squared_distances(rows[kept], rows[kept])
    between = np.minimum.reduceat(np.minimum.reduceat(squared, starts, axis=1), starts)
    tree = minimum_spanning_tree(
        sparse.csr_matrix(np.triu(np.sqrt(between) + _SHORTEST, 1))
    ).tocoo()
    members = np.split(np.arange(len(kept)), starts[1:])
    ends = np.empty((2, tree.nnz), np.intp)
    for bridge, (one, other) in enumerate(zip(tree.row, tree.col, strict=True)):
        block = squared[np.ix_(members[one], members[other])]
        row, column = divmod(int(block.argmin()), block.shape[1])
        ends[:, bridge] = kept[members[one][row]], kept[members[other][column]]
    return ends, tree.data


@jit
def _grow(
    ends: Ints,
    levels: Floats,
    parent: Ints,
    count: Floats,
    squared_radii: Floats,
    sizes: Floats,
    masses: Floats,
) -> None:
    """Join branches edge by edge. A row's mass above a level is `1 - radius^2 / level`."""
    for edge in range(len(levels)):
        large, small = ends[0, edge], ends[1, edge]
        while parent[large] != large:
            large = parent[large]
        while parent[small] != small:
            small = parent[small]
        if count[large] < count[small]:
            large, small = small, large
        mass = count[small] - squared_radii[small] / levels[edge]
        other_mass = count[large] - squared_radii[large] / levels[edge]
        sizes[edge], masses[edge] = count[small], mass if mass < other_mass else other_mass
        parent[small] = large
        count[large] += count[small]
        squared_radii[large] += squared_radii[small]
