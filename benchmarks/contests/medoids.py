"""K-medoids beside the kmedoids package's FasterPAM."""

from functools import partial
from typing import Any

from sklearn.metrics import pairwise_distances

from benchmarks.contest import Contest, Timing, timed
from benchmarks.data import planted

_SEEDS = range(3)


def _ours(X: Any, k: int, seed: int, metric: str) -> float:
    from kernelclust import KMedoids

    return KMedoids(k, metric=metric, random_state=seed).fit(X).objective_


def _fasterpam(n_cpu: int, X: Any, k: int, seed: int, metric: str) -> float:
    import kmedoids

    distances = X if metric == "precomputed" else pairwise_distances(X, metric=metric)
    return float(kmedoids.fasterpam(distances, k, random_state=seed, n_cpu=n_cpu).loss)


def _timing(cost: Any, n_rows: int, k: int, metric: str) -> Timing:
    """The mean time and cost over a few seeds, as both depend on the start."""
    X, _ = planted(n_rows, 16, n_groups=10, spread=2)
    if metric == "precomputed":
        X = pairwise_distances(X)
    seconds, costs = timed(
        lambda: [cost(X, k, seed, metric) for seed in _SEEDS],
        repeats=2,
        warm_up=lambda: cost(X, k, 0, metric),
    )
    return Timing(seconds / len(costs), sum(costs) / len(costs))


def _as_cheap(ours: Timing, theirs: Timing) -> tuple[bool, str]:
    ratio = ours.answer / theirs.answer
    return ratio <= 1.005, f"cost {ratio:.4f} of the peer's"


CONTESTS = [
    Contest(
        name,
        f"K-medoids, {n_rows:,} rows, k={k}, {metric} distances",
        partial(_timing, _ours, n_rows, k, metric),
        {
            f"kmedoids (FasterPAM, {cores})": partial(
                _timing, partial(_fasterpam, n_cpu), n_rows, k, metric
            )
            for cores, n_cpu in [("one core", 1), ("all cores", -1)]
        },
        target=1 / 1.5,
        judge=_as_cheap,
    )
    for name, n_rows, k, metric in [
        ("medoids-small", 1000, 10, "precomputed"),
        ("medoids", 5000, 10, "precomputed"),
        ("medoids-many", 5000, 100, "precomputed"),
        ("medoids-rows", 10_000, 10, "euclidean"),
    ]
]
