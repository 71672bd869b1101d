"""The cost of choosing: a whole `AutoCluster` fit against one spectral fit, and its growth."""

from functools import partial

from sklearn.metrics import adjusted_rand_score

from benchmarks.contest import Contest, Timing, timed
from benchmarks.data import fashion_mnist, penbased, planted, sentence_vectors


def _fit(estimator, X, truth) -> Timing:
    seconds, labels = timed(
        lambda: estimator.fit_predict(X), repeats=1, warm_up=lambda: estimator.fit(X[:4500])
    )
    return Timing(seconds, adjusted_rand_score(truth, labels))


def _ours(n_clusters: int | None) -> Timing:
    from kernelclust import AutoCluster

    return _fit(AutoCluster(n_clusters), *penbased())


def _spectral() -> Timing:
    from sklearn.cluster import SpectralClustering

    return _fit(SpectralClustering(10, random_state=0), *penbased())


def _ours_on_planted(n_rows: int) -> Timing:
    from kernelclust import AutoCluster

    return _fit(AutoCluster(8), *planted(n_rows, 20, 8))


def _without_k(method: str, data, repeats: int = 2) -> Timing:
    from benchmarks.quality import METHODS

    (X, truth), find = data(), METHODS[method]
    seconds, labels = timed(
        lambda: find(X, None, 0), repeats=repeats, warm_up=lambda: find(X[:4500], None, 0)
    )
    return Timing(seconds, adjusted_rand_score(truth, labels))


def _as_good(ours: Timing, peer: Timing) -> tuple[bool, str]:
    return ours.answer >= peer.answer, f"ARI {ours.answer:.3f} against {peer.answer:.3f}"


def _right_and_small(ours: Timing, peer: Timing) -> tuple[bool, str]:
    good = ours.answer >= 0.99 and ours.peak_bytes < 2e9
    return good, f"ARI {ours.answer:.3f}; peak {ours.peak_bytes / 1e9:.2f} GB, input included"


CONTESTS = [
    Contest(
        "auto-k-given",
        "AutoCluster with k given, pen digits (10,992 rows)",
        partial(_ours, 10),
        {"SpectralClustering": _spectral},
        target=1,
        judge=_as_good,
    ),
    Contest(
        "auto-no-k",
        "AutoCluster without k, pen digits (10,992 rows)",
        partial(_ours, None),
        {"SpectralClustering, k given": _spectral},
        target=1 / 4,
        judge=_as_good,
    ),
    Contest(
        "auto-vectors",
        "AutoCluster without k, 30,000 sentence vectors x 384",
        partial(_without_k, "auto-no-k", partial(sentence_vectors, 30_000)),
        {
            "UMAP + HDBSCAN": partial(
                _without_k, "umap-hdbscan-no-k", partial(sentence_vectors, 30_000)
            )
        },
        target=5,
        judge=_as_good,
    ),
    Contest(
        "auto-fashion",
        "AutoCluster without k, Fashion-MNIST (70,000 x 784)",
        partial(_without_k, "auto-no-k", fashion_mnist),
        {"EVoC": partial(_without_k, "evoc-no-k", fashion_mnist)},
        target=1,
        judge=_as_good,
    ),
    Contest(
        "auto-fashion-umap",
        "The same, beside UMAP + HDBSCAN",
        partial(_without_k, "auto-no-k", fashion_mnist),
        {"UMAP + HDBSCAN": partial(_without_k, "umap-hdbscan-no-k", fashion_mnist, 1)},
        target=1,
        judge=_as_good,
    ),
    Contest(
        "auto-growth",
        "AutoCluster with k given, 1M rows x 20",
        partial(_ours_on_planted, 1_000_000),
        {"itself on 100,000 rows": partial(_ours_on_planted, 100_000)},
        target=1 / 12,
        judge=_right_and_small,
    ),
]
