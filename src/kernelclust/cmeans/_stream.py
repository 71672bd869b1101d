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
from kernelclust.cmeans._geometry import Geometry, Step
from kernelclust.cmeans._rules import Hard
from kernelclust.cmeans._spaces import sample_size

_PROBE_ROWS = 100
LARGE_BATCH = 1000  # rows; smaller batches share a review
_MOST_NEW_ROWS = 3000


@dataclass(frozen=True)
class Stream:
    """A weighted summary of all rows so far, from which the model can be fitted afresh."""

    X: Matrix
    weights: Floats
    n_seen: int
    mass: Floats | None = None  # behind each centre, once batches move the centres directly
    usual_loss: float | None = None  # of a row, when the model was fitted
    n_new: int = 0  # the last rows of `X`, which no review has seen
    excess: float = 0.0  # their loss beyond the usual

    def absorb(
        self, model: Centres, X: Matrix, weights: Floats, n_clusters: int
    ) -> tuple["Stream", Centres | None]:
        """Add a batch, and move the centres by one online update.

        No model comes back when a review calls for a fresh fit. Small batches share a review,
        unless they add as much loss as half a cluster has, as a new group in a sorted file does.
        """
        usual = _loss(model, self.X, self.weights) if self.usual_loss is None else self.usual_loss
        stream = replace(
            self,
            X=_stacked(self.X, X),
            weights=np.concatenate([self.weights, weights]),
            n_seen=self.n_seen + len(weights),
            usual_loss=usual,
            n_new=self.n_new + len(weights),
            excess=self.excess + (_loss(model, X, weights) - usual) * weights.sum(),
        )
        changed = len(model.norms) != n_clusters
        costly = stream.excess > usual * stream.weights.sum() / (2 * n_clusters)
        n_old = self.n_seen - self.n_new
        is_due = len(weights) >= LARGE_BATCH or stream.n_new >= min(n_old / 2, _MOST_NEW_ROWS)
        movable = isinstance(model.embedding, InputSpace | LowRank)
        if movable and stream.mass is None and not (changed or costly):
            stream = replace(stream, mass=_pull(model, self.X, self.weights).mass[0])
        if changed or costly or (is_due and not (movable and stream._is_steady(model))):
            return replace(stream._reviewed(n_clusters), mass=None, usual_loss=None), None
        stream = stream._reviewed(n_clusters) if is_due else stream
        if stream.mass is None:
            return stream, model
        step = _pull(model, X, weights)
        mass = stream.mass + step.mass[0]
        pace = step.mass[0] / np.maximum(mass, 1e-300)
        vectors = model.vectors + pace[:, None] * (step.centres[0] - model.vectors)
        moved = replace(model, vectors=vectors, norms=_on_rows(model, X, weights).norms(vectors))
        return replace(stream, mass=mass), moved

    def _reviewed(self, n_clusters: int) -> "Stream":
        X, weights = self.X, self.weights
        if len(weights) > 6 * sample_size(n_clusters):
            kept, weights = coreset(X, weights, 3 * sample_size(n_clusters), seed=self.n_seen)
            X = X[kept]
        return replace(self, X=X, weights=weights, n_new=0, excess=0.0)

    def _is_steady(self, model: Centres) -> bool:
        """Whether the new rows are like the old, which are enough to have settled the model."""
        assert self.mass is not None and self.usual_loss is not None
        n_clusters, new = len(self.mass), slice(-self.n_new, None)
        if self.n_seen - self.n_new <= 2 * sample_size(n_clusters):
            return False
        mass, chance = (
            _pull(model, self.X[new], self.weights[new]).mass[0],
            np.sqrt(n_clusters / self.n_new),
        )
        shift = abs(mass / max(mass.sum(), 1e-300) - self.mass / self.mass.sum()).sum() / 2
        most_excess = self.usual_loss * self.weights[new].sum() * (0.5 + 3 * chance)
        return shift <= 0.2 + chance and self.excess <= most_excess and not self._lies_elsewhere()

    def _lies_elsewhere(self) -> bool:
        """The nearest-neighbour two-sample test (Schilling, 1986), of new rows against old.

        The loss cannot tell: with a narrow kernel every row is nearly as far from its centre.
        """
        rng, kept = generator(self.n_seen), np.flatnonzero(self.weights)
        parts = np.split(kept, [kept.searchsorted(len(self.weights) - self.n_new)])
        size = min(_PROBE_ROWS, *map(len, parts))
        drawn = [part[weighted_sample(self.weights[part], size, rng)] for part in parts]
        neighbour_is_new = other_neighbours(self.X[np.concatenate(drawn)], 1)[1][:, 0] >= size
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
    geometry: Geometry = model.geometry.on(Rows(X, model.embedding, weights))
    return geometry


def _pull(model: Centres, X: Matrix, weights: Floats) -> Step:
    """Where these rows alone would move the centres, and with what mass."""
    return _on_rows(model, X, weights).step(model.vectors[None], model.rule)


def _loss(model: Centres, X: Matrix, weights: Floats) -> float:
    """The mean squared distance to the nearest centre."""
    return replace(model, rule=Hard()).objective(X, weights) / float(weights.sum())
