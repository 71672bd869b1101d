"""The table of classes against clusters, from which every external index is read."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import gammaln

from kernelclust._utils.arrays import Bools, Ints
from kernelclust._utils.labels import NOISE, SMALL_TABLE, best_partners
from kernelclust._utils.threads import row_slices
from kernelclust.metrics._labels import encode


@dataclass(frozen=True)
class Contingency:
    """The filled cells of a table of classes against clusters.

    Attributes
    ----------
    classes, clusters : ndarray
        The labels of the table's rows and of its columns, in order.
    rows, columns, counts : ndarray of shape (n_cells,)
        The position and the count of each cell that is not zero.
    """

    classes: NDArray[Any]
    clusters: NDArray[Any]
    rows: Ints
    columns: Ints
    counts: Ints

    @classmethod
    def of(cls, truth: ArrayLike, labels: ArrayLike) -> Self:
        """Count the rows of each class in each cluster. Labels may be of any type."""
        rows, classes = encode(truth, "truth")
        columns, clusters = encode(labels)
        if len(rows) != len(columns):
            raise ValueError(f"There are {len(rows)} true classes for {len(columns)} labels.")
        return cls(classes, clusters, *count_pairs(rows, columns, len(clusters)))

    @cached_property
    def n_rows(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def class_sizes(self) -> Ints:
        return np.bincount(self.rows, self.counts).astype(np.int64)

    @cached_property
    def cluster_sizes(self) -> Ints:
        return np.bincount(self.columns, self.counts).astype(np.int64)

    @property
    def matrix(self) -> Ints:
        table = np.zeros((len(self.classes), len(self.clusters)), dtype=np.int64)
        table[self.rows, self.columns] = self.counts
        return table

    @property
    def coverage(self) -> float:
        return 1 - int(self.cluster_sizes[self.clusters == NOISE].sum()) / self.n_rows

    @cached_property
    def misclassifications(self) -> int:
        majority = np.zeros(len(self.clusters), dtype=self.counts.dtype)
        np.maximum.at(majority, self.columns, self.counts)
        return self.n_rows - int(majority.sum())

    @property
    def accuracy(self) -> float:
        return 1 - self.misclassifications / self.n_rows

    @cached_property
    def matched(self) -> Bools:
        """The cells that pair classes and clusters one to one so as to hold the most rows."""
        shape = len(self.classes), len(self.clusters)
        partners = best_partners(self.rows, self.columns, self.counts, shape)
        return np.asarray(partners[self.rows] == self.columns)

    @property
    def one_to_one_misclassifications(self) -> int:
        return self.n_rows - int(self.counts[self.matched].sum())

    @property
    def one_to_one_accuracy(self) -> float:
        return 1 - self.one_to_one_misclassifications / self.n_rows

    @cached_property
    def conditional_entropy(self) -> float:
        surprise = np.log(self.cluster_sizes[self.columns] / self.counts)
        return float(self.counts @ surprise) / self.n_rows

    @property
    def normalized_mutual_information(self) -> float:
        return self._information_above(0.0, math.sqrt(math.prod(self._entropies)))

    @property
    def adjusted_mutual_information(self) -> float:
        chance = _expected_information(self.class_sizes, self.cluster_sizes)
        return self._information_above(chance, sum(self._entropies) / 2)

    @property
    def adjusted_rand(self) -> float:
        if self._same_partition:
            return 1.0
        # Python's integers: the products pass 2**63 at about 100,000 rows.
        both, in_class, in_cluster = (
            int(sizes @ (sizes - 1))
            for sizes in (self.counts, self.class_sizes, self.cluster_sizes)
        )
        pairs, chance = self.n_rows * (self.n_rows - 1), in_class * in_cluster
        return 2 * (both * pairs - chance) / ((in_class + in_cluster) * pairs - 2 * chance)

    @property
    def _same_partition(self) -> bool:
        return len(self.counts) == len(self.classes) == len(self.clusters)

    @cached_property
    def _entropies(self) -> list[float]:
        return [
            float(sizes @ np.log(self.n_rows / sizes)) / self.n_rows
            for sizes in (self.class_sizes, self.cluster_sizes)
        ]

    def _information_above(self, floor: float, ceiling: float) -> float:
        if self._same_partition:
            return 1.0
        if min(len(self.classes), len(self.clusters)) == 1:
            return 0.0
        information = max(self._entropies[0] - self.conditional_entropy, 0.0)
        return (information - floor) / (ceiling - floor)


def count_pairs(rows: Ints, columns: Ints, n_columns: int) -> tuple[Ints, Ints, Ints]:
    """The distinct (row, column) pairs, as two arrays, and how often each occurs."""
    keys = rows.astype(np.int64, copy=False) * n_columns + columns
    if keys.max() < SMALL_TABLE:
        table = np.bincount(keys)
        cells = np.flatnonzero(table)
        counts = table[cells]
    else:
        cells, counts = np.unique(keys, return_counts=True)
    return cells // n_columns, cells % n_columns, counts


def _expected_information(class_sizes: Ints, cluster_sizes: Ints) -> float:
    """The mean mutual information of random labellings with these sizes (Vinh et al., 2010).

    A cell's count is hypergeometric. Groups of equal size are taken together, and counts
    too far from the mean to change the sum are skipped.
    """
    n = int(class_sizes.sum())
    (row_sizes, row_repeats), (column_sizes, column_repeats) = (
        np.unique(sizes, return_counts=True) for sizes in (class_sizes, cluster_sizes)
    )
    total = 0.0
    for block in row_slices(len(row_sizes) * len(column_sizes), 8192):
        row, column = np.divmod(np.arange(block.start, block.stop), len(column_sizes))
        a, b = row_sizes[row], column_sizes[column]
        mean = a * b / n
        reach = 8 * np.sqrt(mean) + 12
        low = np.maximum(np.maximum(a + b - n, 1), (mean - reach).astype(np.int64))
        high = np.minimum(np.minimum(a, b), (mean + reach).astype(np.int64))
        lengths = high - low + 1
        cell = np.repeat(np.arange(len(a)), lengths)
        count = np.arange(len(cell)) + (low + lengths - np.cumsum(lengths))[cell]

        margins = _log_factorials(a, b, n - a, n - b) - gammaln(n + 1)
        a, b = a[cell], b[cell]
        chance = np.exp(
            margins[cell] - _log_factorials(count, a - count, b - count, n - a - b + count)
        )
        repeats = row_repeats[row] * column_repeats[column]
        total += float(np.sum(repeats[cell] * chance * count * np.log(count / mean[cell])))
    return total / n


def _log_factorials(*numbers: Ints) -> Any:
    return gammaln(np.array(numbers) + 1).sum(axis=0)
