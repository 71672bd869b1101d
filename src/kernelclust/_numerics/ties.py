"""Tied values, spread out so that coding a category or rounding makes no dip in density."""

import zlib

import numpy as np

from kernelclust._utils.arrays import Floats
from kernelclust._utils.checks import unique_rows
from kernelclust._utils.sampling import generator

_UNEVEN = 2
_WIDEST_STEP = 1.5  # in standard deviations of the column


def untied(rows: Floats) -> Floats:
    """The rows, with each column's tied values spread over the step between them."""
    # Ties mark a grid only where they join rows that differ in another column, if there is one.
    n_distinct = len(unique_rows(rows)[0]) if rows.shape[1] > 1 else len(rows)
    return np.column_stack([_untied(column, n_distinct) for column in rows.T])


def _untied(column: Floats, n_distinct_rows: int) -> Floats:
    levels = np.unique(column)
    if len(levels) in (1, n_distinct_rows):
        return column
    # The step of a rare category is shrunk, or its noise would drown the other columns.
    shrinkage = min(1.0, _WIDEST_STEP * column.std() / np.median(_steps(levels)))
    return np.asarray(column.mean() + (spread_ties(column) - column.mean()) * shrinkage)


def spread_ties(column: Floats) -> Floats:
    """Each value reaches half way to the next. Steps may differ, as those of logged counts do."""
    levels, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
    if len(levels) == 1:
        return column
    steps = _steps(levels)
    below, above = np.r_[steps[0], steps], np.r_[steps, steps[-1]]
    # Seeded by the column's own ranks, the noise is the same in any units and column order.
    shares = generator(zlib.crc32(codes.tobytes())).random(len(column))
    offsets = (shares * (below + above)[codes] - below[codes]) / 2 * (counts > 1)[codes]
    return np.asarray(column + offsets)


def _steps(levels: Floats) -> Floats:
    """A step far wider than those beside it is a real dip, and is not filled."""
    steps = np.diff(levels)
    beside = np.r_[0, steps, 0] if len(steps) > 1 else np.repeat(steps, 3)
    return np.asarray(np.minimum(steps, _UNEVEN * np.maximum(beside[:-2], beside[2:])))
