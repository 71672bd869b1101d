"""Filling a row's missing values with a draw from what similar rows hold.

An expected value would put rows with the same missing value on a line, or between the clusters,
where they form a false one. The draw is seeded by the row's known values, so it never changes.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, softmax

from kernelclust._utils.arrays import Bools, Floats, Ints
from kernelclust._utils.labels import indicators

_RANK = 5
_MOST_COMPONENTS = 32
_COMPONENT_ROWS = 15  # on average, at least
_FEWEST_ROWS = 3  # behind any mean, so that no training row can be read back
_ROUNDS = 8
_BLOCK_CELLS = 1_000_000
_LEAST_NOISE = 0.02  # of a variance, so that the fill never extrapolates wildly


@dataclass(frozen=True)
class Imputer:
    """A Gaussian mixture: features are `mean + spread * (centre + loadings @ z + noise)`.

    Without centres it is probabilistic PCA, and fills in expected values.
    """

    mean: Floats
    spread: Floats
    loadings: Floats  # features x rank
    noise: float  # a variance
    centres: Floats | None = None  # components x features
    shares: tuple[float, ...] = (1.0,)
    codes: Floats | None = None  # 2 x features: the two values of an indicator, else NaN

    @classmethod
    def fit(cls, X: Floats) -> "Imputer":
        """From features with NaN for missing values."""
        n_features = X.shape[1]
        known = ~np.isnan(X)
        n_known = np.maximum(known.sum(axis=0), 1)
        codes = np.array([np.fmin.reduce(X), np.fmax.reduce(X)])
        codes[:, ((codes[0] < X) & (codes[1] > X)).any(axis=0)] = np.nan
        mean = np.where(known, X, 0).sum(axis=0) / n_known
        X = np.where(known, X - mean, 0)
        spread = np.sqrt((X**2).sum(axis=0) / n_known)
        spread[spread == 0] = 1
        X /= spread
        centres, nearest = _components(X, known)
        residuals = known * (X - centres[nearest])
        within = np.sqrt(np.maximum((residuals**2).sum(axis=0) / n_known, _LEAST_NOISE))
        residuals /= within
        # With fewer directions than a fifth of the rows, no row can be read back from them.
        rank = min(_RANK, n_features - 1, len(X) // 5)
        loadings, noise = np.zeros((n_features, 0)), 1.0
        if rank:
            variances, directions = _principal_axes(residuals * np.sqrt(len(X) / n_known), rank)
            noise = max(float(n_features - variances.sum()) / (n_features - rank), _LEAST_NOISE)
            loadings = directions * np.sqrt(np.maximum(variances - noise, 0))
        shares = tuple((np.bincount(nearest, minlength=len(centres)) / len(X)).tolist())
        return cls(mean, spread * within, loadings, noise, centres / within, shares, codes)

    def filled(self, X: Floats) -> Floats:
        """`X`, with its missing values filled in place."""
        incomplete = np.flatnonzero(np.isnan(X).any(axis=1))
        if not len(incomplete):
            return X
        n_features, rank = self.loadings.shape
        n_blocks = 1 + len(incomplete) * (n_features + rank * len(self.shares)) // _BLOCK_CELLS
        for rows in np.array_split(incomplete, min(n_blocks, len(incomplete))):
            block = X[rows]
            known = ~np.isnan(block)
            standard = np.where(known, (block - self.mean) / self.spread, 0)
            drawn = self.mean + self.spread * self._draw(standard, known)
            if self.codes is not None:  # there is no half of a category
                low, high = self.codes
                drawn = np.where(np.isnan(low), drawn, np.where(2 * drawn > low + high, high, low))
            X[rows] = np.where(known, block, drawn)
        return X

    def _draw(self, X: Floats, known: Bools) -> Floats:
        L, (n_features, rank) = self.loadings, self.loadings.shape
        outer = np.einsum("fi,fj->fij", L, L).reshape(n_features, rank**2)
        # Given the known features, z has the covariance noise * inverse.
        inverse = np.linalg.inv(
            (known @ outer).reshape(len(X), rank, rank) + self.noise * np.eye(rank)
        )
        centre, deviation = np.zeros(n_features), np.zeros(n_features)
        if self.centres is not None:
            seeds = _hashed(X).sum(axis=1, keepdims=True)
            below = self._posterior(X, known, inverse, self.centres).cumsum(axis=1)[:, :-1]
            centre = self.centres[(below < _uniform(seeds)).sum(axis=1)]
            variance = self.noise * (1 + inverse.reshape(len(X), rank**2) @ outer.T)
            # A feature's stream follows its values, so that the order of the columns is no matter.
            streams = _hashed(np.r_[self.centres, [(L**2).sum(axis=1)]]).sum(axis=0)
            deviation = np.sqrt(variance) * ndtri(_uniform(seeds + streams))
        latent = np.einsum("nij,nj->ni", inverse, (X - known * centre) @ L)
        return np.asarray(centre + latent @ L.T + deviation)

    def _posterior(self, X: Floats, known: Bools, inverse: Floats, centres: Floats) -> Floats:
        """Each component's probability given the known features, by Woodbury's identity."""
        L = self.loadings
        of_centres = np.einsum("cf,fi->fci", centres, L).reshape(len(L), -1)
        along = (X @ L)[:, None] - (known @ of_centres).reshape(len(X), len(centres), L.shape[1])
        squared = _distances(X, known, centres) - np.einsum("nci,nci->nc", along @ inverse, along)
        return np.asarray(softmax(np.log(self.shares) - squared / (2 * self.noise), axis=1))


def _distances(X: Floats, known: Bools, centres: Floats) -> Floats:
    """Squared distances over the known features, less each row's own length. X is 0 elsewhere."""
    return np.asarray(known @ (centres**2).T - 2 * X @ centres.T)


