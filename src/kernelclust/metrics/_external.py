"""Indexes that compare a partition with known classes.

Labels may be of any type. Noise (-1) counts as one more group, on either side.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import xlogy
from scipy.stats import random_table

from kernelclust._utils.arrays import Ints
from kernelclust._utils.checks import check_number
from kernelclust._utils.sampling import Seed, generator
from kernelclust.metrics._contingency import Contingency, count_pairs
from kernelclust.metrics._directions import chosen_names


def external_indexes(
    truth: ArrayLike, labels: ArrayLike, names: Iterable[str] | None = None
) -> dict[str, float]:
    """Several external indexes from one contingency table, with the coverage.

    Parameters
    ----------
    truth, labels : array-like of shape (n_rows,)
        The known class and the cluster of each row.
    names : iterable of str, optional
        Keys of `INDEXES`. By default, every external index.

    Returns
    -------
    dict of str to float
    """
    wanted = chosen_names("external", names)
    table = Contingency.of(truth, labels)
    return {name: getattr(table, name) for name in [*wanted, "coverage"]}


def confusion_matrix(truth: ArrayLike, labels: ArrayLike) -> Ints:
    """The number of rows of each class in each cluster.

    Parameters
    ----------
    truth, labels : array-like of shape (n_rows,)

    Returns
    -------
    ndarray of shape (n_classes, n_clusters)
        Rows and columns follow the sorted labels.
    """
    return Contingency.of(truth, labels).matrix


def misclassifications(truth: ArrayLike, labels: ArrayLike, *, one_to_one: bool = False) -> int:
    """The number of rows whose cluster is matched to another class. Lower is better.

    Parameters
    ----------
    truth, labels : array-like of shape (n_rows,)
    one_to_one : bool, default=False
        By default each cluster stands for its majority class, so more clusters never hurt.
        If true, no two clusters may stand for the same class.
    """
    table = Contingency.of(truth, labels)
    return table.one_to_one_misclassifications if one_to_one else table.misclassifications


def accuracy(truth: ArrayLike, labels: ArrayLike, *, one_to_one: bool = False) -> float:
    """The share of rows whose cluster is matched to their class. Higher is better.

    Parameters
    ----------
    truth, labels : array-like of shape (n_rows,)
    one_to_one : bool, default=False
        As in `misclassifications`.
    """
    table = Contingency.of(truth, labels)
    return table.one_to_one_accuracy if one_to_one else table.accuracy


def conditional_entropy(truth: ArrayLike, labels: ArrayLike) -> float:
    """H(T | Z), the doubt about the class once the cluster is known, in nats. Lower is better.

    Parameters
    ----------
    truth, labels : array-like of shape (n_rows,)
    """
    return Contingency.of(truth, labels).conditional_entropy


def normalized_mutual_information(truth: ArrayLike, labels: ArrayLike) -> float:
    """Mutual information divided by sqrt(H(T) H(Z)), from 0 to 1. Higher is better.

    Parameters
    ----------
    truth, labels : array-like of shape (n_rows,)
    """
    return Contingency.of(truth, labels).normalized_mutual_information


def adjusted_mutual_information(truth: ArrayLike, labels: ArrayLike) -> float:
    """Mutual information scaled so that chance is 0 and (H(T) + H(Z)) / 2 is 1. Higher is better.

    Parameters
    ----------
    truth, labels : array-like of shape (n_rows,)
    """
    return Contingency.of(truth, labels).adjusted_mutual_information


def adjusted_rand(truth: ArrayLike, labels: ArrayLike) -> float:
    """Agreement on pairs of rows: 0 by chance, 1 for the same partition. Higher is better.

    Parameters
    ----------
    truth, labels : array-like of shape (n_rows,)
    """
    return Contingency.of(truth, labels).adjusted_rand


def permutation_p_value(
    truth: ArrayLike, labels: ArrayLike, *, n_permutations: int = 999, random_state: Seed = 0
) -> float:
    """The chance that shuffled labels share as much information with the classes.

    Parameters
    ----------
    truth, labels : array-like of shape (n_rows,)
    n_permutations : int, default=999
        The smallest possible answer is ``1 / (n_permutations + 1)``.
    random_state : int, Generator or None, default=0
    """
    check_number("n_permutations", n_permutations, at_least=1, whole=True)
    table, rng = Contingency.of(truth, labels), generator(random_state)
    observed = _concentration(table.counts) * (1 - 1e-12)  # so that rounding breaks no tie
    as_high = sum(
        _concentration(counts) >= observed
        for counts in _shuffled_counts(table, n_permutations, rng)
    )
    return (as_high + 1) / (n_permutations + 1)


def _concentration(counts: Ints) -> float:
    """The only term of the mutual information that shuffling changes."""
    return float(xlogy(counts, counts).sum())


def _shuffled_counts(table: Contingency, times: int, rng: np.random.Generator) -> Iterator[Ints]:
    """The cells after each shuffle, drawn cell by cell or row by row, whichever are fewer."""
    shape = len(table.classes), len(table.clusters)
    # SciPy draws wrong tables where there is a single row or column.
    if min(shape) > 1 and shape[0] * shape[1] <= table.n_rows:
        tables = random_table(table.class_sizes, table.cluster_sizes, seed=rng)
        return (tables.rvs() for _ in range(times))
    rows, columns = np.repeat([table.rows, table.columns], table.counts, axis=1)
    return (count_pairs(rows, rng.permutation(columns), shape[1])[2] for _ in range(times))
