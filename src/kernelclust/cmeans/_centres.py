"""The predictor that every central method leaves, and the pass over rows that labels them."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, NamedTuple, Protocol, Self, TypeAlias

import numpy as np

from kernelclust._numerics.embeddings import PrecomputedColumns
from kernelclust._numerics.objects import float_type
from kernelclust._numerics.row_sources import embed
from kernelclust._numerics.rows import Block, Embedding, Rows
from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.jit import jit
from kernelclust.cmeans._rules import Rule

Wanted: TypeAlias = Literal["labels", "memberships", "distances"]


class Measure(Protocol):
    """What a predictor asks of its geometry."""

    def squared_distances(self, block: Block, vectors: Floats, norms: Floats) -> Floats: ...

    def rescale(self, squares: Floats) -> Floats: ...

    def block_cost(self, vectors: Floats, norms: Floats, rule: Rule, block: Block) -> Floats: ...

    def points(self, vectors: Floats) -> Floats: ...

    def on(self, rows: Rows) -> Any: ...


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


class Assigned(NamedTuple):
    labels: Ints  # (runs, rows)
    cells: Floats  # the distances or fuzzy memberships, if wanted: (runs, rows, clusters)
    cost: Floats  # (runs,), which comes with the memberships


def assign(
    geometry: Measure, rule: Rule, vectors: Floats, norms: Floats, rows: Rows, wanted: Wanted
) -> Assigned:
    """One pass over the rows, which always labels them."""
    n_runs, n_clusters = norms.shape
    labels = np.empty((n_runs, len(rows)), np.intp)
    keeps_cells = wanted == "distances" or (wanted == "memberships" and rule.is_fuzzy)
    cells = np.empty((n_runs, len(rows) * keeps_cells, n_clusters), float_type(rows.X))

    def fill(block: Block) -> Floats:
        span, cost = rows.span(block), np.zeros(n_runs)
        distances = geometry.squared_distances(block, vectors, norms)
        if rule.nearest_wins:  # decided here, since memberships and rescaling can round to a tie
            labels[:, span] = [nearest(run) for run in distances]
            if wanted == "labels":
                return cost
        geometry.rescale(distances)
        if not rule.nearest_wins:
            labels[:, span] = rule.labels(distances)
        if wanted == "memberships":
            cost = rule.share(distances, block.weights)
        elif wanted == "distances":
            np.sqrt(np.maximum(distances, 0, out=distances), out=distances)
        if keeps_cells:
            cells[:, span] = distances.mT
        return cost

    return Assigned(labels, cells, np.sum(rows.visit(fill), axis=0))


@dataclass(frozen=True, eq=False)
class Centres:
    """Fitted centres in their embedding and geometry, with the rule that shares rows among them."""

    embedding: Embedding
    vectors: Floats  # (clusters, coordinates)
    norms: Floats
    rule: Rule
    geometry: Measure

    @property
    def holds_rows(self) -> bool:
        return self.embedding.holds_rows

    def labels(self, X: Matrix) -> Ints:
        rows = self._rows(X, None, needs_norms=not self.rule.nearest_wins)
        return np.asarray(self.assign(rows, "labels").labels[0])

    def memberships(self, X: Matrix, diagonal: Floats | None = None) -> Floats | None:
        if not self.rule.is_fuzzy:
            return None
        rows = self._rows(X, diagonal, needs_norms=self.rule.needs_norms)
        return np.asarray(self.assign(rows, "memberships").cells[0])

    def distances(self, X: Matrix, diagonal: Floats | None = None) -> Floats:
        rows = self._rows(X, diagonal, needs_norms=True)
        return np.asarray(self.assign(rows, "distances").cells[0])

    def objective(self, X: Matrix, weights: Floats | None) -> float:
        self._check_norms_known()
        cost = partial(self.geometry.block_cost, self.vectors[None], self.norms[None], self.rule)
        return float(embed(X, self.embedding, weights, 0).reduce(cost, len(self.norms))[0])

    def assign(self, rows: Rows, wanted: Wanted) -> Assigned:
        return assign(self.geometry, self.rule, self.vectors[None], self.norms[None], rows, wanted)

    def reordered(self, order: Ints) -> Self:
        rule = self.rule.reordered(order)
        return replace(self, vectors=self.vectors[order], norms=self.norms[order], rule=rule)

    def _rows(self, X: Matrix, diagonal: Floats | None, *, needs_norms: bool) -> Rows:
        if diagonal is not None:
            diagonal = np.array(diagonal, dtype=np.float64)
            if not isinstance(self.embedding, PrecomputedColumns):
                raise ValueError("diagonal is only for kernel='precomputed'.")
            if diagonal.shape != (X.shape[0],) or not np.isfinite(diagonal).all():
                raise ValueError(f"diagonal must hold {X.shape[0]} finite numbers, one per row.")
        elif needs_norms:
            self._check_norms_known()
        return Rows(X, self.embedding, norms=diagonal)

    def _check_norms_known(self) -> None:
        if isinstance(self.embedding, PrecomputedColumns) and self.embedding.diagonal is None:
            raise ValueError(
                "This result depends on each new row's kernel with itself, which a precomputed "
                "matrix against the training rows does not hold. Pass it as diagonal= to "
                "transform or predict_proba."
            )
