"""Products of a few centres with many rows.

BLAS first copies both factors into a layout of its own, which for so thin a product costs more
than the sums. OpenBLAS skips the copy for small products, so the rows go in strips, in one call.
"""

import numpy as np
from scipy import sparse

from kernelclust._numerics.distances import to_distances
from kernelclust._numerics.rows import Block
from kernelclust._utils.arrays import Floats, Matrix

_SMALL_PRODUCT = 1_000_000  # multiplications
_LEAST_STRIP = 48
_THREADED_OUTPUT = 500  # NumPy keeps the GIL through a product with no more results than this


def _strips(n_centres: int, rows: Floats) -> Floats:
    """The leading rows as (strips, rows, columns): all but a remainder, or none if that is best."""
    n_sums = n_centres * rows.shape[1]
    fewest = max(-(-len(rows) * n_sums // _SMALL_PRODUCT), _THREADED_OUTPUT // n_sums + 1)
    if fewest == 1 or len(rows) < _LEAST_STRIP * fewest or len(rows) * n_sums < _SMALL_PRODUCT / 10:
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
    centres = np.asfortranarray(centres, rows.dtype)
    if sparse.issparse(rows):
        return np.ascontiguousarray(centres @ rows.T)
    products = np.empty((len(centres), len(rows)), rows.dtype)
    strips = _strips(len(centres), rows)
    if done := strips.shape[0] * strips.shape[1]:
        np.matmul(centres, strips.mT, out=_beside(products, strips))
    if done < len(rows):
        np.matmul(centres, rows[done:].T, out=products[:, done:])
    return products


def weighted_rows(weights: Floats, rows: Matrix) -> Floats:
    """`weights @ rows`, as float64."""
    if sparse.issparse(rows):
        return np.asarray(weights @ rows, np.float64)
    strips = _strips(len(weights), rows)
    done = strips.shape[0] * strips.shape[1]
    sums = np.asarray(weights[:, done:] @ rows[done:], np.float64)
    if done:
        sums += (_beside(weights, strips) @ strips).sum(axis=0)
    return sums


def centre_distances(block: Block, vectors: Floats, norms: Floats) -> Floats:
    """Squared distances (runs, clusters, rows) from centres to the rows of a block."""
    flat = vectors.reshape(-1, vectors.shape[2])
    coordinates = (flat, block.values) if block.is_plain else None
    products = centres_by_rows(flat, block.values)
    return to_distances(products, norms.ravel(), block.norms, coordinates).reshape(*norms.shape, -1)
