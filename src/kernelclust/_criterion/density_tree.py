"""The density tree of a terrain: its modes, and the partitions that they give."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from kernelclust._criterion.knn_graph import KnnGraph
from kernelclust._numerics.neighbours import nearest_neighbours
from kernelclust._utils.arrays import Floats, Ints
from kernelclust._utils.jit import jit

_SHORTEST = 1e-100  # SciPy takes an edge of length 0 for no edge


@dataclass(frozen=True)
class DensityTree:
    """A minimum spanning tree under mutual reach, with its edges from short to long.

    Each edge joins two branches. `sizes` counts the rows of the smaller branch, and `masses`
    holds the lesser of the two masses that stand above the density at the edge.
    """

    ends: Ints  # (2, n_rows - 1)
    sizes: Floats
    masses: Floats

    @classmethod
    def of(cls, terrain: KnnGraph, smoothing: int) -> Self:
        """`smoothing` is the number of neighbours by which density is measured."""
        n_rows, n_neighbours = terrain.indices.shape
        radii = terrain.radii(smoothing)
        # Many edges share a reach. The shorter one wins, whatever the order of the rows.
        reach = terrain.reach(smoothing) + 1e-6 * terrain.distances + _SHORTEST
        starts = np.arange(n_rows + 1) * n_neighbours
        graph = sparse.csr_matrix(  # it narrows the indices to int32, as older SciPy needs
            (reach.ravel(), terrain.indices.flatten(), starts), shape=(n_rows, n_rows)
        )
        forest = minimum_spanning_tree(graph).tocoo()
        bridges, spans = _bridges(terrain.rows, connected_components(forest, directed=False)[1])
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
        kept, n_rows = np.delete(self.ends, edges, axis=1), len(self.sizes) + 1
        forest = sparse.coo_array((np.ones(kept.shape[1]), tuple(kept)), shape=(n_rows, n_rows))
        return np.asarray(connected_components(forest, directed=False)[1], dtype=np.intp)


def _bridges(rows: Floats, components: Ints) -> tuple[Ints, Floats]:
    """The ends and lengths of the shortest edges that join all components."""
    n_bridges = components.max()
    ends, lengths = np.empty((2, n_bridges), np.intp), np.empty(n_bridges)
    for bridge in range(n_bridges):
        names, sizes = np.unique(components, return_counts=True)
        in_smallest = components == names[sizes.argmin()]
        inside, outside = np.flatnonzero(in_smallest), np.flatnonzero(~in_smallest)
        distances, nearest = nearest_neighbours(rows[outside], rows[inside], 1)
        best = distances.argmin()
        ends[:, bridge] = inside[best], outside[nearest[best, 0]]
        lengths[bridge] = distances[best, 0]
        components[inside] = components[ends[1, bridge]]
    return ends, lengths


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
