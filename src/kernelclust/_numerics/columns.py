"""The kinds of columns, as their values show them, and the repair of ties and missing values."""

import numpy as np

from kernelclust._numerics.wild_values import wild_bounds
from kernelclust._utils.arrays import Bools, Floats, Ints, Matrix, dense
from kernelclust._utils.sampling import generator, some_rows

MOST_CODES = 12  # a column with more distinct values is a measurement
MOST_COLUMNS = 512  # a table with more is wide, whatever they code
MOST_VARIABLES = 100  # among more, the steps of single ones leave no gaps
_SPIKE_SHARE = 0.02
_SPIKE_RATIO = 4
_CODED_SHARE = 0.1


def levels(column: Floats) -> tuple[Floats, Ints]:
    """The distinct values, in order, and the count of each."""
    return np.unique(column[~np.isnan(column)], return_counts=True)


def neighbour_counts(counts: Ints) -> Ints:
    """For each value, the larger count of the two values beside it."""
    return np.asarray(np.maximum(np.r_[0, counts[:-1]], np.r_[counts[1:], 0]))


def in_spike(column: Floats) -> Bools:
    """Where a value is far commoner than those beside it, like a ceiling or an amount's zeros."""
    values, counts = levels(column)
    least = np.maximum(_SPIKE_RATIO * (neighbour_counts(counts) + 1), _SPIKE_SHARE * counts.sum())
    return np.isin(column, values[counts > least])


def is_coded(column: Floats) -> bool:
    """Whether it has few values, or a large share of its rows in spikes."""
    counts = levels(column)[1]
    has_few = len(counts) <= min(MOST_CODES, 0.6 * counts.sum())
    return bool(has_few or in_spike(column).sum() > _CODED_SHARE * counts.sum())


def is_coarse(X: Matrix, distinct: Ints) -> bool:
    """Whether equal rows can arise by chance. If not, they are repeats, not a dense spot."""
    if X.shape[1] > MOST_COLUMNS:
        return False
    sample = dense(X[some_rows(distinct, 1500)])
    n_levels = [len(levels(each)[0]) for each in sample.T if not is_coded(each)]
    # On a grid, rows that differ in one column share values of another.
    is_grid = X.shape[1] == 1 or max(n_levels, default=0) < 0.9 * len(distinct)
    return bool(is_grid and np.log(n_levels).sum() < np.log(100 * len(distinct)))


def variables(rows: Floats) -> list[list[int]]:
    """The columns of each variable: one, or the indicators that exclude each other."""
    high = rows == np.nanmax(rows, axis=0)
    is_indicator = (high | ~(rows > np.nanmin(rows, axis=0))).all(axis=0)
    flags = high[:, is_indicator].astype(np.float32)
    together = flags.T @ flags > 0
    categories: list[list[int]] = []
    for flag in range(len(together)):
        home = next((each for each in categories[::-1] if not together[flag, each].any()), None)
        if home is None:
            categories.append(home := [])
        home.append(flag)
    others = np.flatnonzero(~is_indicator)[:, None].tolist()
    return [*others, *(np.flatnonzero(is_indicator)[each].tolist() for each in categories)]


def varies(rows: Floats) -> Bools:
    """Which columns have more than one value."""
    return np.asarray(np.fmax.reduce(rows) > np.fmin.reduce(rows))


def completed(rows: Floats) -> Floats:
    """The rows with each missing or wild value taken from a random row that has a sound one.

    Unlike a mean or a regression, that piles up nothing. Columns that are missing together
    get the same donor.
    """
    rows = _from_donors(rows, np.isnan(rows))
    low, high = wild_bounds(rows, rows)
    return _from_donors(rows, (rows < low) | (rows > high))


def _from_donors(rows: Floats, lacking: Bools) -> Floats:
    rows, places = rows.copy(), generator(0).random(len(rows))
    for column in np.flatnonzero(lacking.any(axis=0)):
        needy = lacking[:, column]
        donors = rows[~needy, column]
        rows[needy, column] = donors[(places[needy] * len(donors)).astype(np.intp)]
    return rows
