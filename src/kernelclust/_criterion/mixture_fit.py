"""Whether a partition is that of a Gaussian mixture which explains the rows."""

import numpy as np

from kernelclust._criterion.partitions import fit_gaussians
from kernelclust._utils.arrays import Floats, Ints, dense
from kernelclust._utils.labels import indicators

_ROWS_PER_COLUMN = 20  # in each cluster; with fewer, the moments would pass any shape
_MOST_MISFIT = 1.3
_EM_STEPS = 5


def is_gaussian_mixture(rows: Floats, labels: Ints) -> bool:
    """Each component looks Gaussian, and Akaike's criterion keeps the two closest apart."""
    n_columns = rows.shape[1]
    if np.bincount(labels).min() < _ROWS_PER_COLUMN * n_columns:
        return False
    memberships = dense(indicators(labels).T)
    for _ in range(_EM_STEPS):  # hard labels cut off the tails
        memberships = fit_gaussians(rows, memberships).memberships(rows)
    with np.errstate(all="ignore"):  # a flat component fails
        scores = np.concatenate([_moment_scores(rows, shares) for shares in memberships.T])
    if not np.mean(scores**2) < _MOST_MISFIT:
        return False
    overlap = np.triu(memberships.T @ memberships / memberships.sum(axis=0), 1)
    kept, gone = np.unravel_index(overlap.argmax(), overlap.shape)
    merged = memberships.copy()
    merged[:, kept] += merged[:, gone]
    with_all, with_fewer = (
        fit_gaussians(rows, each).log_likelihood(rows)
        for each in (memberships, np.delete(merged, gone, axis=1))
    )
    return bool(with_all - with_fewer > (n_columns + 1) * (n_columns + 2) / 2)


def _moment_scores(rows: Floats, shares: Floats) -> Floats:
    """Skewness and kurtosis, along each principal axis and of the radius (Mardia, 1970).

    Of a Gaussian, each is about standard normal.
    """
    d, offsets = rows.shape[1], rows - shares @ rows / shares.sum()
    variances, axes = np.linalg.eigh((offsets.T * shares) @ offsets / shares.sum())
    z = offsets @ axes / np.sqrt(variances)
    squares = z * z
    radii = squares.sum(axis=1, keepdims=True)
    moments = [
        z * squares / np.sqrt(6),
        (squares**2 - 3) / np.sqrt(24),
        z * radii / np.sqrt(2 * (d + 2)),
        (radii**2 - d * (d + 2)) / np.sqrt(8 * d * (d + 2)),
    ]
    return np.asarray(shares @ np.hstack(moments) / np.linalg.norm(shares))
