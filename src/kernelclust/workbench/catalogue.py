"""The methods that `compare` and `cluster` know by name."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from typing import Any

from sklearn import cluster, mixture
from sklearn.metrics import pairwise_distances
from sklearn.utils import get_tags

from kernelclust.estimators.cure import CURE
from kernelclust.estimators.fuzzy import FuzzyCMeans
from kernelclust.estimators.kernel_fuzzy import KernelFuzzyCMeans
from kernelclust.estimators.kernel_kmeans import KernelKMeans
from kernelclust.estimators.kmedoids import KMedoids
from kernelclust.estimators.neighbourhood import GraphCommunities, SeededMeanShift, SpectralCut
from kernelclust.estimators.svc import SupportVectorClustering
from kernelclust.workbench import grids
from kernelclust.workbench.auto import AutoCluster
from kernelclust.workbench.grids import Params
from kernelclust.workbench.method import Method

NAMED_POWERS = {"euclidean": 2.0, "manhattan": 1.0}

_QUADRATIC_ROWS = 10_000  # for methods whose time or memory grows with the square of the rows


def _metric_params(power: float) -> Params:
    return _named_metric(power) or {"metric": "minkowski", "metric_params": {"p": power}}


def _metric_and_p(power: float) -> Params:
    return _named_metric(power) or {"metric": "minkowski", "p": power}


def _metric_function(power: float) -> Params:
    return _named_metric(power) or {
        "metric": partial(pairwise_distances, metric="minkowski", p=power)
    }


def _named_metric(power: float) -> Params:
    return next(({"metric": name} for name, p in NAMED_POWERS.items() if p == power), {})


_prototype = partial(Method, family="prototype", restarts=False)

PAPER_METHODS = (
    _prototype(
        "FCM-I-fs",
        KernelFuzzyCMeans(space="feature", membership="power"),
        {"sigma": grids.widths, "m": grids.exponents},
        summary="Fuzzy c-means in the kernel's feature space",
    ),
    _prototype(
        "FCM-II-fs",
        KernelFuzzyCMeans(space="feature", membership="entropy"),
        {"sigma": grids.widths, "lam": grids.temperatures},
        summary="Maximum-entropy c-means in the kernel's feature space",
    ),
    _prototype(
        "FCM-I-km",
        KernelFuzzyCMeans(space="metric", membership="power"),
        {"sigma": grids.widths, "m": grids.exponents},
        summary="Fuzzy c-means with a kernelised metric",
    ),
    _prototype(
        "FCM-II-km",
        KernelFuzzyCMeans(space="metric", membership="entropy"),
        {"sigma": grids.widths, "lam": grids.temperatures},
        summary="Maximum-entropy c-means with a kernelised metric",
    ),
    Method(
        "SVC",
        SupportVectorClustering(),
        family="density",
        summary="Support vector clustering, at a width that gives k clusters",
        repeated=False,
    ),
    _prototype(
        "FCM-I",
        FuzzyCMeans(membership="power"),
        {"m": grids.exponents},
        summary="Fuzzy c-means",
    ),
    _prototype(
        "FCM-II",
        FuzzyCMeans(membership="entropy"),
        {"lam": grids.temperatures},
        summary="Maximum-entropy c-means",
    ),
    _prototype("K-means", cluster.KMeans(n_init=10), summary="Lloyd's k-means"),
)

METHODS = (
    *PAPER_METHODS,
    _prototype(
        "Kernel-K-means",
        KernelKMeans(),
        {"sigma": grids.widths},
        summary="K-means in the kernel's feature space",
    ),
    _prototype(
        "K-medoids",
        KMedoids(),
        summary="Each cluster gathers round one of its rows (PAM, or CLARANS on large data)",
        distance=_metric_params,
    ),
    Method(
        "CURE",
        CURE(),
        {"shrink": (0.2, 0.4, 0.7)},
        family="prototype",
        summary="Merges clusters by scattered representative rows",
        repeated=False,
    ),
    Method(
        "BIRCH",
        cluster.Birch(),
        {"threshold": grids.subcluster_radii},
        family="one-pass",
        summary="A tree of small subclusters, then merged by Ward's rule",
        scaled={"threshold": grids.subcluster_radius},
        max_rows=_QUADRATIC_ROWS,
    ),
    Method(
        "Mini-batch-K-means",
        cluster.MiniBatchKMeans(n_init=10),
        family="one-pass",
        summary="K-means on small batches of rows",
        restarts=False,
    ),
    Method(
        "Gaussian-mixture",
        mixture.GaussianMixture(n_init=3),
        {"covariance_type": ("full", "tied", "diag", "spherical")},
        family="model",
        summary="Elliptical clusters, fitted by expectation-maximisation",
        scaled={"reg_covar": grids.variance_floor},
        max_rows=20_000,
        restarts=False,
    ),
    Method(
        "Dirichlet-process",
        mixture.BayesianGaussianMixture(max_iter=500, tol=0.05),
        {"covariance_type": ("full", "diag")},
        family="model",
        summary="A Bayesian mixture that empties the components it does not need",
        scaled={
            "reg_covar": grids.variance_floor,
            "covariance_prior": grids.covariance_prior,
            "mean_precision_prior": grids.mean_precision,
            "n_components": grids.most_components,
        },
        max_rows=5_000,
    ),
    Method(
        "DBSCAN",
        cluster.DBSCAN(),
        {"min_samples": (5, 10), "eps": grids.core_radii},
        family="density",
        summary="Connected dense regions at one density; the rest is noise",
        scaled={"eps": grids.core_radius},
        distance=_metric_and_p,
        max_rows=_QUADRATIC_ROWS,
    ),
    Method(
        "HDBSCAN",
        cluster.HDBSCAN(copy=True),
        {"min_cluster_size": grids.cluster_sizes},
        family="density",
        summary="The most persistent dense regions over all densities; the rest is noise",
        scaled={"min_cluster_size": grids.cluster_size},
        distance=_metric_params,
        max_rows=_QUADRATIC_ROWS,
    ),
    Method(
        "Mean-shift",
        SeededMeanShift(),
        {"bandwidth": grids.bandwidths},
        family="density",
        summary="A cluster for each peak of the density",
        scaled={"bandwidth": grids.bandwidth},
        max_rows=_QUADRATIC_ROWS,
        repeated=False,
    ),
    Method(
        "Spectral",
        SpectralCut(),
        {"n_neighbors": (7, 15, 30)},
        family="graph",
        summary="The minimum normalised cut of the neighbour graph, relaxed",
        max_rows=20_000,
        repeated=False,
    ),
    Method(
        "Louvain",
        GraphCommunities(),
        {"resolution": (0.01, 0.05, 0.2, 0.5, 1.0)},
        family="graph",
        summary="Communities of high modularity in the neighbour graph",
        max_rows=20_000,
        repeated=False,
    ),
    Method(
        "Ward",
        cluster.AgglomerativeClustering(linkage="ward"),
        family="hierarchical",
        summary="Merges the clusters that add least to the variance",
        max_rows=_QUADRATIC_ROWS,
    ),
    Method(
        "Agglomerative",
        cluster.AgglomerativeClustering(linkage="average"),
        {"linkage": ("average", "complete", "single")},
        family="hierarchical",
        summary="Merges the nearest clusters by average, complete or single linkage",
        distance=_metric_function,
        max_rows=_QUADRATIC_ROWS,
    ),
    Method(
        "Divisive",
        cluster.BisectingKMeans(init="k-means++", n_init=5),
        family="hierarchical",
        summary="Splits the widest cluster in two until there are k",
        restarts=False,
    ),
    Method(
        "Auto",
        AutoCluster(),
        family="automatic",
        summary="Chooses the method, its parameters and k without labels",
        repeated=False,
    ),
)


def _key(name: str) -> str:
    """A name without its case and punctuation, so that `kmeans` is `K-means`."""
    return "".join(filter(str.isalnum, name)).lower()


_BY_NAME = {_key(method.name): method for method in METHODS}
_GROUPS = {
    "paper": PAPER_METHODS,
    "all": METHODS,
    **{_key(m.family): tuple(o for o in METHODS if o.family == m.family) for m in METHODS},
}


def find_method(method: Any) -> Method:
    """The `Method` for a name in any case, for an estimator, or for `(estimator, grid)`."""
    if isinstance(method, Method):
        return method
    if _has_grid(method):
        return find_method(method[0]).with_grid(method[1])
    if not isinstance(method, str):
        return Method(type(method).__name__, method)
    if _key(method) in _BY_NAME:
        return _BY_NAME[_key(method)]
    near = [_BY_NAME[key].name for key in get_close_matches(_key(method), _BY_NAME)]
    hint = f"Did you mean {' or '.join(near)}?" if near else f"There are {_names(METHODS)}."
    raise ValueError(f"No method is named {method!r}. {hint}")


def select_methods(methods: Any, own_grids: Mapping[str, Params] | None = None) -> list[Method]:
    """The methods meant by `compare`'s `methods`, with the user's grids, checked."""
    if isinstance(methods, Mapping):
        chosen = [replace(find_method(item), name=str(name)) for name, item in methods.items()]
    else:
        is_one = isinstance(methods, str) or _has_grid(methods) or not isinstance(methods, Iterable)
        items = [methods] if is_one else methods
        chosen = _named_apart(dict.fromkeys(m for item in items for m in _expand(item)))
    if not chosen:
        raise ValueError("methods is empty: name at least one method.")
    for name, grid in (own_grids or {}).items():
        if _key(name) not in (_key(method.name) for method in chosen):
            raise ValueError(f"There is a grid for {name!r}, but the methods are {_names(chosen)}.")
        if not isinstance(grid, Mapping):
            raise ValueError(f"The grid of {name} must map each parameter's name to its values.")
        chosen = [m.with_grid(grid) if _key(m.name) == _key(name) else m for m in chosen]
    for method in chosen:
        method.check()
        if get_tags(method.estimator).input_tags.pairwise:
            raise ValueError(f"{method.name} takes a precomputed matrix; a comparison needs rows.")
    return chosen


def _has_grid(item: Any) -> bool:
    return isinstance(item, tuple) and len(item) == 2 and isinstance(item[1], Mapping)


def _expand(item: Any) -> Iterable[Method]:
    if isinstance(item, str) and _key(item) in _GROUPS:
        return _GROUPS[_key(item)]
    return [find_method(item)]


def _named_apart(methods: Iterable[Method]) -> list[Method]:
    seen: Counter[str] = Counter()
    named = []
    for method in methods:
        seen[method.name] += 1
        count = seen[method.name]
        named.append(method if count == 1 else replace(method, name=f"{method.name} ({count})"))
    return named


def _names(methods: Iterable[Method]) -> str:
    return ", ".join(method.name for method in methods)
