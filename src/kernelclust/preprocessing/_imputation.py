"""Filling a row's missing values from its other values.

A column's mean would put the row between the clusters, where rows with the same missing value then
form a false cluster. The expected value under probabilistic PCA keeps it near its own.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_RANK = 10
_ROUNDS = 4
_BLOCK_CELLS = 2_000_000
_LEAST_NOISE = 0.02  # of a feature's variance, so that the fill never extrapolates wildly


@dataclass(frozen=True)
class Imputer:
    """Features as `mean + spread * (loadings @ z + noise)`, with z standard normal."""

    mean: NDArray[np.float64]
    spread: NDArray[np.float64]
    loadings: NDArray[np.float64]  # features x rank
    noise: float

    @classmethod
    def fit(cls, X: NDArray[np.float64]) -> "Imputer":
        """From features with NaN for missing values."""
        n_features = X.shape[1]
        known = ~np.isnan(X)
        n_known = np.maximum(known.sum(axis=0), 1)
        mean = np.where(known, X, 0).sum(axis=0) / n_known
        filled = np.where(known, X - mean, 0)
        spread = np.sqrt((filled**2).sum(axis=0) / n_known)
        spread[spread == 0] = 1
        # With fewer directions than a fifth of the rows, no row can be read back from them.
        rank = min(_RANK, n_features - 1, len(X) // 5)
        filler = cls(mean, spread, np.zeros((n_features, 0)), 1.0)
        for _ in range(0 if not rank else 1 if known.all() else _ROUNDS):
            standard = (filler.filled(X.copy()) - mean) / spread
            variances, directions = _principal_axes(standard, rank)
            left_over = (np.mean(standard**2) * n_features - variances.sum()) / (n_features - rank)
            noise = max(float(left_over), _LEAST_NOISE)
            filler = cls(
                mean, spread, directions * np.sqrt(np.maximum(variances - noise, 0)), noise
            )
        return filler

    def filled(self, X: NDArray[np.float64]) -> NDArray[np.float64]:
        """`X`, with its missing values filled in place."""
        incomplete = np.flatnonzero(np.isnan(X).any(axis=1))
        if not len(incomplete):
            return X
        n_features, rank = self.loadings.shape
        outer = np.einsum("fi,fj->fij", self.loadings, self.loadings).reshape(n_features, rank**2)
        n_blocks = 1 + len(incomplete) * (n_features + rank**2) // _BLOCK_CELLS
        for rows in np.array_split(incomplete, n_blocks):
            block = X[rows]
            known = ~np.isnan(block)
            standard = np.where(known, (block - self.mean) / self.spread, 0)
            precision = (known @ outer).reshape(len(rows), rank, rank) + self.noise * np.eye(rank)
            latent = np.linalg.solve(precision, (standard @ self.loadings)[..., None])[..., 0]
            X[rows] = np.where(known, block, self.mean + self.spread * (latent @ self.loadings.T))
        return X


def _principal_axes(
    X: NDArray[np.float64], rank: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The largest variances of centred rows, and their directions as columns."""
    if X.shape[1] <= len(X):
        variances, directions = np.linalg.eigh(X.T @ X / len(X))
        return variances[-rank:], directions[:, -rank:]
    variances, scores = _principal_axes(X.T, rank)
    directions = X.T @ scores
    lengths = np.maximum(np.linalg.norm(directions, axis=0), np.finfo(float).tiny)
    return variances * X.shape[1] / len(X), directions / lengths
