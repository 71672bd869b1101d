"""More clusters than the data hold, against scikit-learn's KMeans, faiss and SuperKMeans."""

from functools import partial
from importlib.util import find_spec

import numpy as np
from scipy import sparse

import kernelclust
from benchmarks.contest import Contest, Timing, timed
from benchmarks.data import planted, sentence_vectors

OURS = {"fcm": "FuzzyCMeans", "kkm": "KernelKMeans"}


def narrow_rows():
    return planted(30_000, 16, 50)[0]


def sentences():
    return sentence_vectors(200_000)[0]


def scatter(X, labels):
    """The sum of squares within the clusters."""
    members = sparse.csr_array((np.ones(len(X), X.dtype), (labels, np.arange(len(X)))))
    sums, sizes = (members @ X).astype(np.float64), np.maximum(members.sum(axis=1), 1)
    return float(np.einsum("ij,ij->i", X, X).sum(dtype=float) - (sums**2).sum(axis=1) @ (1 / sizes))


def our_labels(name, X, k):
    return getattr(kernelclust, name)(k, random_state=0).fit_predict(X)


def k_means_labels(X, k):
    from sklearn.cluster import KMeans

    return KMeans(k, n_init=1, random_state=0).fit_predict(X)


def faiss_labels(X, k):
    import faiss

    model = faiss.Kmeans(X.shape[1], k, niter=25)
    model.train(X)
    return model.assign(X)[1]


def super_k_means_labels(X, k):
    from superkmeans import SuperKMeans

    model = SuperKMeans(k, X.shape[1])
    return model.assign(X, model.train(X))


def run(label, data, k) -> Timing:
    """Every contender labels all rows."""
    X = data()
    seconds, labels = timed(
        lambda: label(X, k),
        repeats=1 if X.size * k > 5e10 else 3,
        warm_up=lambda: label(X[:5000], 120),
    )
    return Timing(seconds, scatter(X, labels))


def scatter_within(share, our: Timing, peer: Timing) -> tuple[bool, str]:
    excess = our.answer / peer.answer - 1
    return excess <= share, f"scatter {excess:+.1%}"


def contests(tag, work, data, k, peer, label, target, share):
    peers = {peer: partial(run, label, data, k)}  # one object, so that the peer runs once
    return [
        Contest(
            f"many-{tag}-{k}-{short}",
            f"`{name}`, {work}, k = {k:,}, beside {peer}",
            partial(run, partial(our_labels, name), data, k),
            peers,
            target,
            partial(scatter_within, share),
        )
        for short, name in OURS.items()
    ]


NARROW, WIDE = "30,000 x 16", "200,000 sentence vectors x 384"
CONTESTS = [
    *contests("narrow", NARROW, narrow_rows, 300, "KMeans", k_means_labels, 1 / 3, 0.02),
    *contests("narrow", NARROW, narrow_rows, 1000, "KMeans", k_means_labels, 1 / 3, 0.02),
    *contests("faiss", WIDE, sentences, 150, "faiss", faiss_labels, 1, 0),
    *contests("faiss", WIDE, sentences, 1000, "faiss", faiss_labels, 4, 0.01),
]
if find_spec("superkmeans"):
    CONTESTS += contests(
        "super", WIDE, sentences, 1000, "SuperKMeans", super_k_means_labels, None, 0.01
    )
