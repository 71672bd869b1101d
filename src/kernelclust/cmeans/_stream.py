"""Learning from batches, in memory that does not grow with their number."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from kernelclust._numerics.coreset import coreset
from kernelclust._numerics.embeddings import InputSpace
from kernelclust._numerics.lowrank import LowRank
from kernelclust._numerics.neighbours import other_neighbours
from kernelclust._numerics.rows import Rows
from kernelclust._utils.arrays import Floats, Matrix
from kernelclust._utils.labels import matching_numbers
from kernelclust._utils.sampling import generator, weighted_sample
from kernelclust.cmeans._centres import Centres
from kernelclust.cmeans._geometry import Geometry
from kernelclust.cmeans._rules import Hard
from kernelclust.cmeans._spaces import sample_size

_PROBE_ROWS = 100


@dataclass(frozen=True)
class Stream:
    """A weighted summary of all rows so far, from which the model can be fitted afresh."""

    X: Matrix
    weights: Floats
    n_seen: int
    mass: Floats | None = None  # behind each centre, once batches move the centres directly
    usual_loss: float = 0.0

    def _extended(self, X: Matrix, weights: Floats, n_clusters: int) -> "Stream":
        X = _stacked(self.X, X)
        n_seen, weights = self.n_seen + len(weights), np.concatenate([self.weights, weights])
        if len(weights) > 6 * sample_size(n_clusters):
            kept, weights = coreset(X, weights, 3 * sample_size(n_clusters), seed=n_seen)
            X = X[kept]
        return replace(self, X=X, weights=weights, n_seen=n_seen)

    def absorb(
        self, model: Centres, X: Matrix, weights: Floats, n_clusters: int
    ) -> tuple["Stream", Centres | None]:
        """Add a batch, and move the centres by one online update.

        No model comes back when a fresh fit is called for: while the summary is still small, and
        when the batch is unlike the rows before it, as each new group is in a sorted file.
        """
        longer = replace(self._extended(X, weights, n_clusters), mass=None)
        movable = (
            isinstance(model.embedding, InputSpace | LowRank) and len(model.norms) == n_clusters
        )
        if not movable or self.n_seen <= 2 * sample_size(n_clusters):
            return longer, None
        if self._lies_elsewhere(X, weights):
            return longer, None
        mass, usual_loss = self.mass, self.usual_loss
        if mass is None:
            _, mass, usual_loss = _pull(model, _on_rows(model, self.X, self.weights))
        geometry = _on_rows(model, X, weights)
        centres, new_mass, loss = _pull(model, geometry)
        chance = np.sqrt(n_clusters / len(weights))
        shift = abs(new_mass / max(new_mass.sum(), 1e-300) - mass / mass.sum()).sum() / 2
        if shift > 0.2 + chance or loss > usual_loss * (1.5 + 3 * chance):
            return longer, None
        mass = mass + new_mass
        pace = new_mass / np.maximum(mass, 1e-300)
        vectors = model.vectors + pace[:, None] * (centres - model.vectors)
        moved = replace(model, vectors=vectors, norms=geometry.norms(vectors))
        return replace(longer, mass=mass, usual_loss=usual_loss), moved

    def _lies_elsewhere(self, X: Matrix, weights: Floats) -> bool:
        """The nearest-neighbour two-sample test (Schilling, 1986), of a batch against the summary.

        The loss cannot tell: with a narrow kernel every row is nearly as far from its centre.
        """
        kept, rng = np.flatnonzero(weights), generator(self.n_seen)
        size = min(_PROBE_ROWS, len(kept), len(self.weights))
        new = X[kept[weighted_sample(weights[kept], size, rng)]]
        old = self.X[weighted_sample(self.weights, size, rng)]
        neighbour_is_new = other_neighbours(_stacked(old, new), 1)[1][:, 0] >= size
        own_kind = np.mean(neighbour_is_new == np.repeat([False, True], size))
        return bool(own_kind > 0.5 + 2 / np.sqrt(size))  # over four standard errors

    def numbered_as(self, fresh: Centres, old: Centres) -> Centres:
        """The fresh model, with each cluster under the number that most of its rows had."""
        if len(fresh.norms) != len(old.norms):
            return fresh
        before, now = old.labels(self.X), fresh.labels(self.X)
        order = np.argsort(matching_numbers(before, now, self.weights, len(old.norms)))
        return fresh.reordered(order)


def _stacked(top: Matrix, bottom: Matrix) -> Matrix:
    either_sparse = sparse.issparse(top) or sparse.issparse(bottom)
    return sparse.vstack([top, bottom], "csr") if either_sparse else np.vstack([top, bottom])


def _on_rows(model: Centres, X: Matrix, weights: Floats) -> Geometry:
    geometry: Geometry = model.geometry.on(Rows(X, model.embedding, weights).stored())
    return geometry


def _pull(model: Centres, geometry: Geometry) -> tuple[Floats, Floats, float]:
    """Where its rows alone would move the centres, with what mass, and their mean loss."""
    step = geometry.step(model.vectors[None], model.rule)
    loss = geometry.cost(model.vectors[None], Hard())[0] / geometry.weights.sum()
    return step.centres[0], step.mass[0], float(loss)
