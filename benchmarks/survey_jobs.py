"""What the survey times: each public method, index, function, plot and command."""

import io
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn import metrics as scores
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.kernel_approximation import Nystroem
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import kernelclust as kc
from benchmarks.survey_inputs import KINDS, Input
from kernelclust import metrics, plots
from kernelclust.selection import all_methods

SMALL, MEDIUM, LARGE = SIZES = 200, 20_000, 200_000
ONCE = [("plain", SMALL)]
PLAIN = [("plain", size) for size in SIZES]
VARIED = [*PLAIN, *((kind, MEDIUM) for kind in KINDS[1:])]
REAL = [*PLAIN, ("real", MEDIUM)]
EVERY = [(kind, size) for kind in KINDS[:-2] for size in SIZES]
TABLES = [case for case in VARIED if case[0] != "sparse"]

Work = Callable[[Input], Callable[[], object]]  # prepares, untimed, the call that is timed


@dataclass(frozen=True)
class Job:
    name: str
    cases: list[tuple[str, int]]
    ours: Work
    peer: Work | None = None  # the obvious way with scikit-learn


def call(function, *inputs, **options) -> Work:
    """`function` of these attributes of the input."""
    return lambda d: partial(function, *(getattr(d, name) for name in inputs), **options)


def k_means(k):
    return KMeans(k, n_init=10, random_state=0)


def kernel_k_means(k):
    return make_pipeline(Nystroem(random_state=0), k_means(k))


def fitted(make, d):
    if make not in d.models:
        d.models[make] = make(d.k).fit(d.X)
    return d.models[make]


def method_of(make, method) -> Work:
    def fit(d):
        d.models[make] = make(d.k).fit(d.X)

    if method == "fit":
        return lambda d: partial(fit, d)
    return lambda d: partial(getattr(fitted(make, d), method), d.X)


def estimator_jobs(name, make, cases, peer=None):
    methods = ["fit", "predict", "predict_proba", "predict_confidence", "transform", "score"]
    for method in filter(partial(hasattr, make(2)), [*methods, "decision_function"]):
        rival = method_of(peer, method) if peer and hasattr(peer(2), method) else None
        yield Job(f"{name}.{method}", cases, method_of(make, method), rival)
    if hasattr(make(2), "partial_fit"):
        yield Job(f"{name}.partial_fit", PLAIN, call(partial(in_batches, make), "X", "k"))
        runs = call(lambda X, k: make(k).fit_runs(X, 3), "X", "k")
        yield Job(f"{name}.fit_runs", PLAIN, runs)


def in_batches(make, X, k):
    model = make(k)
    for start in range(0, len(X), 10_000):
        model.partial_fit(X[start : start + 10_000])


def seeded(estimator, **params):
    return lambda k: estimator(n_clusters=k, random_state=0, **params)


def bootstrap_by_hand(model, X):
    labels, rng = clone(model).fit_predict(X), np.random.default_rng(0)
    for _ in range(5):
        refit = clone(model).fit(X[rng.integers(len(labels), size=len(labels))])
        scores.adjusted_rand_score(labels, refit.predict(X))


def prepare_by_hand(frame):
    has_numbers = pd.api.types.is_numeric_dtype(frame["x0"])
    return (StandardScaler() if has_numbers else OneHotEncoder()).fit_transform(frame)


def drawn(plot):
    def draw(*inputs):
        figure = Figure()
        plot(*inputs, ax=figure.subplots())
        figure.savefig(io.BytesIO(), format="png")

    return draw


def map_by_hand(X, labels, ax):
    ax.scatter(*PCA(2).fit_transform(X).T, c=labels, s=4)


def contours(d):
    model = kc.SupportVectorClustering(sigma=1.0).fit(d.X[:, :2])
    return partial(drawn(plots.svc_contours), model, d.X[:, :2])


def consensus_plot(d):
    model = fitted(CONSENSUS, d)
    return lambda: drawn(plots.consensus_matrix)(model.consensus_matrix(), model.labels_)


def comparison(d):
    return kc.compare(d.X, d.truth, methods="FCM-I-fs", repeats=2)


