"""The noise, possibilistic and Gustafson-Kessel variants, against plain FCM and their peers."""

import warnings
from functools import partial

import numpy as np

from benchmarks.contest import Contest, Timing, timed
from benchmarks.contests.fuzzy import SHAPES, overlapping, per_iteration
from benchmarks.data import planted

VARIANTS = {
    "noise": {"noise": True},
    "possibilistic": {"membership": "possibilistic"},
    "diag": {"covariance": "diag"},
    "full": {"covariance": "full"},
}
# The one peer with a noise cluster loops over rows in Python, so its problem is smaller.
ROWS = {"noise": 5000, "possibilistic": 100_000, "full": 100_000}
COLUMNS, K = 8, 6


def iteration(shape, **options):
    from kernelclust import FuzzyCMeans

    warnings.simplefilter("ignore")
    X, k = overlapping(shape), shape[2]
    m = 1 + 1 / shape[1]  # so that centres stay apart: a collapse would add a fit for its advice
    model = FuzzyCMeans(k, m=m, init=X[:k], tol=0, **options)
    return Timing(per_iteration(lambda n: model.set_params(max_iter=n).fit(X).n_iter_, 5, 45))


def problem(name):
    """Groups of the kind that the variant is for. Outliers come last, and have no group."""
    X, truth = planted(ROWS[name], COLUMNS, K, 4.0)
    rng = np.random.default_rng(1)
    if name == "noise":
        X = np.r_[X, rng.uniform(2 * X.min(), 2 * X.max(), (len(X) // 10, X.shape[1]))]
    if name == "full":
        for group in range(K):
            rows = X[truth == group]
            turn = np.linalg.qr(rng.normal(size=(X.shape[1],) * 2))[0]
            stretch = np.geomspace(1 / 3, 3, X.shape[1])
            X[truth == group] = (rows - rows.mean(axis=0)) * stretch @ turn + rows.mean(axis=0)
    return X, truth


def ours(name, X, seed):
    from kernelclust import FuzzyCMeans

    return FuzzyCMeans(K, random_state=seed, **VARIANTS[name]).fit_predict(X)


def soft_clustering(name, X, seed):
    import soft_clustering

    make = soft_clustering.GK if name == "full" else soft_clustering.PCM
    return make(random_state=seed).fit_predict(X, K).argmax(axis=1)


def algofuzz(name, X, seed):
    from algofuzz.fcm.fcplus1m import FCPlus1M

    model = FCPlus1M(num_clusters=K)
    model.fit(X.T)
    return model.labels


def whole_fit(contender, name, n_seeds):
    """The median time over the seeds, and the best agreement with the groups."""
    from sklearn.metrics import adjusted_rand_score

    X, truth = problem(name)
    warm_up = partial(contender, name, X[::20], 0)
    fits = [
        timed(partial(contender, name, X, seed), repeats=1, warm_up=warm_up)
        for seed in range(n_seeds)
    ]
    scores = [adjusted_rand_score(truth, labels[: len(truth)]) for _, labels in fits]
    return Timing(float(np.median([seconds for seconds, _ in fits])), scores)


def as_good(ours, peer):
    worst, best = min(ours.answer), max(peer.answer)
    return worst >= best - 0.005, f"our worst ARI {worst:.3f}, its best {best:.3f}"


CONTESTS = [
    *(
        Contest(
            f"variant-iteration-{name}-{shape[1]}",
            f"FCM iteration, {name}, {shape[0]:,} x {shape[1]}, k={shape[2]}",
            partial(iteration, shape, **options),
            {"plain FCM": partial(iteration, shape)},
            target=1 / 2,
        )
        for name, options in VARIANTS.items()
        for shape in SHAPES[1:]
        if name != "full" or shape[1] <= 16
    ),
    *(
        Contest(
            f"variant-fit-{name}",
            f"FCM whole fit, {name}, {ROWS[name]:,} x {COLUMNS}, k={K}",
            partial(whole_fit, ours, name, 3),
            {package: partial(whole_fit, peer, name, n_seeds)},
            target=20,
            judge=as_good,
        )
        for name, package, peer, n_seeds in [
            ("noise", "algofuzz", algofuzz, 1),
            ("possibilistic", "soft-clustering", soft_clustering, 3),
            ("full", "soft-clustering", soft_clustering, 3),
        ]
    ),
]
