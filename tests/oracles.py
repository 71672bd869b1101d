"""The paper's equations, transcribed plainly. Memberships are (rows, clusters)."""

import numpy as np


def squared(A, B):
    return ((A[:, None, :] - B[None, :, :]) ** 2).sum(axis=2)


def gaussian(A, B, sigma):
    return np.exp(-squared(A, B) / (2 * sigma**2))


def memberships(d, m=None, lam=None):
    """The power rule with m, the entropy rule with lam, and the hard rule with neither."""
    if m is not None:
        d = np.maximum(d, 1e-300)
        u = (d.min(axis=1, keepdims=True) / d) ** (1 / (m - 1))
    elif lam is not None:
        u = np.exp(-(d - d.min(axis=1, keepdims=True)) / lam)
    else:
        u = np.eye(d.shape[1])[d.argmin(axis=1)]
    return u / u.sum(axis=1, keepdims=True)


def objective(u, d, m=None, lam=None, weights=1.0):
    cost = u ** (m or 1) * d
    if lam is not None:
        cost += lam * u * np.log(np.maximum(u, 1e-300))
    return float((cost.sum(axis=1) * weights).sum())


def feature_distances(K, coefficients):
    products = K @ coefficients
    return K.diagonal()[:, None] - 2 * products + (coefficients * products).sum(axis=0)


def fit(
    X,
    start,
    *,
    space="input",
    sigma=None,
    m=None,
    lam=None,
    K=None,
    weights=None,
    max_iter=300,
    tol=1e-6,
):
    """Alternate the updates until no membership moves by `tol`; return memberships, distances.

    `space` is "input", "metric" or "feature". `start` is centres (clusters, columns) for the
    first two and memberships for the third, which takes the Gaussian kernel unless `K` is given.
    """
    weights = np.ones(len(X)) if weights is None else weights
    if space == "feature":
        K = gaussian(X, X, sigma) if K is None else K
        u = start
    else:
        centres = start
        d = squared(X, centres) if space == "input" else 2 - 2 * gaussian(X, centres, sigma)
        u = memberships(d, m, lam)
    for _ in range(max_iter):
        pull = u ** (m or 1) * weights[:, None]
        if space == "metric":
            pull = pull * (1 - d / 2)
        pull = pull / np.maximum(pull.sum(axis=0), 1e-300)
        if space == "feature":
            d = feature_distances(K, pull)
        else:
            centres = pull.T @ X
            d = squared(X, centres) if space == "input" else 2 - 2 * gaussian(X, centres, sigma)
        u, before = memberships(d, m, lam), u
        if np.abs(u - before).max() < tol:
            break
    return u, d


def noise_memberships(d, delta, m=None, lam=None):
    """Davé: one more cluster, at the distance `delta` from every row."""
    return memberships(np.c_[d, np.full(len(d), delta**2)], m, lam)[:, :-1]


def typicalities(d, eta, m):
    return 1 / (1 + (np.maximum(d, 0) / eta) ** (1 / (m - 1)))


def distances_after_update(X, pull, d, space, sigma=None):
    """To the centres that the weights `pull` (rows, clusters) give, from centres at `d`."""
    pull = pull * (1 - d / 2) if space == "metric" else pull
    pull = pull / pull.sum(axis=0)
    if space == "feature":
        return feature_distances(gaussian(X, X, sigma), pull)
    return squared(X, pull.T @ X) if space == "input" else 2 - 2 * gaussian(X, pull.T @ X, sigma)


def gustafson_kessel(X, pull, ridge, full):
    """The centres, covariances and distances that the weights `pull` give."""
    centres, covariances, distances = [], [], []
    for weights in pull.T:
        centre = np.average(X, axis=0, weights=weights)
        covariance = np.cov(X.T, aweights=weights, bias=True) + np.diag(ridge)
        covariance = covariance if full else np.diag(covariance.diagonal())
        A = np.linalg.inv(covariance) * np.linalg.det(covariance) ** (1 / X.shape[1])
        centres.append(centre)
        covariances.append(covariance if full else covariance.diagonal())
        distances.append(((X - centre) @ A * (X - centre)).sum(axis=1) + A.diagonal() @ ridge)
    return np.array(centres), np.array(covariances), np.transpose(distances)
