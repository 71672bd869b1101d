"""The graph of neighbour ranks, smoothing along it, and its embedding in a few dimensions."""

import numpy as np
from scipy import sparse

from kernelclust._numerics.neighbours import other_neighbours
from kernelclust._numerics.principal_axes import principal_components
from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.jit import jit
from kernelclust._utils.sampling import Seed, draw_seed, generator

_DIMENSIONS = 8  # a constant, so that the inner loops are one vector operation each
_EPOCHS = 100
_NEGATIVE_SAMPLES = 5
_SOFTENING = 0.05  # bounds the repulsion between rows that nearly coincide


def rank_neighbours(n_rows: int) -> int:
    """How many neighbours to join: few enough to stay within a small cluster."""
    return int(np.clip(np.sqrt(n_rows) / 4, 4, 15))


def rank_graph(indices: Ints) -> Matrix:
    """Affinities of 1 / r to each row's r-th neighbour, joined as `a + b - ab`.

    Ranks mean the same in any number of columns, where distances all grow alike.
    """
    indices = indices[:, : rank_neighbours(len(indices))]
    n_rows, width = indices.shape
    weights = np.tile(1 / np.arange(1, width + 1), n_rows)
    starts = np.arange(n_rows + 1) * width
    directed = sparse.csr_array((weights, indices.flatten(), starts), shape=(n_rows, n_rows))
    return sparse.csr_array(directed + directed.T - directed * directed.T)


def rank_graph_of(rows: Matrix) -> Matrix:
    return rank_graph(other_neighbours(rows, rank_neighbours(rows.shape[0]))[1])


def smoothed_rows(graph: Matrix, rows: Floats, n_steps: int) -> Floats:
    """Each row replaced by the weighted mean of its neighbours, `n_steps` times over."""
    step = sparse.diags_array(1 / graph.sum(axis=1)) @ graph
    for _ in range(n_steps):
        rows = step @ rows
    return rows


def embed_graph(graph: Matrix, start: Floats, seed: Seed) -> Floats:
    """Points whose kernel `1 / (1 + d^2)` is high along the edges and low elsewhere, as in UMAP.

    They have as many dimensions as `start`, up to 8.
    """
    rng, start = generator(seed), start[:, :_DIMENSIONS]
    points = np.zeros((len(start), _DIMENSIONS), np.float32)
    points[:, : start.shape[1]] = 3 * start / (start[:, 0].std() or 1.0)
    points[:, : start.shape[1]] += rng.normal(0, 0.01, start.shape)
    edges = graph.tocoo()
    rates = (edges.data / edges.data.max()).astype(np.float32)
    _descend(points, edges.row.astype(np.intp), edges.col.astype(np.intp), rates, draw_seed(rng))
    return points[:, : start.shape[1]].astype(np.float64)


def neighbour_map(X: Matrix, seed: Seed = 0) -> Floats:
    """Two coordinates for each of a few thousand rows, which keep neighbours together."""
    rows = principal_components(X, 50)
    graph = rank_graph_of(rows)
    return embed_graph(graph, principal_components(smoothed_rows(graph, rows, 10), 2), seed)


@jit
def _descend(points: Floats, heads: Ints, tails: Ints, rates: Floats, seed: int) -> None:
    """Stochastic gradient descent. An edge acts in that share of the epochs which is its rate."""
    one, state, due = np.float32(1), np.uint64(seed), np.zeros(len(rates), np.float32)
    for epoch in range(_EPOCHS):
        pace = np.float32(1 - epoch / _EPOCHS)
        for edge in range(len(rates)):
            due[edge] += rates[edge]
            if due[edge] < one:
                continue
            due[edge] -= one
            head, tail = heads[edge], tails[edge]
            pull = pace / (one + _squared_distance(points, head, tail))
            for axis in range(_DIMENSIONS):
                move = pull * (points[tail, axis] - points[head, axis])
                points[head, axis] += move
                points[tail, axis] -= move
            for _ in range(_NEGATIVE_SAMPLES):
                # Knuth's linear congruential generator: a call to NumPy's would double the time.
                state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                other = int((state >> np.uint64(32)) * np.uint64(len(points)) >> np.uint64(32))
                squared = _squared_distance(points, head, other)
                push = pace / ((np.float32(_SOFTENING) + squared) * (one + squared))
                for axis in range(_DIMENSIONS):
                    points[head, axis] += push * (points[head, axis] - points[other, axis])


@jit
def _squared_distance(points: Floats, one: int, other: int) -> np.float32:
    total = np.float32(0)
    for axis in range(_DIMENSIONS):
        offset = points[one, axis] - points[other, axis]
        total += offset * offset
    return total
