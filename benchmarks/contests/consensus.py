"""Consensus of many large partitions: its memory, and whether it finds the planted groups."""

from functools import partial

import numpy as np

from benchmarks.contest import Contest, Timing, timed

_ROWS, _PARTITIONS, _GROUPS = 1_000_000, 50, 10


def _ours(method: str) -> Timing:
    from kernelclust import consensus, metrics

    rng = np.random.default_rng(0)
    truth = rng.integers(_GROUPS, size=_ROWS)
    partitions = np.empty((_PARTITIONS, _ROWS), dtype=np.int64)
    for labels in partitions:
        redrawn = np.where(rng.random(_ROWS) < 0.3, rng.integers(_GROUPS, size=_ROWS), truth)
        labels[:] = rng.permutation(_GROUPS)[redrawn]
    seconds, result = timed(
        lambda: consensus(partitions, _GROUPS, method=method),
        repeats=1,
        warm_up=lambda: consensus(partitions[:, :500], _GROUPS, method=method),
    )
    return Timing(seconds, metrics.adjusted_rand(truth, result.labels))


def _judge(ours: Timing, peer: None) -> tuple[bool, str]:
    good = ours.peak_bytes < 2e9 and ours.answer >= 0.99
    return good, f"peak {ours.peak_bytes / 1e9:.2f} GB, input included; ARI {ours.answer:.3f}"


CONTESTS = [
    Contest(
        f"consensus-{method}",
        f"Consensus ({method}) of 50 partitions of 1M rows, 30% of labels redrawn",
        partial(_ours, method),
        judge=_judge,
    )
    for method in ("bipartite", "coassociation")
]
