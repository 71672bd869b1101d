"""Make the model files that later releases must still load: `python -m tests.models.make_saved`.

Each version of the format has a folder in `saved/`. Remake a folder only while its version is
unreleased. It holds the models, a file of new rows, and the labels that each model gave them.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import kneighbors_graph

import kernelclust as kc
from kernelclust._utils.arrays import dense
from kernelclust.io._writing import write_csv
from kernelclust.model._schema import FORMAT_VERSION

# One for each kind of rule that a file can hold.
METHODS = {
    "fuzzy": kc.FuzzyCMeans(),
    "kernel-exact": kc.KernelKMeans(sigma=2.0),
    "kernel-low-rank": kc.KernelFuzzyCMeans(membership="entropy", sigma=2.0, rank=8),
    "kernel-metric": kc.KernelFuzzyCMeans(space="metric", sigma=2.0),
    "kernel-graph": kc.KernelKMeans(kernel="graph"),
    "kernel-diffusion": kc.KernelKMeans(kernel="diffusion"),
    "kernel-locality": kc.KernelKMeans(kernel="locality"),
    "noise": kc.FuzzyCMeans(noise=True),
    "possibilistic": kc.FuzzyCMeans(membership="possibilistic"),
    "covariance": kc.FuzzyCMeans(covariance="full"),
    "contours": kc.SupportVectorClustering(),
    "medoids": kc.KMedoids(metric="manhattan"),
    "cure": kc.CURE(),
    "consensus": kc.ConsensusClustering(),
    "auto": "auto",
    "k-means": "k-means",
    "mixture": "gaussian-mixture",
    "neighbours": "ward",
}

WORDS = [
    ["nest", "eggs", "chick", "cliff", "ledge"],
    ["diving", "fish", "surf", "shoal", "kelp"],
    ["flying", "north", "flock", "wind", "high"],
]
PLAIN = {"na": ["-999"], "drop": ["latitude", "longitude", "hour", "song", "note"]}


def write_birds(path, n_rows, seed):
    rng = np.random.default_rng(seed)
    kind = np.arange(n_rows) % 3
    birds = {
        "ring": [f"R{seed}-{number}" for number in range(n_rows)],
        "mass": np.where(rng.random(n_rows) < 0.1, -999, rng.normal(3000 + 1500 * kind, 200)),
        "wing": rng.normal(18 + 4 * kind, 0.6),
        "island": np.array(["North", "South", "Île Verte"])[kind],
    }
    sightings = {
        "latitude": rng.normal(60 + kind, 0.2),
        "longitude": rng.normal(179.5 + kind, 0.2) % 360 - 180,
        "hour": (22 + 6 * kind + rng.integers(4, size=n_rows)) % 24,
        "song": [str(rng.normal(each, 0.2, 4).round(2).tolist()) for each in kind],
        "note": [" ".join(rng.choice(WORDS[each], 6)) for each in kind],
    }
    pd.DataFrame(birds | sightings).round(1).to_csv(path, sep=";", decimal=",", index=False)


def keep(model, new_rows, path):
    write_csv(kc.save(model, path).assign(new_rows).table, path.with_suffix(".csv"))


def main():
    folder = Path(__file__).parent / "saved" / f"version-{FORMAT_VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    write_birds(folder / "new-rows.csv", 9, seed=1)
    with TemporaryDirectory() as scratch:
        training = Path(scratch) / "birds.csv"
        write_birds(training, 45, seed=0)
        for name, method in METHODS.items():
            model = kc.cluster(training, 3, method=method, **PLAIN).model
            keep(model, folder / "new-rows.csv", folder / f"{name}.kcm")
        backwards = kc.cluster(kc.read_table(training).frame[::-1], 3, method="ward", **PLAIN)
        for name, options in {
            "kinds-of-column": {"method": "k-means", "na": ["-999"], "use": ["note"]},
            "metric": {"metric": "manhattan", **PLAIN},
            "cosine": {"metric": "cosine", **PLAIN},
            "numbered": {"method": "Divisive", "like": backwards, **PLAIN},
        }.items():
            model = kc.cluster(training, 3, **options).model
            keep(model, folder / "new-rows.csv", folder / f"{name}.kcm")

    points = np.array([0, 1, 2, 7, 8, 9])
    np.save(folder / "precomputed.npy", np.exp(-(np.subtract.outer([1.5, 6], points) ** 2) / 8))
    gram = np.exp(-(np.subtract.outer(points, points) ** 2) / 8)
    model = kc.KernelKMeans(2, kernel="precomputed", random_state=0).fit(gram)
    keep(model, folder / "precomputed.npy", folder / "precomputed.kcm")

    points = np.random.default_rng(0).normal(size=(60, 3)) + 4 * (np.arange(60) % 3)[:, None]
    graph = kneighbors_graph(points, 8)
    for name, matrix in {"kernel": rbf_kernel(points, gamma=0.1), "graph": graph + graph.T}.items():
        path = folder / f"similarity-{name}.npy"
        np.save(path, dense(matrix[:4]))
        keep(kc.AutoCluster(3, metric="similarity").fit(matrix), path, path.with_suffix(".kcm"))


if __name__ == "__main__":
    main()
