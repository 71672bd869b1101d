"""A seeded generator of varied clustering problems, each with its true groups.

`problem(family, seed)` gives the rows and the groups; -1 marks background noise.
"""

import numpy as np
from scipy.spatial import KDTree
from sklearn.feature_extraction.text import TfidfTransformer


def _groups(rng, k, n_rows):
    """Group numbers with sizes that are equal, or up to about ten times apart."""
    shares = np.exp(rng.uniform(0, rng.choice([0, 1, 2.5]), k))
    return np.repeat(np.arange(k), np.maximum(n_rows * shares // shares.sum(), 8).astype(int))


def _between(rng, low, high):
    return int(np.exp(rng.uniform(np.log(low), np.log(high + 1))))


def _centres(rng, k, n_columns, gap):
    """Random centres of which no two are nearer than `gap`."""
    centres, spread = np.zeros((1, n_columns)), gap / np.sqrt(2 * n_columns)
    while len(centres) < k:
        trial = rng.normal(0, spread, n_columns)
        if np.linalg.norm(centres - trial, axis=1).min() >= gap:
            centres = np.vstack([centres, trial])
        else:
            spread *= 1.01
    return centres


def _standardised(X):
    X = X[:, X.std(axis=0) > 0]
    return (X - X.mean(axis=0)) / X.std(axis=0)


def ellipses(rng):
    """Gaussian groups of unequal spread and shape, from touching to far apart."""
    k, n_columns = _between(rng, 2, 12), _between(rng, 2, 24)
    y = _groups(rng, k, _between(rng, 30 * k + 100, 1500))
    X, unevenness = rng.normal(size=(len(y), n_columns)), rng.choice([0, 0.3, 0.6])
    for group in range(k):
        turn = np.linalg.qr(rng.normal(size=(n_columns, n_columns)))[0]
        spreads = np.exp(rng.uniform(-2 * unevenness, unevenness, n_columns))
        X[y == group] = X[y == group] * spreads @ turn * np.exp(rng.uniform(-unevenness, 0))
    return X + _centres(rng, k, n_columns, rng.uniform(3.5, 8))[y], y


def measurements(rng):
    """Overlapping groups seen through correlated columns, some of them skewed."""
    k, n_factors = _between(rng, 2, 7), _between(rng, 2, 6)
    y = _groups(rng, k, _between(rng, 150, 1200))
    factors = rng.standard_t(8, (len(y), n_factors)) * np.exp(rng.normal(0, 0.25, k))[y, None]
    factors += _centres(rng, k, n_factors, rng.uniform(3.5, 6))[y]
    X = _standardised(factors @ rng.normal(size=(n_factors, n_factors + _between(rng, 2, 25))))
    X += rng.normal(size=X.shape) * rng.uniform(0.1, 0.7, X.shape[1])
    return _standardised(np.where(rng.random(X.shape[1]) < 0.3, np.exp(0.8 * X), X)), y


def amounts(rng):
    """Log-normal segments in their own units, such as days, orders and money."""
    k, n_columns = _between(rng, 3, 6), _between(rng, 3, 6)
    y = _groups(rng, k, _between(rng, 400, 1500))
    logs = rng.normal(size=(len(y), n_columns)) + _centres(rng, k, n_columns, rng.uniform(5, 7))[y]
    return np.exp(_standardised(logs) * rng.uniform(0.9, 1.5, n_columns)) * 10 ** rng.uniform(
        0, 3, n_columns
    ), y


def answers(rng):
    """Latent classes behind yes/no items or ratings."""
    k, n_columns = _between(rng, 2, 6), _between(rng, 8, 25)
    y = _groups(rng, k, _between(rng, 200, 1000))
    X = rng.normal(size=(len(y), n_columns)) + _centres(rng, k, n_columns, rng.uniform(4, 6))[y]
    steps = [[0], [-1.5, -0.5, 0.5, 1.5]][rng.integers(2)]
    return _standardised(np.digitize(X, steps).astype(float)), y


def noise_columns(rng):
    """Groups in a few columns, beside many that hold nothing."""
    k, n_columns = _between(rng, 2, 6), _between(rng, 2, 5)
    y = _groups(rng, k, _between(rng, 400, 1200))
    X = rng.normal(size=(len(y), n_columns)) + _centres(rng, k, n_columns, rng.uniform(6, 9))[y]
    return _standardised(np.hstack([X, rng.normal(size=(len(y), _between(rng, 8, 150)))])), y


def many_groups(rng):
    k, n_columns = _between(rng, 15, 120), _between(rng, 2, 20)
    y = np.repeat(np.arange(k), _between(rng, 12, max(20, 1500 // k)))
    centres = _centres(rng, k, n_columns, rng.uniform(6, 10))
    return rng.normal(size=(len(y), n_columns)) + centres[y], y


def _figure(rng, n_rows):
    """A blob, disc, bar, arc, ring or wave of about unit size."""
    kind, along = rng.integers(6), rng.random(n_rows)
    jitter = rng.normal(size=(n_rows, 2)) * rng.uniform(0.01, 0.05)
    angle = along * (rng.uniform(2, 4.5) if kind == 3 else 2 * np.pi)
    circle = np.column_stack([np.cos(angle), np.sin(angle)])
    points = [
        rng.normal(size=(n_rows, 2)) * rng.uniform(0.06, 0.25, 2),
        circle * np.sqrt(rng.random((n_rows, 1))) * rng.uniform(0.2, 0.7),
        np.column_stack([2 * along - 1, rng.random(n_rows) * rng.uniform(0.02, 0.4)]),
        circle + jitter,
        circle + jitter,
        np.column_stack([3 * along - 1.5, 0.3 * np.sin(angle)]) + jitter,
    ][kind]
    return points @ np.linalg.qr(rng.normal(size=(2, 2)))[0] * rng.uniform(0.6, 1.4)


def shapes(rng):
    """Figures in the plane, packed closely and inside each other, perhaps on a noisy ground."""
    k = _between(rng, 2, 9)
    y = np.repeat(np.arange(k), rng.integers(120, 350, k))
    sizes, gap, reach = np.bincount(y), rng.uniform(0.15, 0.4), 0.05
    X = _figure(rng, sizes[0])
    for size in sizes[1:]:
        figure, placed = _figure(rng, size), KDTree(X)
        while placed.query(trial := figure + rng.normal(0, reach, 2))[0].min() < gap:
            reach *= 1.02
        X, reach = np.vstack([X, trial]), reach / 2
    ground = rng.uniform(X.min(axis=0), X.max(axis=0), (int(len(X) * rng.choice([0, 0, 0.05])), 2))
    return np.vstack([X, ground]), np.r_[y, np.full(len(ground), -1)]


def vectors(rng):
    """Groups in a few of many directions, among factors that all rows share, as in embeddings."""
    k, n_columns = _between(rng, 3, 50), _between(rng, 150, 500)
    y = _groups(rng, k, _between(rng, 15 * k + 30, 1200))
    X = rng.normal(size=(len(y), n_columns))
    X += rng.normal(size=(k, n_columns))[y] * rng.uniform(0.25, 0.5)
    X += rng.normal(size=(len(y), 4)) @ rng.normal(size=(4, n_columns)) * rng.uniform(0, 0.4)
    for group in range(k):
        own = rng.normal(size=((y == group).sum(), 3)) @ rng.normal(size=(3, n_columns))
        X[y == group] += own * rng.uniform(0.05, 0.25)
    return X * np.exp(rng.normal(0, rng.choice([0, 0.25]), (len(y), 1))), y


def manifolds(rng):
    """Each group is a curved sheet in many columns, like one object seen from many angles."""
    k, n_columns, n_angles = _between(rng, 3, 20), _between(rng, 30, 200), _between(rng, 1, 3)
    y = _groups(rng, k, _between(rng, 50 * k, 1400))
    X = rng.normal(size=(k, n_columns))[y] * rng.uniform(0.3, 0.8)
    common = rng.normal(size=(8, n_columns))
    for group in range(k):
        angles = rng.uniform(0, 3, ((y == group).sum(), n_angles)) @ rng.normal(size=(n_angles, 8))
        X[y == group] += np.sin(angles) @ (common + rng.normal(size=common.shape)) / 3
    return X + rng.normal(size=X.shape) * rng.uniform(0.1, 0.6), y


def topics(rng):
    """Word weights of short texts, each drawn from its topic, a subtopic and the common words."""
    k, n_words = _between(rng, 2, 12), 800
    y = _groups(rng, k, _between(rng, 400, 1200))
    common = 1 / np.arange(1, n_words + 1)
    own, finer = (rng.dirichlet(np.full(n_words, 0.05), count) for count in (k, 4 * k))
    share = rng.uniform(0.2, 0.35)
    odds = share * own[y] + 0.08 * finer[4 * y + rng.integers(4, size=len(y))]
    odds += (0.92 - share) * common / common.sum()
    counts = rng.multinomial(rng.integers(20, 80, len(y)), odds)
    return TfidfTransformer().fit_transform(counts).toarray(), y


FAMILIES = {
    family.__name__: family
    for family in (
        ellipses, measurements, amounts, answers, noise_columns, many_groups, shapes, vectors,
        manifolds, topics,
    )
}  # fmt: skip


def problem(family, seed):
    rng = np.random.default_rng([seed, list(FAMILIES).index(family)])
    X, y = FAMILIES[family](rng)
    order = rng.permutation(len(y))
    return X[order], y[order]
