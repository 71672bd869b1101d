"""Numbers such as 99 or -999 that stand for a missing answer."""

import numpy as np

from kernelclust._utils.arrays import Floats
from kernelclust.io._ids import FEW_VALUES

_HIGH = {8, 9, 66, 77, 88, 555, 666, 777, 888, 7777, 8888}
_HIGH |= {10**digits - less for digits in range(2, 10) for less in (1, 2, 3)}
_CODES = _HIGH | {-code for code in _HIGH} | {-1, -7}
_LEAST_CELLS = 3  # of a short code, which a single true value may equal


def missing_codes(numbers: Floats) -> tuple[int, ...]:
    """The usual codes that stand apart from a column's other values."""
    if not {np.fmin.reduce(numbers), np.fmax.reduce(numbers)} & _CODES:
        return ()
    distinct, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    is_code = np.isin(distinct, list(_CODES))
    if is_code.all():
        return ()
    low, high = distinct[~is_code][[0, -1]]
    # A scale from 0 to 9 ends in values that are codes elsewhere.
    while high + 1 in distinct:
        high += 1
    others = distinct[(distinct >= low) & (distinct <= high)]
    is_scale = bool(len(others) > 1 and (np.diff(others) == 1).all())
    if not is_scale and len(others) <= FEW_VALUES:  # such as the prices 9, 19, 49 and 99
        return ()
    far = np.maximum(low - distinct, distinct - high) >= max(high - low, 3)
    apart = far | ((distinct < 0) & (distinct <= low - 2) & (low >= 0))
    coded = apart & ((counts >= _LEAST_CELLS) | (np.abs(distinct) > 500))
    # Where most rows have it, as 999 for "never", it is an answer in its own right.
    return tuple(map(int, distinct[coded])) if 2 * counts[coded].sum() < counts.sum() else ()
