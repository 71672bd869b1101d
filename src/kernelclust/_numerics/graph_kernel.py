"""The neighbour-graph kernel, on which weighted kernel k-means is the normalised cut.

With affinities A, degrees d and row weights w, the kernel is `A_ij / (d_i d_j)` and each row
weighs `w d`. That matrix is indefinite, so its diagonal is shifted up.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh

from kernelclust._numerics.graphs import NeighbourGraph, neighbour_graph
from kernelclust._numerics.neighbours import nearest_neighbours
from kernelclust._numerics.rows import Rows
from kernelclust._utils.arrays import Floats, Matrix
from kernelclust._utils.sampling import generator


@dataclass(frozen=True, eq=False)
class GraphColumns:
    """A row's sparse kernel with the rows of the graph."""

    graph: NeighbourGraph
    gram: Matrix
    weights: Floats
    degrees: Floats

    holds_rows = True
    block_rows = 16_384

    def __call__(self, X: Matrix) -> tuple[Matrix, Floats]:
        distances, nearest = (found[:, 0] for found in nearest_neighbours(self.graph.rows, X, 1))
        # A row of the graph keeps its own entries, shift included, and so its own label.
        values = self.gram[nearest]
        if (new := np.flatnonzero(distances > 0)).size:
            affinity = self.graph.attach(X[new])
            attached = _scaled(affinity, affinity @ self.weights, self.degrees)
            order = np.arange(len(nearest))
            order[new] = len(nearest) + np.arange(len(new))
            values = sparse.vstack([values, attached], format="csr")[order]
        return values, self.gram.diagonal()[nearest]


def graph_rows(X: Matrix, weights: Floats, n_neighbours: int) -> tuple[Rows, Matrix]:
    """Distinct rows embedded by their own graph, and the graph's weighted affinity matrix."""
    weights = weights / weights.mean()
    graph, affinity = neighbour_graph(X, n_neighbours)
    degrees = np.maximum(affinity @ weights, 1e-12)
    weighted = _scaled(affinity, 1 / weights, 1 / weights)
    volumes = weights * degrees
    shift = _least_shift(_scaled(weighted, np.sqrt(volumes), np.sqrt(volumes)))
    gram = sparse.csr_array(
        _scaled(affinity, degrees, degrees) + sparse.diags_array(shift / volumes)
    )
    embedding = GraphColumns(graph, gram, weights, degrees)
    return Rows(X, embedding, volumes, values=gram, norms=gram.diagonal()), weighted


def _scaled(matrix: Matrix, row_divisors: Floats, column_divisors: Floats) -> Matrix:
    return sparse.diags_array(1 / row_divisors) @ matrix @ sparse.diags_array(1 / column_divisors)


def _least_shift(normalised: Matrix) -> float:
    """Just enough to make the kernel positive: any more only holds rows in their clusters."""
    n_rows = normalised.shape[0]
    if n_rows < 20:
        return 1.0
    start = generator(0).standard_normal(n_rows)
    lowest = eigsh(normalised, 1, which="SA", v0=start, tol=1e-2, return_eigenvectors=False)
    return min(1.0, -1.05 * float(lowest[0]))
