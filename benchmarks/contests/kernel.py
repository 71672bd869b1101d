"""Kernel k-means and kernel fuzzy c-means against tslearn and Nystroem + KMeans."""

import warnings
from functools import partial

import numpy as np
from sklearn.metrics import normalized_mutual_info_score

from benchmarks.contest import Contest, Timing, timed
from benchmarks.data import fashion_mnist, penbased

PEN_GAMMA = 0.1
FASHION_SIGMA = 8.0  # about scikit-learn's gamma="scale"
FUZZY_METHODS = {
    "FCM-I-fs": {},
    "FCM-II-fs": {"membership": "entropy"},
    "FCM-I-km": {"space": "metric"},
    "FCM-II-km": {"space": "metric", "membership": "entropy"},
}


def pen_objective(X, labels):
    from sklearn.metrics.pairwise import rbf_kernel

    clusters = (X[labels == label] for label in np.unique(labels))
    return len(X) - sum(rbf_kernel(rows, gamma=PEN_GAMMA).sum() / len(rows) for rows in clusters)


def our_exact(n_init):
    from kernelclust import KernelKMeans

    X = penbased()[0]
    model = KernelKMeans(
        10, sigma=(2 * PEN_GAMMA) ** -0.5, rank=None, n_init=n_init, random_state=0
    )
    seconds, labels = timed(lambda: model.fit_predict(X))
    return Timing(seconds / n_init, pen_objective(X, labels))


def tslearn_start():
    warnings.simplefilter("ignore")
    from tslearn.clustering import KernelKMeans

    X = penbased()[0]
    model = KernelKMeans(10, "rbf", kernel_params={"gamma": PEN_GAMMA}, n_jobs=-1, random_state=0)
    seconds, labels = timed(
        lambda: model.fit_predict(X), repeats=1, warm_up=lambda: model.fit(X[:500])
    )
    return Timing(seconds, pen_objective(X, labels))


def objective_no_higher(ours, peer):
    return ours.answer <= peer.answer, f"objective {ours.answer:.0f} against {peer.answer:.0f}"


def on_fashion(make_model):
    """Medians over five seeds, since equally good optima differ in NMI."""
    X, truth = fashion_mnist()
    make_model(0).fit(X[:10_000])
    times, scores, n_distinct = [], [], []
    for seed in range(5):
        model = make_model(seed)
        seconds, labels = timed(partial(model.fit_predict, X), repeats=1, warm_up=int)
        times.append(seconds)
        scores.append(normalized_mutual_info_score(truth, labels))
        n_distinct.append(getattr(model, "n_distinct_", 10))
    return Timing(float(np.median(times)), (np.median(scores), min(n_distinct)))


def our_low_rank(name, **options):
    import kernelclust

    method = getattr(kernelclust, name)
    return on_fashion(lambda seed: method(10, sigma=FASHION_SIGMA, random_state=seed, **options))


def nystroem_k_means():
    from sklearn.cluster import KMeans
    from sklearn.kernel_approximation import Nystroem
    from sklearn.pipeline import make_pipeline

    return on_fashion(
        lambda seed: make_pipeline(
            Nystroem(gamma=0.5 / FASHION_SIGMA**2, n_components=500, random_state=seed),
            KMeans(10, n_init=10, random_state=seed),
        )
    )


def nmi_within(slack, ours, peer):
    (nmi, n_distinct), (peer_nmi, _) = ours.answer, peer.answer
    figures = f"NMI {nmi:.3f} against {peer_nmi:.3f}; {n_distinct} distinct centres"
    return nmi >= peer_nmi - slack and n_distinct == 10, figures


BASELINE = {"Nystroem(500) + KMeans, ten starts": nystroem_k_means}
CONTESTS = [
    *(
        Contest(
            f"kernel-exact-{name}",
            f"Exact kernel k-means, pen digits (10,992 x 16), {work}",
            partial(our_exact, n_init),
            {"tslearn, one start": tslearn_start},
            target=target,
            judge=objective_no_higher,
        )
        for name, n_init, work, target in [
            ("ten", 10, "per start of the default ten", 300),
            ("one", 1, "a single start", None),
        ]
    ),
    Contest(
        "kernel-fashion-k-means",
        "Kernel k-means, sigma=8, Fashion-MNIST (70,000 x 784)",
        partial(our_low_rank, "KernelKMeans"),
        BASELINE,
        target=15,
        judge=partial(nmi_within, 0.01),
    ),
    *(
        Contest(
            f"kernel-fashion-{name}",
            f"{name}, sigma=8, Fashion-MNIST",
            partial(our_low_rank, "KernelFuzzyCMeans", **options),
            BASELINE,
            target=5,
            judge=partial(nmi_within, 0.02),
        )
        for name, options in FUZZY_METHODS.items()
    ),
]
