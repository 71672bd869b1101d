"""How the central methods scale, and how they do on shapes that nothing was tuned to."""

from functools import partial

import numpy as np
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from benchmarks.contest import Contest, Timing, timed
from benchmarks.data import planted
from benchmarks.growth_plot import PREFIX, SIZES

METHODS = {
    "FCM-I": ("FuzzyCMeans", {}),
    "FCM-II": ("FuzzyCMeans", {"membership": "entropy"}),
    "FCM-I-km": ("KernelFuzzyCMeans", {"space": "metric"}),
    "FCM-II-km": ("KernelFuzzyCMeans", {"space": "metric", "membership": "entropy"}),
    "FCM-I-fs": ("KernelFuzzyCMeans", {}),
    "FCM-II-fs": ("KernelFuzzyCMeans", {"membership": "entropy"}),
    "Kernel k-means": ("KernelKMeans", {}),
}


def estimator(method, n_clusters):
    import kernelclust

    name, options = METHODS[method]
    return getattr(kernelclust, name)(n_clusters, random_state=0, **options)


def growth(method):
    seconds, scores = [], []
    for n_rows in SIZES:
        X, truth = planted(n_rows, 16, 10)
        warm_up = partial(estimator(method, 10).fit, X[: SIZES[0]])
        took, model = timed(lambda X=X: estimator(method, 10).fit(X), repeats=2, warm_up=warm_up)
        seconds.append(took)
        scores.append(
            adjusted_rand_score(truth[:: n_rows // 100_000], model.labels_[:: n_rows // 100_000])
        )
    in_and_out = X.nbytes + model.labels_.nbytes + getattr(model, "memberships_", X[:0]).nbytes
    return Timing(seconds[-1], {"seconds": seconds, "ari": min(scores), "in_and_out": in_and_out})


def grows_linearly(ours, _):
    seconds, ari = np.array(ours.answer["seconds"]), ours.answer["ari"]
    steps, extra = seconds[1:] / seconds[:-1], (ours.peak_bytes - ours.answer["in_and_out"]) / 1e9
    figures = f"steps {steps[0]:.1f}x, {steps[1]:.1f}x; ARI {ari:.3f}; {extra:.2f} GB"
    return steps.max() <= 12 and ari >= 0.99 and extra <= 1, figures


def documents(n_rows=50_000, n_words=20_000, n_topics=10, length=60):
    from sklearn.preprocessing import normalize

    rng = np.random.default_rng(0)
    truth = rng.integers(n_topics, size=n_rows)
    words = rng.zipf(1.3, (n_rows, length)) % n_words
    words[:, : length // 2] += (1 + truth[:, None]) * (n_words // (n_topics + 1))
    cells = (
        np.repeat(np.arange(n_rows, dtype=np.int32), length),
        (words.ravel() % n_words).astype(np.int32),
    )
    return normalize(sparse.csr_matrix((np.ones(words.size), cells), (n_rows, n_words))), truth


SHAPES = {
    "iris-sized": ("150 x 4, k=3", partial(planted, 150, 4, 3)),
    "clusters": ("100,000 x 16, k=200", partial(planted, 100_000, 16, 200)),
    "wide": ("20,000 x 1,000, k=10", partial(planted, 20_000, 1000, 10, 0.3)),
    "sparse": ("sparse 50,000 x 20,000, k=10", documents),
    "float32": ("float32 1,000,000 x 32, k=20", partial(planted, 1_000_000, 32, 20, 2, np.float32)),
}


def baseline(method, n_clusters, X):
    from sklearn.cluster import KMeans
    from sklearn.kernel_approximation import Nystroem
    from sklearn.pipeline import make_pipeline

    k_means = KMeans(n_clusters, n_init=10, random_state=0)
    if method == "FCM-I":
        return k_means
    probe = X[:1000].toarray() if sparse.issparse(X) else X[:1000]
    gamma = 0.25 / probe.var(axis=0).sum()  # a width near the median distance
    return make_pipeline(Nystroem(gamma=gamma, n_components=100, random_state=0), k_means)


def on_shape(shape, method, *, ours, predict=False):
    X, truth = SHAPES[shape][1]()
    k = truth.max() + 1
    model = estimator(method, int(k)) if ours else baseline(method, k, X)
    model.fit(X[:5000])
    work = partial(model.predict if predict else model.fit_predict, X)
    repeats = 20 if len(truth) < 1000 else 3 if predict else 1
    seconds, labels = timed(work, repeats=repeats, warm_up=int)
    return Timing(seconds, adjusted_rand_score(truth, labels))


def ari_no_lower(ours, peer):
    return ours.answer >= peer.answer - 0.01, f"ARI {ours.answer:.3f} against {peer.answer:.3f}"


PEERS = {"FCM-I": "KMeans, ten starts", "Kernel k-means": "Nystroem(100) + KMeans, ten starts"}
CONTESTS = [
    *(
        Contest(
            PREFIX + method,
            f"{method}, growth to 10M x 16",
            partial(growth, method),
            judge=grows_linearly,
        )
        for method in METHODS
    ),
    *(
        Contest(
            f"shape-{shape}-{method}" + "-predict" * predict,
            f"{method}, {'predict' if predict else 'default fit'}, {SHAPES[shape][0]}",
            partial(on_shape, shape, method, ours=True, predict=predict),
            {peer: partial(on_shape, shape, method, ours=False, predict=predict)},
            judge=ari_no_lower,
        )
        for shape, predict in [*((shape, False) for shape in SHAPES), ("float32", True)]
        for method, peer in PEERS.items()
    ),
]
