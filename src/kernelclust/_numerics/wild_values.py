"""Wild values, such as typos, which would flatten the rest of their column."""

import numpy as np

from kernelclust._utils.arrays import Floats

_TAIL = 0.025  # the share of a column at either end, and at least one value, that may be wild
_LEAST_ROWS = 30
_WILD = 2  # times the range of the rest, beyond it
_LEAST_COMPANY = 5
_COMPANY_SHARE = 0.2
_GROUPED = 2 / 3  # of the far values; fewer have company by chance


def wild_bounds(X: Floats, sample: Floats) -> Floats:
    """The lower and upper bound of each column, shape (2, n_columns); infinite if none is wild.

    `sample` gives the range of a column's middle 95%, whose end is the bound: wild values held
    any farther out would look like a group. Far values that lie close together are a rare group,
    not typos, and stay inside the bounds.
    """
    bounds = np.full((2, X.shape[1]), [[-np.inf], [np.inf]])
    if len(sample) < _LEAST_ROWS:
        return bounds
    n_tail = max(1, int(_TAIL * len(sample)))
    low, high = np.sort(sample, axis=0)[[n_tail, -1 - n_tail]].astype(np.float64)
    span = np.where(high > low, high - low, np.inf)
    for column in np.flatnonzero(X.min(axis=0) < low - _WILD * span):
        bounds[0, column] = -_upper_bound(-X[:, column], -low[column], span[column] / 2)
    for column in np.flatnonzero(X.max(axis=0) > high + _WILD * span):
        bounds[1, column] = _upper_bound(X[:, column], high[column], span[column] / 2)
    return bounds


def _upper_bound(values: Floats, high: float, margin: float) -> float:
    far = np.sort(values[values > high + margin])
    company = far.searchsorted(far + margin, "right") - far.searchsorted(far - margin)
    grouped = far[company >= max(_LEAST_COMPANY, _COMPANY_SHARE * len(far))]
    bound = float(grouped.max() + margin if len(grouped) > _GROUPED * len(far) else high)
    return bound if bound < far[-1] else np.inf
