"""Quick ways to partition a sample, for the pools from which the criterion chooses."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kernelclust._criterion.density_tree import DensityTree
from kernelclust._numerics.predictors import MixtureRule
from kernelclust._utils.arrays import Floats, Ints, Matrix, dense
from kernelclust._utils.labels import indicators, renumber

_RIDGE = 1e-3  # as a share of the mean variance within clusters
_MOST_PIECES = 120
_PIECE_ROWS = 12
_EM_STEPS = 20
_EM_TOLERANCE = 3e-3


def fit_gaussians(rows: Floats, memberships: Floats) -> MixtureRule:
    """A Gaussian for each column of `memberships`, with its shape drawn towards the common one.

    That keeps a small or flat cluster from collapsing, in any units.
    """
    n_columns = rows.shape[1]
    sizes = memberships.sum(axis=0) + 1e-10
    means = memberships.T @ rows / sizes[:, None]
    scatters = np.empty((len(means), n_columns, n_columns))
    for scatter, mean, shares in zip(scatters, means, memberships.T, strict=True):
        held = shares > 1e-3
        offsets = (rows[held] - mean) * np.sqrt(shares[held])[:, None]
        scatter[:] = offsets.T @ offsets
    common = scatters.sum(axis=0) / len(rows)
    common += np.eye(n_columns) * (_RIDGE * np.trace(common) / n_columns or 1.0)
    shapes = (scatters + n_columns * common) / (sizes + n_columns)[:, None, None]
    factors = np.linalg.inv(np.linalg.cholesky(shapes)).mT
    log_volumes = np.log(np.diagonal(factors, axis1=1, axis2=2)).sum(axis=1)
    return MixtureRule(means, np.ascontiguousarray(factors), np.log(sizes) + log_volumes)


def mixture_labels(rows: Floats, start: Ints) -> Ints:
    """Expectation-maximisation of a Gaussian mixture, from the partition `start`."""
    memberships = dense(indicators(renumber(start)).T)
    for _ in range(_EM_STEPS):
        previous = memberships
        memberships = fit_gaussians(rows, previous).memberships(rows)
        if abs(memberships - previous).sum() < _EM_TOLERANCE * len(rows):
            break
    return np.asarray(memberships.argmax(axis=1))


def smoothed(affinity: Matrix, labels: Ints, n_rounds: int = 2) -> Ints:
    """Let each row join the cluster to which it is tied most, while no cluster vanishes."""
    for _ in range(n_rounds):
        joined = dense(indicators(labels) @ affinity).argmax(axis=0)
        if not np.bincount(joined, minlength=labels.max() + 1).all():
            break
        labels = joined
    return labels


@dataclass(frozen=True)
class Linkage:
    """Small branches of a density tree, merged in order of how much they are tied in the graph."""

    affinity: Matrix
    pieces: Ints
    groups: dict[int, Ints]  # for each number of clusters, the cluster of each piece

    @staticmethod
    def n_pieces(n_rows: int, k: int) -> int:
        return max(k, min(_MOST_PIECES, n_rows // _PIECE_ROWS))

    @classmethod
    def of(cls, affinity: Matrix, tree: DensityTree, n_pieces: int) -> Self:
        pieces = smoothed(affinity, tree.largest_branches(n_pieces), 1)
        member = indicators(pieces)
        ties, group = dense(member @ affinity @ member.T), np.arange(n_pieces)
        groups = {n_pieces: group}
        for k in range(n_pieces - 1, 1, -1):
            volumes = ties.sum(axis=1)
            shares = ties / volumes
            # Once nothing is tied, the two smallest groups merge.
            pull = np.where(ties > 0, shares + shares.T, -volumes - volumes[:, None])
            np.fill_diagonal(pull, -np.inf)
            kept, gone = sorted(divmod(int(pull.argmax()), k + 1))
            ties[kept] += ties[gone]
            ties[:, kept] += ties[:, gone]
            ties = np.delete(np.delete(ties, gone, axis=0), gone, axis=1)
            groups[k] = group = np.where(group == gone, kept, group - (group > gone))
        return cls(affinity, pieces, groups)

    def labels(self, k: int) -> Ints:
        return smoothed(self.affinity, self.groups[k][self.pieces])
