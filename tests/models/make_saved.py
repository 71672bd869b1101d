"""Make the model files that later releases must still load: `python -m tests.models.make_saved`.

Each version of the format has a folder in `saved/`. Remake a folder only while its version is
unreleased. It holds the models, a file of new rows, and the labels that each model gave them.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import kernelclust as kc
from kernelclust.io._writing import write_csv
from kernelclust.model._schema import FORMAT_VERSION

# One for each kind of rule that a file can hold.
METHODS = {
    "fuzzy": kc.FuzzyCMeans(),
    "kernel-exact": kc.KernelKMeans(sigma=2.0),
    "kernel-low-rank": kc.KernelFuzzyCMeans(membership="entropy", sigma=2.0, rank=8),
    "kernel-metric": kc.KernelFuzzyCMeans(space="metric", sigma=2.0),
    "kernel-graph": kc.KernelKMeans(kernel="graph"),
    "contours": kc.SupportVectorClustering(),
    "medoids": kc.KMedoids(metric="manhattan"),
    "cure": kc.CURE(),
    "consensus": kc.ConsensusClustering(),
    "auto": "auto",
    "k-means": "k-means",
    "mixture": "gaussian-mixture",
    "neighbours": "ward",
}


def write_birds(path, n_rows, seed):
    rng = np.random.default_rng(seed)
    kind = np.arange(n_rows) % 3
    birds = {
        "ring": [f"R{seed}-{number}" for number in range(n_rows)],
        "mass": np.where(rng.random(n_rows) < 0.1, -999, rng.normal(3000 + 1500 * kind, 200)),
        "wing": rng.normal(18 + 4 * kind, 0.6),
        "island": np.array(["North", "South", "Île Verte"])[kind],
    }
    pd.DataFrame(birds).round(1).to_csv(path, sep=";", decimal=",", index=False)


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
            model = kc.cluster(training, 3, method=method, na=["-999"]).model
            keep(model, folder / "new-rows.csv", folder / f"{name}.kcm")

    points = np.array([0, 1, 2, 7, 8, 9])
    np.save(folder / "precomputed.npy", np.exp(-(np.subtract.outer([1.5, 6], points) ** 2) / 8))
    gram = np.exp(-(np.subtract.outer(points, points) ** 2) / 8)
    model = kc.KernelKMeans(2, kernel="precomputed", random_state=0).fit(gram)
    keep(model, folder / "precomputed.npy", folder / "precomputed.kcm")


if __name__ == "__main__":
    main()
