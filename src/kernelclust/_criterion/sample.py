"""The rows on which a choice is made. They do not depend on the order of the table."""

import numpy as np

from kernelclust._numerics.canonical import rows_in_order
from kernelclust._numerics.columns import is_coarse
from kernelclust._utils.arrays import Bools, Floats, Ints, Matrix, weighted_median
from kernelclust._utils.sampling import generator, weighted_sample

_FEW_ROWS = 20
_LIGHT = 0.1  # of the typical weight


def rows_that_count(X: Matrix, weights: Floats | None) -> tuple[Ints, Floats]:
    """Row numbers in a random order that depends on the rows' content alone, with weights.

    Copies of a finely measured row are repeats, not a dense spot, so they count once. Most methods
    know no weights, so rows of very little weight are thinned out.
    """
    rows, is_new = rows_in_order(X)
    if _FEW_ROWS < is_new.sum() < len(rows) and not is_coarse(X, rows[is_new]):
        rows = rows[is_new] if weights is None else rows[_heaviest(weights[rows], is_new)]
    each = np.ones(len(rows)) if weights is None else weights[rows]
    rng, floor = generator(1), _LIGHT * weighted_median(each, each)
    order = rng.permutation(len(rows))
    order = order[rng.random(len(rows)) * floor <= each[order]]
    return rows[order], np.maximum(each[order], floor)


def choice_sample(rows: Ints, weights: Floats, size: int) -> tuple[Ints, Floats]:
    """At most `size` of the result of `rows_that_count`."""
    if len(rows) <= size:
        return rows, weights
    return rows[weighted_sample(weights, size, generator(0))], np.ones(size)


def _heaviest(weights: Floats, is_new: Bools) -> Ints:
    """The place of the heaviest copy in each run of equal rows."""
    return np.lexsort((-weights, np.cumsum(is_new)))[is_new]
