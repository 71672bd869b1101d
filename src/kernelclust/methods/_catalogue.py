"""The methods that are known by name. To ship another, add its entry here."""

from functools import partial

from sklearn import cluster, mixture
from sklearn.metrics import pairwise_distances

from kernelclust.cmeans._fuzzy_cmeans import FuzzyCMeans
from kernelclust.cmeans._kernel_fuzzy_cmeans import KernelFuzzyCMeans
from kernelclust.cmeans._kernel_kmeans import KernelKMeans
from kernelclust.cure._cure import CURE
from kernelclust.kmedoids._kmedoids import KMedoids
from kernelclust.methods import _grids as grids
from kernelclust.methods._graph_methods import GraphCommunities, SeededMeanShift
from kernelclust.methods._grids import Params
from kernelclust.methods._knn_methods import (
    DensityModes,
    GraphLinkage,
    NeighbourEmbedding,
    RegularisedMixture,
    SmoothedKMeans,
    SpectralCut,
)
from kernelclust.methods._method import Method
from kernelclust.svc._svc import SupportVectorClustering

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
    return {"metric": grids.METRIC_OF_POWER[power]} if power in grids.METRIC_OF_POWER else {}


_on_graph = partial(Method, family="graph", max_rows=20_000, repeated=False)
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
        "Noise-FCM",
        FuzzyCMeans(noise=True),
        summary="Fuzzy c-means with a noise cluster for rows far from every centre",
    ),
    _prototype(
        "Possibilistic",
        FuzzyCMeans(membership="possibilistic"),
        summary="C-means whose memberships say how typical a row is of each cluster",
    ),
    _prototype(
        "Gustafson-Kessel",
        FuzzyCMeans(),
        {"covariance": grids.covariances},
        scaled={"covariance": grids.covariance},
        summary="Fuzzy c-means with a covariance for each cluster",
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
    _on_graph(
        "Spectral",
        SpectralCut(),
        {"n_neighbors": (7, 15, 30)},
        summary="The minimum normalised cut of the neighbour graph, relaxed",
    ),
    _on_graph(
        "Smoothed-K-means",
        SmoothedKMeans(),
        summary="K-means on rows averaged with their neighbours",
    ),
    _on_graph(
        "Neighbour-embedding",
        NeighbourEmbedding(),
        summary="Ward's hierarchy of an embedding that keeps neighbours together",
        max_rows=_QUADRATIC_ROWS,
    ),
    _on_graph(
        "Graph-linkage",
        GraphLinkage(),
        summary="Merges small dense pieces by their ties in the neighbour graph",
    ),
    _on_graph(
        "Density-modes",
        DensityModes(),
        {"n_neighbors": (2, 5, 15)},
        family="density",
        summary="The k peaks of the density that hold the most rows",
    ),
    _on_graph(
        "Regularised-mixture",
        RegularisedMixture(),
        {"start": ("k-means", "spectral")},
        family="model",
        summary="A Gaussian mixture whose shapes are drawn towards their common one",
    ),
    _on_graph(
        "Leiden",
        GraphCommunities(),
        {"resolution": (0.05, 0.2, 0.5, 1.0, 2.0, 4.0)},
        summary="Communities of high modularity in the neighbour graph",
    ),
    _on_graph(
        "Louvain",
        GraphCommunities(resolution=0.2),
        {"resolution": (0.01, 0.05, 0.2, 0.5, 1.0)},
        summary="Leiden, the refinement of Louvain's algorithm, at lower resolutions",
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
)
