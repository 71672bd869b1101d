"""Score this package and its peers on a folder of labelled problems, or on the generated suite.

    python -m benchmarks.quality FOLDER [--standardise] [--methods NAME ...] [--out FILE.csv]

A method whose name ends in "no-k" is not told the number of classes. Rows that a peer calls noise
join their nearest cluster. Seconds are those of a warm run, summed over the folder.
"""

import argparse
import time
import warnings

import pandas as pd
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.problems import labelled, n_classes
from kernelclust import AutoCluster, KernelKMeans, cluster, fit_method


def _cluster(X, k, seed):
    return cluster(X, k, random_state=seed).labels["cluster"].to_numpy(int)


def _kmeans(X, k, seed):
    return KMeans(k, n_init=10, random_state=seed).fit_predict(X)


def _kmeans_by_silhouette(X, k, seed):
    found = [KMeans(k, n_init=3, random_state=seed).fit_predict(X) for k in range(2, 21)]
    return max(found, key=lambda z: silhouette_score(X, z, sample_size=2000, random_state=seed))


def _genie(X, k, seed):
    from genieclust import Genie

    return Genie(n_clusters=k).fit_predict(X)


def _lumbermark(X, k, seed):
    from lumbermark import Lumbermark

    return Lumbermark(n_clusters=k).fit_predict(X)


def without_noise(X, labels):
    noise = labels < 0
    if noise.any() and not noise.all():
        labels[noise] = KNeighborsClassifier(1).fit(X[~noise], labels[~noise]).predict(X[noise])
    return labels


def _hdbscan(X, k, seed):
    return without_noise(X, HDBSCAN(max(5, len(X) // 100), copy=True).fit_predict(X))


def _umap(X):
    from umap import UMAP

    return UMAP(n_components=5, min_dist=0).fit_transform(X)  # a seed would make it serial


def umap_hdbscan(X, k=None, seed=None):
    points, least = _umap(X), max(5, min(15, len(X) // 50), len(X) // 200)
    return without_noise(points, HDBSCAN(least, copy=True).fit_predict(points))


def evoc(X, k=None, seed=None):
    from evoc import EVoC

    return without_noise(X, EVoC().fit_predict(X))


def _leiden(X, k, seed):
    components = PCA(min(50, *X.shape), random_state=seed).fit_transform(X)
    return fit_method("Leiden", components, random_state=seed).labels


METHODS = {
    "cluster": _cluster,
    "cluster-no-k": lambda X, k, seed: _cluster(X, None, seed),
    "auto": lambda X, k, seed: AutoCluster(k, random_state=seed).fit_predict(X),
    "auto-no-k": lambda X, k, seed: AutoCluster(random_state=seed).fit_predict(X),
    "kernel-k-means": lambda X, k, seed: KernelKMeans(k, random_state=seed).fit_predict(X),
    "k-means": _kmeans,
    "mixture": lambda X, k, seed: GaussianMixture(k, random_state=seed).fit_predict(X),
    "genie": _genie,
    "lumbermark": _lumbermark,
    "umap-k-means": lambda X, k, seed: _kmeans(_umap(X), k, seed),
    "k-means-no-k": _kmeans_by_silhouette,
    "hdbscan-no-k": _hdbscan,
    "umap-hdbscan-no-k": umap_hdbscan,
    "leiden-no-k": _leiden,
    "evoc-no-k": evoc,
}


def scores(method, problems, seed):
    for place, (name, X, truth) in enumerate(problems):
        if not place:
            METHODS[method](X[:300], 2, seed)
        start = time.perf_counter()
        labels = METHODS[method](X, n_classes(truth), seed)
        yield {
            "file": name,
            "method": method,
            "seconds": time.perf_counter() - start,
            "ari": adjusted_rand_score(truth[truth >= 0], labels[truth >= 0]),
            "found": len(set(labels) - {-1}),
            "classes": n_classes(truth),
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", help='or "generated"')
    parser.add_argument("--standardise", action="store_true", help="scale each column")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=["auto", "auto-no-k"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--first", type=int, default=100, help="the generator's first seed")
    parser.add_argument("--out", help="a CSV file for the score of each method on each file")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    problems = list(labelled(options.folder, options.standardise, first_seed=options.first))
    results = pd.DataFrame(
        row for method in options.methods for row in scores(method, problems, options.seed)
    )
    if options.out:
        results.to_csv(options.out, index=False)
    print(results.pivot(index="file", columns="method", values="ari").round(2).to_string(), "\n")
    print(results.groupby("method", sort=False).agg({"ari": "mean", "seconds": "sum"}).round(3))


if __name__ == "__main__":
    main()
