"""Confidence: the chance that a row belongs to its cluster, whichever method found the clusters.

Each cluster is a mixture of Gaussian patches: one where that fits, and more along a ring or a
moon. With p_c the density of cluster c times its share, and b a flat background,

    confidence = p_own / (sum of all p_c + b).
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from kernelclust._numerics.distances import DistancesTo, squared_distances, squared_norms
from kernelclust._numerics.principal_axes import principal_axes
from kernelclust._numerics.representation import Representation, Representations
from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.jit import jit
from kernelclust._utils.labels import NOISE
from kernelclust._utils.sampling import stratified_sample
from kernelclust._utils.threads import serial_blas, stacked_blocks
from kernelclust.metrics._labels import cluster_means

_SAMPLE_ROWS = 4000
_ROWS_PER_CLUSTER = 30
_FEWEST_ROWS = 3  # in a patch, so that no training row can be read back
_MOST_HALVINGS = 6
_MOST_DIMENSIONS = 32
_SPARE_DIMENSIONS = 10  # beside those that the clusters' means span
_RIVAL_PATCHES = 32
_RIDGE = 1e-3  # as a share of the mean variance within patches
_EM_STEPS = 30
_EM_TOLERANCE = 3e-4
_MOST_DRIFT = 0.01  # the share of a cluster's rows that EM may place firmly in others, on average
_MOST_BLUR = 0.15  # in mean confidence; the slices of one Gaussian would blur without end
_NEGLIGIBLE = 12.0  # in log density
_BLOCK_CELLS = 2**19


@dataclass(frozen=True)
class Patches:
    """Gaussians, each with the log density `constant - |factor (x - mean)|^2 / 2`."""

    means: Floats
    factors: Floats  # lower triangular
    constants: Floats
    clusters: Ints
    nearby: Ints  # for each cluster, its own patches and then the nearest others

    def shares(self, rows: Floats, labels: Ints) -> tuple[Floats, Floats, Floats]:
        """Each row's log density, and the shares of that from each patch in `nearby` and from its
        own cluster."""
        shares = np.zeros((len(rows), self.nearby.shape[1]))
        logs, own = np.zeros((2, len(rows)))
        arrays = self.means, self.factors, self.constants, self.clusters, self.nearby
        _shares(rows, labels, *arrays, shares, logs, own)
        return logs, shares, own


@dataclass(frozen=True)
class Posterior:
    """The patches, and the way from a row to their space."""

    representation: Representation
    axes: Floats
    patches: Patches
    codes: Ints  # for each cluster number, its place in the other fields; -1 if it has too few rows
    backgrounds: Floats  # log densities
    centre: Floats
    reach: Floats  # squared distances from `centre`, before any representation

    @classmethod
    @serial_blas()
    def fit(
        cls, X: Matrix, labels: Ints, representation: Representation | None = None
    ) -> "Posterior | None":
        """From rows and their clusters, in the representation in which those were found.

        None if no cluster has enough rows.
        """
        described = np.bincount(labels + 1)[1:] >= _FEWEST_ROWS
        if not described.any():
            return None
        codes = np.where(described, np.cumsum(described) - 1, NOISE)
        labels = np.append(codes, NOISE)[labels]
        kept = np.flatnonzero(labels != NOISE)
        sizes = np.bincount(labels[kept])
        size = max(_SAMPLE_ROWS, _ROWS_PER_CLUSTER * len(sizes))
        kept = kept[stratified_sample(labels[kept], size)]
        X, labels = X[kept], labels[kept]
        weights = (sizes / np.bincount(labels))[labels] * len(labels) / sizes.sum()

        representation = representation or Representations(X).as_given
        rows = representation(X)
        axes = _telling_axes(rows, labels)
        rows = _reduced(rows, axes)
        patches = _fitted_patches(rows, labels, weights)

        # The background lies as far below a cluster's thinnest rows as those lie below its middle.
        # Rows fit their own patch and axes better than new ones will, the more so as they are few.
        d, n_patches = rows.shape[1], np.bincount(patches.clusters)
        optimism = d * (d * n_patches / np.bincount(labels) + min(X.shape[1] / len(rows), 4))
        thin, middle = _quantiles(patches.shares(rows, labels)[0], labels, [0.01, 0.5])
        backgrounds = thin - np.maximum(middle - thin, 5) - optimism
        centre = np.asarray(X.mean(axis=0, dtype=np.float64)).reshape(1, -1)
        squares = DistancesTo(centre)(X)[:, 0]
        reach = 4 * np.maximum(_quantiles(squares, labels, [0.99])[0], np.quantile(squares, 0.9))
        return cls(representation, axes, patches, codes, backgrounds, centre, reach)

    def confidence(self, X: Matrix, labels: Ints) -> Floats:
        """It is 0 for noise, and in a cluster of one or two rows."""
        codes = np.append(self.codes, NOISE)[np.minimum(labels, len(self.codes))]
        to_centre = DistancesTo(self.centre)

        def of_block(at: slice) -> Floats:
            rows, own = X[at], codes[at].clip(0)
            logs, _, share = self.patches.shares(
                _reduced(self.representation(rows), self.axes), own
            )
            # A representation can hide how far out a row lies, by capping or dropping columns.
            beyond = np.minimum(to_centre(rows)[:, 0], 1e6 * self.reach[own])
            beyond /= self.reach[own] + 1e-300
            return np.asarray(share * expit(logs - self.backgrounds[own]) / (1 + beyond**8))

        size = int(np.clip(_BLOCK_CELLS // X.shape[1], 1024, 8192))
        return np.where(codes == NOISE, 0.0, stacked_blocks(of_block, X.shape[0], size))


def with_missing_values(confidence: Floats, known_share: Floats, n_clusters: int) -> Floats:
    """Filled values say nothing of a row, so it moves towards a blind guess: half way, if half
    of its values are missing. With more missing, it is at most an even chance."""
    trust = known_share**2 * (3 - 2 * known_share)
    moved = confidence - (1 - trust) * np.maximum(confidence - 1 / n_clusters, 0)
    most = np.where(known_share < 0.5, max(0.5, 1 / n_clusters), 1)
    return np.asarray(np.minimum(moved, most))


def _telling_axes(rows: Floats, labels: Ints) -> Floats:
    """Principal axes, with the clusters drawn apart so that the lines between them come first."""
    rank = min(labels.max() + _SPARE_DIMENSIONS, _MOST_DIMENSIONS)
    means = cluster_means(rows, labels)
    size = abs(rows).max() or 1.0
    return np.asarray(principal_axes((rows + 10 * means[labels]) / size, rank)[2] / size)


def _reduced(rows: Floats, axes: Floats) -> Floats:
    """The rows on the axes and, if those leave anything out, their distance from the axes."""
    reduced = rows @ axes
    if axes.shape[0] == axes.shape[1]:
        return np.asarray(reduced)
    rest = squared_norms(rows * np.linalg.norm(axes[:, 0])) - squared_norms(reduced)
    return np.column_stack([reduced, np.sqrt(rest.clip(0))])


def _fitted_patches(rows: Floats, labels: Ints, weights: Floats) -> Patches:
    """Hard labels cut the tails off groups that overlap, and EM gives them back.

    It stops before the patches come to describe another partition.
    """
    members = _patch_of_each_row(rows, labels)
    clusters = np.zeros(members.max() + 1, np.intp)
    clusters[members] = labels
    _, means, *shapes = _gaussians(rows, members[:, None], weights[:, None], len(clusters))
    starts = np.searchsorted(clusters, np.arange(labels.max() + 1))
    distances = np.minimum.reduceat(squared_distances(means, means), starts)
    distances[clusters, np.arange(len(clusters))] = -1
    nearby = np.argsort(distances, kind="stable")[:, : np.bincount(clusters).max() + _RIVAL_PATCHES]
    patches = Patches(means, shapes[0], shapes[1], clusters, np.ascontiguousarray(nearby))

    def agreement(own: Floats) -> float:
        return float(np.mean(np.bincount(labels, own > 0.1) / np.bincount(labels)))

    _, shares, own = patches.shares(rows, labels)
    least, least_mean, places = (
        agreement(own) - _MOST_DRIFT,
        own.mean() - _MOST_BLUR,
        nearby[labels],
    )
    for _ in range(_EM_STEPS):
        _, means, factors, constants = _gaussians(
            rows, places, shares * weights[:, None], len(clusters)
        )
        moved, before = replace(patches, means=means, factors=factors, constants=constants), own
        _, shares, own = moved.shares(rows, labels)
        if agreement(own) < least or own.mean() < least_mean:
            break
        patches = moved
        if abs(own - before).mean() < _EM_TOLERANCE:
            break
    return patches


def _patch_of_each_row(rows: Floats, labels: Ints) -> Ints:
    """Halve patches across their longest axis, and keep each cluster's best number of halvings.

    The score is the likelihood with each row in one patch, less Akaike's penalty. Halving a
    Gaussian lowers it, even one that a border has cut.
    """
    n_rows, n_dimensions = rows.shape
    members, levels, scores = labels, [], []
    for _ in range(_MOST_HALVINGS + 1):
        n_patches, ones = members.max() + 1, np.ones((n_rows, 1))
        shapes, means, _, constants = _gaussians(rows, members[:, None], ones, n_patches)
        penalties = (n_dimensions + 1) * (n_dimensions + 2) / 2 / np.bincount(members)
        scores.append(np.bincount(labels, (constants - penalties)[members]))
        levels.append(members)
        longest = np.linalg.eigh(shapes)[1][:, :, -1]
        sides = np.einsum("ij,ij->i", rows - means[members], longest[members]) > 0
        halves = np.bincount(2 * members + sides, minlength=2 * n_patches).reshape(-1, 2)
        can_halve = halves.min(axis=1) >= _FEWEST_ROWS + n_dimensions // 2
        if not can_halve.any():
            break
        members = np.unique(2 * members + (sides & can_halve[members]), return_inverse=True)[1]
    best = np.array(levels)[np.argmax(scores, axis=0)[labels], np.arange(n_rows)]
    return np.unique(labels * n_rows + best, return_inverse=True)[1]


def _gaussians(
    rows: Floats, places: Ints, weights: Floats, n_patches: int
) -> tuple[Floats, Floats, Floats, Floats]:
    """Covariances, means, factors and constants, where row i adds `weights[i]` to `places[i]`.

    Each covariance is drawn towards the common one, as far as chance explains their difference,
    and at least as if by a row for each dimension.
    """
    d = rows.shape[1]
    sizes, means, scatters = _moments(rows, np.ascontiguousarray(places), weights, n_patches)
    common = scatters.sum(axis=0) / sizes.sum()
    common += np.eye(d) * max(_RIDGE * np.trace(common) / d, 1e-12)
    differences = scatters / sizes[:, None, None] - common
    relative = np.linalg.inv(common) @ differences
    # By chance, the trace of its square is about d (d + 1) / size.
    chance = d * (d + 1) / (sizes * np.einsum("pab,pba->p", relative, relative) + 1e-10)
    pull = np.clip(chance, d / (sizes + d), 1)
    shapes = common + (1 - pull)[:, None, None] * differences
    factors = np.linalg.inv(np.linalg.cholesky(shapes))
    log_volumes = np.log(np.diagonal(factors, axis1=1, axis2=2)).sum(axis=1)
    return shapes, means, factors, np.log(sizes) + log_volumes


def _quantiles(values: Floats, labels: Ints, levels: list[float]) -> Floats:
    """Of shape (levels, clusters)."""
    sizes = np.bincount(labels)
    places = np.cumsum(sizes) - sizes + np.outer(levels, sizes - 1).round().astype(np.intp)
    return np.asarray(values[np.lexsort((values, labels))][places])


@jit
def _moments(
    rows: Floats, places: Ints, weights: Floats, n_patches: int
) -> tuple[Floats, Floats, Floats]:
    """Sizes, means, and scatters about those means: about 0, equal rows would round below 0."""
    d = rows.shape[1]
    sizes, means = np.full(n_patches, 1e-10), np.zeros((n_patches, d))
    scatters, offsets = np.zeros((n_patches, d, d)), np.empty(d)
    for i in range(len(rows)):
        for j in range(places.shape[1]):
            patch, weight = places[i, j], weights[i, j]
            if weight > 1e-4:
                sizes[patch] += weight
                share = weight / sizes[patch]  # Welford's update
                for a in range(d):
                    offsets[a] = rows[i, a] - means[patch, a]
                    means[patch, a] += share * offsets[a]
                for a in range(d):
                    part, line = weight * (1 - share) * offsets[a], scatters[patch, a]
                    for b in range(d):
                        line[b] += part * offsets[b]
    return sizes, means, scatters


@jit
def _shares(
    rows: Floats,
    labels: Ints,
    means: Floats,
    factors: Floats,
    constants: Floats,
    clusters: Ints,
    nearby: Ints,
    shares: Floats,
    logs: Floats,
    own: Floats,
) -> None:
    offsets = np.empty(rows.shape[1])
    for i in range(len(rows)):
        patches, found, best = nearby[labels[i]], shares[i], -1e300
        for j, patch in enumerate(patches):
            log = constants[patch]
            for a in range(len(offsets)):
                offsets[a], whitened = rows[i, a] - means[patch, a], 0.0
                for b in range(a + 1):
                    whitened += factors[patch, a, b] * offsets[b]
                log -= whitened * whitened / 2
                if log < best - _NEGLIGIBLE:  # further dimensions can only lower it
                    break
            found[j], best = log, max(best, log)
        total = 1e-300
        for j, patch in enumerate(patches):
            found[j] = np.exp(found[j] - best) if found[j] >= best - _NEGLIGIBLE else 0.0
            total += found[j]
            own[i] += found[j] * (clusters[patch] == labels[i])
        found /= total
        own[i] /= total
        logs[i] = best + np.log(total)
