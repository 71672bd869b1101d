"""Tied values, spread out so that coding a category or rounding makes no dip in density."""

import zlib

import numpy as np

from kernelclust._utils.arrays import Floats
from kernelclust._utils.checks import unique_rows
from kernelclust._utils.sampling import generator

_WIDEST_STEP = 1.5  # in standard deviations of the column


def untied(rows: Floats) -> Floats:
    """The rows, with each column's tied values spread over the step between them."""
    # Ties mark a grid only where they join rows that differ in another column, if there is one.
    n_distinct = len(unique_rows(rows)[0]) if rows.shape[1] > 1 else len(rows)
    return np.column_stack([_untied(column, n_distinct) for column in rows.T])


def _untied(column: Floats, n_distinct_rows: int) -> Floats:
    """The step of a rare category is first shrunk, or its noise would drown the other columns."""
    levels, codes = np.unique(column, return_inverse=True)
    if len(levels) in (1, n_distinct_rows):
        return column
    step = np.median(np.diff(levels))
    # Seeded by the column's own ranks, the noise is the same in any units and column order.
    noise = generator(zlib.crc32(codes.tobytes())).uniform(-0.5, 0.5, len(column))
    mean, shrinkage = column.mean(), min(1.0, _WIDEST_STEP * column.std() / step)
    return np.asarray(mean + (column - mean + step * noise) * shrinkage)
