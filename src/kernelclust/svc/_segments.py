"""Support Vector Clustering's labels: rows joined by segments that stay inside the sphere.

With `L` the logarithm of the kernel, the point a share `t` of the way from `a` to `b` has

    L(point, s) = (1 - t) L(a, s) + t L(b, s) - t (1 - t) L(a, b),

so no point is ever formed, and one position on many segments is one matrix product.
A segment's length, here, is `-L(a, b)`.
"""

from typing import NamedTuple

import numpy as np

from kernelclust._utils.arrays import Bools, Floats, Ints, Matrix
from kernelclust._utils.jit import jit
from kernelclust._utils.labels import NOISE, renumber
from kernelclust._utils.threads import row_slices
from kernelclust.svc._sphere import Sphere, exponential, exponents

# Twenty evenly spaced interior points. Each is far from those before it, to fail early.
_POSITIONS = np.array([10, 5, 16, 13, 2, 8, 19, 3, 15, 7, 12, 18, 1, 20, 11, 4, 17, 9, 14, 6]) / 21
_TILE_ROWS = 384
_REACH = 8 / 2**0.5  # the root of a length of 8 sigma, past which the kernel is negligible
_SCREENED_SHARE = 0.003  # a matrix product pays while it settles more of its pairs than this
_ROUNDING = 1e-9


class _Terms(NamedTuple):
    """A point is inside where the exponentials of its terms, one per support vector, sum to 1.

    The vectors are sorted by their distance from the first, so those near a point form a slice.
    """

    of_rows: Floats
    radii: Floats  # the root of the length from the first vector to each
    peak: float  # the first vector's term at that vector


def connected_rows(sphere: Sphere, X: Matrix, neighbours: tuple[Floats, Ints]) -> Ints:
    """The components of the graph that joins every two rows whose segment is inside.

    Parameters
    ----------
    sphere : Sphere
    X : array or sparse matrix of shape (n_rows, n_columns)
    neighbours : distances and indices, arrays of shape (n_rows, n_neighbours)
        Pairs to try first. They affect only the speed: rows already connected need no test.

    Returns
    -------
    array of shape (n_rows,)
        Rows outside the sphere are noise.
    """
    terms = _log_terms(sphere, X)
    inside = exponential(terms.of_rows.copy()).sum(axis=1) >= 1
    component = np.arange(X.shape[0])

    distances, indices = neighbours
    rank, starts = _true_cells(inside & inside[indices.T])
    lengths = _lengths(distances[starts, rank], sphere.sigma)
    _join(terms, starts, indices[starts, rank], lengths, component)

    # Sorted by component, most tiles hold no pair that is still apart.
    order = np.flatnonzero(inside)[np.argsort(component[inside], kind="stable")]
    tiles = [order[rows] for rows in row_slices(len(order), _TILE_ROWS)]
    for number, starts in enumerate(tiles):
        for ends in tiles[number:]:
            if np.ptp(component[np.r_[starts, ends]]):
                apart = component[starts, None] != component[ends]
                doubtful = np.triu(apart) if starts is ends else apart
                lengths = -exponents(X[starts], X[ends], sphere.sigma)
                _join(terms, *_screen(terms.of_rows, starts, ends, lengths, doubtful), component)
    return renumber(np.where(inside, component, NOISE))


def segments_inside(sphere: Sphere, starts: Matrix, ends: Matrix, distances: Floats) -> Bools:
    """Whether each segment, from a row of `starts` to the same row of `ends`, is inside."""
    terms = _log_terms(sphere, starts, ends)
    component = np.arange(2 * len(distances))
    first, second = np.split(component.copy(), 2)
    _join(terms, first, second, _lengths(distances, sphere.sigma), component)
    return np.asarray(component[first] == component[second])


def _true_cells(mask: Bools) -> tuple[Ints, Ints]:
    """As `np.nonzero`, whose strided results would make Numba compile the test twice."""
    return np.divmod(np.flatnonzero(mask), max(1, mask.shape[1]))


def _lengths(distances: Floats, sigma: float) -> Floats:
    return (distances / sigma) ** 2 / 2


def _log_terms(sphere: Sphere, *parts: Matrix) -> _Terms:
    radii = np.sqrt(np.abs(exponents(sphere.vectors[:1], sphere.vectors, sphere.sigma)[0]))
    order = np.argsort(radii, kind="stable")
    peaks = np.log(sphere.coefficients[order] / sphere.level)
    of_rows = np.concatenate([exponents(X, sphere.vectors[order], sphere.sigma) for X in parts])
    return _Terms(np.add(of_rows, peaks, order="C"), radii[order], float(peaks[0]))


def _screen(
    terms: Floats, starts: Ints, ends: Ints, lengths: Floats, doubtful: Bools
) -> tuple[Ints, Ints, Floats]:
    """Those of a tile's doubtful segments that matrix products cannot show to leave the sphere.

    Factors that would underflow are rounded up, so a very long segment stays in doubt.
    """
    before = np.inf
    for t in _POSITIONS:
        rows, columns = doubtful.any(axis=1), doubtful.any(axis=0)
        if not (rows.all() and columns.all()):
            starts, ends = starts[rows], ends[columns]
            doubtful, lengths = doubtful[rows][:, columns], lengths[rows][:, columns]
        now = int(np.count_nonzero(doubtful))
        if min(now, before - now) <= _SCREENED_SHARE * doubtful.size:
            break
        before = now
        sums = exponential((1 - t) * terms[starts]) @ exponential(t * terms[ends]).T
        doubtful &= np.log(sums, out=sums) >= -t * (1 - t) * lengths - _ROUNDING
    first, second = _true_cells(doubtful)
    return starts[first], ends[second], lengths[first, second]


@jit
def _join(terms: _Terms, starts: Ints, ends: Ints, lengths: Floats, component: Ints) -> None:
    """Merge the components of each pair whose segment is inside, by union and find."""
    for pair in range(len(starts)):
        first, second = _root(component, starts[pair]), _root(component, ends[pair])
        if first != second and _is_inside(terms, starts[pair], ends[pair], lengths[pair]):
            component[max(first, second)] = min(first, second)
    for row in range(len(component)):
        component[row] = component[component[row]]


@jit
def _root(component: Ints, row: int) -> int:
    while component[row] != row:
        component[row] = component[component[row]]
        row = component[row]
    return row


@jit
def _is_inside(terms: _Terms, first: int, second: int, length: float) -> bool:
    """The segment test.

    Less `t (1 - t) length`, the logarithm of the height is convex in `t`. So its tangent at
    one position is a lower bound that often vouches for all the others.
    """
    start, end = terms.of_rows[first], terms.of_rows[second]
    vouched = 0
    for position in range(len(_POSITIONS)):
        if vouched >> position & 1:
            continue
        t = _POSITIONS[position]
        bulge = t * (1 - t) * length
        radius = np.sqrt(abs(terms.peak - (1 - t) * start[0] - t * end[0] - bulge))
        height = rise = 0.0
        for vector in range(np.searchsorted(terms.radii, radius - _REACH), len(start)):
            if terms.radii[vector] > radius + _REACH:
                break
            change = end[vector] - start[vector]
            term = start[vector] + t * change + bulge
            if term > -(_REACH**2):
                share = np.exp(term)
                height += share
                rise += share * change
        if height < 1:
            return False
        convex, slope = np.log(height) - bulge, rise / height
        for other in range(position + 1, len(_POSITIONS)):
            u = _POSITIONS[other]
            if convex + (u - t) * slope + u * (1 - u) * length > _ROUNDING:
                vouched |= 1 << other
    return True
