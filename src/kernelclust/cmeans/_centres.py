"""Distances from rows to centres, and the predictor that every central method leaves."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kernelclust._numerics.embeddings import PrecomputedColumns
from kernelclust._numerics.products import centre_distances
from kernelclust._numerics.rows import Block, Embedding, Rows
from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.jit import jit
from kernelclust._utils.vectormath import LOG2_E, exp2
from kernelclust.cmeans._rules import Hard, Power, Rule


@jit
def _kernelise(distances: Floats, closeness: Floats, rate: float) -> None:
    for cell in range(len(distances)):
        exponent = -rate * distances[cell]
        kernel = exp2(exponent if exponent < 0 else 0.0)
        closeness[cell] = kernel
        distances[cell] = 2 - 2 * kernel


def kernelise(distances: Floats, width: float) -> Floats:
    """Overwrite squared distances with `2 - 2k` for a Gaussian kernel, and return `k`."""
    closeness = np.empty_like(distances)
    _kernelise(distances.reshape(-1), closeness.reshape(-1), LOG2_E / (2 * width**2))
    return closeness


@jit
def nearest(distances: Floats) -> Ints:
    """`distances.argmin(axis=0)`, which NumPy does ten times more slowly."""
    labels = np.empty(distances.shape[1], np.intp)
    least = np.empty(len(labels))
    for row in range(len(labels)):
        least[row], labels[row] = np.inf, 0
    for cluster in range(len(distances)):
        for row in range(len(labels)):
            distance = distances[cluster, row]
            closer = distance < least[row]
            least[row] = distance if closer else least[row]
            labels[row] = cluster if closer else labels[row]
    return labels


def assign(
    rows: Rows,
    vectors: Floats,
    norms: Floats,
    metric_width: float | None,
    finish: Callable[[Floats], object] | None,
) -> tuple[Ints, Floats]:
    """Labels (runs, rows), and the distances as `finish` rewrites them (runs, rows, clusters).

    The label is the nearest centre, which has the largest membership even where memberships
    round to a tie. Without `finish` the second array is empty.
    """
    n_runs, n_clusters = norms.shape
    labels = np.empty((n_runs, len(rows)), np.intp)
    cells = np.empty((n_runs, len(rows) if finish else 0, n_clusters), rows.X.dtype)

    def fill(block: Block) -> None:
        span = rows.span(block)
        distances = centre_distances(block, vectors, norms)
        for run in range(n_runs):
            labels[run, span] = nearest(distances[run])
        if finish:
            if metric_width:
                kernelise(distances, metric_width)
            finish(distances)
            cells[:, span] = distances.mT

    rows.visit(fill)
    return labels, cells


@dataclass(frozen=True, eq=False)
class Centres:
    """Fitted centres in their embedding, with the rule that shares rows among them."""

    embedding: Embedding
    vectors: Floats  # (clusters, embedded columns)
    norms: Floats
    rule: Rule
    metric_width: float | None

    @property
    def holds_rows(self) -> bool:
        return self.embedding.holds_rows

    def labels(self, X: Matrix) -> Ints:
        return self.assign(self._rows(X, None, needs_norms=False), None)[0]

    def memberships(self, X: Matrix, diagonal: Floats | None = None) -> Floats | None:
        if isinstance(self.rule, Hard):
            return None
        rows = self._rows(X, diagonal, needs_norms=isinstance(self.rule, Power))
        return self.assign(rows, self.rule.share)[1]

    def distances(self, X: Matrix, diagonal: Floats | None = None) -> Floats:
        return self.assign(self._rows(X, diagonal, needs_norms=True), _square_roots)[1]

    def assign(self, rows: Rows, finish: Callable[[Floats], object] | None) -> tuple[Ints, Floats]:
        labels, cells = assign(
            rows, self.vectors[None], self.norms[None], self.metric_width, finish
        )
        return labels[0], cells[0]

    def _rows(self, X: Matrix, diagonal: Floats | None, *, needs_norms: bool) -> Rows:
        if diagonal is not None:
            diagonal = np.array(diagonal, dtype=np.float64)
            if not isinstance(self.embedding, PrecomputedColumns):
                raise ValueError("diagonal is only for kernel='precomputed'.")
            if diagonal.shape != (X.shape[0],) or not np.isfinite(diagonal).all():
                raise ValueError(f"diagonal must hold {X.shape[0]} finite numbers, one per row.")
        elif needs_norms:
            self.check_norms_known()
        return Rows(X, self.embedding, norms=diagonal)

    def check_norms_known(self) -> None:
        if isinstance(self.embedding, PrecomputedColumns) and self.embedding.diagonal is None:
            raise ValueError(
                "This result depends on each new row's kernel with itself, which a precomputed "
                "matrix against the training rows does not hold. Pass it as diagonal= to "
                "transform or predict_proba."
            )


def _square_roots(distances: Floats) -> None:
    np.sqrt(np.maximum(distances, 0, out=distances), out=distances)
