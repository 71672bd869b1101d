"""Are there clusters at all? A test against data with one mode and the same correlations."""

from dataclasses import dataclass

import numpy as np
from scipy import stats
from scipy.sparse.csgraph import minimum_spanning_tree
from sklearn.utils import check_array

from kernelclust._criterion.density_tree import DensityTree
from kernelclust._criterion.knn_graph import KnnGraph, continuous_rows, survey_rows
from kernelclust._criterion.valleys import line_counts
from kernelclust._utils.arrays import Floats, Matrix
from kernelclust._utils.labels import renumber
from kernelclust._utils.sampling import Seed, generator
from kernelclust._utils.threads import parallel_map, serial_blas
from kernelclust.cmeans._kmeans import kmeans_labels

_LEVEL = 0.05
_SAMPLE_ROWS = 1500
_LEAST_ROWS = 8
_AXES = 20
_SMOOTHING = 7
_COUNTS = (2, 3, 4, 5, 6, 9, 14)
_REFERENCES = 16
_FIRST_REFERENCES = 6
_CLEAR = 1e-3
# Few references can agree by luck, the more so as counts are whole numbers.
_LEAST_SPREADS = np.array([0.45, 0.25])


@dataclass(frozen=True)
class StructureTest:
    """The result of `structure_test`.

    Attributes
    ----------
    p_value : float
        The chance of valleys this deep in data with one mode.
    statistic : float
        How far they exceed those of the reference data, in standard deviations.
    """

    p_value: float
    statistic: float

    @property
    def has_clusters(self) -> bool:
        """Whether `p_value` is below 0.05."""
        return self.p_value < _LEVEL

    @property
    def verdict(self) -> str:
        """The result in words."""
        return "evidence of clusters" if self.has_clusters else "no evidence of clusters"


@serial_blas()
def structure_test(X: Matrix, random_state: Seed = 0) -> StructureTest:
    """Test whether the rows have more than one mode.

    The valleys in the density of `X` are set against those that chance makes in uniform boxes
    with the same covariance. A box is the flattest shape with one mode, so it makes the deepest
    false valleys: skewed, long or heavy-tailed data raise fewer alarms. Gaps that come only from
    coding categories or rounding do not count.

    Parameters
    ----------
    X : array, data frame or sparse matrix of shape (n_rows, n_columns)
        Past 1,500 rows a sample is tested.
    random_state : int, Generator or None, default=0

    Returns
    -------
    StructureTest
        With `p_value`, `has_clusters` and `verdict`.
    """
    X = check_array(X, accept_sparse="csr", dtype=[np.float64, np.float32], input_name="X")
    rng = generator(random_state)
    rows = continuous_rows(X[survey_rows(X, None, _SAMPLE_ROWS, rng)[0]])
    if len(rows) < _LEAST_ROWS or not rows.any():
        return StructureTest(1.0, 0.0)
    spreads = _on_axes(rows).std(axis=0)

    def reference(stream: np.random.Generator) -> Floats:
        return _valleys(stream.uniform(-1, 1, rows.shape) * spreads, stream)

    observed = _valleys(rows, rng)
    streams = [generator(seed) for seed in rng.integers(2**63, size=_REFERENCES)]
    references = parallel_map(reference, streams[:_FIRST_REFERENCES])
    result = _compared(observed, np.array(references))
    if result.p_value < _CLEAR or result.statistic < 0:
        return result
    references += parallel_map(reference, streams[_FIRST_REFERENCES:])
    return _compared(observed, np.array(references))


def _compared(observed: Floats, references: Floats) -> StructureTest:
    """Student's prediction interval for each statistic, with Bonferroni's correction."""
    n_references = len(references)
    spreads = np.maximum(references.std(axis=0, ddof=1), _LEAST_SPREADS)
    excess = float(((observed - references.mean(axis=0)) / spreads).max())
    tail = stats.t.sf(excess / np.sqrt(1 + 1 / n_references), n_references - 1)
    return StructureTest(min(1.0, len(observed) * float(tail)), excess)


def _on_axes(rows: Floats) -> Floats:
    """The rows on their principal axes, the longest first."""
    centred = rows - rows.mean(axis=0)
    return np.asarray(centred @ np.linalg.eigh(centred.T @ centred)[1][:, ::-1])


def _valleys(rows: Floats, rng: np.random.Generator) -> Floats:
    rows = np.ascontiguousarray(_on_axes(rows)[:, :_AXES])
    drops = np.concatenate([_line_valleys(rows, k, rng) for k in _COUNTS if 4 * k <= len(rows)])
    return np.array([_tree_valleys(rows), np.linalg.norm(np.maximum(drops, 0), 4)])


def _tree_valleys(rows: Floats) -> float:
    """The masses of the modes in standard errors, summed so that the largest count most."""
    tree = DensityTree.of(KnnGraph.of(rows, 2 * _SMOOTHING), _SMOOTHING)
    return float(np.linalg.norm(np.maximum(tree.masses, 0) / np.sqrt(tree.sizes), 4))


def _line_valleys(rows: Floats, k: int, rng: np.random.Generator) -> Floats:
    """The valleys that cannot be walked around, from one k-means centre to the next."""
    _, peaks, middles = line_counts(rows, renumber(kmeans_labels(rows, k, 1, rng, improve=False)))
    if len(peaks) < 2:
        return np.empty(0)
    # Square roots give counts of any size the same variance.
    drops = np.sqrt(np.minimum(peaks, peaks.T) + 3 / 8) - np.sqrt(middles + 3 / 8)
    lift = 1 - drops.min()  # a spanning tree needs positive lengths
    return np.asarray(minimum_spanning_tree(drops + lift).data - lift)