def _components(X: Floats, known: Bools) -> tuple[Floats, Ints]:
    """k-means on the known features alone, from the fullest rows: centres, and each row's own."""
    n_known = known.sum(axis=1)
    fullest = np.flatnonzero(n_known >= np.quantile(n_known, 0.9, method="lower"))
    n_components = int(np.clip(len(X) // _COMPONENT_ROWS, 1, _MOST_COMPONENTS))
    centres = X[fullest[np.linspace(0, len(fullest) - 1, n_components).astype(int)]]
    for _ in range(_ROUNDS):
        nearest = _nearest(X, known, centres)
        members = indicators(nearest)
        counts = members @ known.astype(np.float64)
        kept = np.bincount(nearest) >= min(_FEWEST_ROWS, len(X))
        means = members @ X / np.maximum(counts, 1)
        centres = _completed(means[kept], counts[kept] >= _FEWEST_ROWS)
    used, nearest = np.unique(_nearest(X, known, centres), return_inverse=True)
    return centres[used], nearest


def _completed(centres: Floats, known: Bools) -> Floats:
    """A centre takes what its rows lack from the nearest centre that has it."""
    centres = centres * known
    completed = centres.copy()
    for at in np.flatnonzero(~known.all(axis=1)):
        distances = (known[at] * (centres - centres[at]) ** 2).sum(axis=1)
        order = np.argsort(distances.round(5), kind="stable")
        completed[at] = centres[order[known[order].argmax(axis=0)], np.arange(centres.shape[1])]
    return completed


def _nearest(X: Floats, known: Bools, centres: Floats) -> Ints:
    """Rounding lets ties, which categories cause, fall the same way in any units."""
    return np.asarray(_distances(X, known, centres).round(5).argmin(axis=1))


def _hashed(X: Floats) -> Ints:
    """A hash of each value that rounding error does not change."""
    return _mixed(np.rint(1000 * X.clip(-1e9, 1e9) + 0.123).astype(np.int64).view(np.uint64))


def _uniform(seeds: Ints) -> Floats:
    return np.asarray(((_mixed(seeds) >> 12) + 0.5) / 2**52)


def _mixed(bits: Ints) -> Ints:
    """The output function of the SplitMix64 generator."""
    bits = bits + 0x9E3779B97F4A7C15
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB
    return np.asarray(bits ^ (bits >> 31))


def _principal_axes(X: Floats, rank: int) -> tuple[Floats, Floats]:
    """The largest variances of centred rows, and their directions as columns."""
    if X.shape[1] <= len(X):
        variances, directions = np.linalg.eigh(X.T @ X / len(X))
        return variances[-rank:], directions[:, -rank:]
    variances, scores = _principal_axes(X.T, rank)
    directions = X.T @ scores
    lengths = np.maximum(np.linalg.norm(directions, axis=0), np.finfo(float).tiny)
    return variances * X.shape[1] / len(X), directions / lengths
