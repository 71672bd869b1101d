"""Support Vector Clustering beside the all-pairs test, and beside itself on more rows."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score

from benchmarks.contest import Contest, Timing, timed

_SIGMA = 0.15
_CHECKED_ROWS = 5000


def _moons(n_rows: int) -> Any:
    # At this noise the moons stay apart, however many rows there are.
    return make_moons(n_rows, noise=0.03, random_state=0)[0]


def _our_labels(X: Any) -> Any:
    from kernelclust import SupportVectorClustering

    return SupportVectorClustering(_SIGMA).fit_predict(X)


def _all_pairs_labels(X: Any) -> Any:
    """libsvm's sphere, then 20 points on every segment, a row's segments at a time."""
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial.distance import cdist
    from sklearn.svm import OneClassSVM

    gamma = 1 / (2 * _SIGMA**2)
    svm = OneClassSVM(gamma=gamma, nu=1 / len(X), tol=1e-10).fit(X)

    def heights(points: Any) -> Any:
        kernel = cdist(points, svm.support_vectors_, "sqeuclidean")
        kernel *= -gamma
        return np.exp(kernel, out=kernel) @ svm.dual_coef_[0]

    level = heights(svm.support_vectors_).min() * (1 - 1e-7)
    joined = np.ones((len(X), len(X)), dtype=bool)
    for row in range(len(X)):
        for t in np.linspace(0, 1, 22)[1:-1]:
            joined[row, row:] &= heights((1 - t) * X[row] + t * X[row:]) >= level
    return connected_components(np.triu(joined), directed=False)[1]


def _timing(label: Any, n_rows: int, repeats: int = 3) -> Timing:
    X = _moons(n_rows)
    seconds, labels = timed(lambda: label(X), repeats=repeats, warm_up=lambda: label(X[:300]))
    return Timing(seconds, labels[:_CHECKED_ROWS].tolist())


def _identical(ours: Timing, theirs: Timing) -> tuple[bool, str]:
    n_different = int(np.not_equal(ours.answer, theirs.answer).sum())
    return not n_different, f"{max(ours.answer) + 1} clusters; {n_different} labels differ"


def _near_exact(ours: Timing, _: Timing) -> tuple[bool, str]:
    agreement = adjusted_rand_score(_our_labels(_moons(100_000)[:_CHECKED_ROWS]), ours.answer)
    return agreement >= 0.99, f"ARI {agreement:.3f} with the exact labels of {_CHECKED_ROWS:,} rows"


CONTESTS = [
    Contest(
        "svc",
        "Support Vector Clustering, 2,000 rows of moons",
        partial(_timing, _our_labels, 2000),
        {"vectorised all-pairs test": partial(_timing, _all_pairs_labels, 2000, 1)},
        target=50,
        judge=_identical,
    ),
    Contest(
        "svc-growth",
        "Support Vector Clustering, 100,000 rows of moons",
        partial(_timing, _our_labels, 100_000),
        {"itself on 10,000 rows": partial(_timing, _our_labels, 10_000)},
        target=1 / 15,
        judge=_near_exact,
    ),
]