def continued(d):
    return partial(kc.cluster, d.frame[len(d.frame) // 10 :], like=kc.cluster(d.frame, d.k))


def save_and_load(model, X, folder):
    kc.save(model, folder / "model.kcm", data=X)
    kc.load(folder / "model.kcm").assign(X)


def python(*arguments, cold=False):
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | ({"NUMBA_CACHE_DIR": empty} if cold else {})
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)


def command(words, cold=False) -> Work:
    def prepare(d):
        if words.startswith("assign") and not d.out.exists():
            command(CLUSTER)(d)()
        filled = [word.format(d=d) for word in words.split()]
        return partial(python, "-m", "kernelclust", *filled, cold=cold)

    return prepare


CLUSTER = "cluster {d.file} -k {d.k} --out {d.out} --force"
FUZZY, CONSENSUS = seeded(kc.FuzzyCMeans), seeded(kc.ConsensusClustering)
ESTIMATORS = [
    ("FuzzyCMeans", FUZZY, VARIED, k_means),
    ("KernelFuzzyCMeans", seeded(kc.KernelFuzzyCMeans), VARIED),
    ("KernelFuzzyCMeans(metric)", seeded(kc.KernelFuzzyCMeans, space="metric"), VARIED),
    ("KernelKMeans", seeded(kc.KernelKMeans), VARIED, kernel_k_means),
    ("SupportVectorClustering", seeded(kc.SupportVectorClustering), VARIED),
    ("KMedoids", seeded(kc.KMedoids), VARIED),
    ("CURE", seeded(kc.CURE), VARIED),
    ("ConsensusClustering", CONSENSUS, VARIED),
    ("AutoCluster", seeded(kc.AutoCluster), VARIED),
    ("AutoCluster(no k)", lambda k: kc.AutoCluster(), [*REAL, ("real-wide", MEDIUM)]),
]
VARIANTS = {
    "FuzzyCMeans(noise)": seeded(kc.FuzzyCMeans, noise=True),
    "FuzzyCMeans(possibilistic)": seeded(kc.FuzzyCMeans, membership="possibilistic"),
    "FuzzyCMeans(diag)": seeded(kc.FuzzyCMeans, covariance="diag"),
    "FuzzyCMeans(full)": seeded(kc.FuzzyCMeans, covariance="full"),
    "KernelKMeans(tanimoto)": seeded(kc.KernelKMeans, kernel="tanimoto"),
    "AutoCluster(cosine)": seeded(kc.AutoCluster, metric="cosine"),
    "AutoCluster(manhattan)": seeded(kc.AutoCluster, metric="manhattan"),
    "ConsensusClustering(2 to 8)": lambda k: kc.ConsensusClustering(range(2, 9), random_state=0),
}
EXTERNAL = {
    "confusion_matrix": scores.confusion_matrix,
    "adjusted_rand": scores.adjusted_rand_score,
    "normalized_mutual_information": scores.normalized_mutual_info_score,
    "adjusted_mutual_information": scores.adjusted_mutual_info_score,
    "conditional_entropy": scores.homogeneity_score,
    **dict.fromkeys(["accuracy", "misclassifications", "external_indexes", "permutation_p_value"]),
}
BY_COUNT = [case for case in EVERY if case[0] in ("plain", "many-cluster")]
SAMPLED = {"sample_size": 3000}


def index(name, cases, inputs, peer=None, variant="", **options):
    ours = call(getattr(metrics, name), *inputs.split(), **options)
    rival = peer and call(peer, *inputs.split(), **options)
    return Job(f"metrics.{name}{variant}", cases, ours, rival)


def by_name(name, cases, peer=None):
    ours = call(partial(kc.fit_method, name), "X", "k")
    return Job(f"fit_method({name})", cases, ours, peer and method_of(peer, "fit"))


JOBS = [
    *(job for estimator in ESTIMATORS for job in estimator_jobs(*estimator)),
    *(Job(f"{name}.fit", REAL, method_of(make, "fit")) for name, make in VARIANTS.items()),
    *(index(name, BY_COUNT, "truth labels", peer) for name, peer in EXTERNAL.items()),
    index("coverage", PLAIN, "labels"),
    index("silhouette", PLAIN[:2], "X labels", scores.silhouette_score),  # quadratic by nature
    index("silhouette", VARIED, "X labels", scores.silhouette_score, "(sampled)", **SAMPLED),
    index("silhouette_rows", PLAIN[:2], "X labels"),
    index("calinski_harabasz", EVERY, "X labels", scores.calinski_harabasz_score),
    index("davies_bouldin", EVERY, "X labels", scores.davies_bouldin_score),
    index("neighbour_separation", VARIED, "X labels", **SAMPLED),
    index("partition_coefficient", BY_COUNT, "memberships"),
    index("partition_entropy", BY_COUNT, "memberships"),
    index("xie_beni", VARIED, "X memberships"),
    index("fuzzy_silhouette", VARIED, "X memberships", **SAMPLED),
    *(
        Job(f"metrics.{f.__name__}", PLAIN, lambda d, f=f: partial(f, d.X, [d.labels], **SAMPLED))
        for f in (metrics.silhouettes, metrics.internal_indexes)
    ),
    by_name("K-means", PLAIN, k_means),
    by_name("Gaussian-mixture", PLAIN, partial(GaussianMixture, n_init=3, random_state=0)),
    *(
        by_name(method.name, PLAIN[::2])
        for method in all_methods()
        if (method.max_rows or method.name in ("Mini-batch-K-means", "Divisive"))
        and method.name != "Gaussian-mixture"
    ),
    Job("compare(repeats=2)", VARIED, call(kc.compare, "X", "truth", repeats=2)),
    Job("compare(all, repeats=2)", ONCE, call(kc.compare, "X", methods="all", repeats=2)),
    Job(
        "stability(KMeans, n_repeats=5)",
        VARIED,
        lambda d: partial(kc.stability, KMeans(d.k), d.X, n_repeats=5),
        lambda d: partial(bootstrap_by_hand, KMeans(d.k), d.X),
    ),
    Job("consensus", BY_COUNT, lambda d: partial(kc.consensus, list(d.partitions.values()))),
    Job("structure_test", VARIED, call(kc.structure_test, "X")),
    Job("read_table", TABLES, call(kc.read_table, "file"), call(pd.read_csv, "file")),
    Job(
        "TablePreparer",
        TABLES,
        call(kc.TablePreparer().fit_transform, "frame"),
        call(prepare_by_hand, "frame"),
    ),
    Job(
        "save, load, assign",
        PLAIN,
        lambda d: partial(save_and_load, fitted(FUZZY, d), d.X, d.folder),
    ),
    Job("cluster", TABLES, call(kc.cluster, "frame", "k")),
    Job("cluster(no k)", REAL, call(kc.cluster, "frame")),
    Job("cluster(like)", REAL, continued),
    Job(
        "plots.cluster_map",
        VARIED,
        call(drawn(plots.cluster_map), "X", "labels"),
        call(drawn(map_by_hand), "X", "labels"),
    ),
    Job("plots.silhouette", VARIED, call(drawn(plots.silhouette), "X", "labels")),
    Job("plots.agreement_matrix", PLAIN, call(drawn(plots.agreement_matrix), "partitions")),
    Job("plots.svc_contours", PLAIN, contours),
    Job("plots.consensus_matrix", ONCE, consensus_plot),
    Job(
        "plots.score_heatmap",
        ONCE,
        lambda d: partial(drawn(plots.score_heatmap), comparison(d).settings),
    ),
    Job(
        "$ import",
        ONCE,
        lambda d: partial(python, "-c", "from kernelclust import FuzzyCMeans"),
        lambda d: partial(python, "-c", "from sklearn.cluster import KMeans"),
    ),
    Job("$ --help", ONCE, command("--help")),
    Job("$ methods", ONCE, command("methods")),
    Job("$ cluster", PLAIN, command(CLUSTER)),
    Job("$ assign", PLAIN, command("assign {d.out} {d.file} --out {d.out}.labels.csv --force")),
    Job("$ compare", PLAIN[::2], command("compare {d.file} -k {d.k} --out {d.out}-c --force")),
    Job("$ compare iris", ONCE, command("compare iris")),
    Job(
        "$ reproduce --repeats 20", ONCE, command("reproduce --repeats 20 --out {d.out}-r --force")
    ),
    Job("$ compare iris (first run)", ONCE, command("compare iris", cold=True)),
    Job("$ cluster (first run)", ONCE, command(CLUSTER, cold=True)),
]
