"""Dips along single lines. Their p-values need no simulation, so they can use many rows."""

import numpy as np
from scipy.special import fdtrc

from kernelclust._criterion.rare_groups import rare_groups
from kernelclust._numerics.columns import (
    MOST_CODES,
    MOST_VARIABLES,
    completed,
    levels,
    neighbour_counts,
)
from kernelclust._numerics.neighbours import nearest_neighbours
from kernelclust._numerics.ties import spread_ties
from kernelclust._utils.arrays import Bools, Floats, Ints, Matrix, dense
from kernelclust._utils.sampling import generator, some_rows

_MOST_COLUMNS = 16
_SCREENED_ROWS = 1000
_FAR_RANKS = np.array([0, 4, 16, 64, 256])
_BLUR = 0.4  # of the distance between the quartiles
_TAIL_ROWS = 20_000
_LEAST_GAPS = 4


def columns_p_value(rows: Floats) -> float:
    """For a dip in any one column, which the noise of many others would hide from distances."""
    z = completed(some_rows(rows, _SCREENED_ROWS))
    z = (z - z.mean(axis=0)) / (z.std(axis=0) + 1e-300)
    squares = z * z
    # Kurtosis less squared skewness is least where the values lie in two tight groups.
    order = np.argsort((squares**2).mean(axis=0) - (squares * z).mean(axis=0) ** 2)
    return len(order) * min(dip_p_value(rows[:, each]) for each in order[:_MOST_COLUMNS])


def rare_groups_p_value(X: Matrix, rows: Ints, columns: Bools) -> float:
    """For a dip, in those rows and columns, on a line from the mean to a far group or row."""
    centre = np.asarray(X.mean(axis=0, dtype=np.float64)).reshape(1, -1)
    targets = rare_groups(X, rows).centres
    if columns.sum() <= MOST_VARIABLES:
        # In several columns a far group has no clear edge, but one of its rows points to it.
        farthest = rows[np.argsort(-nearest_neighbours(centre, X, 1)[0][rows, 0], kind="stable")]
        ranks = _FAR_RANKS[: np.searchsorted(_FAR_RANKS, len(rows) / 20)]
        targets = np.vstack([targets, dense(X[farthest[ranks]])])
    noise, p_values = generator(0).standard_normal(len(rows)), []
    for line in ((targets - centre) * columns).astype(X.dtype):
        places = (X @ line)[rows]
        # Normal noise hides the steps of rounded columns, and cannot add a mode.
        places = places + _BLUR * np.ptp(np.quantile(places, [0.25, 0.75])) * noise
        p_values.append(dip_p_value(np.sort(places)[-_TAIL_ROWS:]))
    return _bonferroni(p_values)


def shells_p_value(rows: Floats) -> float:
    """For a dip in the distances from the median, where one group lies around another."""
    return dip_p_value(np.linalg.norm(rows - np.median(rows, axis=0), axis=1))


def dip_p_value(column: Floats) -> float:
    """A bound on the chance, with one mode, of a window so much wider than one on each side."""
    values, counts = levels(column)
    if len(values) <= MOST_CODES:
        return 1.0
    # A value commoner than both of its neighbours may be a code or a round number, not a mode.
    ordered = np.sort(spread_ties(np.repeat(values, np.minimum(counts, neighbour_counts(counts)))))
    sizes = [_LEAST_GAPS << power for power in range(len(ordered).bit_length())]
    return _bonferroni([_windows_p_value(ordered, m) for m in sizes if 3 * m < len(ordered)])


def _windows_p_value(ordered: Floats, m: int) -> float:
    """Windows span m gaps between sorted values, and overlap by half.

    Where the density is flat, the ratio of two widths follows F(2m, 2m). With one mode, a window's
    ratios to those on its left, or else to those on its right, are no larger than that.
    """
    ends = ordered[(len(ordered) - 1) % (m // 2) // 2 :: m // 2]
    widths = np.maximum(ends[2:] - ends[:-2], 1e-300)
    left = np.minimum.accumulate(widths)[:-4]
    right = np.minimum.accumulate(widths[::-1])[::-1][4:]
    ratios = widths[2:-2] / np.array([left, right])
    rivals = np.array([np.arange(1, len(left) + 1), np.arange(len(left), 0, -1)])
    weights = 1 / rivals.min(axis=0)  # the ends, where rare groups lie, get the most of the level
    wide = ratios.min(axis=0) > 1
    tails = (rivals[:, wide] * fdtrc(2 * m, 2 * m, ratios[:, wide])).max(axis=0)
    return float((tails * weights.sum() / weights[wide]).min(initial=1))


def _bonferroni(p_values: list[float]) -> float:
    return len(p_values) * min(p_values) if p_values else 1.0
