"""Quick ways to partition a sample, for the pools from which the criterion chooses."""

import numpy as np

from kernelclust.core.arrays import Floats, Ints, Matrix, dense, renumber
from kernelclust.core.embeddings import InputSpace
from kernelclust.core.geometry import Euclidean
from kernelclust.core.library_rules import MixtureRule
from kernelclust.core.rows import Rows
from kernelclust.core.search import best_partitions
from kernelclust.core.seeding import draw_starts
from kernelclust.core.valleys import members

_RIDGE = 1e-3  # as a share of the mean variance within clusters
_EM_STEPS = 20
_EM_TOLERANCE = 1e-3


def kmeans_labels(
    rows: Floats, k: int, n_starts: int, rng: np.random.Generator, *, improve: bool
) -> Ints:
    """The best of `n_starts` runs; `improve` also moves idle centres to crowded clusters."""
    geometry = Euclidean(Rows(rows, InputSpace(None, "float64", rows.shape[1])).stored())
    starts = draw_starts(geometry, "k-means++", k, n_starts, rng)
    centres = best_partitions(geometry, starts, 1, improve=improve)
    return np.asarray(geometry.distances(centres)[0].argmin(axis=0))


def fit_gaussians(rows: Floats, memberships: Floats, *, one_shape: bool) -> MixtureRule:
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
    prior = 1e3 * len(rows) if one_shape else n_columns
    shapes = (scatters + prior * common) / (sizes + prior)[:, None, None]
    factors = np.linalg.inv(np.linalg.cholesky(shapes)).mT
    log_volumes = np.log(np.diagonal(factors, axis1=1, axis2=2)).sum(axis=1)
    return MixtureRule(means, np.ascontiguousarray(factors), np.log(sizes) + log_volumes)


def mixture_labels(rows: Floats, start: Ints, *, one_shape: bool) -> Ints:
    """Expectation-maximisation of a Gaussian mixture, from the partition `start`."""
    memberships = dense(members(renumber(start)).T)
    for _ in range(_EM_STEPS):
        previous = memberships
        memberships = fit_gaussians(rows, previous, one_shape=one_shape).memberships(rows)
        if abs(memberships - previous).sum() < _EM_TOLERANCE * len(rows):
            break
    return np.asarray(memberships.argmax(axis=1))


def smoothed(affinity: Matrix, labels: Ints, n_rounds: int = 2) -> Ints:
    """Let each row join the cluster to which it is tied most, while no cluster vanishes."""
    for _ in range(n_rounds):
        joined = dense(members(labels) @ affinity).argmax(axis=0)
        if not np.bincount(joined, minlength=labels.max() + 1).all():
            break
        labels = joined
    return labels


def mergers(affinity: Matrix, pieces: Ints) -> dict[int, Ints]:
    """Keep merging the two groups most tied to each other: each piece's group at each count."""
    member = members(pieces)
    ties = dense(member @ affinity @ member.T)
    owner = np.arange(len(ties))
    found = {len(ties): owner.copy()}
    while len(ties) > 2:
        volumes = ties.sum(axis=1)
        # Once nothing is tied, the two smallest pieces merge.
        pull = np.where(
            ties > 0, ties / volumes + ties / volumes[:, None], -volumes - volumes[:, None]
        )
        np.fill_diagonal(pull, -np.inf)
        kept, gone = sorted(divmod(int(pull.argmax()), len(ties)))
        ties[kept] += ties[gone]
        ties[:, kept] += ties[:, gone]
        ties = np.delete(np.delete(ties, gone, axis=0), gone, axis=1)
        owner[owner == gone] = kept
        owner[owner > gone] -= 1
        found[len(ties)] = owner.copy()
    return found
