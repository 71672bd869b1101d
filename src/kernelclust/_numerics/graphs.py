"""The locally scaled neighbour graph, its cuts and its spectrum."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.csgraph import connected_components

from kernelclust._numerics.neighbours import nearest_neighbours, other_neighbours
from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.jit import jit
from kernelclust._utils.labels import NOISE
from kernelclust._utils.sampling import generator
from kernelclust._utils.threads import serial_blas

_WEAKEST_EXPONENT = 30.0  # no edge underflows, so that even a far outlier has a degree
_SPARE_VECTORS = 8
_FILTER_DEGREE = 24
_MAX_FILTERS = 40
_RESIDUAL = 0.02  # as a share of the spread of the eigenvalues in the block


@dataclass(frozen=True)
class NeighbourGraph:
    """Rows joined to their nearest neighbours with weight `exp(-d^2 / (scale_i scale_j))`."""

    rows: Matrix
    scales: Floats
    n_neighbours: int

    def attach(self, X: Matrix) -> Matrix:
        """The sparse affinities, of shape (len(X), len(rows)), of new rows to the graph's."""
        distances, indices = nearest_neighbours(self.rows, X, self.n_neighbours)
        scales = np.maximum(_middle_distances(distances), self.scales.min())
        return _affinities(distances, indices, scales, self.scales)


def neighbour_graph(X: Matrix, n_neighbours: int = 15) -> tuple[NeighbourGraph, Matrix]:
    """The graph of `X`, and its symmetric sparse affinity matrix with a zero diagonal."""
    distances, indices = other_neighbours(X, n_neighbours)
    graph = NeighbourGraph(X, _local_scales(distances), n_neighbours)
    return graph, local_affinity(distances, indices)


def local_affinity(distances: Floats, indices: Ints) -> Matrix:
    """The symmetric affinity matrix from the result of `other_neighbours`."""
    scales = _local_scales(distances)
    directed = _affinities(distances, indices, scales, scales)
    return sparse.csr_array((directed + directed.T) / 2)


def _middle_distances(distances: Floats) -> Floats:
    if not distances.shape[1]:
        return np.zeros(len(distances))
    return distances[:, (distances.shape[1] - 1) // 2]


def _local_scales(distances: Floats) -> Floats:
    """Each row's distance to its middle neighbour; among copies, the least positive distance."""
    positive = distances[distances > 0]
    return np.maximum(_middle_distances(distances), positive.min() if positive.size else 1.0)


def _affinities(distances: Floats, indices: Ints, own_scales: Floats, scales: Floats) -> Matrix:
    exponents = (distances / own_scales[:, None]) * (distances / scales[indices])
    weights = np.exp(-np.minimum(exponents, _WEAKEST_EXPONENT))
    starts = np.arange(len(indices) + 1) * indices.shape[1]
    return sparse.csr_array(
        (weights.ravel(), indices.flatten(), starts), shape=(len(indices), len(scales))
    )


def cluster_cuts(affinity: Matrix, labels: Ints) -> tuple[Floats, Floats]:
    """For each cluster number, the weight of the edges that leave it and of all its edges.

    Edges of noise rows are left out.
    """
    edges, (cuts, volumes) = affinity.tocsr(), np.zeros((2, int(labels.max()) + 1))
    starts, ends = (
        edges.indptr.astype(np.intp, copy=False),
        edges.indices.astype(np.intp, copy=False),
    )
    _add_edges(starts, ends, edges.data, labels.astype(np.intp, copy=False), cuts, volumes)
    return cuts, volumes


@jit
def _add_edges(
    starts: Ints, ends: Ints, weights: Floats, labels: Ints, cuts: Floats, volumes: Floats
) -> None:
    for row in range(len(labels)):
        if labels[row] == NOISE:
            continue
        cut = volume = 0.0
        for edge in range(starts[row], starts[row + 1]):
            other = labels[ends[edge]]
            volume += weights[edge] * (other != NOISE)
            cut += weights[edge] * (other != NOISE and other != labels[row])
        cuts[labels[row]] += cut
        volumes[labels[row]] += volume


def normalised_cut(affinity: Matrix, labels: Ints) -> float:
    """The sum over clusters of the share of their edge weight that leaves them."""
    cuts, volumes = cluster_cuts(affinity, labels)
    return float((cuts[volumes > 0] / volumes[volumes > 0]).sum())


@serial_blas()
def spectral_embedding(affinity: Matrix, k: int) -> Floats:
    """The `k` leading eigenvectors of `D^-1/2 A D^-1/2`, as columns, the leading one first.

    `affinity` is symmetric and not negative, sparse or dense. Where it has `k` components or
    more, the vectors are those of the largest `k`. Scale the rows to unit length before k-means.
    """
    n_rows = affinity.shape[0]
    degrees = np.asarray(affinity.sum(axis=1), dtype=np.float64).ravel()
    roots = np.sqrt(np.where(degrees > 0, degrees, 1.0))
    known = _component_vectors(affinity, roots, k)
    if known.shape[1] == min(k, n_rows):
        return known
    scaling = sparse.diags_array(1 / roots)
    operator = scaling @ affinity @ scaling
    return np.hstack([known, _leading_vectors(operator, known, k - known.shape[1])])


def _component_vectors(affinity: Matrix, roots: Floats, most: int) -> Floats:
    """Each component has an eigenvector of eigenvalue 1 that needs no search."""
    _, components = connected_components(affinity > 0, directed=False)
    largest = np.argsort(-np.bincount(components), kind="stable")[:most]
    vectors = roots[:, None] * (components[:, None] == largest)
    return np.asarray(vectors / np.linalg.norm(vectors, axis=0))


def _leading_vectors(operator: Matrix, known: Floats, k: int) -> Floats:
    """Subspace iteration with Chebyshev filters, orthogonal to the `known` eigenvectors.

    Clusters give nearly equal eigenvalues, of which Lanczos (ARPACK) finds too few or stalls.
    """
    n_rows, n_known = known.shape
    width = min(k + _SPARE_VECTORS, n_rows - n_known)
    block = generator(0).standard_normal((n_rows, width))
    for _ in range(_MAX_FILTERS):
        block = linalg.qr(np.hstack([known, block]), mode="economic")[0][:, n_known:]
        image = operator @ block
        values, rotation = linalg.eigh(-block.T @ image)
        values, block, image = -values, block @ rotation, image @ rotation
        residual = np.linalg.norm((image - block * values)[:, :k], axis=0).max()
        if residual <= max(_RESIDUAL * (values[0] - values[-1]), 1e-10):
            break
        block = _chebyshev_filter(operator, block, max(values[-1], -0.5))
    return block[:, :k]


def _chebyshev_filter(operator: Matrix, block: Floats, edge: float) -> Floats:
    """Damp the eigenvalues in [-1, edge] and amplify those above."""
    radius, centre = (edge + 1) / 2, (edge - 1) / 2
    # Eigenvalue 1 may gain 1e8 at most, or it would drown the others in rounding error.
    gain = np.arccosh(max((1 - centre) / radius, 1 + 1e-12))
    previous, current = block, (operator @ block - centre * block) / radius
    for _ in range(min(_FILTER_DEGREE, int(18 / gain)) - 1):
        following = operator @ current
        following -= centre * current
        following *= 2 / radius
        following -= previous
        previous, current = current, following
    return np.asarray(current)
