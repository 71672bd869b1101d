"""Are there clusters at all? Six tests against one group, which share one level."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import ndtri
from sklearn.utils import check_array
from sklearn.utils.extmath import randomized_svd

from kernelclust._numerics import columns
from kernelclust._numerics.canonical import distinct_in_order
from kernelclust._numerics.coordinates import OF_ROWS, MetricLike, MetricSpace
from kernelclust._numerics.distances import squared_norms
from kernelclust._numerics.ties import spread_ties
from kernelclust._utils.arrays import Bools, Floats, Ints, Matrix, dense
from kernelclust._utils.sampling import Seed, generator, some_rows
from kernelclust._utils.threads import serial_blas
from kernelclust.selection._structure.classes import classes
from kernelclust.selection._structure.lines import (
    columns_p_value,
    rare_groups_p_value,
    shells_p_value,
)
from kernelclust.selection._structure.modes import modes
from kernelclust.selection._structure.simulation import CLEAR

_LEVEL = 0.05
_BORDERLINE = (_LEVEL / 2, 2 * _LEVEL)
_LEAST_ROWS = 8
_FEW_ROWS = 50
_SAMPLE_ROWS = 1500
_NEIGHBOURHOOD_ROWS = 600
_POOL_CELLS = 1_000_000
_LINE_ROWS = 10_000
_STRONG_SHARE = 0.2  # of the variance, on the first principal axis
_MINOR_SHARE = 0.05  # of the level, for each of four tests; the modes and classes get the rest


@dataclass(frozen=True)
class StructureTest:
    """The result of `structure_test`.

    Attributes
    ----------
    p_value : float
        At most the chance that one group would show this much structure.
    statistic : float
        The same in standard deviations of a normal distribution; 0 where `p_value` is 1.
    n_rows : int
        The rows that count. Copies of a finely measured row count once.
    evidence : str or None
        What was found, where `has_clusters`: "modes", "a dip in one column", "a rare group",
        "shells", "modes in a neighbourhood" or "classes". Classes may have no dip between them.
    """

    p_value: float
    statistic: float
    n_rows: int
    evidence: str | None = None

    @property
    def has_clusters(self) -> bool:
        """Whether `p_value` is below 0.05."""
        return self.p_value < _LEVEL

    @property
    def verdict(self) -> str:
        """The result in words.

        It is "evidence of clusters" where `p_value` is below 0.025, and "borderline" up to 0.1.
        Past that it is "no evidence of clusters", or under 50 rows "too few rows to tell".
        """
        if self.p_value < _BORDERLINE[1]:
            return "evidence of clusters" if self.p_value < _BORDERLINE[0] else "borderline"
        return "too few rows to tell" if self.n_rows < _FEW_ROWS else "no evidence of clusters"


@serial_blas()
def structure_test(
    X: Matrix, random_state: Seed = 0, *, metric: MetricLike = "auto"
) -> StructureTest:
    """Test whether the rows form more than one group.

    Measured columns are searched for dips in density. Categories, yes/no items, ratings and
    counts are searched for classes that continuous traits do not explain. Skew, heavy tails,
    rounding, coding and missing values are no evidence. The order of the rows has no effect.

    Parameters
    ----------
    X : array, data frame or sparse matrix of shape (n_rows, n_columns)
        NaN is a missing value. The kind of each column is read from its values.
    random_state : int, Generator or None, default=0
        For the simulated tables. What is measured on `X` does not depend on it.
    metric : str or callable, default="auto"
        As in `AutoCluster`. Only "auto" and "euclidean" allow missing values.

    Returns
    -------
    StructureTest
        With `p_value`, `has_clusters` and `verdict`.
    """
    X = check_array(
        X,
        accept_sparse="csr",
        dtype=[np.float64, np.float32],
        ensure_all_finite=sparse.issparse(X) or metric not in OF_ROWS or "allow-nan",
        input_name="X",
    )
    X = MetricSpace.of(X, metric).tested_rows
    filled = _mean_filled(X)
    distinct, copies = distinct_in_order(filled)
    rows = distinct
    if len(distinct) < X.shape[0] and columns.is_coarse(X, distinct):
        rows = np.repeat(distinct, copies.astype(np.intp))
    best, evidence = 1.0, None
    if len(rows) >= _LEAST_ROWS and len(distinct) > 1:
        for name, p_value in _p_values(X, filled, distinct, rows, generator(random_state)):
            if p_value < best:
                best, evidence = max(p_value, 1e-300), name if p_value < _LEVEL else None
            if best < CLEAR:
                break
    return StructureTest(best, abs(float(ndtri(best / 2))), len(rows), evidence)


def _p_values(
    X: Matrix, filled: Matrix, distinct: Ints, rows: Ints, rng: np.random.Generator
) -> Iterator[tuple[str, float]]:
    """Each test that applies, quick ones first, with its p-value over its share of the level."""
    share = 1 - 4 * _MINOR_SHARE
    sample = X[some_rows(rows, _SAMPLE_ROWS)].astype(np.float64)
    if sparse.issparse(X) and X.shape[1] > columns.MOST_COLUMNS:
        every = np.ones(X.shape[1], bool)
        yield "a rare group", rare_groups_p_value(X, distinct, every) / _MINOR_SHARE
        yield "modes", modes(sample).p_value(share, rng)
        return

    sample = dense(sample)
    measured, for_classes = _kinds(sample)
    variables = columns.variables(sample[:, for_classes])
    if measured.any():
        share /= 2 if len(variables) > 1 else 1
        pool = X[some_rows(rows, max(_SAMPLE_ROWS, _POOL_CELLS // X.shape[1]))]
        pool = dense(pool[:, measured]).astype(np.float64)
        some = some_rows(pool, _LINE_ROWS)
        yield "a dip in one column", columns_p_value(some) / _MINOR_SHARE
        yield "a rare group", rare_groups_p_value(filled, distinct, measured) / _MINOR_SHARE
        yield "modes", modes(_smoothed(sample[:, measured])).p_value(share, rng)
        if 1 < measured.sum() <= columns.MOST_VARIABLES:
            yield "shells", shells_p_value(_smoothed(some)) / _MINOR_SHARE
        if len(pool) > 2 * _SAMPLE_ROWS:
            yield "modes in a neighbourhood", modes(_neighbourhood(pool)).p_value(_MINOR_SHARE, rng)
    if len(variables) > 1:
        yield "classes", classes(sample[:, for_classes], variables).p_value(share, rng)


def _kinds(sample: Floats) -> tuple[Bools, Bools]:
    """Which columns to search for dips, and which for classes."""
    varied = columns.varies(sample)
    none = np.zeros_like(varied)
    # With more columns than half the rows, no draw could match their chance correlations.
    first = varied & (np.cumsum(varied) <= len(sample) // 2)
    if (
        varied.sum() <= columns.MOST_COLUMNS
        and len(columns.variables(sample[:, varied])) <= columns.MOST_VARIABLES
    ):
        coded = varied & [columns.is_coded(column) for column in sample.T]
        tied = coded | [columns.in_spike(column).any() for column in sample.T]
        return varied & ~coded, first if (tied & first).any() else none
    if _is_questionnaire(sample[:, varied]):
        return none, first & (np.cumsum(varied) <= columns.MOST_VARIABLES)
    return varied, none


def _is_questionnaire(sample: Floats) -> bool:
    """Whether all columns are coded, with a trait so strong that its extremes look like modes."""
    if any(len(columns.levels(column)[0]) > columns.MOST_CODES for column in sample.T):
        return False
    centred = np.nan_to_num(sample - np.nanmean(sample, axis=0))
    spread = randomized_svd(centred, 1, random_state=0)[1][0]
    return bool(spread**2 > _STRONG_SHARE * (centred**2).sum())


def _smoothed(rows: Floats) -> Floats:
    """Without missing values, and unless the table is wide, without spikes and ties."""
    if rows.shape[1] > columns.MOST_VARIABLES:
        return columns.completed(rows)
    spikes = np.apply_along_axis(columns.in_spike, 0, rows)
    rows = columns.completed(np.where(spikes, np.nan, rows))
    return np.apply_along_axis(spread_ties, 0, rows)


def _neighbourhood(pool: Floats) -> Floats:
    """The rows nearest to a typical one, which show groups too many for a sample to resolve."""
    pool = _smoothed(pool)
    return pool[np.argsort(squared_norms(pool - pool[len(pool) // 2]))[:_NEIGHBOURHOOD_ROWS]]


def _mean_filled(X: Matrix) -> Matrix:
    """For the steps that look at every row, and take no NaN."""
    if sparse.issparse(X) or not np.isnan(X.min()):
        return X
    known = ~np.isnan(X)
    means = X.sum(axis=0, where=known, dtype=np.float64) / np.maximum(known.sum(axis=0), 1)
    return np.where(known, X, means.astype(X.dtype))
