"""From a partition of a sample to a rule that labels any row, with a confidence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from kernelclust._criterion.partitions import fit_gaussians
from kernelclust._numerics.neighbours import nearest_neighbours
from kernelclust._numerics.predictors import NearestCentre, NeighbourVote, Predictor
from kernelclust._utils.arrays import Floats, Ints, Matrix, dense
from kernelclust._utils.labels import indicators
from kernelclust._utils.threads import row_slices

_MOST_GAUSSIAN_COLUMNS = 64
_MOST_REFIT_CELLS = 2**23
_SLACK = 0.002  # the share of rows that a simpler rule may lose
_WITNESSES = 5
_MOST_WITNESSES = 1024
_BLOCK_ROWS = 2**16


def _centres(X: Matrix, labels: Ints) -> Predictor:
    sizes = np.bincount(labels)
    return NearestCentre(dense(indicators(labels) @ X) / sizes[:, None], np.arange(len(sizes)))


def _gaussians(X: Matrix, labels: Ints) -> Predictor:
    return fit_gaussians(dense(X), dense(indicators(labels).T), one_shape=False)


def extend(X: Matrix, sample: Ints, labels: Ints, coverage: float) -> Predictor:
    """The simplest rule that repeats `labels` on the rows `sample` and carries them to the rest.

    `coverage` is the share of all rows that the sample holds. Centres and Gaussians are refitted
    on all rows that they label; a vote of neighbours follows any shape.
    """
    rows = X[sample]
    rules: list[Callable[[Matrix, Ints], Predictor]] = [_centres, _gaussians, NeighbourVote]
    if X.shape[1] > _MOST_GAUSSIAN_COLUMNS:
        rules.remove(_gaussians)
    held_out = np.arange(len(labels)) % 5 == 4
    held_out[np.unique(labels, return_index=True)[1]] = False

    def fidelity(rule: Callable[[Matrix, Ints], Predictor]) -> float:
        repeated = rule(rows, labels).labels(rows)
        if len(np.unique(repeated)) <= labels.max():
            return 0.0
        share = float(np.mean(repeated == labels))
        if coverage == 1 or not held_out.any():
            return share
        carried = rule(rows[~held_out], labels[~held_out]).labels(rows[held_out])
        return coverage * share + (1 - coverage) * float(np.mean(carried == labels[held_out]))

    fidelities = np.array([fidelity(rule) for rule in rules])
    rule = rules[np.argmax(fidelities >= fidelities.max() - _SLACK)]
    fitted = rule(rows, labels)
    if coverage == 1 or rule is NeighbourVote:
        return fitted
    if rule is _gaussians:  # they need a dense column of memberships for each cluster
        X = X[:: 1 + X.shape[0] * (X.shape[1] + labels.max()) // _MOST_REFIT_CELLS]
    everywhere = fitted.labels(X)
    complete = len(np.unique(everywhere)) > labels.max()
    return rule(X, everywhere) if complete else fitted


def endorse(
    rule: Predictor, rows: Matrix, labels: Ints, rivals: Sequence[Ints], votes: Floats
) -> "Endorsed":
    """Record how far the rivals, by vote, put each row with each cluster of `labels`.

    A rival's cluster speaks for each cluster of `labels` by the share of its rows that lie there.
    """
    own = indicators(labels).T
    support = np.zeros(own.shape, np.float32)
    heard = np.flatnonzero(votes > 1e-3 * votes.max())
    for place in heard.tolist():
        rival = rivals[place]
        shares = dense(indicators(rival) @ own) / np.bincount(rival)[:, None]
        support += votes[place] / votes[heard].sum() * shares[rival]
    # Every row is searched against the witnesses, so keep few, but all those of small clusters.
    stride = -(-len(labels) // _MOST_WITNESSES)
    small = np.bincount(labels)[labels] < 4 * _WITNESSES * stride
    kept = np.flatnonzero(small | (np.arange(len(labels)) % stride == 0))
    return Endorsed(rule, rows[kept], support[kept])


@dataclass(frozen=True)
class Endorsed:
    """A rule, and sample rows that say how far the other candidates back its labels."""

    rule: Predictor
    witnesses: Matrix
    support: Floats  # (witnesses, clusters)

    @property
    def holds_rows(self) -> bool:
        return True

    def labels(self, X: Matrix) -> Ints:
        return self.rule.labels(X)

    def memberships(self, X: Matrix) -> None:
        return None

    def confidence(self, X: Matrix, labels: Ints | None = None) -> Floats:
        """The support for each row's cluster, from 0 to 1, among the nearest witnesses."""
        labels = self.labels(X) if labels is None else labels
        confidence = np.ones(len(labels))
        if self.support.shape[1] > 1:
            for block in row_slices(len(labels), _BLOCK_ROWS):
                nearest = nearest_neighbours(self.witnesses, X[block], _WITNESSES)[1]
                confidence[block] = self.support[nearest, labels[block, None]].mean(axis=1)
        return np.minimum(confidence, 1)
