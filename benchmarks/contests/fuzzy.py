"""Fuzzy c-means against scikit-fuzzy, fuzzy-c-means and scikit-learn's KMeans."""

import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.contest import Contest, Timing, timed
from benchmarks.data import planted

SHAPES = [(1_000_000, 3, 5), (200_000, 16, 10), (50_000, 128, 20)]
PEER_ENVIRONMENT = Path(__file__).parents[2] / ".venv-fuzzy-c-means"


def overlapping(shape):
    """Groups that overlap, so that no contender converges within the timed iterations."""
    return planted(*shape, spread=2 / np.sqrt(shape[1]))[0]


def per_iteration(fit, few, many):
    """`fit(n)` returns how many iterations it ran. The difference leaves set-up out."""
    (short, n_short), (long, n_long) = (timed(partial(fit, n), repeats=3) for n in (few, many))
    assert (n_short, n_long) == (few, many), "converged too early to be timed"
    return (long - short) / (many - few)


def our_iteration(shape, **rule):
    from kernelclust import FuzzyCMeans

    warnings.simplefilter("ignore")
    X, k = overlapping(shape), shape[2]
    model = FuzzyCMeans(k, init=X[:k], tol=0, **rule)
    seconds = per_iteration(lambda n: model.set_params(max_iter=n).fit(X).n_iter_, 5, 45)
    model.set_params(max_iter=3, accelerate=False)
    return Timing(seconds, model.fit(X).cluster_centers_)


def scikit_fuzzy_iteration(shape, m):
    from skfuzzy.cluster import cmeans

    X, k = overlapping(shape), shape[2]
    seconds = per_iteration(lambda n: cmeans(X.T, k, m, 0, n, seed=0)[5], 2, 6)
    return Timing(seconds, scikit_fuzzy_centres(shape, m))


def fuzzy_c_means_iteration(shape, m):
    python = PEER_ENVIRONMENT / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", PEER_ENVIRONMENT], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "fuzzy-c-means"], check=True)
    script = Path(__file__).parents[1] / "fuzzy_c_means_peer.py"
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "X.npy"), overlapping(shape))
        output = subprocess.check_output([python, script, path, str(shape[2]), str(m)])
    # It takes no starting centres, so scikit-fuzzy's answer stands for both.
    return Timing(float(output), scikit_fuzzy_centres(shape, m))


def scikit_fuzzy_centres(shape, m):
    from skfuzzy.cluster import cmeans, cmeans_predict

    X, k = overlapping(shape), shape[2]
    return cmeans(X.T, k, m, 0, 3, init=cmeans_predict(X.T, X[:k], m, 0, 2)[0])[0]


def k_means_iteration(shape):
    from sklearn.cluster import KMeans

    X, k = overlapping(shape), shape[2]
    model = KMeans(k, init=X[:k], n_init=1, tol=0)
    return Timing(per_iteration(lambda n: model.set_params(max_iter=n).fit(X).n_iter_, 5, 45))


def same_centres(ours, peer):
    gap = abs(ours.answer - peer.answer).max()
    return gap < 1e-6, f"centres within {gap:.0e} of scikit-fuzzy's"


def our_whole_fit(spread):
    from kernelclust import FuzzyCMeans

    X = planted(200_000, 16, 10, spread)[0]
    seconds, model = timed(lambda: FuzzyCMeans(10, random_state=0).fit(X))
    return Timing(seconds, (model.objective_, model.m_))


def scikit_fuzzy_whole_fit(spread):
    """The median of five starts, at the m that our defaults choose."""
    from skfuzzy.cluster import cmeans

    from kernelclust import FuzzyCMeans

    X = planted(200_000, 16, 10, spread)[0]
    m = FuzzyCMeans(10, random_state=0).fit(X).m_
    starts = [
        timed(partial(cmeans, X.T, 10, m, 1e-4, 1000, seed=seed), repeats=1, warm_up=int)
        for seed in range(5)
    ]
    objective = min((u**m * d**2).sum() for _, (_, u, _, d, *_) in starts)
    return Timing(float(np.median([seconds for seconds, _ in starts])), objective)


def objective_no_higher(ours, peer):
    objective, m = ours.answer
    ratio = objective / peer.answer
    return ratio <= 1 + 1e-7, f"m={m:.2f}; objective {ratio:.7f} of its best in five starts"


def _size(shape):
    return f"{shape[0]:,} x {shape[1]}, k={shape[2]}"


CONTESTS = [
    *(
        Contest(
            f"fcm-iteration-{shape[1]}-m2",
            f"FCM-I iteration, m=2, {_size(shape)}",
            partial(our_iteration, shape, m=2),
            {
                "scikit-fuzzy": partial(scikit_fuzzy_iteration, shape, 2),
                "fuzzy-c-means": partial(fuzzy_c_means_iteration, shape, 2),
            },
            target=5,
            judge=same_centres,
        )
        for shape in SHAPES
    ),
    *(
        Contest(
            f"fcm-crisp-{shape[1]}-{name}",
            f"{label}, {_size(shape)}",
            partial(our_iteration, shape, **rule),
            {"KMeans iteration": partial(k_means_iteration, shape)},
            target=1 / 1.5,
        )
        for shape in SHAPES
        for name, label, rule in [
            ("power", "FCM-I iteration, m=1.7", {"m": 1.7}),
            ("entropy", "FCM-II iteration", {"membership": "entropy", "lam": 1.0}),
        ]
    ),
    *(
        Contest(
            f"fcm-fit-{name}",
            f"FCM whole fit, defaults, 200,000 x 16, k=10, {name} groups",
            partial(our_whole_fit, spread),
            {"scikit-fuzzy, one start": partial(scikit_fuzzy_whole_fit, spread)},
            target=20,
            judge=objective_no_higher,
        )
        for name, spread in [("separate", 4.0), ("touching", 1.0)]
    ),
]
