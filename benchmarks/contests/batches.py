"""`partial_fit` on a table that is sorted by group, against scikit-learn's MiniBatchKMeans."""

from functools import partial

import numpy as np
from sklearn.cluster import MiniBatchKMeans
from sklearn.metrics import adjusted_rand_score

import kernelclust
from benchmarks.contest import Contest, Timing, timed
from benchmarks.data import planted


def in_batches(method) -> Timing:
    X, truth = planted(20_000, 8, 10)
    batches = np.split(X[np.argsort(truth, kind="stable")], 400)

    def work():
        model = method(10, random_state=0)
        for batch in batches:
            model.partial_fit(batch)
        return model

    seconds, model = timed(work, repeats=2)
    return Timing(seconds, adjusted_rand_score(truth, model.predict(X)))


def ours(name) -> Timing:
    return in_batches(getattr(kernelclust, name))


def as_right(our: Timing, peer: Timing) -> tuple[bool, str]:
    return our.answer >= peer.answer - 0.01, f"ARI {our.answer:.3f} against {peer.answer:.3f}"


PEERS = {"MiniBatchKMeans": partial(in_batches, MiniBatchKMeans)}
CONTESTS = [
    Contest(
        f"batches-{short}",
        f"`{name}.partial_fit`, 400 sorted batches of 50 rows",
        partial(ours, name),
        PEERS,
        target=1 / 5,
        judge=as_right,
    )
    for short, name in {"fcm": "FuzzyCMeans", "kkm": "KernelKMeans"}.items()
]
