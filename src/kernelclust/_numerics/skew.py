"""Logs for amounts, whose long upper tail would squeeze most rows together."""

import numpy as np

from kernelclust._utils.arrays import Floats

_SKEWED = 1.5
_STILL_SKEWED = 3  # after logs, which typos cause
_LEAST_EVENTS = 10
_TAIL = 0.025  # the share of the largest values that may be typos or a rare group
_BULK_SKEWED = 0.5
_MENDED = 0.75  # of the bulk's skewness; a log leaves more where the cause is a far group


def log_offsets(X: Floats) -> Floats:
    """For each column, the c of log(x + c); NaN unless it is a skewed amount. `X` has no NaN.

    A skewed column that is mostly at its least value, as counts of rare events are, is one.
    """
    offsets = np.full(X.shape[1], np.nan)
    for column in np.flatnonzero((X.min(axis=0) >= 0) & (_skewness(X) > _SKEWED)):
        values = np.sort(X[:, column]).astype(np.float64)
        least = values[0]
        above = values[values > least]
        # This is log1p((x - least) / q), with q the first decile of the positive x - least.
        offset = above[len(above) // 10] - 2 * least
        is_rare = _LEAST_EVENTS <= len(above) < len(values) / 2
        if is_rare or _is_mended(above, np.log(above + offset)):
            offsets[column] = offset
    return offsets


def _is_mended(ordered: Floats, logs: Floats) -> bool:
    """Whether the bulk is skewed and logs mend it, as they do not mend typos or a far group."""
    bulk = slice(len(ordered) - max(1, int(_TAIL * len(ordered))))
    if bulk.stop < 3 or _skewness(logs) > _STILL_SKEWED:
        return False
    before = _skewness(ordered[bulk])
    return bool(before > _BULK_SKEWED and _skewness(logs[bulk]) < _MENDED * before)


def logged(X: Floats, offsets: Floats | float, least: Floats | float) -> Floats:
    """`X` with logs where there is an offset. There, a value counts as no less than `least`."""
    return np.where(np.isnan(offsets), X, np.log(np.maximum(X, least) + offsets))


def _skewness(X: Floats) -> Floats:
    span = np.ptp(X, axis=0)
    centred = (X - X.mean(axis=0)) / np.where(span > 0, span, 1)  # so that cubes cannot overflow
    squares = centred * centred
    return np.asarray((squares * centred).mean(axis=0) / (squares.mean(axis=0) ** 1.5 + 1e-300))
