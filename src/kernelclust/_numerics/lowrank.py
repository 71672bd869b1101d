"""A low-rank feature space: landmarks by randomly pivoted Cholesky, then the top directions."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.linalg.lapack import dpstrf

from kernelclust._numerics.distances import squared_norms
from kernelclust._numerics.embeddings import KernelColumns
from kernelclust._numerics.kernels import Columns, Kernel
from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.sampling import generator
from kernelclust._utils.threads import parallel_map, row_slices

_BATCH = 64
_AUTO_LANDMARKS = 512
# Both are shares of what the last direction that can separate clusters explains.
_LEAST_LANDMARK_GAIN = 0.03
_LEAST_DIRECTION_GAIN = 0.1
_NEGLIGIBLE = 0.005  # of the variance in feature space
_SPARE_DIRECTIONS = 20
_MOST_ERROR = 0.15  # relative, over pairs of rows; a kernel approximated worse is narrow


@dataclass(frozen=True, eq=False)
class LowRank:
    """Coordinates in the leading directions of feature space, about the mean row.

    A row's norm includes what the directions leave out, which the power rule needs.
    """

    landmarks: KernelColumns
    projection: Floats  # (landmarks, rank)
    mean: Floats

    holds_rows = True

    @property
    def block_rows(self) -> int:
        return self.landmarks.block_rows

    def __call__(self, X: Matrix) -> tuple[Floats, Floats]:
        columns, diagonal = self.landmarks(X)
        values = columns @ self.projection
        residual = np.maximum(diagonal - squared_norms(values), 0)
        values -= self.mean
        return values, squared_norms(values) + residual


@dataclass(frozen=True)
class Approximation:
    embedding: LowRank
    trace_left_out: float
    is_narrow: bool  # the landmarks miss much of the similarity between rows


def approximate(
    kernel: Kernel,
    sample: Matrix,
    weights: Floats,
    rank: int | None,
    n_clusters: int,
    dtype: str,
) -> Approximation:
    """A feature space of the given rank, or of the least that serves `n_clusters` clusters."""
    shares = weights / weights.sum()
    most = max(_AUTO_LANDMARKS, 3 * n_clusters) if rank is None else max(2 * rank, _BATCH)
    landmarks, factor = _pivoted_cholesky(
        kernel, sample, shares, most, n_clusters if rank is None else None, dtype
    )
    weighted = factor * np.sqrt(shares)
    gains, directions = linalg.eigh(weighted @ weighted.T, driver="evd", check_finite=False)
    gains, directions = gains[::-1], directions[:, ::-1]
    if rank is None:
        last_needed = gains[min(n_clusters, len(gains) - 1)]
        from_here_on = np.cumsum(gains[::-1])[::-1]
        useful = gains > _LEAST_DIRECTION_GAIN * last_needed
        useful &= from_here_on > _NEGLIGIBLE * gains[1:].sum()  # the first is mostly the mean
        rank = max(n_clusters + _SPARE_DIRECTIONS, int(useful.sum()))
    directions = directions[:, :rank]
    projection = linalg.solve_triangular(factor[:, landmarks], directions, check_finite=False)
    embedding = LowRank(
        KernelColumns(kernel, sample[landmarks], dtype),
        projection.astype(dtype),
        (factor @ shares @ directions).astype(dtype),
    )
    left_out = 1 - gains[:rank].sum() / (shares @ kernel.diagonal(sample))
    narrow = _pair_error(kernel, sample, factor, landmarks) > _MOST_ERROR
    return Approximation(embedding, max(float(left_out), 0.0), narrow)


def _pivoted_cholesky(
    kernel: Kernel, sample: Matrix, shares: Floats, most: int, n_clusters: int | None, dtype: str
) -> tuple[Ints, Floats]:
    """Landmarks and `F` (landmarks, rows) with `K ~ F.T @ F`.

    Each batch is drawn in proportion to what is still unexplained, so small far clusters get
    landmarks too. With `n_clusters` it stops once more landmarks would add little.
    """
    rng = generator(0)
    n_rows = sample.shape[0]
    parts = row_slices(n_rows, 768)
    columns = parallel_map(lambda rows: kernel.against(sample[rows], dtype), parts)
    residual = kernel.diagonal(sample).astype(np.float64)
    noise = (1e-4 if dtype == "float32" else 1e-10) * np.median(residual)
    factor = np.empty((min(most, n_rows), n_rows))
    landmarks = np.empty(0, np.intp)
    gains = np.empty(0)
    while (open_rows := np.flatnonzero(residual > noise)).size and len(landmarks) < len(factor):
        done = len(landmarks)
        odds = (residual * np.sqrt(shares))[open_rows]
        size = min(_BATCH, len(factor) - done, len(open_rows))
        batch = rng.choice(open_rows, size, replace=False, p=odds / odds.sum())
        new = _unexplained(columns, parts, sample[batch], factor[:done, batch], factor[:done])
        upper, order, n_kept, _ = dpstrf(new[:, batch], tol=noise)
        residual[batch] = 0
        if not n_kept:
            break
        kept = order[:n_kept] - 1
        inverse = linalg.solve_triangular(upper[:n_kept, :n_kept], np.eye(n_kept), trans="T")
        explained = np.square(np.matmul(inverse, new[kept], out=factor[done : done + n_kept]))
        residual -= explained.sum(axis=0)
        landmarks = np.append(landmarks, batch[kept])
        gains = np.append(gains, explained @ shares)
        if n_clusters and len(gains) >= n_clusters + 2 * _SPARE_DIRECTIONS:
            little_gained = gains[done:].mean() < _LEAST_LANDMARK_GAIN * np.sort(gains)[-n_clusters]
            if little_gained or residual @ shares < _NEGLIGIBLE * gains[1:].sum():
                break
    if not len(landmarks):
        raise ValueError("The kernel has no positive diagonal, so it has no feature space.")
    return landmarks, factor[: len(landmarks)]


def _unexplained(
    columns: list[Columns], parts: list[slice], rows: Matrix, known: Floats, factor: Floats
) -> Floats:
    return np.hstack(
        parallel_map(
            lambda part: columns[part](rows) - known.T @ factor[:, parts[part]], range(len(parts))
        )
    )


def _pair_error(kernel: Kernel, sample: Matrix, factor: Floats, landmarks: Ints) -> float:
    """The relative error of the kernel between different rows that are not landmarks."""
    others = np.setdiff1d(np.arange(sample.shape[0]), landmarks)
    if len(others) < 2:
        return 0.0
    probe = others[:: -(-len(others) // 300)]
    exact = kernel(sample[probe], sample[probe]).astype(np.float64)
    error = exact - factor[:, probe].T @ factor[:, probe]
    np.fill_diagonal(exact, 0)
    np.fill_diagonal(error, 0)
    return float(np.linalg.norm(error) / (np.linalg.norm(exact) + 1e-300))
