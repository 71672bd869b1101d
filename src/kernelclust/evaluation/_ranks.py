"""Ranking methods on one data set, and testing their ranks over several."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

_LEVEL = 0.05
_DIGITS = 10  # so that rounding error breaks no tie


def ranking(
    means: "pd.Series[float]", deviations: "pd.Series[float]", counts: "pd.Series[int]"
) -> pd.DataFrame:
    """The rank of each mean (highest first), and whether it is within noise of the best.

    Within noise means that the gap is at most twice its standard error over the runs, and that
    the same holds for every higher mean: erratic runs must not lift a method past better ones.
    """
    means, variances = means.round(_DIGITS), deviations**2 / counts
    gaps = means.max() - means
    errors = np.sqrt(variances + variances[gaps == 0].max())
    ranks = means.rank(ascending=False, method="min").astype("Int64")
    close = gaps <= 2 * errors
    return pd.DataFrame({"rank": ranks, "within_noise": close & ~(means < means[~close].max())})


@dataclass(frozen=True)
class Friedman:
    """The Friedman test of the claim that no method tends to rank above another.

    Attributes
    ----------
    statistic, p_value : float
        Chi-squared, corrected for ties.
    critical_difference : float
        Two mean ranks that are further apart differ at the 5% level (Nemenyi).
    """

    statistic: float
    p_value: float
    critical_difference: float

    def __str__(self) -> str:
        return (
            f"Friedman test: p = {self.p_value:.2g}. Mean ranks differ at the 5% level if they "
            f"are more than {self.critical_difference:.2f} apart."
        )


def shared_ranks(table: pd.DataFrame, column: str) -> pd.DataFrame:
    """Data sets x methods, with ties averaged. A method that failed anywhere is left out."""
    ranks = table.pivot(index="dataset", columns="method", values=column)
    return ranks.dropna(axis=1).astype(float).rank(axis=1)


def friedman_test(ranks: pd.DataFrame) -> Friedman | None:
    """None unless there are two data sets and two methods. SciPy's test needs three methods."""
    n_sets, n_methods = ranks.shape
    if min(n_sets, n_methods) < 2:
        return None
    centred = ranks.to_numpy() - (n_methods + 1) / 2
    spread = np.square(centred).sum()
    statistic = (n_methods - 1) * np.square(centred.sum(axis=0)).sum() / spread if spread else 0.0
    reach = stats.studentized_range.ppf(1 - _LEVEL, n_methods, np.inf)
    return Friedman(
        float(statistic),
        float(stats.chi2.sf(statistic, n_methods - 1)),
        float(reach * np.sqrt(n_methods * (n_methods + 1) / (12 * n_sets))),
    )
