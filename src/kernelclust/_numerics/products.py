"""Products of a few centres with many rows.

BLAS first copies both factors into a layout of its own, which for so thin a product costs more
than the sums. OpenBLAS skips the copy for small products, so the rows go in strips, in one call.
"""

import numpy as np
from scipy import sparse

from kernelclust._numerics.distances import to_distances
from kernelclust._numerics.rows import Block
from kernelclust._utils.arrays import Floats, Matrix
from kernelclust._utils.jit import jit
from kernelclust._utils.threads import parallel_map, row_slices

_SMALL_PRODUCT = 1_000_000  # multiplications
_LEAST_STRIP = 48
_THREADED_OUTPUT = 500  # NumPy keeps the GIL through a product with no more results than this
_MANY_CENTRES = 100  # the product is then no longer thin, and most weights may be negligible
_THREADED_ROWS = 3000  # a thread's share of a product with many centres, outside a pass
# From so many columns, adding up a small share of the weights is quicker than the full product.
_SPARSE_COLUMNS = 32
_SPARSE_SHARE = 0.1


def _strips(n_centres: int, rows: Floats) -> Floats:
    """The leading rows as (strips, rows, columns): all but a remainder, or none if that is best."""
    if n_centres >= _MANY_CENTRES or n_centres * rows.size < _SMALL_PRODUCT / 10:
        return rows[:0, None]
    n_sums = n_centres * rows.shape[1]
    fewest = max(-(-len(rows) * n_sums // _SMALL_PRODUCT), _THREADED_OUTPUT // n_sums + 1)
    if fewest == 1 or len(rows) < _LEAST_STRIP * fewest:
        return rows[:0, None]
    even = (count for count in range(fewest, 2 * fewest) if len(rows) % count == 0)
    size = len(rows) // next(even, fewest)
    return rows[: len(rows) // size * size].reshape(-1, size, rows.shape[1])


def _beside(cells: Floats, strips: Floats) -> Floats:
    """A view of the columns of `cells` that go with each strip: (strips, centres, rows)."""
    count, size, _ = strips.shape
    return cells[:, : count * size].reshape(len(cells), count, size).transpose(1, 0, 2)


def centres_by_rows(centres: Floats, rows: Matrix) -> Floats:
    """`centres @ rows.T`, C-ordered and in the precision of the rows."""
    if sparse.issparse(rows):
        return np.ascontiguousarray(np.asfortranarray(centres, rows.dtype) @ rows.T)
    products = np.empty((len(centres), len(rows)), rows.dtype)
    strips = _strips(len(centres), rows)
    done = strips.shape[0] * strips.shape[1]
    centres = np.asarray(centres, rows.dtype, order="F" if len(centres) < _MANY_CENTRES else "C")
    if done:
        np.matmul(centres, strips.mT, out=_beside(products, strips))
    if len(centres) >= _MANY_CENTRES and len(rows) > 2 * _THREADED_ROWS:
        parts = row_slices(len(rows), _THREADED_ROWS)
        parallel_map(lambda part: np.matmul(centres, rows[part].T, out=products[:, part]), parts)
    elif done < len(rows):
        np.matmul(centres, rows[done:].T, out=products[:, done:])
    return products


def weighted_rows(weights: Floats, rows: Matrix) -> Floats:
    """`weights @ rows`, as float64, for weights of 0 or more."""
    if sparse.issparse(rows):
        return np.asarray(weights @ rows, np.float64)
    if len(weights) >= _MANY_CENTRES and rows.shape[1] >= _SPARSE_COLUMNS:
        floors = weights.max(axis=0) * np.finfo(weights.dtype).eps
        if (weights[:: len(weights) // 16] > floors).mean() < _SPARSE_SHARE:
            return _sparse_sums(weights, floors, np.ascontiguousarray(rows))
    strips = _strips(len(weights), rows)
    done = strips.shape[0] * strips.shape[1]
    sums = np.asarray(weights[:, done:] @ rows[done:], np.float64)
    if done:
        sums += (_beside(weights, strips) @ strips).sum(axis=0)
    return sums


@jit
def _sparse_sums(weights: Floats, floors: Floats, rows: Floats) -> Floats:
    """Weights under their row's floor go to one row together, so that no weight is lost."""
    sums = np.zeros((len(weights), rows.shape[1]))
    counted, total = np.empty(len(rows), np.intp), np.empty(rows.shape[1], rows.dtype)
    for centre in range(len(weights)):
        cells, count = weights[centre], 0
        for start in range(0, len(rows), 32):  # most stretches need no second look
            part, floor, n_above = cells[start : start + 32], floors[start:], 0
            for row in range(len(part)):
                n_above += part[row] > floor[row]
            for row in range(len(part) if n_above else 0):
                counted[count] = start + row
                count += part[row] > floor[row]
        rest = 0.0
        for row in range(len(rows)):
            rest += 0.0 if cells[row] > floors[row] else cells[row]
        for column in range(len(total)):
            total[column] = 0
        for row in counted[:count]:
            weight, values = cells[row], rows[row]
            for column in range(len(total)):
                total[column] += weight * values[column]
        for column in range(len(total)):
            sums[centre, column] = total[column] + rest * rows[0, column]
    return sums


def centre_distances(block: Block, vectors: Floats, norms: Floats) -> Floats:
    """Squared distances (runs, clusters, rows) from centres to the rows of a block."""
    flat = vectors.reshape(-1, vectors.shape[2])
    coordinates = (flat, block.values) if block.is_plain else None
    products = centres_by_rows(flat, block.values)
    return to_distances(products, norms.ravel(), block.norms, coordinates).reshape(*norms.shape, -1)
