"""How often `structure_test` finds clusters in one group, and how often in tables that have them.

python -m benchmarks.false_alarms [--repeats N] [--through-cluster] [FAMILY ...]
python -m benchmarks.false_alarms --power FOLDER ... [--seeds N]
"""

import argparse
import zlib
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from kernelclust import TablePreparer, cluster, read_table, structure_test

SHAPES = (
    (30, 2), (30, 10), (40, 2000), (100, 3), (100, 20), (200, 300), (500, 2), (500, 5),
    (500, 50), (1000, 2000), (2000, 10), (5000, 3), (5000, 20), (50_000, 2), (50_000, 8),
)  # fmt: skip
MOST_CATEGORY_COLUMNS = 300


def _stretched(X, rng):
    rotation = np.linalg.qr(rng.standard_normal((X.shape[1], min(X.shape[1], 50))))[0]
    return X + (X @ rotation * np.geomspace(9, 0.1, rotation.shape[1])) @ rotation.T


def _traits(rng, n, d, count=1):
    """Standard normal columns, each of which loads on one of a few normal traits."""
    loadings = rng.uniform(0.5, 0.9, d)
    traits = rng.standard_normal((n, count))[:, np.arange(d) % count]
    return traits * loadings + rng.standard_normal((n, d)) * np.sqrt(1 - loadings**2)


def _ratings(rng, n, d, count=1):
    return np.clip(np.round(1.3 * _traits(rng, n, d, count) + rng.uniform(2.5, 4, d)), 1, 5)


def _categories(rng, n, d):
    shares = [rng.dirichlet(np.full(rng.integers(2, 9), 2)) for _ in range(d)]
    words = np.array(["ash", "beech", "cedar", "elm", "fir", "larch", "oak", "pine"])
    return pd.DataFrame(
        np.transpose([words[rng.choice(len(p), n, p=p)] for p in shares[:MOST_CATEGORY_COLUMNS]])
    )


