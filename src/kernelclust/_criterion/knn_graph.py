"""The kNN graph of a sample, on which dips in density are measured."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from kernelclust._numerics.graphs import local_affinity
from kernelclust._numerics.neighbours import other_neighbours
from kernelclust._numerics.representation import Representations
from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.cache import Cache

_GRAPH_NEIGHBOURS = 12


@dataclass(frozen=True)
class KnnGraph:
    """Rows without ties, each row's nearest others, and their affinity matrix."""

    rows: Floats
    distances: Floats
    indices: Ints
    affinity: Matrix
    cache: Cache = field(default_factory=dict)  # for work that the methods on this graph share

    @classmethod
    def of(cls, rows: Floats, n_neighbours: int = 15) -> Self:
        # A neighbourhood must fit inside a cluster, however few the rows.
        distances, indices = other_neighbours(rows, min(n_neighbours, max(2, rows.shape[0] // 3)))
        nearest = slice(_GRAPH_NEIGHBOURS)
        affinity = local_affinity(distances[:, nearest], indices[:, nearest])
        return cls(rows, distances, indices, affinity)

    def affinity_of(self, n_neighbours: int) -> Matrix:
        return local_affinity(self.distances[:, :n_neighbours], self.indices[:, :n_neighbours])

    def radii(self, n_neighbours: int) -> Floats:
        """Core distances, to the n-th neighbour: the smaller, the denser a row's surroundings."""
        return self.distances[:, :n_neighbours][:, -1]

    def reach(self, n_neighbours: int) -> Floats:
        """Mutual reachability: the length of each edge, or the larger core distance of its ends."""
        radii = self.radii(n_neighbours)
        return np.asarray(
            np.maximum(self.distances, np.maximum(radii[:, None], radii[self.indices]))
        )


def continuous_rows(X: Matrix) -> Floats:
    """Dense rows of unit size, in at most 100 columns, without the dips that ties make."""
    fits = Representations(X)
    return fits.untied_rows(fits.plain())


def graph_as_given(X: Matrix) -> KnnGraph:
    return KnnGraph.of(continuous_rows(X))
