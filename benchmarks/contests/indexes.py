"""The indexes beside scikit-learn's."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks.contest import Contest, Timing, timed
from benchmarks.data import planted

_blobs = partial(planted, n_groups=10, spread=2)


def _timing(score: Callable[[Any, Any], Any], X: Any, labels: Any, repeats: int = 2) -> Timing:
    seconds, answer = timed(
        lambda: score(X, labels), repeats=repeats, warm_up=lambda: score(X[:600], labels[..., :600])
    )
    return Timing(seconds, np.ravel(answer).tolist())


def _our_silhouette(n_rows: int, n_columns: int) -> Timing:
    from kernelclust import metrics

    return _timing(metrics.silhouette, *_blobs(n_rows, n_columns))


def _their_silhouette() -> Timing:
    from sklearn.metrics import silhouette_score

    return _timing(silhouette_score, *_blobs(30_000, 16))


def _labellings() -> tuple[Any, Any]:
    """The cells around 2 to 21 rows, as a sweep over the number of clusters would give."""
    from scipy.spatial.distance import cdist

    X, _ = _blobs(10_000, 16)
    return X, np.array([cdist(X, X[10 * k : 11 * k]).argmin(axis=1) for k in range(2, 22)])


def _our_silhouettes() -> Timing:
    from kernelclust import metrics

    return _timing(metrics.silhouettes, *_labellings())


def _their_silhouettes() -> Timing:
    from sklearn.metrics import silhouette_score

    return _timing(lambda X, many: [silhouette_score(X, z) for z in many], *_labellings(), 1)


def _classes_and_clusters() -> tuple[Any, Any]:
    X, truth = _blobs(200_000, 12)
    return truth, X.argmax(axis=1)


def _our_external() -> Timing:
    from kernelclust import metrics

    names = ["adjusted_rand", "adjusted_mutual_information", "normalized_mutual_information"]

    def scores(truth: Any, labels: Any) -> list[float]:
        found = metrics.external_indexes(truth, labels, names)
        return [found[name] for name in names]

    return _timing(scores, *_classes_and_clusters())


def _their_external() -> Timing:
    from sklearn import metrics

    def scores(truth: Any, labels: Any) -> list[float]:
        return [
            metrics.adjusted_rand_score(truth, labels),
            metrics.adjusted_mutual_info_score(truth, labels),
            metrics.normalized_mutual_info_score(truth, labels, average_method="geometric"),
        ]

    return _timing(scores, *_classes_and_clusters())


def _agrees(ours: Timing, peer: Timing) -> tuple[bool, str]:
    difference = float(np.abs(np.subtract(ours.answer, peer.answer)).max())
    return difference <= 1e-8, f"differs by {difference:.0e}"


def _fits_in_400_mb(ours: Timing, peer: None) -> tuple[bool, str]:
    return ours.peak_bytes < 400e6, f"peak {ours.peak_bytes / 1e6:.0f} MB"


CONTESTS = [
    Contest(
        "silhouette",
        "Exact silhouette, 30,000 x 16",
        partial(_our_silhouette, 30_000, 16),
        {"scikit-learn": _their_silhouette},
        target=5,
        judge=_agrees,
    ),
    Contest(
        "silhouette-many",
        "Exact silhouettes of 20 labellings, 10,000 x 16",
        _our_silhouettes,
        {"scikit-learn": _their_silhouettes},
        judge=_agrees,
    ),
    Contest(
        "silhouette-memory",
        "Exact silhouette, 80,000 x 5",
        partial(_our_silhouette, 80_000, 5),
        judge=_fits_in_400_mb,
    ),
    Contest(
        "external-indexes",
        "ARI, AMI and NMI, 200,000 rows",
        _our_external,
        {"scikit-learn": _their_external},
        judge=_agrees,
    ),
]