def _customers(rng, n, d):
    """Amounts, counts, yes/no items and ages of one trait, beside unrelated categories."""
    kinds = (
        lambda z: np.exp(4 + z).round(2),
        lambda z: z > 0.4,
        lambda z: rng.poisson(np.exp(1 + z / 2)),
        lambda z: (45 + 12 * z).round(),
    )
    numbers = pd.DataFrame({j: kinds[j % 4](z) for j, z in enumerate(_traits(rng, n, d).T)})
    return pd.concat([numbers, _categories(rng, n, 1 + d // 10)], axis=1, ignore_index=True)


def _missing(X, shares, rng):
    return np.where(rng.random(X.shape) < shares, np.nan, X)


FAMILIES = {
    "round Gaussian": lambda rng, n, d: rng.standard_normal((n, d)),
    "long Gaussian": lambda rng, n, d: _stretched(rng.standard_normal((n, d)), rng),
    "cube": lambda rng, n, d: rng.random((n, d)),
    "sheared box": lambda rng, n, d: _stretched(rng.random((n, d)), rng),
    "Student's t": lambda rng, n, d: _traits(rng, n, d) / np.sqrt(rng.chisquare(3, (n, 1))),
    "shares of a whole": lambda rng, n, d: rng.dirichlet(rng.uniform(1, 4, d + 1), n),
    "log-normal amounts": lambda rng, n, d: np.exp(4 + _traits(rng, n, d, 2)).round(2),
    "mixed exponentials": lambda rng, n, d: _stretched(rng.exponential(size=(n, d)), rng),
    "amounts, half zero": lambda rng, n, d: np.where((z := _traits(rng, n, d)) > 0, 50**z, 0),
    "scores with a ceiling": lambda rng, n, d: np.minimum(_traits(rng, n, d), 1.2),
    "counts": lambda rng, n, d: rng.poisson(np.exp(rng.uniform(0, 3, d) + _traits(rng, n, d) / 2)),
    "sparse counts": lambda rng, n, d: rng.poisson(2 / np.arange(1, d + 1) ** 0.7, (n, d)),
    "independent yes/no": lambda rng, n, d: rng.random((n, d)) < rng.uniform(0.1, 0.9, d),
    "yes/no of one trait": lambda rng, n, d: _traits(rng, n, d) > rng.uniform(-1, 1, d),
    "ratings of one trait": _ratings,
    "ratings of three traits": lambda rng, n, d: _ratings(rng, n, d, 3),
    "independent categories": _categories,
    "customers": _customers,
    "40% of a column missing": lambda rng, n, d: _missing(
        _traits(rng, n, d), 0.4 * (np.arange(d) == 0), rng
    ),
    "ratings, 15% missing": lambda rng, n, d: _missing(_ratings(rng, n, d), 0.15, rng),
    "1% wild cells": lambda rng, n, d: _traits(rng, n, d) * 100 ** (rng.random((n, d)) < 0.01),
}


def _tested(table, seed):
    """The test of a raw table, as `cluster` makes it."""
    rows = TablePreparer().fit(table).prepare(table)
    return structure_test(np.where(rows.missing, np.nan, rows.X), seed)


def false_alarms(families, repeats, through_cluster):
    results = []
    for family, (n, d), seed in product(families, SHAPES, range(repeats)):
        rng = np.random.default_rng([zlib.crc32(family.encode()), n, d, seed])
        table = pd.DataFrame(FAMILIES[family](rng, n, d)).add_prefix("x")
        if through_cluster:
            alarm = cluster(table, random_state=seed).summary["structure"]["has_clusters"]
        else:
            alarm = _tested(table, seed).has_clusters
        results.append({"family": family, "rows": n, "columns": d, "alarm": alarm})
    frame = pd.DataFrame(results)
    for by in ("family", "rows", "columns"):
        print(frame.groupby(by, sort=by != "family")["alarm"].agg(["sum", "size"]), end="\n\n")
    print(f"False alarms: {frame['alarm'].sum()} of {len(frame)} ({frame['alarm'].mean():.1%})")


def _read(path):
    if path.suffix == ".npz":
        return pd.DataFrame(np.load(path)["X"].astype(np.float32)).add_prefix("x")
    return read_table(path).frame.drop(columns="label", errors="ignore")


def power(folder, n_seeds):
    p_values = {}
    for path in sorted(folder.iterdir()):
        table = _read(path)
        p_values[path.name] = [_tested(table, seed).p_value for seed in range(n_seeds)]
    ranges = pd.DataFrame(p_values).agg(["min", "max"]).T
    found = np.mean([np.less(each, 0.05) for each in p_values.values()], axis=1).sum()
    n_unsteady = ((ranges["min"] < 0.01) & (ranges["max"] > 0.2)).sum()
    print(f"{folder.name}: evidence in {found:.1f} of {len(ranges)} files, on average over seeds")
    print(f"{n_unsteady} go from p < 0.01 to p > 0.2. The p-values of those that pass 0.01:")
    print(ranges[ranges["max"] > 0.01].to_string(float_format="{:.2g}".format), end="\n\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("families", nargs="*", default=list(FAMILIES), metavar="FAMILY")
    parser.add_argument("--repeats", type=int, default=2, help="tables of each shape and family")
    parser.add_argument("--through-cluster", action="store_true", help="run all of `cluster`")
    parser.add_argument(
        "--power", nargs="+", type=Path, metavar="FOLDER", help="of tables, or .npz files with X"
    )
    parser.add_argument("--seeds", type=int, default=1, help="for each file")
    arguments = parser.parse_args()
    for folder in arguments.power or ():
        power(folder, arguments.seeds)
    if not arguments.power:
        false_alarms(arguments.families, arguments.repeats, arguments.through_cluster)


if __name__ == "__main__":
    main()
