"""Score this package and its peers on folders of labelled CSV files.

    python -m benchmarks.quality FOLDER [--standardise] [--methods NAME ...] [--out FILE.csv]

The class is the column `label`. Rows labelled -1 are clustered but not scored, and constant
columns are dropped. Every third file in order of name is held out: tune on the others only.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.mixture import GaussianMixture

from kernelclust import AutoCluster, KernelKMeans


def _kmeans_by_silhouette(X, k, seed):
    found = [KMeans(k, n_init=3, random_state=seed).fit_predict(X) for k in range(2, 21)]
    return max(found, key=lambda z: silhouette_score(X, z, sample_size=2000, random_state=seed))


def _genie(X, k, seed):
    from genieclust import Genie

    return Genie(n_clusters=k).fit_predict(X)


def _lumbermark(X, k, seed):
    from lumbermark import Lumbermark

    return Lumbermark(n_clusters=k).fit_predict(X)


OURS = {
    "auto": lambda X, k, seed: AutoCluster(k, random_state=seed).fit_predict(X),
    "auto-no-k": lambda X, k, seed: AutoCluster(random_state=seed).fit_predict(X),
    "kernel-k-means": lambda X, k, seed: KernelKMeans(k, random_state=seed).fit_predict(X),
}
PEERS = {
    "k-means": lambda X, k, seed: KMeans(k, n_init=10, random_state=seed).fit_predict(X),
    "mixture": lambda X, k, seed: GaussianMixture(k, random_state=seed).fit_predict(X),
    "genie": _genie,
    "lumbermark": _lumbermark,
    "k-means-no-k": _kmeans_by_silhouette,
    "hdbscan-no-k": lambda X, k, seed: HDBSCAN(max(5, len(X) // 100), copy=True).fit_predict(X),
}
METHODS = OURS | PEERS


def labelled_files(folder, standardise):
    """The name, part, rows and classes of each file."""
    paths = sorted(Path(folder).glob("*.csv*"), key=lambda path: path.name)
    if not paths:
        raise SystemExit(f"{folder} holds no CSV files.")
    for place, path in enumerate(paths):
        table = pd.read_csv(path)
        truth = table.pop("label").to_numpy()
        X = table.loc[:, table.nunique() > 1].to_numpy(np.float64)
        if standardise:
            X = (X - X.mean(axis=0)) / X.std(axis=0)
        part = "held out" if place % 3 == 2 else "tuning"
        yield path.name.partition(".csv")[0], part, np.ascontiguousarray(X), truth


def score(method, X, truth, seed):
    scored = truth != -1
    start = time.perf_counter()
    labels = METHODS[method](X, len(set(truth[scored])), seed)
    return {
        "seconds": time.perf_counter() - start,
        "ari": adjusted_rand_score(truth[scored], labels[scored]),
        "found": len(set(labels) - {-1}),
        "classes": len(set(truth[scored])),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder")
    parser.add_argument("--standardise", action="store_true", help="scale each column")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--part", choices=["tuning", "held out"], help="default: both")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", help="a CSV file for the score of each method on each file")
    options = parser.parse_args()

    results = pd.DataFrame(
        {"file": name, "part": part, "method": method, **score(method, X, truth, options.seed)}
        for name, part, X, truth in labelled_files(options.folder, options.standardise)
        if options.part in (None, part)
        for method in options.methods
    )
    if options.out:
        results.to_csv(options.out, index=False)
    print(
        results.pivot(index=["part", "file"], columns="method", values="ari").round(2).to_string()
    )
    means = results.pivot_table("ari", "method", "part", margins=True, margins_name="all")
    print("\nMean adjusted Rand index", means.loc[options.methods].round(3), sep="\n")
    if "auto-no-k" in options.methods:
        alone = results.query("method == 'auto-no-k' and found == 1")["file"]
        print(f"\nNo evidence of clusters in {len(alone)} files:", *alone)


if __name__ == "__main__":
    main()
