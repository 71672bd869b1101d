"""Logs for amounts, whose long upper tail would squeeze most rows together."""

import numpy as np

from kernelclust._utils.arrays import Floats

_SKEWED = 1.5
_STILL_SKEWED = 3  # after logs, which typos cause
_TAIL = 0.025  # the share of the largest values that may be typos or a rare group
_BULK_SKEWED = 0.5
_MENDED = 0.75  # of the bulk's skewness; a log leaves more where the cause is a far group


def log_offsets(X: Floats) -> Floats:
    """For each column, the c of log(x + c); NaN unless it is a skewed amount. `X` has no NaN."""
    offsets = np.full(X.shape[1], np.nan)
    for column in np.flatnonzero((X.min(axis=0) >= 0) & (_skewness(X) > _SKEWED)):
        values = np.sort(X[:, column]).astype(np.float64)
        least = values[0]
        above = values[values > least]
        # This is log1p((x - least) / q), with q the first decile of the positive x - least.
        offset = above[len(above) // 10] - 2 * least
        logs = np.log(above + offset)
        bulk = slice(len(above) - max(1, int(_TAIL * len(above))))
        if bulk.stop > 2 and _skewness(logs) < _STILL_SKEWED:
            before, after = _skewness(above[bulk]), _skewness(logs[bulk])
            if before > _BULK_SKEWED and after < _MENDED * before:
                offsets[column] = offset
    return offsets


def logged(X: Floats, offsets: Floats | float, least: Floats | float) -> Floats:
    """`X` with logs where there is an offset. There, a value counts as no less than `least`."""
    return np.where(np.isnan(offsets), X, np.log(np.maximum(X, least) + offsets))


def _skewness(X: Floats) -> Floats:
    span = np.ptp(X, axis=0)
    centred = (X - X.mean(axis=0)) / np.where(span > 0, span, 1)  # so that cubes cannot overflow
    squares = centred * centred
    return np.asarray((squares * centred).mean(axis=0) / (squares.mean(axis=0) ** 1.5 + 1e-300))
